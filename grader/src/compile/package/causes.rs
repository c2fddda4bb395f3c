//! Turns the compiler's errors in a package into the causes that a student is shown.

use super::plan::Unit;
use super::quotation;
use super::sources::{Author, Source, Sources};
use crate::compile::diagnostic::{Diagnostic, Span};
use crate::compile::message;
use crate::compile::names::MARKER;
use crate::compile::repair::Cause;
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::text::shorten;

/// In the staff's code, these errors mean that the submission lacks something, or keeps it private.
const MISSING: [&str; 18] = [
    "E0405", "E0407", "E0412", "E0422", "E0423", "E0425", "E0432", "E0433", "E0451", "E0531",
    "E0560", "E0576", "E0583", "E0599", "E0603", "E0609", "E0616", "E0624",
];
/// In the staff's code, these errors mean that an item of the submission has other types or bounds.
const WRONG_SIGNATURE: [&str; 20] = [
    "E0023", "E0046", "E0050", "E0053", "E0057", "E0061", "E0063", "E0107", "E0185", "E0186",
    "E0271", "E0277", "E0308", "E0369", "E0593", "E0600", "E0608", "E0614", "E0618", "E0631",
];
const MAX_MESSAGES: usize = 3;
/// The error that a program has no `main`.
pub const NO_MAIN: &str = "E0601";

/// An item that repair has stubbed or removed.
#[derive(Clone)]
pub struct Removal {
    /// A stub panics with this message, and a placeholder's warning has it.
    pub marker: String,
    pub path: String,
    pub names: Vec<String>,
    pub is_stub: bool,
    pub causes: Vec<Cause>,
}

impl Removal {
    /// Returns the fault of a test that meets this item.
    pub fn fault(&self, sources: &Sources) -> Fault {
        let kind = self.causes.first().map_or(FaultKind::CompileError, |cause| cause.kind);
        let messages =
            self.causes.iter().take(MAX_MESSAGES).map(|cause| cause.message.clone()).collect();
        let is_students = sources.code[&self.path].author == Author::Student;
        Fault { kind, messages, through: self.names.first().filter(|_| is_students).cloned() }
    }
}

pub struct Explainer<'a> {
    pub unit: &'a Unit,
    pub sources: &'a Sources<'a>,
}

impl<'a> Explainer<'a> {
    /// Returns the path and the source of the file that the compiler calls `name`.
    pub fn source(&self, name: &str) -> Option<(&'a String, &'a Source)> {
        let (path, source) = self.sources.code.get_key_value(&self.unit.path_of(name)?)?;
        Some((path, source))
    }

    /// Returns the place that is to blame for `error`. In a macro, that is the macro's call.
    pub fn place<'b>(&self, error: &'b Diagnostic) -> Option<(&'a String, &'a Source, &'b Span)> {
        let span = error.place_where(|name| self.source(name).is_some())?;
        self.source(&span.file_name).map(|(path, source)| (path, source, span))
    }

    /// Returns the cause of `error` itself, whatever led to it.
    pub fn cause(&self, error: &Diagnostic) -> Cause {
        let is_staffs =
            self.place(error).is_some_and(|(_, source, _)| source.author == Author::Staff);
        let is_missing = error.has_code(&MISSING) || error.message.starts_with("cannot find");
        let kind = match () {
            _ if error.has_code(&[NO_MAIN]) => FaultKind::Missing,
            _ if !is_staffs => FaultKind::CompileError,
            // The method is there, but its type lacks a trait.
            _ if error.message.contains("trait bounds were not satisfied") => {
                FaultKind::WrongSignature
            }
            _ if is_missing => FaultKind::Missing,
            _ if error.has_code(&WRONG_SIGNATURE) => FaultKind::WrongSignature,
            _ => FaultKind::CompileError,
        };
        Cause { kind, message: self.message(error) }
    }

    fn message(&self, error: &Diagnostic) -> Message {
        let mut parts = error.parts();
        // A student can do nothing about a place in `std`, in a dependency or in what repair added.
        let is_foreign = |part: &String| {
            let mut files = part.lines().filter_map(|line| arrow_target(line));
            part.contains(MARKER)
                || part.contains("has been written to")
                || part.contains("`--verbose`")
                || files.any(|file| self.source(file).is_none())
        };
        parts.retain(|part| !is_foreign(part) && !message::is_inapplicable_in_package(part));
        let quoted = quotation::as_written(&parts.concat());
        let mut text =
            String::from_iter(quoted.lines().map(|line| self.with_own_path(line) + "\n"));
        let place = self
            .place(error)
            .map(|(_, source, span)| (self.sources.shown(source), span.position()));
        if !text.starts_with(&error.level) {
            let quote = place
                .as_ref()
                .map(|(file, position)| file.quote(*position) + "\n")
                .unwrap_or_default();
            text.insert_str(0, &format!("{}: {}\n{quote}", error.level, error.message));
        }
        let text = shorten(text.trim_end().trim_end_matches('|').trim_end(), 4000);
        let location = place.map(|(file, position)| file.locate(position));
        let advice = message::is_about_a_crate(error).then(|| self.allowed_crates());
        Message { text: Vec::from_iter([text].into_iter().chain(advice)).join("\n"), location }
    }

    fn with_own_path(&self, line: &str) -> String {
        let known = arrow_target(line).and_then(|name| Some((name, self.source(name)?.1)));
        known.map_or(line.into(), |(name, source)| {
            line.replacen(name, &self.sources.shown(source).path.to_string_lossy(), 1)
        })
    }

    fn allowed_crates(&self) -> String {
        let names = Vec::from_iter(self.unit.externs.keys().map(|name| format!("`{name}`")));
        match names[..] {
            [] => "This assignment allows no crate but `std`.".into(),
            _ => format!("This assignment allows only these crates: `std`, {}.", names.join(", ")),
        }
    }
}

/// Returns the file in a line such as ` --> src/lib.rs:3:5`.
fn arrow_target(line: &str) -> Option<&str> {
    let place = ["--> ", "::: "].iter().find_map(|arrow| line.trim_start().strip_prefix(arrow))?;
    place.rsplitn(3, ':').last()
}

/// If `error` is about an item that repair has removed, returns why that was removed.
pub fn behind<'a>(error: &Diagnostic, removals: &'a [Removal]) -> Option<&'a Cause> {
    let names = error.names();
    let is_named =
        |it: &&Removal| !it.is_stub && it.names.iter().any(|name| names.contains(&name.as_str()));
    let marked = removals.iter().find(|it| names.contains(&it.marker.as_str()));
    marked.or_else(|| removals.iter().find(is_named))?.causes.first()
}
