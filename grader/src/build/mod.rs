//! Turns a submission into a library, and says which functions can't be tested and why.
//!
//! `rustc` compiles the student's file and the support modules with a `shim`,
//! against a `harness` that is made once. What doesn't compile is taken out by
//! `repair`, in `rounds`, until the rest does. `calls` then says which functions
//! depend on what was taken out, or on what `rules` forbids.

mod calls;
mod compile;
mod diagnostic;
mod fault;
mod harness;
mod items;
mod library;
mod mir;
mod path;
mod repair;
mod rounds;
mod rules;
mod shim;

use std::collections::BTreeSet;

pub use fault::{Fault, FaultKind};
pub use library::Library;
#[cfg(any(fuzzing, test))]
pub use repair::{Cause, Complaint, Repairs};
pub use shim::position_in_submission;

use self::compile::Workshop;
use self::rounds::Outcome;
use self::shim::Shim;
use crate::assignment::Assignment;
use crate::error::Result;
use crate::machine::Machine;
use crate::submission::Submission;

/// What is the same for every submission to an assignment.
pub struct Builder<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    shim: Shim<'a>,
    harness: Vec<u8>,
}

pub struct Build<'a> {
    /// Absent if nothing could be compiled; then every function has a fault.
    pub library: Option<Library<'a>>,
    /// One for each of the assignment's functions.
    pub faults: Vec<Option<Fault>>,
    /// Errors in code that no required function uses.
    pub harmless_errors: Vec<String>,
}

impl<'a> Builder<'a> {
    pub fn new(machine: &'a Machine, assignment: &'a Assignment) -> Result<Self> {
        Ok(Self {
            machine,
            assignment,
            shim: Shim::new(assignment),
            harness: harness::build(machine, assignment)?,
        })
    }

    pub fn build(&'a self, submission: &Submission) -> Result<Build<'a>> {
        let workshop = self.workshop()?;
        let compiled = match rounds::compile(self, &workshop, submission)? {
            Outcome::Compiled(compiled) => compiled,
            Outcome::Hopeless(fault) => {
                let faults = vec![Some(fault); self.assignment.functions.len()];
                return Ok(Build { library: None, faults, harmless_errors: Vec::new() });
            }
        };
        let library = Library::new(self, workshop);
        let (faults, harmless_errors) =
            fault::assign(self.assignment, submission, &compiled, &library)?;
        Ok(Build { library: Some(library), faults, harmless_errors })
    }

    /// A folder with everything but the submission in it.
    fn workshop(&self) -> Result<Workshop<'a>> {
        let workshop = Workshop::new(self.machine, self.assignment.compiler)?;
        workshop.write(harness::LIBRARY, &self.harness)?;
        for support in &self.assignment.support {
            workshop.write(&shim::support_file(support), support.text.as_bytes())?;
        }
        Ok(workshop)
    }
}

impl Build<'_> {
    /// The other required functions that `function` calls, directly or not.
    pub fn callees(&self, function: usize) -> Result<BTreeSet<usize>> {
        self.library
            .as_ref()
            .map_or(Ok(BTreeSet::new()), |library| Ok(library.calls()?.required_by(function)))
    }
}
