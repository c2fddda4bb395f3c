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
    /// Whether each of the `functions` is a group of tests or a program, and no function.
    #[serde(skip)]
    pub has_groups: bool,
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
    /// A test of calls has none. Otherwise `function` repeats it.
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
    /// If the test failed and yet earns a share, it passes with the reference's versions of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub helped_by: Vec<String>,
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
        if self.has_groups { "Group" } else { "Function" }
    }

    /// Returns a sentence for each group that must pass before other groups earn their points.
    pub fn gates(&self) -> Vec<String> {
        self.gates_among(&Vec::from_iter(&self.tests))
    }

    /// Does the same as [`Self::gates`], for a reader who may not yet know how the secret tests went.
    pub fn gates_of_public_tests(&self) -> Vec<String> {
        self.gates_among(&Vec::from_iter(
            self.tests.iter().filter(|it| it.visibility == Visibility::Public && !it.put_off),
        ))
    }

    fn gates_among(&self, tests: &[&TestReport]) -> Vec<String> {
        let gate = |group: &FunctionReport| {
            tests.iter().find(|it| it.function == group.name && it.verdict != Verdict::Passed)?;
            let waits = |test: &&&TestReport| {
                test.function != group.name && test.withheld_for.contains(&group.name)
            };
            let waiting = Vec::from_iter(tests.iter().filter(waits));
            let mut names =
                Vec::from_iter(waiting.iter().map(|test| format!("`{}`", test.function)));
            names.sort();
            names.dedup();
            let points: Points = waiting.iter().map(|test| test.max_score).sum();
            (!names.is_empty()).then(|| {
                let (gate, names) = (&group.name, names.join(", "));
                format!("Until `{gate}` passes, it withholds {points} of the points of {names}.")
            })
        };
        self.functions.iter().filter_map(gate).collect()
    }

    /// Returns the gates and then the notices, for a format that has one place for both.
    pub fn remarks(&self) -> Vec<String> {
        [self.gates(), self.notices.clone()].concat()
    }

    /// Returns the score without extra credit, which decides the exit status.
    pub fn required_score(&self) -> Points {
        self.tests.iter().filter(|test| !test.extra_credit).map(|test| test.score).sum()
    }
}
