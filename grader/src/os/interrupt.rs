//! Stops work after Ctrl-C or at a time limit. A signal only sets a flag, which every wait checks,
//! so that ordinary unwinding clears processes and temporary files.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::model::error::{Blame, Error, Result};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn listen() -> Result<()> {
    let signals = [
        SIGINT,
        SIGTERM,
        #[cfg(unix)]
        signal_hook::consts::SIGHUP,
    ];
    for signal in signals {
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))
            .or_machine("can't listen for Ctrl-C")?;
    }
    // With a handler, a write past `ulimit -f` gives an error instead of killing the grader.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())
        .or_machine("can't handle a signal")?;
    Ok(())
}

thread_local!(static GIVE_UP_AT: Cell<Option<Instant>> = const { Cell::new(None) });

/// Interrupts this thread's work once `time` has passed. `None` removes the time limit.
#[cfg(feature = "staff")]
pub fn give_up_at(time: Option<Instant>) {
    GIVE_UP_AT.set(time);
}

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    let is_overdue = GIVE_UP_AT.get().is_some_and(|time| time < Instant::now());
    if is_requested() || is_overdue { Err(Error::Interrupted) } else { Ok(()) }
}
