//! Tells from its words whether code could keep anything from one call to the next, or could wait.
//!
//! Safe Rust can do so only through a `static`, or through a few parts of `std`. A macro can't make
//! up a name, so the source has to spell out the part that it uses.

use super::scaffold::Scaffold;
use crate::model::submission::SourceFile;
use crate::model::tokens;

#[rustfmt::skip]
const STATEFUL_WORDS: &[&str] = &[
    "static", "unsafe", "env", "fs", "io", "net", "os", "process", "sync", "thread", "set_hook", "take_hook",
    // The order of a hash map depends on how many were made before it.
    "HashMap", "HashSet", "RandomState",
    // These could hide any of the others. The lexer is older than raw C strings, and may misread one.
    "include", "cr",
];

/// Whether each call in the library of `submission` is sure to begin as it would in a new process.
pub fn is_stateless(scaffold: &Scaffold, submission: &SourceFile) -> bool {
    // An argument may be a hash map, though a generic function never says so.
    let types = String::from_iter(scaffold.shim.types().iter().map(|ty| format!("{ty} ")));
    let mut texts = scaffold.modules().map(|module| &module.text).chain([&types, &submission.text]);
    !texts.any(|text| may_keep_state(text))
}

fn may_keep_state(text: &str) -> bool {
    let words = tokens::from(text, 0).map(|token| text[token.span()].trim_start_matches("r#"));
    let words = Vec::from_iter(words);
    let has_other_file = words.windows(3).any(|near| near[0] == "mod" && near[2] == ";");
    has_other_file || words.iter().any(|word| STATEFUL_WORDS.contains(word))
}
