//! Runs one test of a built submission, and says how its calls ended.
//!
//! Verdicts are those of optimised code, but optimising takes longer than most
//! tests. So a test is tried unoptimised first, and the optimised library is
//! built only for one that runs long, or out of stack or memory.

mod attempt;
mod output;
pub mod test_code;
mod workers;

use std::time::Duration;

pub use output::Printed;
pub use workers::Workers;

pub use self::attempt::{Attempt, Call};
use crate::assignment::{Assignment, Case, Limits};
use crate::build::Library;
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::process::Stream;
use crate::text::Position;
use crate::value::{Value, wire};

/// A trial gets a quarter of the limit, but at least this.
const SHORTEST_TRIAL: Duration = Duration::from_millis(100);
/// And at most about what optimising takes.
const LONGEST_TRIAL: Duration = Duration::from_millis(750);

pub struct Run {
    /// One for each case that returned, in order.
    pub results: Vec<Value>,
    /// Why the next case didn't.
    pub stop: Option<Stop>,
    /// One for each case that began.
    pub printed: Vec<Printed>,
    pub cpu: Duration,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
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

/// `is_shown` says whether anyone will read how it failed.
pub fn run(
    machine: &Machine,
    assignment: &Assignment,
    library: &Library,
    cases: &[Case],
    limits: Limits,
    is_shown: bool,
) -> Result<Run> {
    let (limit, rules) = (limits.cpu_time.0, &assignment.rules);
    let call = |case: &Case| Call {
        number: library.number_of(&case.instance),
        arguments: wire::encode(&case.arguments),
    };
    let calls: Vec<_> = cases.iter().map(call).collect();
    let attempt = |path: &std::path::Path, calls, cpu_limit| {
        Attempt { workshop: library.workshop(), path, calls, limits, cpu_limit }.run()
    };

    let decide = || attempt(library.optimised()?, &calls, limit);
    // Where optimised code runs out of time, a trial could only give the failure another name.
    let early = (!is_shown && library.has_optimised()).then(decide).transpose()?;
    let early = match early {
        Some(run) if run.stop == Some(Stop::OutOfTime) => return Ok(run.blame_flood()),
        other => other,
    };

    let share = (limit / 4).clamp(SHORTEST_TRIAL, LONGEST_TRIAL).min(limit);
    let mut run = attempt(library.unoptimised(), &calls, share)?;
    // We may have linked it ourselves, so only one that the compiler has linked can be at fault.
    if let Some(Stop::NotLoaded(_)) = run.stop
        && machine.forks_workers()
    {
        run = attempt(library.traced()?, &calls, share)?;
    }
    let trial = run.stop.clone();
    if let Some(Stop::OutOfTime | Stop::OutOfMemory | Stop::StackOverflow) = trial {
        let decisive = early.map_or_else(decide, Ok)?;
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
            if Vec::<u8>::new().try_reserve_exact(limits.footprint().as_usize()).is_err() =>
        {
            Err(Error::Machine(format!(
                "this machine can't give a test the {} of memory that it may use",
                limits.memory
            )))
        }
        Some(Stop::OutOfTime) => Ok(run.blame_flood()),
        // It began in `std` or a support module. A run with line tables can say where it was called from.
        Some(Stop::Panic { position: None, .. }) if is_shown => {
            let traced = attempt(library.traced()?, &calls, limit)?;
            let is_same =
                matches!(traced.stop, Some(Stop::Panic { .. })) && traced.results == run.results;
            Ok(if is_same { traced } else { run })
        }
        _ => Ok(run),
    }
}

impl Run {
    /// A result of the wrong type can only have been forged, and a checker couldn't read it.
    pub fn drop_forgeries(&mut self, assignment: &Assignment, cases: &[Case]) {
        let is_forged = |(case, result): (&Case, &Value)| {
            let signature = &assignment.functions[case.instance.function];
            !assignment.given.admits(&signature.concrete(&signature.judged, &case.instance), result)
        };
        if let Some(index) = cases.iter().zip(&self.results).position(is_forged) {
            self.results.truncate(index);
            self.stop = Some(attempt::meddling());
        }
    }

    /// Whether a loop that prints meets the limit on time or on output first
    /// depends on the machine. The verdict must not.
    fn blame_flood(mut self) -> Self {
        if let Some(stream) = self.printed.last().and_then(Printed::busy_stream) {
            self.stop = Some(Stop::Flood(stream));
        }
        self
    }
}
