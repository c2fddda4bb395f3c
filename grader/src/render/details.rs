//! The upper part of the human report: each failure that is worth reading now.

use super::page::{
    BAD, BOLD, Colour, DIM, Line, NOTE, PLAIN, Page, ROOM, WIDTH, elide, list, wrap,
};
use super::standing::{Standing, words};
use super::{Look, diff};
use crate::grade::report::{NotRun, Report, TestFailure, TestReport};
use crate::model::judgement::{Answer, Counterexample, FailedCase, Output};
use crate::model::text::shorten;
use crate::model::verdict::Verdict;

const MAX_CASES_OF_A_FUNCTION: usize = 2;
const MAX_MISSING: usize = 3;
const MAX_PASSING_OUTPUTS: usize = 3;
const MAX_OUTPUT_LINES: usize = 11;
const MAX_CALL_LINES: usize = 7;
/// Of one that a checker turned down, whose reason says more.
const MAX_ANSWER_LINES: usize = 3;

/// Returns whether any failure was left out.
pub fn show(page: &mut Page, report: &Report, standings: &[Standing], look: Look) -> bool {
    passing_output(page, report, look);
    for error in &report.harmless_errors {
        page.gap();
        page.line(Line::of(NOTE.bold(), "! This doesn't compile. By itself that costs no points"));
        message(page, error);
    }
    not_run(page, standings);

    let mut shown: Vec<&FailedCase> = Vec::new();
    let mut left_out = false;
    let (first, waiting): (Vec<_>, Vec<_>) =
        standings.iter().partition(|standing| standing.waits_for(standings).is_empty());
    for standing in first.into_iter().chain(waiting).filter(|standing| !standing.is_unwritten()) {
        // What a function's callee gets wrong in secret, only the function's own failures can show.
        let is_explained = standing
            .waits_for(standings)
            .iter()
            .any(|callee| callee.failures().any(|test| test.failure.is_some()));
        let mut room = MAX_CASES_OF_A_FUNCTION;
        for (test, case) in standing.failed_cases() {
            let is_repeat = case.location.is_some()
                && shown.iter().any(|other| other.location == case.location);
            let is_own_panic = test.verdict == Verdict::Panicked;
            if look.exhaustive || room > 0 && !is_repeat && (!is_explained || is_own_panic) {
                // One endless loop fails every test in the same way.
                room =
                    if test.verdict == Verdict::WrongAnswer { room.saturating_sub(1) } else { 0 };
                failed_case(page, test, case);
                shown.push(case);
            } else {
                left_out = true;
            }
        }
        if let Some(Counterexample { verdict, case }) = standing.counterexample() {
            let has_own = |callee: &&Standing| callee.counterexample().is_some();
            if look.exhaustive
                || !is_explained && !standing.waits_for(standings).iter().any(has_own)
            {
                heading(page, standing.name(), *verdict, "  (a case like the secret ones)");
                case_fields(page, *verdict, case);
            } else {
                left_out = true;
            }
        }
    }
    left_out
}

/// All that may be said of one test, for formats that list tests one by one.
pub fn of_test(test: &TestReport) -> String {
    let mut page = Page::new(Colour::Off);
    match &test.failure {
        Some(TestFailure::Case(case)) => case_fields(&mut page, test.verdict, case),
        Some(TestFailure::NotRun(fault)) => message(&mut page, &fault.message),
        None => output(&mut page, &test.output),
    }
    if let Some(Counterexample { verdict, case }) = &test.counterexample {
        page.line(Line::of(
            PLAIN,
            format!("It also fails this case, which is in no test: {}", words(*verdict)),
        ));
        case_fields(&mut page, *verdict, case);
    }
    page.finish()
}

fn heading(page: &mut Page, what: &str, verdict: Verdict, aside: &str) {
    page.gap();
    page.line(
        Line::of(BAD.bold(), "✗ ")
            .and(BOLD, format!("{what}: "))
            .and(BAD.bold(), words(verdict))
            .and(DIM, aside),
    );
}

fn failed_case(page: &mut Page, test: &TestReport, case: &FailedCase) {
    heading(page, &test.function, test.verdict, &format!("  (test {})", test.name));
    case_fields(page, test.verdict, case);
}

fn case_fields(page: &mut Page, verdict: Verdict, case: &FailedCase) {
    page.field("call", elide(wrap(PLAIN, &case.call, ROOM), MAX_CALL_LINES));
    let line = |text: String| [Line::of(PLAIN, shorten(&text, ROOM - 1))];
    match (&case.expected, &case.actual) {
        (Some(expected), Some(Answer::Whole(actual))) => {
            diff::show(page, expected, actual, case.surplus.as_ref())
        }
        (None, Some(actual)) => {
            page.field("actual", elide(wrap(PLAIN, &actual.to_string(), ROOM), MAX_ANSWER_LINES))
        }
        (Some(expected), actual) if verdict != Verdict::Printed => {
            page.field("expected", line(expected.to_string()));
            page.field("actual", actual.iter().flat_map(|actual| line(actual.to_string())));
        }
        _ => {}
    }
    if let Some(message) = &case.message {
        let label = if matches!(verdict, Verdict::Panicked | Verdict::NotImplemented) {
            "panic"
        } else {
            "problem"
        };
        page.field(label, elide(wrap(BAD, message, ROOM), MAX_OUTPUT_LINES));
    }
    if let Some(location) = &case.location {
        page.field("at", [Line::of(BOLD, location.to_string()), Line::of(PLAIN, &location.code)]);
    }
    output(page, &case.output);
    for note in &case.notes {
        page.field("note", wrap(NOTE, note, ROOM));
    }
    if let Some(hint) = &case.hint {
        page.field("hint", wrap(NOTE, hint.trim(), ROOM));
    }
}

/// Once for each mistake, with the functions that it stops.
fn not_run(page: &mut Page, standings: &[Standing]) {
    let mut faults: Vec<(&TestReport, &NotRun)> = Vec::new();
    for test in standings.iter().filter_map(|standing| standing.tests.first()) {
        if let Some(TestFailure::NotRun(fault)) = &test.failure {
            faults.push((test, fault));
        }
    }
    faults.sort_by_key(|(_, fault)| fault.through.is_some());
    // A file with few of the functions is the wrong file, or a new one. The overview lists them.
    let mut missing = 0;
    faults.retain(|(test, _)| {
        missing += usize::from(test.verdict == Verdict::Missing);
        test.verdict != Verdict::Missing || missing <= MAX_MISSING
    });
    let mut told: Vec<&str> = Vec::new();
    for (test, fault) in &faults {
        let is_told = |told: &[&str]| fault.message.split("\n\n").all(|part| told.contains(&part));
        if is_told(&told) {
            continue;
        }
        told.extend(fault.message.split("\n\n"));
        let sharing =
            faults.iter().filter(|(_, other)| *other == *fault).map(|(test, _)| &test.function);
        let sharing: Vec<_> = sharing.collect();
        let what = match &fault.through {
            Some(helper) => helper.clone(),
            None if sharing.len() > 3 => format!("{} functions", sharing.len()),
            None => list(&sharing),
        };
        heading(page, &what, test.verdict, "");
        message(page, &fault.message);
    }
}

/// Our sentences are wrapped. The compiler's text and quoted code keep their shape.
fn message(page: &mut Page, message: &str) {
    for line in message.lines() {
        let lines = match line {
            _ if line.starts_with("error") => vec![Line::of(BOLD, line)],
            _ if line.starts_with(|first: char| first.is_uppercase() || first == '`') => {
                wrap(PLAIN, line, WIDTH - 2)
            }
            _ => vec![Line::of(PLAIN, line)],
        };
        lines.into_iter().for_each(|line| page.line(Line::of(PLAIN, "  ").then(line)));
    }
}

fn passing_output(page: &mut Page, report: &Report, look: Look) {
    let printing: Vec<_> = report
        .tests
        .iter()
        .filter(|test| !test.output.stderr.is_empty() || !test.output.stdout.is_empty())
        .collect();
    let most = if look.exhaustive { printing.len() } else { MAX_PASSING_OUTPUTS };
    for test in printing.iter().take(most) {
        page.gap();
        page.line(
            Line::of(BOLD, format!("· {}: passed, and printed", test.function))
                .and(DIM, format!("  (test {})", test.name)),
        );
        output(page, &test.output);
    }
    if printing.len() > most {
        page.gap();
        page.line(Line::of(
            DIM,
            format!(
                "· {} more passed and printed; --only FUNCTION shows what",
                printing.len() - most
            ),
        ));
    }
}

/// Behind a bar, so that it can't be taken for the grader's own words.
fn output(page: &mut Page, output: &Output) {
    for (label, text) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
        let lines =
            text.lines().map(|line| Line::of(DIM, "│ ").and(PLAIN, shorten(line, 2 * WIDTH)));
        page.field(label, elide(lines.collect(), MAX_OUTPUT_LINES));
    }
}
