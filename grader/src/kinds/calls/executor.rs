//! Makes a test's calls, and decides which form of the library they need.
//!
//! Verdicts are those of optimised code, but optimising takes longer than most tests. So a test is
//! tried unoptimised first. The optimised library is built only if a test then runs for long, or
//! runs out of stack or memory.

use std::time::Duration;

use super::build::Build;
use super::builder::Builder;
use super::call_graph::Uses;
use super::scaffold::Scaffold;
use super::variants::Variants;
use crate::assignment::Case;
use crate::compile::{Target, names};
use crate::model::error::{Error, Result};
use crate::model::fault::Fault;
use crate::model::submission::SourceFile;
use crate::model::test::Limits;
use crate::model::tokens;
use crate::model::units::Bytes;
use crate::model::value::{Value, wire};
use crate::run::{EncodedCall, Run, RunRequest, Runner, SEED, Stop};

/// The unoptimised trial gets a quarter of the test's limit, but at least this.
const SHORTEST_TRIAL: Duration = Duration::from_millis(100);
/// A trial gets at most this, which is about the time that optimising takes.
const LONGEST_TRIAL: Duration = Duration::from_millis(750);
/// A brief run gets at most this, which is all that an endless loop in it can waste.
const BRIEF_RUN: Duration = Duration::from_millis(50);

/// The cases of one test to run, and the settings to run them with.
#[derive(Clone, Copy)]
pub struct TestRun<'a> {
    pub cases: &'a [Case],
    pub limits: Limits,
    /// Whether anyone will read how the test failed.
    pub is_shown: bool,
    pub seed: u64,
}

impl<'a> TestRun<'a> {
    pub fn new(cases: &'a [Case], limits: Limits, is_shown: bool) -> Self {
        Self { cases, limits, is_shown, seed: SEED }
    }
}

pub struct CompiledSubmission<'a> {
    scaffold: &'a Scaffold<'a>,
    /// The runner is dropped first, so that its processes end before the build's folder is removed.
    runner: Runner<'a>,
    variants: Variants<'a>,
}

impl<'a> CompiledSubmission<'a> {
    pub fn compile(builder: &'a Builder<'a>, submission: &SourceFile) -> Result<Self> {
        let (scaffold, build) = (&builder.scaffold, builder.build(submission)?);
        let variants = Variants::new(builder, build);
        Ok(Self { scaffold, runner: Runner::new(scaffold.machine), variants })
    }

    pub(super) fn build(&self) -> &Build {
        &self.variants.build
    }

    pub fn fault(&self, function: usize) -> Option<&Fault> {
        self.build().findings.faults[function].as_ref()
    }

    /// Returns the first compile error, whether or not it costs a test.
    #[cfg(feature = "staff")]
    pub fn first_error(&self) -> Option<&String> {
        let findings = &self.build().findings;
        let costly = findings.faults.iter().flatten().flat_map(|fault| &fault.messages);
        costly.chain(&findings.harmless_errors).map(|it| &it.text).next()
    }

    pub(super) fn uses(&self, function: usize) -> Result<Uses> {
        self.variants.uses(function)
    }

    /// Runs the cases of `task`, whose function must have no [`Self::fault`].
    pub fn run(&self, task: TestRun) -> Result<Run> {
        let (calls, dir) = (self.encode(task.cases.iter()), self.variants.dir()?);
        let library = dir.path(Target::PLAIN.library());
        let request = RunRequest {
            seed: task.seed,
            ..RunRequest::new(&library, dir.user, &calls, task.limits)
        };
        let run = self.run_as_if_optimised(request, task)?;
        self.rule_out_machine(&run, request)?;
        match run.stop {
            Some(Stop::OutOfTime) => Ok(run.blame_output()),
            // The panic began in `std` or a support module. A library with line tables can name the
            // student's line.
            Some(Stop::Panic { location: None, .. }) if task.is_shown => {
                let traced =
                    RunRequest { library: self.variants.traced()?, traces_panics: true, ..request };
                let traced = self.past_expected_panics(traced, task.cases)?;
                let is_same = matches!(traced.stop, Some(Stop::Panic { .. }))
                    && traced.results == run.results;
                Ok(if is_same { traced } else { run })
            }
            _ => Ok(run),
        }
    }

    /// Runs `cases` once, unoptimised, until one fails to return. Together they get less than the
    /// `limits`, so any of them that return would keep within those. Their code must not sleep.
    pub(super) fn run_briefly<'c>(
        &self,
        cases: impl Iterator<Item = &'c Case>,
        limits: Limits,
    ) -> Result<Run> {
        // A worker may write a byte more for each call, and an early call could spend them all. So
        // those bytes come off the limit, and there can be no more calls than the limit has bytes.
        let calls = self.encode(cases.take(limits.output.as_usize()));
        let limits = Limits { output: Bytes(limits.output.0 - calls.len() as u64), ..limits };
        let dir = self.variants.dir()?;
        let library = dir.path(Target::PLAIN.library());
        self.runner.run(&RunRequest {
            cpu_limit: BRIEF_RUN.min(limits.cpu_time.0 / 2),
            memory_limit: Bytes(limits.memory.0 / 2),
            ..RunRequest::new(&library, dir.user, &calls, limits)
        })
    }

    fn encode<'c>(&self, cases: impl Iterator<Item = &'c Case>) -> Vec<EncodedCall> {
        let call = |case: &Case| EncodedCall {
            number: self.scaffold.shim.number_of(&case.instance),
            arguments: wire::encode(&case.arguments),
        };
        cases.map(call).collect()
    }

    fn run_as_if_optimised(&self, request: RunRequest, task: TestRun) -> Result<Run> {
        let optimised = || {
            let library = self.variants.optimised()?;
            self.past_expected_panics(RunRequest { library, ..request }, task.cases)
        };
        // If a hidden test times out when optimised, the unoptimised trial is skipped. The trial
        // could only show how the test failed, and nobody is told that.
        let early =
            match (!task.is_shown && self.variants.has_optimised()).then(optimised).transpose()? {
                Some(run) if run.stop == Some(Stop::OutOfTime) => return Ok(run),
                other => other,
            };
        let cpu_limit =
            (request.cpu_limit / 4).clamp(SHORTEST_TRIAL, LONGEST_TRIAL).min(request.cpu_limit);
        let trial = self.past_expected_panics(RunRequest { cpu_limit, ..request }, task.cases)?;
        if !matches!(trial.stop, Some(Stop::OutOfTime | Stop::OutOfMemory | Stop::StackOverflow)) {
            return Ok(trial);
        }
        let decisive = early.map_or_else(optimised, Ok)?;
        // The optimiser can turn endless recursion into a loop, but a stack overflow teaches more.
        let is_same_fault = (&trial.stop, &decisive.stop)
            == (&Some(Stop::StackOverflow), &Some(Stop::OutOfTime))
            && decisive.results.len() == trial.results.len();
        Ok(if is_same_fault { trial } else { decisive })
    }

    /// Fails if the machine, and not the submission, is why `run` stopped.
    fn rule_out_machine(&self, run: &Run, request: RunRequest) -> Result<()> {
        let (scratch, limits) = (self.scaffold.machine.scratch.path(), request.limits);
        let why = match &run.stop {
            Some(Stop::Killed(how)) if !self.can_kill_itself()? => format!(
                "a test's process was killed from outside, twice ({how}); the machine may be short of memory"
            ),
            // The submission is to blame only if a library without its code does load.
            Some(Stop::NotLoaded(_)) => {
                let control =
                    RunRequest { library: self.variants.control()?, calls: &[], ..request };
                let Some(stop) = self.runner.run(&control)?.stop else { return Ok(()) };
                let why = if let Stop::NotLoaded(why) = stop { why } else { format!("{stop:?}") };
                format!(
                    "can't load a compiled library: {why}\nIf {} is mounted noexec, set TMPDIR to a folder that isn't.",
                    scratch.parent().unwrap_or(scratch).display()
                )
            }
            // This stop can mean either the test's own limit or a system that is out of memory.
            Some(Stop::OutOfMemory)
                if Vec::<u8>::new().try_reserve_exact(limits.footprint().as_usize()).is_err() =>
            {
                format!(
                    "this machine can't give a test the {} of memory that it may use",
                    limits.memory
                )
            }
            _ => return Ok(()),
        };
        Err(Error::Machine(why))
    }

    /// Whether the submission could have sent its own process a signal, which seccomp prevents.
    fn can_kill_itself(&self) -> Result<bool> {
        let text =
            String::from_utf8_lossy(&self.variants.dir()?.read(names::SUBMISSION)?).into_owned();
        let has_means = tokens::from(&text, 0)
            .any(|it| ["unsafe", "extern", "Command"].contains(&&text[it.span()]));
        Ok(has_means && !self.scaffold.machine.sandbox.guards().seccomp)
    }

    /// Runs `whole`, and goes on after each panic that a case expects. A worker ends at any panic,
    /// so a new one takes the remaining cases, with the time that is left.
    fn past_expected_panics(&self, whole: RunRequest, cases: &[Case]) -> Result<Run> {
        let mut run = self.runner.run(&whole)?;
        while let Some(stop @ Stop::Panic { .. }) = &run.stop
            && !stop.is_unwritten()
            && cases.get(run.results.len()).is_some_and(|case| case.must_panic)
        {
            run.results.push(Value::panic());
            run.stop = None;
            let (calls, cpu_limit) =
                (&whole.calls[run.results.len()..], whole.cpu_limit.saturating_sub(run.cpu));
            if !calls.is_empty() {
                let rest = self.runner.run(&RunRequest { calls, cpu_limit, ..whole })?;
                run.results.extend(rest.results);
                run.printed.extend(rest.printed);
                (run.stop, run.cpu) = (rest.stop, run.cpu + rest.cpu);
            }
        }
        Ok(run)
    }
}
