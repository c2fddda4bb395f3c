//! Compiles a submission with its scaffold, or takes the build from the store.

use super::build::Build;
use super::faults::{self, Findings};
use super::scaffold::Scaffold;
use super::wrappers::Wrappers;
use crate::assignment::Assignment;
use crate::compile::incremental;
use crate::compile::rounds::Rounds;
use crate::model::error::Result;
use crate::model::submission::SourceFile;
use crate::os::cache::Cache;
use crate::os::machine::Machine;
use crate::os::shortcuts::Shortcut;

pub struct Builder<'a> {
    pub scaffold: Scaffold<'a>,
    /// Builds are kept here, so that a change to the tests compiles nothing again.
    pub(super) store: Option<&'a Cache>,
    /// Whether the file is likely to be edited and graded again.
    pub(super) expects_edits: bool,
}

impl<'a> Builder<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        store: Option<&'a Cache>,
    ) -> Result<Self> {
        let scaffold = Scaffold::new(machine, assignment, store)?;
        Ok(Self { scaffold, store, expects_edits: false })
    }

    pub(super) fn build(&self, submission: &SourceFile) -> Result<Build> {
        #[cfg(feature = "staff")]
        if let Some(store) = self.store {
            let compile = || self.compile(submission);
            return super::stored::recall(&self.scaffold, store, submission, compile);
        }
        self.compile(submission)
    }

    fn compile(&self, submission: &SourceFile) -> Result<Build> {
        let Scaffold { machine, assignment, .. } = self.scaffold;
        let is_incremental = self.expects_edits && machine.uses(Shortcut::Incremental);
        let state = is_incremental.then(|| incremental::key(machine, assignment, &submission.path));
        let dir = match &state {
            Some(state) => self.scaffold.fill(incremental::restore(machine, state)?)?,
            None => self.scaffold.dir()?,
        };
        let mut wrappers = Wrappers::new(&self.scaffold, submission);
        let rounds =
            Rounds { machine, assignment, dir: &dir, submission, calling_code: &mut wrappers };
        match rounds.compile(is_incremental)? {
            Ok(compiled) => {
                if let Some(state) = state.filter(|_| !compiled.is_changed()) {
                    incremental::keep(machine, &dir, &state);
                }
                let findings = faults::find(&wrappers, &compiled, &dir)?;
                Ok(Build { dir: Some(dir), findings, key: None })
            }
            Err(fault) => {
                let faults = vec![Some(fault); assignment.calls.functions.len()];
                let findings = Findings { faults, harmless_errors: Vec::new() };
                Ok(Build { dir: None, findings, key: None })
            }
        }
    }
}
