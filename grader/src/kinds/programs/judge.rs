//! Runs the cases of one program's test, and says how the first that fails went.

use std::time::Duration;

use super::recipe::Compiled;
use super::{command, difference, excerpt};
use crate::assignment::{ProgramCase, ProgramTest, Status};
use crate::kinds::calls::TestLibrary;
use crate::kinds::{Setup, Turn, explain};
use crate::model::error::Result;
use crate::model::fault::Fault;
use crate::model::judgement::{
    FailedCase, FailedRun, Judgement, MAX_VALUE_CHARS, Output, OutputDifference,
};
use crate::model::position::SourceLine;
use crate::model::submission::Submission;
use crate::model::test::Visibility;
use crate::model::text::shorten;
use crate::model::value::Value;
use crate::model::verdict::Verdict;
use crate::os::process::Stream;
use crate::os::sandbox::Network;
use crate::run::program::{self, Ending, NoFile, ProgramRequest, ProgramRun};
use crate::run::{HEAVY_OUTPUT_BYTES, Panic, Stop, cut};
use crate::runtime::panic_text;

/// A Rust program exits with this status if its main thread panics.
const PANICKED: i32 = 101;
const STDOUT: &str = "stdout";

pub struct Judge<'a, 'b> {
    pub setup: Setup<'a>,
    pub submission: &'a Submission,
    pub compiled: &'a Compiled<'b>,
    /// This builds the program again, with line tables.
    pub traced: &'a dyn Fn() -> Result<&'a Compiled<'b>>,
    pub checkers: Option<&'a TestLibrary<'a>>,
    pub network: Network,
    pub test: &'a ProgramTest,
    pub turn: Turn,
}

/// What is wrong with one run.
struct Flaw {
    verdict: Verdict,
    message: String,
    location: Option<SourceLine>,
    difference: Option<OutputDifference>,
}

impl Flaw {
    fn new(verdict: Verdict, message: String) -> Self {
        Self { verdict, message, location: None, difference: None }
    }

    fn wrong(message: String) -> Self {
        Self::new(Verdict::WrongAnswer, message)
    }
}

impl Judge<'_, '_> {
    pub fn judge(&self) -> Result<Judgement> {
        let mut time_left = self.turn.cpu_time;
        for case in &self.test.cases {
            let run = match self.answer(case, time_left)? {
                Ok(run) => run,
                Err(failure) => return Ok(failure),
            };
            if let Some(flaw) = self.wrong_result(case, &run)? {
                return Ok(self.failure(case, &run, flaw));
            }
            time_left = time_left.saturating_sub(run.cpu);
        }
        Ok(Judgement::Passed(Output::default()))
    }

    /// Runs `case`, and fails unless the program ends in good order, with the right status.
    pub fn answer(
        &self,
        case: &ProgramCase,
        cpu_limit: Duration,
    ) -> Result<std::result::Result<ProgramRun, Judgement>> {
        if let Some(fault) = self.fault_before_running() {
            return Ok(Err(Judgement::NotRun(fault)));
        }
        let run = self.run(self.compiled, case, cpu_limit, false)?;
        if let Some(removal) = self.compiled.build.removal_named_in(&run.stderr) {
            let fault = removal.fault(&self.compiled.sources);
            // Which stub a secret case reaches would say something about that case.
            return Ok(Err(if self.turn.is_shown {
                Judgement::NotRun(fault)
            } else {
                Judgement::Failed(fault.verdict(), None)
            }));
        }
        Ok(match self.bad_ending(case, &run)? {
            Some(flaw) => Err(self.failure(case, &run, flaw)),
            None => Ok(run),
        })
    }

    fn unit(&self) -> usize {
        self.compiled.programs[self.test.program.as_str()]
    }

    fn fault_before_running(&self) -> Option<Fault> {
        let Compiled { build, sources, .. } = self.compiled;
        let any_error =
            build.first_error(sources).filter(|_| !self.setup.assignment.compile.partial_credit);
        let own = build.built[self.unit()].as_ref().and_then(|built| built.fault.clone());
        own.or(any_error.map(|removal| removal.fault(sources)))
    }

    fn run(
        &self,
        compiled: &Compiled,
        case: &ProgramCase,
        cpu_limit: Duration,
        traces_panics: bool,
    ) -> Result<ProgramRun> {
        let programs = &compiled.build.programs;
        let request = ProgramRequest {
            program: &programs.join(compiled.units[self.unit()].output()),
            programs,
            args: &case.args,
            stdin: &case.stdin,
            files: &case.files,
            wanted_files: &Vec::from_iter(case.writes.keys().map(String::as_str)),
            user: compiled.user,
            limits: self.test.common.limits,
            cpu_limit,
            network: self.network,
            may_fault: compiled.has_unsafe,
            traces_panics,
        };
        program::run(self.setup.machine, &request)
    }

    fn bad_ending(&self, case: &ProgramCase, run: &ProgramRun) -> Result<Option<Flaw>> {
        let wanted = case.status.unwrap_or(Status::SUCCESS);
        let limits = self.test.common.limits;
        let stopped = |stop: &Stop| {
            let mut message = explain::stop(stop, limits);
            if let Stop::OutputLimit(_) = stop {
                message += &format!(" The test's `output` limit is {}.", limits.output);
            }
            Flaw::new(stop.verdict(), message)
        };
        // A `todo!()` earns nothing, even where the case expects the program to fail.
        let unwritten = Panic::all_in(&run.stderr).find(|it| panic_text::is_unwritten(&it.message));
        let panic = || Panic::all_in(&run.stderr).find(|it| !panic_text::is_secondary(&it.message));
        let expected_bytes = case.stdout.as_ref().map_or(0, Vec::len);
        let has_panicked = matches!(
            run.ending,
            Ending::Exited(PANICKED) | Ending::Stopped(Stop::Asleep | Stop::Crash(_))
        );
        if let Some(panic) = unwritten {
            return self.panicked(case, Verdict::NotImplemented, panic).map(Some);
        } else if matches!(run.ending, Ending::Exited(status) if wanted.accepts(status)) {
            return Ok(None);
        } else if let Some(panic) = has_panicked.then(panic).flatten() {
            return self.panicked(case, Verdict::Panicked, panic).map(Some);
        }
        Ok(Some(match &run.ending {
            Ending::Exited(status) => Flaw::wrong(match wanted {
                Status::Exactly(wanted) => {
                    format!("It exited with status {status}, and should have with {wanted}.")
                }
                Status::Nonzero => "It exited with status 0, and should have failed.".into(),
            }),
            // The machine's speed decides which limit a printing loop meets first.
            Ending::Stopped(Stop::OutOfTime)
                if run.stdout.len() > expected_bytes + HEAVY_OUTPUT_BYTES =>
            {
                stopped(&Stop::OutputLimit(Stream::Stdout))
            }
            Ending::Stopped(Stop::OutOfTime) if run.stderr.len() > HEAVY_OUTPUT_BYTES => {
                stopped(&Stop::OutputLimit(Stream::Stderr))
            }
            Ending::Stopped(stop @ (Stop::OutOfTime | Stop::OutputLimit(_)))
                if !case.stdin.is_empty() =>
            {
                let flaw = stopped(stop);
                Flaw {
                    message: flaw.message
                        + " At the end of the input, `read_line` returns `Ok(0)`.",
                    ..flaw
                }
            }
            Ending::Stopped(stop) => stopped(stop),
            Ending::WroteTooMuch(how) => Flaw::new(Verdict::OutputLimit, format!("It {how}.")),
            Ending::Held => stopped(&Stop::Asleep),
        }))
    }

    fn panicked(&self, case: &ProgramCase, verdict: Verdict, panic: Panic) -> Result<Flaw> {
        let Compiled { sources, units, .. } = self.compiled;
        let line_of = |panic: &Panic| {
            panic.places.iter().find_map(|place| {
                let (_, source) = sources.named(&units[self.unit()], &place.file)?;
                Some(sources.shown(source).source_line(place.position))
            })
        };
        let mut location = line_of(&panic);
        // The panic began in `std` or in a dependency, and a backtrace has the student's line.
        if location.is_none() && self.turn.is_shown {
            let run = self.run((self.traced)()?, case, 2 * self.turn.cpu_time, true)?;
            location = Panic::all_in(&run.stderr)
                .find(|it| it.message == panic.message)
                .and_then(|it| line_of(&it));
        }
        Ok(Flaw { location, ..Flaw::new(verdict, panic.message) })
    }

    fn wrong_result(&self, case: &ProgramCase, run: &ProgramRun) -> Result<Option<Flaw>> {
        let of_stdout = match (&self.test.checker, &case.stdout) {
            (Some(_), _) => self.objection(case, &run.stdout)?.map(Flaw::wrong),
            (None, Some(expected)) => self.compare(STDOUT, expected, &run.stdout),
            (None, None) => None,
        };
        let of_file = |(name, expected): (&String, &Vec<u8>)| match &run.files[name] {
            Ok(actual) => self.compare(name, expected, actual),
            Err(NoFile::Absent) => Some(Flaw::wrong(format!("It didn't write the file {name}."))),
            Err(NoFile::Link) => {
                Some(Flaw::wrong(format!("It left a link where the file {name} should be.")))
            }
            Err(NoFile::Unreadable) => Some(Flaw::wrong(format!(
                "It left something at {name} that can't be read as a file."
            ))),
        };
        let of_stderr = || {
            let wanted = case
                .stderr_has
                .as_ref()
                .filter(|it| !run.stderr.replace("\r\n", "\n").contains(*it))?;
            Some(Flaw::wrong(format!("Its standard error should have {wanted:?} in it.")))
        };
        Ok(of_stdout.or_else(|| case.writes.iter().find_map(of_file)).or_else(of_stderr))
    }

    fn compare(&self, name: &str, expected: &[u8], actual: &[u8]) -> Option<Flaw> {
        let comparison = self.test.comparison;
        let mismatch = comparison.mismatch(expected, actual)?;
        if !self.turn.is_shown {
            return Some(Flaw::wrong(String::new()));
        }
        let subject = if name == STDOUT { "The output".into() } else { format!("The file {name}") };
        let (texts, compare) = ([expected, actual], comparison.compare);
        let slight = comparison.slight_difference(expected, actual);
        Some(Flaw {
            difference: Some(excerpt::difference(name, texts, mismatch, compare, slight)),
            ..Flaw::wrong(difference::describe(&subject, texts, mismatch, compare, slight))
        })
    }

    /// Returns why the test's checker rejects `stdout`, if it does.
    fn objection(&self, case: &ProgramCase, stdout: &[u8]) -> Result<Option<String>> {
        let Some((checker, library)) = self.test.checker.as_ref().zip(self.checkers) else {
            return Ok(None);
        };
        if str::from_utf8(stdout).is_err() {
            return Ok(Some("The output isn't UTF-8.".into()));
        }
        let text = |bytes: &[u8]| Value::Str(String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
        let args = checker
            .takes_args
            .then(|| Value::List(case.args.iter().cloned().map(Value::Str).collect()));
        let expected = case.stdout.as_deref().filter(|_| checker.takes_expected).map(text);
        let values =
            args.into_iter().chain([text(&case.stdin), text(stdout)]).chain(expected).collect();
        let found = library.check(
            &checker.name,
            &checker.origin,
            vec![(&checker.routine, values)],
            self.turn.is_shown,
        )?;
        Ok(found.map(|(_, why)| why))
    }

    fn failure(&self, case: &ProgramCase, run: &ProgramRun, flaw: Flaw) -> Judgement {
        if !self.turn.is_shown {
            return Judgement::Failed(flaw.verdict, None);
        }
        let Self { setup, submission, test, .. } = *self;
        let is_public = test.common.visibility == Visibility::Public;
        let repeat =
            || command::to_repeat(setup, submission, &self.compiled.units[self.unit()], test, case);
        let has_diff = flaw.difference.as_ref().is_some_and(|it| it.name == STDOUT);
        // The panic's own report would repeat the message, and name the grader's copy of the file.
        let is_panic = matches!(flaw.verdict, Verdict::Panicked | Verdict::NotImplemented);
        let stderr = run
            .stderr
            .split_once("\nthread '")
            .filter(|_| is_panic)
            .map_or(&*run.stderr, |it| it.0);
        let case = FailedCase {
            call: shorten(&command::line(test, case), MAX_VALUE_CHARS),
            message: Some(shorten(&flaw.message, MAX_VALUE_CHARS)),
            location: flaw.location,
            hint: test.common.hint.clone(),
            run: Some(FailedRun {
                stdin: excerpt::start_of(&case.stdin),
                files: case
                    .files
                    .iter()
                    .map(|(name, it)| (name.clone(), excerpt::start_of(it)))
                    .collect(),
                difference: flaw.difference,
            }),
            command: (is_public || setup.expects_edits).then(repeat).flatten(),
            output: Output {
                stdout: if has_diff { String::new() } else { cut(&run.stdout) },
                stderr: cut(stderr.as_bytes()),
            },
            ..FailedCase::default()
        };
        Judgement::Failed(flaw.verdict, Some(case.into()))
    }
}
