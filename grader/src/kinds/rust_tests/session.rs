//! Tests one submission to a package. The secret tests are built only when the first of them is due,
//! so that they exist nowhere while the public tests run.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::RustTests;
use super::judge::Judge;
use super::stage::{Stage, StageRequest};
use crate::compile::incremental;
use crate::compile::package::{Author, Incremental, Removal};
use crate::kinds::{Group, Session, Turn};
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::fault::{FaultKind, Message};
use crate::model::judgement::{Counterexample, Judgement};
use crate::model::submission::Submission;
use crate::model::test::Visibility;
use crate::os::shortcuts::Shortcut;
use crate::os::{jobs, sandbox};

const MAX_MESSAGES: usize = 5;

pub struct PackageSession<'a> {
    kind: &'a RustTests<'a>,
    submission: &'a Submission,
    /// For each of the kind's `given` there is a stage, and a second with line tables.
    stages: Vec<[OnceLock<Result<Stage<'a>>>; 2]>,
    /// The messages that the reader has seen beside a test.
    shown: Mutex<Vec<Message>>,
}

impl<'a> PackageSession<'a> {
    pub fn new(kind: &'a RustTests<'a>, submission: &'a Submission) -> Result<Self> {
        let stages = kind.given.iter().map(|_| Default::default()).collect();
        let session = Self { kind, submission, stages, shown: Mutex::default() };
        for index in
            (0..kind.given.len()).filter(|&it| kind.given[it].visibility == Visibility::Public)
        {
            session.stage(index, false)?;
        }
        Ok(session)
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
        let key = || {
            let key = incremental::key(setup.machine, setup.assignment, self.submission.path());
            Digest::of(&[key.as_str(), &format!("{:?}", given.settings)])
        };
        let incremental = match setup.expects_edits {
            _ if has_lines || !setup.machine.uses(Shortcut::Incremental) => None,
            _ if !sandbox::allows_renames() => None,
            // The state of a secret build holds the secret tests, so it never enters the cache.
            true => is_public.then(|| Incremental::Edits(key())),
            false => Some(Incremental::Submissions(&given.warm_folders))
                .filter(|_| setup.machine.sandbox.enforced.confined),
        };
        Stage::new(StageRequest {
            targets: others.iter().map(|it| it.target.clone()).collect(),
            doc_tests,
            public: public.map(|it| self.stage(it, false)).transpose()?.map(|it| &it.build),
            has_lines,
            incremental,
            jobs: jobs::that_fit(setup.jobs, [setup.assignment.compile.limits.memory].into_iter()),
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
    fn judge(&self, turn: Turn) -> Result<Judgement> {
        let test = self.kind.tests[turn.test];
        let index = self.kind.stage_of(&test.settings, test.common.visibility).unwrap_or_default();
        let (assignment, traced) = (self.kind.setup.assignment, &|| self.stage(index, true));
        let judge = Judge { assignment, stage: self.stage(index, false)?, traced, test, turn };
        Ok(match judge.judge()? {
            // Even how a secret test fails to compile would say something about it.
            Judgement::NotRun(fault) if !turn.is_shown => Judgement::Failed(fault.verdict(), None),
            Judgement::NotRun(fault) => {
                self.shown
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .extend_from_slice(&fault.messages);
                Judgement::NotRun(fault)
            }
            judgement => judgement,
        })
    }

    fn groups(&self, _: bool) -> Result<Vec<Group>> {
        let named = self.kind.package.groups.iter().filter_map(|group| group.name());
        let mut seen = BTreeSet::new();
        let names = named
            .chain(self.kind.tests.iter().map(|it| it.common.group.as_str()))
            .filter(|name| seen.insert(*name));
        Ok(names
            .map(|name| Group { name: name.into(), line: None, callees: BTreeSet::new() })
            .collect())
    }

    fn harmless_errors(&self) -> Vec<String> {
        let mut seen = self.shown.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let known = seen.len();
        for stage in self.public_stages() {
            // A test can't tell why a program that it has started fails, so the staff's are shown too.
            let is_shown = |unit: usize, it: &Removal| {
                stage.sources.code[&it.path].author == Author::Student || !stage.units[unit].is_test
            };
            let causes = (0..stage.units.len())
                .filter_map(|unit| Some((unit, stage.built(unit)?)))
                .flat_map(|(unit, built)| {
                    built.removals.iter().filter(move |it| is_shown(unit, it))
                })
                .flat_map(|it| &it.causes);
            let of_programs =
                stage.build.all_built().filter(|it| it.errors.is_empty()).flat_map(|it| &it.fault);
            let faults = of_programs
                .filter(|it| it.kind != FaultKind::RuleBroken)
                .flat_map(|it| &it.messages);
            for message in causes.map(|cause| &cause.message).chain(faults) {
                if !seen.contains(message) && seen.len() < known + MAX_MESSAGES {
                    seen.push(message.clone());
                }
            }
        }
        seen.drain(known..).map(|message| message.text).collect()
    }

    fn finish(&self, _: &[Judgement]) -> Result<Vec<(usize, Counterexample)>> {
        Ok(Vec::new())
    }
}
