//! Makes the report from plain data. [`of_test`] is the one place where secret tests are redacted.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::{Fingerprints, FunctionReport, NotRun, Report, TestFailure, TestReport};
use crate::assignment::Assignment;
use crate::kinds::Group;
use crate::model::judgement::{Judgement, Output};
use crate::model::submission::Submission;
use crate::model::test::{Selection, Test, View, Visibility};
use crate::model::text::count;
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::sandbox::Enforced;

const VERSION: u32 = 1;

/// What a report is made from. The tests are already redacted.
pub struct ReportInput<'a> {
    pub assignment: &'a Assignment,
    pub submission: &'a Submission,
    pub selection: &'a Selection,
    pub sandbox: &'a Enforced,
    pub compiler: &'a str,
    pub tests: Vec<TestReport>,
    pub groups: Vec<Group>,
    pub harmless_errors: Vec<String>,
}

/// Returns what a reader with this `view` may know of a test.
pub fn of_test(test: &Test, judgement: &Judgement, view: View, put_off: bool) -> TestReport {
    let mut report = TestReport {
        name: test.name.clone(),
        function: test.group.clone(),
        group: None,
        withheld_for: Vec::new(),
        helped_by: Vec::new(),
        visibility: test.visibility,
        verdict: judgement.verdict(),
        score: if let Judgement::Passed(_) = judgement { test.points } else { Points::ZERO },
        max_score: test.points,
        extra_credit: test.extra_credit,
        put_off,
        failure: None,
        counterexample: None,
        output: Output::default(),
    };
    match (judgement, view.shows(test.visibility) && !put_off) {
        (Judgement::NotRun(fault), _) => {
            let line = fault.location().map(|location| location.position.line);
            report.failure = Some(TestFailure::NotRun(NotRun {
                message: fault.text(),
                line,
                file: fault.location().map(|location| location.file.clone()),
                through: fault.through.clone(),
            }));
        }
        (Judgement::Passed(_), false) | (Judgement::Unfinished, _) => {}
        (Judgement::Failed(..), false) => report.verdict = Verdict::Failed,
        (Judgement::Passed(output), true) => report.output = output.clone(),
        (Judgement::Failed(_, case), true) => report.failure = case.clone().map(TestFailure::Case),
    }
    report
}

/// Gives the first shares of each group to the tests that pass. Shares differ by a thousandth, and a
/// score must not depend on which tests pass, but only on how many.
fn even_out_shares(mut tests: Vec<&mut TestReport>) {
    let mut shares: HashMap<String, VecDeque<Points>> = HashMap::new();
    tests.iter().for_each(|test| {
        shares.entry(test.function.clone()).or_default().push_back(test.max_score)
    });
    for test in &mut tests {
        let (own, has_earned) =
            (shares.entry(test.function.clone()).or_default(), test.score > Points::ZERO);
        test.max_score =
            if has_earned { own.pop_front() } else { own.pop_back() }.unwrap_or_default();
        test.score = if has_earned { test.max_score } else { Points::ZERO };
    }
}

/// Takes the points from each test that needs a group which hasn't passed. A test that wasn't
/// selected withholds nothing.
pub fn withhold_points<'a>(reports: &mut [TestReport], tests: impl Iterator<Item = &'a Test>) {
    let short = reports.iter().filter(|it| it.verdict != Verdict::Passed);
    let short: HashSet<_> = short.map(|it| it.function.clone()).collect();
    for (report, test) in
        reports.iter_mut().zip(tests).filter(|(it, _)| it.verdict == Verdict::Passed)
    {
        report.withheld_for = test.needs.iter().filter(|it| short.contains(*it)).cloned().collect();
        if !report.withheld_for.is_empty() {
            report.score = Points::ZERO;
        }
    }
}

/// Returns the names of the groups in which a test has failed.
pub fn failing_groups(tests: &[TestReport]) -> BTreeSet<&str> {
    let failed =
        tests.iter().filter(|test| !matches!(test.verdict, Verdict::Passed | Verdict::Unfinished));
    failed.map(|test| test.function.as_str()).collect()
}

pub fn make(mut input: ReportInput) -> Report {
    let is_package = input.assignment.package.is_some();
    let of_package = input.assignment.package.iter().flat_map(|it| &it.tests);
    let sharing: HashSet<_> = of_package.map(|it| &it.common.name).collect();
    even_out_shares(input.tests.iter_mut().filter(|it| sharing.contains(&it.name)).collect());
    let programs: HashSet<_> = input.assignment.programs.iter().map(|it| &it.common.name).collect();
    for test in &mut input.tests {
        let is_call = !is_package && !programs.contains(&test.name);
        test.group = (!is_call).then(|| test.function.clone());
        // A one-file report names its file once.
        if let Some(TestFailure::NotRun(fault)) = &mut test.failure {
            fault.file.take_if(|_| !is_package);
        }
    }
    let ReportInput { assignment, submission, ref tests, .. } = input;
    let has_failed = tests.iter().any(|test| test.score < test.max_score);
    let encodings = submission.files().flat_map(|file| &file.encoding_note).filter(|_| has_failed);
    let functions = Vec::from_iter(input.groups.iter().filter_map(|group| input.of_group(group)));
    let notices = notice_of_put_off_tests(tests)
        .into_iter()
        .chain(notice_of_follow_through(assignment, &functions))
        .chain(encodings.map(|note| format!("Note that {note}.")))
        .chain(submission.notes.iter().filter(|_| has_failed).map(|it| format!("Note that {it}.")));
    Report {
        version: VERSION,
        assignment: assignment.name.clone(),
        title: assignment.title.clone(),
        submission: submission.path().to_string_lossy().into_owned(),
        has_groups: is_package || assignment.calls.functions.is_empty(),
        score: tests.iter().map(|test| test.score).sum(),
        max_score: max_score(tests),
        secret_points_not_run: secret_points_not_run(assignment, input.selection),
        sandbox: input.sandbox.clone(),
        fingerprints: Fingerprints {
            source: submission.digest(),
            tests: assignment.fingerprint.clone(),
            compiler: input.compiler.to_owned(),
        },
        functions,
        notices: notices.collect(),
        harmless_errors: input.harmless_errors,
        tests: input.tests,
    }
}

fn max_score<'a>(tests: impl IntoIterator<Item = &'a TestReport>) -> Points {
    tests.into_iter().filter(|test| !test.extra_credit).map(|test| test.max_score).sum()
}

impl ReportInput<'_> {
    fn tests_of(&self, group: &str) -> impl Iterator<Item = &TestReport> {
        self.tests.iter().filter(move |test| test.function == group)
    }

    /// Reports on one group, if it has a test here. It reads only redacted tests, so it can't leak.
    fn of_group(&self, group: &Group) -> Option<FunctionReport> {
        self.tests_of(&group.name).next()?;
        let failing = failing_groups(&self.tests);
        let suspects = self.suspects(group, &failing);
        // A broken rule keeps a function's tests from running, but doesn't make its callers fail.
        let breaks_rule =
            |name: &str| self.tests_of(name).any(|test| test.verdict == Verdict::RuleBroken);
        let can_spread = |name: &str| !breaks_rule(name) || breaks_rule(&group.name);
        let names = |is_wanted: &dyn Fn(&str) -> bool| {
            let all = self.groups.iter().map(|other| other.name.as_str());
            all.filter(|name| suspects.contains(name) && is_wanted(name))
                .map(String::from)
                .collect()
        };
        Some(FunctionReport {
            name: group.name.clone(),
            line: group.line,
            score: self.tests_of(&group.name).map(|test| test.score).sum(),
            max_score: max_score(self.tests_of(&group.name)),
            calls_failing: names(&|name| failing.contains(name) && can_spread(name)),
            calls_untested: names(&|name| self.selection.only.is_some() && !failing.contains(name)),
        })
    }

    /// Returns the groups that may be why `group` fails. The search follows calls through groups
    /// that fail or weren't tested, and stops at those that work.
    fn suspects<'a>(&'a self, group: &'a Group, failing: &BTreeSet<&str>) -> BTreeSet<&'a str> {
        let is_suspect = |name: &str| {
            name != group.name && (failing.contains(name) || self.tests_of(name).next().is_none())
        };
        let mut pending = Vec::from_iter(failing.contains(&*group.name).then_some(group));
        let mut suspects = BTreeSet::new();
        while let Some(caller) = pending.pop() {
            let callees = self
                .groups
                .iter()
                .filter(|it| caller.callees.contains(&it.name) && is_suspect(&it.name));
            pending.extend(callees.filter(|callee| suspects.insert(callee.name.as_str())));
        }
        suspects
    }
}

fn notice_of_put_off_tests(tests: &[TestReport]) -> Option<String> {
    let put_off = Vec::from_iter(tests.iter().filter(|test| test.put_off));
    let functions = BTreeSet::from_iter(put_off.iter().map(|test| format!("`{}`", test.function)));
    (!put_off.is_empty()).then(|| {
        format!(
            "Time was short, so {} of {} had to wait until secret tests had begun. \
             Such a test still earns its points, but is shown like a secret one.",
            count(put_off.len(), "public test"),
            Vec::from_iter(functions).join(", ")
        )
    })
}

/// A copy without the reference can't give follow-through marks, and says so where it might have.
fn notice_of_follow_through(
    assignment: &Assignment,
    functions: &[FunctionReport],
) -> Option<String> {
    let share =
        assignment.calls.follow_through.filter(|_| assignment.exercise.reference.is_none())?;
    functions.iter().any(|it| !it.calls_failing.is_empty()).then(|| {
        format!(
            "Staff grading may give more: there, a test that fails only through an earlier function earns {share} of its points."
        )
    })
}

fn secret_points_not_run(assignment: &Assignment, selection: &Selection) -> Option<Points> {
    let secret =
        Vec::from_iter(assignment.tests().filter(|test| test.visibility == Visibility::Secret));
    if secret.is_empty() {
        return assignment.secret_points.filter(|_| selection.only.is_none());
    }
    let left_out = secret
        .iter()
        .filter(|test| selection.public_only && !test.extra_credit && selection.has_name_of(test));
    Some(left_out.map(|test| test.points).sum()).filter(|points| *points > Points::ZERO)
}
