//! Your work goes in the file named after the assignment. The grader reads that file and no other.

#[allow(unused_variables, reason = "a `todo!()` body uses no parameter")]
pub mod fifteen;
pub mod fifteen_rules;
#[allow(unused_variables, reason = "a `todo!()` body uses no parameter")]
pub mod puzzle;
pub mod test_utils;
