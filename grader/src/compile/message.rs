//! Rewrites the compiler's messages for a student to read.
//!
//! Some of the compiler's advice assumes a cargo package, and can't work in a one-file submission.

use super::diagnostic::Diagnostic;
use super::names::{self, MARKER};
use crate::assignment::Assignment;
use crate::model::fault::Message;
use crate::model::position::Position;
use crate::model::submission::SourceFile;
use crate::model::text::shorten;

/// The compiler's help needs a crate or a flag if it has any of these words.
const INAPPLICABLE_HELP: [&str; 7] = [
    "cargo add",
    "Cargo.toml",
    "missing a crate",
    "extern crate",
    "--edition",
    "edition-guide",
    "#![feature",
];
/// The help needs another file, or the crate's root, if it has any of these.
const NEEDS_A_PACKAGE: [&str; 3] = ["create file", "elsewhere in the crate", "#![recursion_limit"];

fn is_help_with(part: &str, words: &[&str]) -> bool {
    let is_help = ["= ", "help"].iter().any(|start| part.trim_start().starts_with(start));
    is_help && words.iter().any(|words| part.contains(words))
}

/// Whether this `part` of a message asks for something that only staff can change.
pub fn is_inapplicable_in_package(part: &str) -> bool {
    is_help_with(part, &INAPPLICABLE_HELP)
}

/// Whether `error` may be about a crate that isn't among the dependencies.
pub fn is_about_a_crate(error: &Diagnostic) -> bool {
    error.has_code(&["E0463"])
        || ["cargo add", "missing a crate"].iter().any(|it| error.rendered.contains(it))
}

/// Returns the compiler's text with the student's paths, and without the parts on generated code.
pub fn for_student(
    error: &Diagnostic,
    assignment: &Assignment,
    submission: &SourceFile,
) -> Message {
    let mut parts = error.parts();
    // A beginner can do nothing about a place in `std`.
    let is_in_std = |part: &String| !part.contains(names::SUBMISSION) && part.contains("/library/");
    let ours = [names::SHIM, MARKER];
    parts.retain(|part| !ours.iter().any(|name| part.contains(name)) && !is_in_std(part));
    let advice = replace_advice(error, &mut parts, assignment);
    let mut text = parts.concat();
    if !text.starts_with(&error.level) {
        let line =
            error.place_in(names::SUBMISSION).map(|span| Position { line: span.line, column: 1 });
        let place = line.map(|line| submission.quote(line) + "\n").unwrap_or_default();
        text.insert_str(0, &format!("{}: {}\n{place}", error.level, error.message));
    }
    text = text.replace(names::SUBMISSION, &submission.path.to_string_lossy());
    for support in assignment.calls.modules() {
        text = text.replace(&names::support_file(support), &support.path.to_string_lossy());
    }
    let text = shorten(text.trim_end().trim_end_matches('|').trim_end(), 4000);
    Message {
        text: Vec::from_iter([text].into_iter().chain(advice)).join("\n"),
        location: error.shown_position().map(|position| submission.locate(position)),
    }
}

/// Removes the help that can't work from the `parts` of `error`, and returns what to say instead.
fn replace_advice(
    error: &Diagnostic,
    parts: &mut Vec<String>,
    assignment: &Assignment,
) -> Option<String> {
    let (file, edition) = (&assignment.exercise.file, assignment.compile.edition);
    let mentions = |words: &[&str]| words.iter().any(|word| error.rendered.contains(word));
    parts.retain(|part| !is_inapplicable_in_package(part) && !is_help_with(part, &NEEDS_A_PACKAGE));
    if error.has_code(&["E0583"]) {
        Some(format!(
            "Only {file} is graded. Move the module's code into it, as `mod name {{ … }}`."
        ))
    } else if is_about_a_crate(error) {
        Some(format!(
            "Only {file} is graded, with `std` and the given modules. No crate can be added."
        ))
    } else if error.message.starts_with("couldn't read") {
        Some(format!("Only {file} is graded, and it can read no other file."))
    } else if mentions(&["--edition", "edition-guide"]) {
        Some(format!("This assignment is compiled as Rust {edition}."))
    } else {
        None
    }
}
