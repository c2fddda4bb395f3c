//! Makes one call of a submission's function and replies with how it ended.

use std::backtrace::Backtrace;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Mutex, Once, PoisonError};

use super::abi::{MOST_RESULT_BYTES, Reply, Request, Slice};
use super::codec::{Decode, Encode};
use super::memory;
use super::wire::{Reader, Writer};

const MOST_MESSAGE_CHARS: usize = 2000;

/// A thread's panic says more than the `join` that fails because of it.
static FIRST_PANIC: Mutex<Option<String>> = Mutex::new(None);

pub struct Call<'a> {
    input: Reader<'a>,
    out: Writer,
}

impl Call<'_> {
    pub fn argument<T: Decode>(&mut self) -> T {
        memory::unlimited(|| T::decode(&mut self.input)).expect("an argument of the wrong type")
    }

    pub fn result(&mut self, result: &impl Encode) {
        memory::lift_limit();
        result.encode(&mut self.out);
    }
}

/// `own_file` is the submission's name in panic locations.
pub fn serve(request: &Request, own_file: &'static str, dispatch: fn(usize, &mut Call)) {
    static HOOK: Once = Once::new();
    let reply = request.reply;
    HOOK.call_once(|| panic::set_hook(Box::new(move |info| record(info, own_file, reply))));

    let input = Reader(request.arguments.bytes());
    let mut call = Call { input, out: Writer::new(MOST_RESULT_BYTES) };
    memory::impose_limit(request);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| dispatch(request.instance, &mut call)));
    memory::lift_limit();
    let _ = std::io::stdout().flush();

    let panic = FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take();
    let reply = |kind: Reply, bytes: &[u8]| reply(kind, Slice::new(bytes));
    match outcome {
        Err(_) => reply(Reply::Panicked, panic.unwrap_or_default().as_bytes()),
        Ok(()) if call.out.is_over_limit() => reply(Reply::TooLarge, &[]),
        Ok(()) => reply(Reply::Returned, &call.out.bytes),
    }
}

fn record(info: &PanicHookInfo, own_file: &str, reply: extern "C" fn(Reply, Slice)) {
    let mut first = FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    if first.is_some() {
        return;
    }
    let message = info.payload_as_str().unwrap_or("a panic with no message");
    let mut record: String =
        message.chars().filter(|&c| c != '\0').take(MOST_MESSAGE_CHARS).collect();
    record.push('\0');
    match info.location() {
        Some(location) if location.file() == own_file => record += &location.to_string(),
        // It began in `std` or a support module. The backtrace says who called.
        _ => {
            reply(Reply::Tracing, Slice::new(record.as_bytes()));
            let trace = memory::unlimited(|| Backtrace::force_capture().to_string());
            let places = trace.lines().filter_map(|line| line.trim().strip_prefix("at "));
            record.extend(
                places
                    .filter(|place| place.contains(own_file))
                    .take(8)
                    .flat_map(|place| [place, "\n"]),
            );
        }
    }
    *first = Some(record);
}
