//! Builds one submission with the public tests, or with the secret tests, and runs those tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tempfile::TempDir;

use super::doc_tests::code::{self, PlacedDocTest};
use super::doc_tests::{self, DocTest};
use crate::assignment::Assignment;
use crate::assignment::package::ListedTest;
use crate::compile::names::MARKER;
use crate::compile::package::{
    Build, BuildRequest, Built, Incremental, Source, Sources, Unit, UnitKind,
};
use crate::kinds::given::Given;
use crate::model::error::Result;
use crate::model::submission::{SourceFile, Submission};
use crate::model::test::Limits;
use crate::model::text;
use crate::model::tree::Tree;
use crate::os::machine::Machine;
use crate::os::sandbox::{Network, User};
use crate::run::test_program::{self, MadeEntries, TestRequest, TestRun, WorkFolder};
use crate::runtime::panic_text;

/// The work folder whose path `CARGO_MANIFEST_DIR` has, below the build's folder.
const HOME: &str = "home";
/// Tests that have none of these words, and no crates of their own, can't start a program.
const STARTS_PROGRAMS: [&str; 3] = ["Command", "CARGO_BIN_EXE", "target/"];

pub struct StageRequest<'a, 'b> {
    pub machine: &'a Machine,
    pub assignment: &'a Assignment,
    pub given: &'a Given<'a>,
    pub submission: &'a Submission,
    /// The targets whose tests are built, apart from `doc`.
    pub targets: BTreeSet<String>,
    pub doc_tests: Vec<&'b ListedTest>,
    pub public: Option<&'b Build>,
    pub may_repair: bool,
    pub has_lines: bool,
    pub incremental: Option<Incremental<'b>>,
    pub jobs: usize,
}

impl<'a> StageRequest<'a, '_> {
    /// Makes a request that builds nothing yet.
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        given: &'a Given<'a>,
        submission: &'a Submission,
    ) -> Self {
        let (targets, doc_tests, public, incremental) = Default::default();
        Self {
            machine,
            assignment,
            given,
            submission,
            targets,
            doc_tests,
            public,
            may_repair: true,
            has_lines: false,
            incremental,
            jobs: 1,
        }
    }
}

pub struct Stage<'a> {
    machine: &'a Machine,
    network: Network,
    pub given: &'a Given<'a>,
    pub sources: Sources<'a>,
    pub units: Vec<Unit>,
    pub build: Build,
    /// The doc tests by their paths.
    pub doc_tests: BTreeMap<String, PlacedDocTest>,
    /// The files that a test finds in its folder.
    files: Tree,
    user: User,
    /// Tests that know the path of their folder all get the same one, and so take turns.
    home: Mutex<MadeEntries>,
    /// Other tests each get a folder of their own, from these or a new one.
    idle_folders: Mutex<Vec<(TempDir, MadeEntries)>>,
}

impl<'a> Stage<'a> {
    pub fn new(request: StageRequest<'a, '_>) -> Result<Self> {
        let StageRequest { machine, assignment, given, submission, .. } = request;
        let (starter, plan) = (&given.package.starter, &given.prebuilt.plan);
        let (mut sources, mut units) = (given.sources(submission), plan.units.clone());
        let mut wanted = Vec::from_iter((0..units.len()).filter(|&it| {
            units[it].test_target().is_some_and(|target| request.targets.contains(&target))
                && sources.code.contains_key(&units[it].root)
        }));
        wanted.extend(programs(&units, &wanted, given));

        let mut by_file = BTreeMap::new();
        let mut find = |test: &ListedTest| {
            let own = by_file
                .entry(test.file.clone())
                .or_insert_with(|| doc_tests_in(given, &sources, &test.file));
            own.iter().position(|it| it.key == test.key).map(|index| own.swap_remove(index))
        };
        let (paths, found): (Vec<_>, Vec<_>) =
            request.doc_tests.iter().filter_map(|it| Some((it.path.clone(), find(it)?))).unzip();
        // Linking is slow, so doc tests join an integration test's program, except in a listing.
        let host = wanted.iter().copied().find(|&it| {
            request.may_repair
                && units[it].kind == UnitKind::IntegrationTest
                && !given.is_students(&units[it].root)
        });
        let placed = if found.is_empty() {
            Vec::new()
        } else {
            code::add(&found, &given.assertions, host, &mut units, &mut sources)
        };
        wanted.extend(BTreeSet::from_iter(
            placed.iter().map(|it| it.unit).filter(|&it| Some(it) != host),
        ));

        let copy = WorkFolder::copy_in(Path::new(HOME));
        let build = Build::new(&BuildRequest {
            machine,
            assignment,
            prebuilt: &given.prebuilt,
            units: &units,
            wanted: &wanted,
            sources: &sources,
            copys_target: &copy.join(&starter.workspace).join("target"),
            copy: &copy,
            public: request.public,
            may_repair: request.may_repair,
            linter: None,
            has_lines: request.has_lines,
            incremental: request.incremental,
            jobs: request.jobs,
        })?;
        let mut files: Tree =
            starter.files.clone().into_iter().chain(plan.generated.clone()).collect();
        let own = submission
            .by_name()
            .iter()
            .map(|(name, file)| (starter.path_of(name), file.text.clone().into()));
        files.extend(own.filter(|(path, _)| given.is_students(path)));
        let doc_tests = paths.into_iter().zip(placed).collect();
        Ok(Self {
            machine,
            network: machine.network(assignment.has_network)?,
            given,
            sources,
            units,
            build,
            doc_tests,
            files,
            user: User::next(),
            home: Mutex::default(),
            idle_folders: Mutex::default(),
        })
    }

    /// Returns the index of the unit that has the tests of `target`, if it was built.
    pub fn unit_of(&self, target: &str) -> Option<usize> {
        self.build
            .variables
            .keys()
            .copied()
            .find(|&it| self.units[it].test_target().as_deref() == Some(target))
    }

    pub fn built(&self, unit: usize) -> Option<&Built> {
        self.build.built.get(unit)?.as_deref()
    }

    /// Returns the path and the source of the file that a panic or a backtrace in `unit` calls `name`.
    pub fn source(&self, unit: usize, name: &str) -> Option<(&String, &Source)> {
        self.sources.named(&self.units[unit], name)
    }

    /// Runs the test at `path` in the program of `unit`. An empty path lists the tests.
    pub fn run(
        &self,
        unit: usize,
        path: &str,
        limits: Limits,
        cpu_limit: Duration,
        traces_panics: bool,
    ) -> Result<TestRun> {
        let starter = &self.given.package.starter;
        let has_fixed_paths = self.build.all_built().any(|it| it.inputs.has_fixed_paths);
        let home =
            has_fixed_paths.then(|| self.home.lock().unwrap_or_else(PoisonError::into_inner));
        let idle_folders = || self.idle_folders.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = idle_folders().pop();
        let own = idle.map_or_else(
            || self.machine.scratch.passable_folder().map(|it| (it, MadeEntries::default())),
            Ok,
        )?;
        let (top, made) =
            home.as_deref().map_or((own.0.path(), &own.1), |made| (self.build.dir.top(), made));
        let folder = WorkFolder {
            machine: self.machine,
            path: top.join(HOME),
            made,
            user: self.user,
            files: &self.files,
            package: &starter.package,
            workspace: &starter.workspace,
            programs: &self.build.programs,
        };
        let (home, here) = (self.build.dir.path(HOME), folder.path.to_string_lossy());
        let moved = |(name, value): (&String, &String)| {
            (name.clone(), value.replace(&*home.to_string_lossy(), &here))
        };
        let request = TestRequest {
            program: &self.build.programs.join(self.units[unit].output()),
            programs: &self.build.programs,
            folder: &folder,
            variables: &self.build.variables[&unit].iter().map(moved).collect(),
            test: path,
            limits,
            cpu_limit,
            network: self.network,
            traces_panics,
            is_fatal: |message| panic_text::is_unwritten(message) || message.starts_with(MARKER),
        };
        let run = test_program::run(self.machine, &request);
        idle_folders().push(own);
        run
    }
}

/// Returns the programs and examples that the `wanted` tests may start.
fn programs(units: &[Unit], wanted: &[usize], given: &Given) -> Vec<usize> {
    let staffs = || {
        given
            .originals
            .iter()
            .filter(|(path, _)| !given.is_students(path) || given.settings.editable)
    };
    let mentions =
        |words: &[&str]| staffs().any(|(_, file)| words.iter().any(|it| file.text.contains(it)));
    let mut tests = wanted
        .iter()
        .map(|&it| &units[it])
        .filter(|it| it.kind == UnitKind::IntegrationTest)
        .peekable();
    let has_own_crate = |test: &Unit| {
        test.externs.keys().any(|name| {
            !units.iter().any(|it| {
                !it.is_test
                    && it.kind != UnitKind::Example
                    && (it.crate_name == *name || it.externs.contains_key(name))
            })
        })
    };
    if tests.peek().is_none() || !mentions(&STARTS_PROGRAMS) && !tests.any(has_own_crate) {
        return Vec::new();
    }
    let kinds =
        [UnitKind::Program].into_iter().chain(mentions(&["examples"]).then_some(UnitKind::Example));
    let kinds = Vec::from_iter(kinds);
    (0..units.len())
        .filter(|&it| !units[it].is_test && units[it].is_primary && kinds.contains(&units[it].kind))
        .collect()
}

/// Returns the features that `unit` is compiled with.
pub fn features(unit: &Unit) -> Vec<&str> {
    unit.arguments
        .iter()
        .filter_map(|it| it.strip_prefix("feature="))
        .map(|it| it.trim_matches('"'))
        .collect()
}

/// Returns the doc tests of the file at `path`. They are the staff's, unless tests are editable.
pub fn doc_tests_in(given: &Given, sources: &Sources, path: &str) -> Vec<DocTest> {
    let own = sources.code.get(path).map(|it| &it.original);
    let file = match (given.originals.get(path), own) {
        (_, Some(own)) if given.settings.editable => own,
        // If nothing differs, the student's own path is shown.
        (Some(staffs), Some(own)) if staffs.text == own.text => own,
        (Some(staffs), _) => staffs,
        _ => return Vec::new(),
    };
    let read = |path: &str| {
        let text = text::decode(given.files().filter(|(it, _)| *it == path).last()?.1)?;
        Some(SourceFile {
            path: given.package.starter.name_of(path).into(),
            text,
            encoding_note: None,
        })
    };
    let features = code::library(&given.prebuilt.plan.units).map(features).unwrap_or_default();
    doc_tests::find(path, file, &features, &read)
}
