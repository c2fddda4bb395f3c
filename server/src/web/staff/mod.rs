//! The pages that only staff may see.

pub mod accounts;
pub mod changes;
pub mod class;
mod edit;
pub mod exceptions;
pub mod marking;
pub mod marks;
pub mod next;
pub mod passwords;
pub mod regrade;
pub mod roster;
mod stored;
