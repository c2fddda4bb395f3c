//! Reads the starter into memory, with all that it needs around it and without the reference.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::{Table, Value};
use walkdir::{DirEntry, WalkDir};

use super::cargo_toml::{CargoToml, NAME};
use crate::assignment::MANIFEST;
use crate::model::error::{Blame, Error, Result};
use crate::model::submission::SourceFile;
use crate::model::text;
use crate::model::tree::{self, Tree};
use crate::model::units::Bytes;
use crate::os::{files, paths};

pub const LOCK_FILE: &str = "Cargo.lock";
const MAX_BYTES: Bytes = Bytes::mib(128);
const MAX_FILES: usize = 10_000;
/// These files count in any folder from the package's up to its workspace's.
const SETTINGS: [&str; 6] = [
    "clippy.toml",
    ".clippy.toml",
    "rustfmt.toml",
    ".rustfmt.toml",
    "rust-toolchain",
    "rust-toolchain.toml",
];

/// A tree of files that cargo can build wherever it is written. A *path* is relative to the top of
/// this tree, and a *name* to the package's folder.
pub struct Starter {
    /// The package's folder on this machine.
    pub folder: PathBuf,
    pub files: Tree,
    /// The path of the package's folder.
    pub package: String,
    /// The path of the workspace's folder, which may be the package's.
    pub workspace: String,
    /// The package's name in its `Cargo.toml`.
    pub name: String,
}

impl Starter {
    /// Reads the package in `folder`, without the files and folders that are `hidden`.
    pub fn read(folder: &Path, hidden: &[PathBuf]) -> Result<Self> {
        let hidden = Vec::from_iter(hidden.iter().filter_map(|path| path.canonicalize().ok()));
        let package = CargoToml::read(folder)?;
        let Some(name) = package.get("package", "name").and_then(Value::as_str) else {
            let file = folder.join(NAME);
            return Err(Error::Unusable(format!(
                "{} has no `[package]`; name the folder of one of the workspace's members",
                file.display()
            )));
        };
        if let Some(path) = hidden.iter().find(|path| package.folder.starts_with(path)) {
            return Err(Error::Unusable(format!(
                "the starter can't be in {}, which students mustn't see",
                paths::tidy(path).display()
            )));
        }
        let workspace = package.workspace()?;
        let (mut manifests, mut found) = (BTreeMap::new(), vec![workspace.folder.join(LOCK_FILE)]);
        let (mut pending, mut members) = (vec![package.clone()], Vec::new());
        while let Some(mut member) = pending.pop() {
            let root = member.workspace()?;
            members.push(member.folder.clone());
            for dependency in member.path_dependencies(&root) {
                if !members.contains(&dependency)
                    && pending.iter().all(|it| it.folder != dependency)
                {
                    pending.push(CargoToml::read(&dependency)?);
                }
            }
            found.extend(list_folder(&member.folder, &hidden)?);
            found.extend(outside_files(&mut member, &hidden)?);
            let above = member.folder.ancestors().take_while(|it| it.starts_with(&root.folder));
            found.extend(above.flat_map(|folder| SETTINGS.map(|name| folder.join(name))));
            manifests.entry(root.folder.clone()).or_insert(root);
            manifests.insert(member.folder.clone(), member);
        }
        found.extend(manifests.keys().map(|folder| folder.join(NAME)));
        found.retain(|path| path.is_file());
        let is_top = |folder: &&Path| found.iter().all(|path| path.starts_with(folder));
        let top = package.folder.ancestors().find(is_top).unwrap_or(&package.folder);
        let mut starter = Self {
            folder: folder.to_owned(),
            files: read_files(top, &found)?,
            package: paths::below(top, &package.folder),
            workspace: paths::below(top, &workspace.folder),
            name: name.to_owned(),
        };
        for mut manifest in manifests.into_values() {
            keep_members(&mut manifest, &members);
            starter.update(&paths::below(top, &manifest.folder), &manifest.table)?;
        }
        // Without this table, cargo would look for a workspace above wherever the copy lies.
        if !workspace.table.contains_key("workspace") {
            starter.append_to_manifest("[workspace]\n");
        }
        Ok(starter)
    }

    /// Adds the crates that the manifest approves, and the lock file in the assignment's `folder`.
    pub fn approve(&mut self, dependencies: &Table, folder: &Path) -> Result<()> {
        let own = self.manifest(&self.package);
        let is_new =
            |name: &String| own.get("dependencies").is_none_or(|it| it.get(name).is_none());
        for (name, dependency) in dependencies.iter().filter(|(name, _)| is_new(name)) {
            let keys = match dependency {
                Value::Table(keys) if keys.contains_key("path") => {
                    return Err(Error::Unusable(format!(
                        "{}: `{name}` has a `path`, so it belongs in the package's own {NAME}",
                        folder.join(MANIFEST).display()
                    )));
                }
                Value::Table(keys) => keys.clone(),
                version => Table::from_iter([("version".into(), version.clone())]),
            };
            self.append_to_manifest(&format!("[dependencies.{name}]\n{keys}"));
        }
        let lock = folder.join(LOCK_FILE);
        if lock.is_file() {
            self.files.insert(
                tree::join(&self.workspace, LOCK_FILE),
                files::read_bytes(&lock, MAX_BYTES)?,
            );
        }
        Ok(())
    }

    pub fn path_of(&self, name: &str) -> String {
        tree::join(&self.package, name)
    }

    pub fn name_of(&self, path: &str) -> String {
        tree::relative(&self.package, path)
    }

    /// Returns the file at `path` as text, if there is such a file and it is text.
    pub fn source(&self, path: &str) -> Option<SourceFile> {
        let text = text::decode(self.files.get(path)?)?;
        Some(SourceFile { path: self.name_of(path).into(), text, encoding_note: None })
    }

    /// Returns the `Cargo.toml` of the folder at `path`.
    pub fn manifest(&self, folder: &str) -> Table {
        self.source(&tree::join(folder, NAME))
            .and_then(|it| it.text.parse().ok())
            .unwrap_or_default()
    }

    /// Replaces a `Cargo.toml` only if its meaning has changed, since writing loses its comments.
    fn update(&mut self, folder: &str, manifest: &Table) -> Result<()> {
        if self.manifest(folder) != *manifest {
            let text = toml::to_string(manifest).or_machine(format!("can't write {NAME}"))?;
            self.files.insert(tree::join(folder, NAME), text.into());
        }
        Ok(())
    }

    fn append_to_manifest(&mut self, table: &str) {
        let path = self.path_of(NAME);
        let text = self.source(&path).map(|file| file.text).unwrap_or_default();
        self.files.insert(path, format!("{}\n\n{table}", text.trim_end()).into());
    }
}

/// Lists the files of the targets that are outside the package's folder. Targets that lie beside the
/// reference are other exercises' answers, so they are removed from the package.
fn outside_files(package: &mut CargoToml, hidden: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let folder = package.folder.clone();
    let branch = |path: &Path| {
        path.ancestors().take_while(|it| !folder.starts_with(it)).last().map(Path::to_owned)
    };
    let answers = Vec::from_iter(
        package
            .outside_files()
            .into_iter()
            .filter(|root| hidden.iter().any(|it| root.starts_with(it))),
    );
    let is_answer = |root: &Path| answers.iter().any(|answer| branch(answer) == branch(root));
    package.drop_targets(|root| is_answer(root) || hidden.iter().any(|it| root.starts_with(it)));
    let mut found = package.outside_files();
    let mut folders =
        Vec::from_iter(found.iter().filter_map(|root| root.parent()).map(Path::to_owned));
    folders.dedup();
    // A target's modules are beside it. A folder above the package has much else, though.
    for beside in folders.iter().filter(|it| it.is_dir() && !folder.starts_with(it)) {
        found.extend(list_folder(beside, hidden)?);
    }
    Ok(found)
}

/// Limits a workspace to those of its members that are `kept`.
fn keep_members(root: &mut CargoToml, kept: &[PathBuf]) {
    let inside = kept
        .iter()
        .filter(|it| it.starts_with(&root.folder) && **it != root.folder && !root.excludes(it));
    let members = Vec::from_iter(inside.map(|member| paths::below(&root.folder, member)));
    let Some(workspace) = root.table.get_mut("workspace").and_then(Value::as_table_mut) else {
        return;
    };
    if !members.is_empty() || workspace.contains_key("members") {
        workspace.insert("members".into(), members.into());
    }
    workspace.remove("default-members");
}

/// Lists the files below `folder`, without hidden folders, build output, other packages,
/// assignments, and whatever is `hidden`. Links are followed.
pub fn list_folder(folder: &Path, hidden: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let path = entry.path();
        let is_foreign = || {
            // A test may use a package as its data.
            let is_data = path.strip_prefix(folder).is_ok_and(|below| below.starts_with("tests"));
            paths::is_hidden(path)
                || entry.depth() == 1 && entry.file_name() == "target"
                || ["CACHEDIR.TAG", MANIFEST].iter().any(|name| path.join(name).exists())
                || path.join(NAME).exists() && !is_data
        };
        let is_hidden =
            path.canonicalize().is_ok_and(|real| hidden.iter().any(|it| real.starts_with(it)));
        !(is_hidden || entry.file_name() == ".git" || entry.file_type().is_dir() && is_foreign())
    };
    let mut found = Vec::new();
    for entry in
        WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_wanted)
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() => found.push(entry.into_path()),
            // An editor's lock file is a hidden link that leads nowhere.
            Err(why) if !why.path().is_some_and(paths::is_hidden) => {
                return Err(why).or_unusable(format!("can't read {}", folder.display()));
            }
            _ => {}
        }
        if found.len() > MAX_FILES {
            return Err(Error::Unusable(format!(
                "{} has more than {MAX_FILES} files",
                folder.display()
            )));
        }
    }
    Ok(found)
}

pub fn read_folder(folder: &Path, hidden: &[PathBuf]) -> Result<Tree> {
    read_files(folder, &list_folder(folder, hidden)?)
}

fn read_files(top: &Path, paths: &[PathBuf]) -> Result<Tree> {
    let (mut tree, mut bytes) = (Tree::new(), 0);
    for path in paths {
        let content = files::read_bytes(path, MAX_BYTES)?;
        bytes += content.len();
        if bytes > MAX_BYTES.as_usize() {
            return Err(Error::Unusable(format!("{} holds more than {MAX_BYTES}", top.display())));
        }
        tree.insert(paths::below(top, path), content);
    }
    Ok(tree)
}
