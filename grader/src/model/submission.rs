//! A submission: the files that a student handed in. One file is the simplest case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::digest::Digest;
use super::error::{Error, Result};
use super::position::{Location, Position, SourceLine};
use super::text::{self, NotPlain};
use super::tokens;
use super::units::Bytes;

pub const MAX_FILE_BYTES: Bytes = Bytes::mib(1);
const MAX_NESTING: usize = 256;

/// A tree of source files. They are read once, so that every stage sees the same text.
#[derive(Clone)]
pub struct Submission {
    /// Reports call the submission by this path.
    path: PathBuf,
    /// Each file is listed under its path in the assignment, with `/` between the parts.
    files: BTreeMap<String, SourceFile>,
    is_package: bool,
    /// What the reader should know of how the files were found, such as that one was left out.
    pub notes: Vec<String>,
}

impl Submission {
    /// Makes a submission whose only `file` is the one that the assignment calls `name`.
    pub fn of_one(name: &str, file: SourceFile) -> Self {
        let (path, files) = (file.path.clone(), [(name.to_owned(), file)].into());
        Self { path, files, is_package: false, notes: Vec::new() }
    }

    /// Makes a submission of the files of a package that were handed in, by their names in it.
    pub fn of_package(path: PathBuf, files: BTreeMap<String, SourceFile>) -> Self {
        Self { path, files, is_package: true, notes: Vec::new() }
    }

    pub fn by_name(&self) -> &BTreeMap<String, SourceFile> {
        &self.files
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.values()
    }

    /// Returns the file that the assignment calls `name`.
    pub fn file(&self, name: &str) -> Result<&SourceFile> {
        let absent = || Error::Unusable(format!("there is no {name} in {}", self.path.display()));
        self.files.get(name).ok_or_else(absent)
    }

    /// A one-file assignment takes a file of any name, so there the name doesn't count.
    pub fn digest(&self) -> Digest {
        let names = self.files.keys().filter(|_| self.is_package);
        let parts = self.files().map(|file| &file.text).chain(names);
        Digest::of(&Vec::from_iter(parts.map(String::as_str)))
    }
}

#[derive(Clone)]
pub struct SourceFile {
    /// Messages call the file by this path.
    pub path: PathBuf,
    pub text: String,
    /// The note from [`encoding_note`], which is shown if a test fails.
    pub encoding_note: Option<String>,
}

impl SourceFile {
    pub fn decode(path: PathBuf, bytes: &[u8]) -> Result<Self> {
        let text = source_text(bytes)
            .map_err(|why| Error::Unusable(format!("{} {why}", path.display())))?;
        Ok(Self { encoding_note: encoding_note(bytes, &text), ..Self::new(path, text)? })
    }

    /// Refuses brackets that nest so deep that they could overflow a parser's stack.
    pub fn new(path: PathBuf, text: String) -> Result<Self> {
        let mut depth = 0_usize;
        for token in tokens::from(&text, 0) {
            depth = (depth + usize::from(token.opens())).saturating_sub(token.closes().into());
            if depth > MAX_NESTING {
                let line = Position::of(&text, token.start).line;
                return Err(Error::Unusable(format!(
                    "{}:{line}: brackets nest too deep here: the limit is {MAX_NESTING}",
                    path.display()
                )));
            }
        }
        Ok(Self { path, text, encoding_note: None })
    }

    /// Finds the first place where `fn name` is written.
    pub fn definition(&self, name: &str) -> Option<Position> {
        definition(&self.text, name)
    }

    /// Returns the name of the last function that begins before `position`.
    pub fn function_at(&self, position: Position) -> Option<String> {
        let before = &self.text[..position.offset(&self.text)];
        let words = Vec::from_iter(tokens::from(before, 0).map(|token| &before[token.span()]));
        let last = words.windows(2).rfind(|pair| pair[0] == "fn" && pair[1] != "(")?;
        Some(last[1].to_owned())
    }

    pub fn locate(&self, position: Position) -> Location {
        Location { file: self.path.to_string_lossy().into_owned(), position }
    }

    pub fn source_line(&self, position: Position) -> SourceLine {
        SourceLine {
            file: self.path.to_string_lossy().into_owned(),
            line: position.line,
            column: position.column,
            code: self.line(position),
            function: self.function_at(position),
        }
    }

    /// Returns the line at `position`, trimmed and shortened for display.
    pub fn line(&self, position: Position) -> String {
        let line = self.text.lines().nth(position.line.saturating_sub(1)).unwrap_or_default();
        text::shorten(line.trim(), 160)
    }

    /// Formats the place and its line as the compiler would.
    pub fn quote(&self, position: Position) -> String {
        let Position { line, column } = position;
        let margin = " ".repeat(line.to_string().len());
        let code = self.line(position);
        format!("{margin}--> {}:{line}:{column}\n{line} | {code}", self.path.display())
    }
}

/// Decodes a source file. It refuses markup, which students get by saving the source's web page.
pub fn source_text(bytes: &[u8]) -> Result<String, NotPlain> {
    let text = text::plain(bytes)?;
    let start = text::shorten(text.trim_start(), 20).to_lowercase();
    if ["<!doctype", "<html", "<?xml"].iter().any(|tag| start.starts_with(tag)) {
        return Err(NotPlain::Document("an HTML or XML document"));
    }
    Ok(text)
}

/// Returns a note on which legacy encoding was assumed for `bytes`, if their `text` has non-ASCII
/// letters outside its comments. The guess may be wrong, because a few letters are too few to tell
/// such encodings apart.
pub fn encoding_note(bytes: &[u8], text: &str) -> Option<String> {
    let has_letters =
        !text.is_ascii() && tokens::from(text, 0).any(|token| !text[token.span()].is_ascii());
    let encoding = has_letters.then(|| text::legacy_encoding(bytes))??;
    Some(format!(
        "the file isn't UTF-8 and was read as {encoding}, which may have changed letters in its code; save it as UTF-8"
    ))
}

/// Finds `fn name` by a text search, which works even on source that is far from compiling.
pub fn definition(text: &str, name: &str) -> Option<Position> {
    let is_definition = |&start: &usize| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        before.ends_with(char::is_whitespace)
            && before.trim_end().ends_with("fn")
            && after.trim_start().starts_with(['(', '<'])
    };
    let start = text.match_indices(name).map(|(start, _)| start).find(is_definition)?;
    Some(Position::of(text, start))
}
