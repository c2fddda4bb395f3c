//! The folder of one run of a program. It has the case's input, and nothing that is expected.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::ProgramRequest;
use crate::model::error::{Blame, Result};
use crate::os::machine::Machine;
use crate::os::{files, sandbox};
use crate::run::written::{self, MAX_WRITTEN};

/// The program works in this folder. The one above is its temporary folder, and has its input.
const WORK: &str = "work";
const STDIN: &str = "stdin";

pub struct CaseFolder<'a> {
    top: TempDir,
    request: &'a ProgramRequest<'a>,
}

/// Why a file that the program should have written isn't read.
#[derive(Clone, Copy)]
pub enum NoFile {
    Absent,
    Link,
    Unreadable,
}

impl<'a> CaseFolder<'a> {
    pub fn new(machine: &Machine, request: &'a ProgramRequest) -> Result<Self> {
        let folder = Self { top: machine.scratch.folder()?, request };
        folder.fill(machine).or_machine("can't set up a program's folder")?;
        Ok(folder)
    }

    fn fill(&self, machine: &Machine) -> io::Result<()> {
        let ProgramRequest { stdin, files, user, .. } = *self.request;
        fs::create_dir(self.work())?;
        fs::write(self.top().join(STDIN), stdin)?;
        for (name, content) in files {
            files::write_with_folders(&self.work().join(name), content)?;
        }
        let mut entries =
            WalkDir::new(self.top()).into_iter().filter(|_| machine.sandbox.guards().other_user);
        entries.try_for_each(|entry| sandbox::hand_over(entry?.path(), user))
    }

    pub fn top(&self) -> &Path {
        self.top.path()
    }

    pub fn work(&self) -> PathBuf {
        self.top().join(WORK)
    }

    /// The input is a file, as after `<` in a shell. So it has an end, and can't make the grader wait.
    pub fn stdin(&self) -> Result<Stdio> {
        File::open(self.top().join(STDIN))
            .map(Stdio::from)
            .or_machine("can't open a program's input")
    }

    pub fn excess(&self) -> Option<String> {
        written::excess(self.top(), self.request.files, self.request.stdin.len())
    }

    /// Reads the file `name`, unless any part of its path is a link.
    pub fn read(&self, name: &str) -> std::result::Result<Vec<u8>, NoFile> {
        let mut path = self.top().to_owned();
        for part in [WORK].into_iter().chain(name.split('/')) {
            path.push(part);
            if path.symlink_metadata().map_err(|_| NoFile::Absent)?.is_symlink() {
                return Err(NoFile::Link);
            }
        }
        files::read_bytes(&path, MAX_WRITTEN).map_err(|_| NoFile::Unreadable)
    }
}
