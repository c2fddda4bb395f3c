//! Renders `index.html`, the overview of a class. The page shows nothing of a secret case.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::record::Record;
use super::row::{Row, Status, TestColumn};
use super::{notes, tables};
use crate::assignment::ManualMark;
use crate::model::text::{count, percent_encoded};
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::render::html::{Text, document};
use crate::render::words;

const BINS: usize = 10;
const MAX_WRONG_ANSWERS: usize = 10;
/// A table shows this many rows, and folds the rest away.
const FIRST_ROWS: usize = 10;

pub const SCRIPT: &str = include_str!("sort.js");

pub type PageUrl<'a> = &'a dyn Fn(&Row) -> String;

/// Renders the part of the page between the heading and the footer.
pub fn body(record: &Record, address: PageUrl) -> String {
    let mut scores: Vec<_> = record.rows.iter().filter_map(Row::final_score).collect();
    scores.sort();
    let graded = record.rows.iter().filter(|row| row.score.is_some()).count();
    let warning = |text: &String| format!("<p class=\"notice\">Warning: {}.</p>\n", Text(text));
    [
        record.all_warnings().iter().map(warning).collect(),
        figures(record, graded, &scores),
        histogram(&scores, record.basis.max_score),
        marks(record, graded),
        attention(record, address),
        wrong_answers(record, address),
        pass_rates(record, graded),
        students(record, address),
    ]
    .concat()
}

pub fn page(record: &Record) -> String {
    let basis = &record.basis;
    let shard = record.shard.map(|shard| format!(" · shard {} of {}", shard.number, shard.of));
    let html = format!(
        "<h1>{}</h1>\n{}<footer>Tests {} · {} · submissions were {}{}</footer>\n<script>\n{SCRIPT}</script>\n",
        Text(&basis.title),
        body(record, &|row| format!("reports/{}.html", percent_encoded(&row.file_name))),
        &basis.tests_fingerprint.as_str()[..12],
        Text(&basis.compiler),
        if basis.is_confined { "confined" } else { "NOT confined" },
        shard.unwrap_or_default(),
    );
    document(&basis.title, &html)
}

fn figures(record: &Record, graded: usize, scores: &[Points]) -> String {
    let max_score = record.basis.max_score;
    let figure = |label: &str, value: String, small: String| {
        format!("<div><p class=\"figure\">{value}<small>{small}</small></p>{label}</div>")
    };
    let mut figures = vec![figure("graded", graded.to_string(), format!("/{}", record.rows.len()))];
    if graded > scores.len() {
        figures.push(figure("unmarked", (graded - scores.len()).to_string(), String::new()));
    }
    if !scores.is_empty() {
        let mean = scores.iter().map(|score| score.as_f64()).sum::<f64>() / scores.len() as f64;
        let median =
            (scores[(scores.len() - 1) / 2].as_f64() + scores[scores.len() / 2].as_f64()) / 2.0;
        let median = Points::nearest(median);
        figures.push(figure("median", median.to_string(), format!("/{max_score}")));
        figures.push(figure("mean", format!("{mean:.1}"), format!("/{max_score}")));
        let with_full_marks = scores.iter().filter(|score| **score >= max_score).count();
        figures.push(figure("with full marks", with_full_marks.to_string(), String::new()));
    }
    format!("<div class=\"figures\">{}</div>\n", figures.concat())
}

fn histogram(scores: &[Points], max_score: Points) -> String {
    let mut bins = [0_usize; BINS];
    for score in scores {
        bins[((score.as_f64() * BINS as f64 / max_score.as_f64() + 1e-9) as usize)
            .min(BINS - 1)] += 1;
    }
    let tallest = bins.iter().copied().max().unwrap_or(0).max(1);
    let bar = |(index, students): (usize, &usize)| {
        let from = Points::nearest(max_score.as_f64() * index as f64 / BINS as f64);
        let height = 130 * students / tallest;
        format!("<div>{students}<i style=\"height:{height}px\"></i>{from}+</div>")
    };
    let bars: String = bins.iter().enumerate().map(bar).collect();
    format!("<h2>Scores</h2>\n<div class=\"histogram\" id=\"histogram\">{bars}</div>\n")
}

/// Renders a table of the manual marks, with how many students have each and their mean.
fn marks(record: &Record, graded: usize) -> String {
    let line = |(index, mark): (usize, &ManualMark)| {
        let rows = record.rows.iter().filter(|row| row.score.is_some());
        let given: Vec<_> = rows.filter_map(|row| *row.marks.get(index)?).collect();
        let mean = match given.len() {
            0 => String::new(),
            count => {
                let sum: Points = given.iter().copied().sum();
                format!("{:.1}/{}", sum.as_f64() / count as f64, mark.points)
            }
        };
        format!(
            "<tr><td>{}</td><td>{}</td><td class=\"number\">{}/{graded}</td><td class=\"number\">{mean}</td></tr>\n",
            Text(&mark.name),
            if mark.counts { "yes" } else { "no" },
            given.len(),
        )
    };
    let rows: Vec<_> = record.basis.manual.iter().enumerate().map(line).collect();
    if rows.is_empty() {
        return String::new();
    }
    let head = "<th>Mark</th><th>In the score</th><th class=\"number\">Given</th><th class=\"number\">Mean</th>";
    format!("<h2>Marks</h2>\n{}", table("manual-marks", head, &rows))
}

fn link(row: &Row, address: PageUrl) -> String {
    format!("<a href=\"{}\">{}</a>", Text(&address(row)), Text(&row.student))
}

fn table(id: &str, head: &str, rows: &[String]) -> String {
    let part = |rows: &[String]| {
        format!("<div class=\"scroll\"><table>\n<tr>{head}</tr>\n{}</table></div>\n", rows.concat())
    };
    let (first, rest) = rows.split_at(rows.len().min(FIRST_ROWS));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!("<details><summary>{} more</summary>\n{}</details>\n", rest.len(), part(rest))
    };
    if rows.is_empty() {
        "<p class=\"dim\">None.</p>\n".into()
    } else {
        format!("<div id=\"{id}\">{}{more}</div>\n", part(first))
    }
}

fn attention(record: &Record, address: PageUrl) -> String {
    // A note that every graded row has is shown once as a warning, and not for each student.
    let is_shared = |note: &&str| {
        let mut graded = record.rows.iter().filter(|row| row.score.is_some());
        [notes::NO_TIME, notes::NO_DUE].contains(note) && graded.all(|row| row.has_note(note))
    };
    let mut doubts = [&notes::ABOUT_PEOPLE[..], &notes::ABOUT_LATENESS].concat();
    doubts.retain(|note| !is_shared(note));
    let reason = |row: &Row| {
        let first_of = |verdicts: &[Verdict]| {
            verdicts.iter().copied().find(|it| row.results.verdicts.contains(it))
        };
        // One mistake of these kinds costs a whole function, so it is flagged whatever the score.
        let fatal =
            first_of(&[Verdict::CompileError, Verdict::WrongSignature, Verdict::RuleBroken]);
        let fault = fatal.or(first_of(&[Verdict::Missing, Verdict::Printed]));
        let fault = fault.map(|it| format!("; a function: {}", words(it))).unwrap_or_default();
        match (row.status, row.score) {
            (Status::NoSubmission, _) => {
                Some((2, [&["no submission".into()], &row.notes[..]].concat().join("; ")))
            }
            (Status::Waiting, _) => None,
            (status, None) => {
                Some((0, format!("{}: {}", status.name().replace('_', " "), row.notes.join("; "))))
            }
            _ if doubts.iter().any(|note| row.has_note(note)) => {
                Some((1, row.notes.join("; ") + &fault))
            }
            (Status::Unmarked, _) => fatal.map(|_| (3, format!("unmarked{fault}"))),
            (_, Some(score))
                if fatal.is_some() || score.as_f64() * 2.0 < record.basis.max_score.as_f64() =>
            {
                Some((3, format!("scored {score}{fault}")))
            }
            _ => None,
        }
    };
    let mut flagged: Vec<_> =
        record.rows.iter().filter_map(|row| Some((reason(row)?, row))).collect();
    flagged.sort_by_key(|((urgency, _), row)| (*urgency, row.score));
    let line = |((_, why), row): &((u8, String), &Row)| {
        let (link, name, why) = (link(row, address), Text(&row.name), Text(why));
        format!("<tr><td>{link}</td><td>{name}</td><td>{why}</td></tr>\n")
    };
    let rows: Vec<_> = flagged.iter().map(line).collect();
    let table = table("attention", "<th>Student</th><th>Name</th><th>Why</th>", &rows);
    format!("<h2>Needs attention</h2>\n{table}")
}

fn wrong_answers(record: &Record, address: PageUrl) -> String {
    let mut groups: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
    for row in &record.rows {
        for answer in &row.results.wrong_answers {
            groups.entry(answer).or_default().push(row);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(answer, rows)| (std::cmp::Reverse(rows.len()), answer.call.len()));
    let mut rows = Vec::new();
    for (answer, students) in groups.iter().take(MAX_WRONG_ANSWERS) {
        let (call, expected, actual) =
            (Text(&answer.call), Text(&answer.expected), Text(&answer.actual));
        rows.push(format!(
            "<tr><td class=\"number\">{}</td><td><code>{call}</code></td><td><code class=\"good\">{expected}</code></td><td><code class=\"bad\">{actual}</code></td><td>{}</td></tr>\n",
            students.len(),
            link(students[0], address),
        ));
    }
    let head = "<th class=\"number\">Students</th><th>Call</th><th>Expected</th><th>They returned</th><th>Example</th>";
    let table = table("wrong-answers", head, &rows);
    format!("<h2>Common wrong answers in public tests</h2>\n{table}")
}

fn pass_rates(record: &Record, graded: usize) -> String {
    let passes = |index: usize| {
        let has_passed = |row: &&Row| row.results.verdicts.get(index) == Some(&Verdict::Passed);
        record.rows.iter().filter(has_passed).count()
    };
    let mut tests: Vec<_> =
        record.basis.tests.iter().enumerate().map(|(index, test)| (passes(index), test)).collect();
    tests.sort_by_key(|(passes, _)| *passes);
    let line = |(passes, test): &(usize, &TestColumn)| {
        let percent = 100 * passes / graded.max(1);
        let secret = if test.is_secret { " <span class=\"dim\">secret</span>" } else { "" };
        format!(
            "<tr><td>{}{secret}</td><td class=\"rate\"><div><i style=\"width:{percent}%\"></i></div></td><td class=\"number\">{percent}%</td></tr>\n",
            Text(&test.name)
        )
    };
    let rows: Vec<_> = tests.iter().map(line).collect();
    let table = table("tests", "<th>Test</th><th></th><th class=\"number\">Passed</th>", &rows);
    format!("<h2>Tests, hardest first</h2>\n{table}")
}

fn students(record: &Record, address: PageUrl) -> String {
    let words = |title: &str| format!("<th><button>{title}</button></th>");
    let number =
        |title: &str| format!("<th class=\"number\"><button>{}</button></th>", Text(title));
    let head = [
        ["Student", "Name", "Status"].map(words).concat(),
        number("Score"),
        record.basis.manual.iter().map(|mark| number(&mark.name)).collect(),
        ["Handed in", "Notes"].map(words).concat(),
    ]
    .concat();
    let cell = |points| format!("<td class=\"number\">{}</td>", tables::cell(points));
    let mut html = format!(
        "<h2>{}</h2>\n<div class=\"scroll\"><table id=\"students\">\n<thead><tr>{head}</tr></thead>\n<tbody>\n",
        count(record.rows.len(), "student")
    );
    for row in &record.rows {
        let _ = writeln!(
            html,
            "<tr><td>{}</td><td>{}</td><td class=\"{}\">{}</td>{}<td>{}{}</td><td class=\"dim\">{}</td></tr>",
            link(row, address),
            Text(&row.name),
            if row.score.is_some() || row.status == Status::Waiting { "" } else { "bad" },
            row.status.name().replace('_', "&nbsp;"),
            [row.final_score()].iter().chain(&row.marks).copied().map(cell).collect::<String>(),
            Text(&row.submitted_at.get(..16).unwrap_or_default().replace('T', " ")),
            if row.is_late { " <span class=\"note\">late</span>" } else { "" },
            Text(&row.notes.join("; ")),
        );
    }
    html + "</tbody></table></div>\n"
}
