//! Asks cargo-mutants for the mutants of a source file: copies that each have one small change.

use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::model::error::{Blame, Error, Result};
use crate::model::position::Position;
use crate::model::text::shorten;
use crate::os::scratch::Scratch;
use crate::os::{files, interrupt};

const MANIFEST: &str =
    "[package]\nname = \"reference\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[workspace]\n";
const INSTALL: &str = "Install it with `cargo install --locked cargo-mutants`.";

pub struct Mutant {
    /// The name of the changed file in the assignment.
    pub file: String,
    /// The name of the changed function. It is empty if the change is outside every function.
    pub function: String,
    /// The whole file after the change.
    pub text: String,
    pub line: usize,
    /// The changed lines before the change, joined into one line. Together with `now`, they
    /// identify the mutant even after edits have moved it.
    pub was: String,
    pub now: String,
}

#[derive(Deserialize)]
struct ListedMutant {
    function: Option<ListedFunction>,
    span: ListedSpan,
    replacement: String,
}

#[derive(Deserialize)]
struct ListedFunction {
    function_name: String,
}

#[derive(Deserialize)]
struct ListedSpan {
    start: Position,
    end: Position,
}

pub fn of(file: &str, source: &str, scratch: &Scratch) -> Result<Vec<Mutant>> {
    let folder = scratch.folder()?;
    files::put(&folder.path().join("Cargo.toml"), MANIFEST)?;
    files::put(&folder.path().join("src/lib.rs"), source)?;
    let mut command = Command::new("cargo");
    command.args(["mutants", "--list", "--json", "--dir"]).arg(folder.path()).stdin(Stdio::null());
    let output = command.output().or_machine("can't run cargo, for cargo-mutants")?;
    interrupt::check()?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Machine(if stderr.contains("no such command") {
            format!("an audit needs cargo-mutants\n{INSTALL}")
        } else {
            format!("cargo-mutants failed: {}", shorten(stderr.trim(), 2000))
        }));
    }
    let mut listed: Vec<ListedMutant> = serde_json::from_slice(&output.stdout)
        .or_machine("can't read what cargo-mutants listed")?;
    listed.sort_by_key(|listed| listed.span.start);
    Ok(listed.into_iter().map(|listed| listed.apply(file, source)).collect())
}

impl ListedMutant {
    fn apply(self, file: &str, source: &str) -> Mutant {
        let (start, end) = (self.span.start.offset(source), self.span.end.offset(source));
        let (before, after) = (&source[..start], &source[end..]);
        // Without a space, `a+*b` could become `a/*b`, which opens a comment.
        let needs_space = after.starts_with(|c: char| c.is_ascii_punctuation())
            && self.replacement.ends_with(|c: char| "+-*/%&|^<>=".contains(c));
        let gap = if needs_space { " " } else { "" };
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        let line_end = after.split('\n').next().unwrap_or_default();
        let in_line = |middle: &str| {
            let line = [line_start, middle, line_end].concat();
            shorten(&Vec::from_iter(line.split_whitespace()).join(" "), 200)
        };
        Mutant {
            file: file.into(),
            function: self.function.map(|it| it.function_name).unwrap_or_default(),
            text: [before, &self.replacement, gap, after].concat(),
            line: self.span.start.line,
            was: in_line(&source[start..end]),
            now: in_line(&self.replacement),
        }
    }
}
