//! Tests one submission to a package. The secret tests are built only when the first of them is due,
//! so that they exist nowhere while the public tests run.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::RustTests;
use super::judge::Judge;
use super::stage::{Stage, StageRequest};
use crate::compile::package::Incremental;
use crate::kinds::seen_errors::SeenErrors;
use crate::kinds::{Group, Session, Turn};
use crate::model::error::Result;
use crate::model::judgement::Judgement;
use crate::model::submission::Submission;
use crate::model::test::Visibility;

pub struct PackageSession<'a> {
    kind: &'a RustTests<'a>,
    submission: &'a Submission,
    /// For each of the kind's `given` there is a stage, and a second with line tables.
    stages: Vec<[OnceLock<Result<Stage<'a>>>; 2]>,
    seen: SeenErrors,
}

impl<'a> PackageSession<'a> {
    pub fn new(kind: &'a RustTests<'a>, submission: &'a Submission) -> Self {
        let stages = kind.given.iter().map(|_| Default::default()).collect();
        Self { kind, submission, stages, seen: SeenErrors::default() }
    }

    fn stage(&self, index: usize, has_lines: bool) -> Result<&Stage<'a>> {
        self.stages[index][usize::from(has_lines)]
            .get_or_init(|| self.build(index, has_lines))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn build(&self, index: usize, has_lines: bool) -> Result<Stage<'a>> {
        let (setup, given) = (self.kind.setup, &self.kind.given[index]);
        let tests =
            self.kind.tests.iter().filter(|it| {
                it.settings == given.settings && it.common.visibility == given.visibility
            });
        let (doc_tests, others): (Vec<_>, Vec<_>) =
            tests.map(|it| &it.listed).partition(|it| it.is_doc_test());
        let is_public = given.visibility == Visibility::Public;
        let public = self
            .kind
            .stage_of(&given.settings, Visibility::Public)
            .filter(|_| !is_public && !has_lines);
        let incremental = match setup.expects_edits {
            _ if has_lines || !setup.may_keep_state() => None,
            // The state of a secret build holds the secret tests, so it never enters the cache.
            true => is_public.then(|| {
                Incremental::Edits(setup.state_key(self.submission, "tests", &given.settings))
            }),
            false => Some(Incremental::Submissions(&given.warm_folders))
                .filter(|_| setup.machine.sandbox.enforced.confined),
        };
        Stage::new(StageRequest {
            targets: others.iter().map(|it| it.target.clone()).collect(),
            doc_tests,
            public: public.map(|it| self.stage(it, false)).transpose()?.map(|it| &it.build),
            has_lines,
            incremental,
            jobs: setup.compilers(),
            ..StageRequest::new(setup.machine, setup.assignment, given, self.submission)
        })
    }

    /// Yields the public builds, which may be shown to anybody.
    fn public_stages(&self) -> impl Iterator<Item = &Stage<'a>> {
        let built = self.stages.iter().filter_map(|[stage, _]| stage.get()?.as_ref().ok());
        built.filter(|stage| stage.given.visibility == Visibility::Public)
    }
}

impl Session for PackageSession<'_> {
    fn prepare(&self) -> Result<()> {
        let given = &self.kind.given;
        let mut public = (0..given.len()).filter(|&it| given[it].visibility == Visibility::Public);
        public.try_for_each(|index| self.stage(index, false).map(drop))
    }

    fn judge(&self, turn: Turn) -> Result<Judgement> {
        let test = self.kind.tests[turn.test];
        let index = self.kind.stage_of(&test.settings, test.common.visibility).unwrap_or_default();
        let (assignment, traced) = (self.kind.setup.assignment, &|| self.stage(index, true));
        let judge = Judge { assignment, stage: self.stage(index, false)?, traced, test, turn };
        Ok(match judge.judge()? {
            // Even how a secret test fails to compile would say something about it.
            Judgement::NotRun(fault) if !turn.is_shown => Judgement::Failed(fault.verdict(), None),
            judgement => {
                self.seen.note(&judgement);
                judgement
            }
        })
    }

    fn groups(&self, _: bool) -> Result<Vec<Group>> {
        let named = self.kind.package.groups.iter().filter_map(|group| group.name());
        let mut seen = BTreeSet::new();
        let names = named
            .chain(self.kind.tests.iter().map(|it| it.common.group.as_str()))
            .filter(|name| seen.insert(*name));
        Ok(names.map(Group::named).collect())
    }

    fn harmless_errors(&self) -> Vec<String> {
        self.seen
            .others(self.public_stages().flat_map(|it| it.build.errors(&it.units, &it.sources)))
    }
}
