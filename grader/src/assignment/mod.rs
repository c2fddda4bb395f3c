//! An assignment, read from its folder and checked: its functions, rules and tests.

mod calls;
mod case;
mod course;
#[cfg(feature = "staff")]
pub mod deadline;
mod edition;
mod file;
pub mod handed_out;
mod manifest;
mod module;
mod rules;
#[cfg(feature = "staff")]
pub mod sample;
mod signature;
mod terms;
mod test_code;
mod test_file;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use calls::{CallTest, CallTests, Checker, CheckerInput, Generator, Routine};
pub use case::{Case, OnInvalid};
pub use course::{Course, find};
pub use edition::Edition;
pub use file::Origin;
pub use module::{Module, TestModule};
pub use rules::Rules;
pub use signature::{Instance, Signature};
pub use terms::Terms;
#[cfg(feature = "staff")]
pub use {
    course::course_folder,
    file::{AssignmentFile, Version},
    rules::{Pattern, RuleKey},
    terms::{AttemptPolicy, DeadlineKeys, EvidenceKind, ManualMark, ServerKeys},
};

use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::test::{Test, View, Visibility};
use crate::model::units::{Bytes, Points, Time};
use crate::os::paths;

pub const MANIFEST: &str = "assignment.toml";

pub struct Assignment {
    pub name: String,
    pub title: String,
    pub folder: PathBuf,
    /// A digest of the manifest, the support modules and the tests.
    pub fingerprint: Digest,
    pub exercise: Exercise,
    pub compile: CompileSettings,
    pub calls: CallTests,
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub terms: Terms,
    /// What the manifest says the secret tests are worth, for copies that lack them.
    pub secret_points: Option<Points>,
}

/// What students write, and the course's own versions of it.
pub struct Exercise {
    /// The name of the file that students hand in.
    pub file: String,
    /// That file's module, as in `crate::puzzle`.
    pub module: String,
    pub reference: Option<PathBuf>,
    pub template: Option<PathBuf>,
    /// The reference's functions and methods that the template may have whole.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub given_functions: Option<Vec<String>>,
}

/// How a submission is compiled.
pub struct CompileSettings {
    /// It holds for the submission and for all of the assignment's own code.
    pub edition: Edition,
    pub limits: CompilerLimits,
    pub rules: Rules,
    /// Without it, one compile error costs every test.
    pub partial_credit: bool,
}

/// For each run of the compiler on a submission.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompilerLimits {
    pub cpu_time: Time,
    pub memory: Bytes,
}

impl Default for CompilerLimits {
    fn default() -> Self {
        Self { cpu_time: Time(std::time::Duration::from_secs(20)), memory: Bytes::mib(2048) }
    }
}

impl Assignment {
    /// `view` decides whether a mistake in a secret test is quoted.
    pub fn load(folder: &Path, view: View) -> Result<Self> {
        let assignment = Self::load_unblessed(folder, view, OnInvalid::Refuse)?;
        let tests = assignment.calls.tests.iter().filter(|test| test.has_expected_values());
        let mut cases = tests.flat_map(|test| test.cases.iter().chain(&test.spare_cases));
        if let Some(case) = cases.find(|case| case.expected.is_none()) {
            let help = format!("`grader bless -a {}` takes it from the reference", assignment.name);
            return Err(case.origin.help("this case has no `expect`", help));
        }
        Ok(assignment)
    }

    /// With no test: enough to take work in, but not to grade it.
    pub fn load_manifest(folder: &Path) -> Result<Self> {
        Ok(manifest::read(folder)?.0)
    }

    /// Its cases may lack their expected values.
    pub fn load_unblessed(folder: &Path, view: View, on_invalid: OnInvalid) -> Result<Self> {
        let (mut assignment, limits) = manifest::read(folder)?;
        test_code::read_all(&mut assignment, view)?;
        (assignment.calls.tests, assignment.fingerprint) =
            test_file::read_all(&assignment, limits, view, on_invalid)?;
        #[cfg(feature = "staff")]
        deadline::Deadline::of(&assignment.terms.deadline)?;
        if assignment.calls.tests.is_empty() {
            return Err(Error::Unusable(format!(
                "{} has no tests: they belong in .toml files in its public/ and secret/ folders, and must not all be commented out",
                folder.display()
            )));
        }
        Ok(assignment)
    }

    /// The tests of every kind, in written order, public first.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.calls.tests.iter().map(|test| &test.common)
    }

    /// The test files, then the test code.
    pub fn test_files(&self, visibility: Visibility) -> Result<Vec<PathBuf>> {
        let folder = self.folder.join(visibility.folder());
        Ok([paths::list(&folder, "toml")?, paths::list(&folder, "rs")?].concat())
    }

    /// How many submissions may be graded at once.
    #[cfg(feature = "staff")]
    pub fn jobs_that_fit(&self, wanted: std::num::NonZeroUsize) -> usize {
        let footprints = self.tests().map(|test| test.limits.footprint());
        crate::os::jobs::that_fit(wanted, footprints.chain([self.compile.limits.memory]))
    }

    /// What the secret or the public tests hold, without extra credit.
    #[cfg(feature = "staff")]
    pub fn points(&self, visibility: Visibility) -> Points {
        let tests = self.tests().filter(|test| test.visibility == visibility && !test.extra_credit);
        tests.map(|test| test.points).sum()
    }

    /// Without extra credit.
    #[cfg(feature = "staff")]
    pub fn max_score(&self) -> Points {
        self.tests().filter(|test| !test.extra_credit).map(|test| test.points).sum()
    }

    /// Files that no submission may read.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let mut files = self.test_files(Visibility::Secret).unwrap_or_default();
        files.extend(self.exercise.reference.clone().filter(|reference| reference.exists()));
        files
    }
}
