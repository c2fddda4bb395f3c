//! The results of grading a class, stored for the next run to compare with and for `merge` to join.

use serde::{Deserialize, Serialize};

use super::download::CoursePlatform;
use super::gradebook::Gradebook;
use super::notes;
use super::row::warning_about;
pub use super::row::{GradingSetup, Outdated, Results, Row, Status, WrongAnswer};

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub basis: GradingSetup,
    pub shard: Option<Shard>,
    pub gradebook: Option<Gradebook>,
    /// The rows are sorted by the student's id.
    pub rows: Vec<Row>,
    /// The warnings from reading the roster and the gradebook.
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// Shards are numbered from 1.
    pub number: usize,
    pub of: usize,
}

impl Record {
    /// Returns everything that staff should know before they upload the grades.
    pub fn all_warnings(&self) -> Vec<String> {
        let about = |note: &str| {
            let help = match self.basis.platform {
                Some(CoursePlatform::Moodle) if note == notes::NO_TIME => {
                    "; it is read from the Status column of an up-to-date worksheet, given as --gradebook to `class`"
                }
                _ => "",
            };
            warning_about(&self.rows, |row| row.has_note(note), &format!("{note}{help}"))
        };
        let notes = notes::ABOUT_LATENESS.into_iter().chain([notes::UNATTRIBUTED]);
        self.warnings.iter().cloned().chain(notes.filter_map(about)).collect()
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
