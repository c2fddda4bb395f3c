//! The commands with which staff write an assignment, check it, and release it.
//!
//! [`import`] makes an assignment of a cargo package. [`init`] starts a course, [`new`] derives an
//! assignment from a model answer, and [`bless`] fills in expected values.
//! [`validate`] and [`audit`] test the tests. [`handout`] makes the students'
//! copy, and [`bundle`] makes the copy for a grading platform.

pub mod audit;
pub mod bless;
pub mod bundle;
mod crate_root;
pub mod handout;
pub mod import;
pub mod init;
mod mutants;
pub mod new;
mod own_source;
mod patterns;
mod pinned_rust;
mod seeds;
mod signatures;
pub mod summary;
mod syntax;
pub mod validate;

use std::fs::{self, DirEntry};
use std::path::Path;

/// Receives the current activity, how many of its steps are done, and how many there are.
pub type ProgressFn<'a> = &'a (dyn Fn(&str, usize, usize) + Sync);

/// Returns any entry of `folder` but `.git`, so that a fresh repository counts as empty.
fn any_entry(folder: &Path) -> Option<DirEntry> {
    fs::read_dir(folder).ok()?.flatten().find(|entry| entry.file_name() != ".git")
}
