//! Reads from a `Cargo.toml` which other files and folders its package needs.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::assignment::file::AssignmentFile;
use crate::model::error::{Blame, Result};
use crate::model::{glob, tree};
use crate::os::paths;

pub const NAME: &str = "Cargo.toml";
const DEPENDENCY_KEYS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
const TARGET_KEYS: [&str; 4] = ["bin", "test", "example", "bench"];

#[derive(Clone)]
pub struct CargoToml {
    /// The real path of the folder that has the file.
    pub folder: PathBuf,
    pub table: Table,
}

impl CargoToml {
    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_file(&folder.join(NAME))
    }

    pub fn read_file(file: &Path) -> Result<Self> {
        let (table, folder) =
            (AssignmentFile::read(file, true)?.parse()?, file.parent().unwrap_or(file));
        let folder =
            folder.canonicalize().or_unusable(format!("can't read {}", folder.display()))?;
        Ok(Self { folder, table })
    }

    pub fn get(&self, table: &str, key: &str) -> Option<&Value> {
        self.table.get(table)?.get(key)
    }

    /// Returns the manifest of the package's workspace, which is its own if it is in none.
    pub fn workspace(&self) -> Result<Self> {
        if let Some(root) = self.get("package", "workspace").and_then(Value::as_str) {
            return Self::read(&self.resolve(root));
        }
        for folder in self.folder.ancestors().filter(|folder| folder.join(NAME).is_file()) {
            let root = Self::read(folder)?;
            if root.table.contains_key("workspace")
                && (root.folder == self.folder || root.has_member(self))
            {
                return Ok(root);
            }
        }
        Ok(self.clone())
    }

    /// Whether this workspace has `package` in it. A course's own workspace may lie above a package
    /// that has nothing to do with it.
    fn has_member(&self, package: &Self) -> bool {
        let path = paths::below(&self.folder, &package.folder);
        let members =
            self.get("workspace", "members").and_then(Value::as_array).into_iter().flatten();
        let is_listed = members
            .filter_map(Value::as_str)
            .any(|it| glob::matches_path(&tree::join("", it), &path));
        is_listed && !self.excludes(&package.folder)
            || package.table.values().any(inherits)
            || self.path_dependencies(self).contains(&package.folder)
    }

    pub fn excludes(&self, folder: &Path) -> bool {
        let excluded =
            self.get("workspace", "exclude").and_then(Value::as_array).into_iter().flatten();
        excluded.filter_map(Value::as_str).any(|path| folder.starts_with(self.resolve(path)))
    }

    /// Returns the folders of the path dependencies, with those that come from the `workspace`.
    pub fn path_dependencies(&self, workspace: &Self) -> Vec<PathBuf> {
        let platforms = self.table.get("target").and_then(Value::as_table).into_iter().flatten();
        let owners = platforms.filter_map(|(_, it)| it.as_table()).chain([&self.table]);
        let tables = owners.flat_map(|owner| DEPENDENCY_KEYS.map(|key| owner.get(key))).flatten();
        let mut folders = Vec::new();
        for (name, dependency) in tables.filter_map(Value::as_table).flatten() {
            let shared = workspace.get("workspace", "dependencies").and_then(|it| it.get(name));
            folders.extend(match shared.filter(|_| dependency.get("workspace").is_some()) {
                Some(shared) => workspace.path_in(shared),
                None => self.path_in(dependency),
            });
        }
        let patches = workspace.table.get("patch").and_then(Value::as_table).into_iter().flatten();
        let patches = patches.filter_map(|(_, source)| source.as_table()).flatten();
        folders.extend(patches.filter_map(|(_, patch)| workspace.path_in(patch)));
        folders
    }

    /// Returns the root files of the targets, and the build script, that are outside the folder.
    pub fn outside_files(&self) -> Vec<PathBuf> {
        let lists = TARGET_KEYS.iter().filter_map(|key| self.table.get(*key)?.as_array());
        let roots = lists.flatten().chain(self.table.get("lib")).filter_map(|it| self.path_in(it));
        let script =
            self.get("package", "build").and_then(Value::as_str).map(|it| self.resolve(it));
        roots.chain(script).filter(|root| !root.starts_with(&self.folder)).collect()
    }

    /// Removes the targets whose root file `is_gone`.
    pub fn drop_targets(&mut self, is_gone: impl Fn(&Path) -> bool) {
        let whole = self.clone();
        for key in TARGET_KEYS {
            if let Some(targets) = self.table.get_mut(key).and_then(Value::as_array_mut) {
                targets.retain(|target| !whole.path_in(target).is_some_and(|root| is_gone(&root)));
            }
        }
    }

    fn path_in(&self, entry: &Value) -> Option<PathBuf> {
        Some(self.resolve(entry.get("path")?.as_str()?))
    }

    fn resolve(&self, path: &str) -> PathBuf {
        let path = self.folder.join(path);
        path.canonicalize().unwrap_or(path)
    }
}

/// Whether `value` has `workspace = true` anywhere in it.
fn inherits(value: &Value) -> bool {
    value.get("workspace").and_then(Value::as_bool) == Some(true)
        || value.as_table().is_some_and(|it| it.values().any(inherits))
}
