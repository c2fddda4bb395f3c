//! Has clippy or the compiler look at one unit, with the lints that the package itself sets.

use std::path::Path;

use super::built::{Built, Finding};
use super::causes::Explainer;
use super::plan::UnitKind;
use super::sources::{Author, Sources};
use super::unit_folder::UnitFolder;
use crate::assignment::CompilerLimits;
use crate::compile::CompileResult;
use crate::compile::diagnostic::{self, Diagnostic, Messages};
use crate::compile::tool::{Privilege, Tool, ToolResult};
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind};
use crate::os::machine::Machine;
use crate::os::process::Exit;

const MAX_ERRORS: usize = 3;

#[derive(Clone, Copy)]
pub enum Linter<'a> {
    /// Every warning of this `clippy-driver` is a finding.
    Clippy(&'a Path),
    /// This has no findings, but a lint that is denied is an error, as under `cargo build`.
    Compiler,
}

impl Linter<'_> {
    pub(super) fn look(
        self,
        machine: &Machine,
        limits: CompilerLimits,
        folder: &UnitFolder,
        sources: &Sources,
    ) -> Result<Built> {
        // A procedural macro has to run when its users are checked.
        let is_check = folder.layout.is_check && folder.unit.kind != UnitKind::ProcMacro;
        let emit = if is_check { "--emit=metadata" } else { "--emit=link" };
        let (program, flags): (&Path, &[&str]) = match self {
            Self::Clippy(program) => (program, &[emit, "--cap-lints=warn"]),
            Self::Compiler => (&machine.toolchain.rustc, &[emit]),
        };
        let tool = Tool { machine, program, limits, privilege: Privilege::ArchivingSubmission };
        let is_killed =
            |it: &ToolResult| matches!(it, ToolResult::Exited { exit: Exit::Killed(_), .. });
        let (has_passed, output) =
            match machine.retry_alone(|| folder.run(&tool, flags), is_killed)? {
                ToolResult::Exited { exit: Exit::Code(code @ (0 | 1)), output, .. } => {
                    (code == 0, output)
                }
                failure => return over_limit(failure.into()),
            };
        let explainer = Explainer { unit: folder.unit, sources };
        if !has_passed {
            let Messages { errors, denied, .. } = diagnostic::parse(&output);
            let is_students =
                |it: &&Diagnostic| !it.is_unplaced() || it.line_that_blames_submission().is_some();
            let own = errors.iter().chain(&denied).filter(is_students).take(MAX_ERRORS);
            let messages = Vec::from_iter(own.map(|it| explainer.cause(it).message));
            if messages.is_empty() {
                return Err(Error::Machine(format!(
                    "{} failed: {}",
                    program.display(),
                    CompileResult::Errors(errors)
                )));
            }
            return Ok(Built::failed(Fault {
                kind: FaultKind::CompileError,
                messages,
                through: None,
            }));
        }
        folder.unit.is_library().then(|| folder.install()).transpose()?;
        let finding = |it: Diagnostic| {
            let (path, _, span) =
                explainer.place(&it).filter(|it| it.1.author == Author::Student)?;
            let (lint, message) = (it.code()?.into(), explainer.cause(&it).message);
            Some(Finding { path: path.clone(), line: span.line, lint, message })
        };
        let warnings = diagnostic::all(&output).filter(|_| matches!(self, Self::Clippy(_)));
        Ok(Built { findings: warnings.filter_map(finding).collect(), ..Built::default() })
    }
}

fn over_limit(failure: CompileResult) -> Result<Built> {
    let CompileResult::OverLimit(how) = failure else {
        return Err(Error::Machine(failure.to_string()));
    };
    let message = format!("The code is over a limit. Checking it {how}.");
    Ok(Built::failed(Fault::new(FaultKind::CompileError, message)))
}
