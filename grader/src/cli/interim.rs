//! The results that a platform finds if it stops a grading at its time limit.

use std::fs;
use std::path::Path;

use crate::model::error::Result;
use crate::os::files;

/// Removes the file when it is dropped, so that neither an error nor a bug of ours stands as a score.
pub struct InterimResults<'a> {
    path: Option<&'a Path>,
}

impl<'a> InterimResults<'a> {
    /// Without a path, this does nothing.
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
        self.path.into_iter().for_each(withdraw);
    }
}

/// Leaves no results at `path`. A link is the caller's, so it stays, and its file is emptied.
pub fn withdraw(path: &Path) {
    let _ = if path.is_symlink() { fs::write(path, "") } else { fs::remove_file(path) };
}
