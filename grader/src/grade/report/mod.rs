//! The report holds what a reader may know about a graded submission. It is redacted as it is made,
//! so a renderer has no secret to leak. Serialised, it is the JSON format.

mod make;

use serde::Serialize;

pub use make::{ReportInput, failing_groups, make, of_test, withhold_points};

use crate::model::digest::Digest;
use crate::model::judgement::{Counterexample, FailedCase, Output};
use crate::model::test::Visibility;
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::sandbox::Enforced;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub assignment: String,
    pub title: String,
    pub submission: String,
    /// In a package, each of the `functions` is a group of tests.
    #[serde(skip)]
    pub is_package: bool,
    pub score: Points,
    pub max_score: Points,
    /// What the secret tests that weren't run are worth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_points_not_run: Option<Points>,
    pub sandbox: Enforced,
    pub fingerprints: Fingerprints,
    /// The functions that have a test in this report, in the manifest's order.
    pub functions: Vec<FunctionReport>,
    /// Compile errors in code that no required function uses.
    pub harmless_errors: Vec<String>,
    /// What the reader must know about the grading as a whole, such as that the tests were edited.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    pub tests: Vec<TestReport>,
}

/// The digests of what a grade came from, so that a disputed grade can be reproduced.
#[derive(Serialize)]
pub struct Fingerprints {
    pub source: Digest,
    pub tests: Digest,
    pub compiler: String,
}

#[derive(Serialize)]
pub struct FunctionReport {
    pub name: String,
    /// The line on which the submission defines the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub score: Points,
    pub max_score: Points,
    /// If the function fails, these are the other failing functions that it calls.
    pub calls_failing: Vec<String>,
    /// If the function fails, these are the functions that it calls and that `--only` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls_untested: Vec<String>,
}

#[derive(Serialize)]
pub struct TestReport {
    pub name: String,
    pub function: String,
    /// Only a package's test has this, and `function` repeats it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub visibility: Visibility,
    pub verdict: Verdict,
    pub score: Points,
    pub max_score: Points,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub extra_credit: bool,
    /// If the test passed and yet earns nothing, these are the groups that must pass first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld_for: Vec<String>,
    /// Time was short, so this public test ran after secret tests had begun, and is hidden too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub put_off: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<TestFailure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// The test's output, if it passed.
    #[serde(flatten)]
    pub output: Output,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum TestFailure {
    /// This failure follows from the source alone, so it tells nothing about the test.
    NotRun(NotRun),
    /// This failure is never made for a secret test, except in the staff view.
    Case(Box<FailedCase>),
}

#[derive(PartialEq, Serialize)]
pub struct NotRun {
    pub message: String,
    /// The first line that the message points at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The file that has that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The function that has the mistake, if that isn't the function under test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
}

impl Report {
    pub fn heading_of_groups(&self) -> &'static str {
        if self.is_package { "Group" } else { "Function" }
    }

    /// Returns the score without extra credit, which decides the exit status.
    pub fn required_score(&self) -> Points {
        self.tests.iter().filter(|test| !test.extra_credit).map(|test| test.score).sum()
    }
}
