//! The folder in which one library is compiled, and from which it is run.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::model::error::{Blame, Result};
use crate::os::machine::Machine;
use crate::os::sandbox::{self, User};

/// The folder is removed when this value is dropped.
pub struct BuildDir {
    folder: TempDir,
    /// The sandbox runs the compiler and the tests as this user, if the grader is root.
    pub user: User,
    belongs_to_user: bool,
}

impl BuildDir {
    pub fn new(machine: &Machine) -> Result<Self> {
        Self::within(machine, machine.scratch.folder()?)
    }

    pub(super) fn within(machine: &Machine, folder: TempDir) -> Result<Self> {
        let belongs_to_user = machine.sandbox.guards().other_user;
        let dir = Self { folder, user: User::next(), belongs_to_user };
        dir.hand_over(dir.top()).or_machine("can't set up a temporary folder")?;
        Ok(dir)
    }

    pub fn top(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.top().join(name)
    }

    pub fn make_folder(&self, name: &Path) -> Result<()> {
        let path = self.path(name);
        fs::create_dir(&path)
            .and_then(|()| self.hand_over(&path))
            .or_machine(format!("can't make {}", path.display()))
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        fs::write(&path, content)
            .and_then(|()| self.hand_over(&path))
            .or_machine(format!("can't write {}", path.display()))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path(name);
        fs::read(&path).or_machine(format!("can't read the compiler's {}", path.display()))
    }

    /// Puts `original`, which every user may read, into this folder under the same name.
    pub fn link(&self, original: &Path) -> Result<()> {
        let path = self.path(original.file_name().unwrap_or_default());
        // A compiler that runs as the grader's user could write through a link, so it gets a copy.
        if !self.belongs_to_user || fs::hard_link(original, &path).is_err() {
            fs::copy(original, &path).or_machine(format!("can't write {}", path.display()))?;
        }
        Ok(())
    }

    fn hand_over(&self, path: &Path) -> io::Result<()> {
        if self.belongs_to_user { sandbox::hand_over(path, self.user) } else { Ok(()) }
    }
}
