//! Classifies files by their names.

use crate::assignment::Assignment;
use crate::model::{glob, tree};

fn file_name(path: &str) -> String {
    tree::file_name(path).to_lowercase()
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

/// Tells whether any part of `path` is hidden, or is something that tools leave behind.
pub fn is_clutter(path: &str) -> bool {
    const NAMES: [&str; 5] = ["target", "__MACOSX", "node_modules", "Thumbs.db", "desktop.ini"];
    path.split('/').any(|part| NAMES.contains(&part) || part.starts_with('.') && part != "..")
}

pub fn is_document(path: &str) -> bool {
    has_ending(path, &["docx", "xlsx", "pptx", "odt", "ods", "odp", "pages"])
}

pub fn is_archive(path: &str) -> bool {
    has_ending(path, &["zip", "tar", "gz", "tgz"])
}

pub fn may_be_text(head: &[u8]) -> bool {
    std::str::from_utf8(head).is_ok_and(|text| text.contains("fn ") || text.starts_with("//"))
}

pub fn is_rust(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with(".rs") || name.ends_with(".rs.txt")
}

/// Whether the file at `path` might be one that is graded, or might tell where those are.
pub fn is_source(path: &str, assignment: &Assignment) -> bool {
    let Some(package) = &assignment.package else {
        return is_rust(path) || is_variant_of(path, &assignment.exercise.file);
    };
    let name = tree::file_name(path);
    is_rust(path)
        || name == "Cargo.toml"
        || package.files.0.iter().any(|it| glob::matches(tree::file_name(it), name))
}

/// Tells whether `path` names a variant of the file `wanted`. For `answers.rs`, variants include
/// `Answers.rs`, `answers-2.rs`, `answers (1).rs`, `answers copy.rs` and `answers.rs.txt`.
pub fn is_variant_of(path: &str, wanted: &str) -> bool {
    let (name, wanted) = (file_name(path), wanted.to_lowercase());
    let Some(rest) = name.strip_prefix(wanted.trim_end_matches(".rs")) else { return false };
    let rest = rest.trim_end_matches(".txt").replace(".rs", "").replace("copy", "");
    // Canvas numbers a name that it has seen before, and from the eighth time adds a UUID.
    let is_uuid = rest.len() == 37 && rest.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_uuid || rest.chars().all(|c| c.is_ascii_digit() || " -_()".contains(c))
}
