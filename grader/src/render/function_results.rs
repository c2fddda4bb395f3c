//! Groups a report's tests by function, and works out which function to fix first.

use crate::grade::report::{FunctionReport, Report, TestFailure, TestReport};
use crate::model::judgement::{Counterexample, FailedCase};
use crate::model::units::Points;
use crate::model::verdict::Verdict;

pub struct FunctionResults<'a> {
    pub report: &'a FunctionReport,
    pub tests: Vec<&'a TestReport>,
}

impl<'a> FunctionResults<'a> {
    pub fn all(report: &'a Report) -> Vec<Self> {
        let results = |function: &'a FunctionReport| {
            let tests = report.tests.iter().filter(|test| test.function == function.name);
            Self { report: function, tests: tests.collect() }
        };
        report.functions.iter().map(results).collect()
    }

    pub fn name(&self) -> &'a str {
        &self.report.name
    }

    pub fn failures(&self) -> impl Iterator<Item = &'a TestReport> {
        self.tests.iter().copied().filter(|test| test.verdict != Verdict::Passed)
    }

    /// Returns the score and its maximum, as in `2/5`.
    pub fn points(&self) -> String {
        if self.tests.iter().all(|test| test.extra_credit) {
            let max_score: Points = self.tests.iter().map(|test| test.max_score).sum();
            return format!("{}/{max_score} extra", self.report.score);
        }
        format!("{}/{}", self.report.score, self.report.max_score)
    }

    /// Whether this is a group of a package's tests, and no function.
    pub fn is_group(&self) -> bool {
        self.tests.iter().any(|test| test.group.is_some())
    }

    pub fn passes(&self) -> bool {
        self.failures().next().is_none()
    }

    /// Returns the failed cases that the reader may see, with the shortest call first.
    pub fn failed_cases(&self) -> Vec<(&'a TestReport, &'a FailedCase)> {
        let case = |test: &'a TestReport| match &test.failure {
            Some(TestFailure::Case(case)) => Some((test, &**case)),
            _ => None,
        };
        let mut cases: Vec<_> = self.failures().filter_map(case).collect();
        // A package's tests stay as they were written, which is usually from easy to hard.
        cases.sort_by_key(|(_, case)| if self.is_group() { 0 } else { case.call.len() });
        cases
    }

    pub fn counterexample(&self) -> Option<&'a Counterexample> {
        self.tests.iter().find_map(|test| test.counterexample.as_ref())
    }

    /// Whether the function still has the template's `todo!()` body.
    pub fn is_unwritten(&self) -> bool {
        let counts = |verdict: &Verdict| !self.is_group() || *verdict != Verdict::Passed;
        let verdicts = || self.tests.iter().map(|test| test.verdict).filter(counts);
        verdicts().any(|verdict| verdict == Verdict::NotImplemented)
            && verdicts()
                .all(|verdict| matches!(verdict, Verdict::NotImplemented | Verdict::Failed))
            && self.report.calls_failing.is_empty()
            && self
                .failed_cases()
                .iter()
                .filter_map(|(_, case)| case.location.as_ref()?.function.as_deref())
                .all(|name| self.is_group() || name == self.name())
    }

    pub fn is_written_but_fails(&self) -> bool {
        !self.passes() && !self.is_unwritten()
    }

    fn calls(&self, other: &Self) -> bool {
        self.report.calls_failing.contains(&other.report.name)
    }

    /// Returns the failing callees that should be fixed first: those with no failing callee.
    pub fn waits_for<'b>(&self, all: &'b [Self]) -> Vec<&'b Self> {
        // Two functions that call each other would otherwise each wait for the other.
        let depends_on =
            |caller: &Self, callee: &Self| caller.calls(callee) && !callee.calls(caller);
        let is_lowest = |callee: &Self| !all.iter().any(|other| depends_on(callee, other));
        all.iter().filter(|callee| depends_on(self, callee) && is_lowest(callee)).collect()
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
