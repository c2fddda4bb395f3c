//! The staff's side of a check, ready for any submission.

use super::attributes;
use crate::assignment::package::BuildSettings;
use crate::assignment::{Assignment, Package};
use crate::compile::package::{Author, Build, BuildRequest, Goal, Linter, Source, UnitKind};
use crate::kinds::given::Given;
use crate::model::error::Result;
use crate::model::fault::{Fault, Message};
use crate::model::submission::Submission;
use crate::os::machine::Machine;

pub struct CheckedPackage<'a> {
    pub(super) machine: &'a Machine,
    pub(super) assignment: &'a Assignment,
    pub(super) given: Given<'a>,
}

/// What a tool says of a submission.
pub(super) enum Review {
    Findings(Vec<Message>),
    /// The tool can't read the code.
    Refusal(Fault),
}

impl<'a> CheckedPackage<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        package: &'a Package,
        settings: &BuildSettings,
    ) -> Result<Self> {
        // The tools see the student's files whole, with the student's version of any tests in them.
        let settings = BuildSettings { editable: true, ..settings.clone() };
        Ok(Self {
            machine,
            assignment,
            given: Given::of(machine, assignment, package, settings, Goal::Build)?,
        })
    }

    pub fn edition(&self) -> &str {
        let mut units = self.given.prebuilt.plan.units.iter();
        units.find(|unit| unit.is_primary).map_or("2024", |unit| &unit.edition)
    }

    /// Returns the text of the starter's file at `path`, which is empty if there is no such file.
    pub(super) fn starters(&self, path: &str) -> &str {
        self.given.originals.get(path).map_or("", |it| &it.text)
    }

    /// Has `linter` look at the libraries and programs that may have the student's code.
    pub fn lint(&self, submission: &Submission, linter: Linter, jobs: usize) -> Result<Build> {
        let (given, mut sources) = (&self.given, self.given.sources(submission));
        for (path, source) in sources.code.iter_mut().filter(|(_, it)| it.author == Author::Student)
        {
            let text = attributes::with_starters_lints(&source.text, self.starters(path)).text;
            *source =
                Source { text, original: source.original.clone(), author: Author::Student }.into();
        }
        let units = &given.prebuilt.plan.units;
        let writes_roots =
            units.iter().any(|it| it.kind == UnitKind::Program && given.is_students(&it.root));
        let is_linted = |&number: &usize| {
            let unit = &units[number];
            // Where students write some of a package's programs, the others may be unfinished.
            let may_have_work = unit.is_library()
                || given.is_students(&unit.root)
                || unit.kind == UnitKind::Program && !writes_roots;
            !unit.is_test && may_have_work && sources.code.contains_key(&unit.root)
        };
        let wanted = Vec::from_iter((0..units.len()).filter(is_linted));
        let request =
            BuildRequest::new(self.machine, self.assignment, &given.prebuilt, &sources, &wanted);
        Build::new(&BuildRequest { may_repair: false, linter: Some(linter), jobs, ..request })
    }
}
