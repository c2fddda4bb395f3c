//! The pages that only staff have.

pub mod accounts;
pub mod class;
pub mod regrade;
pub mod student;
