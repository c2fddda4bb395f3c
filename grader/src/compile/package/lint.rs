//! Has clippy or the compiler look at one unit, with the lints that the package itself sets.

use std::path::Path;

use super::built::{Built, Finding};
use super::causes::Explainer;
use super::sources::{Author, Sources};
use super::unit_folder::UnitFolder;
use crate::assignment::CompilerLimits;
use crate::compile::CompileResult;
use crate::compile::diagnostic::{self, Diagnostic};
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
    /// Only a lint that would stop `cargo build` is a finding.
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
        let (program, flags): (&Path, &[&str]) = match self {
            Self::Clippy(program) => (program, &["--emit=metadata", "--cap-lints=warn"]),
            Self::Compiler => (&machine.toolchain.rustc, &["--emit=link"]),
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
        let (explainer, messages) =
            (Explainer { unit: folder.unit, sources }, diagnostic::parse(&output));
        let errors =
            Vec::from_iter(messages.errors.iter().filter(|it| !it.is_unplaced()).take(MAX_ERRORS));
        if !errors.is_empty() {
            let messages = errors.into_iter().map(|it| explainer.cause(it).message).collect();
            return Ok(Built::failed(Fault {
                kind: FaultKind::CompileError,
                messages,
                through: None,
            }));
        } else if !has_passed && messages.denied.is_empty() {
            return Err(Error::Machine(format!(
                "{} failed: {}",
                program.display(),
                CompileResult::Errors(messages.errors)
            )));
        }
        let finding = |it: Diagnostic| {
            let (path, _, span) =
                explainer.place(&it).filter(|it| it.1.author == Author::Student)?;
            let (lint, message) = (it.code()?.into(), explainer.cause(&it).message);
            Some(Finding { path: path.clone(), line: span.line, lint, message })
        };
        let found = match self {
            Self::Clippy(_) => diagnostic::all(&output).collect(),
            Self::Compiler => messages.denied,
        };
        Ok(Built { findings: found.into_iter().filter_map(finding).collect(), ..Built::default() })
    }
}

fn over_limit(failure: CompileResult) -> Result<Built> {
    let CompileResult::OverLimit(how) = failure else {
        return Err(Error::Machine(failure.to_string()));
    };
    let message = format!("The code is over a limit. Checking it {how}.");
    Ok(Built::failed(Fault::new(FaultKind::CompileError, message)))
}
