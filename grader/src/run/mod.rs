//! Runs one test of a built submission, and says how its calls ended.
//!
//! Verdicts are those of optimised code, but optimising takes longer than most
//! tests. So a test is tried unoptimised first, and the optimised library is
//! built only for one that runs long, or out of stack or memory.

mod attempt;
mod output;
pub mod test_code;
mod threads;
mod workers;

use std::time::Duration;

pub use output::Printed;
pub use workers::Workers;

pub use self::attempt::{Attempt, Call};
use crate::assignment::{Assignment, Case, Limits};
use crate::compile::Library;
use crate::model::error::{Error, Result};
use crate::model::text::Position;
use crate::model::value::{Value, wire};
use crate::os::machine::Machine;
use crate::os::process::Stream;

/// A trial gets a quarter of the limit, but at least this.
const SHORTEST_TRIAL: Duration = Duration::from_millis(100);
/// And at most about what optimising takes.
const LONGEST_TRIAL: Duration = Duration::from_millis(750);

/// The seed of hash maps in every grading.
pub const SEED: u64 = 0;

/// What to run of one test.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub cases: &'a [Case],
    pub limits: Limits,
    /// Whether anyone will read how it failed.
    pub is_shown: bool,
    pub seed: u64,
}

impl<'a> Request<'a> {
    pub fn new(cases: &'a [Case], limits: Limits, is_shown: bool) -> Self {
        Self { cases, limits, is_shown, seed: SEED }
    }
}

pub struct Run {
    /// One for each case that returned, or panicked as expected, in order.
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

impl Stop {
    /// Whether this is the panic of `todo!` or `unimplemented!`, with or without a note of the student's.
    pub fn is_unwritten(&self) -> bool {
        let Self::Panic { message, .. } = self else { return false };
        ["not yet implemented", "not implemented"]
            .contains(&message.split(": ").next().unwrap_or_default())
    }
}

pub fn run(machine: &Machine, library: &Library, request: Request) -> Result<Run> {
    let Request { cases, limits, is_shown, seed } = request;
    let limit = limits.cpu_time.0;
    let call = |case: &Case| Call {
        number: library.number_of(&case.instance),
        arguments: wire::encode(&case.arguments),
    };
    let calls: Vec<_> = cases.iter().map(call).collect();
    let workshop = library.workshop();
    let plan = |path, cpu_limit| Attempt {
        workshop,
        path,
        calls: &calls,
        limits,
        cpu_limit,
        seed,
        traces_panics: false,
    };
    let attempt = |path, cpu_limit| past_expected_panics(plan(path, cpu_limit), cases);

    let decide = || attempt(library.optimised()?, limit);
    // Where optimised code runs out of time, a trial could only give the failure another name.
    let early = (!is_shown && library.has_optimised()).then(decide).transpose()?;
    let early = match early {
        Some(run) if run.stop == Some(Stop::OutOfTime) => return Ok(run.blame_flood()),
        other => other,
    };

    let share = (limit / 4).clamp(SHORTEST_TRIAL, LONGEST_TRIAL).min(limit);
    let mut run = attempt(library.unoptimised(), share)?;
    // We may have linked it ourselves, so only one that the compiler has linked can be at fault.
    if let Some(Stop::NotLoaded(_)) = run.stop
        && machine.forks_workers()
    {
        run = attempt(library.traced()?, share)?;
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
        Some(Stop::Killed(how)) if !library.can_kill_itself()? => Err(Error::Machine(format!(
            "a test's process was killed from outside, twice ({how}); the machine may be short of memory"
        ))),
        // It is the submission's fault only if a library without its code does load.
        Some(Stop::NotLoaded(_)) => {
            match (Attempt { calls: &[], ..plan(library.control()?, limit) }).run()?.stop {
                None => Ok(run),
                Some(stop) => {
                    let why =
                        if let Stop::NotLoaded(why) = stop { why } else { format!("{stop:?}") };
                    Err(Error::Machine(format!(
                        "can't load a compiled library: {why}\nIf {} is mounted noexec, set TMPDIR to a folder that isn't.",
                        machine.scratch.path().parent().unwrap_or(machine.scratch.path()).display()
                    )))
                }
            }
        }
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
            let traced = Attempt { traces_panics: true, ..plan(library.traced()?, limit) };
            let traced = past_expected_panics(traced, cases)?;
            let is_same =
                matches!(traced.stop, Some(Stop::Panic { .. })) && traced.results == run.results;
            Ok(if is_same { traced } else { run })
        }
        _ => Ok(run),
    }
}

/// A worker isn't told what is expected, and ends at any panic. Where a case expects that, a new
/// worker takes the next cases, with the time that is left.
fn past_expected_panics(whole: Attempt, cases: &[Case]) -> Result<Run> {
    let mut run = whole.run()?;
    while let Some(stop @ Stop::Panic { .. }) = &run.stop
        && !stop.is_unwritten()
        && cases.get(run.results.len()).is_some_and(|case| case.must_panic)
    {
        run.results.push(Value::panic());
        run.stop = None;
        let (calls, cpu_limit) =
            (&whole.calls[run.results.len()..], whole.cpu_limit.saturating_sub(run.cpu));
        if !calls.is_empty() {
            let rest = Attempt { calls, cpu_limit, ..whole }.run()?;
            run.results.extend(rest.results);
            run.printed.extend(rest.printed);
            (run.stop, run.cpu) = (rest.stop, run.cpu + rest.cpu);
        }
    }
    Ok(run)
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
