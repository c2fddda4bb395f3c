//! Writes the results that Gradescope, Autolab and PrairieLearn read.

use serde_json::{Value, json};

use super::escaping::escape;
use super::function_results::words;
use super::page::Colour;
use super::{Format, RenderOptions, details, human};
use crate::grade::report::{Report, TestReport};
use crate::model::test::Visibility;
use crate::model::text::shorten;
use crate::model::units::Points;
use crate::model::verdict::Verdict;

/// PrairieLearn fails a job whose results pass 1 MiB, and Autolab cuts its output there.
/// An escaped character can take six bytes.
const MAX_CHARS: usize = 150_000;

fn output(test: &TestReport, report: &Report) -> String {
    let text = format!("{}\n{}", words(test.verdict), details::of_test(test));
    shorten(text.trim_end(), MAX_CHARS / report.tests.len())
}

fn required_points(test: &TestReport) -> Points {
    if test.extra_credit { Points::ZERO } else { test.max_score }
}

pub fn gradescope(report: &Report) -> Value {
    let test = |test: &TestReport| {
        json!({
            "name": test.name,
            "score": test.score,
            "max_score": required_points(test),
            "status": if test.verdict == Verdict::Passed { "passed" } else { "failed" },
            "output": output(test, report),
            "output_format": "text",
            "visibility": if test.visibility == Visibility::Secret || test.put_off { "after_published" } else { "visible" },
        })
    };
    // Students see the top-level output at once, so it says nothing of secret tests. Gradescope
    // would read it as HTML by default.
    json!({
        "score": report.score,
        "output": escape(&[&report.gates_of_public_tests()[..], &report.notices, &report.harmless_errors].concat().join("\n\n")),
        "output_format": "text",
        "extra_data": { "fingerprints": report.fingerprints, "sandbox": report.sandbox },
        "tests": report.tests.iter().map(test).collect::<Value>(),
    })
}

pub fn prairielearn(report: &Report) -> Value {
    let test = |test: &TestReport| json!({ "name": test.name, "description": test.function, "points": test.score, "max_points": required_points(test), "output": output(test, report) });
    let share = if report.max_score == Points::ZERO {
        1.0
    } else {
        report.score.as_f64() / report.max_score.as_f64()
    };
    let mut results = json!({ "gradable": true, "score": share.min(1.0), "tests": report.tests.iter().map(test).collect::<Value>() });
    if !report.remarks().is_empty() {
        results["message"] = escape(&report.remarks().join("\n\n")).into();
    }
    results
}

pub fn autolab(report: &Report, options: RenderOptions) -> String {
    let whole = human::render(report, RenderOptions { colour: Colour::Off, ..options });
    let mut text = shorten(&whole, MAX_CHARS);
    // The notices are near the end of the report, so they are added again if it was cut short.
    if text != whole {
        text.extend(report.notices.iter().map(|notice| format!("\n{}", escape(notice))));
    }
    autolab_text(&text, &report.assignment, report.score)
}

/// Appends the line of scores. It has one "problem", as Autolab calls a graded part, named after
/// the assignment. A colon in that name would break Autolab's parser.
fn autolab_text(text: &str, assignment: &str, score: Points) -> String {
    format!("{text}\n{}\n", json!({ "scores": { assignment.replace(':', " "): score } }))
}

/// Returns the results that stand if time runs out before compiling begins. That can't be the
/// student's fault, so they hold no score.
pub fn stopped_while_starting(format: Format) -> String {
    let why = "The grader was stopped before it could begin, through no fault of yours. \
               This is no score. Please tell the course staff.";
    match format {
        Format::Gradescope => json!({ "output": why, "output_format": "text" }).to_string(),
        Format::Prairielearn => json!({ "gradable": false, "format_errors": [why] }).to_string(),
        _ => format!("{why}\n"),
    }
}

/// Returns the results that stand if time runs out before the first test begins.
pub fn stopped_while_compiling(assignment: &str, format: Format) -> String {
    let why = "Your file had not finished compiling in time, so no test ran. \
               If it compiles quickly for you, please tell the course staff.";
    refusal(assignment, why, format).unwrap_or_default()
}

/// Returns the results for a submission that can't be used, if `format` is a platform's.
pub fn refusal(assignment: &str, why: &str, format: Format) -> Option<String> {
    let why = escape(why);
    Some(match format {
        Format::Gradescope => {
            json!({ "score": 0, "output": why, "output_format": "text" }).to_string()
        }
        Format::Prairielearn => json!({ "gradable": false, "format_errors": [why] }).to_string(),
        Format::Autolab => autolab_text(&why, assignment, Points::ZERO),
        _ => return None,
    })
}
