//! Finds the panic that ended a call, as opposed to panics that were caught or on other threads.

use std::any::Any;
use std::backtrace::Backtrace;
use std::cell::Cell;
use std::panic::{self, PanicHookInfo};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use super::abi::{Reply, Request, Slice};
use super::panic_text::{self, is_secondary};

const MAX_MESSAGE_CHARS: usize = 2000;

struct Panic {
    message: String,
    /// This is `file:line:column` if the panic began in the submission's own file.
    place: Option<String>,
    /// If the panic began in `std` or a support module, this finds the student's line behind it.
    backtrace: Option<Backtrace>,
}

/// The latest panics of the current call, leaving out secondary ones.
struct LatestPanics {
    on_calling_thread: Option<Arc<Panic>>,
    on_any_thread: Option<Arc<Panic>>,
}

static LATEST: Mutex<LatestPanics> =
    Mutex::new(LatestPanics { on_calling_thread: None, on_any_thread: None });

thread_local!(static IS_CALLING_THREAD: Cell<bool> = const { Cell::new(false) });

fn latest() -> MutexGuard<'static, LatestPanics> {
    LATEST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts recording panics before a call. `own_file` is the submission's name in panic locations.
pub fn watch(request: &Request, own_file: &'static str) {
    static HOOK: Once = Once::new();
    let traces = request.traces_panics;
    HOOK.call_once(|| panic::set_hook(Box::new(move |info| record(info, own_file, traces))));
    IS_CALLING_THREAD.set(true);
    *latest() = LatestPanics { on_calling_thread: None, on_any_thread: None };
}

fn record(info: &PanicHookInfo, own_file: &str, traces: bool) {
    let message = panic_text::of(info.payload(), MAX_MESSAGE_CHARS);
    if is_secondary(&message) && latest().on_any_thread.is_some() {
        return;
    }
    let place = info.location().filter(|it| it.file() == own_file).map(ToString::to_string);
    let backtrace = (traces && place.is_none()).then(Backtrace::force_capture);
    let (panic, mut latest) = (Arc::new(Panic { message, place, backtrace }), latest());
    if IS_CALLING_THREAD.get() {
        latest.on_calling_thread = Some(panic.clone());
    }
    latest.on_any_thread = Some(panic);
}

/// Returns the text of a [`Reply::Panicked`] for a call that unwound with `payload`.
pub fn describe(payload: &(dyn Any + Send), request: &Request, own_file: &str) -> String {
    let (message, latest) = (panic_text::of(payload, MAX_MESSAGE_CHARS), latest());
    let mut known = latest.on_calling_thread.iter().chain(&latest.on_any_thread);
    let cause = latest.on_any_thread.as_ref().filter(|_| is_secondary(&message));
    // The panic may not be recorded, because a submission can replace the panic hook.
    let Some(panic) = known.find(|panic| panic.message == message).or(cause) else {
        return message;
    };

    let mut text = format!("{}\0{}", panic.message, panic.place.as_deref().unwrap_or_default());
    if let Some(backtrace) = &panic.backtrace {
        (request.reply)(Reply::Tracing, Slice::new(text.as_bytes()));
        let trace = backtrace.to_string();
        let places = trace.lines().filter_map(|line| line.trim().strip_prefix("at "));
        text.extend(places.filter(|it| it.contains(own_file)).take(8).flat_map(|it| [it, "\n"]));
    }
    text
}
