//! The kinds of test. Each lists its tests, says what to compile, and judges what a run gave.
//!
//! `grade` knows a kind only by the traits in [`kind`]. A new kind is a module here that
//! implements them, and a line in [`all`].

pub mod calls;
#[cfg(not(only_calls))]
pub mod checks;
mod explain;
#[cfg(not(only_calls))]
pub mod given;
mod kind;
#[cfg(not(only_calls))]
pub mod programs;
#[cfg(not(only_calls))]
pub mod rust_tests;
#[cfg(not(only_calls))]
mod seen_errors;

pub use kind::{Group, Helped, Kind, Session, Setup, Turn};

use crate::assignment::Assignment;
use crate::model::error::Result;
use crate::model::test::{Selection, View};
#[cfg(feature = "staff")]
use crate::model::{error::Error, submission::Submission};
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
    #[cfg(not(only_calls))]
    rust_tests::listing::complete(assignment, machine, view)?;
    Ok(())
}

/// Reads the model answer.
#[cfg(feature = "staff")]
pub fn reference(assignment: &Assignment) -> Result<Submission> {
    let Some(package) = &assignment.package else {
        return Ok(Submission::of_one(
            &assignment.exercise.file,
            calls::oracle::reference(assignment)?,
        ));
    };
    let absent = || Error::Unusable(format!("{} has no `reference`", assignment.name));
    package.reference.as_ref().ok_or_else(absent)?.submission(&package.files)
}

/// Returns the kinds in the order in which a report lists their tests.
pub fn all<'a>(setup: Setup<'a>) -> Result<Vec<Box<dyn Kind + 'a>>> {
    let (mut kinds, package) = (Vec::<Box<dyn Kind>>::new(), setup.assignment.package.as_ref());
    if setup.assignment.calls.tests.iter().any(|test| setup.selection.includes(&test.common)) {
        kinds.push(Box::new(calls::Calls::new(setup)?));
    }
    #[cfg(not(only_calls))]
    {
        if let Some(package) = package {
            kinds.push(Box::new(rust_tests::RustTests::new(setup, package)?));
        }
        kinds.push(Box::new(programs::Programs::new(setup)?));
        if let Some(package) = package {
            kinds.push(Box::new(checks::Checks::new(setup, package)?));
        }
    }
    Ok(kinds)
}
