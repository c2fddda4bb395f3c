//! The one way through: build, run, judge, report.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

use crate::assignment::{Assignment, Test, View, Visibility};
use crate::build::{Build, Builder};
use crate::error::{Blame, Error, Result, closest};
use crate::judge::{Judgement, judge};
use crate::machine::Machine;
use crate::report::{self, Report};
use crate::submission::Submission;
use crate::units::Bytes;
use crate::{process, run};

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

/// For whoever shows progress.
#[derive(Clone, Copy)]
pub enum Progress {
    Compiling,
    Testing { done: usize, of: usize },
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
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        options: &'a Options,
    ) -> Result<Self> {
        let tests = options.selection.of(assignment)?;
        Ok(Self {
            machine,
            assignment,
            options,
            tests,
            builder: Builder::new(machine, assignment)?,
        })
    }

    pub fn grade(
        &self,
        submission: &Submission,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        progress(Progress::Compiling);
        let build = self.builder.build(submission)?;
        let judgements = self.judge_all(&build, progress)?;
        report::make(&report::Grading {
            assignment: self.assignment,
            submission,
            options: self.options,
            build: &build,
            sandbox: &self.machine.sandbox.enforced,
            judged: self.tests.iter().copied().zip(judgements).collect(),
        })
    }

    fn judge_all<'b>(
        &'b self,
        build: &'b Build,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Judgement<'b>>> {
        let queue = Mutex::new(self.tests.iter().enumerate());
        let judged = Mutex::new(Vec::new());
        let next = || queue.lock().ok()?.next();
        let work = || {
            while let Some((index, test)) = next() {
                let judgement =
                    self.judge_one(build, test).inspect_err(|_| while next().is_some() {})?;
                let mut judged = judged.lock().or_machine("a job failed")?;
                judged.push((index, judgement));
                progress(Progress::Testing { done: judged.len(), of: self.tests.len() });
            }
            Ok(())
        };
        thread::scope(|scope| {
            // Fewer threads than were asked for will do.
            let helpers: Vec<_> = (1..self.jobs())
                .map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let own: Result<()> = work();
            helpers
                .into_iter()
                .map(|helper| {
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .fold(own, Result::and)
        })?;
        let mut judged = judged.into_inner().or_machine("a job failed")?;
        judged.sort_by_key(|(index, _)| *index);
        Ok(judged.into_iter().map(|(_, judgement)| judgement).collect())
    }

    fn judge_one<'b>(&self, build: &'b Build, test: &'b Test) -> Result<Judgement<'b>> {
        let rules = &self.assignment.rules;
        match (&build.faults[test.function], &build.library) {
            (Some(fault), _) => Ok(Judgement::NotRun(fault)),
            (None, Some(library)) => {
                Ok(judge(test, run::run(self.machine, library, test, rules.allow_unsafe)?, rules))
            }
            (None, None) => {
                Err(Error::Machine("a function has neither a library nor a fault".into()))
            }
        }
    }

    fn jobs(&self) -> usize {
        let hungriest = self
            .tests
            .iter()
            .map(|test| test.limits.memory.0 + test.limits.stack.0)
            .max()
            .unwrap_or(1);
        jobs_that_fit(
            self.options.jobs.get().min(self.tests.len()),
            Bytes(hungriest),
            process::free_memory(),
        )
    }
}

/// Tests that ran the machine out of memory together would fail for each other's faults.
fn jobs_that_fit(wanted: usize, each: Bytes, free: Option<Bytes>) -> usize {
    free.map_or(wanted, |free| wanted.min(Bytes(free.0 / each.0).as_usize())).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_bounded_by_free_memory_but_never_to_none() {
        let each = Bytes::mib(576);
        assert_eq!(jobs_that_fit(8, each, Some(Bytes::mib(2000))), 3);
        assert_eq!(jobs_that_fit(2, each, Some(Bytes::mib(2000))), 2);
        assert_eq!(jobs_that_fit(8, each, Some(Bytes::mib(100))), 1);
        assert_eq!(jobs_that_fit(8, each, None), 8);
    }
}
