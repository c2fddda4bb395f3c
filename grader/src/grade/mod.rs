//! Grades a submission: compiles it, judges its tests in turn, and makes the report. Every command
//! that grades comes through here.

mod grader;
pub mod report;
mod schedule;

pub use grader::{Grader, Observer, Options};
