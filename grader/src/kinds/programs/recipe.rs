//! Says how a submission's programs are built, from a package or from one file.

use std::collections::BTreeMap;

use crate::assignment::package::BuildSettings;
use crate::assignment::{Assignment, ProgramTest};
use crate::compile::package::{
    Author, Build, BuildRequest, Goal, Incremental, Prebuilt, Source, Sources, Unit, UnitKind,
};
use crate::kinds::Setup;
use crate::kinds::given::Given;
use crate::kinds::given::outline::Outline;
use crate::model::error::Result;
use crate::model::submission::{SourceFile, Submission};
use crate::os::sandbox::User;

/// One file is optimised, and checks for overflow, as it is for its calls.
const ONE_FILE_OPTIONS: [&str; 3] = ["opt-level=2", "overflow-checks=on", "debug-assertions=on"];

pub struct Recipe<'a> {
    pub settings: &'a BuildSettings,
    basis: Basis<'a>,
    /// The index of each program's unit, by the program's name.
    programs: BTreeMap<&'a str, usize>,
}

enum Basis<'a> {
    Package(Box<Given<'a>>),
    OneFile(Prebuilt),
}

pub struct Compiled<'a> {
    pub build: Build,
    pub units: &'a [Unit],
    pub sources: Sources<'a>,
    pub programs: &'a BTreeMap<&'a str, usize>,
    /// The programs run as this user, who doesn't own them.
    pub user: User,
    pub has_unsafe: bool,
}

impl<'a> Recipe<'a> {
    pub fn new(
        Setup { machine, assignment, .. }: Setup<'a>,
        settings: &'a BuildSettings,
    ) -> Result<Self> {
        let basis = match &assignment.package {
            Some(package) => Basis::Package(
                Given::of(machine, assignment, package, settings.clone(), Goal::Build)?.into(),
            ),
            None => Basis::OneFile(Prebuilt::of_one(machine, one_file_unit(assignment))?),
        };
        Ok(Self { settings, basis, programs: BTreeMap::new() })
    }

    fn prebuilt(&self) -> &Prebuilt {
        match &self.basis {
            Basis::Package(given) => &given.prebuilt,
            Basis::OneFile(prebuilt) => prebuilt,
        }
    }

    /// Adds the program of `test` to those that are built, and fails if there is no such program.
    pub fn add(&mut self, test: &'a ProgramTest) -> Result<()> {
        let units = &self.prebuilt().plan.units;
        let is_program = |it: &Unit| {
            !it.is_test && it.is_primary && matches!(it.kind, UnitKind::Program | UnitKind::Example)
        };
        let Some(unit) = units.iter().position(|it| is_program(it) && it.name == test.program)
        else {
            let names = Vec::from_iter(
                units.iter().filter(|it| is_program(it)).map(|it| format!("`{}`", it.name)),
            );
            let help = if names.is_empty() {
                "it has none".into()
            } else {
                format!("it has {}", names.join(", "))
            };
            return Err(test.origin.help(
                "the package has no such binary or example, with this test's features",
                help,
            ));
        };
        self.programs.insert(&test.program, unit);
        Ok(())
    }

    pub fn compile(
        &'a self,
        setup: Setup<'a>,
        submission: &'a Submission,
        has_lines: bool,
    ) -> Result<Compiled<'a>> {
        let (prebuilt, wanted) = (self.prebuilt(), Vec::from_iter(self.programs.values().copied()));
        let mut sources = match &self.basis {
            Basis::Package(given) => given.sources(submission),
            Basis::OneFile(_) => one_file_sources(setup.assignment, submission)?,
        };
        // A program that the starter leaves to the student may not have been handed in.
        for root in wanted.iter().map(|&it| &prebuilt.plan.units[it].root) {
            let original = SourceFile::new(root.into(), String::new())?;
            let empty = || Source { text: String::new(), original, author: Author::Student }.into();
            sources.code.entry(root.clone()).or_insert_with(empty);
        }
        let keeps_state = setup.expects_edits && setup.may_keep_state() && !has_lines;
        let build = Build::new(&BuildRequest {
            has_lines,
            incremental: keeps_state.then(|| {
                Incremental::Edits(setup.state_key(submission, "programs", self.settings))
            }),
            jobs: setup.compilers(),
            ..BuildRequest::new(setup.machine, setup.assignment, prebuilt, &sources, &wanted)
        })?;
        let has_unsafe = setup.assignment.compile.rules.allow_unsafe
            && submission.files().any(|it| it.text.contains("unsafe"));
        Ok(Compiled {
            build,
            units: &prebuilt.plan.units,
            sources,
            programs: &self.programs,
            user: User::next(),
            has_unsafe,
        })
    }
}

fn one_file_unit(assignment: &Assignment) -> Unit {
    let file = &assignment.exercise.file;
    let stack =
        assignment.programs.iter().map(|it| it.common.limits.stack.0).max().unwrap_or_default();
    let stack = cfg!(target_env = "msvc").then(|| format!("link-arg=/STACK:{stack}"));
    let options = ONE_FILE_OPTIONS.map(String::from).into_iter().chain(stack);
    Unit {
        kind: UnitKind::Program,
        name: file.trim_end_matches(".rs").into(),
        is_test: false,
        is_primary: true,
        has_doc_tests: false,
        edition: assignment.compile.edition.to_string(),
        folder: String::new(),
        root: file.clone(),
        crate_name: assignment.calls.module.clone(),
        suffix: String::new(),
        externs: BTreeMap::new(),
        arguments: options.flat_map(|it| ["-C".into(), it]).collect(),
        variables: BTreeMap::new(),
    }
}

/// The student's file is the crate's root, and gets a `mod` line for each support module that it lacks.
fn one_file_sources<'a>(assignment: &Assignment, submission: &Submission) -> Result<Sources<'a>> {
    let (mut sources, file) = (Sources::default(), submission.file(&assignment.exercise.file)?);
    let (outline, mut text) = (Outline::of(&file.text), file.text.clone());
    for module in &assignment.calls.support {
        if !outline.all_words().windows(2).any(|it| it == ["mod", &module.name]) {
            text += &format!("\n#[allow(unused)] mod r#{};", module.name);
        }
        let original = SourceFile::new(module.path.clone(), module.text.clone())?;
        let source = Source { text: module.text.clone(), original, author: Author::Staff };
        sources.code.insert(format!("{}.rs", module.name), source.into());
    }
    let source = Source { text, original: file.clone(), author: Author::Student };
    sources.code.insert(assignment.exercise.file.clone(), source.into());
    Ok(sources)
}
