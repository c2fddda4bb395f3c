//! What a class's grading comes to. It is stored in the output folder, for the
//! next run to compare with and for `merge` to join.

use serde::{Deserialize, Serialize};

use super::gradebook::Gradebook;
use crate::assignment::ManualMark;
use crate::cache::Key;
use crate::judge::Verdict;
use crate::staff::download::Platform;
use crate::staff::evidence::Suggestion;
use crate::units::Points;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub basis: Basis,
    pub shard: Option<Shard>,
    pub gradebook: Option<Gradebook>,
    /// By student.
    pub rows: Vec<Row>,
}

/// What all shards of one grading have in common.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub assignment: String,
    pub title: String,
    pub file: String,
    pub max_score: Points,
    pub tests: Vec<Column>,
    #[serde(default)]
    pub manual: Vec<ManualMark>,
    pub platform: Option<Platform>,
    pub tests_fingerprint: Key,
    /// Of who handed in which files, and of the roster, groups and overrides.
    pub class_fingerprint: Key,
    pub compiler: String,
    pub is_confined: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub points: Points,
    pub is_secret: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub student: String,
    pub name: String,
    /// The name in the download, which a roster's replaces.
    pub listed_as: String,
    pub aliases: Vec<String>,
    pub file_name: String,
    pub status: Status,
    /// After any penalty and adjustment. Only if graded.
    pub score: Option<Points>,
    pub submitted_at: String,
    pub is_late: bool,
    pub notes: Vec<String>,
    /// Empty unless graded.
    pub results: Results,
    /// Of the file that was graded.
    #[serde(default)]
    pub source: Option<Key>,
    /// One for each manual mark, if graded.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
    /// What staff have given for each manual mark.
    #[serde(default)]
    pub marks: Vec<Option<Points>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Results {
    /// One for each test, as the student sees it.
    pub verdicts: Vec<Verdict>,
    /// In public tests.
    pub wrong_answers: Vec<WrongAnswer>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WrongAnswer {
    pub call: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Graded,
    NoSubmission,
    Unreadable,
    Ambiguous,
    WrongAssignment,
    GraderError,
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Graded,
        Self::NoSubmission,
        Self::Unreadable,
        Self::Ambiguous,
        Self::WrongAssignment,
        Self::GraderError,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Graded => "graded",
            Self::NoSubmission => "no_submission",
            Self::Unreadable => "unreadable",
            Self::Ambiguous => "ambiguous",
            Self::WrongAssignment => "wrong_assignment",
            Self::GraderError => "grader_error",
        }
    }
}

impl Row {
    /// `None` unless graded.
    pub fn points_in(&self, index: usize, test: &Column) -> Option<Points> {
        self.results
            .verdicts
            .get(index)
            .map(|&verdict| if verdict == Verdict::Passed { test.points } else { Points::ZERO })
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, of)| {
            Some(Self { number: number.parse().ok()?, of: of.parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.of).contains(&shard.number))
            .ok_or("expected K/N with K from 1 to N, such as 2/8")
    }
}
