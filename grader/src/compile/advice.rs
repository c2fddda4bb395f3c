//! The compiler's advice assumes a cargo package. A submission is one file, so some of it can't work.

use super::diagnostic::Diagnostic;
use crate::assignment::Assignment;

/// Words of the compiler's help that needs another file, a crate or a flag.
const UNWORKABLE: [&str; 10] = [
    "cargo add",
    "Cargo.toml",
    "missing a crate",
    "extern crate",
    "create file",
    "elsewhere in the crate",
    "--edition",
    "edition-guide",
    "#![feature",
    "#![recursion_limit",
];

/// Removes such help from the `parts` of `error`, and returns what to say instead.
pub fn replace(
    error: &Diagnostic,
    parts: &mut Vec<String>,
    assignment: &Assignment,
) -> Option<String> {
    let Assignment { file, edition, .. } = assignment;
    let mentions = |words: &[&str]| words.iter().any(|word| error.rendered.contains(word));
    parts.retain(|part| {
        let is_help = ["= ", "help"].iter().any(|start| part.trim_start().starts_with(start));
        !(is_help && UNWORKABLE.iter().any(|words| part.contains(words)))
    });
    if error.has_code(&["E0583"]) {
        Some(format!(
            "Only {file} is graded. Move the module's code into it, as `mod name {{ … }}`."
        ))
    } else if error.has_code(&["E0463"]) || mentions(&["cargo add", "missing a crate"]) {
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
