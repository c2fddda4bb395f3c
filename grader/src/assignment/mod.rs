//! An assignment, read from its folder and checked: its functions, rules and tests.

mod course;
mod manifest;
mod rules;
mod signature;
mod test_file;
mod toml_file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use course::find;
#[cfg(feature = "staff")]
pub use manifest::Attempt;
pub use manifest::DeadlineKeys;
pub use rules::Rules;
pub use signature::Signature;
pub use toml_file::Origin;

use crate::cache::Key;
use crate::error::{Error, Result};
use crate::units::{Bytes, Points, Time};
use crate::value::{Commas, Comparison, Type, Value};

pub const MANIFEST: &str = "assignment.toml";

pub struct Assignment {
    pub name: String,
    pub title: String,
    pub folder: PathBuf,
    /// The name of the file that students hand in.
    pub file: String,
    /// That file's module, as in `crate::puzzle`.
    pub module: String,
    pub reference: Option<PathBuf>,
    pub template: Option<PathBuf>,
    pub support: Vec<Support>,
    pub functions: Vec<Signature>,
    pub rules: Rules,
    pub compiler: CompilerLimits,
    pub partial_credit: bool,
    /// What the manifest says the secret tests are worth, for copies that lack them.
    pub secret_points: Option<Points>,
    pub deadline: DeadlineKeys,
    /// Of the manifest, the support modules and the tests.
    pub fingerprint: Key,
    /// In written order, public first.
    pub tests: Vec<Test>,
}

/// A module that the course gives.
pub struct Support {
    pub module: String,
    pub path: PathBuf,
    pub text: String,
}

pub struct Test {
    /// `<file stem>/<name>`.
    pub name: String,
    pub visibility: Visibility,
    /// An index into the assignment's functions.
    pub function: usize,
    pub points: Points,
    pub extra_credit: bool,
    pub hint: Option<String>,
    pub limits: Limits,
    pub comparison: Comparison,
    /// Smallest first, so that the first to fail is the easiest to think about.
    pub cases: Vec<Case>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    Public,
    Secret,
}

impl Visibility {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Secret => "secret",
        }
    }
}

/// Whether the reader may see what is in secret tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Student,
    Staff,
}

impl View {
    pub fn shows(self, visibility: Visibility) -> bool {
        self == Self::Staff || visibility == Visibility::Public
    }
}

pub struct Case {
    pub instance: Instance,
    pub arguments: Vec<Value>,
    pub expected: Value,
    /// Whether the call spells out its type arguments.
    names_types: bool,
    origin: Origin,
}

/// A function with types for its type parameters: what can be compiled and called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub function: usize,
    pub type_arguments: Vec<Type>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub cpu_time: Time,
    pub memory: Bytes,
    pub stack: Bytes,
    /// For each of standard output and standard error.
    pub output: Bytes,
}

/// For each run of the compiler on a submission.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompilerLimits {
    pub cpu_time: Time,
    pub memory: Bytes,
}

impl Limits {
    /// The memory that a test may take.
    pub fn footprint(self) -> Bytes {
        Bytes(self.memory.0 + self.stack.0)
    }
}

impl Default for CompilerLimits {
    fn default() -> Self {
        Self { cpu_time: Time(std::time::Duration::from_secs(20)), memory: Bytes::mib(2048) }
    }
}

impl Assignment {
    /// `view` decides whether a mistake in a secret test is quoted.
    pub fn load(folder: &Path, view: View) -> Result<Self> {
        let (mut assignment, limits) = manifest::read(folder)?;
        (assignment.tests, assignment.fingerprint) =
            test_file::read_all(&assignment, limits, view)?;
        #[cfg(feature = "staff")]
        crate::staff::Deadline::of(&assignment.deadline)?;
        if assignment.tests.is_empty() {
            return Err(Error::Unusable(format!(
                "{} has no tests: they belong in .toml files in its public/ and secret/ folders",
                folder.display()
            )));
        }
        Ok(assignment)
    }

    /// Every instance that a test calls, with the first place that does. The order
    /// doesn't depend on the tests, so neither does the compiled library.
    pub fn instances(&self) -> BTreeMap<&Instance, &Origin> {
        let mut instances = BTreeMap::new();
        for case in self.tests.iter().flat_map(|test| &test.cases) {
            instances.entry(&case.instance).or_insert(&case.origin);
        }
        instances
    }

    pub fn call_text(&self, case: &Case) -> String {
        let types = if case.names_types {
            format!("::<{}>", Commas(&case.instance.type_arguments))
        } else {
            String::new()
        };
        format!(
            "{}{types}({})",
            self.functions[case.instance.function].name,
            Commas(&case.arguments)
        )
    }

    pub fn test_files(&self, visibility: Visibility) -> Result<Vec<PathBuf>> {
        test_file::list(&self.folder, visibility)
    }

    /// Files that no submission may read.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let mut files = self.test_files(Visibility::Secret).unwrap_or_default();
        files.extend(self.reference.clone().filter(|reference| reference.exists()));
        files
    }
}
