//! The mutants of a source file, as cargo-mutants lists them.

use std::ops::Range;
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
    /// Empty outside any.
    pub function: String,
    /// The whole file.
    pub text: String,
    pub line: usize,
    /// The lines that change, on one line. With `now` this names a mutant, wherever edits move it.
    pub was: String,
    pub now: String,
}

#[derive(Deserialize)]
struct Listed {
    function: Option<Function>,
    span: Span,
    replacement: String,
}

#[derive(Deserialize)]
struct Function {
    function_name: String,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

pub fn of(source: &str, scratch: &Scratch) -> Result<Vec<Mutant>> {
    let folder = scratch.folder()?;
    files::put(&folder.path().join("Cargo.toml"), MANIFEST)?;
    files::put(&folder.path().join("src/lib.rs"), source)?;
    let mut command = Command::new("cargo");
    command.args(["mutants", "--list", "--json", "--dir"]).arg(folder.path()).stdin(Stdio::null());
    let output = command.output().or_machine("can't run cargo, for cargo-mutants")?;
    interrupt::check()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Machine(if said.contains("no such command") {
            format!("an audit needs cargo-mutants\n{INSTALL}")
        } else {
            format!("cargo-mutants failed: {}", shorten(said.trim(), 2000))
        }));
    }
    let mut listed: Vec<Listed> = serde_json::from_slice(&output.stdout)
        .or_machine("can't read what cargo-mutants listed")?;
    listed.sort_by_key(|listed| listed.span.start);
    Ok(listed.into_iter().map(|listed| listed.apply(source)).collect())
}

impl Listed {
    fn apply(self, source: &str) -> Mutant {
        let Range { start, end } = self.span.start.offset(source)..self.span.end.offset(source);
        let (before, after) = (&source[..start], &source[end..]);
        // Without it, `a+*b` could become `a/*b`.
        let gap = if after.starts_with(|c: char| c.is_ascii_punctuation())
            && self.replacement.ends_with(|c: char| "+-*/%&|^<>=".contains(c))
        {
            " "
        } else {
            ""
        };
        let in_line = |middle: &str| {
            let line = [
                before.rsplit('\n').next().unwrap_or_default(),
                middle,
                after.split('\n').next().unwrap_or_default(),
            ]
            .concat();
            shorten(&Vec::from_iter(line.split_whitespace()).join(" "), 200)
        };
        Mutant {
            function: self.function.map(|it| it.function_name).unwrap_or_default(),
            text: [before, &self.replacement, gap, after].concat(),
            line: self.span.start.line,
            was: in_line(&source[start..end]),
            now: in_line(&self.replacement),
        }
    }
}
