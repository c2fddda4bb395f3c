//! Grades submissions to one assignment, with whichever kinds of test it has.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::report::{self, Report, TestReport};
use super::schedule::{Schedule, ScheduledTest, TurnEnding};
use crate::assignment::Assignment;
use crate::kinds::{self, Kind, Session, Setup, Turn};
use crate::model::error::{Blame, Error, Result, closest};
use crate::model::judgement::Judgement;
use crate::model::submission::{SourceFile, Submission};
use crate::model::test::{Selection, Test, View, Visibility};
use crate::model::verdict::Verdict;
use crate::os::cache::Cache;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::os::sandbox::{Mode, Network};

pub struct Options {
    pub selection: Selection,
    pub view: View,
    pub jobs: NonZeroUsize,
    /// Whether the compiler keeps incremental state, which slows a file's first grading but speeds
    /// up a grading after an edit.
    pub expects_edits: bool,
}

impl Options {
    /// Returns options that run all tests and keep no incremental state.
    pub fn new(view: View, jobs: NonZeroUsize) -> Self {
        Self { selection: Selection::default(), view, jobs, expects_edits: false }
    }

    pub fn setup<'a>(
        &'a self,
        machine: &'a Machine,
        assignment: &'a Assignment,
        store: Option<&'a Cache>,
    ) -> Setup<'a> {
        let Self { ref selection, view, expects_edits, jobs } = *self;
        Setup { machine, assignment, selection, view, store, expects_edits, jobs }
    }
}

/// An observer is told of each test as it is judged.
pub trait Observer: Sync {
    /// Returns the time until the grading is stopped, if it will be. Finished tests still count.
    fn time_left(&self) -> Option<Duration> {
        None
    }

    /// This is called as a test begins, if the reader may see how it goes.
    fn began(&self, _test: &Test) {}

    /// This is called as such a test ends. One that has been cut short is unfinished, and begins again.
    fn ended(&self, _test: &Test, _report: &dyn Fn() -> TestReport) {}

    /// This is called if the grading is interrupted once its tests have begun.
    fn interrupted(&self, _so_far: &dyn Fn() -> Result<Report>) {}

    /// This is called before the first test and after each judged test. `so_far` makes a report in
    /// which the remaining tests are unfinished.
    fn judged(&self, done: usize, of: usize, so_far: &dyn Fn() -> Result<Report>) -> Result<()>;
}

impl Observer for () {
    fn judged(&self, _: usize, _: usize, _: &dyn Fn() -> Result<Report>) -> Result<()> {
        Ok(())
    }
}

pub struct Grader<'a> {
    setup: Setup<'a>,
    kinds: Vec<Box<dyn Kind + 'a>>,
}

impl<'a> Grader<'a> {
    /// Builds and results are kept in `store`, if there is one.
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        options: &'a Options,
        store: Option<&'a Cache>,
    ) -> Result<Self> {
        refuse_empty(&options.selection, assignment)?;
        let setup = options.setup(machine, assignment, store);
        Ok(Self { setup, kinds: kinds::all(setup)? })
    }

    pub fn grade(&self, submission: &Submission, observer: &dyn Observer) -> Result<Report> {
        let (mut sessions, mut tests) = (Vec::new(), Vec::new());
        for (session, kind) in self.kinds.iter().enumerate() {
            sessions.push(kind.compile(submission)?);
            let own = kind.tests().into_iter().enumerate();
            tests.extend(own.map(|(index, test)| SessionTest { test, session, index }));
        }
        jobs::each(&sessions, self.setup.compilers(), |_, session| session.prepare())?;
        tests.sort_by_key(|it| it.test.visibility == Visibility::Secret);
        let entry = |&SessionTest { test, session, index }: &SessionTest<'_>| ScheduledTest {
            callers: sessions[session].callers(index),
            group: tests.iter().take_while(|other| other.test.group != test.group).count(),
            cpu_time: test.limits.cpu_time.0,
            is_shown: self.setup.view.shows(test.visibility),
        };
        let schedule = Schedule::new(tests.iter().map(entry).collect(), observer.time_left());
        let mut grading = Grading {
            setup: self.setup,
            submission,
            observer,
            sessions,
            schedule: Mutex::new(schedule),
            judgements: Mutex::new(tests.iter().map(|_| Judgement::Unfinished).collect()),
            tests,
            put_off: Vec::new(),
            start: Instant::now(),
        };
        let jobs = jobs::that_fit(
            self.setup.jobs,
            grading.tests.iter().map(|it| it.test.limits.footprint()),
        );
        grading.run(jobs).inspect_err(|error| {
            if let Error::Interrupted = error {
                observer.interrupted(&|| grading.report_so_far(&lock(&grading.judgements)?));
            }
        })
    }

    /// Grades a submission that is only the assignment's file.
    pub fn grade_file(&self, file: &SourceFile) -> Result<Report> {
        self.grade(&Submission::of_one(&self.setup.assignment.exercise.file, file.clone()), &())
    }
}

fn refuse_empty(selection: &Selection, assignment: &Assignment) -> Result<()> {
    if assignment.tests().any(|test| selection.includes(test)) {
        return Ok(());
    }
    let kind = if selection.public_only { "public test" } else { "test" };
    let Some(text) = &selection.only else {
        return Err(Error::Unusable(format!("{} has no {kind}", assignment.name)));
    };
    let similar = closest(text, assignment.tests().map(|test| test.group.as_str()));
    let help = similar
        .filter(|name| name != text)
        .map(|name| format!("; did you mean `{name}`?"))
        .unwrap_or_default();
    let group = if assignment.package.is_some() { "group" } else { "function" };
    Err(Error::Unusable(format!("no {kind} has `{text}` in its name or its {group}'s{help}")))
}

/// A test, with the index of the session that judges it and its index within that session.
struct SessionTest<'a> {
    test: &'a Test,
    session: usize,
    index: usize,
}

/// One submission while its tests run.
struct Grading<'a> {
    setup: Setup<'a>,
    submission: &'a Submission,
    observer: &'a dyn Observer,
    sessions: Vec<Box<dyn Session + 'a>>,
    tests: Vec<SessionTest<'a>>,
    schedule: Mutex<Schedule>,
    /// There is one judgement for each of `tests`.
    judgements: Mutex<Vec<Judgement>>,
    /// The indices of the public tests that had to wait until secret tests had begun.
    put_off: Vec<usize>,
    start: Instant,
}

impl Grading<'_> {
    fn run(&mut self, jobs: usize) -> Result<Report> {
        self.run_waiting_tests(jobs)?;
        self.put_off = lock(&self.schedule)?.begin_hidden();
        self.run_waiting_tests(jobs)?;
        self.finish()
    }

    fn run_waiting_tests(&self, jobs: usize) -> Result<()> {
        self.tell_observer(&lock(&self.judgements)?)?;
        jobs::each(&vec![(); jobs.min(self.tests.len())], jobs, |_, ()| {
            self.take_turns().inspect_err(|_| drop(lock(&self.schedule).map(|mut it| it.abandon())))
        })
    }

    fn take_turns(&self) -> Result<()> {
        loop {
            let Some(turn) = lock(&self.schedule)?.next(self.start.elapsed()) else {
                return Ok(());
            };
            let (SessionTest { test, session, index }, began) =
                (&self.tests[turn.test], Instant::now());
            if turn.is_shown {
                self.observer.began(test);
            }
            let judgement = self.sessions[*session].judge(Turn { test: *index, ..turn })?;
            let ending = match judgement.verdict() {
                // With less than its own CPU limit, a test may get these verdicts for lack of time.
                Verdict::TimedOut | Verdict::OutputLimit | Verdict::StackOverflow
                    if turn.cpu_time < test.limits.cpu_time.0 =>
                {
                    TurnEnding::CutShort
                }
                Verdict::TimedOut => TurnEnding::TimedOut,
                _ => TurnEnding::Judged,
            };
            lock(&self.schedule)?.finish(&turn, began.elapsed(), ending);
            let mut judgements = lock(&self.judgements)?;
            if ending != TurnEnding::CutShort {
                judgements[turn.test] = judgement;
            }
            if turn.is_shown {
                self.observer.ended(test, &|| self.report_of(turn.test, &judgements[turn.test]));
            }
            self.tell_observer(&judgements)?;
        }
    }

    fn tell_observer(&self, judgements: &[Judgement]) -> Result<()> {
        let done = judgements.iter().filter(|it| !matches!(it, Judgement::Unfinished)).count();
        self.observer.judged(done, judgements.len(), &|| self.report_so_far(judgements))
    }

    fn finish(&self) -> Result<Report> {
        let judgements = lock(&self.judgements)?;
        let (mut helped, mut counterexamples) = (HashMap::new(), Vec::new());
        for (number, session) in self.sessions.iter().enumerate() {
            let own = Vec::from_iter(
                (0..self.tests.len()).filter(|&it| self.tests[it].session == number),
            );
            let judgements = Vec::from_iter(own.iter().map(|&it| &judgements[it]));
            helped.extend(
                session.follow_through(&judgements)?.into_iter().map(|it| (own[it.test], it.by)),
            );
            counterexamples.extend(
                session.finish(&judgements)?.into_iter().map(|(index, it)| (own[index], it)),
            );
        }
        let mut report = self.report(&judgements, helped)?;
        for (index, counterexample) in counterexamples {
            report.tests[index].counterexample = Some(counterexample);
        }
        Ok(report)
    }

    fn report_so_far(&self, judgements: &[Judgement]) -> Result<Report> {
        self.report(judgements, HashMap::new())
    }

    fn report_of(&self, index: usize, judgement: &Judgement) -> TestReport {
        report::of_test(
            self.tests[index].test,
            judgement,
            self.setup.view,
            self.put_off.contains(&index),
        )
    }

    /// `helped` has the functions through which a test earns follow-through marks, by its index.
    fn report(
        &self,
        judgements: &[Judgement],
        helped: HashMap<usize, Vec<String>>,
    ) -> Result<Report> {
        let Setup { machine, assignment, selection, .. } = self.setup;
        let mut tests = Vec::from_iter(
            judgements.iter().enumerate().map(|(index, it)| self.report_of(index, it)),
        );
        for (index, by) in helped {
            let test = &mut tests[index];
            test.score =
                assignment.calls.follow_through.map_or(test.score, |it| it.of(test.max_score));
            test.helped_by = by;
        }
        report::withhold_points(&mut tests, self.tests.iter().map(|it| it.test));
        // The call graph is slow to read, and is needed only if a callee may explain a failure.
        let failing = report::failing_groups(&tests).len();
        let with_callees = failing > 1 || failing == 1 && selection.only.is_some();
        let groups = self.sessions.iter().map(|session| session.groups(with_callees));
        let mut groups = Vec::from_iter(groups.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let mut harmless_errors =
            Vec::from_iter(self.sessions.iter().flat_map(|it| it.harmless_errors()));
        // Several kinds may have the same group, and may each have compiled the same code.
        let (mut names, mut errors) = (HashSet::new(), HashSet::new());
        groups.retain(|group| names.insert(group.name.clone()));
        harmless_errors.retain(|error| errors.insert(error.clone()));
        let mut sandbox = machine.sandbox.enforced.clone();
        if sandbox.mode != Mode::Off && machine.network(assignment.has_network)? == Network::Shared
        {
            sandbox.gaps.push("use this machine's network".into());
            sandbox.confined = false;
        }
        Ok(report::make(report::ReportInput {
            assignment,
            submission: self.submission,
            selection,
            sandbox: &sandbox,
            compiler: &machine.toolchain.version,
            tests,
            groups,
            harmless_errors,
        }))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    mutex.lock().or_machine("a job failed")
}
