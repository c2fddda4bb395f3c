//! Finds out which tests a package has, by building them with the reference.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::changes::StaffCode;
use super::doc_tests::{code, holds};
use super::stage::{self, Stage, StageRequest};
use crate::assignment::package::{BuildSettings, ListedBuild, ListedTest, TestList};
use crate::assignment::{Assignment, DEFAULT_LIMITS, Package};
use crate::compile::items::ItemKind;
use crate::compile::names::GENERATED;
#[cfg(feature = "staff")]
use crate::compile::package::Unit;
use crate::compile::package::{Author, Goal, Prebuilt, Sources, UnitKind};
use crate::kinds::given::Given;
use crate::kinds::given::outline::Outline;
use crate::kinds::given::shadowing;
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::model::fault::Fault;
use crate::model::submission::Submission;
use crate::model::test::{View, Visibility};
use crate::model::text::blanked;
use crate::model::tree;
use crate::os::cache::GRADER_VERSION;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::run::test_program::{Ending, FoundTest};

const DOC: &str = "doc";

/// A target whose tests don't compile with the reference.
pub struct BrokenTarget {
    pub target: String,
    pub visibility: Visibility,
    pub fault: Fault,
}

/// Gives a package its tests, unless it came with their list.
pub fn complete(assignment: &mut Assignment, machine: &Machine, view: View) -> Result<()> {
    let Some(package) = assignment.package.as_ref().filter(|it| it.list.is_none()) else {
        return Ok(());
    };
    let (reference, mut builds) = (reference(package)?, Vec::<ListedBuild>::new());
    for settings in package.groups.iter().map(|group| &group.settings) {
        if builds.iter().any(|it| it.settings == *settings) {
            continue;
        }
        let key = key(machine, package, &reference, settings);
        builds.push(match machine.cache.get_json(&key) {
            Some(build) => build,
            None => {
                let is_needed = |target: &str| {
                    package.groups.iter().any(|it| it.settings == *settings && it.may_need(target))
                };
                let (build, broken) = list(machine, assignment, package, settings, &is_needed)?;
                if let Some(broken) = broken.first() {
                    return Err(Error::Unusable(broken.describe(package, view)));
                }
                machine.cache.put_json(&key, &build);
                build
            }
        });
    }
    // The reference decides which tests there are, so the list is part of what a grade comes from.
    let list = serde_json::to_string(&builds).or_machine("can't write JSON")?;
    assignment.fingerprint = Digest::of(&[assignment.fingerprint.as_str(), &list]);
    assignment.package.as_mut().map_or(Ok(()), |package| package.set_list(TestList::of(builds)))
}

/// Returns the reference. Without one, the starter has to do.
pub fn reference(package: &Package) -> Result<Submission> {
    let starter = || Ok(Submission::of_package(package.starter.folder.clone(), BTreeMap::new()));
    package.reference.as_ref().map_or_else(starter, |it| it.submission(&package.files))
}

impl BrokenTarget {
    pub fn describe(&self, package: &Package, view: View) -> String {
        let with = if package.reference.is_some() {
            "the reference"
        } else {
            "the starter, and the manifest names no `reference`"
        };
        let details = if view.shows(self.visibility) {
            self.fault.text()
        } else {
            "`grader validate` shows why.".into()
        };
        format!(
            "the {} tests of `{}` don't compile with {with}\n{details}",
            self.visibility.folder(),
            self.target
        )
    }
}

/// The bodies in the starter that the reference replaces don't count, so that somebody who works in
/// the starter's own folder needn't wait for the reference to be built after each edit.
fn key(
    machine: &Machine,
    package: &Package,
    reference: &Submission,
    settings: &BuildSettings,
) -> Digest {
    let mut files = package.starter.files.clone();
    for name in reference.by_name().keys() {
        let path = package.starter.path_of(name);
        let Some(file) = package.starter.source(&path) else { continue };
        let outline = Outline::of(&file.text);
        let tests = Vec::from_iter(
            outline.tests(&BTreeSet::new()).into_iter().map(|it| outline.code_of(it)),
        );
        let bodies = outline.items.iter().filter_map(|it| {
            if let ItemKind::Function { body, .. } = &it.kind { Some(body.clone()) } else { None }
        });
        let text = blanked(
            &file.text,
            bodies.filter(|body| !tests.iter().any(|it| it.contains(&body.start))),
        );
        files.insert(path, Vec::from_iter(text.split_whitespace()).join(" ").into());
    }
    let patterns = Vec::from_iter(
        package.groups.iter().filter(|it| it.settings == *settings).flat_map(|it| it.patterns()),
    );
    let digests = [tree::digest(&files), tree::digest(&package.secret), reference.digest()];
    let facts = format!("{:?}", (digests, settings, patterns, &package.files.0));
    Digest::of(&["tests", GRADER_VERSION, &machine.toolchain.version, &facts])
}

/// Returns the targets that the students' files may be part of, and then the others. Where students
/// write whole programs, no other program or library has their code.
#[cfg(feature = "staff")]
pub fn targets(
    machine: &Machine,
    assignment: &Assignment,
    package: &Package,
) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
    let units =
        Prebuilt::new(machine, package, &assignment.folder, &BuildSettings::default(), Goal::Test)?
            .plan
            .units;
    let is_program = |name: &str| {
        units
            .iter()
            .any(|it| it.kind == UnitKind::Program && it.root == package.starter.path_of(name))
    };
    let writes_programs = package.files.0.iter().all(|name| is_program(name));
    let is_own = |unit: &&Unit| {
        !writes_programs
            || unit.kind == UnitKind::IntegrationTest
            || package.is_students(&unit.root)
    };
    let [mut own, mut others] = [true, false].map(|wanted| {
        BTreeSet::from_iter(
            units.iter().filter(|it| is_own(it) == wanted).filter_map(Unit::test_target),
        )
    });
    if writes_programs { &mut others } else { &mut own }
        .extend(code::library(&units).map(|_| DOC.into()));
    Ok((own, others))
}

/// Lists the tests of each target that `is_needed`.
pub fn list(
    machine: &Machine,
    assignment: &Assignment,
    package: &Package,
    settings: &BuildSettings,
    is_needed: &dyn Fn(&str) -> bool,
) -> Result<(ListedBuild, Vec<BrokenTarget>)> {
    let reference = &reference(package)?;
    let prebuilt =
        Arc::new(Prebuilt::new(machine, package, &assignment.folder, settings, Goal::Test)?);
    let mut build = ListedBuild { settings: settings.clone(), ..ListedBuild::default() };
    let given = |build: &ListedBuild, visibility| {
        Given::new(assignment, package, prebuilt.clone(), build, visibility)
    };
    build.test_modules = switched_on(&given(&build, Visibility::Secret), reference);
    build.written_macros =
        shadowing::standard_macros_in(reference.files().map(|it| it.text.as_str()));
    let [public, secret] = [Visibility::Public, Visibility::Secret].map(|it| given(&build, it));
    let targets =
        prebuilt.plan.units.iter().filter_map(|unit| unit.test_target()).chain([DOC.into()]);
    let mut lister = Lister {
        machine,
        assignment,
        reference,
        targets: targets.filter(|it| is_needed(it)).collect(),
        broken: Vec::new(),
    };

    let (public, listed) = lister.list(&public, None)?;
    if !package.secret.is_empty() {
        let (secret, mut more) = lister.list(&secret, Some(&public))?;
        let code = |stage| {
            BTreeMap::from_iter(
                lister
                    .targets
                    .iter()
                    .filter_map(|it| Some((it, StaffCode::of(stage, Stage::unit_of(stage, it)?)))),
            )
        };
        let (public_code, secret_code) = (code(&public), code(&secret));
        let code_of =
            |code: &BTreeMap<&String, StaffCode>,
             stage: &Stage,
             (test, line): &(ListedTest, usize)| match code.get(&test.target) {
                Some(code) if test.target != DOC => code.of_test(&test.file, *line),
                _ => stage
                    .doc_tests
                    .get(&test.path)
                    .map(|it| stage.sources.code[&it.file].text.trim().into())
                    .into_iter()
                    .collect(),
            };
        more.retain_mut(|found| {
            let Some(twin) = listed.iter().find(|(it, _)| it.plain_name() == found.0.plain_name())
            else {
                return true;
            };
            found.0.is_changed = true;
            code_of(&public_code, &public, twin) != code_of(&secret_code, &secret, found)
        });
        build.tests.extend(more.into_iter().map(|(test, _)| test));
    }
    build.tests.splice(0..0, listed.into_iter().map(|(test, _)| test));
    Ok((build, lister.broken))
}

/// Returns the test modules that the reference has in each file, and the starter doesn't.
fn switched_on(given: &Given, reference: &Submission) -> BTreeMap<String, Vec<String>> {
    let names = |path: &str, text: &str| {
        let outline = Outline::of(text);
        let lines = given
            .test_module_lines(path, &outline)
            .into_iter()
            .map(|(index, _)| &outline.items[index]);
        Vec::from_iter(
            lines
                .filter(|it| it.parent.is_none())
                .filter_map(|it| outline.words(it).module().map(String::from)),
        )
    };
    let of_file = |(name, file): (&String, &crate::model::submission::SourceFile)| {
        let path = given.package.starter.path_of(name);
        let starters = names(&path, given.originals.get(&path).map_or("", |it| &it.text));
        let own = Vec::from_iter(
            names(&path, &file.text).into_iter().filter(|it| !starters.contains(it)),
        );
        (!own.is_empty()).then_some((path, own))
    };
    reference.by_name().iter().filter_map(of_file).collect()
}

struct Lister<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    reference: &'a Submission,
    targets: BTreeSet<String>,
    broken: Vec<BrokenTarget>,
}

impl<'a> Lister<'a> {
    /// Builds the tests, and returns each with the line that it is on.
    fn list(
        &mut self,
        given: &'a Given<'a>,
        public: Option<&Stage>,
    ) -> Result<(Stage<'a>, Vec<(ListedTest, usize)>)> {
        let mut doc_tests = if self.targets.contains(DOC) {
            doc_tests(given, &given.sources(self.reference))
        } else {
            Vec::new()
        };
        let stage = Stage::new(StageRequest {
            targets: self.targets.clone(),
            doc_tests: doc_tests.iter().collect(),
            public: public.map(|it| &it.build),
            may_repair: false,
            jobs: jobs::cores().get(),
            ..StageRequest::new(self.machine, self.assignment, given, self.reference)
        })?;
        let mut listed = Vec::new();
        for &unit in stage.build.variables.keys().filter(|&&it| {
            !matches!(stage.units[it].kind, UnitKind::DocTests | UnitKind::CompileFail)
        }) {
            let target = stage.units[unit].test_target();
            match (stage.built(unit).and_then(|it| it.fault.clone()), target) {
                (Some(fault), target) => {
                    let target = target.unwrap_or_else(|| stage.units[unit].name.clone());
                    self.broken.push(BrokenTarget { target, visibility: given.visibility, fault })
                }
                (None, Some(target)) => listed.extend(tests_of(&stage, unit, &target)?),
                (None, None) => {}
            }
        }
        // A doc test that doesn't compile is listed all the same, and then fails on the reference.
        for test in &mut doc_tests {
            let built = stage
                .doc_tests
                .get(&test.path)
                .filter(|it| stage.units[it.unit].kind == UnitKind::CompileFail);
            let errors =
                built.and_then(|it| stage.built(it.unit)).into_iter().flat_map(|it| &it.errors);
            test.errors = errors.map(|error| error.summary.clone()).collect();
        }
        listed.extend(doc_tests.into_iter().map(|test| (test, 0)));
        Ok((stage, listed))
    }
}

/// Asks a test program for its tests, and returns them in the order in which they are written.
fn tests_of(stage: &Stage, unit: usize, target: &str) -> Result<Vec<(ListedTest, usize)>> {
    let run = stage.run(unit, "", DEFAULT_LIMITS, DEFAULT_LIMITS.cpu_time.0, false)?;
    if !matches!(run.ending, Ending::Absent) {
        return Err(Error::Machine(format!(
            "the tests of `{target}` can't be listed: {}",
            run.printed.stderr
        )));
    }
    let listed = |FoundTest { path, file, line, is_ignored }| {
        let source = stage.source(unit, &file);
        // The reference's own tests are no more part of the assignment than a student's are.
        if source.is_some_and(|(_, it)| it.author == Author::Student)
            && !stage.given.settings.editable
        {
            return None;
        }
        let file = source.map_or(String::new(), |(path, _)| path.clone());
        Some((
            ListedTest {
                is_ignored,
                ..ListedTest::new(target, path, file, stage.given.visibility)
            },
            line,
        ))
    };
    let mut tests = Vec::from_iter(run.found.into_iter().filter_map(listed));
    tests.sort_by(|(a, a_line), (b, b_line)| (&a.file, a_line).cmp(&(&b.file, b_line)));
    Ok(tests)
}

/// Lists the doc tests of the modules that the library reaches in `sources`.
fn doc_tests(given: &Given, sources: &Sources) -> Vec<ListedTest> {
    let Some(library) = code::library(&given.prebuilt.plan.units) else { return Vec::new() };
    let (features, mut pending) =
        (stage::features(library), vec![(library.root.clone(), Vec::<String>::new())]);
    let (mut tests, mut counts, mut seen) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    while let Some((path, module)) = pending.pop() {
        let Some(source) = sources
            .code
            .get(&path)
            .filter(|_| !path.contains(GENERATED) && seen.insert(path.clone()))
        else {
            continue;
        };
        for test in stage::doc_tests_in(given, sources, &path) {
            let item = Vec::from_iter(
                module.iter().chain([&test.item]).filter(|it| !it.is_empty()).cloned(),
            )
            .join("::");
            let item = if item.is_empty() { "crate".into() } else { item };
            let count = counts.entry(item.clone()).and_modify(|it| *it += 1).or_insert(1);
            let listed =
                ListedTest::new(DOC, format!("{item}#{count}"), path.clone(), given.visibility);
            tests.push(ListedTest {
                is_ignored: test.block.has_tag("ignore"),
                key: test.key,
                ..listed
            });
        }
        let outline = Outline::of(&source.text);
        let reached =
            outline.module_files(&path, module.is_empty()).filter_map(|(index, files)| {
                let mut around = crate::compile::items::ancestors(&outline.items, index)
                    .map(|it| outline.words(&outline.items[it]));
                around
                    .all(|it| it.attributes.iter().all(|it| holds(it, &features)))
                    .then_some(())?;
                let own = outline
                    .modules_around(index)?
                    .into_iter()
                    .chain(outline.words(&outline.items[index]).module());
                Some((
                    files.into_iter().find(|it| sources.code.contains_key(it))?,
                    module.iter().cloned().chain(own.map(String::from)).collect(),
                ))
            });
        pending.extend(Vec::from_iter(reached).into_iter().rev());
    }
    tests
}
