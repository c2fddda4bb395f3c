//! Writes for GitHub Actions: annotations on the student's lines, and a job summary.

use std::fmt::Write;

use super::escaping::Text;
use super::function_results::{FunctionResults, words};
use super::{RenderOptions, details, human};
use crate::grade::report::{Report, TestFailure};
use crate::model::digest::Digest;

pub fn render(report: &Report, options: RenderOptions) -> String {
    let log = human::render(report, options);
    // The runner would obey a workflow command that a submission printed, so commands are off
    // during the log. They resume at a token that the log can't contain: its own digest.
    let token = Digest::of(&[&log]);
    let mut text = format!("::stop-commands::{0}\n{log}::{0}::\n", token.as_str());
    // Each function gets only one annotation, because a step shows only its first ten.
    for function in FunctionResults::all(report) {
        let smallest = function.failed_cases().first().map(|(test, _)| *test);
        let Some(test) = smallest.or(function.failures().next()) else { continue };
        let (file, line) = match &test.failure {
            Some(TestFailure::Case(case)) => {
                case.location.as_ref().map(|it| (&it.file, it.line)).unzip()
            }
            Some(TestFailure::NotRun(fault)) => (fault.file.as_ref(), fault.line),
            None => (None, None),
        };
        let _ = writeln!(
            text,
            "::error file={},line={},title={}::{}",
            escape_property(&file.unwrap_or(&report.submission).replace('\\', "/")),
            line.or(function.report.line).unwrap_or(1),
            escape_property(&format!("{}: {}", test.function, words(test.verdict))),
            escape_data(format!("Test {}\n{}", test.name, details::of_test(test)).trim_end()),
        );
    }
    for notice in &report.remarks() {
        let _ = writeln!(text, "::warning::{}", escape_data(notice));
    }
    text + &format!("::notice title=Score::{}/{}\n", report.score, report.max_score)
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Returns the job summary as Markdown. It holds no code or output of the submission.
pub fn summary(report: &Report) -> String {
    let mut text = format!(
        "## {}: {}/{}\n\n| {} | Points | Result |\n|---|--:|---|\n",
        Text(&report.title),
        report.score,
        report.max_score,
        report.heading_of_groups()
    );
    for function in FunctionResults::all(report) {
        let result = function
            .failures()
            .next()
            .map_or("✓ passed".into(), |test| format!("✗ {}", words(test.verdict)));
        let _ = writeln!(text, "| `{}` | {} | {result} |", function.name(), function.points());
    }
    // In an HTML block on one line, nothing in a file's name is taken for Markdown.
    for notice in &report.remarks() {
        let _ = writeln!(text, "\n<p><b>{}</b></p>", Text(&notice.replace('\n', " ")));
    }
    text
}
