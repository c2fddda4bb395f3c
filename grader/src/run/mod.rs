//! Runs one test of a built submission, and says how its calls ended.
//!
//! Verdicts are those of optimised code, but optimising takes longer than most
//! tests. So a test is tried unoptimised first, and the optimised library is
//! built only for one that runs long, or out of stack or memory.

mod attempt;
mod output;

use std::time::Duration;

pub use output::Printed;

use self::attempt::Attempt;
use crate::assignment::{Rules, Test, View};
use crate::build::Library;
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::process::Stream;
use crate::text::Position;
use crate::value::Value;

/// A trial gets a quarter of the limit, but at least this.
const SHORTEST_TRIAL: Duration = Duration::from_millis(100);

pub struct Run {
    /// One for each case that returned, in order.
    pub results: Vec<Value>,
    /// Why the next case didn't.
    pub stop: Option<Stop>,
    /// One for each case that began.
    pub printed: Vec<Printed>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Panic {
        message: String,
        position: Option<Position>,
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

pub fn run(
    machine: &Machine,
    library: &Library,
    test: &Test,
    rules: &Rules,
    view: View,
) -> Result<Run> {
    let limit = test.limits.cpu_time.0;
    let attempt = |path: &std::path::Path, cases, cpu_limit| {
        let attempt = Attempt { machine, library, path, cases, limits: test.limits, cpu_limit };
        let is_suspect = |run: &Run| {
            matches!(run.stop, Some(Stop::Asleep | Stop::Killed(_) | Stop::NotLoaded(_)))
        };
        machine.retry_alone(|| attempt.run(), is_suspect)
    };

    let mut run =
        attempt(library.unoptimised(), &test.cases, (limit / 4).max(SHORTEST_TRIAL).min(limit))?;
    let trial = run.stop.clone();
    if let Some(Stop::OutOfTime | Stop::OutOfMemory | Stop::StackOverflow) = trial {
        let decisive = attempt(library.optimised()?, &test.cases, limit)?;
        // The optimiser can turn endless recursion into an endless loop. The first name teaches more.
        let is_same_fault = (&trial, &decisive.stop)
            == (&Some(Stop::StackOverflow), &Some(Stop::OutOfTime))
            && decisive.results.len() == run.results.len();
        if !is_same_fault {
            run = decisive;
        }
    }

    match &run.stop {
        Some(Stop::Killed(how)) if !rules.allow_unsafe || machine.sandbox.guards().seccomp => {
            Err(Error::Machine(format!(
                "a test's process was killed from outside, twice ({how}); the machine may be short of memory"
            )))
        }
        // It is the submission's fault only if a library without its code does load.
        Some(Stop::NotLoaded(_)) => match attempt(library.control()?, &[], limit)?.stop {
            None => Ok(run),
            Some(stop) => {
                let why = if let Stop::NotLoaded(why) = stop { why } else { format!("{stop:?}") };
                Err(Error::Machine(format!(
                    "can't load a compiled library: {why}\nIf {} is mounted noexec, set TMPDIR to a folder that isn't.",
                    machine.scratch.path().parent().unwrap_or(machine.scratch.path()).display()
                )))
            }
        },
        // The allocator can't tell its limit from the system's refusal.
        Some(Stop::OutOfMemory)
            if Vec::<u8>::new().try_reserve_exact(test.limits.footprint().as_usize()).is_err() =>
        {
            Err(Error::Machine(format!(
                "this machine can't give a test the {} of memory that it may use",
                test.limits.memory
            )))
        }
        Some(Stop::OutOfTime) => Ok(run.blame_flood()),
        // It began in `std` or a support module. A run with line tables can say where it was called from.
        Some(Stop::Panic { position: None, .. }) if view.shows(test.visibility) => {
            let traced = attempt(library.traced()?, &test.cases, limit)?;
            let is_same =
                matches!(traced.stop, Some(Stop::Panic { .. })) && traced.results == run.results;
            Ok(if is_same { traced } else { run })
        }
        _ => Ok(run),
    }
}

impl Run {
    /// Whether a loop that prints meets the limit on time or on output first
    /// depends on the machine. The verdict must not.
    fn blame_flood(mut self) -> Self {
        if let Some(stream) = self.printed.last().and_then(Printed::busy_stream) {
            self.stop = Some(Stop::Flood(stream));
        }
        self
    }
}
