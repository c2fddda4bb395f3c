//! Tests that run a program, and judge its output, its files and its exit status.
//!
//! The program is built as a package's crates are, so a body that doesn't compile fails only the
//! tests that reach it. Secret tests use the public build, since nothing of a test is compiled in.

mod command;
mod difference;
mod excerpt;
mod judge;
mod recipe;

use std::sync::OnceLock;

use self::judge::Judge;
use self::recipe::{Compiled, Recipe};
use super::calls::{Builder, TestLibrary};
use super::seen_errors::SeenErrors;
use super::{Group, Kind, Session, Setup, Turn};
use crate::assignment::ProgramTest;
use crate::model::error::Result;
use crate::model::judgement::Judgement;
use crate::model::submission::Submission;
use crate::model::test::Test;
use crate::os::sandbox::Network;

pub struct Programs<'a> {
    setup: Setup<'a>,
    /// Each test, with the index of its recipe.
    tests: Vec<(&'a ProgramTest, usize)>,
    /// There is one for each of the settings that the tests have.
    recipes: Vec<Recipe<'a>>,
    checkers: Option<TestLibrary<'a>>,
    network: Network,
}

pub struct ProgramSession<'a> {
    kind: &'a Programs<'a>,
    submission: &'a Submission,
    /// There is one for each recipe.
    builds: Vec<Builds<'a>>,
    seen: SeenErrors,
}

/// Each build is made when it is first needed.
#[derive(Default)]
struct Builds<'a> {
    plain: OnceLock<Result<Compiled<'a>>>,
    with_lines: OnceLock<Result<Compiled<'a>>>,
}

impl<'a> Programs<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let Setup { machine, assignment, selection, store, view, .. } = setup;
        let (mut tests, mut recipes) = (Vec::new(), Vec::<Recipe>::new());
        for test in assignment.programs.iter().filter(|it| selection.includes(&it.common)) {
            let index = recipes
                .iter()
                .position(|it| *it.settings == test.settings)
                .unwrap_or(recipes.len());
            if index == recipes.len() {
                recipes.push(Recipe::new(setup, &test.settings)?);
            }
            recipes[index].add(test)?;
            tests.push((test, index));
        }
        let has_checkers = tests.iter().any(|(test, _)| test.checker.is_some());
        let checkers = has_checkers
            .then(|| TestLibrary::new(&Builder::new(machine, assignment, store)?, view));
        let network = machine.network(assignment.has_network)?;
        Ok(Self { setup, tests, recipes, checkers: checkers.transpose()?, network })
    }

    pub fn session(&'a self, submission: &'a Submission) -> ProgramSession<'a> {
        let builds = self.recipes.iter().map(|_| Default::default()).collect();
        ProgramSession { kind: self, submission, builds, seen: SeenErrors::default() }
    }
}

impl Kind for Programs<'_> {
    fn tests(&self) -> Vec<&Test> {
        self.tests.iter().map(|(test, _)| &test.common).collect()
    }

    fn compile<'a>(&'a self, submission: &'a Submission) -> Result<Box<dyn Session + 'a>> {
        Ok(Box::new(self.session(submission)))
    }
}

impl<'a> ProgramSession<'a> {
    fn compiled(&self, recipe: usize, has_lines: bool) -> Result<&Compiled<'a>> {
        let compile =
            || self.kind.recipes[recipe].compile(self.kind.setup, self.submission, has_lines);
        let Builds { plain, with_lines } = &self.builds[recipe];
        let build = if has_lines { with_lines } else { plain };
        build.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    fn with_judge<T>(&self, turn: Turn, work: impl FnOnce(&Judge) -> Result<T>) -> Result<T> {
        let (Programs { setup, checkers, network, .. }, (test, recipe)) =
            (self.kind, self.kind.tests[turn.test]);
        work(&Judge {
            setup: *setup,
            submission: self.submission,
            compiled: self.compiled(recipe, false)?,
            traced: &|| self.compiled(recipe, true),
            checkers: checkers.as_ref(),
            network: *network,
            test,
            turn,
        })
    }

    /// Runs one case of the test at `index`, whatever it expects, and returns what the program
    /// printed and wrote. If the program doesn't end as the case wants, this returns why.
    #[cfg(feature = "staff")]
    pub fn answer(
        &self,
        index: usize,
        case: usize,
    ) -> Result<std::result::Result<crate::run::program::ProgramRun, Judgement>> {
        let test = self.kind.tests[index].0;
        let turn = Turn { test: index, cpu_time: test.common.limits.cpu_time.0, is_shown: true };
        self.with_judge(turn, |judge| judge.answer(&test.cases[case], turn.cpu_time))
    }
}

impl Session for ProgramSession<'_> {
    fn prepare(&self) -> Result<()> {
        (0..self.builds.len()).try_for_each(|recipe| self.compiled(recipe, false).map(drop))
    }

    fn judge(&self, turn: Turn) -> Result<Judgement> {
        let judgement = self.with_judge(turn, |judge| judge.judge())?;
        self.seen.note(&judgement);
        Ok(judgement)
    }

    fn groups(&self, _: bool) -> Result<Vec<Group>> {
        Ok(self.kind.tests.iter().map(|(test, _)| Group::named(&test.common.group)).collect())
    }

    fn harmless_errors(&self) -> Vec<String> {
        let compiled = self.builds.iter().filter_map(|it| it.plain.get()?.as_ref().ok());
        self.seen.others(compiled.flat_map(|it| it.build.errors(it.units, &it.sources)))
    }
}
