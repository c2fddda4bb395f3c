//! The modules of Rust code that a course gives.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::file::AssignmentFile;
use crate::model::test::Visibility;
use crate::model::value::GivenTypes;

pub struct Module {
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

/// A module of checkers and generators. The file `secret/checks.rs` is `crate::secret::checks`.
pub struct TestModule {
    pub visibility: Visibility,
    pub module: Module,
    pub(super) file: Arc<AssignmentFile>,
    /// The assignment's types, together with this module's own aliases.
    pub(super) given: OnceLock<GivenTypes>,
}

/// Returns the name of a file's module, such as `word_count` for `word-count.rs`.
pub(super) fn module_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?.strip_suffix(".rs")?.replace('-', "_");
    let is_taken = ["std", "core", "alloc"].contains(&name.as_str());
    (name.is_ascii() && !is_taken && syn::parse_str::<syn::Ident>(&format!("r#{name}")).is_ok())
        .then_some(name)
}
