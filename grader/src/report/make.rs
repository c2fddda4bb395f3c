//! Makes the report. This is the one place where secret tests are redacted.

use super::{
    FailedCase, Failure, FunctionReport, Location, MOST_VALUE_CHARS, NotRun, Output, Report,
    TestReport, explain,
};
use crate::assignment::{Assignment, Case, Test, Visibility};
use crate::build::Build;
use crate::error::Result;
use crate::grade::Options;
use crate::judge::{Judgement, Mistake, Verdict};
use crate::run::{Printed, Stop};
use crate::sandbox::Enforced;
use crate::submission::Submission;
use crate::text::shorten;
use crate::units::Points;

const VERSION: u32 = 1;
/// Of what all the cases of a passing test printed.
const MOST_OUTPUT_CHARS: usize = 4000;

/// Everything that is known, secrets included.
pub struct Grading<'a> {
    pub assignment: &'a Assignment,
    pub submission: &'a Submission,
    pub options: &'a Options,
    pub build: &'a Build<'a>,
    pub sandbox: &'a Enforced,
    pub judged: Vec<(&'a Test, Judgement<'a>)>,
}

pub fn make(grading: &Grading) -> Result<Report> {
    let tests: Vec<_> =
        grading.judged.iter().map(|(test, judgement)| grading.test(test, judgement)).collect();
    Ok(Report {
        version: VERSION,
        assignment: grading.assignment.name.clone(),
        title: grading.assignment.title.clone(),
        submission: grading.submission.path.to_string_lossy().into_owned(),
        score: tests.iter().map(|test| test.score).sum(),
        max_score: max_score(&tests),
        secret_points_not_run: grading.secret_points_not_run(),
        sandbox: grading.sandbox.clone(),
        functions: grading.functions(&tests)?,
        harmless_errors: grading.build.harmless_errors.clone(),
        tests,
    })
}

fn max_score<'a>(tests: impl IntoIterator<Item = &'a TestReport>) -> Points {
    tests.into_iter().filter(|test| !test.extra_credit).map(|test| test.max_score).sum()
}

impl Grading<'_> {
    fn test(&self, test: &Test, judgement: &Judgement) -> TestReport {
        let mut report = TestReport {
            name: test.name.clone(),
            function: self.assignment.functions[test.function].name.clone(),
            visibility: test.visibility,
            verdict: judgement.verdict(),
            score: if let Judgement::Passed(_) = judgement { test.points } else { Points::ZERO },
            max_score: test.points,
            extra_credit: test.extra_credit,
            failure: None,
            output: Output::default(),
        };
        match (judgement, self.options.view.shows(test.visibility)) {
            (Judgement::NotRun(fault), _) => {
                report.failure = Some(Failure::NotRun(NotRun {
                    message: fault.messages.join("\n\n"),
                    through: fault.through.clone(),
                }));
            }
            (Judgement::Passed(_), false) => {}
            (Judgement::Failed { .. }, false) => report.verdict = Verdict::Failed,
            (Judgement::Passed(printed), true) => report.output = output(printed),
            (Judgement::Failed { case, mistake, printed }, true) => {
                report.failure =
                    Some(Failure::Case(self.failed_case(test, case, mistake, printed).into()));
            }
        }
        report
    }

    fn failed_case(
        &self,
        test: &Test,
        case: &Case,
        mistake: &Mistake,
        printed: &Printed,
    ) -> FailedCase {
        let actual = if let Mistake::WrongAnswer(actual) = mistake { Some(actual) } else { None };
        let position = if let Mistake::Stopped(Stop::Panic { position, .. }) = mistake {
            *position
        } else {
            None
        };
        FailedCase {
            call: shorten(&self.assignment.call_text(case), MOST_VALUE_CHARS),
            expected: case.expected.clone(),
            actual: actual.cloned(),
            surplus: actual.and_then(|actual| test.comparison.surplus(&case.expected, actual)),
            message: explain::mistake(mistake, test.limits),
            location: position.map(|position| Location {
                file: self.submission.path.to_string_lossy().into_owned(),
                line: position.line,
                column: position.column,
                code: self.submission.line(position),
            }),
            hint: test.hint.clone(),
            output: output(std::slice::from_ref(printed)),
        }
    }

    /// Goes by the redacted reports, and by what the source calls.
    fn functions(&self, tests: &[TestReport]) -> Result<Vec<FunctionReport>> {
        let signatures = &self.assignment.functions;
        let of = |function: usize| {
            tests.iter().filter(move |test| test.function == signatures[function].name)
        };
        let failing: Vec<_> = (0..signatures.len())
            .filter(|&function| of(function).any(|test| test.verdict != Verdict::Passed))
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
            let callees = if failing.len() > 1 && failing.contains(&function) {
                self.build.callees(function)?
            } else {
                Default::default()
            };
            let calls_failing =
                callees.into_iter().filter(|&other| failing.contains(&other) && can_spread(other));
            reports.push(FunctionReport {
                name: signature.name.clone(),
                score: of(function).map(|test| test.score).sum(),
                max_score: max_score(of(function)),
                calls_failing: calls_failing.map(|other| signatures[other].name.clone()).collect(),
            });
        }
        Ok(reports)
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

fn output(printed: &[Printed]) -> Output {
    let join = |stream: fn(&Printed) -> &str| {
        shorten(&printed.iter().map(stream).collect::<String>(), MOST_OUTPUT_CHARS)
    };
    Output { stdout: join(|printed| &printed.stdout), stderr: join(|printed| &printed.stderr) }
}
