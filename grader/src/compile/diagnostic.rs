//! The compiler's messages, as `--error-format=json` gives them.

use std::collections::HashSet;

use serde::Deserialize;

use super::names::{self, MARKER};
use crate::model::position::Position;

pub const UNSAFE_CODE: &str = "unsafe_code";
pub const CAPITALISED_VARIABLE: &str = "non_snake_case";
const ALLOW_UNDER_FORBID: &str = "E0453";

#[derive(Clone, Deserialize)]
pub struct Diagnostic {
    pub message: String,
    pub(super) level: String,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
    #[serde(default, deserialize_with = "or_empty")]
    pub rendered: String,
}

#[derive(Clone, Deserialize)]
struct Code {
    code: String,
}

#[derive(Clone, Deserialize)]
pub struct Span {
    pub file_name: String,
    #[serde(rename = "byte_start")]
    pub offset: usize,
    #[serde(rename = "byte_end")]
    end: usize,
    #[serde(rename = "line_start")]
    pub line: usize,
    #[serde(rename = "column_start")]
    column: usize,
    is_primary: bool,
    label: Option<String>,
    suggested_replacement: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Clone, Deserialize)]
struct Expansion {
    span: Span,
    macro_decl_name: String,
}

fn or_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub fn all(messages: &str) -> impl Iterator<Item = Diagnostic> {
    let read = |line: &str| {
        // A recursive macro nests its spans as deep as the compiler lets it.
        let mut deserializer = serde_json::Deserializer::from_str(line);
        deserializer.disable_recursion_limit();
        Diagnostic::deserialize(&mut deserializer).ok()
    };
    messages.lines().filter_map(read)
}

/// The messages of one run of the compiler, sorted by what the grader does about them.
#[derive(Default)]
pub struct Messages {
    /// Uses of items that repair removed count as errors. They come first, as they cause others.
    pub errors: Vec<Diagnostic>,
    /// These lints are errors, by default or by the student's own choice.
    pub denied: Vec<Diagnostic>,
    /// These are the warnings that the grader asked the compiler for.
    pub warnings: Vec<Diagnostic>,
}

pub fn parse(text: &str) -> Messages {
    let (mut messages, diagnostics) = (Messages::default(), Vec::from_iter(all(text)));
    // A few lints have an error code, and only their first message says that they are lints.
    let lints = diagnostics.iter().filter(|it| it.lint().is_some() || it.names_its_level());
    let lints: HashSet<_> = lints.filter_map(|it| Some(it.code.clone()?.code)).collect();
    for diagnostic in diagnostics {
        let code = diagnostic.code.as_ref();
        let is_lint =
            code.is_some_and(|it| lints.contains(&it.code) || it.code == ALLOW_UNDER_FORBID);
        let list = match diagnostic.level.as_str() {
            _ if diagnostic.has_code(&["deprecated"]) && diagnostic.is_about_placeholder() => {
                &mut messages.errors
            }
            "error" if diagnostic.message.starts_with("aborting due to") => continue,
            // Only this lint stops the evaluation of an endless constant, so it stays an error.
            "error" if is_lint && !diagnostic.has_code(&["long_running_const_eval"]) => {
                &mut messages.denied
            }
            "error" => &mut messages.errors,
            _ if diagnostic.has_code(&[UNSAFE_CODE, CAPITALISED_VARIABLE]) => {
                &mut messages.warnings
            }
            _ => continue,
        };
        list.push(diagnostic);
    }
    messages.errors.sort_by_key(|error| !error.is_about_placeholder());
    messages
}

impl Span {
    pub fn position(&self) -> Position {
        Position { line: self.line, column: self.column }
    }

    /// Yields this span and the macro calls around it, innermost first, if their files are wanted.
    fn expansions(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &Self> {
        let chain = std::iter::successors(Some(self), |span| Some(&span.expansion.as_ref()?.span));
        // What a file includes has places of its own.
        let is_include = |span: &&Self| {
            span.expansion.as_ref().is_some_and(|it| it.macro_decl_name.ends_with("include!"))
        };
        let depth =
            chain.clone().position(|span| is_include(&span)).map_or(usize::MAX, |it| it + 1);
        chain.take(depth).filter(move |span| is_wanted(&span.file_name))
    }
}

impl Diagnostic {
    /// Returns the name of the lint, such as `clippy::needless_return`, if this is a lint.
    pub fn lint(&self) -> Option<&str> {
        self.code.as_ref().map(|code| code.code.as_str()).filter(|code| !code.starts_with('E'))
    }

    fn names_its_level(&self) -> bool {
        self.is_on_by_default()
            || self.children.iter().any(|it| it.message == "the lint level is defined here")
    }

    /// Whether this is the first message of a lint whose level the source didn't set.
    pub fn is_on_by_default(&self) -> bool {
        self.children.iter().any(|note| note.message.ends_with("on by default"))
    }

    pub fn has_code(&self, codes: &[&str]) -> bool {
        self.code.as_ref().is_some_and(|code| codes.contains(&code.code.as_str()))
    }

    pub fn is_about_placeholder(&self) -> bool {
        self.names().iter().any(|name| name.starts_with(MARKER))
    }

    /// Whether the compiler couldn't open `std` or the harness, as when short of memory or files.
    pub fn is_about_loading_std(&self) -> bool {
        let is_ours = |name: &&str| {
            ["std", "core", "alloc", names::RUNTIME, names::HARNESS, names::GENERICS].contains(name)
        };
        self.is_about_loading_a_crate() && self.names().iter().any(is_ours)
    }

    pub fn is_about_loading_a_crate(&self) -> bool {
        self.has_code(&["E0460", "E0463", "E0514", "E0786"])
            || self.code.is_none()
                && ["only metadata stub found", "extern location for"]
                    .iter()
                    .any(|it| self.message.starts_with(it))
    }

    /// Whether the message points at no source line, as when the linker fails or the disk is full.
    pub fn is_unplaced(&self) -> bool {
        self.spans.is_empty() && self.children.iter().all(Self::is_unplaced)
    }

    /// Returns a line of the message that proves that the submission caused the error, such as an
    /// undefined symbol. Without such a line, an error with no source line may be the machine's.
    pub fn line_that_blames_submission(&self) -> Option<&str> {
        const SIGNS: [&str; 9] = [
            "undefined symbol",
            "undefined reference",
            "unresolved external",
            "duplicate symbol",
            "unable to find library",
            "cannot find -l",
            "too big for the target",
            "<inline asm>",
            "overflow",
        ];
        self.rendered.lines().find(|line| SIGNS.iter().any(|sign| line.contains(sign)))
    }

    /// Returns the place in `file` that the message marks as the mistake.
    pub fn place_in(&self, file: &str) -> Option<&Span> {
        let primary = self.spans.iter().filter(|span| span.is_primary);
        primary.filter_map(|span| span.expansions(|name| name == file).last()).next()
    }

    /// Returns every place in `file` that the message points at, with those of its notes last.
    pub fn places_in(&self, file: &str) -> Vec<&Span> {
        self.places_where(|name| name == file)
    }

    /// Returns the marked place if its file is wanted, or else any other such place.
    pub fn place_where(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&Span> {
        let mut primary = self.spans.iter().filter(|span| span.is_primary);
        primary
            .find_map(|span| span.expansions(&is_wanted).last())
            .or_else(|| self.places_where(&is_wanted).first().copied())
    }

    /// For an error inside a macro, a place is the macro's call.
    pub fn places_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&Span> {
        let spans = self.spans.iter().chain(self.children.iter().flat_map(|child| &child.spans));
        spans.filter_map(|span| span.expansions(&is_wanted).last()).collect()
    }

    /// Returns the declaration of each item that an `impl` block lacks, on one line and with no body.
    /// The compiler suggests those of another crate's trait, and points at those of its own.
    pub fn missing_items(&self, text_of: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let declared = self
            .spans
            .iter()
            .filter(|it| it.label.as_ref().is_some_and(|it| it.ends_with("from trait")));
        let declared = declared
            .filter_map(|it| Some(text_of(&it.file_name)?.get(it.offset..it.end)?.to_owned()));
        let suggested = self
            .children
            .iter()
            .flat_map(|it| &it.spans)
            .filter_map(|it| it.suggested_replacement.clone());
        let on_one_line = |text: String| {
            let code = text.trim().trim_end_matches("{ todo!() }").trim_end_matches(';');
            let lines = code.lines().map(|line| line.split("//").next().unwrap_or(line));
            Vec::from_iter(lines).join(" ")
        };
        declared.chain(suggested).map(on_one_line).collect()
    }

    pub fn code(&self) -> Option<&str> {
        self.code.as_ref().map(|code| code.code.as_str())
    }

    /// Returns the names that the message quotes in backticks. For two errors the notes are read
    /// too, since only they say which type lacks a trait, or which methods clash.
    pub fn names(&self) -> Vec<&str> {
        let notes = self.children.iter().filter(|_| self.has_code(&["E0277", "E0034"]));
        let quoted = [self]
            .into_iter()
            .chain(notes)
            .flat_map(|part| part.message.split('`').skip(1).step_by(2));
        quoted.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
    }

    /// Divides the compiler's text so that each part is about one file.
    pub(super) fn parts(&self) -> Vec<String> {
        let mut parts = vec![String::new()];
        for line in
            self.rendered.trim_end().lines().filter(|line| !line.contains("-Z macro-backtrace"))
        {
            if line.starts_with(char::is_alphabetic) || line.trim_start().starts_with([':', '=']) {
                parts.push(String::new());
            }
            parts.last_mut().into_iter().for_each(|part| part.extend([line, "\n"]));
        }
        parts
    }

    /// Returns the compiler's text without the parts about `file`.
    pub fn without(&self, file: &str) -> String {
        self.parts().into_iter().filter(|part| !part.contains(file)).collect()
    }

    /// Returns the first place in the submission that the compiler's text points at with an arrow.
    pub(super) fn shown_position(&self) -> Option<Position> {
        let spans = [self].into_iter().chain(&self.children).flat_map(|part| &part.spans);
        let mut primary = spans.filter(|span| span.is_primary);
        primary
            .find_map(|span| span.expansions(|file| file == names::SUBMISSION).next())
            .map(Span::position)
    }
}
