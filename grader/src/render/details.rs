//! Writes the upper part of the human report, which shows each failure that is worth reading now.

use std::collections::HashSet;

use super::function_results::{FunctionResults, words};
use super::page::{
    BAD, BOLD, Colour, DIM, FIELD_WIDTH, Line, NOTE, PLAIN, Page, WIDTH, elide, list, wrap,
};
use super::{RenderOptions, diff};
use crate::grade::report::{NotRun, Report, TestFailure, TestReport};
use crate::model::judgement::{Answer, Counterexample, FailedCase, FailedRun, FailedTest, Output};
use crate::model::text::shorten;
use crate::model::verdict::Verdict;

const MAX_CASES_PER_FUNCTION: usize = 2;
const MAX_MISSING_FUNCTIONS: usize = 3;
const MAX_FAULTS: usize = 6;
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
        let text = if report.has_groups {
            "! This was left out. That costs only the tests that need it"
        } else {
            "! This doesn't compile. By itself that costs no points"
        };
        page.line(Line::of(NOTE.bold(), text));
        message(page, error);
    }
    let mut left_out = not_run(page, functions, report.has_groups && !options.is_exhaustive);

    let mut shown: Vec<&FailedCase> = Vec::new();
    let (first, waiting): (Vec<_>, Vec<_>) =
        functions.iter().partition(|function| function.waits_for(functions).is_empty());
    for function in first.into_iter().chain(waiting).filter(|function| !function.is_unwritten()) {
        // A callee's visible failure explains its caller's. If the callee fails only secret tests,
        // the caller's failures are the student's only clue, so they are shown.
        let callees = function.waits_for(functions);
        let is_explained =
            callees.iter().any(|callee| callee.failures().any(|test| test.failure.is_some()));
        let mut cases_left = MAX_CASES_PER_FUNCTION;
        let is_to_do = |test: &TestReport| {
            test.group.is_some()
                && !options.is_exhaustive
                && test.verdict == Verdict::NotImplemented
        };
        for (test, case) in function.failed_cases().into_iter().filter(|(test, _)| !is_to_do(test))
        {
            let is_repeat = case.location.is_some()
                && shown.iter().any(|other| other.location == case.location);
            let is_own_panic = test.verdict == Verdict::Panicked;
            if options.is_exhaustive
                || cases_left > 0 && !is_repeat && (!is_explained || is_own_panic)
            {
                // One endless loop or crash fails every test in the same way, so only wrong answers
                // are worth a second case.
                cases_left = if test.verdict == Verdict::WrongAnswer
                    || test.group.is_some() && test.verdict == Verdict::Panicked
                {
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
    if !test.withheld_for.is_empty() {
        page.paragraph(
            PLAIN,
            &format!("It earns nothing until every test of {} passes.", list(&test.withheld_for)),
        );
    }
    if !test.helped_by.is_empty() {
        let text = format!(
            "It earns follow-through marks, since it passes with a right {}.",
            list(&test.helped_by)
        );
        page.paragraph(PLAIN, &text);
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
    match (&case.test, &case.run) {
        (Some(test), _) => test_fields(page, verdict, case, test),
        (_, Some(run)) => run_fields(page, verdict, case, run),
        _ => call_fields(page, verdict, case),
    }
    output(page, &case.output);
    for note in &case.notes {
        page.field("note", wrap(NOTE, note, FIELD_WIDTH));
    }
    if let Some(hint) = &case.hint {
        page.field("hint", wrap(NOTE, hint.trim(), FIELD_WIDTH));
    }
    page.field("repeat", case.command.iter().map(|command| Line::of(PLAIN, command)));
}

fn test_fields(page: &mut Page, verdict: Verdict, case: &FailedCase, test: &FailedTest) {
    if let Some(location) = &case.location {
        let code = elide(wrap(PLAIN, &location.code, FIELD_WIDTH), MAX_CALL_LINES);
        page.field("at", [Line::of(BOLD, location.to_string())].into_iter().chain(code));
    }
    // The line above shows the assertion, so only its own words are worth repeating.
    let words = case.message.as_deref().map(|it| {
        it.strip_prefix("assertion `left == right` failed")
            .map_or(it, |it| it.trim_start_matches(": "))
    });
    problem(page, verdict, words);
    if let Some((left, right)) = test.left.as_ref().zip(test.right.as_ref()) {
        diff::show_sides(page, left, right);
    }
}

fn run_fields(page: &mut Page, verdict: Verdict, case: &FailedCase, run: &FailedRun) {
    page.field("run", elide(wrap(PLAIN, &case.call, FIELD_WIDTH), MAX_CALL_LINES));
    page.field("stdin", behind_bar(&run.stdin));
    for (name, text) in &run.files {
        page.field("file", [Line::of(PLAIN, name)].into_iter().chain(behind_bar(text)));
    }
    problem(page, verdict, case.message.as_deref());
    if let Some(location) = &case.location {
        page.field("at", [Line::of(BOLD, location.to_string()), Line::of(PLAIN, &location.code)]);
    }
    run.difference.iter().for_each(|difference| diff::show_output(page, difference));
}

fn problem(page: &mut Page, verdict: Verdict, message: Option<&str>) {
    let is_panic = matches!(verdict, Verdict::Panicked | Verdict::NotImplemented);
    let lines = wrap(BAD, message.unwrap_or_default(), FIELD_WIDTH);
    page.field(if is_panic { "panic" } else { "problem" }, elide(lines, MAX_OUTPUT_LINES));
}

fn call_fields(page: &mut Page, verdict: Verdict, case: &FailedCase) {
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
    problem(page, verdict, case.message.as_deref());
    if let Some(location) = &case.location {
        page.field("at", [Line::of(BOLD, location.to_string()), Line::of(PLAIN, &location.code)]);
    }
}

/// Shows each mistake that kept tests from running once, with the functions that it affects. If
/// the list `may_be_cut`, this returns whether it was.
fn not_run(page: &mut Page, functions: &[FunctionResults], may_be_cut: bool) -> bool {
    let mut faults: Vec<(&TestReport, &NotRun)> = Vec::new();
    // A function's tests all have the same fault, but each of a package's tests may have its own.
    for test in functions
        .iter()
        .flat_map(|it| it.tests.iter().take(if it.is_group() { usize::MAX } else { 1 }))
    {
        if let Some(TestFailure::NotRun(fault)) = &test.failure {
            faults.push((test, fault));
        }
    }
    faults.sort_by_key(|(_, fault)| fault.through.is_some());
    // The overview lists all missing functions. Many mean that the file is wrong or barely begun.
    let mut missing = 0;
    faults.retain(|(test, _)| {
        missing += usize::from(test.verdict == Verdict::Missing);
        test.group.is_some() || test.verdict != Verdict::Missing || missing <= MAX_MISSING_FUNCTIONS
    });
    let (mut shown_parts, mut headlines) = (Vec::<&str>::new(), HashSet::new());
    let mut is_cut = false;
    for (test, fault) in &faults {
        if fault.message.split("\n\n").all(|part| shown_parts.contains(&part)) {
            continue;
        }
        // One wrong signature gives the same error at each of its calls.
        if may_be_cut
            && (headlines.len() == MAX_FAULTS
                || !headlines.insert((&fault.through, fault.message.lines().next())))
        {
            is_cut = true;
            continue;
        }
        shown_parts.extend(fault.message.split("\n\n"));
        let sharing =
            faults.iter().filter(|(_, other)| *other == *fault).map(|(test, _)| &test.function);
        let mut sharing: Vec<_> = sharing.collect();
        sharing.dedup();
        let what = match &fault.through {
            Some(helper) => helper.clone(),
            None if sharing.len() > 3 => format!(
                "{} {}s",
                sharing.len(),
                test.group.as_ref().map_or("function", |_| "group")
            ),
            None => list(&sharing),
        };
        heading(page, &what, test.verdict, "");
        message(page, &fault.message);
    }
    is_cut
}

/// Adds `message` with the grader's sentences wrapped. Compiler output and code keep their shape.
fn message(page: &mut Page, message: &str) {
    for line in message.lines() {
        let lines = match line {
            _ if ["error", "warning", "Diff in "].iter().any(|it| line.starts_with(it)) => {
                vec![Line::of(BOLD, line)]
            }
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
        let text = format!(
            "· {more} more passed and printed; --only {} shows what",
            if report.has_groups { "NAME" } else { "FUNCTION" }
        );
        page.line(Line::of(DIM, text));
    }
}

fn output(page: &mut Page, output: &Output) {
    page.field("stdout", behind_bar(&output.stdout));
    page.field("stderr", behind_bar(&output.stderr));
}

/// Puts a bar before each line, so that a program's text can't pass for the grader's words.
fn behind_bar(text: &str) -> Vec<Line> {
    let lines = text.lines().map(|line| Line::of(DIM, "│ ").and(PLAIN, shorten(line, 2 * WIDTH)));
    elide(lines.collect(), MAX_OUTPUT_LINES)
}
