//! The results that Gradescope, Autolab and PrairieLearn read.

use serde_json::{Value, json};

use super::page::{Colour, escape};
use super::standing::words;
use super::{Format, Look, details, human};
use crate::assignment::Visibility;
use crate::judge::Verdict;
use crate::report::{Report, TestReport};
use crate::text::shorten;
use crate::units::Points;

/// PrairieLearn fails a job whose results pass 1 MiB, and Autolab cuts its output there.
/// An escaped character can take six bytes.
const MOST_CHARS: usize = 150_000;

fn output(test: &TestReport, report: &Report) -> String {
    let text = format!("{}\n{}", words(test.verdict), details::of_test(test));
    shorten(text.trim_end(), MOST_CHARS / report.tests.len())
}

fn most(test: &TestReport) -> Points {
    if test.extra_credit { Points::ZERO } else { test.max_score }
}

pub fn gradescope(report: &Report) -> Value {
    let test = |test: &TestReport| {
        json!({
            "name": test.name,
            "score": test.score,
            "max_score": most(test),
            "status": if test.verdict == Verdict::Passed { "passed" } else { "failed" },
            "output": output(test, report),
            "output_format": "text",
            "visibility": if test.visibility == Visibility::Secret { "after_published" } else { "visible" },
        })
    };
    // The top level is seen at once, so it says nothing of secret tests. Its default format is HTML.
    json!({
        "score": report.score,
        "output": escape(&report.harmless_errors.join("\n\n")),
        "output_format": "text",
        "extra_data": { "fingerprints": report.fingerprints, "sandbox": report.sandbox },
        "tests": report.tests.iter().map(test).collect::<Value>(),
    })
}

pub fn prairielearn(report: &Report) -> Value {
    let test = |test: &TestReport| json!({ "name": test.name, "description": test.function, "points": test.score, "max_points": most(test), "output": output(test, report) });
    let share = if report.max_score == Points::ZERO {
        1.0
    } else {
        report.score.as_f64() / report.max_score.as_f64()
    };
    json!({ "gradable": true, "score": share.min(1.0), "tests": report.tests.iter().map(test).collect::<Value>() })
}

pub fn autolab(report: &Report, look: Look) -> String {
    let text = human::render(report, Look { colour: Colour::Off, ..look });
    autolab_text(&shorten(&text, MOST_CHARS), &report.assignment, report.score)
}

/// The one problem has the assignment's name. A colon in it would break Autolab's parser.
fn autolab_text(text: &str, assignment: &str, score: Points) -> String {
    format!("{text}\n{}\n", json!({ "scores": { assignment.replace(':', " "): score } }))
}

/// The results for a submission that can't be used, if `format` is a platform's.
pub fn refusal(assignment: &str, why: &str, format: Format) -> Option<String> {
    let why = escape(why);
    match format {
        Format::Gradescope => {
            Some(json!({ "score": 0, "output": why, "output_format": "text" }).to_string())
        }
        Format::Prairielearn => {
            Some(json!({ "gradable": false, "format_errors": [why] }).to_string())
        }
        Format::Autolab => Some(autolab_text(&why, assignment, Points::ZERO)),
        _ => None,
    }
}
