//! The kinds of test. Each lists its tests, says what to compile, and judges what a run gave.
//!
//! `grade` knows a kind only by the traits in [`kind`]. A new kind is a module here that
//! implements them, and a line in [`all`].

pub mod calls;
mod kind;

pub use kind::{Group, Kind, Session, Setup, Turn};

use crate::model::error::Result;

/// Returns the kinds in the order in which a report lists their tests.
pub fn all<'a>(setup: Setup<'a>) -> Result<Vec<Box<dyn Kind + 'a>>> {
    Ok(vec![Box::new(calls::Calls::new(setup)?)])
}
