//! Writes the upper part of the human report, which shows each failure that is worth reading now.

use super::function_results::{FunctionResults, words};
use super::page::{
    BAD, BOLD, Colour, DIM, FIELD_WIDTH, Line, NOTE, PLAIN, Page, WIDTH, elide, list, wrap,
};
use super::{RenderOptions, diff};
use crate::grade::report::{NotRun, Report, TestFailure, TestReport};
use crate::model::judgement::{Answer, Counterexample, FailedCase, Output};
use crate::model::text::shorten;
use crate::model::verdict::Verdict;

const MAX_CASES_PER_FUNCTION: usize = 2;
const MAX_MISSING_FUNCTIONS: usize = 3;
const MAX_PASSING_OUTPUTS: usize = 3;
const MAX_OUTPUT_LINES: usize = 11;
const MAX_CALL_LINES: usize = 7;
/// An answer that a checker rejected is cut short, because the checker's reason says more.
const MAX_ANSWER_LINES: usize = 3;

/// Adds the failures to `page`, and returns whether any was left out.
pub fn show(
    page: &mut Page,
    report: &Report,
    functions: &[FunctionResults],
    options: RenderOptions,
) -> bool {
    passing_output(page, report, options);
    for error in &report.harmless_errors {
        page.gap();
        page.line(Line::of(NOTE.bold(), "! This doesn't compile. By itself that costs no points"));
        message(page, error);
    }
    not_run(page, functions);

    let mut shown: Vec<&FailedCase> = Vec::new();
    let mut left_out = false;
    let (first, waiting): (Vec<_>, Vec<_>) =
        functions.iter().partition(|function| function.waits_for(functions).is_empty());
    for function in first.into_iter().chain(waiting).filter(|function| !function.is_unwritten()) {
        // A callee's visible failure explains its caller's. If the callee fails only secret tests,
        // the caller's failures are the student's only clue, so they are shown.
        let callees = function.waits_for(functions);
        let is_explained =
            callees.iter().any(|callee| callee.failures().any(|test| test.failure.is_some()));
        let mut cases_left = MAX_CASES_PER_FUNCTION;
        for (test, case) in function.failed_cases() {
            let is_repeat = case.location.is_some()
                && shown.iter().any(|other| other.location == case.location);
            let is_own_panic = test.verdict == Verdict::Panicked;
            if options.is_exhaustive
                || cases_left > 0 && !is_repeat && (!is_explained || is_own_panic)
            {
                // One endless loop or crash fails every test in the same way, so only wrong answers
                // are worth a second case.
                cases_left = if test.verdict == Verdict::WrongAnswer {
                    cases_left.saturating_sub(1)
                } else {
                    0
                };
                heading(page, &test.function, test.verdict, &format!("  (test {})", test.name));
                case_fields(page, test.verdict, case);
                shown.push(case);
            } else {
                left_out = true;
            }
        }
        if let Some(Counterexample { verdict, case }) = function.counterexample() {
            let has_counterexample = |callee: &&FunctionResults| callee.counterexample().is_some();
            if options.is_exhaustive || !is_explained && !callees.iter().any(has_counterexample) {
                heading(page, function.name(), *verdict, "  (a case like the secret ones)");
                case_fields(page, *verdict, case);
            } else {
                left_out = true;
            }
        }
    }
    left_out
}

/// Returns all the details that the reader may see of one test, for formats that list every test.
pub fn of_test(test: &TestReport) -> String {
    let mut page = Page::new(Colour::Off);
    match &test.failure {
        Some(TestFailure::Case(case)) => case_fields(&mut page, test.verdict, case),
        Some(TestFailure::NotRun(fault)) => message(&mut page, &fault.message),
        None => output(&mut page, &test.output),
    }
    if let Some(Counterexample { verdict, case }) = &test.counterexample {
        let text = format!("It also fails this case, which is in no test: {}", words(*verdict));
        page.line(Line::of(PLAIN, text));
        case_fields(&mut page, *verdict, case);
    }
    page.finish()
}

fn heading(page: &mut Page, what: &str, verdict: Verdict, aside: &str) {
    page.gap();
    let subject = Line::of(BAD.bold(), "✗ ").and(BOLD, format!("{what}: "));
    page.line(subject.and(BAD.bold(), words(verdict)).and(DIM, aside));
}

fn case_fields(page: &mut Page, verdict: Verdict, case: &FailedCase) {
    page.field("call", elide(wrap(PLAIN, &case.call, FIELD_WIDTH), MAX_CALL_LINES));
    let line = |text: String| [Line::of(PLAIN, shorten(&text, FIELD_WIDTH - 1))];
    match (&case.expected, &case.actual) {
        (Some(expected), Some(Answer::Whole(actual))) => {
            diff::show(page, expected, actual, case.surplus.as_ref())
        }
        (None, Some(actual)) => page.field(
            "actual",
            elide(wrap(PLAIN, &actual.to_string(), FIELD_WIDTH), MAX_ANSWER_LINES),
        ),
        (Some(expected), actual) if verdict != Verdict::Printed => {
            page.field("expected", line(expected.to_string()));
            page.field("actual", actual.iter().flat_map(|actual| line(actual.to_string())));
        }
        _ => {}
    }
    if let Some(message) = &case.message {
        let is_panic = matches!(verdict, Verdict::Panicked | Verdict::NotImplemented);
        let label = if is_panic { "panic" } else { "problem" };
        page.field(label, elide(wrap(BAD, message, FIELD_WIDTH), MAX_OUTPUT_LINES));
    }
    if let Some(location) = &case.location {
        page.field("at", [Line::of(BOLD, location.to_string()), Line::of(PLAIN, &location.code)]);
    }
    output(page, &case.output);
    for note in &case.notes {
        page.field("note", wrap(NOTE, note, FIELD_WIDTH));
    }
    if let Some(hint) = &case.hint {
        page.field("hint", wrap(NOTE, hint.trim(), FIELD_WIDTH));
    }
}

/// Shows each mistake that kept tests from running once, with the functions that it affects.
fn not_run(page: &mut Page, functions: &[FunctionResults]) {
    let mut faults: Vec<(&TestReport, &NotRun)> = Vec::new();
    for test in functions.iter().filter_map(|function| function.tests.first()) {
        if let Some(TestFailure::NotRun(fault)) = &test.failure {
            faults.push((test, fault));
        }
    }
    faults.sort_by_key(|(_, fault)| fault.through.is_some());
    // The overview lists all missing functions. Many mean that the file is wrong or barely begun.
    let mut missing = 0;
    faults.retain(|(test, _)| {
        missing += usize::from(test.verdict == Verdict::Missing);
        test.verdict != Verdict::Missing || missing <= MAX_MISSING_FUNCTIONS
    });
    let mut shown_parts: Vec<&str> = Vec::new();
    for (test, fault) in &faults {
        if fault.message.split("\n\n").all(|part| shown_parts.contains(&part)) {
            continue;
        }
        shown_parts.extend(fault.message.split("\n\n"));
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

/// Adds `message` with the grader's sentences wrapped. Compiler output and code keep their shape.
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

fn passing_output(page: &mut Page, report: &Report, options: RenderOptions) {
    let has_printed = |output: &Output| !output.stderr.is_empty() || !output.stdout.is_empty();
    let printing: Vec<_> = report.tests.iter().filter(|test| has_printed(&test.output)).collect();
    let max_shown = if options.is_exhaustive { printing.len() } else { MAX_PASSING_OUTPUTS };
    for test in printing.iter().take(max_shown) {
        page.gap();
        let title = Line::of(BOLD, format!("· {}: passed, and printed", test.function));
        page.line(title.and(DIM, format!("  (test {})", test.name)));
        output(page, &test.output);
    }
    if printing.len() > max_shown {
        page.gap();
        let more = printing.len() - max_shown;
        let text = format!("· {more} more passed and printed; --only FUNCTION shows what");
        page.line(Line::of(DIM, text));
    }
}

/// Shows what the submission printed behind a bar, so that it can't pass for the grader's words.
fn output(page: &mut Page, output: &Output) {
    for (label, text) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
        let lines =
            text.lines().map(|line| Line::of(DIM, "│ ").and(PLAIN, shorten(line, 2 * WIDTH)));
        page.field(label, elide(lines.collect(), MAX_OUTPUT_LINES));
    }
}
