//! Has rustfmt say what it would change in the student's files.

use std::collections::BTreeMap;
use std::path::Path;

use super::Checked;
use super::attributes::{self, NOT_RUSTFMT};
use crate::compile::BuildDir;
use crate::compile::package::Author;
use crate::compile::tool::{Privilege, Tool, ToolResult};
use crate::kinds::rust_tests::outline::Outline;
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::position::Position;
use crate::model::submission::{SourceFile, Submission};
use crate::model::text::shorten;
use crate::os::process::Exit;

const COPY: &str = "package/";
const MAX_CHARS: usize = 2000;

/// Returns each change as rustfmt shows it, or why rustfmt can't read the files.
pub fn differences(
    checked: &Checked,
    submission: &Submission,
    program: &Path,
) -> Result<std::result::Result<Vec<Message>, Fault>> {
    let Checked { machine, assignment, given } = checked;
    let (sources, dir) = (given.sources(submission), BuildDir::new(machine)?);
    // Without these empty settings, rustfmt would look for settings in the folders above.
    dir.write("rustfmt.toml", "")?;
    let mut settings = given.files().filter(|(path, _)| path.ends_with("rustfmt.toml"));
    settings.try_for_each(|(path, content)| dir.put(format!("{COPY}{path}"), content))?;
    let own = sources.code.iter().filter(|(_, source)| source.author == Author::Student);
    let own = BTreeMap::from_iter(own.map(|(path, source)| (path.as_str(), &source.original)));
    for (path, file) in &own {
        let starters = given.originals.get(*path).map_or("", |it| &it.text);
        dir.put(format!("{COPY}{path}"), attributes::without_added_skips(&file.text, starters))?;
        // Rustfmt follows each `mod` line, and takes every file that it is given for a crate's root.
        let outline = Outline::of(&file.text);
        for (_, files) in
            [true, false].iter().flat_map(|&is_root| outline.module_files(path, is_root))
        {
            if !files.iter().any(|it| {
                own.contains_key(it.as_str()) || it.starts_with(['.', '/']) || it.contains(':')
            }) {
                let _ = dir.put(format!("{COPY}{}", files[0]), "\n");
            }
        }
    }
    let options =
        ["--check", "--color=never", "--config=newline_style=Unix", "--edition", checked.edition()];
    let arguments = Vec::from_iter(
        options.map(String::from).into_iter().chain(own.keys().map(|it| format!("{COPY}{it}"))),
    );
    let tool =
        Tool { machine, program, limits: assignment.compile.limits, privilege: Privilege::None };
    let refusal = |text: String| Ok(Err(Fault::new(FaultKind::CompileError, text)));
    let output = match (!own.is_empty()).then(|| tool.run(&dir, &arguments)).transpose()? {
        None | Some(ToolResult::Exited { exit: Exit::Code(0), .. }) => return Ok(Ok(Vec::new())),
        Some(ToolResult::Exited { exit: Exit::Code(1), output, .. }) => output,
        Some(ToolResult::Exited { output, .. }) if output.contains("overflowed its stack") => {
            return refusal("The code nests too deep for rustfmt.".into());
        }
        Some(ToolResult::Exited { exit, .. }) => {
            return Err(Error::Machine(format!("rustfmt ended with {exit}")));
        }
        Some(ToolResult::OverLimit(how)) => {
            return refusal(format!("The code is over a limit. Rustfmt {how}."));
        }
    };
    let output = format!("\n{}", output.replace(NOT_RUSTFMT, "rustfmt"));
    let mut parts = output.split("\nDiff in ");
    let errors = parts.next().unwrap_or_default().trim().to_owned();
    let mut changes = Vec::from_iter(parts.filter_map(|part| change(part, &own)));
    changes.sort_by_key(|it| it.location.as_ref().map(|it| (it.file.clone(), it.position.line)));
    changes.dedup();
    if !changes.is_empty() {
        return Ok(Ok(changes));
    }
    let top = format!("{}/{COPY}", dir.top().canonicalize().unwrap_or_default().display());
    let said = own.iter().fold(errors, |said, (path, file)| {
        said.replace(&format!("{top}{path}"), &file.path.to_string_lossy())
    });
    if !said.contains("-->") && !said.contains("failed to resolve mod") {
        return Err(Error::Machine(format!("rustfmt failed: {}", shorten(&said, MAX_CHARS))));
    }
    refusal(format!(
        "Rustfmt can't read the code.\n{}",
        shorten(&said.replace(&top, ""), MAX_CHARS)
    ))
}

/// Reads what follows "Diff in ", which is `PATH:LINE:` and the lines around one change.
fn change(part: &str, own: &BTreeMap<&str, &SourceFile>) -> Option<Message> {
    let (place, lines) = part.split_once('\n')?;
    let (path, line) = place.trim_end().trim_end_matches(':').rsplit_once(':')?;
    let path = path.replace('\\', "/");
    let file =
        path.match_indices(COPY).find_map(|(start, _)| own.get(&path[start + COPY.len()..]))?;
    let context = lines.lines().take_while(|it| it.starts_with(' ')).count();
    let position = Position { line: line.parse::<usize>().ok()? + context, column: 1 };
    let text = format!(
        "Diff in {}:{line}:\n{}",
        file.path.display(),
        shorten(lines.trim_end(), MAX_CHARS)
    );
    Some(Message { text, location: Some(file.locate(position)) })
}
