//! What a reader may know about a graded submission. It is redacted as it is
//! made, so a renderer has no secret to leak. The JSON format is this, serialised.

mod make;

use serde::{Serialize, Serializer};

pub use make::{Grading, make};

use crate::assignment::Visibility;
use crate::kinds::calls::judge::{Answer, Verdict};
use crate::model::text::shorten;
use crate::model::units::Points;
use crate::model::value::{Surplus, Value};
use crate::os::cache::Key;
use crate::os::sandbox::Enforced;

/// Past this, a value is cut short in JSON.
const MOST_VALUE_CHARS: usize = 20_000;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub assignment: String,
    pub title: String,
    pub submission: String,
    pub score: Points,
    pub max_score: Points,
    /// What the secret tests that weren't run are worth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_points_not_run: Option<Points>,
    pub sandbox: Enforced,
    pub fingerprints: Fingerprints,
    /// Those with a test in this report, in the manifest's order.
    pub functions: Vec<FunctionReport>,
    /// Compile errors in code that no required function uses.
    pub harmless_errors: Vec<String>,
    /// What the reader must know about the grading as a whole, such as that the tests were edited.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    pub tests: Vec<TestReport>,
}

/// What a grade came from, so that a disputed one can be made again.
#[derive(Serialize)]
pub struct Fingerprints {
    pub source: Key,
    pub tests: Key,
    pub compiler: String,
}

#[derive(Serialize)]
pub struct FunctionReport {
    pub name: String,
    /// Where the submission defines it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub score: Points,
    pub max_score: Points,
    /// If it fails: the other failing functions that it calls.
    pub calls_failing: Vec<String>,
    /// And those that `--only` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls_untested: Vec<String>,
}

#[derive(Serialize)]
pub struct TestReport {
    pub name: String,
    pub function: String,
    pub visibility: Visibility,
    pub verdict: Verdict,
    pub score: Points,
    pub max_score: Points,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub extra_credit: bool,
    /// Time was short, so this public test waited until secret ones had begun, and is hidden like them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub put_off: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// What a test that passed printed.
    #[serde(flatten)]
    pub output: Output,
}

/// For a function that fails only secret tests: a spare case, which is in no secret test, that it fails too.
#[derive(Serialize)]
pub struct Counterexample {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub case: FailedCase,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Failure {
    /// From the source alone, so it tells nothing about the test.
    NotRun(NotRun),
    /// Never made for a secret test outside the staff view.
    Case(Box<FailedCase>),
}

#[derive(PartialEq, Serialize)]
pub struct NotRun {
    pub message: String,
    /// The first that the message points at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The function in which the mistake is, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
}

#[derive(Serialize)]
pub struct FailedCase {
    pub call: String,
    /// Absent where many answers are right.
    #[serde(serialize_with = "notation", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    #[serde(serialize_with = "notation", skip_serializing_if = "Option::is_none")]
    pub actual: Option<Answer>,
    /// Where order doesn't matter.
    #[serde(skip)]
    pub surplus: Option<Surplus>,
    /// What happened, or what a checker says of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Likely causes that the call and its result don't show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(flatten)]
    pub output: Output,
}

#[derive(PartialEq, Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text of that line.
    pub code: String,
    /// The one that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Output {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stdout: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stderr: String,
}

impl Report {
    /// The score without extra credit, which is what the exit status goes by.
    pub fn required_score(&self) -> Points {
        self.tests.iter().filter(|test| !test.extra_credit).map(|test| test.score).sum()
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[allow(clippy::ref_option, reason = "serde passes a reference to the field")]
fn notation<S: Serializer>(
    value: &Option<impl ToString>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    value.as_ref().map(|value| shorten(&value.to_string(), MOST_VALUE_CHARS)).serialize(serializer)
}
