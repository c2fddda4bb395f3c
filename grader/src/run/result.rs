//! How the calls of one worker ended, before anyone has judged them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::output::Printed;
use crate::model::position::Location;
use crate::model::value::Value;
use crate::os::process::Stream;

pub struct Run {
    /// One for each case that returned, or panicked as expected, in order.
    pub results: Vec<Value>,
    /// Why the next case didn't.
    pub stop: Option<Stop>,
    /// One for each case that began.
    pub printed: Vec<Printed>,
    pub cpu: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stop {
    Panic {
        message: String,
        location: Option<Location>,
    },
    StackOverflow,
    OutOfMemory,
    OutOfTime,
    Asleep,
    Flood(Stream),
    ResultTooLarge,
    /// To follow "it".
    Crash(String),
    /// From outside, for all that can be seen.
    Killed(String),
    NotLoaded(String),
}

impl Stop {
    /// The worker said what only a submission can have made it say.
    pub fn forgery() -> Self {
        Self::Crash("wrote to the grader's own channel".into())
    }

    /// Whether this is the panic of `todo!` or `unimplemented!`, with or without a note of the student's.
    pub fn is_unwritten(&self) -> bool {
        let Self::Panic { message, .. } = self else { return false };
        ["not yet implemented", "not implemented"]
            .contains(&message.split(": ").next().unwrap_or_default())
    }
}

impl Run {
    /// Whether a loop that prints meets the limit on time or on output first
    /// depends on the machine. The verdict must not.
    pub fn blame_flood(mut self) -> Self {
        if let Some(stream) = self.printed.last().and_then(Printed::busy_stream) {
            self.stop = Some(Stop::Flood(stream));
        }
        self
    }
}
