//! Grades the solution and the starter, to settle an imported package's groups and limits.

use std::collections::BTreeSet;

use super::manifest::{Draft, DraftGroup};
use crate::assignment::package::{BuildSettings, ListedTest};
use crate::assignment::{Assignment, DEFAULT_LIMITS};
use crate::author::ProgressFn;
use crate::grade::report::Report;
use crate::grade::{Grader, Options};
use crate::kinds::rust_tests::listing;
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::model::test::{Limits, View, Visibility};
use crate::model::text::{count, shorten};
use crate::model::units::{Bytes, Time};
use crate::model::verdict::Verdict;
use crate::os::jobs;
use crate::os::machine::Machine;

/// The solution must pass with the limits divided by this, which is more than `validate` asks.
const MARGIN: u32 = 8;
/// A limit is doubled at most this often.
const MAX_RAISES: u32 = 7;
const GIVEN: &str = "given";

/// Writes the manifest of a draft, and loads its assignment.
type Load<'a> = &'a dyn Fn(&Draft) -> Result<Assignment>;

/// Completes the `draft`, and returns what the author should know about it.
pub fn settle(
    machine: &Machine,
    draft: &mut Draft,
    load: Load,
    progress: ProgressFn,
) -> Result<Vec<String>> {
    progress("Listing the tests", 0, 1);
    let mut trial = Trial::of(machine, load, draft);
    let mut failing = trial.start().and_then(|()| trial.grade_solution(progress));
    // If the solution fails the starter's tests and passes its own, the tests are the exercise.
    if !draft.is_editable
        && draft.cases.files.is_empty()
        && !failing.as_ref().is_ok_and(Vec::is_empty)
        && !matches!(failing, Err(Error::Machine(_) | Error::Interrupted))
    {
        let mut other = Trial::of(machine, load, draft);
        other.draft.is_editable = true;
        if other.start().and_then(|()| other.grade_solution(progress)).is_ok_and(|it| it.is_empty())
        {
            (trial, failing) = (other, Ok(Vec::new()));
        }
    }
    let failing = failing?;
    if !failing.is_empty() {
        trial.notes.push(format!(
            "The solution fails {}. `grader validate` shows how.",
            shorten(&failing.join(", "), 300)
        ));
    }
    progress("Grading the starter", 0, 1);
    trial.grade_starter()?;
    *draft = trial.draft;
    Ok(trial.notes)
}

struct Trial<'a> {
    machine: &'a Machine,
    load: Load<'a>,
    draft: Draft,
    /// The tests that are to be run, each with whether it earns points.
    tests: Vec<(ListedTest, TestUse)>,
    /// Whether those are all of the package's targets.
    is_whole: bool,
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum TestUse {
    Earns,
    Given,
    LeftOut,
}

impl<'a> Trial<'a> {
    fn of(machine: &'a Machine, load: Load<'a>, draft: &Draft) -> Self {
        Self {
            machine,
            load,
            draft: draft.clone(),
            tests: Vec::new(),
            is_whole: true,
            notes: Vec::new(),
        }
    }

    /// Lists the tests of the targets that the students' files are part of.
    fn start(&mut self) -> Result<()> {
        let assignment = (self.load)(&self.draft)?;
        let Some(package) = &assignment.package else { return Ok(()) };
        let settings =
            BuildSettings { editable: self.draft.is_editable, ..BuildSettings::default() };
        let (own, others) = listing::targets(self.machine, &assignment, package)?;
        let (build, broken) =
            listing::list(self.machine, &assignment, package, &settings, &|it| own.contains(it))?;
        // A mistake in the solution or in a secret test mustn't quietly shrink the assignment.
        if let Some(broken) = broken.iter().find(|it| {
            build.tests.is_empty()
                || it.visibility == Visibility::Secret
                    && !broken.iter().any(|other| {
                        other.target == it.target && other.visibility == Visibility::Public
                    })
        }) {
            return Err(Error::Unusable(broken.describe(package, View::Staff)));
        } else if build.tests.is_empty() && assignment.programs.is_empty() {
            return Err(Error::Unusable(format!(
                "{} has no test for {}\nFor a program, give `--cases` a folder with a pair of .in and .out files. More tests can be added afterwards.",
                package.starter.folder.display(),
                package.files
            )));
        }
        for broken in broken.iter().filter(|it| it.visibility == Visibility::Public) {
            let why = broken.fault.text();
            self.notes.push(format!(
                "`{}` is left out, since it doesn't compile with the solution: {}",
                broken.target,
                why.lines().next().unwrap_or_default()
            ));
        }
        self.is_whole = others.is_empty() && broken.is_empty();
        self.tests = build
            .tests
            .into_iter()
            .filter(|test| broken.iter().all(|it| it.target != test.target))
            .map(|it| (it, TestUse::Earns))
            .collect();
        if self.draft.is_editable {
            self.notes.push(
                "The tests are the exercise, so each student's own version of them is run.".into(),
            );
        }
        Ok(())
    }

    /// Raises the limits until the solution has its margin, and returns the tests that it fails.
    fn grade_solution(&mut self, progress: ProgressFn) -> Result<Vec<String>> {
        progress("Grading the solution", 0, 1);
        let mut raises = 0;
        loop {
            let report = self.grade(true)?;
            let has = |verdict| report.tests.iter().any(|test| test.verdict == verdict);
            let Limits { cpu_time, memory, .. } = self.limits();
            if raises < MAX_RAISES && (has(Verdict::TimedOut) || has(Verdict::OutOfMemory)) {
                self.draft.cpu_time =
                    has(Verdict::TimedOut).then(|| Time(2 * cpu_time.0)).or(self.draft.cpu_time);
                self.draft.memory =
                    has(Verdict::OutOfMemory).then(|| Bytes(2 * memory.0)).or(self.draft.memory);
                raises += 1;
                continue;
            }
            let mut failing = Vec::from_iter(
                report
                    .tests
                    .into_iter()
                    .filter(|it| it.verdict != Verdict::Passed)
                    .map(|it| it.name),
            );
            // An ignored doc test is usually a sketch that was never meant to run.
            for (test, usage) in
                self.tests.iter_mut().filter(|(it, _)| it.is_doc_test() && it.is_ignored)
            {
                if failing.extract_if(.., |name| *name == test.name()).count() > 0 {
                    *usage = TestUse::LeftOut;
                    self.notes.push(format!(
                        "{} is left out: it is ignored, and the solution fails it.",
                        test.name()
                    ));
                }
            }
            return Ok(failing);
        }
    }

    fn grade_starter(&mut self) -> Result<()> {
        let report = self.grade(false)?;
        let passed = BTreeSet::from_iter(
            report.tests.iter().filter(|it| it.verdict == Verdict::Passed).map(|it| &it.name),
        );
        if passed.len() == report.tests.len() {
            return Err(Error::Unusable(
                "the starter passes every test already, so no test would tell a solution from it"
                    .into(),
            ));
        }
        self.tests
            .iter_mut()
            .filter(|(test, _)| passed.contains(&test.name()))
            .for_each(|(_, usage)| *usage = TestUse::Given);
        self.draft.cases.given = passed.iter().copied().cloned().collect();
        self.draft.groups = self.groups();
        let secret = report.tests.iter().filter(|it| it.visibility == Visibility::Secret).count();
        let mut summary = format!(
            "It has {}, of which {secret} {} secret.",
            count(report.tests.len(), "test"),
            if secret == 1 { "is" } else { "are" }
        );
        summary.extend(
            (!passed.is_empty())
                .then(|| format!(" The starter passes {} of them, for no points.", passed.len())),
        );
        self.notes.insert(0, summary);
        Ok(())
    }

    fn limits(&self) -> Limits {
        let Draft { cpu_time, memory, .. } = self.draft;
        Limits {
            cpu_time: cpu_time.unwrap_or(DEFAULT_LIMITS.cpu_time),
            memory: memory.unwrap_or(DEFAULT_LIMITS.memory),
            ..DEFAULT_LIMITS
        }
    }

    /// Grades the solution under a fraction of the limits, or else the starter.
    fn grade(&mut self, is_solution: bool) -> Result<Report> {
        self.draft.groups = self.groups();
        let mut assignment = (self.load)(&self.draft)?;
        listing::complete(&mut assignment, self.machine, View::Staff)?;
        for test in assignment.tests_mut().filter(|_| is_solution) {
            test.limits = test.limits.divided_by(MARGIN);
        }
        let submission = match &assignment.package {
            Some(package) if is_solution => listing::reference(package)?,
            _ => Submission::of_package("the starter".into(), Default::default()),
        };
        Grader::new(self.machine, &assignment, &Options::new(View::Staff, jobs::cores()), None)?
            .grade(&submission, &())
    }

    /// Returns a group for each target, or none if the defaults say it all.
    fn groups(&self) -> Vec<DraftGroup> {
        if self.is_whole
            && !self.draft.is_editable
            && self.tests.iter().all(|(_, usage)| *usage == TestUse::Earns)
        {
            return Vec::new();
        }
        let names = |target: Option<&String>, wanted| {
            let tests = self.tests.iter().filter(|(test, usage)| {
                *usage == wanted && target.is_none_or(|it| *it == test.target)
            });
            Vec::from_iter(tests.map(|(test, _)| test.name()))
        };
        let mut groups = vec![DraftGroup {
            name: GIVEN.into(),
            tests: names(None, TestUse::Given),
            is_given: true,
        }];
        let mut seen = BTreeSet::new();
        for target in self.tests.iter().map(|(test, _)| &test.target).filter(|it| seen.insert(*it))
        {
            let earning = names(Some(target), TestUse::Earns);
            let is_all = !earning.is_empty() && names(Some(target), TestUse::LeftOut).is_empty();
            let name = if target == GIVEN { format!("{GIVEN} tests") } else { target.clone() };
            groups.push(DraftGroup {
                name,
                tests: if is_all { vec![format!("{target}::*")] } else { earning },
                is_given: false,
            });
        }
        groups.retain(|group| !group.tests.is_empty());
        groups
    }
}
