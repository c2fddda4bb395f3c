//! Keeps a file of an assignment with its text, so that an error can point at the mistake in it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::Spanned;
use toml::de::{DeArray, DeString, DeTable, DeValue};

use crate::model::error::{Error, Excerpt, Mistake, Problem, Result};
use crate::model::position::Position;
use crate::model::units::Bytes;
use crate::os::{files, paths};

pub(super) const MAX_BYTES: Bytes = Bytes::mib(16);

/// Hints about hard-to-see characters in text pasted from a web page or a word processor.
const PASTE_HINTS: [(&[char], &str); 3] = [
    (&['“', '”', '‘', '’'], "this line has curly quotes; TOML needs straight ones"),
    (
        &['\u{a0}', '\u{200b}'],
        "this line has a no-break or zero-width space; retype it with plain ones",
    ),
    (&['`'], "if this is a Markdown fence, remove it"),
];

pub struct AssignmentFile {
    path: PathBuf,
    text: String,
    /// Whether errors may quote the text. A secret test file may be quoted only to staff.
    quotable: bool,
}

/// A place in one of an assignment's files.
#[derive(Clone)]
pub struct Origin {
    file: Arc<AssignmentFile>,
    span: Range<usize>,
}

/// The `version` key. A file without one is in version 1.
#[derive(Clone, Default)]
pub struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(1)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            1 => Ok(Self),
            _ => Err(serde::de::Error::custom(
                "this grader reads version 1; a later version needs a newer grader",
            )),
        }
    }
}

impl AssignmentFile {
    /// Wraps `text`, which is the whole file at `path` or the start of that file.
    pub fn of(path: &Path, text: &str) -> Self {
        Self { path: path.to_owned(), text: text.to_owned(), quotable: true }
    }

    pub fn read(path: &Path, quotable: bool) -> Result<Arc<Self>> {
        let path = paths::tidy(path);
        let text = files::read_text(&path, MAX_BYTES)?;
        Ok(Arc::new(Self { text, path, quotable }))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// Returns the keys of the file's top level.
    pub fn keys(&self) -> Result<Vec<Spanned<DeString<'_>>>> {
        let table = DeTable::parse(&self.text).map_err(|error| self.explain(&error))?;
        Ok(table.get_ref().keys().cloned().collect())
    }

    /// Parses all but the list under `key`, and returns that list's entries for [`Self::parse_entry`].
    pub fn parse_around<T: DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<(T, Vec<Spanned<DeValue<'_>>>)> {
        let mut table = DeTable::parse(&self.text).map_err(|error| self.explain(&error))?;
        let entries = match table.get_mut().get_mut(key).map(Spanned::get_mut) {
            Some(DeValue::Array(entries)) => {
                Vec::from_iter(std::mem::replace(entries, DeArray::new()))
            }
            _ => Vec::new(),
        };
        let rest =
            T::deserialize(table.into_deserializer()).map_err(|error| self.explain(&error))?;
        Ok((rest, entries))
    }

    pub fn parse_entry<T: DeserializeOwned>(&self, entry: Spanned<DeValue>) -> Result<T> {
        T::deserialize(entry.into_deserializer()).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        let message = error.message().trim_end();
        // These two messages quote only keys. Other messages may quote a secret value.
        let about_keys =
            ["unknown field", "missing field"].iter().any(|start| message.starts_with(start));
        let line = Position::of(&self.text, span.start).line;
        let line = self.text.lines().nth(line - 1).unwrap_or_default();
        let mut problem = match (about_keys, self.quotable) {
            (true, _) => Problem::new(span, message.replacen("field", "key", 1)),
            (false, true) => Problem::new(span, message),
            (false, false) => Problem::new(span, "this is not what a test file can hold"),
        };
        if let Some((_, help)) = PASTE_HINTS.iter().find(|(signs, _)| line.contains(*signs)) {
            problem = problem.help(*help);
        }
        if self.quotable && message.ends_with("expected a string") {
            problem =
                problem.help(r#"write it in quotes, with any unit: "1.5", "3s", "512MiB", "50%""#);
        }
        self.mistake(problem)
    }

    pub fn mistake(&self, problem: Problem) -> Error {
        let span = self.text.floor_char_boundary(problem.span.start)
            ..self.text.ceil_char_boundary(problem.span.end);
        let Position { line, column } = Position::of(&self.text, span.start);
        Error::Mistake(Box::new(Mistake {
            message: problem.message,
            help: problem.help,
            path: self.path.clone(),
            line,
            column,
            excerpt: self.quotable.then(|| Excerpt { text: self.text.clone(), span }),
        }))
    }

    /// Reports a problem whose span is relative to the value of `string`.
    pub fn mistake_in(&self, string: &Spanned<String>, problem: Problem) -> Error {
        let place = |offset| self.offset_in(string, offset);
        let span = place(problem.span.start)..place(problem.span.end);
        self.mistake(Problem { span, ..problem })
    }

    /// Maps byte `offset` in a string's value to the file, allowing for quotes and escapes.
    fn offset_in(&self, string: &Spanned<String>, offset: usize) -> usize {
        let written = &self.text[string.span()];
        let is_long = written.starts_with("'''") || written.starts_with("\"\"\"");
        let mut at = if is_long { 3 + usize::from(written[3..].starts_with('\n')) } else { 1 };
        for (_, character) in
            string.get_ref().char_indices().take_while(|(index, _)| *index < offset)
        {
            let rest = written.get(at..).unwrap_or_default();
            at += match rest.as_bytes() {
                _ if written.starts_with('\'') => character.len_utf8(),
                [b'\\', b'x', ..] => 4,
                [b'\\', b'u', ..] => 6,
                [b'\\', b'U', ..] => 10,
                [b'\\', b'\n' | b' ', ..] => {
                    rest.len() - rest[1..].trim_start().len() + character.len_utf8()
                }
                [b'\\', ..] => 2,
                _ => character.len_utf8(),
            };
        }
        string.span().start + at.min(written.len())
    }

    pub fn origin(self: &Arc<Self>, span: Range<usize>) -> Origin {
        Origin { file: Arc::clone(self), span }
    }
}

impl Origin {
    pub fn mistake(&self, message: impl Into<String>) -> Error {
        self.file.mistake(Problem::new(self.span.clone(), message))
    }

    pub fn help(&self, message: impl Into<String>, help: impl Into<String>) -> Error {
        self.file.mistake(Problem::new(self.span.clone(), message).help(help))
    }

    pub(super) fn lacking_feature(&self) -> Error {
        self.help(
            "this copy of the grader was built without packages and programs",
            "ask for a handout with this assignment, or take `only-calls` out of the default features in grader/Cargo.toml",
        )
    }

    /// Formats the place as `path:line`.
    pub fn place(&self) -> String {
        let line = Position::of(&self.file.text, self.span.start).line;
        format!("{}:{line}", self.file.path.display())
    }
}

#[cfg(feature = "staff")]
impl Origin {
    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}
