//! Runs `rustc`, and retries a failure that the machine or old incremental state may have caused.

use std::cell::Cell;
use std::fs;
use std::time::Duration;

use super::dir::BuildDir;
use super::result::CompileResult;
use super::target::{Extras, INCREMENTAL_FOLDER, Target};
use super::tool::{Limit, Privilege, Surroundings, Tool, ToolResult};
use crate::assignment::{Assignment, CompilerLimits, Edition};
use crate::model::error::{Error, Result};
use crate::os::machine::Machine;
use crate::os::process::grants;
use crate::os::sandbox::Guards;

pub struct Compiler<'a> {
    machine: &'a Machine,
    edition: Edition,
    limits: CompilerLimits,
    cpu_used: Cell<Duration>,
}

impl<'a> Compiler<'a> {
    pub fn new(machine: &'a Machine, edition: Edition, limits: CompilerLimits) -> Self {
        Self { machine, edition, limits, cpu_used: Cell::default() }
    }

    pub fn for_assignment(machine: &'a Machine, assignment: &Assignment) -> Self {
        Self::new(machine, assignment.compile.edition, assignment.compile.limits)
    }

    /// Returns the CPU time of all runs so far, or zero where the system doesn't report it.
    pub fn cpu_used(&self) -> Duration {
        self.cpu_used.get()
    }

    pub fn compile(&self, dir: &BuildDir, target: Target) -> Result<CompileResult> {
        let privilege = match target {
            Target::Archive { .. } => Privilege::Archiving,
            _ if target.extras().has_mir => Privilege::UnstableFlags,
            _ => Privilege::None,
        };
        let mut flags = [target.flags(), vec![format!("--edition={}", self.edition)]].concat();
        // A confined compiler would find this linker, but would fork all its memory to search for it.
        let is_confined = self.machine.sandbox.guards() != Guards::NONE;
        let linker = self.machine.toolchain.linker.as_ref().filter(|_| is_confined);
        flags.extend(linker.and_then(|path| Some(format!("-Clinker={}", path.to_str()?))));
        let result = self.checked(privilege, |tool| tool.run(dir, &flags))?;
        // The incremental state may be damaged, so the student is judged by a compile without it.
        let extras = target.extras();
        if extras.is_incremental
            && (result.is_suspect() || matches!(result, CompileResult::OverLimit(_)))
        {
            let _ = fs::remove_dir_all(dir.path(INCREMENTAL_FOLDER));
            return self
                .compile(dir, Target::Unoptimised(Extras { is_incremental: false, ..extras }));
        }
        Ok(result)
    }

    /// Runs the compiler with exactly these `flags`.
    pub fn call(
        &self,
        dir: &BuildDir,
        flags: &[String],
        privilege: Privilege,
        surroundings: &Surroundings,
    ) -> Result<CompileResult> {
        self.checked(privilege, |tool| tool.run_in(dir, flags, surroundings))
    }

    fn checked(
        &self,
        privilege: Privilege,
        run: impl Fn(&Tool) -> Result<ToolResult>,
    ) -> Result<CompileResult> {
        let (machine, limits) = (self.machine, self.limits);
        let once = || {
            let result =
                run(&Tool { machine, program: &machine.toolchain.rustc, limits, privilege })?;
            if let ToolResult::Exited { cpu, .. } = result {
                self.cpu_used.update(|used| used + cpu);
            }
            Ok(result.into())
        };
        let result = machine.retry_alone(once, CompileResult::is_suspect)?;
        if let CompileResult::OverLimit(limit) = result {
            self.rule_out_machine(limit)?;
        }
        Ok(result)
    }

    /// Fails if the machine, and not the source, may be why the compiler ran into `limit`.
    fn rule_out_machine(&self, limit: Limit) -> Result<()> {
        let too_small =
            grants::address_space().filter(|granted| granted.0 < 2 * self.limits.memory.0);
        match (limit, too_small) {
            // No source makes the compiler sleep, and a slow compile hits the CPU limit.
            (Limit::Stalled, _) => {
                Err(Error::Machine("the compiler stopped working, twice".into()))
            }
            (Limit::Stack, Some(granted)) => Err(Error::Machine(format!(
                "the compiler crashed, and this machine limits it to {granted} of address space\nRaise `ulimit -v` and `ulimit -d`."
            ))),
            _ => Ok(()),
        }
    }
}
