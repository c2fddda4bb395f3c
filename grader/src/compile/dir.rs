//! The folder in which one library is compiled, and from which it is run.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::model::error::{Blame, Result};
use crate::os::files;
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

    /// Makes the folder `name`, and any that are missing above it.
    pub fn make_folders(&self, name: &Path) -> Result<()> {
        let path = self.path(name);
        let missing = Vec::from_iter(path.ancestors().take_while(|folder| !folder.exists()));
        fs::create_dir_all(&path)
            .and_then(|()| missing.into_iter().try_for_each(|folder| self.hand_over(folder)))
            .or_machine(format!("can't make {}", path.display()))
    }

    /// Does the same as [`Self::write`], but first makes any missing folders.
    pub fn put(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        name.as_ref().parent().map(|folder| self.make_folders(folder)).transpose()?;
        self.write(name, content)
    }

    /// Moves a `file` or a folder into this one as `name`. A file may come from another file system.
    pub(super) fn take(&self, file: &Path, name: &Path) -> Result<()> {
        name.parent().map(|folder| self.make_folders(folder)).transpose()?;
        let path = self.path(name);
        let moved = fs::rename(file, &path).or_else(|_| fs::copy(file, &path).map(drop));
        moved
            .and_then(|()| {
                let mut entries = WalkDir::new(&path).into_iter().flatten();
                entries.try_for_each(|it| {
                    if it.path_is_symlink() { Ok(()) } else { self.hand_over(it.path()) }
                })
            })
            .or_machine(format!("can't write {}", path.display()))
    }

    /// Lets other users reach and run what is in `folder`, if they know its path.
    pub fn open_to_others(&self, folder: &Path, may_read: bool) -> Result<()> {
        let open = || -> io::Result<()> {
            let mut above = folder.ancestors().take_while(|it| it.starts_with(self.top()));
            for entry in
                WalkDir::new(folder).into_iter().flatten().filter(|it| !it.path_is_symlink())
            {
                files::set_mode(entry.path(), if may_read { 0o755 } else { 0o711 })?;
            }
            above.try_for_each(|it| files::set_mode(it, 0o711))
        };
        if self.belongs_to_user {
            open().or_machine("can't set up a temporary folder")
        } else {
            Ok(())
        }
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
