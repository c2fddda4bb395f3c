//! The report for people. A terminal shows the end of a long text, so details
//! come first, and the score and the next step come last.

use super::page::{BAD, BOLD, DIM, GOOD, Line, NOTE, PLAIN, Page, ROOM, list, wrap};
use super::standing::{Standing, words};
use super::{Look, details, diff};
use crate::grade::report::{Report, TestFailure, TestReport};
use crate::model::test::Visibility;
use crate::model::text::count;
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::sandbox::Mode;

pub fn render(report: &Report, look: Look) -> String {
    let mut page = Page::new(look.colour);
    let standings = Standing::all(report);
    page.line(Line::of(BOLD, &report.title).and(PLAIN, ": ").and(PLAIN, &report.submission));
    let left_out = details::show(&mut page, report, &standings, look);
    page.gap();
    overview(&mut page, &standings);
    page.gap();
    score(&mut page, report);
    report.notices.iter().for_each(|notice| page.paragraph(NOTE.bold(), notice));
    next_step(&mut page, &standings);
    if left_out {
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

fn overview(page: &mut Page, standings: &[Standing]) {
    let names = |wanted: fn(&Standing) -> bool| -> String {
        standings
            .iter()
            .filter(|standing| wanted(standing))
            .map(Standing::name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let failing: Vec<_> = standings
        .iter()
        .filter(|standing| !standing.passes() && !standing.is_unwritten())
        .collect();
    let points = |standing: &Standing| standing.points();
    let name_width = failing.iter().map(|standing| standing.name().len()).max().unwrap_or(0);
    let points_width = failing.iter().map(|standing| points(standing).len()).max().unwrap_or(0);
    let row = |standing: &&Standing| {
        Line::of(BAD, format!("{:name_width$}", standing.name()))
            .and(PLAIN, format!("  {:>points_width$}  ", points(standing)))
            .and(PLAIN, trouble(standing, standings))
    };
    page.field("✓ pass", wrap(GOOD, &names(|standing| standing.passes()), ROOM));
    page.field("✗ fail", failing.iter().map(row));
    page.field("· to do", wrap(PLAIN, &names(|standing| standing.is_unwritten()), ROOM));
}

/// In a few words.
fn trouble(standing: &Standing, all: &[Standing]) -> String {
    let callees: Vec<_> = standing.waits_for(all).into_iter().map(Standing::name).collect();
    let Some(first) = standing.failures().find(|test| test.verdict != Verdict::Failed) else {
        let secret = format!("fails {}", count(standing.failures().count(), "secret test"));
        return callees
            .first()
            .map_or(secret.clone(), |callee| format!("{secret}; calls {callee}"));
    };
    let verdict = standing.failed_cases().first().map_or(first.verdict, |(test, _)| test.verdict);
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

fn score(page: &mut Page, report: &Report) {
    let share = |wanted: &dyn Fn(&TestReport) -> bool, name: &str| {
        let tests: Vec<_> = report.tests.iter().filter(|test| wanted(test)).collect();
        let (score, most): (Points, Points) = (
            tests.iter().map(|test| test.score).sum(),
            tests.iter().map(|test| test.max_score).sum(),
        );
        (!tests.is_empty()).then(|| format!("{name} {score} of {most}"))
    };
    let shares = [
        share(&|test| !test.extra_credit && test.visibility == Visibility::Public, "public"),
        share(&|test| !test.extra_credit && test.visibility == Visibility::Secret, "secret"),
        share(&|test| test.extra_credit, "extra credit"),
    ];
    let shares: Vec<_> = shares.into_iter().flatten().collect();
    let style = if report.required_score() >= report.max_score { GOOD.bold() } else { BOLD };
    let aside = if shares.len() > 1 { format!("  ({})", shares.join(", ")) } else { String::new() };
    page.line(
        Line::of(style, format!("Score: {}/{}", report.score, report.max_score)).and(DIM, aside),
    );
    if report.score >= report.max_score && report.required_score() < report.max_score {
        page.paragraph(
            NOTE,
            &format!("Without the extra credit, that is {}.", report.required_score()),
        );
    }
    if let Some(points) = report.secret_points_not_run {
        page.paragraph(
            PLAIN,
            &format!("The secret tests, not run here, hold {points} more points."),
        );
    }
}

fn next_step(page: &mut Page, standings: &[Standing]) {
    let callers = |callee: &Standing| -> Vec<&str> {
        let is_waiting = |caller: &&Standing| {
            caller.waits_for(standings).iter().any(|other| other.name() == callee.name())
        };
        standings.iter().filter(is_waiting).map(Standing::name).collect()
    };
    // Of equals, `max_by_key` takes the last.
    let most_needed = standings.iter().rev().max_by_key(|standing| callers(standing).len());
    let first = most_needed.filter(|standing| !callers(standing).is_empty());
    if let Some(first) = first {
        let (verb, callers) = (if first.is_unwritten() { "Write" } else { "Fix" }, callers(first));
        let because = if callers.len() == 1 { "calls it and fails" } else { "call it and fail" };
        page.paragraph(
            NOTE,
            &format!("{verb} `{}` first: {} {because} too.", first.name(), list(&callers)),
        );
    }

    let failing: Vec<_> = standings
        .iter()
        .filter(|standing| !standing.passes() && !standing.is_unwritten())
        .collect();
    for standing in failing.iter().filter(|standing| !standing.function.calls_untested.is_empty()) {
        let callees = list(&standing.function.calls_untested);
        page.paragraph(
            NOTE,
            &format!(
                "The mistake may also be in what `{}` calls, which wasn't tested here: {callees}.",
                standing.name()
            ),
        );
    }
    let unwritten =
        standings.iter().find(|standing| standing.is_unwritten()).filter(|_| failing.is_empty());
    if let Some((test, case)) =
        unwritten.and_then(|standing| standing.failed_cases().first().copied())
    {
        page.gap();
        page.line(Line::of(
            NOTE,
            format!("Next, write `{}` in place of its `todo!()`.", test.function),
        ));
        page.field("at", case.location.iter().map(|location| Line::of(BOLD, location.to_string())));
        page.field("call", wrap(PLAIN, &case.call, ROOM));
        page.field(
            "expected",
            case.expected.iter().flat_map(|expected| diff::value(PLAIN, expected)),
        );
    } else if !failing.is_empty()
        && failing
            .iter()
            .flat_map(|standing| standing.failures())
            .all(|test| test.verdict == Verdict::Failed)
    {
        let roots = failing.iter().filter(|standing| standing.waits_for(standings).is_empty());
        let names: Vec<_> =
            roots.flat_map(|standing| standing.failures()).map(|test| &test.name).take(6).collect();
        page.paragraph(
            NOTE,
            "Only secret tests fail. Their cases are hidden, but their names say where to look:",
        );
        names.iter().for_each(|name| page.line(Line::of(PLAIN, format!("  {name}"))));
    }
}
