//! The scaffold is the code that is compiled with every submission to an assignment.

use std::sync::OnceLock;

use super::codegen::glue;
use super::codegen::shim::Shim;
use super::harness::Harness;
use crate::assignment::{Assignment, Module};
use crate::compile::{BuildDir, Compiler, names};
use crate::model::error::Result;
use crate::os::cache::Cache;
use crate::os::machine::Machine;

pub struct Scaffold<'a> {
    pub machine: &'a Machine,
    pub assignment: &'a Assignment,
    pub(super) shim: Shim<'a>,
    pub(super) harness: Harness,
    /// A copy of the reference, which only a build for follow-through marks has.
    reference: Option<Module>,
    /// This is set once `control::check_assignment` succeeds. A failure isn't remembered, since the
    /// machine may have caused it.
    pub(super) is_sound: OnceLock<()>,
}

impl<'a> Scaffold<'a> {
    /// The harness is kept in `store`, if there is one, and in the machine's cache.
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        store: Option<&Cache>,
    ) -> Result<Self> {
        let caches = Vec::from_iter(store.into_iter().chain([&machine.cache]));
        let (harness, shim) = (
            Harness::build(machine, assignment, &caches)?,
            Shim::new(assignment, assignment.calls.modules()),
        );
        Ok(Self { machine, assignment, shim, harness, reference: None, is_sound: OnceLock::new() })
    }

    pub(super) fn with_reference(self, reference: Module) -> Self {
        let shim = Shim::new(self.assignment, self.modules().chain([&reference]));
        Self { shim, reference: Some(reference), ..self }
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &Module> {
        self.assignment.calls.modules().chain(&self.reference)
    }

    pub fn compiler(&self) -> Compiler<'a> {
        Compiler::for_assignment(self.machine, self.assignment)
    }

    /// Makes a build folder with the harness and the course's modules in it.
    pub fn dir(&self) -> Result<BuildDir> {
        self.fill(BuildDir::new(self.machine)?)
    }

    pub(super) fn fill(&self, dir: BuildDir) -> Result<BuildDir> {
        self.harness.link_into(&dir)?;
        for module in self.modules() {
            self.write_module(&dir, module, &module.text)?;
        }
        Ok(dir)
    }

    /// Writes `text` as `module`, followed by the codecs of its types.
    pub(super) fn write_module(&self, dir: &BuildDir, module: &Module, text: &str) -> Result<()> {
        let codecs = glue::codecs(&self.assignment.calls.given, &self.shim.types(), module);
        dir.write(names::support_file(module), [text, &codecs].concat())
    }
}
