//! The plain data that every stage shares. Nothing here starts a process or knows of an assignment.

pub mod error;
pub mod submission;
pub mod text;
pub mod tokens;
pub mod units;
pub mod value;
