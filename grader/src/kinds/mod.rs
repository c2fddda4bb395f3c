//! The kinds of test. Each lists its tests, says what to compile, and judges what a run gave.
//!
//! `grade` knows a kind only by the traits in [`kind`]. A new kind is a module here that
//! implements them, and a line in [`all`].

pub mod calls;
mod kind;

#[cfg(feature = "staff")]
use crate::{
    assignment::Assignment,
    model::test::{Selection, View},
    os::machine::Machine,
};
pub use kind::{Group, Kind, Session, Setup, Turn};

use crate::model::error::Result;

/// Completes the tests that need the reference, such as those with generated cases.
#[cfg(feature = "staff")]
pub fn prepare(
    assignment: &mut Assignment,
    machine: &Machine,
    selection: &Selection,
    view: View,
) -> Result<()> {
    calls::generate::cases(assignment, machine, selection, view)
}

/// Returns the kinds in the order in which a report lists their tests.
pub fn all<'a>(setup: Setup<'a>) -> Result<Vec<Box<dyn Kind + 'a>>> {
    Ok(vec![Box::new(calls::Calls::new(setup)?)])
}
