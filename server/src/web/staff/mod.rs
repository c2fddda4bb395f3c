//! The pages that only staff have.

pub mod accounts;
pub mod class;
pub mod marking;
pub mod regrade;
