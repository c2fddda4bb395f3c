//! The list of a package's tests. It is made by compiling the reference, so a copy of an assignment
//! that has no reference carries it as a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::assignment::file::{MAX_BYTES, Version};
use crate::model::error::{Blame, Result};
use crate::model::glob;
use crate::model::test::Visibility;
use crate::os::files;

pub const TEST_LIST: &str = "test-list.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TestList {
    version: Version,
    pub builds: Vec<ListedBuild>,
    /// How many secret tests of each group this list leaves out. They still share its points.
    pub left_out: BTreeMap<String, usize>,
}

/// The ways in which groups can differ in how the package is built.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildSettings {
    pub features: Vec<String>,
    pub release: bool,
    /// Whether the student's version of the tests is run.
    pub editable: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ListedBuild {
    pub settings: BuildSettings,
    /// For a file that students write, the test modules that only the reference switches on in it.
    pub test_modules: BTreeMap<String, Vec<String>>,
    /// The macros of `std`, such as `vec`, whose names the reference gives to macros of its own.
    pub written_macros: BTreeSet<String>,
    pub tests: Vec<ListedTest>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ListedTest {
    /// This is `lib`, `doc`, `bin-NAME` or the name of an integration test.
    pub target: String,
    /// The test's path within its target, as cargo prints it.
    pub path: String,
    /// The path of the file from which the compiler reads the test.
    pub file: String,
    pub visibility: Visibility,
    pub is_ignored: bool,
    /// Whether this is the secret version of a public test.
    pub is_changed: bool,
    /// For a doc test, this tells it from the others of its file.
    pub key: String,
    /// For a `compile_fail` test, the errors that it has on the reference.
    pub errors: Vec<String>,
}

impl BuildSettings {
    /// Returns what a cargo command needs in order to build alike.
    pub fn flags(&self) -> Vec<String> {
        let features =
            (!self.features.is_empty()).then(|| format!("--features {}", self.features.join(",")));
        self.release.then(|| "--release".into()).into_iter().chain(features).collect()
    }
}

impl TestList {
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(TEST_LIST);
        let parse = |text: String| {
            serde_json::from_str(&text).or_unusable(format!("can't read {}", path.display()))
        };
        path.exists().then(|| parse(files::read_text(&path, MAX_BYTES)?)).transpose()
    }

    pub fn of(builds: Vec<ListedBuild>) -> Self {
        Self { builds, ..Self::default() }
    }
}

impl ListedTest {
    pub fn new(target: &str, path: String, file: String, visibility: Visibility) -> Self {
        let (key, errors) = Default::default();
        Self {
            target: target.into(),
            path,
            file,
            visibility,
            is_ignored: false,
            is_changed: false,
            key,
            errors,
        }
    }

    pub fn is_doc_test(&self) -> bool {
        !self.key.is_empty()
    }

    /// Returns the name without the mark of a changed test.
    pub fn plain_name(&self) -> String {
        format!("{}::{}", self.target, self.path)
    }

    pub fn matches(&self, pattern: &str) -> bool {
        glob::matches(pattern, &self.plain_name()) || glob::matches(pattern, &self.name())
    }

    pub fn name(&self) -> String {
        self.plain_name() + if self.is_changed { " (secret)" } else { "" }
    }
}
