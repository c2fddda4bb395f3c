//! Tells the user of slow work that any command may have to do first, such as building dependencies.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Sets the function that shows each line. Without one, the lines are dropped.
pub fn listen(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

pub fn report(line: &str) {
    LISTENER.get().inspect(|listener| listener(line));
}

static FIRST_BUILDS: AtomicUsize = AtomicUsize::new(0);

/// Does `work`, whose result the cache will keep. It takes too little time for a line of its own.
pub fn first_build<T>(work: impl FnOnce() -> T) -> T {
    FIRST_BUILDS.fetch_add(1, Ordering::Relaxed);
    let result = work();
    FIRST_BUILDS.fetch_sub(1, Ordering::Relaxed);
    result
}

pub fn has_first_build() -> bool {
    FIRST_BUILDS.load(Ordering::Relaxed) > 0
}
