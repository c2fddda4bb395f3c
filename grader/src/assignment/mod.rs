//! Reads an assignment from its folder, and checks its functions, rules and tests.

mod calls;
mod case;
mod course;
#[cfg(feature = "staff")]
pub mod deadline;
mod edition;
mod file;
pub mod handed_out;
mod limit_keys;
mod manifest;
mod module;
mod one_file;
pub mod package;
mod programs;
mod rules;
mod signature;
mod terms;
mod test_code;
mod test_file;
mod tolerance;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use calls::{CallTest, CallTests, Checker, CheckerInput, Generator, Routine};
pub use case::{Case, OnInvalid};
#[cfg(feature = "submit")]
pub use course::Course;
pub use course::find;
pub use edition::Edition;
pub use file::Origin;
pub use limit_keys::DEFAULT_LIMITS;
pub use module::{Module, TestModule};
pub use package::Package;
pub use programs::{ProgramCase, ProgramTest, Status};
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

use self::package::TestGroup;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::submission::{SourceFile, Submission};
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
    /// A package has no calls.
    pub calls: CallTests,
    pub package: Option<Package>,
    pub programs: Vec<ProgramTest>,
    /// Whether each `#[test]` and each run of a program gets a loopback network.
    pub has_network: bool,
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub terms: Terms,
    /// The secret tests' points as the manifest states them, for a copy without those tests.
    pub secret_points: Option<Points>,
}

/// What students write, and the course's own versions of it.
pub struct Exercise {
    /// The name of the file that students hand in. For a package, this lists its `files`.
    pub file: String,
    /// The model's version of the one file. A package's is in [`Package::reference`].
    pub reference: Option<PathBuf>,
    /// The file or folder that students work in, which is graded if no submission is named.
    pub template: Option<PathBuf>,
    /// The reference's functions and methods that the template may include with their bodies.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub given_functions: Option<Vec<String>>,
}

/// The settings that a submission is compiled with.
pub struct CompileSettings {
    /// The edition applies to the submission and to all of the assignment's own code.
    pub edition: Edition,
    pub limits: CompilerLimits,
    pub rules: Rules,
    /// If this is false, one compile error costs every test.
    pub partial_credit: bool,
}

/// The limits for each run of the compiler on a submission.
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
        let mut programs = assignment.programs.iter();
        if let Some(case) =
            programs.find_map(|test| test.cases.iter().find(|it| test.lacks_output(it)))
        {
            let help = format!("`grader bless -a {}` takes it from the reference", assignment.name);
            let shown = |name: &str| assignment.folder.join(name).display().to_string();
            let message = match (&case.paths.stdin, &case.paths.stdout) {
                (Some(input), Some(output)) if programs::partner(input) == *output => {
                    format!("{} has no `.out` file", shown(input))
                }
                (_, Some(output)) => format!("there is no {}", shown(output)),
                (_, None) => "this case has no `stdout`".into(),
            };
            return Err(case.origin.help(message, help));
        }
        Ok(assignment)
    }

    /// Loads the assignment without its tests, which is enough to accept work but not to grade it.
    #[cfg(feature = "submit")]
    pub fn load_manifest(folder: &Path) -> Result<Self> {
        Ok(manifest::read(folder)?.0)
    }

    /// Loads the assignment even if some of its cases lack their expected values.
    pub fn load_unblessed(folder: &Path, view: View, on_invalid: OnInvalid) -> Result<Self> {
        let (mut assignment, limits) = manifest::read(folder)?;
        #[cfg(feature = "staff")]
        deadline::Deadline::of(&assignment.terms.deadline)?;
        test_code::read_all(&mut assignment, view)?;
        let written = test_file::read_all(&assignment, limits, view, on_invalid)?;
        (assignment.calls.tests, assignment.programs) = (written.calls, written.programs);
        assignment.fingerprint = written.fingerprint;
        let of_programs = assignment.files_of_programs(Visibility::Secret)?;
        #[cfg(not(only_calls))]
        if let Some(package) = &mut assignment.package {
            package.read_tests(folder, &of_programs, !assignment.programs.is_empty())?;
            let digests = [&assignment.fingerprint, &package.digest()];
            assignment.fingerprint = Digest::of(&digests.map(Digest::as_str));
        }
        assignment.check_gates()?;
        if assignment.package.is_none() && assignment.tests().next().is_none() {
            return Err(Error::Unusable(format!(
                "{} has no tests: they belong in .toml files in its public/ and secret/ folders, and must not all be commented out",
                folder.display()
            )));
        }
        Ok(assignment)
    }

    /// Fails if a test comes `after` something that the assignment doesn't have.
    fn check_gates(&self) -> Result<()> {
        let groups = self.package.iter().flat_map(|it| &it.groups).filter_map(TestGroup::name);
        let known = BTreeSet::from_iter(groups.chain(self.tests().map(|test| test.group.as_str())));
        let of_groups =
            self.package.iter().flat_map(|it| &it.gates).map(|it| (&it.group, &it.origin));
        let of_programs = self
            .programs
            .iter()
            .flat_map(|test| test.common.needs.iter().map(|it| (it, &test.origin)));
        // A handout lacks the groups and programs that have only secret tests.
        let is_whole =
            self.secret_points.is_none() || self.folder.join(Visibility::Secret.folder()).exists();
        match of_groups
            .chain(of_programs)
            .find(|(name, _)| is_whole && !known.contains(name.as_str()))
        {
            Some((name, origin)) => {
                let help = format!("the groups are {}", Vec::from_iter(known).join(", "));
                Err(origin.help(format!("`after` names `{name}`, which is no group"), help))
            }
            None => Ok(()),
        }
    }

    /// Yields the tests of every kind in the order of a report, which has the public tests first.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        let mut tests = Vec::from_iter(self.calls.tests.iter().map(|test| &test.common));
        tests.extend(self.package.iter().flat_map(|it| &it.tests).map(|test| &test.common));
        tests.extend(self.programs.iter().map(|test| &test.common));
        tests.extend(self.package.iter().flat_map(|it| &it.checks).map(|check| &check.common));
        tests.sort_by_key(|test| test.visibility == Visibility::Secret);
        tests.into_iter()
    }

    #[cfg(feature = "staff")]
    pub fn tests_mut(&mut self) -> impl Iterator<Item = &mut Test> {
        let (own, checks) = self.package.as_mut().map(|it| (&mut it.tests, &mut it.checks)).unzip();
        let mut tests = Vec::from_iter(self.calls.tests.iter_mut().map(|test| &mut test.common));
        tests.extend(own.into_iter().flatten().map(|test| &mut test.common));
        tests.extend(self.programs.iter_mut().map(|test| &mut test.common));
        tests.extend(checks.into_iter().flatten().map(|check| &mut check.common));
        tests.sort_by_key(|test| test.visibility == Visibility::Secret);
        tests.into_iter()
    }

    /// Makes a submission of `files`, which were found at `path`.
    pub fn submission(&self, path: PathBuf, mut files: BTreeMap<String, SourceFile>) -> Submission {
        match files.first_entry().filter(|_| self.package.is_none()) {
            Some(only) => Submission::of_one(&self.exercise.file, only.remove()),
            None => Submission::of_package(path, files),
        }
    }

    /// Makes a submission of texts, whose files are called by their names in the assignment.
    #[cfg(feature = "staff")]
    pub fn submission_of(
        &self,
        texts: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Submission> {
        let file = |(name, text): (String, String)| {
            Ok((name.clone(), SourceFile::new(name.into(), text)?))
        };
        let path = self.package.as_ref().map(|it| it.starter.name.clone()).unwrap_or_default();
        Ok(self.submission(path.into(), texts.into_iter().map(file).collect::<Result<_>>()?))
    }

    /// Lists the `.toml` files of the public or the secret tests, and then their `.rs` files.
    pub fn test_files(&self, visibility: Visibility) -> Result<Vec<PathBuf>> {
        let folder = self.folder.join(visibility.folder());
        let mut files = [paths::list(&folder, "toml")?, paths::list(&folder, "rs")?].concat();
        files
            .retain(|it| self.package.is_none() || !package::is_cargos(&paths::below(&folder, it)));
        Ok(files)
    }

    /// Lists the files that the public or the secret tests of programs are read from.
    pub fn files_of_programs(&self, visibility: Visibility) -> Result<Vec<PathBuf>> {
        let mut files = self.test_files(visibility)?;
        // In a package's `secret` folder, a Rust file may be meant to be laid over the package.
        let has_checkers = self.programs.iter().any(|test| test.checker.is_some());
        files.retain(|path| has_checkers || path.extension().is_none_or(|it| it != "rs"));
        let tests = self.programs.iter().filter(|test| test.common.visibility == visibility);
        files.extend(tests.flat_map(ProgramTest::case_files).map(|name| self.folder.join(name)));
        Ok(files)
    }

    /// Returns how many submissions this machine can grade at once, up to `wanted`.
    #[cfg(feature = "staff")]
    pub fn jobs_that_fit(&self, wanted: std::num::NonZeroUsize) -> usize {
        let footprints = self.tests().map(|test| test.limits.footprint());
        crate::os::jobs::that_fit(wanted, footprints.chain([self.compile.limits.memory]))
    }

    /// Adds up the points of the public or the secret tests, without extra credit.
    #[cfg(feature = "staff")]
    pub fn points(&self, visibility: Visibility) -> Points {
        let tests = self.tests().filter(|test| test.visibility == visibility && !test.extra_credit);
        tests.map(|test| test.points).sum()
    }

    /// Adds up the points of all tests, without extra credit.
    #[cfg(feature = "staff")]
    pub fn max_score(&self) -> Points {
        self.tests().filter(|test| !test.extra_credit).map(|test| test.points).sum()
    }

    /// Lists the files that no submission may read.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let mut files = self.test_files(Visibility::Secret).unwrap_or_default();
        files.extend(self.package.iter().flat_map(|package| package.private_files(&self.folder)));
        files.extend(self.exercise.reference.clone().filter(|reference| reference.exists()));
        files
    }
}
