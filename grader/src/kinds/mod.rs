//! The kinds of test.

pub mod calls;
