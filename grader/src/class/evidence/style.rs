//! How a submission is written: its doc comments, and what rustfmt and clippy say.

use std::collections::{BTreeMap, HashSet};

use super::outline::Outline;
use super::{Examiner, Finding, some_of};
use crate::compile::items::{Item, Kind};
use crate::compile::target::NO_OUTPUT;
use crate::compile::tool::{Privilege, Tool, ToolResult};
use crate::compile::{BuildDir, diagnostic, names};
use crate::kinds::calls::codegen::shim;
use crate::model::error::{Error, Result};
use crate::model::submission::SourceFile;
use crate::model::text::count;
use crate::os::process::Exit;

/// A file in which rustfmt would change this share of the lines earns nothing for layout.
const WORST_LAYOUT: f64 = 0.5;
/// And one with this many findings, nothing from clippy.
const MAX_LINTS: f64 = 10.0;

pub(super) fn doc_comments(outline: &Outline) -> Finding {
    // A trait documents its methods.
    let implements_trait =
        |item: &Item| outline.head(item).contains(&"for") && outline.head(item).contains(&"impl");
    let functions: Vec<_> = outline
        .functions()
        .filter(|item| !outline.lineage(item).skip(1).any(implements_trait))
        .collect();
    let is_documented = |item: &Item| {
        let Kind::Function { head, .. } = &item.kind else { return false };
        outline.text[item.span.start..head.start].lines().any(|line| {
            let line = line.trim_start();
            ["///", "/**", "#[doc"].iter().any(|mark| line.starts_with(mark))
                && line.contains(char::is_alphanumeric)
        })
    };
    let bare: Vec<_> = functions
        .iter()
        .filter(|item| !is_documented(item))
        .filter_map(|item| item.names.first())
        .collect();
    let (all, documented) = (functions.len(), functions.len() - bare.len());
    let lacking = if bare.is_empty() { String::new() } else { format!("; not {}", some_of(&bare)) };
    Finding::new(
        documented as f64 / all.max(1) as f64,
        format!("doc comments on {documented} of {}{lacking}", count(all, "function")),
    )
}

/// Runs a tool, confined as the compiler is. `Err` inside is what to say instead of its findings.
fn run(
    examiner: &Examiner,
    submission: &SourceFile,
    tool: &str,
    arguments: &str,
) -> Result<std::result::Result<(BuildDir, Exit, String), Finding>> {
    let name = tool.trim_end_matches("-driver");
    let Some(program) = examiner.machine.toolchain.tool(tool) else {
        return Ok(Err(Finding::unknown(format!(
            "{name} isn't installed: `rustup component add {name}`"
        ))));
    };
    let assignment = examiner.assignment;
    let dir = BuildDir::new(examiner.machine)?;
    assignment
        .calls
        .support
        .iter()
        .try_for_each(|module| dir.write(names::support_file(module), module.text.as_bytes()))?;
    let mut root =
        format!("#[path = \"{}\"] pub mod r#{};\n", names::SUBMISSION, assignment.exercise.module);
    root.extend(assignment.calls.support.iter().map(shim::declaration));
    // Empty settings, or the tools would look for some in the folders above.
    let files = [
        (names::ROOT, &*root),
        (names::SUBMISSION, &submission.text),
        ("rustfmt.toml", ""),
        ("clippy.toml", ""),
    ];
    files.iter().try_for_each(|(name, text)| dir.write(name, text.as_bytes()))?;
    let edition = format!("--edition={}", assignment.compile.edition);
    let arguments: Vec<_> = arguments.split(' ').map(String::from).chain([edition]).collect();
    let tool = Tool {
        machine: examiner.machine,
        program: &program,
        limits: assignment.compile.limits,
        privilege: Privilege::None,
    };
    Ok(match tool.run(&dir, &arguments)? {
        ToolResult::Exited { exit: exit @ Exit::Code(0 | 1), output, .. } => {
            Ok((dir, exit, output))
        }
        ToolResult::Exited { exit, .. } => {
            return Err(Error::Machine(format!("it ended with {exit}")));
        }
        ToolResult::OverLimit(how) => Err(Finding::unknown(format!("{name} {how}"))),
    })
}

pub(super) fn rustfmt(examiner: &Examiner, submission: &SourceFile) -> Result<Finding> {
    let arguments = format!("--config-path=rustfmt.toml {}", names::SUBMISSION);
    let (dir, exit, _) = match run(examiner, submission, "rustfmt", &arguments)? {
        Ok(ran) => ran,
        Err(finding) => return Ok(finding),
    };
    if !matches!(exit, Exit::Code(0)) {
        return Ok(Finding::new(0.0, "rustfmt can't read it"));
    }
    let formatted = String::from_utf8_lossy(&dir.read(names::SUBMISSION)?).into_owned();
    // A diff could take quadratic time.
    let kept: HashSet<_> = formatted.lines().collect();
    let (changed, lines) = (
        submission.text.lines().filter(|line| !kept.contains(line)).count(),
        submission.text.lines().count(),
    );
    Ok(match changed {
        0 => Finding::new(1.0, "laid out as rustfmt would"),
        _ => Finding::new(
            1.0 - changed as f64 / lines as f64 / WORST_LAYOUT,
            format!("rustfmt would change {changed} of {}", count(lines, "line")),
        ),
    })
}

pub(super) fn clippy(examiner: &Examiner, submission: &SourceFile) -> Result<Finding> {
    let arguments = format!(
        "{} --crate-type=cdylib {NO_OUTPUT} --error-format=json --cap-lints=warn",
        names::ROOT
    );
    let (_, exit, messages) = match run(examiner, submission, "clippy-driver", &arguments)? {
        Ok(ran) => ran,
        Err(finding) => return Ok(finding),
    };
    if !matches!(exit, Exit::Code(0)) {
        let is_placed =
            diagnostic::all(&messages).any(|it| it.place_in(names::SUBMISSION).is_some());
        return if is_placed {
            Ok(Finding::new(0.0, "clippy can't compile it"))
        } else {
            Err(Error::Machine("it failed with no error in the submission".into()))
        };
    }
    let mut lints: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for finding in diagnostic::all(&messages) {
        if let Some((lint, place)) = finding.lint().zip(finding.place_in(names::SUBMISSION)) {
            lints.entry(lint.trim_start_matches("clippy::").into()).or_default().push(place.line);
        }
    }
    let all: usize = lints.values().map(Vec::len).sum();
    let kinds: Vec<_> =
        lints.iter().map(|(lint, lines)| format!("{lint} at line {}", lines[0])).collect();
    Ok(match all {
        0 => Finding::new(1.0, "clippy finds nothing"),
        _ => Finding::new(
            1.0 - all as f64 / MAX_LINTS,
            format!("clippy has {}: {}", count(all, "finding"), some_of(&kinds)),
        ),
    })
}
