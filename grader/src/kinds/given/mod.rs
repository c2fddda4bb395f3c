//! Lays a submission over the staff's files, and gives its files the starter's tests back. Every
//! kind that builds a package starts from this.
//!
//! The starter's tests are put in a file of their own, which the student's file includes. So the
//! name of a file tells whose code an error or a panic is in.

pub mod assertions;
pub mod outline;
pub mod shadowing;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use self::assertions::Assertions;
use self::outline::{Outline, makes_tests};
use self::shadowing::TestsMacros;
use crate::assignment::package::{BuildSettings, ListedBuild};
use crate::assignment::{Assignment, Package};
use crate::compile::names::GENERATED;
use crate::compile::package::{Author, Goal, Prebuilt, Source, Sources, UnitKind, WarmFolders};
use crate::model::error::Result;
use crate::model::submission::{SourceFile, Submission};
use crate::model::test::Visibility;
use crate::model::text::blanked;
use crate::model::{text, tree};
use crate::os::machine::Machine;

/// This must compile whichever lints the package denies.
const NO_LIBRARY: &str = "#![allow(warnings, missing_docs, non_snake_case)]\n";

/// The staff's side of one build, ready for any submission.
pub struct Given<'a> {
    pub package: &'a Package,
    pub prebuilt: Arc<Prebuilt>,
    pub settings: BuildSettings,
    pub visibility: Visibility,
    pub assertions: Assertions,
    /// The Rust files as staff wrote them, by their paths.
    pub originals: BTreeMap<String, SourceFile>,
    pub warm_folders: WarmFolders,
    staffs: BTreeMap<String, Arc<Source>>,
    test_macros: BTreeSet<String>,
    /// The paths of the files and folders that have only tests, even if `files` covers them.
    test_paths: Vec<String>,
    test_modules: BTreeMap<String, Vec<String>>,
    test_names: BTreeSet<String>,
    relied_on: TestsMacros,
}

impl<'a> Given<'a> {
    pub fn new(
        assignment: &Assignment,
        package: &'a Package,
        prebuilt: Arc<Prebuilt>,
        build: &ListedBuild,
        visibility: Visibility,
    ) -> Self {
        let mut given = Self {
            package,
            settings: build.settings.clone(),
            visibility,
            assertions: Assertions {
                library: "std",
                own_macros: build.written_macros.clone(),
                reaches_runner: prebuilt.plan.units.iter().all(|unit| unit.edition != "2015"),
                diverts_printing: !assignment.compile.rules.allow_stdout,
            },
            prebuilt,
            originals: BTreeMap::new(),
            warm_folders: WarmFolders::default(),
            staffs: BTreeMap::new(),
            test_macros: BTreeSet::new(),
            relied_on: TestsMacros::default(),
            test_paths: vec![package.starter.path_of("tests")],
            test_modules: build.test_modules.clone(),
            test_names: build
                .tests
                .iter()
                .filter_map(|it| it.path.rsplit("::").next())
                .map(String::from)
                .collect(),
        };
        let decode = |(path, content): (&String, &[u8])| {
            let (name, text) = (package.starter.name_of(path), text::decode(content)?);
            Some((path.clone(), SourceFile { path: name.into(), text, encoding_note: None }))
        };
        let originals: BTreeMap<_, _> =
            given.files().filter(|(path, _)| tree::is_rust(path)).filter_map(decode).collect();
        given.originals = originals.clone();
        let outlines =
            Vec::from_iter(originals.iter().map(|(path, file)| (path, Outline::of(&file.text))));
        outlines.iter().for_each(|(_, outline)| given.note_macros(outline));
        outlines.iter().for_each(|(path, outline)| given.note_test_paths(path, outline));
        let modules = outlines.iter().filter(|(path, _)| !given.is_test_path(path));
        let [students, staffs] = [true, false].map(|wanted| {
            let own = modules.clone().filter(|(path, _)| given.is_students(path) == wanted);
            Vec::from_iter(own.map(|(_, outline)| outline))
        });
        given.relied_on = TestsMacros::new(&staffs, &students, &given.assertions);
        for (path, outline) in outlines {
            if !given.is_students(path) {
                let text = blanked(
                    outline.text,
                    given.absent_test_modules(path, &outline, &|it| {
                        given.originals.contains_key(it)
                    }),
                );
                let text = given.assertions.tie(&text, given.is_test_path(path));
                let source =
                    Source { text, original: originals[path].clone(), author: Author::Staff };
                given.staffs.insert(path.clone(), source.into());
            }
        }
        // A library that the starter lacks is empty, unless a submission has it.
        for unit in given.prebuilt.plan.units.iter().filter(|it| it.kind == UnitKind::Library) {
            let (path, text) = (package.starter.name_of(&unit.root).into(), NO_LIBRARY.to_owned());
            let original = SourceFile { path, text: text.clone(), encoding_note: None };
            let empty = Source { text, original, author: Author::Staff };
            given.staffs.entry(unit.root.clone()).or_insert(empty.into());
        }
        given
    }

    /// Returns the public package for a build that has nothing to do with the list of its tests.
    pub fn of(
        machine: &Machine,
        assignment: &Assignment,
        package: &'a Package,
        settings: BuildSettings,
        goal: Goal,
    ) -> Result<Self> {
        let prebuilt = Prebuilt::new(machine, package, &assignment.folder, &settings, goal)?;
        let build = ListedBuild { settings, ..ListedBuild::default() };
        Ok(Self::new(assignment, package, prebuilt.into(), &build, Visibility::Public))
    }

    /// Yields the staff's files. A later one replaces an earlier one of the same path.
    pub fn files(&self) -> impl Iterator<Item = (&String, &[u8])> {
        let secret = self.package.secret.iter().filter(|_| self.visibility == Visibility::Secret);
        let files =
            self.package.starter.files.iter().chain(&self.prebuilt.plan.generated).chain(secret);
        files.map(|(path, content)| (path, &content[..]))
    }

    fn note_macros(&mut self, outline: &Outline) {
        for (name, rules) in outline.macros() {
            self.assertions.own_macros.insert(name.into());
            self.test_macros.extend(makes_tests(rules, &self.test_macros).then(|| name.into()));
        }
        if outline
            .all_words()
            .windows(3)
            .any(|it| matches!(it, ["!", "[", "no_std"] | [",", "no_std", ")"]))
        {
            self.assertions.library = "core";
        }
    }

    fn note_test_paths(&mut self, path: &str, outline: &Outline) {
        if self
            .prebuilt
            .plan
            .units
            .iter()
            .any(|it| it.kind == UnitKind::IntegrationTest && it.root == path)
        {
            self.test_paths.push(path.into());
        }
        for (_, file) in self.test_module_lines(path, outline) {
            self.test_paths
                .extend([file.trim_end_matches("/mod.rs").trim_end_matches(".rs").into(), file]);
        }
    }

    pub fn is_root(&self, path: &str) -> bool {
        self.prebuilt.plan.units.iter().any(|unit| unit.root == path)
    }

    fn is_test_path(&self, path: &str) -> bool {
        self.test_paths.iter().any(|it| {
            path.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }

    /// Whether the file at `path` is taken from a submission.
    pub fn is_students(&self, path: &str) -> bool {
        let is_secret =
            self.visibility == Visibility::Secret && self.package.secret.contains_key(path);
        self.package.is_students(path)
            && !is_secret
            && !path.contains(GENERATED)
            && (self.settings.editable || !self.is_test_path(path))
    }

    /// Returns the index and the file of each `mod NAME;` that brings in the staff's tests.
    pub fn test_module_lines(&self, path: &str, outline: &Outline) -> Vec<(usize, String)> {
        let of_tests = |(index, files): (usize, Vec<String>)| {
            let words = outline.words(&outline.items[index]);
            if !words.is_for_tests() && !words.module()?.contains("test") {
                return None;
            }
            let file = files.into_iter().find(|it| self.originals.contains_key(it))?;
            let inner = Outline::of(&self.originals[&file].text);
            let is_only_for_tests = words.is_for_tests()
                || inner.all_words().starts_with(&["#", "!", "[", "cfg", "(", "test"]);
            let has_tests = makes_tests(inner.all_words(), &self.test_macros)
                || inner.module_files(&file, false).next().is_some();
            let is_staffs = !self.package.is_students(&file);
            (is_staffs && (is_only_for_tests || has_tests && words.module()?.ends_with("tests"))
                || is_only_for_tests && has_tests)
                .then(|| (index, file.clone()))
        };
        outline.module_files(path, self.is_root(path)).filter_map(of_tests).collect()
    }

    /// Returns the `#[cfg(test)] mod NAME;` lines whose file isn't there, such as a secret one.
    fn absent_test_modules(
        &self,
        path: &str,
        outline: &Outline,
        exists: &dyn Fn(&String) -> bool,
    ) -> Vec<Range<usize>> {
        let absent = outline
            .module_files(path, self.is_root(path))
            .filter(|(_, files)| !files.iter().any(exists));
        let absent = absent.map(|(index, _)| &outline.items[index]);
        absent
            .filter(|item| outline.words(item).is_for_tests())
            .map(|item| item.span.clone())
            .collect()
    }

    /// Returns the files from which `submission` is built.
    pub fn sources<'b>(&'b self, submission: &'b Submission) -> Sources<'b> {
        let is_secret = self.visibility == Visibility::Secret;
        let mut sources = Sources {
            code: self.staffs.clone(),
            data: self
                .files()
                .filter(|(path, _)| !self.originals.contains_key(*path))
                .map(|(path, it)| (path.clone(), it))
                .collect(),
            secret: self.package.secret.keys().filter(|_| is_secret).cloned().collect(),
            students_data: BTreeSet::new(),
            test_names: self.test_names.clone(),
            is_no_std: self.assertions.library == "core",
            // A class's submissions are called only by their names.
            readers_copy: Some(submission.path().to_owned())
                .filter(|it| submission.files().any(|file| file.path.starts_with(it))),
        };
        let mut own: BTreeMap<_, _> =
            self.originals.iter().map(|(path, file)| (path.clone(), file)).collect();
        own.extend(
            submission
                .by_name()
                .iter()
                .map(|(name, file)| (self.package.starter.path_of(name), file)),
        );
        own.retain(|path, _| self.is_students(path));
        let defined = shadowing::macros_in(own.values().map(|file| file.text.as_str()));
        let hidden = self.relied_on.hidden_by(&defined);
        for (path, file) in &own {
            if !tree::is_rust(path) {
                sources.data.insert(path.clone(), file.text.as_bytes());
                sources.students_data.insert(path.clone());
                continue;
            }
            let outline = Outline::of(&file.text);
            let absent = self.absent_test_modules(path, &outline, &|it| {
                own.contains_key(it) || self.staffs.contains_key(it)
            });
            let text = if self.settings.editable {
                blanked(&file.text, absent)
            } else {
                self.restore(path, file, &outline, absent, &hidden, &mut sources)
            };
            sources.code.insert(
                path.clone(),
                Source { text, original: (*file).clone(), author: Author::Student }.into(),
            );
        }
        let values = shadowing::hidden_values(&defined, &self.assertions);
        for (path, source) in sources.code.iter_mut().filter(|_| !values.is_empty()) {
            if source.author == Author::Staff
                && (path.contains(GENERATED) || self.is_test_path(path))
            {
                let text = self.assertions.tie_also(&source.text, &values);
                *source = Source { text, original: source.original.clone(), author: Author::Staff }
                    .into();
            }
        }
        sources
    }

    /// Returns the text of the student's `file` with the starter's tests in place of its own, and
    /// adds the files that have those tests to `sources`. The `hidden` macros are defined before them.
    fn restore(
        &self,
        path: &str,
        file: &SourceFile,
        own: &Outline,
        mut removed: Vec<Range<usize>>,
        hidden: &str,
        sources: &mut Sources,
    ) -> String {
        let starters = self.originals.get(path);
        let given = Outline::of(starters.map_or("", |it| &it.text));
        let (tests, own_tests) = (given.tests(&self.test_macros), own.tests(&self.test_macros));
        let lines = self.test_module_lines(path, &given).into_iter().map(|(index, _)| index);
        let lines = Vec::from_iter(lines.filter(|&it| {
            !tests.iter().any(|&test| given.items[test].span.contains(&given.items[it].first.start))
        }));

        // The student's tests go, and so does any other module with the name of one of the starter's.
        let names = Vec::from_iter(tests.iter().chain(&lines).filter_map(|&it| {
            Some((given.modules_around(it)?, given.words(&given.items[it]).module()?))
        }));
        let switched_on = self.test_modules.get(path).map_or(&[][..], Vec::as_slice);
        let is_replaced = |index: &usize| {
            let Some((around, name)) =
                own.modules_around(*index).zip(own.words(&own.items[*index]).module())
            else {
                return false;
            };
            around.is_empty() && switched_on.iter().any(|it| it == name)
                || names.contains(&(around, name))
        };
        removed.extend(
            (0..own.items.len())
                .filter(is_replaced)
                .chain(own_tests.iter().copied())
                .map(|it| own.items[it].span.clone()),
        );
        let mut text = blanked(own.text, removed);

        // If the student has left the tests alone, their own line numbers are shown.
        let code = |outline: &'_ Outline, tests: &[usize]| {
            Vec::from_iter(tests.iter().map(|&it| outline.text[outline.code_of(it)].to_owned()))
        };
        let (shown, shown_tests, original) = match starters {
            Some(starters) if code(own, &own_tests) != code(&given, &tests) => {
                (&given, &tests, starters)
            }
            _ => (own, &own_tests, file),
        };
        let mut additions: BTreeMap<Vec<&str>, String> = BTreeMap::new();
        let mut by_module: BTreeMap<Vec<&str>, Vec<Range<usize>>> = BTreeMap::new();
        for &test in shown_tests.iter().filter(|_| starters.is_some()) {
            by_module
                .entry(shown.modules_around(test).unwrap_or_default())
                .or_default()
                .push(shown.code_of(test));
        }
        for (module, spans) in by_module {
            let included =
                format!("{}{GENERATED}tests_{}.rs", path.trim_end_matches("rs"), module.join("."));
            let text = self.assertions.tie(&only(shown.text, &spans), true);
            let line = format!(
                "#[cfg(test)] ::{}::include!({:?});",
                self.assertions.library,
                tree::file_name(&included)
            );
            additions.insert(module, line);
            sources.code.insert(
                included,
                Source { text, original: original.clone(), author: Author::Staff }.into(),
            );
        }
        for &line in &lines {
            let code = Vec::from_iter(
                given.text[given.code_of(line)]
                    .lines()
                    .map(|it| it.split("//").next().unwrap_or(it)),
            );
            *additions.entry(given.modules_around(line).unwrap_or_default()).or_default() +=
                &code.join(" ");
        }
        let exists = |name: &&String| {
            self.test_paths.iter().chain(self.originals.keys()).any(|it| {
                it.ends_with(&format!("/{name}.rs")) || it.ends_with(&format!("/{name}/mod.rs"))
            })
        };
        additions.entry(Vec::new()).or_default().extend(
            switched_on.iter().filter(exists).map(|name| format!("#[cfg(test)] mod {name};")),
        );
        if let Some(line) = additions.get_mut(&Vec::new()).filter(|line| !line.is_empty()) {
            line.insert_str(0, hidden);
        }
        add_to_modules(&mut text, own, additions);
        text
    }
}

/// Returns `text` with nothing but its `spans`, which are in order.
fn only(text: &str, spans: &[Range<usize>]) -> String {
    let ends = [0].into_iter().chain(spans.iter().map(|span| span.end));
    blanked(
        text,
        ends.zip(spans.iter().map(|span| span.start).chain([text.len()]))
            .map(|(start, end)| start..end),
    )
}

/// Adds each line at the end of its module, if `text` still has that module.
fn add_to_modules(text: &mut String, outline: &Outline, mut lines: BTreeMap<Vec<&str>, String>) {
    if let Some(line) = lines.remove(&Vec::new()).filter(|line| !line.is_empty()) {
        *text += &format!("\n{line}\n");
    }
    let end_of = |module: &[&str]| {
        let (name, around) = module.split_last()?;
        let is_it = |&it: &usize| {
            outline.words(&outline.items[it]).module() == Some(name)
                && outline.modules_around(it).as_deref() == Some(around)
        };
        let end = outline.items[(0..outline.items.len()).find(is_it)?].span.end - 1;
        (text.as_bytes()[end] == b'}').then_some(end)
    };
    let placed = BTreeMap::from_iter(
        lines.iter().filter_map(|(module, line)| Some((end_of(module)?, line))),
    );
    placed.into_iter().rev().for_each(|(offset, line)| text.insert_str(offset, line));
}
