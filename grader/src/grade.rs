//! The one way through: build, run, judge, report.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use crate::assignment::{Assignment, Test, View, Visibility};
use crate::build::{Build, Builder};
use crate::cache::Cache;
use crate::error::{Blame, Error, Result, closest};
use crate::judge::{Judgement, judge};
use crate::machine::Machine;
use crate::report::{self, Report};
use crate::submission::Submission;
use crate::{jobs, run};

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

/// Is told of each test as it is judged.
pub trait Observer: Sync {
    /// `so_far` makes a report in which the other tests are unfinished.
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
    /// Builds are kept in `store`, if there is one.
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        options: &'a Options,
        store: Option<&'a Cache>,
    ) -> Result<Self> {
        let tests = options.selection.of(assignment)?;
        Ok(Self {
            machine,
            assignment,
            options,
            tests,
            builder: Builder::new(machine, assignment, store)?,
        })
    }

    pub fn grade(&self, submission: &Submission, observer: &dyn Observer) -> Result<Report> {
        let build = self.builder.build(submission)?;
        let report = |judgements: &[Judgement]| {
            report::make(&report::Grading {
                assignment: self.assignment,
                submission,
                options: self.options,
                machine: self.machine,
                build: &build,
                judged: self.tests.iter().copied().zip(judgements).collect(),
            })
        };
        let judgements =
            Mutex::new(Vec::from_iter(self.tests.iter().map(|_| Judgement::Unfinished)));
        let jobs = jobs::that_fit(
            self.options.jobs,
            self.tests.iter().map(|test| test.limits.footprint()),
        );
        jobs::each(&self.tests, jobs, |index, test| {
            let judgement = self.judge(&build, test)?;
            let mut judgements = judgements.lock().or_machine("a job failed")?;
            judgements[index] = judgement;
            let done = judgements
                .iter()
                .filter(|judgement| !matches!(judgement, Judgement::Unfinished))
                .count();
            observer.judged(done, judgements.len(), &|| report(&judgements))
        })?;
        report(&judgements.into_inner().or_machine("a job failed")?)
    }

    fn judge<'b>(&self, build: &'b Build, test: &'b Test) -> Result<Judgement<'b>> {
        let rules = &self.assignment.rules;
        match (&build.findings.faults[test.function], &build.library) {
            (Some(fault), _) => Ok(Judgement::NotRun(fault)),
            (None, Some(library)) => Ok(judge(
                test,
                run::run(self.machine, library, test, rules, self.options.view)?,
                rules,
            )),
            (None, None) => {
                Err(Error::Machine("a function has neither a library nor a fault".into()))
            }
        }
    }
}
