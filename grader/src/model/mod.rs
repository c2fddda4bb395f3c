//! The plain data that every stage shares. Nothing here starts a process or knows of an assignment.

pub mod digest;
pub mod error;
pub mod fault;
pub mod glob;
pub mod judgement;
pub mod output;
pub mod position;
pub mod submission;
pub mod test;
pub mod text;
pub mod tokens;
pub mod tree;
pub mod units;
pub mod value;
pub mod verdict;
