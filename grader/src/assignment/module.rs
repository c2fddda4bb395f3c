//! The modules of Rust code that a course gives.

use std::path::{Path, PathBuf};

pub struct Module {
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

/// `word-count.rs` is `crate::word_count`.
pub(super) fn module_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?.strip_suffix(".rs")?.replace('-', "_");
    let is_taken = ["std", "core", "alloc"].contains(&name.as_str());
    (name.is_ascii() && !is_taken && syn::parse_str::<syn::Ident>(&format!("r#{name}")).is_ok())
        .then_some(name)
}
