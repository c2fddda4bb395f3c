//! Checks a submission's style: its doc comments, and what rustfmt and clippy say about it.

use std::collections::{BTreeMap, HashSet};

use super::outline::Outline;
use super::{CheckResult, some_of};
use crate::assignment::Assignment;
use crate::compile::diagnostic::Diagnostic;
use crate::compile::items::{Item, ItemKind};
use crate::compile::target::NO_OUTPUT;
use crate::compile::tool::{Privilege, Tool, ToolResult};
use crate::compile::{BuildDir, diagnostic, names};
use crate::kinds::calls::codegen::shim;
use crate::model::error::{Error, Result};
use crate::model::submission::SourceFile;
use crate::model::text::count;
use crate::os::machine::Machine;
use crate::os::process::Exit;

/// A file in which rustfmt would change this share of the lines earns nothing for layout.
const WORST_LAYOUT: f64 = 0.5;
/// A file with this many lints earns nothing from clippy.
const MAX_LINTS: f64 = 10.0;

/// A file in a build folder, and its text before rustfmt.
pub(super) struct Formatted<'a> {
    pub name: String,
    pub text: &'a str,
}

pub(super) fn doc_comments(outlines: &[Outline]) -> CheckResult {
    let functions = Vec::from_iter(outlines.iter().flat_map(functions_with_comments));
    let bare = Vec::from_iter(
        functions.iter().filter(|(_, is_documented)| !is_documented).map(|(name, _)| name),
    );
    let (all, documented) = (functions.len(), functions.len() - bare.len());
    let lacking = if bare.is_empty() { String::new() } else { format!("; not {}", some_of(&bare)) };
    CheckResult::new(
        documented as f64 / all.max(1) as f64,
        format!("doc comments on {documented} of {}{lacking}", count(all, "function")),
    )
}

/// Returns the name of each function that needs a doc comment, and whether it has one.
fn functions_with_comments<'a>(outline: &'a Outline) -> Vec<(&'a String, bool)> {
    // The methods of a trait's `impl` need no comments, since the trait documents them.
    let implements_trait =
        |item: &Item| outline.head(item).contains(&"for") && outline.head(item).contains(&"impl");
    let needs_comment = |item: &&Item| !outline.ancestry(item).skip(1).any(implements_trait);
    let is_documented = |item: &Item| {
        let ItemKind::Function { head, .. } = &item.kind else { return false };
        outline.text[item.span.start..head.start].lines().any(|line| {
            let line = line.trim_start();
            ["///", "/**", "#[doc"].iter().any(|mark| line.starts_with(mark))
                && line.contains(char::is_alphanumeric)
        })
    };
    let functions = outline.functions().filter(needs_comment);
    functions.filter_map(|item| Some((item.names.first()?, is_documented(item)))).collect()
}

pub(super) fn not_installed(name: &str) -> CheckResult {
    CheckResult::unknown(format!("{name} isn't installed: `rustup component add {name}`"))
}

pub(super) fn not_compiled() -> CheckResult {
    CheckResult::new(0.0, "clippy can't compile it")
}

/// Runs a tool in `dir`, confined as the compiler is. `judge` gets its success and its output.
fn run(
    machine: &Machine,
    assignment: &Assignment,
    dir: &BuildDir,
    tool: &str,
    arguments: &[String],
    judge: impl FnOnce(bool, &str) -> Result<CheckResult>,
) -> Result<CheckResult> {
    let name = tool.trim_end_matches("-driver");
    let Some(program) = machine.toolchain.tool(tool) else { return Ok(not_installed(name)) };
    let tool = Tool {
        machine,
        program: &program,
        limits: assignment.compile.limits,
        privilege: Privilege::None,
    };
    match tool.run(dir, arguments)? {
        ToolResult::Exited { exit: Exit::Code(code @ (0 | 1)), output, .. } => {
            judge(code == 0, &output)
        }
        ToolResult::Exited { exit, .. } => Err(Error::Machine(format!("it ended with {exit}"))),
        ToolResult::OverLimit(how) => Ok(CheckResult::unknown(format!("{name} {how}"))),
    }
}

/// Returns a folder with a crate around the student's one file.
fn crate_around(
    machine: &Machine,
    assignment: &Assignment,
    submission: &SourceFile,
) -> Result<BuildDir> {
    let dir = BuildDir::new(machine)?;
    for module in &assignment.calls.support {
        dir.write(names::support_file(module), module.text.as_bytes())?;
    }
    let mut root =
        format!("#[path = \"{}\"] pub mod r#{};\n", names::SUBMISSION, assignment.calls.module);
    root.extend(assignment.calls.support.iter().map(shim::declaration));
    dir.write(names::ROOT, root)?;
    dir.write(names::SUBMISSION, &submission.text)?;
    // Without these empty settings, the tools would look for settings in the folders above.
    dir.write("rustfmt.toml", "")?;
    dir.write("clippy.toml", "").map(|()| dir)
}

pub(super) fn rustfmt(
    machine: &Machine,
    assignment: &Assignment,
    submission: &SourceFile,
) -> Result<CheckResult> {
    let (dir, edition) =
        (crate_around(machine, assignment, submission)?, assignment.compile.edition.to_string());
    format(
        machine,
        assignment,
        &dir,
        &edition,
        &[Formatted { name: names::SUBMISSION.into(), text: &submission.text }],
    )
}

/// Has rustfmt rewrite the `files`, and counts the lines that it changes.
pub(super) fn format(
    machine: &Machine,
    assignment: &Assignment,
    dir: &BuildDir,
    edition: &str,
    files: &[Formatted],
) -> Result<CheckResult> {
    let arguments = Vec::from_iter(
        files.iter().map(|file| file.name.clone()).chain([format!("--edition={edition}")]),
    );
    run(machine, assignment, dir, "rustfmt", &arguments, |has_succeeded, _| {
        if !has_succeeded {
            return Ok(CheckResult::new(0.0, "rustfmt can't read it"));
        }
        let (mut changed, mut lines) = (0, 0);
        for Formatted { name, text } in files {
            let formatted = String::from_utf8_lossy(&dir.read(name)?).into_owned();
            // Lines are looked up in a set, because a diff could take quadratic time.
            let kept: HashSet<_> = formatted.lines().collect();
            changed += text.lines().filter(|line| !kept.contains(line)).count();
            lines += text.lines().count();
        }
        Ok(match changed {
            0 => CheckResult::new(1.0, "laid out as rustfmt would"),
            _ => CheckResult::new(
                1.0 - changed as f64 / lines as f64 / WORST_LAYOUT,
                format!("rustfmt would change {changed} of {}", count(lines, "line")),
            ),
        })
    })
}

pub(super) fn clippy(
    machine: &Machine,
    assignment: &Assignment,
    submission: &SourceFile,
) -> Result<CheckResult> {
    let (dir, edition) =
        (crate_around(machine, assignment, submission)?, assignment.compile.edition);
    let arguments = format!(
        "{} --crate-type=cdylib {NO_OUTPUT} --error-format=json --cap-lints=warn --edition={edition}",
        names::ROOT
    );
    run(
        machine,
        assignment,
        &dir,
        "clippy-driver",
        &Vec::from_iter(arguments.split(' ').map(String::from)),
        judge_clippy,
    )
}

fn judge_clippy(has_succeeded: bool, messages: &str) -> Result<CheckResult> {
    if !has_succeeded {
        let is_placed =
            diagnostic::all(messages).any(|it| it.place_in(names::SUBMISSION).is_some());
        return if is_placed {
            Ok(not_compiled())
        } else {
            Err(Error::Machine("it failed with no error in the submission".into()))
        };
    }
    let finding = |it: Diagnostic| {
        Some((it.lint()?.to_owned(), format!("line {}", it.place_in(names::SUBMISSION)?.line)))
    };
    Ok(of_findings(diagnostic::all(messages).filter_map(finding)))
}

/// Each finding is a lint's name and its place.
pub(super) fn of_findings(findings: impl Iterator<Item = (String, String)>) -> CheckResult {
    let mut lints: BTreeMap<String, Vec<String>> = BTreeMap::new();
    findings.for_each(|(lint, place)| {
        lints.entry(lint.trim_start_matches("clippy::").into()).or_default().push(place)
    });
    let all: usize = lints.values().map(Vec::len).sum();
    let kinds =
        Vec::from_iter(lints.iter().map(|(lint, places)| format!("{lint} at {}", places[0])));
    match all {
        0 => CheckResult::new(1.0, "clippy finds nothing"),
        _ => CheckResult::new(
            1.0 - all as f64 / MAX_LINTS,
            format!("clippy has {}: {}", count(all, "finding"), some_of(&kinds)),
        ),
    }
}
