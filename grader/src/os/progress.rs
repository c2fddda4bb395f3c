//! Tells the user of slow work that any command may have to do first, such as building dependencies.

use std::sync::OnceLock;

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Sets the function that shows each line. Without one, the lines are dropped.
pub fn listen(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

pub fn report(line: &str) {
    LISTENER.get().inspect(|listener| listener(line));
}
