//! The grader reads each assignment's own file, and no other.

#[allow(unused_variables, reason = "a `todo!()` body uses no parameter")]
pub mod words;
