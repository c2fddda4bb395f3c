//! How each function stands, and which to work on first.

use crate::grade::report::{FunctionReport, Report, TestFailure, TestReport};
use crate::model::judgement::{Counterexample, FailedCase};
use crate::model::units::Points;
use crate::model::verdict::Verdict;

pub struct Standing<'a> {
    pub function: &'a FunctionReport,
    pub tests: Vec<&'a TestReport>,
}

impl<'a> Standing<'a> {
    pub fn all(report: &'a Report) -> Vec<Self> {
        let tests = |function: &FunctionReport| {
            report.tests.iter().filter(|test| test.function == function.name).collect()
        };
        report.functions.iter().map(|function| Self { function, tests: tests(function) }).collect()
    }

    pub fn name(&self) -> &'a str {
        &self.function.name
    }

    pub fn failures(&self) -> impl Iterator<Item = &'a TestReport> {
        self.tests.iter().copied().filter(|test| test.verdict != Verdict::Passed)
    }

    /// As in `2/5`.
    pub fn points(&self) -> String {
        if self.tests.iter().all(|test| test.extra_credit) {
            let most: Points = self.tests.iter().map(|test| test.max_score).sum();
            return format!("{}/{most} extra", self.function.score);
        }
        format!("{}/{}", self.function.score, self.function.max_score)
    }

    pub fn passes(&self) -> bool {
        self.failures().next().is_none()
    }

    /// Its failing calls that may be shown, smallest first.
    pub fn failed_cases(&self) -> Vec<(&'a TestReport, &'a FailedCase)> {
        let case = |test: &'a TestReport| match &test.failure {
            Some(TestFailure::Case(case)) => Some((test, &**case)),
            _ => None,
        };
        let mut cases: Vec<_> = self.failures().filter_map(case).collect();
        cases.sort_by_key(|(_, case)| case.call.len());
        cases
    }

    pub fn counterexample(&self) -> Option<&'a Counterexample> {
        self.tests.iter().find_map(|test| test.counterexample.as_ref())
    }

    /// Whether it is still as the template had it.
    pub fn is_unwritten(&self) -> bool {
        let verdicts = || self.tests.iter().map(|test| test.verdict);
        verdicts().any(|verdict| verdict == Verdict::NotImplemented)
            && verdicts()
                .all(|verdict| matches!(verdict, Verdict::NotImplemented | Verdict::Failed))
            && self.function.calls_failing.is_empty()
            && self
                .failed_cases()
                .iter()
                .filter_map(|(_, case)| case.location.as_ref()?.function.as_deref())
                .all(|name| name == self.name())
    }

    pub fn calls(&self, other: &Self) -> bool {
        self.function.calls_failing.contains(&other.function.name)
    }

    /// The failing functions that it calls and that wait for nothing themselves.
    pub fn waits_for<'b>(&self, all: &'b [Self]) -> Vec<&'b Self> {
        // Two that call each other would wait for ever.
        let is_below = |caller: &Self, callee: &Self| caller.calls(callee) && !callee.calls(caller);
        all.iter()
            .filter(|other| {
                is_below(self, other) && !all.iter().any(|lower| is_below(other, lower))
            })
            .collect()
    }
}

pub fn words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "passed",
        Verdict::Failed => "failed",
        Verdict::Unfinished => "not finished in time",
        Verdict::WrongAnswer => "wrong answer",
        Verdict::NotImplemented => "not implemented",
        Verdict::Panicked => "panicked",
        Verdict::StackOverflow => "stack overflow",
        Verdict::Crashed => "crashed",
        Verdict::TimedOut => "timed out",
        Verdict::OutOfMemory => "out of memory",
        Verdict::OutputLimit => "too much output",
        Verdict::Printed => "printed on standard output",
        Verdict::Missing => "missing",
        Verdict::WrongSignature => "wrong signature",
        Verdict::CompileError => "doesn't compile",
        Verdict::RuleBroken => "breaks a rule",
    }
}
