//! An assignment, read from its folder and checked: its functions, rules and tests.

mod case;
mod course;
#[cfg(feature = "staff")]
pub mod deadline;
mod edition;
pub mod handed_out;
mod manifest;
mod rules;
#[cfg(feature = "staff")]
pub mod samples;
mod signature;
mod source_file;
mod test_code;
mod test_file;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use case::{Case, Misfits};
pub use course::{Course, find};
pub use edition::Edition;
#[cfg(feature = "staff")]
pub use manifest::{Attempt, EvidenceKind};
pub use manifest::{DeadlineKeys, ManualMark, ServerKeys};
pub use rules::Rules;
pub use signature::Signature;
pub use source_file::Origin;
pub use test_code::{Checker, Generator, Routine, Sight, TestModule};
#[cfg(feature = "staff")]
pub use {
    course::course_folder,
    rules::{Pattern, RuleKey},
    source_file::{SourceFile, Version},
};

use crate::model::error::{Error, Result};
use crate::model::tokens;
use crate::model::units::{Bytes, Points, Time};
use crate::model::value::{Commas, Comparison, Given, Type, Value};
use crate::os::cache::Key;
use crate::os::paths;

pub const MANIFEST: &str = "assignment.toml";

pub struct Assignment {
    pub name: String,
    pub title: String,
    pub folder: PathBuf,
    /// The name of the file that students hand in.
    pub file: String,
    /// That file's module, as in `crate::puzzle`.
    pub module: String,
    /// It holds for the submission and for all of the assignment's own code.
    pub edition: Edition,
    pub reference: Option<PathBuf>,
    pub template: Option<PathBuf>,
    pub support: Vec<Module>,
    /// The course's code that calls the student's, where tests can't do that themselves.
    pub driver: Option<Module>,
    /// The types of the support modules and the driver.
    pub given: Given,
    /// Where checkers and generators are.
    pub test_code: Vec<TestModule>,
    pub functions: Vec<Signature>,
    /// The reference's functions and methods that the template may have whole.
    pub gifts: Option<Vec<String>>,
    pub manual: Vec<ManualMark>,
    /// Whether a student who fails only secret tests is shown a spare case.
    pub counterexamples: bool,
    pub rules: Rules,
    pub compiler: CompilerLimits,
    pub partial_credit: bool,
    /// What the manifest says the secret tests are worth, for copies that lack them.
    pub secret_points: Option<Points>,
    pub deadline: DeadlineKeys,
    pub server: ServerKeys,
    /// Of the manifest, the support modules and the tests.
    pub fingerprint: Key,
    /// In written order, public first.
    pub tests: Vec<Test>,
}

/// A module that the course gives.
pub struct Module {
    pub name: String,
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
    pub checker: Option<Checker>,
    /// Its cases are added by `staff::author::generate`.
    pub generator: Option<Generator>,
    /// In the order of [`Test::arrange`].
    pub cases: Vec<Case>,
    /// They earn no points, and may be shown as counterexamples.
    pub spare_cases: Vec<Case>,
    pub origin: Origin,
}

impl Test {
    /// Whether its cases need the model answer's results.
    pub fn has_expected_values(&self) -> bool {
        self.checker.as_ref().is_none_or(|checker| checker.sight == Sight::WithModel)
    }

    /// Smallest first, so that the first case to fail is the easiest to think about.
    /// A checker that sees all cases at once gets them as they were written.
    pub fn arrange(&mut self) {
        if self.checker.as_ref().is_none_or(|checker| checker.sight != Sight::AllCases) {
            self.cases.sort_by_cached_key(Case::size);
        }
        self.spare_cases.sort_by_cached_key(Case::size);
    }

    /// Every instance that it calls, with a place that does.
    pub fn instances(&self) -> impl Iterator<Item = (&Instance, &Origin)> {
        let cases =
            self.cases.iter().chain(&self.spare_cases).map(|case| (&case.instance, &case.origin));
        cases.chain(self.generator.iter().map(|generator| (&generator.instance, &generator.origin)))
    }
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
    /// The more generous of each.
    pub fn widest(self, other: Self) -> Self {
        Self {
            cpu_time: self.cpu_time.max(other.cpu_time),
            memory: self.memory.max(other.memory),
            stack: self.stack.max(other.stack),
            output: self.output.max(other.output),
        }
    }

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
        let assignment = Self::load_unblessed(folder, view, Misfits::Refused)?;
        let tests = assignment.tests.iter().filter(|test| test.has_expected_values());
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
    pub fn load_unblessed(folder: &Path, view: View, misfits: Misfits) -> Result<Self> {
        let (mut assignment, limits) = manifest::read(folder)?;
        test_code::read_all(&mut assignment, view)?;
        (assignment.tests, assignment.fingerprint) =
            test_file::read_all(&assignment, limits, view, misfits)?;
        #[cfg(feature = "staff")]
        crate::assignment::deadline::Deadline::of(&assignment.deadline)?;
        if assignment.tests.is_empty() {
            return Err(Error::Unusable(format!(
                "{} has no tests: they belong in .toml files in its public/ and secret/ folders, and must not all be commented out",
                folder.display()
            )));
        }
        Ok(assignment)
    }

    /// Every instance that a test calls, with the first place that does. The order
    /// doesn't depend on the tests, so neither does the compiled library.
    pub fn instances(&self) -> BTreeMap<&Instance, &Origin> {
        let mut instances = BTreeMap::new();
        for (instance, origin) in self.tests.iter().flat_map(Test::instances) {
            instances.entry(instance).or_insert(origin);
        }
        instances
    }

    pub fn call_text(&self, case: &Case) -> String {
        self.call_with(case, case.names_types)
    }

    /// One that is read back as the same case. Values are shown without the suffixes that fixed their types.
    pub fn exact_call_text(&self, case: &Case) -> String {
        self.call_with(case, case.instance.type_arguments.iter().any(|ty| *ty != Type::DEFAULT))
    }

    fn call_with(&self, case: &Case, names_types: bool) -> String {
        let types = if names_types {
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

    /// The test files, then the test code.
    pub fn test_files(&self, visibility: Visibility) -> Result<Vec<PathBuf>> {
        let folder = self.folder.join(visibility.folder());
        Ok([paths::list(&folder, "toml")?, paths::list(&folder, "rs")?].concat())
    }

    /// The function and the arguments of each case of a secret test.
    pub fn secret_calls(&self) -> BTreeSet<(usize, &[Value])> {
        let tests = self.tests.iter().filter(|test| test.visibility == Visibility::Secret);
        tests
            .flat_map(|test| test.cases.iter().map(|case| (test.function, &case.arguments[..])))
            .collect()
    }

    /// The functions that a submission has to define. Of a driver's calls this is a guess:
    /// all but those that any file might have.
    pub fn required_names(&self) -> BTreeSet<&str> {
        let own = self.functions.iter().filter(|function| !function.is_driven);
        let mut names: BTreeSet<_> = own.map(|function| function.name.as_str()).collect();
        if let Some(Module { text, .. }) = &self.driver {
            let words: Vec<_> = tokens::from(text, 0).map(|token| &text[token.span()]).collect();
            let calls = words
                .windows(3)
                .filter(|near| near[0] != "fn" && near[2] == "(")
                .map(|near| near[1]);
            names.extend(calls.filter(|name| {
                name.starts_with(char::is_lowercase) && !["new", "default"].contains(name)
            }));
        }
        names
    }

    /// How many submissions may be graded at once.
    pub fn jobs_that_fit(&self, wanted: std::num::NonZeroUsize) -> usize {
        let footprints = self.tests.iter().map(|test| test.limits.footprint());
        crate::os::jobs::that_fit(wanted, footprints.chain([self.compiler.memory]))
    }

    /// The modules that the course gives.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.support.iter().chain(&self.driver)
    }

    /// What the secret or the public tests hold, without extra credit.
    pub fn points(&self, visibility: Visibility) -> Points {
        let tests =
            self.tests.iter().filter(|test| test.visibility == visibility && !test.extra_credit);
        tests.map(|test| test.points).sum()
    }

    /// Without extra credit.
    pub fn max_score(&self) -> Points {
        self.tests.iter().filter(|test| !test.extra_credit).map(|test| test.points).sum()
    }

    /// Files that no submission may read.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let mut files = self.test_files(Visibility::Secret).unwrap_or_default();
        files.extend(self.reference.clone().filter(|reference| reference.exists()));
        files
    }
}
