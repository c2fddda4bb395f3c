//! Checks a submission's style: its doc comments, and what rustfmt and clippy say about it.

use std::collections::{BTreeMap, HashSet};

use super::outline::Outline;
use super::{CheckResult, MarkSuggester, some_of};
use crate::compile::items::{Item, ItemKind};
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
/// A file with this many lints earns nothing from clippy.
const MAX_LINTS: f64 = 10.0;

pub(super) fn doc_comments(outline: &Outline) -> CheckResult {
    // The methods of a trait's `impl` need no comments, since the trait documents them.
    let implements_trait =
        |item: &Item| outline.head(item).contains(&"for") && outline.head(item).contains(&"impl");
    let needs_comment = |item: &&Item| !outline.ancestry(item).skip(1).any(implements_trait);
    let functions: Vec<_> = outline.functions().filter(needs_comment).collect();
    let is_documented = |item: &Item| {
        let ItemKind::Function { head, .. } = &item.kind else { return false };
        outline.text[item.span.start..head.start].lines().any(|line| {
            let line = line.trim_start();
            ["///", "/**", "#[doc"].iter().any(|mark| line.starts_with(mark))
                && line.contains(char::is_alphanumeric)
        })
    };
    let bare = functions.iter().filter(|item| !is_documented(item));
    let bare: Vec<_> = bare.filter_map(|item| item.names.first()).collect();
    let (all, documented) = (functions.len(), functions.len() - bare.len());
    let lacking = if bare.is_empty() { String::new() } else { format!("; not {}", some_of(&bare)) };
    CheckResult::new(
        documented as f64 / all.max(1) as f64,
        format!("doc comments on {documented} of {}{lacking}", count(all, "function")),
    )
}

/// Runs a tool, confined as the compiler is. `judge` gets its folder, its success and its output.
fn run(
    suggester: &MarkSuggester,
    submission: &SourceFile,
    tool: &str,
    arguments: &str,
    judge: impl FnOnce(&BuildDir, bool, &str) -> Result<CheckResult>,
) -> Result<CheckResult> {
    let MarkSuggester { machine, assignment, .. } = *suggester;
    let name = tool.trim_end_matches("-driver");
    let Some(program) = machine.toolchain.tool(tool) else {
        let advice = format!("{name} isn't installed: `rustup component add {name}`");
        return Ok(CheckResult::unknown(advice));
    };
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
    dir.write("clippy.toml", "")?;
    let edition = format!("--edition={}", assignment.compile.edition);
    let arguments: Vec<_> = arguments.split(' ').map(String::from).chain([edition]).collect();
    let limits = assignment.compile.limits;
    let tool = Tool { machine, program: &program, limits, privilege: Privilege::None };
    match tool.run(&dir, &arguments)? {
        ToolResult::Exited { exit: Exit::Code(code @ (0 | 1)), output, .. } => {
            judge(&dir, code == 0, &output)
        }
        ToolResult::Exited { exit, .. } => Err(Error::Machine(format!("it ended with {exit}"))),
        ToolResult::OverLimit(how) => Ok(CheckResult::unknown(format!("{name} {how}"))),
    }
}

pub(super) fn rustfmt(suggester: &MarkSuggester, submission: &SourceFile) -> Result<CheckResult> {
    let arguments = format!("--config-path=rustfmt.toml {}", names::SUBMISSION);
    run(suggester, submission, "rustfmt", &arguments, |dir, has_succeeded, _| {
        if !has_succeeded {
            return Ok(CheckResult::new(0.0, "rustfmt can't read it"));
        }
        let formatted = String::from_utf8_lossy(&dir.read(names::SUBMISSION)?).into_owned();
        // Lines are looked up in a set, because a diff could take quadratic time.
        let kept: HashSet<_> = formatted.lines().collect();
        let changed = submission.text.lines().filter(|line| !kept.contains(line)).count();
        let lines = submission.text.lines().count();
        Ok(match changed {
            0 => CheckResult::new(1.0, "laid out as rustfmt would"),
            _ => CheckResult::new(
                1.0 - changed as f64 / lines as f64 / WORST_LAYOUT,
                format!("rustfmt would change {changed} of {}", count(lines, "line")),
            ),
        })
    })
}

pub(super) fn clippy(suggester: &MarkSuggester, submission: &SourceFile) -> Result<CheckResult> {
    let arguments = format!(
        "{} --crate-type=cdylib {NO_OUTPUT} --error-format=json --cap-lints=warn",
        names::ROOT
    );
    run(suggester, submission, "clippy-driver", &arguments, judge_clippy)
}

fn judge_clippy(_: &BuildDir, has_succeeded: bool, messages: &str) -> Result<CheckResult> {
    if !has_succeeded {
        let is_placed =
            diagnostic::all(messages).any(|it| it.place_in(names::SUBMISSION).is_some());
        return if is_placed {
            Ok(CheckResult::new(0.0, "clippy can't compile it"))
        } else {
            Err(Error::Machine("it failed with no error in the submission".into()))
        };
    }
    let mut lints: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for finding in diagnostic::all(messages) {
        if let Some((lint, place)) = finding.lint().zip(finding.place_in(names::SUBMISSION)) {
            lints.entry(lint.trim_start_matches("clippy::").into()).or_default().push(place.line);
        }
    }
    let all: usize = lints.values().map(Vec::len).sum();
    let kinds: Vec<_> =
        lints.iter().map(|(lint, lines)| format!("{lint} at line {}", lines[0])).collect();
    Ok(match all {
        0 => CheckResult::new(1.0, "clippy finds nothing"),
        _ => CheckResult::new(
            1.0 - all as f64 / MAX_LINTS,
            format!("clippy has {}: {}", count(all, "finding"), some_of(&kinds)),
        ),
    })
}
