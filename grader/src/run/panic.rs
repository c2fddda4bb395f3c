//! A panic in a `#[test]` or in a program.

use crate::model::position::Location;

const MAX_MESSAGE_LINES: usize = 20;
const MAX_CALLERS: usize = 100;

#[derive(Clone)]
pub struct Panic {
    pub message: String,
    /// Where the panic began, and then the callers if it was traced.
    pub places: Vec<Location>,
}

impl Panic {
    /// Yields the panics that `std` has reported in `stderr`.
    pub fn all_in(stderr: &str) -> impl Iterator<Item = Self> {
        stderr.split(" panicked at ").skip(1).filter_map(|report| {
            let (place, rest) = report.split_once('\n')?;
            let is_message = |line: &&str| {
                !line.is_empty()
                    && !["note: run with", "stack backtrace:", "thread '"]
                        .iter()
                        .any(|it| line.starts_with(it))
            };
            let message =
                Vec::from_iter(rest.lines().take(MAX_MESSAGE_LINES).take_while(is_message));
            let callers =
                rest.lines().filter_map(|line| line.trim().strip_prefix("at ")).take(MAX_CALLERS);
            let places =
                [place].into_iter().chain(callers).filter_map(Location::parse_whole).collect();
            Some(Self { message: message.join("\n"), places })
        })
    }
}
