//! Keeps the results so far in a file, for a platform that stops a grading at its time limit.

use std::fs;
use std::path::Path;

use crate::model::error::Result;
use crate::os::files;

/// A results file that is removed on drop, so that an error or a panic never leaves a score behind.
pub struct InterimResults<'a> {
    path: Option<&'a Path>,
}

impl<'a> InterimResults<'a> {
    /// Without a path, every method does nothing.
    pub fn at(path: Option<&'a Path>) -> Self {
        Self { path }
    }

    pub fn write(&self, text: impl FnOnce() -> Result<String>) -> Result<()> {
        self.path.map_or(Ok(()), |path| files::replace(path, text()?))
    }

    pub fn keep(mut self) {
        self.path = None;
    }
}

impl Drop for InterimResults<'_> {
    fn drop(&mut self) {
        self.path.into_iter().for_each(remove_results);
    }
}

/// Removes the file at `path`. A symbolic link is the caller's, so its target is emptied instead.
pub fn remove_results(path: &Path) {
    let _ = if path.is_symlink() { fs::write(path, "") } else { fs::remove_file(path) };
}
