//! Finds and reads the one file that is graded.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::{Blame, Error, Result};
use super::text::{self, NotPlain, Position};
use super::tokens;
use super::units::Bytes;
use crate::os::paths;

pub const MOST_BYTES: Bytes = Bytes::mib(1);
const MOST_NESTING: usize = 256;
/// How much of a folder is searched.
const MOST_FOLDER_DEPTH: usize = 8;
const MOST_FOLDER_ENTRIES: usize = 50_000;

/// Read once, so that every stage sees the same text.
#[derive(PartialEq)]
pub struct Submission {
    /// As messages show it.
    pub path: PathBuf,
    pub text: String,
    /// It is shown if a test fails. See [`encoding_note`].
    pub encoding_note: Option<String>,
}

impl Submission {
    /// `path` is a source file of any name, or a folder with `file` somewhere in it.
    pub fn read(path: &Path, file: &str) -> Result<Self> {
        let path = if path.is_dir() { find(path, file)? } else { path.to_owned() };
        let bytes = text::read_bytes(&path, MOST_BYTES)?;
        let text = source_text(&bytes)
            .map_err(|why| Error::Unusable(format!("{} {why}", path.display())))?;
        Ok(Self { encoding_note: encoding_note(&bytes, &text), ..Self::new(path, text)? })
    }

    pub fn new(path: PathBuf, text: String) -> Result<Self> {
        let mut depth = 0_usize;
        for token in tokens::from(&text, 0) {
            depth = (depth + usize::from(token.opens())).saturating_sub(token.closes().into());
            if depth > MOST_NESTING {
                let line = Position::of(&text, token.start).line;
                return Err(Error::Unusable(format!(
                    "{}:{line}: brackets nest too deep here: the limit is {MOST_NESTING}",
                    path.display()
                )));
            }
        }
        Ok(Self { path, text, encoding_note: None })
    }

    /// Where `fn name` is first written.
    pub fn definition(&self, name: &str) -> Option<Position> {
        definition(&self.text, name)
    }

    /// The last function that begins before `position`.
    pub fn function_at(&self, position: Position) -> Option<String> {
        let words = tokens::from(&self.text[..position.offset(&self.text)], 0)
            .map(|token| &self.text[token.span()]);
        let (_, name) = words.fold(("", None), |(before, name), word| {
            (word, if before == "fn" && word != "(" { Some(word) } else { name })
        });
        name.map(str::to_owned)
    }

    /// The line at `position`, fit to be shown.
    pub fn line(&self, position: Position) -> String {
        text::shorten(
            self.text.lines().nth(position.line.saturating_sub(1)).unwrap_or_default().trim(),
            160,
        )
    }

    /// The place and its line, laid out as the compiler would.
    pub fn quote(&self, position: Position) -> String {
        let Position { line, column } = position;
        let margin = " ".repeat(line.to_string().len());
        format!(
            "{margin}--> {}:{line}:{column}\n{line} | {}",
            self.path.display(),
            self.line(position)
        )
    }
}

/// A source file's text. Saving a page that shows the source gives markup, which is refused.
pub fn source_text(bytes: &[u8]) -> std::result::Result<String, NotPlain> {
    let text = text::plain(bytes)?;
    let start = text::shorten(text.trim_start(), 20).to_lowercase();
    if ["<!doctype", "<html", "<?xml"].iter().any(|tag| start.starts_with(tag)) {
        return Err(NotPlain::Document("an HTML or XML document"));
    }
    Ok(text)
}

/// A few letters are too few to tell one old encoding from another. Where the `text` of `bytes` has
/// such letters outside its comments, this says which was assumed.
pub fn encoding_note(bytes: &[u8], text: &str) -> Option<String> {
    let has_letters =
        !text.is_ascii() && tokens::from(text, 0).any(|token| !text[token.span()].is_ascii());
    let encoding = has_letters.then(|| text::legacy_encoding(bytes))??;
    Some(format!(
        "the file isn't UTF-8 and was read as {encoding}, which may have changed letters in its code; save it as UTF-8"
    ))
}

/// By the text alone, so that it works on source that is far from compiling.
pub fn definition(text: &str, name: &str) -> Option<Position> {
    let is_definition = |&start: &usize| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        before.ends_with(char::is_whitespace)
            && before.trim_end().ends_with("fn")
            && after.trim_start().starts_with(['(', '<'])
    };
    text.match_indices(name)
        .map(|(start, _)| start)
        .find(is_definition)
        .map(|start| Position::of(text, start))
}

fn find(top: &Path, file: &str) -> Result<PathBuf> {
    let mut found = Vec::new();
    let mut folders = vec![(top.to_owned(), 0)];
    let mut seen = 0;
    while let Some((folder, depth)) = folders.pop() {
        let cannot_read = format!("can't read {}", folder.display());
        for entry in fs::read_dir(&folder).or_unusable(&cannot_read)? {
            let entry = entry.or_unusable(&cannot_read)?;
            // Links aren't followed: they could lead to the reference.
            let (kind, name, path) =
                (entry.file_type().or_unusable(&cannot_read)?, entry.file_name(), entry.path());
            let is_clutter = paths::is_hidden(&path) || name == "target" || name == "__MACOSX";
            if kind.is_file() && name.eq_ignore_ascii_case(file) {
                found.push(path);
            } else if kind.is_dir() && !is_clutter && depth < MOST_FOLDER_DEPTH {
                folders.push((path, depth + 1));
            }
            seen += 1;
            if seen > MOST_FOLDER_ENTRIES {
                return Err(Error::Unusable(format!(
                    "{} holds more than {MOST_FOLDER_ENTRIES} files; name {file} itself",
                    top.display()
                )));
            }
        }
    }
    found.sort();
    let Some((first, others)) = found.split_first() else {
        return Err(Error::Unusable(format!("there is no {file} in {}", top.display())));
    };
    for other in others {
        if text::read(other, MOST_BYTES)? != text::read(first, MOST_BYTES)? {
            return Err(Error::Unusable(format!(
                "{} and {} differ; name the one that you mean",
                first.display(),
                other.display()
            )));
        }
    }
    Ok(first.clone())
}
