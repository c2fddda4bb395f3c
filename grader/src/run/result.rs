//! Describes how the calls of one worker ended, before they are judged.

use std::time::Duration;

use super::output::Printed;
use crate::model::position::Location;
use crate::model::value::Value;
use crate::model::verdict::Verdict;
use crate::os::process::{Exit, Stream};
use crate::runtime::panic_text;

pub struct Run {
    /// There is a value for each case that returned or panicked as expected, in order.
    pub results: Vec<Value>,
    /// This says why the case after the last result didn't return. It is `None` if all cases did.
    pub stop: Option<Stop>,
    /// There is an entry for each case that began.
    pub printed: Vec<Printed>,
    pub cpu: Duration,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub enum Stop {
    Panic {
        message: String,
        location: Option<Location>,
    },
    StackOverflow,
    OutOfMemory,
    OutOfTime,
    Asleep,
    /// The worker printed too much to this stream.
    OutputLimit(Stream),
    ResultTooLarge,
    /// The text completes a sentence that begins with "It": "ended the program with exit(1)".
    Crash(String),
    /// The worker was killed, apparently by another process.
    Killed(String),
    NotLoaded(String),
}

impl Stop {
    /// Returns the stop for a forged message, which is one that the worker's own code never sends.
    pub fn forgery() -> Self {
        Self::Crash("wrote to the grader's own channel".into())
    }

    pub fn bad_access() -> Self {
        Self::Crash("used memory that isn't its own (a segmentation fault)".into())
    }

    /// Explains the end of a process that shouldn't have ended so. `std` says on standard error why
    /// it aborts. A submission can imitate that, but only to choose how it fails.
    pub(super) fn of_exit(exit: Exit, stderr: &str) -> Self {
        match exit {
            Exit::Killed(how) => Self::Killed(how),
            _ if stderr.contains("has overflowed its stack") => Self::StackOverflow,
            _ if stderr.contains("memory allocation of ") => Self::OutOfMemory,
            Exit::Code(code) => Self::Crash(format!("ended the program with exit({code})")),
            Exit::Crashed(how) => Self::Crash(format!("ended the program ({how})")),
            // Only Windows has a status for this. Elsewhere, `std` would have said so.
            Exit::StackOverflow if cfg!(windows) => Self::StackOverflow,
            Exit::StackOverflow => Self::bad_access(),
        }
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            _ if self.is_unwritten() => Verdict::NotImplemented,
            Self::Panic { .. } => Verdict::Panicked,
            Self::StackOverflow => Verdict::StackOverflow,
            Self::OutOfMemory => Verdict::OutOfMemory,
            Self::OutOfTime | Self::Asleep => Verdict::TimedOut,
            Self::OutputLimit(_) | Self::ResultTooLarge => Verdict::OutputLimit,
            Self::Crash(_) | Self::Killed(_) | Self::NotLoaded(_) => Verdict::Crashed,
        }
    }

    /// Returns whether this is the panic of `todo!` or `unimplemented!`, with or without a message.
    pub fn is_unwritten(&self) -> bool {
        matches!(self, Self::Panic { message, .. } if panic_text::is_unwritten(message))
    }
}

impl Run {
    /// Turns a timeout into [`Stop::OutputLimit`] if the last case printed heavily. The machine's
    /// speed decides which limit a printing loop meets first, and must not decide the verdict.
    pub fn blame_output(mut self) -> Self {
        if let Some(stream) = self.printed.last().and_then(|printed| printed.heavy_stream) {
            self.stop = Some(Stop::OutputLimit(stream));
        }
        self
    }
}
