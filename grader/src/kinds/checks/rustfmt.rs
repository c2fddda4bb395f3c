//! Has rustfmt say what it would change in the student's files.

use std::collections::BTreeMap;
use std::path::Path;

use super::attributes;
use super::package::{CheckedPackage, Review};
use crate::compile::BuildDir;
use crate::compile::package::{Author, Sources};
use crate::compile::tool::{Limit, Privilege, Tool, ToolResult};
use crate::kinds::given::outline::Outline;
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::position::Position;
use crate::model::submission::{SourceFile, Submission};
use crate::model::text::shorten;
use crate::os::process::Exit;

const COPY: &str = "package/";
const MAX_CHARS: usize = 2000;

/// The student's files, by their paths.
type OwnFiles<'a> = BTreeMap<&'a str, &'a SourceFile>;

/// Each finding is a change as rustfmt shows it.
pub fn review(package: &CheckedPackage, submission: &Submission, program: &Path) -> Result<Review> {
    let CheckedPackage { machine, assignment, given } = package;
    let (sources, dir) = (given.sources(submission), BuildDir::new(machine)?);
    let own = lay_out(package, &sources, &dir)?;
    let options =
        ["--check", "--color=never", "--config=newline_style=Unix", "--edition", package.edition()];
    let arguments = Vec::from_iter(
        options.map(String::from).into_iter().chain(own.keys().map(|it| format!("{COPY}{it}"))),
    );
    let tool =
        Tool { machine, program, limits: assignment.compile.limits, privilege: Privilege::None };
    match (!own.is_empty()).then(|| tool.run(&dir, &arguments)).transpose()? {
        None | Some(ToolResult::Exited { exit: Exit::Code(0), .. }) => {
            Ok(Review::Findings(Vec::new()))
        }
        Some(ToolResult::Exited { exit: Exit::Code(1), output, .. }) => read(&output, &own, &dir),
        Some(ToolResult::OverLimit(Limit::Stack)) => {
            refusal("The code nests too deep for rustfmt.".into())
        }
        Some(ToolResult::Exited { exit, .. }) => {
            Err(Error::Machine(format!("rustfmt ended with {exit}")))
        }
        Some(ToolResult::OverLimit(how)) => {
            refusal(format!("The code is over a limit. Rustfmt {how}."))
        }
    }
}

fn refusal(text: String) -> Result<Review> {
    Ok(Review::Refusal(Fault::new(FaultKind::CompileError, text)))
}

/// Writes the student's files and the package's settings to `dir`.
fn lay_out<'a>(
    package: &CheckedPackage,
    sources: &'a Sources,
    dir: &BuildDir,
) -> Result<OwnFiles<'a>> {
    // Without these empty settings, rustfmt would look for settings in the folders above.
    dir.write("rustfmt.toml", "")?;
    let mut settings = package.given.files().filter(|(path, _)| path.ends_with("rustfmt.toml"));
    settings.try_for_each(|(path, content)| dir.put(format!("{COPY}{path}"), content))?;
    let own = sources.code.iter().filter(|(_, source)| source.author == Author::Student);
    let own = BTreeMap::from_iter(own.map(|(path, source)| (path.as_str(), &source.original)));
    for (path, file) in &own {
        let text = attributes::without_added_skips(&file.text, package.starters(path)).text;
        dir.put(format!("{COPY}{path}"), text)?;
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
    Ok(own)
}

/// Reads the `output` of a rustfmt that has found a change or an error.
fn read(output: &str, own: &OwnFiles, dir: &BuildDir) -> Result<Review> {
    let output = format!("\n{output}");
    let mut parts = output.split("\nDiff in ");
    let errors = parts.next().unwrap_or_default().trim().to_owned();
    let mut changes = Vec::from_iter(parts.filter_map(|part| change(part, own)));
    changes.sort_by_key(|it| it.location.as_ref().map(|it| (it.file.clone(), it.position.line)));
    changes.dedup();
    if !changes.is_empty() {
        return Ok(Review::Findings(changes));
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
fn change(part: &str, own: &OwnFiles) -> Option<Message> {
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
