//! Writes the report for people to read. A terminal shows the end of a long text, so the details
//! come first, and the score and the next step come last.

use std::collections::BTreeSet;

use super::function_results::{FunctionResults, words};
use super::page::{BAD, BOLD, DIM, FIELD_WIDTH, GOOD, Line, NOTE, PLAIN, Page, list, wrap};
use super::{RenderOptions, details, diff};
use crate::grade::report::{Report, TestFailure, TestReport};
use crate::model::position::SourceLine;
use crate::model::test::Visibility;
use crate::model::text::count;
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::sandbox::Mode;

const MAX_TO_DO: usize = 10;

pub fn render(report: &Report, options: RenderOptions) -> String {
    let mut page = Page::new(options.colour);
    let functions = FunctionResults::all(report);
    page.line(Line::of(BOLD, &report.title).and(PLAIN, ": ").and(PLAIN, &report.submission));
    report.gates().iter().for_each(|gate| page.paragraph(NOTE.bold(), gate));
    let left_out = details::show(&mut page, report, &functions, options);
    page.gap();
    overview(&mut page, &functions);
    page.gap();
    score(&mut page, report);
    report.notices.iter().for_each(|notice| page.paragraph(NOTE.bold(), notice));
    withheld(&mut page, &functions);
    follow_through(&mut page, &functions);
    to_do(&mut page, report);
    next_step(&mut page, &functions);
    if left_out && report.has_groups {
        page.paragraph(DIM, "Add `--only NAME` to see all failures of a group or a test.");
    } else if left_out {
        page.paragraph(DIM, "Add `--only FUNCTION` to see all of a function's failures.");
    }
    let sandbox = &report.sandbox;
    if sandbox.mode == Mode::Off {
        page.paragraph(DIM, "The sandbox was off.");
    } else if !sandbox.confined {
        let gaps = list(&sandbox.gaps);
        page.paragraph(DIM, &format!("This machine can't fully confine a submission: it can {gaps}. That is fine for your own code; `grader doctor` says more."));
    }
    page.finish()
}

pub(super) fn overview(page: &mut Page, functions: &[FunctionResults]) {
    let names = |wanted: fn(&FunctionResults) -> bool| {
        let chosen = functions.iter().filter(|function| wanted(function));
        chosen.map(FunctionResults::name).collect::<Vec<_>>().join(", ")
    };
    let failing: Vec<_> = functions.iter().filter(|it| it.is_written_but_fails()).collect();
    let name_width = failing.iter().map(|function| function.name().len()).max().unwrap_or(0);
    let points_width = failing.iter().map(|function| function.points().len()).max().unwrap_or(0);
    let row = |function: &&FunctionResults| {
        Line::of(BAD, format!("{:name_width$}", function.name()))
            .and(PLAIN, format!("  {:>points_width$}  ", function.points()))
            .and(PLAIN, failure_summary(function, functions))
    };
    page.field("✓ pass", wrap(GOOD, &names(|function| function.passes()), FIELD_WIDTH));
    page.field("✗ fail", failing.iter().map(row));
    page.field("· to do", wrap(PLAIN, &names(|function| function.is_unwritten()), FIELD_WIDTH));
}

/// Says in a few words why `function` fails.
fn failure_summary(function: &FunctionResults, all: &[FunctionResults]) -> String {
    let callees: Vec<_> = function.waits_for(all).into_iter().map(FunctionResults::name).collect();
    if function.is_group() {
        return group_summary(function);
    }
    let Some(first) = function.failures().find(|test| test.verdict != Verdict::Failed) else {
        let secret = format!("fails {}", count(function.failures().count(), "secret test"));
        let calls = callees.first().map(|callee| format!("; calls {callee}"));
        return secret + &calls.unwrap_or_default();
    };
    let verdict = function.failed_cases().first().map_or(first.verdict, |(test, _)| test.verdict);
    match (&first.failure, &callees[..]) {
        (Some(TestFailure::NotRun(fault)), _) => match &fault.through {
            Some(helper) => format!("needs {helper}, which {}", words(verdict)),
            None => words(verdict).into(),
        },
        (_, []) => words(verdict).into(),
        (_, [callee, ..]) if verdict == Verdict::NotImplemented => format!("waits for {callee}"),
        (_, [callee, ..]) => format!("{}; calls {callee}", words(verdict)),
    }
}

/// Counts a group's failures by their verdicts, as in "2 of 9 tests: wrong answer, panicked".
fn group_summary(group: &FunctionResults) -> String {
    let mut verdicts = Vec::new();
    for verdict in
        group.failures().filter(|it| it.verdict != Verdict::Failed).map(|it| words(it.verdict))
    {
        verdicts.extend((!verdicts.contains(&verdict)).then_some(verdict));
    }
    match group.failures().count() {
        _ if group.tests.len() == 1 && !verdicts.is_empty() => verdicts.concat(),
        failed if verdicts.is_empty() => format!("fails {}", count(failed, "secret test")),
        failed => format!(
            "fails {failed} of {}: {}",
            count(group.tests.len(), "test"),
            verdicts.join(", ")
        ),
    }
}

fn withheld(page: &mut Page, groups: &[FunctionResults]) {
    for group in groups {
        let waiting = group.tests.iter().filter(|test| !test.withheld_for.is_empty());
        let needed = BTreeSet::from_iter(waiting.clone().flat_map(|test| &test.withheld_for));
        let needed = Vec::from_iter(needed.iter().map(|name| format!("`{name}`")));
        let (name, points) = (group.name(), waiting.map(|test| test.max_score).sum::<Points>());
        if !needed.is_empty() {
            let needed = list(&needed);
            page.paragraph(
                NOTE,
                &format!(
                    "`{name}` gets {points} more of its points once every test of {needed} passes."
                ),
            );
        }
    }
}

fn follow_through(page: &mut Page, functions: &[FunctionResults]) {
    let helped = functions.iter().flat_map(|it| &it.tests).filter(|it| !it.helped_by.is_empty());
    let mut causes = Vec::from_iter(helped.map(|test| &test.helped_by));
    causes.sort_unstable();
    causes.dedup();
    for helpers in causes {
        let earned_by = |function: &FunctionResults| {
            let tests = function.tests.iter().filter(|test| test.helped_by == *helpers);
            let points: Points = tests.clone().map(|test| test.score).sum();
            (tests.count() > 0).then(|| format!("{points} for `{}`", function.name()))
        };
        let earned = Vec::from_iter(functions.iter().filter_map(earned_by));
        let helpers = Vec::from_iter(helpers.iter().map(|name| format!("`{name}`")));
        let (helpers, earned) = (list(&helpers), list(&earned));
        page.paragraph(
            NOTE,
            &format!("Follow-through marks, for tests that pass with a right {helpers}: {earned}."),
        );
    }
}

/// Lists each `todo!()` of a package that a test has reached.
fn to_do(page: &mut Page, report: &Report) {
    let unwritten = report
        .tests
        .iter()
        .filter(|it| it.group.is_some() && it.verdict == Verdict::NotImplemented);
    let mut places = Vec::from_iter(unwritten.filter_map(|test| match &test.failure {
        Some(TestFailure::Case(case)) => case.location.as_ref(),
        _ => None,
    }));
    places.sort_by_key(|place| (&place.file, place.line));
    places.dedup();
    let name = |place: &SourceLine| place.function.clone().unwrap_or_default();
    let Some(width) = places.iter().map(|place| name(place).len()).max() else { return };
    page.gap();
    page.line(Line::of(NOTE, "Next, write these in place of their `todo!()`:"));
    for place in places.iter().take(MAX_TO_DO) {
        page.line(
            Line::of(BOLD, format!("  {:width$}  ", name(place))).and(PLAIN, place.to_string()),
        );
    }
    if places.len() > MAX_TO_DO {
        page.line(Line::of(DIM, format!("  and {} more", places.len() - MAX_TO_DO)));
    }
}

fn score(page: &mut Page, report: &Report) {
    let subtotal = |wanted: &dyn Fn(&TestReport) -> bool, name: &str| {
        let tests: Vec<_> = report.tests.iter().filter(|test| wanted(test)).collect();
        let score: Points = tests.iter().map(|test| test.score).sum();
        let max_score: Points = tests.iter().map(|test| test.max_score).sum();
        (!tests.is_empty()).then(|| format!("{name} {score} of {max_score}"))
    };
    let subtotals = [
        subtotal(&|test| !test.extra_credit && test.visibility == Visibility::Public, "public"),
        subtotal(&|test| !test.extra_credit && test.visibility == Visibility::Secret, "secret"),
        subtotal(&|test| test.extra_credit, "extra credit"),
    ];
    let subtotals: Vec<_> = subtotals.into_iter().flatten().collect();
    let (score, max_score, required) = (report.score, report.max_score, report.required_score());
    let style = if required >= max_score { GOOD.bold() } else { BOLD };
    let aside =
        if subtotals.len() > 1 { format!("  ({})", subtotals.join(", ")) } else { String::new() };
    page.line(Line::of(style, format!("Score: {score}/{max_score}")).and(DIM, aside));
    if score >= max_score && required < max_score {
        page.paragraph(NOTE, &format!("Without the extra credit, that is {required}."));
    }
    if let Some(points) = report.secret_points_not_run {
        let text = format!("The secret tests, not run here, hold {points} more points.");
        page.paragraph(PLAIN, &text);
    }
}

fn next_step(page: &mut Page, functions: &[FunctionResults]) {
    let callers = |callee: &FunctionResults| -> Vec<&str> {
        let is_waiting = |caller: &&FunctionResults| {
            caller.waits_for(functions).iter().any(|other| other.name() == callee.name())
        };
        functions.iter().filter(is_waiting).map(FunctionResults::name).collect()
    };
    // `max_by_key` takes the last of equal elements, so reversing makes it take the first.
    let most_needed = functions.iter().rev().max_by_key(|function| callers(function).len());
    let first = most_needed.filter(|function| !callers(function).is_empty());
    if let Some(first) = first {
        let (verb, callers) = (if first.is_unwritten() { "Write" } else { "Fix" }, callers(first));
        let because = if callers.len() == 1 { "calls it and fails" } else { "call it and fail" };
        let (name, callers) = (first.name(), list(&callers));
        page.paragraph(NOTE, &format!("{verb} `{name}` first: {callers} {because} too."));
    }

    let failing: Vec<_> = functions.iter().filter(|it| it.is_written_but_fails()).collect();
    for function in failing.iter().filter(|function| !function.report.calls_untested.is_empty()) {
        let callees = list(&function.report.calls_untested);
        let text = format!(
            "The mistake may also be in what `{}` calls, which wasn't tested here: {callees}.",
            function.name()
        );
        page.paragraph(NOTE, &text);
    }
    let mut failures = failing.iter().flat_map(|function| function.failures());
    if failing.is_empty() {
        let unwritten = functions.iter().find(|it| it.is_unwritten() && !it.is_group());
        let Some((test, case)) = unwritten.and_then(|it| it.failed_cases().first().copied()) else {
            return;
        };
        page.gap();
        let advice = format!("Next, write `{}` in place of its `todo!()`.", test.function);
        page.line(Line::of(NOTE, advice));
        page.field("at", case.location.iter().map(|it| Line::of(BOLD, it.to_string())));
        page.field("call", wrap(PLAIN, &case.call, FIELD_WIDTH));
        page.field("expected", case.expected.iter().flat_map(|value| diff::value(PLAIN, value)));
    } else if failures.all(|test| test.verdict == Verdict::Failed) {
        let roots = failing.iter().filter(|function| function.waits_for(functions).is_empty());
        let names: Vec<_> =
            roots.flat_map(|function| function.failures()).map(|test| &test.name).take(6).collect();
        page.paragraph(
            NOTE,
            "Only secret tests fail. Their cases are hidden, but their names say where to look:",
        );
        names.iter().for_each(|name| page.line(Line::of(PLAIN, format!("  {name}"))));
    }
}
