//! Writes the manifest of an imported package.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::cases::Cases;
use super::solution::Solution;
use crate::model::tree;
use crate::model::units::{Bytes, Time};
use crate::os::paths;

/// A manifest while `import` works out what it must say.
#[derive(Clone)]
pub struct Draft {
    /// These keys come first, each on a line of its own.
    keys: Vec<(&'static str, Value)>,
    dependencies: Table,
    allows_unsafe: bool,
    pub is_editable: bool,
    pub cpu_time: Option<Time>,
    pub memory: Option<Bytes>,
    pub groups: Vec<DraftGroup>,
    pub cases: Cases,
}

#[derive(Clone)]
pub struct DraftGroup {
    pub name: String,
    pub tests: Vec<String>,
    /// Whether the starter passes these tests, which are then worth nothing.
    pub is_given: bool,
}

impl Draft {
    /// All paths are real ones. The manifest goes in `folder`, and nobody may see what is `hidden`.
    pub fn new(folder: &Path, package: &Path, solution: &Solution, hidden: &[PathBuf]) -> Self {
        let from =
            |start: &Path, path: &Path| match start.ancestors().find(|it| path.starts_with(it)) {
                Some(top) => tree::relative(&paths::below(top, start), &paths::below(top, path)),
                // On Windows, nothing leads from one drive to another.
                None => path.display().to_string(),
            };
        let reference = match &solution.folder {
            Some(own) => Value::from(from(folder, own)),
            None => BTreeMap::from_iter(
                solution.files.iter().map(|(name, file)| (name.clone(), from(folder, file))),
            )
            .into(),
        };
        let mut keys = vec![
            ("version", 1.into()),
            ("package", from(folder, package).into()),
            ("files", Vec::from_iter(solution.files.keys().cloned()).into()),
            ("reference", reference),
        ];
        let is_named = |path: &PathBuf| {
            solution.folder.as_ref() == Some(path) || solution.files.values().any(|it| it == path)
        };
        let excluded = Vec::from_iter(
            hidden
                .iter()
                .filter(|it| it.starts_with(package) && !is_named(it))
                .map(|it| from(package, it)),
        );
        keys.extend((!excluded.is_empty()).then(|| ("exclude", excluded.into())));
        Self {
            keys,
            dependencies: solution.dependencies.clone(),
            allows_unsafe: solution.has_unsafe,
            is_editable: solution.changes_only_tests,
            cpu_time: None,
            memory: None,
            groups: Vec::new(),
            cases: Cases::default(),
        }
    }

    pub fn text(&self) -> String {
        let mut text =
            String::from_iter(self.keys.iter().map(|(key, value)| format!("{key} = {value}\n")));
        if !self.dependencies.is_empty() {
            text += "\n# The solution uses these crates, so students may too.\n[dependencies]\n";
            text.extend(
                self.dependencies.iter().map(|(name, value)| format!("{name} = {value}\n")),
            );
        }
        if self.allows_unsafe {
            text += "\n# The solution uses `unsafe`. With it, a submission can forge its tests' results.\n[rules]\nunsafe = true\nstdout = true\n";
        }
        if self.cpu_time.is_some() || self.memory.is_some() {
            text += "\n# These are the limits of each test. The solution needs more than a fifth of the usual ones.\n[limits]\n";
            text.extend(
                self.cpu_time.map(|time| format!("cpu_time = \"{}s\"\n", time.0.as_secs())),
            );
            text.extend(self.memory.map(|size| format!("memory = \"{}MiB\"\n", size.0 >> 20)));
        }
        if self.groups.is_empty() {
            text += "\n# Each test is worth a point. For other points, hints or limits, write groups:\n#\n\
                     # [[group]]\n# name = \"basics\"\n# tests = [\"lib::*\"]\n# points = 10\n";
        }
        for DraftGroup { name, tests, is_given } in &self.groups {
            let comment = if *is_given {
                "The starter passes these tests already."
            } else {
                "Without `points`, each test is worth one."
            };
            let tests = match &tests[..] {
                [only] => format!("[{}]", Value::from(&**only)),
                _ => format!(
                    "[\n{}]",
                    String::from_iter(
                        tests.iter().map(|it| format!("  {},\n", Value::from(&**it)))
                    )
                ),
            };
            text += &format!(
                "\n# {comment}\n[[group]]\nname = {}\ntests = {tests}\n",
                Value::from(&**name)
            );
            text.extend(is_given.then_some("points = 0\n"));
            text.extend(self.is_editable.then_some("editable = true\n"));
        }
        text
    }
}
