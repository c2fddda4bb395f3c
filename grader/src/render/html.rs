//! Writes a report as a self-contained HTML page, and holds what the grader's pages share.

use std::fmt::Write;

pub use super::escaping::Text;
use super::function_results::words;
use super::page::Colour;
use super::{RenderOptions, human};
use crate::grade::report::Report;
use crate::model::test::Visibility;
use crate::model::verdict::Verdict;

pub const STYLE: &str = include_str!("page.css");

pub fn document(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
        Text(title),
    )
}

pub fn body(report: &Report) -> String {
    format!("<h1>{}</h1>\n{}", Text(&report.title), results(report))
}

/// Returns the report's body without its heading.
pub fn results(report: &Report) -> String {
    let extra = if report.score > report.required_score() { ", with extra credit" } else { "" };
    let options = RenderOptions { colour: Colour::Html, is_exhaustive: true };
    let mut html = format!(
        "<p class=\"figure\">{}<small>/{}{extra}</small></p>\n<pre class=\"report\">{}</pre>\n<h2>Tests</h2>\n\
         <div class=\"scroll\"><table class=\"tests\">\n<tr><th>Test</th><th>{}</th><th>Result</th><th class=\"number\">Points</th></tr>\n",
        report.score,
        report.max_score,
        mark_fields(&human::render(report, options)),
        report.heading_of_groups(),
    );
    for test in &report.tests {
        let is_secret = test.visibility == Visibility::Secret;
        let _ = writeln!(
            html,
            r#"<tr><td>{}{}</td><td><code>{}</code></td><td class="{}">{}</td><td class="number">{}/{}</td></tr>"#,
            Text(&test.name),
            if is_secret { r#" <span class="dim">secret</span>"# } else { "" },
            Text(&test.function),
            if test.verdict == Verdict::Passed { "good" } else { "bad" },
            Text(words(test.verdict)),
            test.score,
            test.max_score,
        );
    }
    let fingerprints = &report.fingerprints;
    let [source, tests] =
        [&fingerprints.source, &fingerprints.tests].map(|key| &key.as_str()[..12]);
    html + &format!(
        "</table></div>\n<footer>Source {source} · tests {tests} · {}</footer>\n",
        Text(&fingerprints.compiler)
    )
}

/// Marks the indented lines, so that on a narrow screen they wrap beside their labels.
fn mark_fields(html: &str) -> String {
    let line = |line: &str| {
        if line.starts_with("  ") {
            format!("<span class=\"field\">{line}</span>")
        } else {
            line.into()
        }
    };
    html.split_inclusive('\n').map(line).collect()
}
