//! Finds what a student's file may not have, by its tokens. The compiler's lint on `unsafe` doesn't
//! look into a macro that the tests expand, so it isn't enough.

use super::plan::Unit;
use super::sources::{Source, Sources};
use crate::compile::repair::{Cause, PlacedError};
use crate::compile::rounds::unsafe_at;
use crate::model::fault::{FaultKind, Message};
use crate::model::position::Position;
use crate::model::tokens;

/// Older editions allow these without the word `unsafe`.
const UNSAFE_WORDS: [&str; 4] = ["unsafe", "link_section", "no_mangle", "global_asm"];
/// The tests reach their assertions and their runner through these crates.
const RESERVED_CRATES: [&str; 3] = ["std", "core", "test"];
const MAX_FOUND: usize = 100;

pub struct Forbidden<'a> {
    pub unit: &'a Unit,
    pub sources: &'a Sources<'a>,
    pub allows_unsafe: bool,
}

impl Forbidden<'_> {
    /// `text` is that of `source` after repair.
    pub fn find(&self, source: &Source, text: &str) -> Vec<PlacedError<'static>> {
        let tokens = Vec::from_iter(tokens::from(text, 0));
        let words =
            Vec::from_iter(tokens.iter().map(|it| text[it.span()].trim_start_matches("r#")));
        let refuse = |offset, why: String| {
            let message = Message::quoting(why, &source.original, Some(Position::of(text, offset)));
            PlacedError::at(offset, Cause { kind: FaultKind::CompileError, message })
        };
        let is_taken =
            |name: &str| RESERVED_CRATES.contains(&name) || self.unit.externs.contains_key(name);
        let check = |(index, token): (usize, &tokens::Token)| match words[index..] {
            [word, ..] if !self.allows_unsafe && UNSAFE_WORDS.contains(&word) => {
                Some(unsafe_at(token.start, text, &source.original))
            }
            ["extern", "crate", real, "as", name, ..] if real != name && is_taken(name) => {
                Some(refuse(
                    token.start,
                    format!("The tests need the crate `{name}`, so no other may take its name."),
                ))
            }
            ["no_std", ..] if !self.sources.is_no_std => {
                Some(refuse(token.start, "The tests need `std`, so `no_std` isn't allowed.".into()))
            }
            _ => None,
        };
        let mut found = Vec::from_iter(tokens.iter().enumerate().filter_map(check).take(MAX_FOUND));
        found.extend(self.unchecked_code(&words).map(|index| {
            refuse(
                tokens[index].start,
                "Code can be checked only in a `.rs` file, and this could include another kind."
                    .into(),
            )
        }));
        found
    }

    /// Finds an `include!` or a `#[path]`, if the student has a data file with `unsafe` in it.
    fn unchecked_code(&self, words: &[&str]) -> Option<usize> {
        let index = (0..words.len())
            .find(|&it| matches!(words[it..], ["include", ..] | ["path", "=", ..]))?;
        let has_unsafe = |content: &[u8]| {
            UNSAFE_WORDS.iter().any(|it| String::from_utf8_lossy(content).contains(it))
        };
        let mut own =
            self.sources.students_data.iter().filter_map(|path| self.sources.data.get(path));
        (!self.allows_unsafe && own.any(|content| has_unsafe(content))).then_some(index)
    }
}
