//! The folder in which a test works: a fresh copy of the public package, and a temporary folder.

use std::cell::RefCell;
use std::fs::Permissions;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use crate::model::error::{Blame, Result};
use crate::model::tree::Tree;
use crate::model::units::Bytes;
use crate::os::machine::Machine;
use crate::os::paths;
use crate::os::sandbox::{self, User};

pub const MAX_WRITTEN: Bytes = Bytes::mib(256);
const MAX_NEW_ENTRIES: usize = 10_000;
const MAX_DEPTH: usize = 64;
/// Even an empty file or folder takes about this much of a disk.
const MIN_ENTRY_BYTES: u64 = 512;
const COPY: &str = "package";
const TEMPORARY: &str = "tmp";

pub struct WorkFolder<'a> {
    pub machine: &'a Machine,
    pub path: PathBuf,
    /// The test runs as this user, who doesn't own its programs.
    pub user: User,
    pub files: &'a Tree,
    /// The paths in `files` of the package's folder and of its workspace's.
    pub package: &'a str,
    pub workspace: &'a str,
    /// The folder of the package's programs, such as `target/debug`.
    pub programs: &'a Path,
    pub made: &'a MadeEntries,
}

/// The entries of a work folder, as they were when it was last made.
pub type MadeEntries = RefCell<Vec<(PathBuf, Permissions)>>;

impl WorkFolder<'_> {
    /// Returns where the package's files are in the work folder at `path`.
    pub fn copy_in(path: &Path) -> PathBuf {
        path.join(COPY)
    }

    pub(super) fn top(&self) -> &Path {
        &self.path
    }

    pub(super) fn package(&self) -> PathBuf {
        Self::copy_in(&self.path).join(self.package)
    }

    pub(super) fn temporary(&self) -> PathBuf {
        self.path.join(TEMPORARY)
    }

    /// Makes the folder anew, unless an earlier test has left it as it was. Most do.
    pub fn refresh(&self) -> Result<()> {
        if self.is_untouched() {
            Ok(())
        } else {
            self.write().or_machine(format!("can't set up {}", self.path.display()))
        }
    }

    fn is_untouched(&self) -> bool {
        let (copy, link) = (Self::copy_in(&self.path), self.link());
        let is_as_made = |entry: &DirEntry, made: &(PathBuf, Permissions)| {
            let has_content = |content: &Vec<u8>| {
                entry.metadata().is_ok_and(|it| it.len() == content.len() as u64)
                    && fs::read(entry.path()).is_ok_and(|it| it == *content)
            };
            entry.path() == made.0
                && entry.metadata().is_ok_and(|it| it.permissions() == made.1)
                && match self.files.get(&paths::below(&copy, entry.path())) {
                    Some(content) => entry.file_type().is_file() && has_content(content),
                    None if entry.path() == link => {
                        fs::read_link(&link).is_ok_and(|it| it == self.programs)
                    }
                    None => entry.file_type().is_dir(),
                }
        };
        let (made, mut entries) = (self.made.borrow(), self.entries());
        !made.is_empty()
            && made.iter().all(|it| {
                entries.next().is_some_and(|entry| entry.is_ok_and(|entry| is_as_made(&entry, it)))
            })
            && entries.next().is_none()
    }

    fn entries(&self) -> walkdir::IntoIter {
        WalkDir::new(&self.path).sort_by_file_name().into_iter()
    }

    /// Returns where cargo would put the programs.
    fn link(&self) -> PathBuf {
        Self::copy_in(&self.path)
            .join(self.workspace)
            .join("target")
            .join(self.programs.file_name().unwrap_or_default())
    }

    fn write(&self) -> io::Result<()> {
        // A test may leave what can't be removed. That is moved aside, and is no reason to stop.
        if self.path.exists() && fs::remove_dir_all(&self.path).is_err() {
            let aside = tempfile::tempdir_in(self.machine.scratch.path())?.keep();
            fs::rename(&self.path, aside.join("left"))?;
        }
        let copy = Self::copy_in(&self.path);
        let target = copy.join(self.workspace).join("target");
        for folder in [self.temporary(), self.package(), target.join("tmp")] {
            fs::create_dir_all(folder)?;
        }
        for (path, content) in self.files {
            let path = copy.join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, content)?;
        }
        if self.machine.sandbox.guards().other_user {
            for entry in WalkDir::new(&self.path) {
                sandbox::hand_over(entry?.path(), self.user)?;
            }
        }
        link_programs(self.programs, &self.link())?;
        let describe = |entry: walkdir::Result<DirEntry>| {
            entry.and_then(|it| Ok((it.path().to_owned(), it.metadata()?.permissions())))
        };
        *self.made.borrow_mut() = self.entries().map(describe).collect::<walkdir::Result<_>>()?;
        Ok(())
    }

    /// Describes how the test has written too much, if it has. The words follow "It".
    pub(super) fn excess(&self) -> Option<String> {
        let mut bytes_left = MAX_WRITTEN.0
            + self.files.values().map(|it| it.len() as u64 + MIN_ENTRY_BYTES).sum::<u64>();
        for (count, entry) in WalkDir::new(&self.path).max_depth(MAX_DEPTH).into_iter().enumerate()
        {
            let size = match entry {
                Ok(entry) if entry.depth() == MAX_DEPTH => {
                    return Some(format!("nested folders more than {MAX_DEPTH} deep"));
                }
                Ok(entry) => entry.metadata().map_or(0, |metadata| metadata.len()),
                Err(why)
                    if why
                        .io_error()
                        .is_some_and(|it| it.kind() == io::ErrorKind::PermissionDenied) =>
                {
                    return Some("made a folder that can't be read".into());
                }
                // The test has just removed this entry.
                Err(_) => 0,
            };
            bytes_left = bytes_left.saturating_sub(size);
            if count > MAX_NEW_ENTRIES + 2 * self.files.len() {
                return Some(format!("made more than {MAX_NEW_ENTRIES} files"));
            } else if bytes_left == 0 {
                return Some(Self::too_many_bytes());
            }
        }
        None
    }

    pub(super) fn too_many_bytes() -> String {
        format!("wrote more than {MAX_WRITTEN} to files")
    }
}

#[cfg(unix)]
fn link_programs(programs: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(programs, link)
}

/// Windows lets few users make a link to a folder, so each program is linked.
#[cfg(not(unix))]
fn link_programs(programs: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir(link)?;
    let mut files = fs::read_dir(programs)?.flatten().filter(|entry| entry.path().is_file());
    files.try_for_each(|file| fs::hard_link(file.path(), link.join(file.file_name())))
}
