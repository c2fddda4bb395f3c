//! Writes what is known of a grading that hasn't ended.

use std::collections::BTreeSet;

use super::function_results::{FunctionResults, words};
use super::page::{BAD, BOLD, Colour, DIM, Line, NOTE, Page, WIDTH, list};
use super::{RenderOptions, details, human};
use crate::grade::report::{Report, TestFailure, TestReport, failing_groups};
use crate::model::text::shorten;
use crate::model::verdict::Verdict;

/// Returns one line on a failed test. A `todo!()` is no news to the student, and gets none.
pub fn failure_line(test: &TestReport, colour: Colour) -> Option<String> {
    let subject = match test.failure.as_ref().filter(|_| test.verdict != Verdict::NotImplemented)? {
        TestFailure::Case(case) => shorten(&case.call, WIDTH / 2),
        TestFailure::NotRun(_) => String::new(),
    };
    let (mut page, heading) = (Page::new(colour), format!("{}: ", test.function));
    let line = Line::of(BAD.bold(), "✗ ").and(BOLD, heading).and(BAD.bold(), words(test.verdict));
    page.line(line.and(DIM, format!("  {subject}")));
    Some(page.finish())
}

/// Returns the failures among the finished tests, and no score. The groups `running` were cut off.
pub fn interrupted(
    mut report: Report,
    running: &BTreeSet<String>,
    options: RenderOptions,
) -> String {
    let (total, is_unfinished) =
        (report.tests.len(), |it: &TestReport| it.verdict == Verdict::Unfinished);
    let failing = failing_groups(&report.tests);
    // A function that hasn't failed yet can't be said to pass.
    report.functions.retain(|function| {
        let mut own = report.tests.iter().filter(|it| it.function == function.name);
        failing.contains(&*function.name) || !own.any(is_unfinished)
    });
    report.tests.retain(|it| !is_unfinished(it));
    let (mut page, functions) = (Page::new(options.colour), FunctionResults::all(&report));
    details::show(&mut page, &report, &functions, options);
    page.gap();
    human::overview(&mut page, &functions);
    page.gap();
    let text =
        format!("Stopped after {} of {total} tests, so there is no score.", report.tests.len());
    page.paragraph(NOTE.bold(), &text);
    if !running.is_empty() {
        let names = Vec::from_iter(running.iter().map(|name| format!("`{name}`")));
        page.paragraph(NOTE, &format!("A test of {} was still running.", list(&names)));
    }
    page.finish()
}
