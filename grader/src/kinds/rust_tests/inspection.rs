//! Runs a student's own tests on other solutions, as evidence for a manual mark.

use std::collections::BTreeSet;

use super::stage::{Stage, StageRequest};
use crate::assignment::package::BuildSettings;
use crate::assignment::{Assignment, DEFAULT_LIMITS, Package};
use crate::compile::package::{Author, Goal, Unit, UnitKind};
use crate::kinds::given::Given;
use crate::kinds::given::outline::Outline;
use crate::model::error::Result;
use crate::model::submission::{SourceFile, Submission};
use crate::model::text::blanked;
use crate::os::machine::Machine;
use crate::run::test_program::Ending;

const MAX_OWN_TESTS: usize = 50;
/// After this many of a student's tests have reached a limit, the rest are not run.
const MAX_STOPPED: usize = 2;

pub struct Inspector<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    given: Given<'a>,
}

impl<'a> Inspector<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        package: &'a Package,
    ) -> Result<Self> {
        let settings = BuildSettings { editable: true, ..BuildSettings::default() };
        Ok(Self {
            machine,
            assignment,
            given: Given::of(machine, assignment, package, settings, Goal::Test)?,
        })
    }

    fn request<'b>(&'b self, submission: &'b Submission) -> StageRequest<'b, 'b> {
        StageRequest::new(self.machine, self.assignment, &self.given, submission)
    }

    /// Runs the unit tests that the `student` has added on the code of `solution`. Returns the name of
    /// each, and whether it passed.
    pub fn own_tests(
        &self,
        student: &Submission,
        solution: &Submission,
    ) -> Result<Vec<(String, bool)>> {
        let (package, submission) = (self.given.package, with_tests_of(student, solution));
        let units =
            self.given.prebuilt.plan.units.iter().filter(|it| it.kind != UnitKind::IntegrationTest);
        let has_tests = |unit: &&_| {
            submission.files().any(|it| it.text.contains("#[test]")) && self.may_be_students(unit)
        };
        let targets = units.filter(has_tests).filter_map(|unit| unit.test_target()).collect();
        let stage = Stage::new(StageRequest { targets, ..self.request(&submission) })?;
        let staffs = BTreeSet::from_iter(
            package
                .list
                .iter()
                .flat_map(|it| &it.builds)
                .flat_map(|it| &it.tests)
                .map(|it| it.plain_name()),
        );
        let (mut results, mut stopped) = (Vec::new(), 0);
        for &unit in stage
            .build
            .variables
            .keys()
            .filter(|&&it| stage.built(it).is_some_and(|it| it.fault.is_none()))
        {
            let run = |path: &str| {
                stage.run(unit, path, DEFAULT_LIMITS, DEFAULT_LIMITS.cpu_time.0, false)
            };
            for test in run("")?.found {
                let name = format!(
                    "{}::{}",
                    stage.units[unit].test_target().unwrap_or_default(),
                    test.path
                );
                let is_own = stage
                    .source(unit, &test.file)
                    .is_some_and(|(_, it)| it.author == Author::Student);
                if is_own
                    && !test.is_ignored
                    && !staffs.contains(&name)
                    && results.len() < MAX_OWN_TESTS
                {
                    let ending = (stopped < MAX_STOPPED)
                        .then(|| run(&test.path))
                        .transpose()?
                        .map(|run| run.ending);
                    stopped += usize::from(matches!(ending, Some(Ending::Stopped(_))));
                    results.push((test.path, matches!(ending, Some(Ending::Passed))));
                }
            }
        }
        Ok(results)
    }

    /// A program's tests are the student's only if its root file is.
    fn may_be_students(&self, unit: &Unit) -> bool {
        unit.kind != UnitKind::Program
            || self.given.is_students(&unit.root)
            || !self.given.prebuilt.plan.units.iter().any(|it| it.is_library())
    }
}

/// Returns the files of `solution`, each with the tests of the student's version in place of its own.
fn with_tests_of(student: &Submission, solution: &Submission) -> Submission {
    let spans = |outline: &Outline| {
        let tests = outline.tests(&BTreeSet::new());
        let is_for_tests = |&it: &usize| {
            outline.items[it].parent.is_none()
                && (tests.contains(&it) || outline.words(&outline.items[it]).is_for_tests())
        };
        Vec::from_iter(
            (0..outline.items.len()).filter(is_for_tests).map(|it| outline.items[it].span.clone()),
        )
    };
    let mut files = student.by_name().clone();
    for (name, file) in solution.by_name() {
        let own = Outline::of(student.by_name().get(name).map_or("", |it| &it.text));
        let mut text = blanked(&file.text, spans(&Outline::of(&file.text)));
        text.extend(spans(&own).into_iter().map(|span| format!("\n{}", &own.text[span])));
        files.insert(name.clone(), SourceFile { text, ..file.clone() });
    }
    Submission::of_package(solution.path().into(), files)
}
