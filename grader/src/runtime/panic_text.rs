//! Reads the messages of panics.

use std::any::Any;

/// `std`'s panic message has one of these endings when a thread fails only because another thread
/// has panicked. Such a panic is called secondary here.
const SECONDARY_ENDINGS: [&str; 6] = [
    ": Any { .. }",
    "a scoped thread panicked",
    ": PoisonError { .. }",
    ": RecvError",
    ": SendError { .. }",
    ": Disconnected",
];

#[allow(dead_code, reason = "only a submission's process has panics to read")]
pub fn of(payload: &(dyn Any + Send), max_chars: usize) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    let text = text.unwrap_or("a panic with no message");
    text.chars().filter(|&c| c != '\0').take(max_chars).collect()
}

/// Whether this is the message of `todo!` or `unimplemented!`, with or without words of its own.
pub fn is_unwritten(message: &str) -> bool {
    ["not yet implemented", "not implemented"].contains(
        &message.lines().next().unwrap_or_default().split(": ").next().unwrap_or_default(),
    )
}

pub fn is_secondary(message: &str) -> bool {
    !is_unwritten(message) && SECONDARY_ENDINGS.iter().any(|words| message.ends_with(words))
}
