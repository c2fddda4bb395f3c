//! The tests that run a program, and judge what it prints and writes.

mod case_files;
#[cfg(not(only_calls))]
mod case_reader;
#[cfg(not(only_calls))]
mod reader;

use std::collections::BTreeMap;

use serde::Deserialize;

pub(super) use case_files::partner;
#[cfg(not(only_calls))]
pub(super) use reader::{ProgramKeys, ProgramReader};

use super::Origin;
use super::package::BuildSettings;
use super::test_code::OutputChecker;
use crate::model::digest::Digest;
use crate::model::output::OutputComparison;
use crate::model::test::Test;
use crate::model::tree::{self, Tree};

pub struct ProgramTest {
    pub common: Test,
    /// The name of a binary or an example of the package, or the stem of the one file.
    pub program: String,
    pub settings: BuildSettings,
    pub comparison: OutputComparison,
    pub checker: Option<OutputChecker>,
    /// Whether the cases' files are taken byte for byte, and not as text.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub is_binary: bool,
    /// The cases that are written in the test file come first.
    pub cases: Vec<ProgramCase>,
    /// This changes with anything that the test file says of this test.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub digest_of_keys: Digest,
    /// The place where the test names its program.
    pub origin: Origin,
}

pub struct ProgramCase {
    pub args: Vec<String>,
    pub stdin: Vec<u8>,
    /// The files that the program finds in its folder, and those that it must leave there.
    pub files: Tree,
    pub writes: Tree,
    pub stdout: Option<Vec<u8>>,
    pub stderr_has: Option<String>,
    /// Without this, the status must be 0.
    pub status: Option<Status>,
    pub paths: CasePaths,
    pub origin: Origin,
}

/// The files from which parts of a case are read, by their paths below the assignment's folder.
#[derive(Clone, Default)]
pub struct CasePaths {
    pub stdin: Option<String>,
    /// This file may not exist yet, and then `bless` writes it.
    pub stdout: Option<String>,
    /// The keys are those of [`ProgramCase::files`] and [`ProgramCase::writes`].
    pub files: BTreeMap<String, String>,
    pub writes: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case", expecting = r#"expected a status from 0 to 255, or "nonzero""#)]
pub enum Status {
    Nonzero,
    #[serde(untagged)]
    Exactly(u8),
}

impl Status {
    pub const SUCCESS: Self = Self::Exactly(0);

    pub fn accepts(self, status: i32) -> bool {
        match self {
            Self::Nonzero => status != 0,
            Self::Exactly(wanted) => status == i32::from(wanted),
        }
    }
}

impl ProgramTest {
    /// Whether the cases need an expected standard output, which some checkers do without.
    pub fn has_expected_output(&self) -> bool {
        self.checker.as_ref().is_none_or(|checker| checker.takes_expected)
    }

    /// Whether `case` can't be judged until it is given an expected standard output.
    pub fn lacks_output(&self, case: &ProgramCase) -> bool {
        let is_due = case.paths.stdout.is_some() || self.checker.is_some();
        is_due && self.has_expected_output() && case.stdout.is_none()
    }

    /// Yields the paths of the files that the cases are read from, below the assignment's folder.
    pub fn case_files(&self) -> impl Iterator<Item = String> {
        self.cases.iter().flat_map(ProgramCase::read_files).map(|(path, _)| path.clone())
    }

    pub fn digest_of_files(&self) -> Digest {
        tree::digest(self.cases.iter().flat_map(ProgramCase::read_files))
    }
}

impl ProgramCase {
    /// Yields the path and the content of each file that this case is read from.
    fn read_files(&self) -> impl Iterator<Item = (&String, &Vec<u8>)> {
        let CasePaths { stdin, stdout, files, writes } = &self.paths;
        let streams = stdin.iter().zip([&self.stdin]).chain(stdout.iter().zip(&self.stdout));
        let files = files.iter().map(|(name, path)| (path, &self.files[name]));
        streams.chain(files).chain(writes.iter().map(|(name, path)| (path, &self.writes[name])))
    }

    /// Counts the parts of this case that name the file at `path`.
    #[cfg(feature = "staff")]
    pub fn uses_of(&self, path: &str) -> usize {
        let CasePaths { stdin, stdout, files, writes } = &self.paths;
        let paths = stdin.iter().chain(stdout).chain(files.values()).chain(writes.values());
        paths.filter(|it| *it == path).count()
    }

    /// Whether the case says nothing of what the program should do.
    #[cfg(feature = "staff")]
    pub fn checks_nothing(&self) -> bool {
        self.stdout.is_none()
            && self.paths.stdout.is_none()
            && self.stderr_has.is_none()
            && self.status.is_none()
            && self.writes.is_empty()
    }
}
