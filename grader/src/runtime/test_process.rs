//! Runs one `#[test]` of a test program, and tells the grader how it went. It takes the place of
//! libtest's `main`, whose exit status and output a submission could imitate.

#![allow(unsafe_code)]

use std::backtrace::Backtrace;
use std::fs::File;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{env, thread};

use super::frame::{self, MessageKind, TEST_VARIABLE};
use super::panic_text;
use super::usage;

const TICK: Duration = Duration::from_millis(10);
/// A failed `assert_eq!` has both of its values in its message, so this is generous.
const MAX_MESSAGE_CHARS: usize = 200_000;

static CHANNEL: OnceLock<Mutex<File>> = OnceLock::new();
static TRACES_PANICS: AtomicBool = AtomicBool::new(false);

pub struct TestCase {
    pub name: String,
    pub file: &'static str,
    pub line: usize,
    pub is_ignored: bool,
    /// If the test must panic, its message must have this text in it.
    pub must_panic_with: Option<&'static str>,
    /// This returns false if the test returned an error.
    pub run: Box<dyn FnOnce() -> bool + Send>,
}

type Hook = Box<dyn Fn(&PanicHookInfo) + Send + Sync>;

/// Runs the test that the grader asks for, or lists them all. It returns only if the grader didn't
/// start this process, or if it has been called before.
pub fn serve(tests: Vec<TestCase>) {
    let Some(request) = env::var(TEST_VARIABLE).ok().filter(|_| CHANNEL.get().is_none()) else {
        return;
    };
    // SAFETY: no other thread has been started yet.
    unsafe { env::remove_var(TEST_VARIABLE) };
    let [token, stack, traces, name] = Vec::from_iter(request.splitn(4, ' '))[..] else { return };
    let Ok(channel) = connect() else { return };
    CHANNEL.get_or_init(|| Mutex::new(channel));
    TRACES_PANICS.store(traces == "true", Relaxed);
    send(MessageKind::Ready, &[]);

    let describe =
        |it: &TestCase| format!("{}\0{}\0{}\0{}", it.name, it.file, it.line, it.is_ignored);
    if name.is_empty() {
        tests.iter().for_each(|test| send(MessageKind::Loaded, describe(test).as_bytes()));
    }
    match tests.into_iter().find(|test| test.name == name) {
        Some(test) => {
            let (description, token) = (describe(&test), token.to_owned());
            let thread = thread::Builder::new().name(test.name.clone());
            let started = thread.stack_size(stack.parse().unwrap_or_default()).spawn(move || {
                send(MessageKind::Loaded, description.as_bytes());
                run(test, &token)
            });
            let _ =
                started.map_err(|cause| send(MessageKind::Failed, cause.to_string().as_bytes()));
        }
        None => send(MessageKind::NotLoaded, &[]),
    }
    // This allocates nothing, since a test may count allocations. The grader ends the process.
    loop {
        thread::sleep(TICK);
        tick();
    }
}

fn run(test: TestCase, token: &str) {
    panic::set_hook(Box::new(report_panic));
    let (ending, message) =
        match (panic::catch_unwind(AssertUnwindSafe(test.run)), test.must_panic_with) {
            (Ok(true), None) => (frame::PASSED, String::new()),
            (Ok(false), None) => (frame::RETURNED_ERROR, String::new()),
            (Ok(_), Some(_)) => (frame::DID_NOT_PANIC, String::new()),
            (Err(payload), wanted) => {
                let message = panic_text::of(&*payload, MAX_MESSAGE_CHARS);
                // Dropping it would run the submission's code outside the test.
                std::mem::forget(payload);
                match wanted {
                    Some(wanted) if message.contains(wanted) => (frame::PASSED, message),
                    Some(wanted) => (frame::OTHER_PANIC, format!("{message}\0{wanted}")),
                    None => (frame::PANICKED, message),
                }
            }
        };
    let _ = io::stdout().flush();
    tick();
    send(MessageKind::Returned, format!("{token}\0{ending}\0{message}").as_bytes());
}

fn report_panic(info: &PanicHookInfo) {
    let message = panic_text::of(info.payload(), MAX_MESSAGE_CHARS);
    let place = info.location().map(ToString::to_string).unwrap_or_default();
    let trace = if TRACES_PANICS.load(Relaxed) {
        Backtrace::force_capture().to_string()
    } else {
        String::new()
    };
    let callers = trace.lines().filter_map(|line| line.trim().strip_prefix("at "));
    let places = Vec::from_iter([&*place].into_iter().chain(callers.take(100))).join("\n");
    send(MessageKind::Panicked, format!("{message}\0{places}").as_bytes());
}

/// Wraps a hook that a test sets, so that the grader still hears of every `todo!()`.
pub fn also_reporting(hook: Hook) -> Hook {
    Box::new(move |info| {
        report_panic(info);
        hook(info)
    })
}

fn tick() {
    send(MessageKind::Tick, &usage::peak_memory().to_le_bytes());
}

fn send(kind: MessageKind, payload: &[u8]) {
    let Some(Ok(mut channel)) = CHANNEL.get().map(Mutex::lock) else { return };
    let header = frame::header(kind, usage::cpu_time(), payload.len());
    // A failed write means that the grader is gone, so nothing else would end this process.
    if channel.write_all(&header).and_then(|()| channel.write_all(payload)).is_err() {
        std::process::abort();
    }
}

/// Takes the channel from standard input, which is left empty.
#[cfg(unix)]
fn connect() -> io::Result<File> {
    use std::ffi::c_int;
    use std::os::fd::{AsFd, AsRawFd};
    unsafe extern "C" {
        fn dup2(new: c_int, old: c_int) -> c_int;
        #[cfg(target_os = "linux")]
        fn prctl(option: c_int, ...) -> c_int;
    }
    let (channel, empty) = (io::stdin().as_fd().try_clone_to_owned()?, File::open("/dev/null")?);
    // SAFETY: the calls take only numbers, and nothing has been read from standard input.
    unsafe {
        dup2(empty.as_raw_fd(), 0);
        // Safe code could otherwise write to `/proc/self/mem`, and a core file would hold the tests.
        #[cfg(target_os = "linux")]
        prctl(PR_SET_DUMPABLE, 0_usize);
    }
    Ok(channel.into())
}

#[cfg(target_os = "linux")]
const PR_SET_DUMPABLE: std::ffi::c_int = 4;

/// Reads the channel's handle from standard input, which is left empty.
#[cfg(windows)]
fn connect() -> io::Result<File> {
    use std::io::Read;
    use std::os::windows::io::FromRawHandle;
    let mut handle = [0; size_of::<usize>()];
    io::stdin().read_exact(&mut handle)?;
    // SAFETY: the grader put this handle into this process, and nothing else here owns it.
    Ok(unsafe {
        File::from_raw_handle(std::ptr::without_provenance_mut(usize::from_le_bytes(handle)))
    })
}
