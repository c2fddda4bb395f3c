//! Turns a submission into a library, and says which functions can't be tested and why.
//!
//! `rustc` compiles the student's file and the support modules with a `shim`,
//! against a `harness` that is made once. What doesn't compile is taken out by
//! `repair`, in `rounds`, until the rest does. `calls` then says which functions
//! depend on what was taken out, or on what `rules` forbids.

mod advice;
mod calls;
pub mod compiler;
mod control;
pub mod diagnostic;
mod driver;
mod fault;
mod generics;
mod glue;
pub mod harness;
mod incremental;
pub mod items;
mod library;
mod mir;
mod path;
pub mod repair;
mod rounds;
mod rules;
pub mod shim;
mod stored;
mod test_code;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use fault::{Fault, FaultKind};
pub use library::Library;
#[cfg(any(fuzzing, test))]
pub use repair::{Cause, Complaint, Repairs};
pub use shim::{SUBMISSION, position_in_submission};
pub use test_code::TestLibrary;

use self::compiler::Workshop;
use self::harness::Harness;
use self::rounds::Outcome;
use self::shim::Shim;
use crate::assignment::{Assignment, Module};
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::os::cache::Cache;
use crate::os::machine::Machine;

/// What is the same for every submission to an assignment.
pub struct Builder<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    shim: Shim<'a>,
    harness: Harness,
    /// Where builds are kept, so that a change to the tests compiles nothing again.
    store: Option<&'a Cache>,
    /// Whether the same file is likely to come again, edited.
    pub expects_edits: bool,
    /// It is set once [`Self::vouch`] has succeeded. A failure may be the machine's, and isn't kept.
    vouched: OnceLock<()>,
}

pub struct Build<'a> {
    /// Absent if nothing could be compiled; then every function has a fault.
    pub library: Option<Library<'a>>,
    pub findings: Findings,
}

#[derive(Serialize, Deserialize)]
pub struct Findings {
    /// One for each of the assignment's functions.
    pub faults: Vec<Option<Fault>>,
    /// Errors in code that no required function uses.
    pub harmless_errors: Vec<String>,
}

/// What a required function calls itself, or through its helpers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Uses {
    /// The other required functions.
    pub callees: BTreeSet<usize>,
    pub standard_input: bool,
}

impl<'a> Builder<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        store: Option<&'a Cache>,
    ) -> Result<Self> {
        Ok(Self {
            machine,
            assignment,
            shim: Shim::new(assignment),
            harness: Harness::build(machine, assignment, store)?,
            store,
            expects_edits: false,
            vouched: OnceLock::new(),
        })
    }

    pub fn build(&'a self, submission: &Submission) -> Result<Build<'a>> {
        let Some(store) = self.store else { return self.compile(submission) };
        let key = stored::key(self, submission);
        if let Some(build) = stored::get(self, store, &key)? {
            return Ok(build);
        }
        let mut build = self.compile(submission)?;
        stored::put(&mut build, store, key)?;
        Ok(build)
    }

    fn compile(&'a self, submission: &Submission) -> Result<Build<'a>> {
        let key = (self.expects_edits && self.harness.has_runtime())
            .then(|| incremental::key(self, submission));
        let workshop = match &key {
            Some(key) => self.furnish(incremental::workshop(self, key)?)?,
            None => self.workshop()?,
        };
        let (library, (faults, harmless_errors)) =
            match rounds::compile(self, &workshop, submission, key.is_some())? {
                Outcome::Hopeless(fault) => {
                    (None, (vec![Some(fault); self.assignment.functions.len()], Vec::new()))
                }
                Outcome::Compiled(compiled) => {
                    if let Some(key) = key.filter(|_| !compiled.is_repaired()) {
                        incremental::keep(&workshop, &key);
                    }
                    let library = Library::new(self, workshop);
                    let assigned = fault::assign(self.assignment, submission, &compiled, &library)?;
                    (Some(library), assigned)
                }
            };
        Ok(Build { library, findings: Findings { faults, harmless_errors } })
    }

    /// A folder with everything but the submission in it.
    pub fn workshop(&self) -> Result<Workshop<'a>> {
        let Assignment { edition, compiler, .. } = *self.assignment;
        self.furnish(Workshop::new(self.machine, edition, compiler)?)
    }

    fn furnish(&self, workshop: Workshop<'a>) -> Result<Workshop<'a>> {
        self.harness.lend(&workshop)?;
        for module in self.assignment.modules() {
            self.give(&workshop, module, &module.text)?;
        }
        Ok(workshop)
    }

    /// Writes `text` as `module`, with the codecs of its types.
    fn give(&self, workshop: &Workshop, module: &Module, text: &str) -> Result<()> {
        let codecs = glue::codecs(&self.assignment.given, &self.shim.types(), module);
        workshop.write(shim::support_file(module), [text, &codecs].concat().as_bytes())
    }

    /// Makes sure that a signature or a driver that doesn't compile is the student's doing.
    pub fn vouch(&self) -> Result<()> {
        if self.vouched.get().is_none() {
            control::vouch(self)?;
            self.vouched.get_or_init(|| ());
        }
        Ok(())
    }
}

impl Build<'_> {
    /// The library in which `function` can be called, or why it can't.
    pub fn library_for(
        &self,
        function: usize,
    ) -> Result<std::result::Result<&Library<'_>, &Fault>> {
        match (&self.findings.faults[function], &self.library) {
            (Some(fault), _) => Ok(Err(fault)),
            (None, Some(library)) => Ok(Ok(library)),
            (None, None) => {
                Err(Error::Machine("a function has neither a library nor a fault".into()))
            }
        }
    }

    pub fn uses(&self, function: usize) -> Result<Uses> {
        self.library.as_ref().map_or(Ok(Uses::default()), |library| library.uses(function))
    }
}
