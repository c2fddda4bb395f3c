//! Your work goes in `puzzle.rs`. The grader reads that file and no other.

#[allow(unused_variables, reason = "a `todo!()` body uses no parameter")]
pub mod puzzle;
pub mod test_utils;
