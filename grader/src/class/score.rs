//! How a score is made up of the tests, the marks that count, a late penalty and an adjustment.

use serde::{Deserialize, Serialize};

use super::record::{Row, Status};
use crate::assignment::ManualMark;
use crate::assignment::deadline::Policy;
use crate::model::units::Points;

const MISSING_MARKS: &str = "still to be marked: ";
const PENALTY_ON_MARKS: &str = "late penalty on the marks: -";

/// The parts are kept, so that `merge` can add up the score again with other marks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Breakdown {
    pub tests: Points,
    /// The sum of the marks that count and have been given.
    pub marks: Points,
    pub(super) late_policy: Option<Policy>,
    pub(super) days_late: u64,
    pub adjustment: Option<f64>,
}

impl Breakdown {
    fn earned(&self) -> Points {
        [self.tests, self.marks].into_iter().sum()
    }

    /// The penalty is taken from all that was earned, in tests and in marks.
    pub fn penalty(&self) -> Points {
        self.late_policy.map_or(Points::ZERO, |policy| policy.cost(self.earned(), self.days_late))
    }

    pub fn total(&self) -> Points {
        let after_penalty = self.earned().as_f64() - self.penalty().as_f64();
        Points::nearest(after_penalty + self.adjustment.unwrap_or(0.0))
    }
}

/// Adds the marks that count to the tests' maximum.
pub fn maximum(tests: Points, manual: &[ManualMark]) -> Points {
    manual.iter().filter(|mark| mark.counts).map(|mark| mark.points).chain([tests]).sum()
}

/// Makes the marks that count part of the row's score, in place of any that were before.
pub fn count_marks(manual: &[ManualMark], row: &mut Row) {
    let Some(breakdown) = &mut row.breakdown else { return };
    let (mut given, mut missing) = (Vec::new(), Vec::new());
    for (index, mark) in manual.iter().enumerate().filter(|(_, mark)| mark.counts) {
        match row.marks.get(index).copied().flatten() {
            Some(points) => given.push(points),
            None => missing.push(mark.name.as_str()),
        }
    }
    breakdown.marks = given.into_iter().sum();
    row.score = Some(breakdown.total());
    row.status = if missing.is_empty() { Status::Graded } else { Status::Unmarked };

    row.notes
        .retain(|note| !note.starts_with(MISSING_MARKS) && !note.starts_with(PENALTY_ON_MARKS));
    let on_tests = Breakdown { marks: Points::ZERO, ..*breakdown }.penalty();
    let on_marks = Points::nearest(breakdown.penalty().as_f64() - on_tests.as_f64());
    if on_marks > Points::ZERO {
        row.notes.push(format!("{PENALTY_ON_MARKS}{on_marks}"));
    }
    if !missing.is_empty() {
        row.notes.push(format!("{MISSING_MARKS}{}", missing.join(", ")));
    }
}
