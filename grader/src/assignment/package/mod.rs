//! An assignment that is a cargo package, and is graded by its own `#[test]`s.

mod cargo_toml;
mod check;
mod file_set;
mod group;
mod model_answer;
mod starter;
mod test_list;

use std::path::{Path, PathBuf};

use toml::Spanned;

pub use cargo_toml::NAME as CARGO_MANIFEST;
pub use check::{Check, CheckTest};
pub use file_set::{FileSet, is_cargos};
pub use group::{PackageTest, TestGroup};
pub use model_answer::Reference;
pub use starter::{LOCK_FILE, Starter, read_folder};
pub use test_list::{BuildSettings, ListedBuild, ListedTest, TestList};
#[cfg(feature = "staff")]
pub use {cargo_toml::CargoToml, starter::list_folder, test_list::TEST_LIST};

pub(super) use self::group::GroupKeys;
pub(super) use self::model_answer::ReferenceKey;
use super::file::AssignmentFile;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::model::test::{Limits, Visibility};
use crate::model::tree::{self, Tree};
use crate::os::paths;

/// The folder of a bundle's assignment that has the source of its dependencies.
pub const VENDOR: &str = "vendor";

pub struct Package {
    pub starter: Starter,
    pub files: FileSet,
    pub reference: Option<Reference>,
    /// The files and folders that no build, test or handout may see, wherever they lie.
    pub hidden: Vec<PathBuf>,
    /// The files of `secret/`, by the paths that they get in the starter's tree.
    pub secret: Tree,
    /// Whether the tests that are marked `#[ignore]` are run.
    pub runs_ignored: bool,
    /// Without groups in the manifest, there is one here that has every test.
    pub groups: Vec<TestGroup>,
    pub checks: Vec<CheckTest>,
    pub(super) gates: Vec<group::Gate>,
    /// Whether tests of programs stand beside the package, which then needs no `#[test]`.
    has_programs: bool,
    /// Which tests the package has. Until `kinds::prepare` has run, only a copy of an assignment
    /// knows that, because the compiler must be asked.
    pub list: Option<TestList>,
    /// The tests of the list that belong to a group, with the public tests first.
    pub tests: Vec<PackageTest>,
}

/// The keys of a manifest that only a package has.
pub(super) struct PackageKeys {
    pub package: Spanned<PathBuf>,
    pub files: Spanned<Vec<Spanned<String>>>,
    pub reference: Option<Spanned<ReferenceKey>>,
    pub exclude: Vec<PathBuf>,
    pub dependencies: toml::Table,
    pub ignored: Option<bool>,
    pub groups: Option<Vec<Spanned<GroupKeys>>>,
}

impl Package {
    /// Reads the starter. [`Self::read_tests`] reads the rest.
    pub(super) fn read(
        folder: &Path,
        manifest: &std::sync::Arc<AssignmentFile>,
        keys: PackageKeys,
        limits: Limits,
    ) -> Result<Self> {
        let files = FileSet::read(&keys.files, manifest)?;
        let read_reference = |key: Spanned<ReferenceKey>| {
            Reference::read(folder, manifest.origin(key.span()), key.into_inner(), &files)
        };
        let reference = keys.reference.map(read_reference).transpose()?;
        let package = paths::tidy(&folder.join(keys.package.get_ref()));
        if !package.join(cargo_toml::NAME).is_file() {
            let message = format!("there is no {} in {}", cargo_toml::NAME, package.display());
            return Err(manifest.origin(keys.package.span()).mistake(message));
        }
        let mut hidden = Vec::from_iter(reference.iter().flat_map(Reference::paths));
        hidden.extend([super::MANIFEST, "secret", "samples"].map(|name| folder.join(name)));
        hidden.extend(keys.exclude.iter().map(|name| package.join(name)));
        let mut starter = Starter::read(&package, &hidden)?;
        starter.approve(&keys.dependencies, folder)?;
        let mut gates = Vec::new();
        let (groups, checks) = group::read_all(keys.groups, manifest, limits, &mut gates)?;
        Ok(Self {
            starter,
            files,
            reference,
            hidden,
            secret: Tree::new(),
            runs_ignored: keys.ignored.unwrap_or(true),
            groups,
            checks,
            gates,
            has_programs: false,
            list: None,
            tests: Vec::new(),
        })
    }

    /// Reads the secret tests, and the list of tests if the assignment's `folder` has one. The files
    /// `of_programs` aren't laid over the package.
    pub(super) fn read_tests(
        &mut self,
        folder: &Path,
        of_programs: &[PathBuf],
        has_programs: bool,
    ) -> Result<()> {
        self.has_programs = has_programs;
        let hidden = Vec::from_iter(of_programs.iter().filter_map(|path| path.canonicalize().ok()));
        let secret = folder.join(Visibility::Secret.folder());
        let files =
            if secret.is_dir() { starter::read_folder(&secret, &hidden)? } else { Tree::new() };
        for (name, content) in
            files.into_iter().filter(|(name, _)| !paths::is_hidden(name.as_ref()))
        {
            let path = self.starter.path_of(&name);
            let why = if file_set::is_cargos(&name) {
                "the package is always built as the starter's files say"
            } else if self.files.covers(&name) && self.starter.files.contains_key(&path) {
                "students write that file. Put the secret tests in a file of their own"
            } else {
                self.secret.insert(path, content);
                continue;
            };
            let file = secret.join(&name);
            return Err(Error::Unusable(format!("{} can't replace {name}: {why}", file.display())));
        }
        TestList::read(folder)?.map_or(Ok(()), |list| self.set_list(list))
    }

    pub fn set_list(&mut self, list: TestList) -> Result<()> {
        self.tests = group::assign(&self.groups, &list, self.runs_ignored, self.has_programs)?;
        self.list = Some(list);
        Ok(())
    }

    /// Whether the file at `path` in the starter's tree is one that students write.
    pub fn is_students(&self, path: &str) -> bool {
        self.files.covers(&self.starter.name_of(path))
    }

    /// Reads the students' files from `folder`, which is laid out as the package is.
    pub fn work_in(&self, folder: &Path) -> Result<Submission> {
        let hidden = Vec::from_iter(self.hidden.iter().filter_map(|path| path.canonicalize().ok()));
        file_set::read_submission(folder, self.files.find_in(folder, &hidden)?)
    }

    /// Returns a digest of the starter and the secret tests.
    pub fn digest(&self) -> Digest {
        let trees = [&self.starter.files, &self.secret].map(tree::digest);
        Digest::of(&trees.each_ref().map(Digest::as_str))
    }

    /// Lists the secret tests' files and the reference's, where they are on this machine.
    pub(super) fn private_files(&self, folder: &Path) -> Vec<PathBuf> {
        let secret = folder.join(Visibility::Secret.folder());
        let secret = self.secret.keys().map(|path| secret.join(self.starter.name_of(path)));
        let reference = self.reference.iter().flat_map(Reference::paths);
        secret.chain(reference).filter(|path| path.exists()).collect()
    }
}
