//! Chooses a package's files among those of a hand-in. People hand in the whole package, at any
//! depth, or only `src`, or loose files. It never guesses between copies that differ.

use std::collections::{BTreeMap, BTreeSet};

use super::choose::{code, paths};
use super::{Absence, Candidate, Chosen, NoFile, Search, names};
use crate::assignment::Package;
use crate::assignment::package::CARGO_MANIFEST;
use crate::model::submission::definition;
use crate::model::units::Bytes;
use crate::model::{tokens, tree};

const MAX_FILES: usize = 200;
const MAX_BYTES: Bytes = Bytes::mib(8);
const MAX_NAME_BYTES: usize = 200;

/// One copy of the work, by the names that its files have in the package.
type Copy<'a> = BTreeMap<String, Vec<&'a Candidate>>;

/// Works out which file of the package each path of a hand-in stands for.
struct Layout<'a> {
    package: &'a Package,
    /// The students' files that the starter has, or that the manifest names.
    known: BTreeSet<String>,
    /// The folders of the hand-in that stand for the package's own.
    roots: BTreeSet<&'a str>,
    /// The folders of the hand-in that stand for one inside the package, such as `src`.
    inner: BTreeSet<(&'a str, String)>,
}

impl Search<'_> {
    /// If staff have picked among copies, `chosen` is the folder or one of the files.
    pub(super) fn choose_in_package(
        &self,
        package: &Package,
        chosen: Option<&str>,
    ) -> Result<Chosen, NoFile> {
        let no_file = |absence, why| Err(NoFile { absence, why });
        let (sources, roots) = self.without_other_packages(package);
        let layout = Layout::of(package, &sources, roots);
        let mut copies: BTreeMap<Option<&str>, Copy> = BTreeMap::new();
        for &source in &sources {
            let (root, names) = layout.place(&source.path);
            if let [first, second, ..] = &names[..] {
                return no_file(
                    Absence::Ambiguous,
                    format!(
                        "{} might be {first} or {second}; hand it in with its folders",
                        source.path
                    ),
                );
            }
            names.into_iter().for_each(|name| {
                copies.entry(root).or_default().entry(name).or_default().push(source)
            });
        }
        // Where students write one file, it may have any name.
        let rust = Vec::from_iter(sources.iter().copied().filter(|it| names::is_rust(&it.path)));
        if let Some(only) = package
            .files
            .only()
            .filter(|_| copies.is_empty() && layout.roots.is_empty() && !rust.is_empty())
        {
            copies.insert(None, [(only.into(), rust)].into());
        }
        if let Some(chosen) = chosen {
            keep_chosen(&mut copies, &chosen.replace('\\', "/"));
            if copies.is_empty() {
                return no_file(
                    Absence::Ambiguous,
                    format!("the overrides name {chosen}, but the hand-in has {}", paths(sources)),
                );
            }
        }
        let (root, files) =
            choose_copy(package, &copies)?.ok_or_else(|| self.why_no_candidate())?;
        let is_template = !files.iter().any(|(name, file)| is_work(package, name, file));
        // The work may be in the unreadable part, so grading without it could give an unfair 0.
        if let Some(problem) =
            self.problems.iter().find(|it| is_template || layout.is_needed(&it.path, root))
        {
            return no_file(Absence::Unreadable, problem.message.clone());
        } else if files.len() > MAX_FILES {
            return no_file(
                Absence::Unreadable,
                format!(
                    "the hand-in is over a limit: more than {MAX_FILES} of its files would be graded"
                ),
            );
        } else if files.values().map(|it| it.text.len()).sum::<usize>() > MAX_BYTES.as_usize() {
            return no_file(
                Absence::Unreadable,
                format!(
                    "the hand-in is over a limit: the files to grade hold more than {MAX_BYTES}"
                ),
            );
        }
        let absent = Vec::from_iter(
            layout.known.iter().filter(|name| !files.contains_key(*name)).map(String::as_str),
        );
        let remarks = layout.remarks(&sources, root, &files);
        let mut notes = Vec::from_iter(
            (!absent.is_empty()).then(|| format!("not handed in: {}", absent.join(", "))),
        );
        notes.extend_from_slice(&remarks);
        notes.extend(self.problems.iter().take(3).map(|it| it.message.clone()));
        Ok(Chosen {
            path: paths(files.values().copied()),
            has_functions: has_functions(package, &files),
            files: files.into_iter().map(|(name, file)| (name, file.clone())).collect(),
            notes,
            remarks,
            is_template,
        })
    }

    /// Returns the sources that aren't in another package, and the folders that have this one.
    fn without_other_packages(&self, package: &Package) -> (Vec<&Candidate>, BTreeSet<&str>) {
        let name_in = |file: &Candidate| {
            Some(
                file.text
                    .parse::<toml::Table>()
                    .ok()?
                    .get("package")?
                    .get("name")?
                    .as_str()?
                    .to_owned(),
            )
        };
        let (manifests, sources): (Vec<_>, Vec<_>) =
            self.sources.iter().partition(|it| tree::file_name(&it.path) == CARGO_MANIFEST);
        let packages = BTreeMap::from_iter(
            manifests.into_iter().filter_map(|it| Some((tree::parent(&it.path), name_in(it)?))),
        );
        let own = BTreeSet::from_iter(
            packages
                .iter()
                .filter(|(_, name)| **name == package.starter.name)
                .map(|(folder, _)| *folder),
        );
        let reaches_outside = package.files.0.iter().any(|it| it.starts_with(".."));
        // A student may have renamed the package, so another name counts only beside the right one.
        let is_foreign = |source: &Candidate| {
            let name = folders_above(&source.path).find_map(|folder| packages.get(folder));
            name.is_some_and(|name| {
                *name != package.starter.name
                    && (name == "grader" || !own.is_empty() && !reaches_outside)
            })
        };
        (sources.into_iter().filter(|it| !is_foreign(it)).collect(), own)
    }
}

/// Yields the folders that hold `path`, from the nearest to the top.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(tree::parent(path)), |it| (!it.is_empty()).then(|| tree::parent(it)))
}

impl<'a> Layout<'a> {
    fn of(package: &'a Package, sources: &[&'a Candidate], roots: BTreeSet<&'a str>) -> Self {
        let starters = package.starter.files.keys().map(|path| package.starter.name_of(path));
        let known = starters
            .filter(|name| package.files.covers(name))
            .chain(package.files.named().map(String::from));
        let mut layout = Self { package, known: known.collect(), roots, inner: BTreeSet::new() };
        let has_manifest = !layout.roots.is_empty();
        for path in sources.iter().map(|source| source.path.as_str()) {
            let names_of = |folder: &&str| tree::relative(folder, path);
            let is_root = |folder: &&str| {
                layout.known.contains(&names_of(folder)) && names_of(folder).contains('/')
            };
            let has_new_file = |folder: &&str| {
                !has_manifest
                    && names_of(folder).starts_with("src/")
                    && package.files.covers(&names_of(folder))
            };
            let root = folders_above(path)
                .filter(is_root)
                .last()
                .or_else(|| folders_above(path).find(has_new_file));
            layout.roots.extend(root);
        }
        for path in sources.iter().map(|source| source.path.as_str()) {
            if let (None, [(name, shared)]) = (layout.root_of(path), &layout.namesakes(path)[..]) {
                let above = |path| folders_above(path).nth(shared - 1).unwrap_or_default();
                layout.inner.insert((
                    above(path),
                    folders_above(name).nth(shared - 1).unwrap_or_default().to_owned(),
                ));
            }
        }
        layout
    }

    fn root_of(&self, path: &str) -> Option<&'a str> {
        folders_above(path).find_map(|folder| self.roots.get(folder).copied())
    }

    /// Returns the known files whose names end most like `path`, with how many parts are alike.
    fn namesakes(&self, path: &str) -> Vec<(String, usize)> {
        let alike = |name: &String| {
            let folders = tree::parent(path).rsplit('/').zip(tree::parent(name).rsplit('/'));
            let is_it = names::is_variant_of(path, tree::file_name(name));
            is_it.then(|| {
                (name.clone(), 1 + folders.take_while(|(a, b)| a == b && !a.is_empty()).count())
            })
        };
        let mut all = Vec::from_iter(self.known.iter().filter_map(alike));
        // `part-2.rs` is no copy of `part.rs` if the package has both.
        let is_exact = |name: &str| tree::file_name(name) == tree::file_name(path);
        let best = all.iter().map(|(name, shared)| (is_exact(name), *shared)).max();
        all.retain(|(name, shared)| Some((is_exact(name), *shared)) == best);
        all
    }

    /// Returns the copy of the package that `path` is in, if any, and the names that it may have.
    fn place(&self, path: &str) -> (Option<&'a str>, Vec<String>) {
        let is_fit = |name: &String| {
            self.known.contains(name) || self.package.files.covers(name) && is_portable(name)
        };
        let namesakes = || Vec::from_iter(self.namesakes(path).into_iter().map(|(name, _)| name));
        if let Some(root) = self.root_of(path) {
            let name = tree::relative(root, path);
            let is_staffs =
                self.package.starter.files.contains_key(&self.package.starter.path_of(&name));
            return match () {
                _ if is_fit(&name) => (Some(root), vec![name]),
                // A loose file may lie beside the package's `Cargo.toml`.
                _ if !is_staffs && !name.contains('/') => (None, namesakes()),
                _ => (Some(root), Vec::new()),
            };
        }
        let inside =
            self.inner.iter().filter(|(folder, _)| folders_above(path).any(|it| it == *folder));
        let inside = BTreeSet::from_iter(
            inside
                .map(|(folder, own)| tree::join(own, &tree::relative(folder, path)))
                .filter(is_fit),
        );
        let is_in_a_folder = |name: &String| {
            self.inner
                .iter()
                .any(|(folder, own)| tree::parent(path) != *folder && name.starts_with(own))
        };
        let names = match namesakes() {
            names if names.len() == 1 && !inside.iter().any(is_in_a_folder) => names,
            _ if inside.iter().any(|it| self.known.contains(it)) => {
                inside.into_iter().filter(|it| self.known.contains(it)).collect()
            }
            _ if !inside.is_empty() => inside.into_iter().take(1).collect(),
            names if !names.is_empty() => names,
            _ => self.beside_a_pattern(path).into_iter().filter(is_fit).collect(),
        };
        (None, names)
    }

    /// Returns the name of a new loose file, if only one pattern of `files` could take it.
    fn beside_a_pattern(&self, path: &str) -> Option<String> {
        let folders =
            self.package.files.0.iter().filter_map(|it| Some(tree::parent(it.split_once('*')?.0)));
        let is_staffs = self
            .package
            .starter
            .files
            .keys()
            .any(|it| tree::file_name(it) == tree::file_name(path));
        match Vec::from_iter(BTreeSet::from_iter(folders))[..] {
            [only] if !is_staffs && names::is_rust(path) => {
                Some(tree::join(only, tree::file_name(path)))
            }
            _ => None,
        }
    }

    /// Says which of the `sources` aren't graded as their writer may expect.
    fn remarks(&self, sources: &[&Candidate], root: Option<&str>, files: &Files) -> Vec<String> {
        let (package, mut added, mut changed) = (self.package, Vec::new(), Vec::new());
        let is_graded = |source: &Candidate| files.values().any(|it| it.text == source.text);
        for &source in sources.iter().filter(|it| self.root_of(&it.path) == root && !is_graded(it))
        {
            let loose = || tree::join("src", tree::file_name(&source.path));
            let name = root.map_or_else(loose, |root| tree::relative(root, &source.path));
            let is_staffs = package.starter.files.contains_key(&package.starter.path_of(&name));
            if !name.starts_with("src/")
                || !tree::is_rust(&name)
                || files.contains_key(&name)
                || source.path.contains("tests/") && root.is_none()
            {
                continue;
            } else if !is_staffs {
                added.push(source);
            } else if is_work(package, &name, source) {
                changed.push(source);
            }
        }
        let list = |files: Vec<&Candidate>| (!files.is_empty()).then(|| paths(files));
        let renamed = files
            .iter()
            .filter(|(name, file)| tree::file_name(name) != tree::file_name(&file.path))
            .map(|(name, file)| format!("{} is graded as {name}", file.path));
        let added = list(added).map(|it| {
            format!("nothing is taken from {it}, since students write only {}", package.files)
        });
        added
            .into_iter()
            .chain(list(changed).map(|it| format!("the staff's version is used in place of {it}")))
            .chain(renamed)
            .collect()
    }

    /// Whether the file or folder at `path`, which couldn't be read, is part of the chosen copy.
    fn is_needed(&self, path: &str, chosen_root: Option<&str>) -> bool {
        let (root, names) = self.place(path);
        let as_folder = format!("{}/", tree::relative(root.unwrap_or_default(), path));
        root == chosen_root
            && (names.iter().any(|it| tree::is_rust(it))
                || self.known.iter().any(|it| it.starts_with(&as_folder)))
    }
}

/// Whether a file that a student has named can be written on any system, beside any other such file.
fn is_portable(name: &str) -> bool {
    let is_plain = |it: char| it.is_alphanumeric() || "/._- ".contains(it);
    name.len() <= MAX_NAME_BYTES
        && name.chars().all(is_plain)
        && tree::file_name(name).contains('.')
        && !tree::parent(name.trim_start_matches("../")).contains('.')
}

fn keep_chosen(copies: &mut BTreeMap<Option<&str>, Copy>, chosen: &str) {
    let chosen = format!("/{}/", chosen.trim_matches('/'));
    let is_chosen = |file: &&Candidate| format!("/{}/", file.path).contains(&chosen);
    copies.retain(|_, copy| copy.values().flatten().any(is_chosen));
    for rivals in
        copies.values_mut().flat_map(BTreeMap::values_mut).filter(|it| it.iter().any(is_chosen))
    {
        rivals.retain(is_chosen);
    }
}

/// Whether `file` differs from the starter's in more than layout and comments.
fn is_work(package: &Package, name: &str, file: &Candidate) -> bool {
    package
        .starter
        .source(&package.starter.path_of(name))
        .is_none_or(|it| it.text != file.text && code(&it.text) != code(&file.text))
}

type Files<'a> = BTreeMap<String, &'a Candidate>;

/// Returns the copy that has the student's work. An untouched starter doesn't compete with it.
fn choose_copy<'a>(
    package: &Package,
    copies: &BTreeMap<Option<&'a str>, Copy<'a>>,
) -> Result<Option<(Option<&'a str>, Files<'a>)>, NoFile> {
    let differ = |rivals: Vec<&Candidate>| NoFile {
        absence: Absence::Ambiguous,
        why: format!("these differ, and any might be meant: {}", paths(rivals)),
    };
    let mut all = Vec::new();
    for (root, copy) in copies {
        let (mut files, mut work) = (Files::new(), Files::new());
        for (name, rivals) in copy {
            let changed =
                Vec::from_iter(rivals.iter().copied().filter(|it| is_work(package, name, it)));
            if changed.iter().any(|it| it.text.trim_end() != changed[0].text.trim_end()) {
                return Err(differ(changed));
            }
            files.extend(changed.first().or(rivals.first()).map(|it| (name.clone(), *it)));
            work.extend(changed.first().map(|it| (name.clone(), *it)));
        }
        all.push((*root, files, work));
    }
    all.sort_by_key(|(root, files, work)| {
        (work.len(), files.len(), std::cmp::Reverse(root.map(str::len)))
    });
    let Some((root, files, work)) = all.pop() else { return Ok(None) };
    for (name, rival) in all.iter().flat_map(|(.., others)| others) {
        if work.get(name).is_none_or(|own| own.text.trim_end() != rival.text.trim_end()) {
            return Err(differ(
                [*rival]
                    .into_iter()
                    .chain(files.get(name).or(work.values().next()).copied())
                    .collect(),
            ));
        }
    }
    Ok(Some((root, files)))
}

/// Whether the files define any function that the starter's versions do. It is true if those have none.
fn has_functions(package: &Package, files: &Files) -> bool {
    let starters = Vec::from_iter(
        files.keys().filter_map(|name| package.starter.source(&package.starter.path_of(name))),
    );
    let words = Vec::from_iter(
        starters
            .iter()
            .flat_map(|it| tokens::from(&it.text, 0).map(|token| &it.text[token.span()])),
    );
    let mut names =
        words.windows(2).filter(|it| it[0] == "fn" && it[1] != "(").map(|it| it[1]).peekable();
    names.peek().is_none()
        || names.any(|name| files.values().any(|file| definition(&file.text, name).is_some()))
}
