//! The result of judging one test: its verdict, and the details that a reader may be shown.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use super::fault::Fault;
use super::position::SourceLine;
use super::text::shorten;
use super::value::{ListDifference, Value};
use super::verdict::Verdict;

/// A longer value is cut short in JSON.
pub const MAX_VALUE_CHARS: usize = 20_000;

pub enum Judgement {
    Passed(Output),
    /// The failed case is `None` if the test's details may not be shown.
    Failed(Verdict, Option<Box<FailedCase>>),
    NotRun(Fault),
    Unfinished,
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Passed(_) => Verdict::Passed,
            Self::Failed(verdict, _) => *verdict,
            Self::NotRun(fault) => fault.verdict(),
            Self::Unfinished => Verdict::Unfinished,
        }
    }
}

/// A failing spare case to show if a function fails only secret tests. It is in no secret test.
#[derive(Clone, Serialize)]
pub struct Counterexample {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub case: FailedCase,
}

#[derive(Clone, Default, Serialize)]
pub struct FailedCase {
    /// For a `#[test]` this is its name, and for a program its command line.
    pub call: String,
    /// There is no expected value if many answers are right.
    #[serde(serialize_with = "notation", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    #[serde(serialize_with = "notation", skip_serializing_if = "Option::is_none")]
    pub actual: Option<Answer>,
    /// The missing and extra elements, if their order doesn't matter.
    #[serde(skip)]
    pub surplus: Option<ListDifference>,
    /// A description of what happened, or a checker's reason for rejecting the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<SourceLine>,
    /// Likely causes of the failure that the call and its result don't show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(flatten)]
    pub test: Option<FailedTest>,
    #[serde(flatten)]
    pub run: Option<FailedRun>,
    /// A command for a shell that repeats the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(flatten)]
    pub output: Output,
}

/// What is shown of a package's test, besides what is shown of any failure.
#[derive(Clone, Serialize)]
pub struct FailedTest {
    /// The two sides of a failed `assert_eq!` or `assert_ne!`, as `{:?}` writes them.
    #[serde(serialize_with = "notation", skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    #[serde(serialize_with = "notation", skip_serializing_if = "Option::is_none")]
    pub right: Option<String>,
}

/// What is shown of one run of a program, besides what is shown of any failure.
#[derive(Clone, Default, Serialize)]
pub struct FailedRun {
    /// The start of the standard input, and of each file that the program was given.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stdin: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    #[serde(flatten)]
    pub difference: Option<OutputDifference>,
}

/// The lines around the first place where an output is wrong.
#[derive(Clone, Serialize)]
pub struct OutputDifference {
    /// This is `stdout`, or the name of a file.
    #[serde(rename = "differs_in")]
    pub name: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Default, Serialize)]
pub struct Output {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stdout: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stderr: String,
}

#[derive(Clone)]
#[cfg_attr(feature = "staff", derive(Serialize, serde::Deserialize))]
pub enum Answer {
    Whole(#[cfg_attr(feature = "staff", serde(with = "crate::model::value::wire"))] Value),
    /// The value was too large to keep, so only the start of its text is left.
    Cut {
        start: String,
        characters: usize,
    },
}

impl Answer {
    /// Cuts `actual` short if it is much larger than `expected`. Judgements stay in memory until
    /// the report is made, so a submission must not be able to make them huge.
    pub fn of(actual: Value, expected: Option<&Value>) -> Self {
        const EXTRA_PARTS: usize = 5000;
        if actual.size() <= 2 * expected.map_or(0, Value::size) + EXTRA_PARTS {
            return Self::Whole(actual);
        }
        let text = actual.to_string();
        Self::Cut { start: shorten(&text, 2000), characters: text.chars().count() }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Cut { start, .. } => f.write_str(start),
        }
    }
}

#[allow(clippy::ref_option, reason = "serde passes a reference to the field")]
fn notation<S: Serializer>(
    value: &Option<impl ToString>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    value.as_ref().map(|value| shorten(&value.to_string(), MAX_VALUE_CHARS)).serialize(serializer)
}
