//! Makes the report. This is the one place where secret tests are redacted.

use std::collections::BTreeSet;

use super::{
    Counterexample, FailedCase, Failure, Fingerprints, FunctionReport, Location, MOST_VALUE_CHARS,
    NotRun, Output, Report, TestReport,
};
use crate::assignment::{Assignment, Case, Test, Visibility};
use crate::compile::{Build, SUBMISSION};
use crate::grade::Options;
use crate::kinds::calls::explain;
use crate::kinds::calls::judge::{self, Answer, Judgement, Mistake, Verdict};
use crate::model::error::Result;
use crate::model::submission::Submission;
use crate::model::text::{count, shorten};
use crate::model::units::Points;
use crate::os::cache::Key;
use crate::os::machine::Machine;
use crate::run::{Printed, Stop};

const VERSION: u32 = 1;
/// Of what all the cases of a passing test printed.
const MOST_OUTPUT_CHARS: usize = 4000;

/// Everything that is known, secrets included.
pub struct Grading<'a> {
    pub assignment: &'a Assignment,
    pub submission: &'a Submission,
    pub options: &'a Options,
    pub build: &'a Build<'a>,
    pub machine: &'a Machine,
    pub judged: Vec<(&'a Test, &'a Judgement<'a>)>,
    /// The public tests that had to wait until secret ones had begun.
    pub put_off: &'a [&'a Test],
    /// Failed spare cases, each with the test that it is from.
    pub counterexamples: &'a [(&'a Test, judge::Failure)],
}

pub fn make(grading: &Grading) -> Result<Report> {
    let tests = grading.judged.iter().map(|(test, judgement)| grading.test(test, judgement));
    let mut tests = tests.collect::<Result<Vec<_>>>()?;
    for (test, failure) in grading.counterexamples {
        let function = &grading.assignment.functions[test.function].name;
        let failed =
            tests.iter_mut().filter(|it| it.function == *function && it.verdict == Verdict::Failed);
        if let Some(report) = failed.min_by_key(|it| it.name != test.name) {
            // A secret test's hint may give its cases away.
            let case =
                FailedCase { hint: None, ..grading.failed_case(test, &test.spare_cases, failure)? };
            report.counterexample =
                Some(Counterexample { verdict: failure.mistake.verdict(), case });
        }
    }
    let has_failed = tests.iter().any(|test| test.score < test.max_score);
    let encoding = grading
        .submission
        .encoding_note
        .iter()
        .filter(|_| has_failed)
        .map(|note| format!("Note that {note}."));
    Ok(Report {
        version: VERSION,
        assignment: grading.assignment.name.clone(),
        title: grading.assignment.title.clone(),
        submission: grading.submission.path.to_string_lossy().into_owned(),
        score: tests.iter().map(|test| test.score).sum(),
        max_score: max_score(&tests),
        secret_points_not_run: grading.secret_points_not_run(),
        sandbox: grading.machine.sandbox.enforced.clone(),
        fingerprints: Fingerprints {
            source: Key::of(&[&grading.submission.text]),
            tests: grading.assignment.fingerprint.clone(),
            compiler: grading.machine.toolchain.version.clone(),
        },
        functions: grading.functions(&tests)?,
        harmless_errors: grading.build.findings.harmless_errors.clone(),
        notices: grading.notice_of_put_off_tests().into_iter().chain(encoding).collect(),
        tests,
    })
}

fn max_score<'a>(tests: impl IntoIterator<Item = &'a TestReport>) -> Points {
    tests.into_iter().filter(|test| !test.extra_credit).map(|test| test.max_score).sum()
}

impl Grading<'_> {
    fn test(&self, test: &Test, judgement: &Judgement) -> Result<TestReport> {
        let mut report = TestReport {
            name: test.name.clone(),
            function: self.assignment.functions[test.function].name.clone(),
            visibility: test.visibility,
            verdict: judgement.verdict(),
            score: if let Judgement::Passed(_) = judgement { test.points } else { Points::ZERO },
            max_score: test.points,
            extra_credit: test.extra_credit,
            put_off: self.put_off.iter().any(|other| other.name == test.name),
            failure: None,
            counterexample: None,
            output: Output::default(),
        };
        match (judgement, self.options.view.shows(test.visibility) && !report.put_off) {
            (Judgement::NotRun(fault), _) => {
                let (message, arrow) = (
                    fault.messages.join("\n\n"),
                    format!("--> {}:", self.submission.path.display()),
                );
                let line = message
                    .split_once(&arrow)
                    .and_then(|(_, place)| place.split(':').next()?.parse().ok());
                report.failure =
                    Some(Failure::NotRun(NotRun { message, line, through: fault.through.clone() }));
            }
            (Judgement::Passed(_), false) | (Judgement::Unfinished, _) => {}
            (Judgement::Failed(_), false) => report.verdict = Verdict::Failed,
            (Judgement::Passed(printed), true) => report.output = self.output(printed),
            (Judgement::Failed(failure), true) => {
                report.failure =
                    Some(Failure::Case(self.failed_case(test, &test.cases, failure)?.into()));
            }
        }
        Ok(report)
    }

    fn failed_case(
        &self,
        test: &Test,
        all: &[Case],
        failure: &judge::Failure,
    ) -> Result<FailedCase> {
        let (cases, judge::Failure { mistake, printed, .. }) =
            (&all[failure.cases.clone()], failure);
        let calls: Vec<_> = cases.iter().map(|case| self.assignment.call_text(case)).collect();
        let expected = cases[0].expected.as_ref().filter(|_| test.checker.is_none());
        let actual =
            if let Mistake::WrongAnswer(actual, _) = mistake { Some(actual) } else { None };
        let position = if let Mistake::Stopped(Stop::Panic { position, .. }) = mistake {
            *position
        } else {
            None
        };
        let earlier = || all[..failure.cases.start].iter().map(|it| self.assignment.call_text(it));
        // The text is searched first, since the calls take a while to read.
        let reads_input = self.submission.text.contains("stdin")
            && self.build.uses(test.function)?.standard_input;
        let notes = [
            (cases[0].must_panic && actual.is_some()).then(|| explain::MUST_PANIC.into()),
            failure.passes_alone.then(|| explain::earlier_calls(&Vec::from_iter(earlier()))),
            reads_input.then(|| explain::NO_INPUT.into()),
        ];
        Ok(FailedCase {
            call: shorten(&calls.join("\n"), MOST_VALUE_CHARS),
            expected: expected.cloned(),
            actual: actual.cloned(),
            surplus: match (expected, actual) {
                (Some(expected), Some(Answer::Whole(actual))) => {
                    test.comparison.surplus(expected, actual)
                }
                _ => None,
            },
            message: explain::mistake(mistake, test.limits),
            location: position.map(|position| Location {
                file: self.submission.path.to_string_lossy().into_owned(),
                line: position.line,
                column: position.column,
                code: self.submission.line(position),
                function: self.submission.function_at(position),
            }),
            notes: notes.into_iter().flatten().collect(),
            // It is about the answer, which was right.
            hint: test.hint.clone().filter(|_| !matches!(mistake, Mistake::Printed)),
            output: self.output(std::slice::from_ref(printed)),
        })
    }

    /// Goes by the redacted reports, and by what the source calls.
    fn functions(&self, tests: &[TestReport]) -> Result<Vec<FunctionReport>> {
        let signatures = &self.assignment.functions;
        let of = |function: usize| {
            tests.iter().filter(move |test| test.function == signatures[function].name)
        };
        let failing: Vec<_> = (0..signatures.len())
            .filter(|&function| {
                of(function)
                    .any(|test| !matches!(test.verdict, Verdict::Passed | Verdict::Unfinished))
            })
            .collect();
        let mut reports = Vec::new();
        for (function, signature) in
            signatures.iter().enumerate().filter(|(function, _)| of(*function).next().is_some())
        {
            // A broken rule keeps a function's tests from running, but doesn't make its callers fail.
            let can_spread = |other: usize| {
                of(other).all(|test| test.verdict != Verdict::RuleBroken)
                    || of(function).any(|test| test.verdict == Verdict::RuleBroken)
            };
            let is_partial = self.options.selection.only.is_some();
            let wanted = failing.contains(&function) && (failing.len() > 1 || is_partial);
            // Blame goes down through functions that fail or weren't tested, and stops at one that works.
            let (mut blamed, mut pending) =
                (BTreeSet::new(), Vec::from_iter(wanted.then_some(function)));
            while let Some(caller) = pending.pop() {
                let is_suspect = |&other: &usize| {
                    other != function && (failing.contains(&other) || of(other).next().is_none())
                };
                pending.extend(
                    self.build
                        .uses(caller)?
                        .callees
                        .into_iter()
                        .filter(is_suspect)
                        .filter(|&other| blamed.insert(other)),
                );
            }
            let names = |wanted: &dyn Fn(usize) -> bool| {
                blamed
                    .iter()
                    .filter(|&&other| wanted(other))
                    .map(|&other| signatures[other].name.clone())
                    .collect()
            };
            reports.push(FunctionReport {
                name: signature.name.clone(),
                line: self.submission.definition(&signature.name).map(|position| position.line),
                score: of(function).map(|test| test.score).sum(),
                max_score: max_score(of(function)),
                calls_failing: names(&|other| failing.contains(&other) && can_spread(other)),
                calls_untested: names(&|other| is_partial && !failing.contains(&other)),
            });
        }
        Ok(reports)
    }

    fn output(&self, printed: &[Printed]) -> Output {
        // `dbg!` prints the file's name.
        let path = self.submission.path.to_string_lossy();
        let join = |stream: fn(&Printed) -> &str| {
            shorten(
                &printed.iter().map(stream).collect::<String>().replace(SUBMISSION, &path),
                MOST_OUTPUT_CHARS,
            )
        };
        Output { stdout: join(|printed| &printed.stdout), stderr: join(|printed| &printed.stderr) }
    }

    fn notice_of_put_off_tests(&self) -> Option<String> {
        let name = |test: &&Test| format!("`{}`", self.assignment.functions[test.function].name);
        let functions = Vec::from_iter(BTreeSet::from_iter(self.put_off.iter().map(name)));
        (!functions.is_empty()).then(|| {
            format!(
                "Time was short, so {} of {} had to wait until secret tests had begun. \
                 Such a test still earns its points, but is shown like a secret one.",
                count(self.put_off.len(), "public test"),
                functions.join(", ")
            )
        })
    }

    fn secret_points_not_run(&self) -> Option<Points> {
        let (assignment, selection) = (self.assignment, &self.options.selection);
        let secret: Vec<_> =
            assignment.tests.iter().filter(|test| test.visibility == Visibility::Secret).collect();
        if secret.is_empty() {
            return assignment.secret_points.filter(|_| selection.only.is_none());
        }
        let left_out = secret.iter().filter(|test| {
            selection.public_only && !test.extra_credit && selection.matches(assignment, test)
        });
        Some(left_out.map(|test| test.points).sum()).filter(|points| *points > Points::ZERO)
    }
}
