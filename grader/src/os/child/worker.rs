//! Loads a submission's library and makes the calls of one test, or of one batch.

#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::sync::Once;
use std::thread;
use std::time::Duration;

use libloading::Library;
use serde::{Deserialize, Serialize};

use super::calls::{Call, Calls};
use super::{finish, send, system};
use crate::os::message::MessageKind;
use crate::runtime::abi::{ENTRY, Entry, Reply, Request, Slice};

/// This byte is written to both output streams after each call. It never occurs in UTF-8.
pub const END_OF_CASE: u8 = 0xff;

const TICK: Duration = Duration::from_millis(10);
/// The worker's own frames and thread-local data get this much stack, on top of the test's limit.
const SPARE_STACK: usize = 128 << 10;

/// What all the workers of one fork server have in common.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkerTask {
    pub library: OsString,
    pub stack: usize,
}

pub(super) fn run(task: &WorkerTask, calls: &[u8]) -> io::Result<()> {
    let tick = || loop {
        thread::sleep(TICK);
        send(MessageKind::Tick, &[]);
    };
    with_stack(task.stack, || call_all(task, calls), tick)
}

/// Does `work` on a thread, because only a thread's stack can be given a size on every system.
pub(super) fn with_stack(
    stack: usize,
    work: impl FnOnce() + Send,
    meanwhile: impl FnOnce(),
) -> io::Result<()> {
    let size = stack.saturating_add(SPARE_STACK);
    let watched = move || match system::watch_stack(size) {
        Ok(()) => work(),
        Err(cause) => finish(MessageKind::Failed, cause.to_string().as_bytes()),
    };
    thread::scope(|scope| {
        thread::Builder::new().stack_size(size).spawn_scoped(scope, watched).map_err(|cause| {
            io::Error::other(format!("no room for a `stack` of {} MiB: {cause}", stack >> 20))
        })?;
        meanwhile();
        Ok(())
    })
}

/// `calls` are as [`Calls::encode`] wrote them.
pub(super) fn call_all(task: &WorkerTask, calls: &[u8]) -> ! {
    let Some(Calls { memory_limit, seed, traces_panics, calls }) = Calls::decode(calls) else {
        finish(MessageKind::Failed, b"its calls are incomplete")
    };
    send(MessageKind::Ready, &[]);
    let entry = load(&task.library).unwrap_or_else(|error| {
        let cause =
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        finish(MessageKind::NotLoaded, cause.as_bytes())
    });
    send(MessageKind::Loaded, &[]);
    for Call { instance, arguments } in calls {
        let arguments = Slice::new(arguments);
        entry(&Request { instance, arguments, memory_limit, seed, traces_panics, reply });
    }
    system::exit()
}

/// Starts up to `max` threads that only sleep, and says how many the system allowed.
pub(super) fn count_threads(max: usize) -> ! {
    let start = |_| thread::Builder::new().spawn(|| thread::sleep(Duration::MAX)).ok();
    finish(MessageKind::Returned, (0..max).map_while(start).count().to_string().as_bytes())
}

fn load(path: &OsStr) -> Result<Entry, libloading::Error> {
    // SAFETY: this can't be made safe, since it runs a stranger's initialisers. But the process is
    // confined by now, holds nothing secret, and is used once.
    let library = Box::leak(Box::new(unsafe { Library::new(path) }?));
    // SAFETY: the shim defines the symbol with this type, and the library is never unloaded.
    unsafe { library.get::<Entry>(ENTRY) }.map(|entry| *entry)
}

extern "C" fn reply(reply: Reply, payload: Slice) {
    let payload = payload.bytes();
    match reply {
        Reply::Returned => {
            let mut stdout = io::stdout();
            let _ = stdout.write_all(&[END_OF_CASE]).and_then(|()| stdout.flush());
            let _ = io::stderr().write_all(&[END_OF_CASE]);
            send(MessageKind::Returned, payload);
        }
        Reply::Tracing => send(MessageKind::Tracing, payload),
        Reply::ThreadRefused => {
            static REPORTED: Once = Once::new();
            REPORTED.call_once(|| send(MessageKind::ThreadRefused, &[]));
        }
        Reply::Panicked => finish(MessageKind::Panicked, payload),
        Reply::OutOfMemory => finish(MessageKind::OutOfMemory, &[]),
        Reply::TooLarge => finish(MessageKind::TooLarge, &[]),
    }
}
