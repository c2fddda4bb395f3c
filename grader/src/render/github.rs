//! GitHub Actions: annotations on the student's lines, and a job summary.

use std::fmt::Write;

use super::html::Text;
use super::standing::{Standing, words};
use super::{Look, details, human};
use crate::grade::report::{Report, TestFailure};
use crate::model::digest::Digest;

pub fn render(report: &Report, look: Look) -> String {
    let log = human::render(report, look);
    // The runner would obey a command in what a submission printed. No text can hold its own digest.
    let token = Digest::of(&[&log]);
    let mut text = format!("::stop-commands::{0}\n{log}::{0}::\n", token.as_str());
    // One for each function, since a step shows only its first ten.
    for standing in Standing::all(report) {
        let smallest = standing.failed_cases().first().map(|(test, _)| *test);
        let Some(test) = smallest.or(standing.failures().next()) else { continue };
        let line = match &test.failure {
            Some(TestFailure::Case(case)) => case.location.as_ref().map(|location| location.line),
            Some(TestFailure::NotRun(fault)) => fault.line,
            None => None,
        };
        let _ = writeln!(
            text,
            "::error file={},line={},title={}::{}",
            property(&report.submission.replace('\\', "/")),
            line.or(standing.function.line).unwrap_or(1),
            property(&format!("{}: {}", test.function, words(test.verdict))),
            data(format!("Test {}\n{}", test.name, details::of_test(test)).trim_end()),
        );
    }
    for notice in &report.notices {
        let _ = writeln!(text, "::warning::{}", data(notice));
    }
    text + &format!("::notice title=Score::{}/{}\n", report.score, report.max_score)
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Markdown. Nothing in it comes from the submission.
pub fn summary(report: &Report) -> String {
    let mut text = format!(
        "## {}: {}/{}\n\n| Function | Points | Result |\n|---|--:|---|\n",
        Text(&report.title),
        report.score,
        report.max_score
    );
    for standing in Standing::all(report) {
        let result = standing
            .failures()
            .next()
            .map_or("✓ passed".into(), |test| format!("✗ {}", words(test.verdict)));
        let _ = writeln!(text, "| `{}` | {} | {result} |", standing.name(), standing.points());
    }
    // In an HTML block on one line, nothing in a file's name is taken for Markdown.
    for notice in &report.notices {
        let _ = writeln!(text, "\n<p><b>{}</b></p>", Text(&notice.replace('\n', " ")));
    }
    text
}
