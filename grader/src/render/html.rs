//! A report as a page that needs no other file, and the parts that all our pages share.

use std::fmt::{self, Write};

use anstyle::{Effects, Style};

use super::page::{BAD, Colour, GOOD, LABEL, NOTE, escape};
use super::standing::words;
use super::{Look, human};
use crate::grade::report::Report;
use crate::model::test::Visibility;
use crate::model::verdict::Verdict;

pub const STYLE: &str = include_str!("page.css");

/// Shows as text in HTML and XML, inside an attribute's quotes too.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        escape(self.0).chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            // Not allowed in XML.
            '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}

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

/// The body, without its heading.
pub fn results(report: &Report) -> String {
    let extra = if report.score > report.required_score() { ", with extra credit" } else { "" };
    let mut html = format!(
        "<p class=\"figure\">{}<small>/{}{extra}</small></p>\n<pre class=\"report\">{}</pre>\n<h2>Tests</h2>\n\
         <div class=\"scroll\"><table class=\"tests\">\n<tr><th>Test</th><th>Function</th><th>Result</th><th class=\"number\">Points</th></tr>\n",
        report.score,
        report.max_score,
        lines(&human::render(report, Look { colour: Colour::Html, exhaustive: true })),
    );
    for test in &report.tests {
        let _ = writeln!(
            html,
            r#"<tr><td>{}{}</td><td><code>{}</code></td><td class="{}">{}</td><td class="number">{}/{}</td></tr>"#,
            Text(&test.name),
            if test.visibility == Visibility::Secret {
                r#" <span class="dim">secret</span>"#
            } else {
                ""
            },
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
fn lines(html: &str) -> String {
    let line = |line: &str| {
        if line.starts_with("  ") {
            format!("<span class=\"field\">{line}</span>")
        } else {
            line.into()
        }
    };
    html.split_inclusive('\n').map(line).collect()
}

/// The terminal's styles, as classes.
pub(super) fn span(style: Style, text: &str) -> String {
    let colours = [(GOOD, "good"), (BAD, "bad"), (NOTE, "note"), (LABEL, "label")];
    let effects =
        [(Effects::BOLD, "bold"), (Effects::DIMMED, "dim"), (Effects::UNDERLINE, "differs")];
    let colour = colours
        .into_iter()
        .filter(|(it, _)| it.get_fg_color() == style.get_fg_color())
        .map(|(_, class)| class);
    let classes: Vec<_> = colour
        .chain(
            effects
                .into_iter()
                .filter(|(it, _)| style.get_effects().contains(*it))
                .map(|(_, class)| class),
        )
        .collect();
    if classes.is_empty() || text.is_empty() {
        Text(text).to_string()
    } else {
        format!("<span class=\"{}\">{}</span>", classes.join(" "), Text(text))
    }
}
