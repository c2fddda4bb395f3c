//! Ctrl-C, and giving work up. A signal only sets a flag, and every wait looks at it, so that
//! processes and temporary files are cleared by ordinary unwinding.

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
    // With a handler, a write past `ulimit -f` fails with an error, and doesn't end the grader unannounced.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())
        .or_machine("can't handle a signal")?;
    Ok(())
}

thread_local!(static GIVE_UP_AT: Cell<Option<Instant>> = const { Cell::new(None) });

/// This thread's work is interrupted once `time` has passed. `None` takes that back.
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
