//! The one way through: compile a submission, judge its tests in turn, and report.

mod grader;
pub mod report;
mod schedule;

pub use grader::{Grader, Observer, Options};
