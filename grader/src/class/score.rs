//! Adds up a score from the tests, the manual marks that count, a late penalty and an adjustment.

use serde::{Deserialize, Serialize};

use crate::assignment::ManualMark;
use crate::assignment::deadline::Policy;
use crate::model::units::Points;

/// The parts of a score. They are stored so that `merge` can add it up again with other marks.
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
