//! The folder in which a test works: a fresh copy of the public package, and a temporary folder.

use std::cell::RefCell;
use std::fs::{FileType, Permissions};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use filetime::FileTime;
use walkdir::{DirEntry, WalkDir};

use crate::model::error::{Blame, Result};
use crate::model::tree::Tree;
use crate::os::files;
use crate::os::machine::Machine;
use crate::os::sandbox::{self, User};
use crate::run::written;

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
pub type MadeEntries = RefCell<Vec<(PathBuf, Stamp)>>;

/// What changes when a file is written, or when a folder gains or loses an entry.
#[derive(PartialEq)]
pub struct Stamp {
    kind: FileType,
    length: u64,
    permissions: Permissions,
    modified: SystemTime,
    /// A test can set a file's time of modification, but not this one.
    #[cfg(unix)]
    changed: [i64; 2],
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = path.symlink_metadata()?;
        Ok(Self {
            kind: metadata.file_type(),
            length: metadata.len(),
            permissions: metadata.permissions(),
            modified: metadata.modified()?,
            #[cfg(unix)]
            changed: [metadata.ctime(), metadata.ctime_nsec()],
        })
    }
}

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
        let made = self.made.borrow();
        let is_as_made =
            |(path, stamp): &(PathBuf, Stamp)| Stamp::of(path).is_ok_and(|it| it == *stamp);
        !made.is_empty() && made.iter().all(is_as_made)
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
            files::write_with_folders(&copy.join(path), content)?;
        }
        if self.machine.sandbox.guards().other_user {
            for entry in WalkDir::new(&self.path) {
                sandbox::hand_over(entry?.path(), self.user)?;
            }
        }
        link_programs(self.programs, &self.link())?;
        // The clock of a file system is coarse, so a change just now might not show in a new file's time.
        let earlier = FileTime::from(SystemTime::now() - Duration::from_secs(10));
        let describe = |entry: walkdir::Result<DirEntry>| {
            let path = entry?.into_path();
            if !path.starts_with(self.link()) {
                filetime::set_file_mtime(&path, earlier)?;
            }
            Stamp::of(&path).map(|stamp| (path, stamp))
        };
        let entries = WalkDir::new(&self.path).into_iter().map(describe);
        *self.made.borrow_mut() = entries.collect::<io::Result<_>>()?;
        Ok(())
    }

    /// Describes how the test has written too much, if it has. The words follow "It".
    pub(super) fn excess(&self) -> Option<String> {
        (!self.is_untouched()).then(|| written::excess(&self.path, self.files, 0))?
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
