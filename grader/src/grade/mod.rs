//! The one way through: build, run, judge, report.

pub mod report;
mod schedule;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use self::report::Report;
use self::schedule::{Ending, Entry, Schedule, Turn};
use crate::assignment::{Assignment, Generator, Limits, Test, View, Visibility};
use crate::compile::{Build, Builder, Library, TestLibrary};
use crate::kinds::calls::checker;
use crate::kinds::calls::judge::{self, Failure, Judgement, Outcome, Verdict};
use crate::kinds::calls::results::{self, Outcomes};
use crate::model::error::{Blame, Error, Result, closest};
use crate::model::submission::Submission;
use crate::model::units::Time;
use crate::os::cache::{Cache, Key};
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::run::{self, Request};

/// Which tests to run.
#[derive(Default)]
pub struct Selection {
    pub public_only: bool,
    /// Part of a test's name or of its function's.
    pub only: Option<String>,
}

pub struct Options {
    pub selection: Selection,
    pub view: View,
    pub jobs: NonZeroUsize,
}

impl Options {
    pub fn for_staff(jobs: NonZeroUsize) -> Self {
        Self { selection: Selection::default(), view: View::Staff, jobs }
    }
}

/// Is told of each test as it is judged.
pub trait Observer: Sync {
    /// If the grading will be stopped at a time limit, and the tests that have finished then count.
    fn time_left(&self) -> Option<Duration> {
        None
    }

    /// Is called before the first test too. `so_far` makes a report in which the rest are unfinished.
    fn judged(&self, done: usize, of: usize, so_far: &dyn Fn() -> Result<Report>) -> Result<()>;
}

impl Observer for () {
    fn judged(&self, _: usize, _: usize, _: &dyn Fn() -> Result<Report>) -> Result<()> {
        Ok(())
    }
}

/// Grades submissions to one assignment.
pub struct Grader<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    options: &'a Options,
    tests: Vec<&'a Test>,
    builder: Builder<'a>,
    /// If any of the tests has a checker.
    test_library: Option<TestLibrary<'a>>,
    store: Option<&'a Cache>,
    /// By each test's name, if there is a store.
    keys: HashMap<&'a str, Key>,
}

impl Selection {
    pub fn matches(&self, assignment: &Assignment, test: &Test) -> bool {
        let function = &assignment.functions[test.function].name;
        self.only.as_deref().is_none_or(|text| test.name.contains(text) || function.contains(text))
    }

    fn of<'a>(&self, assignment: &'a Assignment) -> Result<Vec<&'a Test>> {
        let visible = assignment
            .tests
            .iter()
            .filter(|test| !self.public_only || test.visibility == Visibility::Public);
        let tests: Vec<_> = visible.filter(|test| self.matches(assignment, test)).collect();
        if !tests.is_empty() {
            return Ok(tests);
        }
        let kind = if self.public_only { "public test" } else { "test" };
        let Some(text) = &self.only else {
            return Err(Error::Unusable(format!("{} has no {kind}", assignment.name)));
        };
        let similar =
            closest(text, assignment.functions.iter().map(|function| function.name.as_str()));
        let help = similar
            .filter(|name| name != text)
            .map(|name| format!("; did you mean `{name}`?"))
            .unwrap_or_default();
        Err(Error::Unusable(format!("no {kind} has `{text}` in its name or its function's{help}")))
    }
}

impl<'a> Grader<'a> {
    /// Builds and outcomes are kept in `store`, if there is one.
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        options: &'a Options,
        store: Option<&'a Cache>,
    ) -> Result<Self> {
        let tests = options.selection.of(assignment)?;
        let is_waiting = |generator: &&Generator| !generator.has_run;
        if let Some(generator) = tests.iter().flat_map(|test| &test.generator).find(is_waiting) {
            let help = "`grader handout` and `grader bundle` write its cases out for this one";
            return Err(generator.origin.help("only the staff's grader can run a generator", help));
        }
        let builder = Builder::new(machine, assignment, store)?;
        let has_checkers = tests.iter().any(|test| test.checker.is_some());
        let test_library =
            has_checkers.then(|| TestLibrary::new(&builder, options.view)).transpose()?;
        let key =
            |test: &&'a Test| (test.name.as_str(), results::key_of(test, assignment, options.view));
        let keys = tests.iter().filter(|_| store.is_some()).map(key).collect();
        Ok(Self { machine, assignment, options, tests, builder, test_library, store, keys })
    }

    /// Makes the first grading of a file slower, and those after an edit quicker.
    pub fn expecting_edits(mut self, is_so: bool) -> Self {
        self.builder.expects_edits = is_so;
        self
    }

    pub fn builder(&self) -> &Builder<'a> {
        &self.builder
    }

    pub fn build(&self, submission: &Submission) -> Result<Build<'_>> {
        self.builder.build(submission)
    }

    pub fn grade(&self, submission: &Submission, observer: &dyn Observer) -> Result<Report> {
        let build = self.build(submission)?;
        let outcomes = Outcomes::open(self.store, build.library.as_ref().and_then(Library::key));
        let report = |judgements: &[Judgement], put_off: &[&Test], counterexamples: &[_]| {
            report::make(&report::Grading {
                assignment: self.assignment,
                submission,
                options: self.options,
                machine: self.machine,
                build: &build,
                judged: self.tests.iter().copied().zip(judgements).collect(),
                put_off,
                counterexamples,
            })
        };
        let jobs = jobs::that_fit(
            self.options.jobs,
            self.tests.iter().map(|test| test.limits.footprint()),
        );
        let entry = |test: &&Test| Entry {
            function: test.function,
            cpu_time: test.limits.cpu_time.0,
            is_shown: self.options.view.shows(test.visibility),
        };
        let schedule = Schedule::new(self.tests.iter().map(entry).collect(), observer.time_left());
        let (schedule, start) = (Mutex::new(schedule), Instant::now());
        let schedule = || schedule.lock().or_machine("a job failed");
        let judgements =
            Mutex::new(Vec::from_iter(self.tests.iter().map(|_| Judgement::Unfinished)));
        let judgements_so_far = || judgements.lock().or_machine("a job failed");

        let run_tests = |put_off: &[&Test]| {
            let tell = |judgements: &[Judgement]| {
                let done = judgements.iter().filter(|it| !matches!(it, Judgement::Unfinished));
                observer
                    .judged(done.count(), judgements.len(), &|| report(judgements, put_off, &[]))
            };
            let take_turns = || loop {
                let Some(turn) = schedule()?.next(start.elapsed()) else { return Ok(()) };
                let began = Instant::now();
                let (judgement, ending) = self.take_turn(&build, &turn, &outcomes)?;
                schedule()?.finish(&turn, began.elapsed(), ending);
                let mut judgements = judgements_so_far()?;
                judgements[turn.test] = judgement;
                tell(&judgements)?;
            };
            tell(&judgements_so_far()?)?;
            jobs::each(&vec![(); jobs.min(self.tests.len())], jobs, |_, ()| {
                take_turns().inspect_err(|_| drop(schedule().map(|mut it| it.abandon())))
            })
        };
        run_tests(&[])?;
        let put_off: Vec<_> =
            schedule()?.begin_hidden().into_iter().map(|test| self.tests[test]).collect();
        run_tests(&put_off)?;

        let judgements = judgements_so_far()?;
        let counterexamples = self.counterexamples(&build, &judgements, &outcomes)?;
        outcomes.save(self.options.selection.public_only || self.options.view == View::Staff);
        report(&judgements, &put_off, &counterexamples)
    }

    pub fn judge<'b>(&self, build: &'b Build, test: &Test) -> Result<Judgement<'b>> {
        let is_shown = self.options.view.shows(test.visibility);
        Ok(match build.library_for(test.function)? {
            Ok(library) => self
                .run(library, test, Request::new(&test.cases, test.limits, is_shown))?
                .map_or_else(Judgement::Failed, Judgement::Passed),
            Err(fault) => Judgement::NotRun(fault),
        })
    }

    /// A test that needs a longer turn stays unfinished.
    fn take_turn<'b>(
        &self,
        build: &'b Build,
        turn: &Turn,
        outcomes: &Outcomes,
    ) -> Result<(Judgement<'b>, Ending)> {
        let test = self.tests[turn.test];
        let library = match build.library_for(test.function)? {
            Ok(library) => library,
            Err(fault) => return Ok((Judgement::NotRun(fault), Ending::Judged)),
        };
        let limits = Limits { cpu_time: Time(turn.cpu_time), ..test.limits };
        let is_short = limits.cpu_time < test.limits.cpu_time;
        // A stored outcome must be that of the test's own limits and visibility.
        let is_usual = !is_short && turn.is_shown == self.options.view.shows(test.visibility);
        let mut ending = Ending::Judged;
        let outcome =
            outcomes.recall(self.keys.get(&*test.name).filter(|_| is_usual), "cases", || {
                let outcome = self.run_and_explain(
                    library,
                    test,
                    Request::new(&test.cases, limits, turn.is_shown),
                )?;
                ending = match outcome.as_ref().err().map(|failure| failure.mistake.verdict()) {
                    // Running out of time can go by any of these names.
                    Some(Verdict::TimedOut | Verdict::OutputLimit | Verdict::StackOverflow)
                        if is_short =>
                    {
                        Ending::CutShort
                    }
                    Some(Verdict::TimedOut) => Ending::TimedOut,
                    _ => Ending::Judged,
                };
                Ok(if turn.is_shown { outcome } else { judge::without_details(outcome) })
            })?;
        let judgement = match ending {
            Ending::CutShort => Judgement::Unfinished,
            _ => outcome.map_or_else(Judgement::Failed, Judgement::Passed),
        };
        Ok((judgement, ending))
    }

    /// A student who repeats a failing call by itself must be told if that won't show the failure.
    fn run_and_explain(&self, library: &Library, test: &Test, request: Request) -> Result<Outcome> {
        let mut outcome = self.run(library, test, request)?;
        if let Err(failure) = &mut outcome
            && request.is_shown
            && failure.cases.start > 0
            // The limits on time and output are for all cases together.
            && !matches!(failure.mistake.verdict(), Verdict::TimedOut | Verdict::OutputLimit)
        {
            let alone = Request {
                cases: &request.cases[failure.cases.clone()],
                is_shown: false,
                ..request
            };
            failure.passes_alone = self.run(library, test, alone)?.is_ok();
        }
        Ok(outcome)
    }

    /// The outcome has all its details, even if the test is secret.
    pub fn run(&self, library: &Library, test: &Test, request: Request) -> Result<Outcome> {
        let Request { cases, is_shown, .. } = request;
        let mut run = run::run(self.machine, library, request)?;
        let objection = match test.checker.as_ref().zip(self.test_library.as_ref()) {
            Some((checker, test_library)) => {
                run.drop_forgeries(self.assignment, cases);
                checker::objection(test_library, checker, cases, &run, is_shown)?
            }
            None => judge::compare(test.comparison, cases, &run),
        };
        Ok(judge::judge(cases, run, objection, &self.assignment.rules))
    }

    /// At most one for each function of which the reader would otherwise see no failing case.
    fn counterexamples(
        &self,
        build: &Build,
        judgements: &[Judgement],
        outcomes: &Outcomes,
    ) -> Result<Vec<(&'a Test, Failure)>> {
        /// Each may take its whole time, twice.
        const MOST_TESTS: usize = 3;
        let mut found = Vec::new();
        let Some(library) = build.library.as_ref().filter(|_| self.assignment.counterexamples)
        else {
            return Ok(found);
        };
        for function in 0..self.assignment.functions.len() {
            let judged = self
                .tests
                .iter()
                .copied()
                .zip(judgements)
                .filter(|(test, _)| test.function == function);
            let (failed, passed): (Vec<_>, Vec<_>) =
                judged.partition(|(_, it)| matches!(it, Judgement::Failed(_)));
            if failed.is_empty()
                || failed.iter().any(|(test, _)| self.options.view.shows(test.visibility))
            {
                continue;
            }
            let tests = failed.iter().chain(&passed).map(|&(test, _)| test);
            for test in tests.filter(|test| !test.spare_cases.is_empty()).take(MOST_TESTS) {
                match outcomes.recall(self.keys.get(&*test.name), "spare cases", || {
                    self.run_spare_cases(library, test)
                }) {
                    Ok(Err(failure)) => {
                        found.push((test, *failure));
                        break;
                    }
                    // Spare cases earn nothing, so the grade stands even if a checker fails on one.
                    Ok(Ok(_)) | Err(Error::Machine(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(found)
    }

    fn run_spare_cases(&self, library: &Library, test: &Test) -> Result<Outcome> {
        let Err(first) =
            self.run(library, test, Request::new(&test.spare_cases, test.limits, false))?
        else {
            return Ok(Ok(Vec::new()));
        };
        // Alone too, since the cases before it may have used up the time.
        let alone = self.run(
            library,
            test,
            Request::new(&test.spare_cases[first.cases.clone()], test.limits, true),
        )?;
        Ok(alone.map_err(|failure| Failure { cases: first.cases, ..*failure }.into()))
    }
}
