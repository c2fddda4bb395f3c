//! Compares a solution with its starter, to find what students write and which crates they need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::assignment::package::{CargoToml, Starter, list_folder};
use crate::kinds::given::outline::Outline;
use crate::model::error::{Error, Result};
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::text::{blanked, shorten};
use crate::model::tree::{self, Tree};
use crate::os::{files, paths};

pub struct Solution {
    /// The solution's folder, if each file is at the same place there as in the package.
    pub folder: Option<PathBuf>,
    /// The files that students write, by their names in the package.
    pub files: BTreeMap<String, PathBuf>,
    /// The crates that the solution has and the starter doesn't.
    pub dependencies: Table,
    pub has_unsafe: bool,
    /// Whether the files differ only in their tests, so that those must be the exercise.
    pub changes_only_tests: bool,
    pub notes: Vec<String>,
}

impl Solution {
    pub fn read(path: &Path, starter: &Starter, secret: &Tree) -> Result<Self> {
        let all = rust_files(path, starter)?;
        let mut texts = BTreeMap::new();
        for (name, file) in &all {
            texts.insert(name, files::read_text(file, MAX_FILE_BYTES)?);
        }
        let test_files = test_files(&texts);
        let (mut in_code, mut in_tests, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for (&name, text) in
            texts.iter().filter(|(name, _)| !secret.contains_key(**name) && **name != "build.rs")
        {
            let given = starter.source(&starter.path_of(name)).map(|it| it.text);
            let is_test_file = name.starts_with("tests/")
                || name.starts_with("benches/")
                || test_files.contains(name);
            match given {
                Some(given) if Outline::of(&given).all_words() == Outline::of(text).all_words() => {
                }
                None if is_test_file => notes.push(format!(
                    "Only the solution has {name}, so it is left out. `--secret` would take it."
                )),
                Some(given) if is_test_file || without_tests(&given) == without_tests(text) => {
                    in_tests.push(name)
                }
                _ => in_code.push(name),
            }
        }
        let changes_only_tests = in_code.is_empty();
        for name in in_code.iter().chain(&in_tests).filter(|_| !changes_only_tests) {
            let given = starter.source(&starter.path_of(name)).map(|it| test_names(&it.text));
            let own = Vec::from_iter(&test_names(&texts[name]) - &given.unwrap_or_default());
            notes.extend((!own.is_empty()).then(|| {
                let names = shorten(&own.join(", "), 300);
                format!(
                    "Only the solution's {name} has these tests, so they are left out: {names}."
                )
            }));
        }
        let names = if changes_only_tests { in_tests } else { in_code };
        if names.is_empty() {
            return Err(Error::Unusable(format!(
                "no Rust file of {} differs from the starter's, so students would have nothing to write",
                paths::tidy(path).display()
            )));
        }
        let added = names.iter().filter(|name| starter.source(&starter.path_of(name)).is_none());
        let added = shorten(&Vec::from_iter(added.map(|name| name.as_str())).join(", "), 300);
        notes.extend((!added.is_empty()).then(|| {
            format!("The starter has no {added}. If students may name their own files, write \"src/**\" in `files`.")
        }));
        let starters = names
            .iter()
            .filter_map(|name| starter.source(&starter.path_of(name)))
            .map(|it| it.text);
        let mut graded = names.iter().map(|name| texts[name].clone()).chain(starters);
        let has_unsafe = graded.any(|text| {
            without_tests(&text).iter().any(|word| ["unsafe", "no_mangle"].contains(&word.as_str()))
        });
        let files =
            BTreeMap::from_iter(names.into_iter().map(|name| (name.clone(), all[name].clone())));
        let folder = Some(path.to_owned())
            .filter(|it| files.iter().all(|(name, file)| it.join(name) == *file));
        Ok(Self {
            folder,
            files,
            dependencies: further_crates(path, starter, &mut notes)?,
            has_unsafe,
            changes_only_tests,
            notes,
        })
    }
}

/// Returns the solution's Rust files by their names in the package.
fn rust_files(path: &Path, starter: &Starter) -> Result<BTreeMap<String, PathBuf>> {
    let known = Vec::from_iter(
        starter.files.keys().filter(|it| tree::is_rust(it)).map(|it| starter.name_of(it)),
    );
    let namesake = |file: &Path| {
        let alike = |name: &String| {
            name.rsplit('/').zip(file.iter().rev()).take_while(|(a, b)| b == a).count()
        };
        let best = known
            .iter()
            .filter(|name| alike(name) > 0 && !name.starts_with("tests/"))
            .max_by_key(|name| alike(name))?;
        Some(best.clone()).filter(|best| {
            known.iter().filter(|it| !it.starts_with("tests/") && alike(it) == alike(best)).count()
                == 1
        })
    };
    if path.is_file() {
        let library = starter
            .manifest(&starter.package)
            .get("lib")
            .and_then(|it| it.get("path")?.as_str().map(|it| tree::join("", it)));
        let root = library
            .into_iter()
            .chain(["src/lib.rs", "src/main.rs"].map(String::from))
            .find(|it| known.contains(it));
        let name = namesake(path).or(root).ok_or_else(|| {
            Error::Unusable(format!("the starter has no file that {} could be the solution of; give it that file's name", paths::tidy(path).display()))
        })?;
        return Ok([(name, path.to_owned())].into());
    }
    let found = list_folder(path, &[])?
        .into_iter()
        .filter(|it| tree::is_rust(&it.to_string_lossy()) && !paths::is_hidden(it));
    let found = Vec::from_iter(found);
    let is_package = path.join("Cargo.toml").exists() || path.join("src").is_dir();
    let name_of = |file: &Path| match paths::below(path, file) {
        name if is_package => name,
        name => namesake(file).unwrap_or(format!("src/{name}")),
    };
    Ok(found.into_iter().map(|file| (name_of(&file), file)).collect())
}

/// Returns the names at which the files of `#[cfg(test)]` modules may be.
fn test_files(texts: &BTreeMap<&String, String>) -> BTreeSet<String> {
    let of_file = |(name, text): (&&String, &String)| {
        let outline = Outline::of(text);
        let modules =
            [true, false].into_iter().flat_map(|is_root| outline.module_files(name, is_root));
        Vec::from_iter(
            modules
                .filter(|(index, _)| outline.words(&outline.items[*index]).is_for_tests())
                .flat_map(|(_, files)| files),
        )
    };
    texts.iter().flat_map(of_file).collect()
}

fn test_names(text: &str) -> BTreeSet<String> {
    let outline = Outline::of(text);
    let tests = outline.items.iter().filter(|it| outline.words(it).is_test());
    tests.flat_map(|it| it.names.clone()).collect()
}

fn without_tests(text: &str) -> Vec<String> {
    let outline = Outline::of(text);
    let modules = outline
        .items
        .iter()
        .filter(|it| outline.words(it).is_for_tests() && outline.words(it).module().is_some());
    let tests = outline.tests(&BTreeSet::new()).into_iter().map(|it| &outline.items[it]);
    let rest = blanked(text, tests.chain(modules).map(|item| item.span.clone()));
    Outline::of(&rest).all_words().iter().map(ToString::to_string).collect()
}

/// Finds the solution's own manifest, and returns its dependencies that the starter lacks.
fn further_crates(path: &Path, starter: &Starter, notes: &mut Vec<String>) -> Result<Table> {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let folder = folder.parent().filter(|_| folder.ends_with("src")).unwrap_or(folder);
    // Beside one solved file, the manifest may have a name such as `Cargo-solved.toml`.
    let manifests = paths::list(folder, "toml")?
        .into_iter()
        .filter(|it| paths::below(folder, it).starts_with("Cargo"));
    let Some(file) = manifests.min_by_key(|it| it.as_os_str().len()) else {
        return Ok(Table::new());
    };
    let (manifest, own) = (CargoToml::read_file(&file)?, starter.manifest(&starter.package));
    let mut further = Table::new();
    for (name, dependency) in
        manifest.table.get("dependencies").and_then(Value::as_table).into_iter().flatten()
    {
        let shared = dependency.get("workspace").map(|_| manifest.workspace()).transpose()?;
        let dependency = shared
            .as_ref()
            .and_then(|it| it.get("workspace", "dependencies")?.get(name))
            .unwrap_or(dependency);
        if own.get("dependencies").is_some_and(|it| it.get(name).is_some()) {
            continue;
        } else if dependency.get("path").is_some() {
            notes.push(format!("The solution's `{name}` has a `path`. If students need it, add it to the starter's Cargo.toml."));
        } else {
            further.insert(name.clone(), dependency.clone());
        }
    }
    Ok(further)
}
