//! The tests that run a program, and judge what it prints and writes.

mod case_files;
mod reader;

pub(super) use reader::{ProgramKeys, ProgramReader};

use super::Origin;
use super::package::BuildSettings;
use super::test_code::OutputChecker;
use crate::model::digest::Digest;
use crate::model::output::OutputComparison;
use crate::model::test::Test;
use crate::model::tree::Tree;

pub struct ProgramTest {
    pub common: Test,
    /// The name of a binary or an example of the package, or the stem of the one file.
    pub program: String,
    pub settings: BuildSettings,
    pub comparison: OutputComparison,
    pub checker: Option<OutputChecker>,
    /// Whether the `.in` and `.out` files are taken byte for byte, and not as text.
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
    pub status: Option<u8>,
    /// The path of the case's `.in` file below the assignment's folder, if it has one.
    pub input_file: Option<String>,
    pub origin: Origin,
}

impl ProgramTest {
    /// Whether the cases need an expected standard output, which some checkers do without.
    pub fn has_expected_output(&self) -> bool {
        self.checker.as_ref().is_none_or(|checker| checker.takes_expected)
    }

    /// Whether `case` can't be judged until it is given an expected standard output.
    pub fn lacks_output(&self, case: &ProgramCase) -> bool {
        let is_due = case.input_file.is_some() || self.checker.is_some();
        is_due && self.has_expected_output() && case.stdout.is_none()
    }

    /// Yields the paths of the `.in` and `.out` files below the assignment's folder.
    pub fn case_files(&self) -> impl Iterator<Item = String> {
        let of_case = |case: &ProgramCase| {
            [case.input_file.clone(), case.stdout.as_ref().and(case.output_file())]
        };
        self.cases.iter().flat_map(of_case).flatten()
    }

    pub fn digest_of_files(&self) -> Digest {
        let of_case = |case: &'_ ProgramCase| {
            let digests =
                [&case.stdin].into_iter().chain(&case.stdout).map(|it| Digest::of_file(it));
            format!("{:?}", (case.input_file.as_ref(), Vec::from_iter(digests)))
        };
        Digest::of(&[&String::from_iter(self.cases.iter().map(of_case))])
    }
}

impl ProgramCase {
    /// Whether the case says nothing of what the program should do.
    #[cfg(feature = "staff")]
    pub fn checks_nothing(&self) -> bool {
        self.stdout.is_none()
            && self.stderr_has.is_none()
            && self.status.is_none()
            && self.writes.is_empty()
    }

    /// Returns the path that the `.out` file has, or would have.
    pub fn output_file(&self) -> Option<String> {
        self.input_file.as_deref().map(case_files::partner)
    }
}
