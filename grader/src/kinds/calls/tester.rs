//! Runs the cases of one test on one submission, and says how they went.

use super::executor::{CompiledSubmission, TestRun};
use super::judge::{self, CaseFailure, Reason, TestResult};
use super::test_library::TestLibrary;
use super::{checker, explain};
use crate::assignment::{Assignment, CallTest, Case};
use crate::compile::names;
use crate::model::error::Result;
use crate::model::judgement::{Answer, FailedCase, MAX_VALUE_CHARS, Output};
use crate::model::submission::SourceFile;
use crate::model::text::shorten;
use crate::model::value::Value;
use crate::model::verdict::Verdict;
use crate::run::{Printed, Run, Stop};

/// The most characters that are shown of what all the cases of a test printed.
const MAX_OUTPUT_CHARS: usize = 4000;

pub struct CaseTester<'a> {
    pub(super) assignment: &'a Assignment,
    pub(super) submission: &'a SourceFile,
    pub executor: CompiledSubmission<'a>,
    /// The library is there if any test has a checker.
    pub(super) checkers: Option<&'a TestLibrary<'a>>,
}

impl CaseTester<'_> {
    /// Runs and judges the cases. The result has all its details, even if the test is secret.
    pub fn run(&self, test: &CallTest, task: TestRun) -> Result<TestResult> {
        self.judge(test, task, self.executor.run(task)?)
    }

    /// Judges a `run` of the cases of `task`.
    pub(super) fn judge(&self, test: &CallTest, task: TestRun, mut run: Run) -> Result<TestResult> {
        let objection = match test.checker.as_ref().zip(self.checkers) {
            Some((checker, library)) => {
                self.drop_forgeries(&mut run, task.cases);
                checker::objection(library, checker, task.cases, &run, task.is_shown)?
            }
            None => judge::compare(test.comparison, task.cases, &run),
        };
        Ok(judge::judge(task.cases, run, objection, &self.assignment.compile.rules))
    }

    /// Like [`Self::run`], but it also tries a failing case alone. A student who repeats that call
    /// by itself must be told if that won't show the failure.
    pub(super) fn run_and_isolate(&self, test: &CallTest, task: TestRun) -> Result<TestResult> {
        let mut result = self.run(test, task)?;
        if let Err(failure) = &mut result
            && task.is_shown
            && failure.cases.start > 0
            // The limits on time and output are for all cases together.
            && !matches!(failure.reason.verdict(), Verdict::TimedOut | Verdict::OutputLimit)
        {
            let alone =
                TestRun { cases: &task.cases[failure.cases.clone()], is_shown: false, ..task };
            failure.passes_alone = self.run(test, alone)?.is_ok();
        }
        Ok(result)
    }

    /// Drops results of the wrong type, which must be forged and which a checker couldn't read.
    fn drop_forgeries(&self, run: &mut Run, cases: &[Case]) {
        let calls = &self.assignment.calls;
        let is_forged = |(case, result): (&Case, &Value)| {
            let signature = &calls.functions[case.instance.function];
            !calls.given.admits(&signature.concrete(&signature.judged, &case.instance), result)
        };
        if let Some(index) = cases.iter().zip(&run.results).position(is_forged) {
            run.results.truncate(index);
            run.stop = Some(Stop::forgery());
        }
    }

    /// Describes a `failure` among `all`, which are the cases or the spare cases of `test`.
    pub(super) fn describe(
        &self,
        test: &CallTest,
        all: &[Case],
        failure: &CaseFailure,
    ) -> Result<FailedCase> {
        let (cases, CaseFailure { reason, printed, .. }) = (&all[failure.cases.clone()], failure);
        let calls: Vec<_> =
            cases.iter().map(|case| self.assignment.calls.call_text(case)).collect();
        let expected = cases[0].expected.as_ref().filter(|_| test.checker.is_none());
        let actual = if let Reason::WrongAnswer(actual, _) = reason { Some(actual) } else { None };
        let position =
            if let Reason::Stopped(stop) = reason { explain::panic_position(stop) } else { None };
        let earlier =
            || all[..failure.cases.start].iter().map(|it| self.assignment.calls.call_text(it));
        // The text is searched first, since the call graph is slow to read.
        let reads_input = self.submission.text.contains("stdin")
            && self.executor.uses(test.function)?.standard_input;
        let notes = [
            (cases[0].must_panic && actual.is_some()).then(|| explain::MUST_PANIC.into()),
            failure.passes_alone.then(|| explain::earlier_calls(&Vec::from_iter(earlier()))),
            reads_input.then(|| explain::NO_INPUT.into()),
        ];
        Ok(FailedCase {
            call: shorten(&calls.join("\n"), MAX_VALUE_CHARS),
            expected: expected.cloned(),
            actual: actual.cloned(),
            surplus: match (expected, actual) {
                (Some(expected), Some(Answer::Whole(actual))) => {
                    test.comparison.surplus(expected, actual)
                }
                _ => None,
            },
            message: explain::why(reason, test.common.limits),
            location: position.map(|position| self.submission.source_line(position)),
            test: None,
            run: None,
            command: None,
            notes: notes.into_iter().flatten().collect(),
            // A hint is about the answer, which is right if the test failed only for printing.
            hint: test.common.hint.clone().filter(|_| !matches!(reason, Reason::Printed)),
            output: self.output(std::slice::from_ref(printed)),
        })
    }

    pub(super) fn output(&self, printed: &[Printed]) -> Output {
        // `dbg!` prints the file's name.
        let path = self.submission.path.to_string_lossy();
        let join = |stream: fn(&Printed) -> &str| {
            let text: String = printed.iter().map(stream).collect();
            shorten(&text.replace(names::SUBMISSION, &path), MAX_OUTPUT_CHARS)
        };
        Output { stdout: join(|printed| &printed.stdout), stderr: join(|printed| &printed.stderr) }
    }
}
