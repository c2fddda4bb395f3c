//! The kinds of test. Each lists its tests, says what to compile, and judges what a run gave.
//!
//! `grade` knows a kind only by the traits in [`kind`]. A new kind is a module here that
//! implements them, and a line in [`all`].

pub mod calls;
mod explain;
mod kind;
pub mod rust_tests;

pub use kind::{Group, Kind, Session, Setup, Turn};

use crate::assignment::Assignment;
use crate::model::error::Result;
use crate::model::test::{Selection, View};
use crate::os::machine::Machine;

/// Completes the tests that need the reference, such as a package's and those with generated cases.
#[cfg_attr(not(feature = "staff"), expect(unused_variables))]
pub fn prepare(
    assignment: &mut Assignment,
    machine: &Machine,
    selection: &Selection,
    view: View,
) -> Result<()> {
    #[cfg(feature = "staff")]
    calls::generate::cases(assignment, machine, selection, view)?;
    rust_tests::listing::complete(assignment, machine, view)
}

/// Returns the kinds in the order in which a report lists their tests.
pub fn all<'a>(setup: Setup<'a>) -> Result<Vec<Box<dyn Kind + 'a>>> {
    Ok(vec![match &setup.assignment.package {
        Some(package) => Box::new(rust_tests::RustTests::new(setup, package)?),
        None => Box::new(calls::Calls::new(setup)?),
    }])
}
