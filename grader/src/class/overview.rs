//! `index.html`: the class at a glance. It holds nothing of a secret case.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::notes;
use super::record::{Record, Row, Status};
use crate::assignment::ManualMark;
use crate::model::text::{count, percent_encoded};
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::render::html::{Text, document};
use crate::render::words;

const BINS: usize = 10;
const MAX_WRONG_ANSWERS: usize = 10;
/// Rows of a table that are shown before the rest is asked for.
const FIRST_ROWS: usize = 10;

pub const SCRIPT: &str = include_str!("sort.js");

/// Gives the address of a student's page.
pub type Address<'a> = &'a dyn Fn(&Row) -> String;

/// What is between the heading and the footer.
pub fn body(record: &Record, address: Address) -> String {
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
    let shard = record
        .shard
        .map(|shard| format!(" · shard {} of {}", shard.number, shard.of))
        .unwrap_or_default();
    let body = [
        format!("<h1>{}</h1>\n", Text(&basis.title)),
        body(record, &|row| format!("reports/{}.html", percent_encoded(&row.file_name))),
        format!(
            "<footer>Tests {} · {} · {}{shard}</footer>\n<script>\n{SCRIPT}</script>\n",
            &basis.tests_fingerprint.as_str()[..12],
            Text(&basis.compiler),
            if basis.is_confined {
                "submissions were confined"
            } else {
                "submissions were NOT confined"
            },
        ),
    ];
    document(&basis.title, &body.concat())
}

fn figures(record: &Record, graded: usize, scores: &[Points]) -> String {
    let most = record.basis.max_score;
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
        figures.push(figure("median", Points::nearest(median).to_string(), format!("/{most}")));
        figures.push(figure("mean", format!("{mean:.1}"), format!("/{most}")));
        figures.push(figure(
            "with full marks",
            scores.iter().filter(|score| **score >= most).count().to_string(),
            String::new(),
        ));
    }
    format!("<div class=\"figures\">{}</div>\n", figures.concat())
}

fn histogram(scores: &[Points], most: Points) -> String {
    let mut bins = [0_usize; BINS];
    for score in scores {
        bins[((score.as_f64() * BINS as f64 / most.as_f64() + 1e-9) as usize).min(BINS - 1)] += 1;
    }
    let tallest = bins.iter().copied().max().unwrap_or(0).max(1);
    let bar = |(index, students): (usize, &usize)| {
        let from = Points::nearest(most.as_f64() * index as f64 / BINS as f64);
        format!(
            "<div>{students}<i style=\"height:{}px\"></i>{from}+</div>",
            130 * students / tallest
        )
    };
    format!(
        "<h2>Scores</h2>\n<div class=\"histogram\" id=\"histogram\">{}</div>\n",
        bins.iter().enumerate().map(bar).collect::<String>()
    )
}

/// For each manual mark, how many graded students have it, and their mean.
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

fn link(row: &Row, address: Address) -> String {
    format!("<a href=\"{}\">{}</a>", Text(&address(row)), Text(&row.student))
}

/// The first rows, and the rest on request.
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

fn attention(record: &Record, address: Address) -> String {
    // A note that every score has is told once, as a warning.
    let is_shared = |note: &&str| {
        let mut graded = record.rows.iter().filter(|row| row.score.is_some());
        [notes::NO_TIME, notes::NO_DUE].contains(note)
            && graded.all(|row| row.notes.iter().any(|own| own == note))
    };
    let mut doubts = [&notes::ABOUT_PEOPLE[..], &notes::ABOUT_LATENESS].concat();
    doubts.retain(|note| !is_shared(note));
    let reason = |row: &Row| {
        let first_of = |verdicts: &[Verdict]| {
            verdicts.iter().copied().find(|it| row.results.verdicts.contains(it))
        };
        // One slip of this kind costs a whole function, whatever the rest scores.
        let slip = first_of(&[Verdict::CompileError, Verdict::WrongSignature, Verdict::RuleBroken]);
        let fault = slip.or(first_of(&[Verdict::Missing, Verdict::Printed]));
        let fault = fault.map(|it| format!("; a function: {}", words(it))).unwrap_or_default();
        match (row.status, row.score) {
            (Status::NoSubmission, _) => {
                Some((2, [&["no submission".into()], &row.notes[..]].concat().join("; ")))
            }
            (Status::Waiting, _) => None,
            (status, None) => {
                Some((0, format!("{}: {}", status.name().replace('_', " "), row.notes.join("; "))))
            }
            _ if row.notes.iter().any(|note| doubts.contains(&note.as_str())) => {
                Some((1, row.notes.join("; ") + &fault))
            }
            (Status::Unmarked, _) => slip.map(|_| (3, format!("unmarked{fault}"))),
            (_, Some(score))
                if slip.is_some() || score.as_f64() * 2.0 < record.basis.max_score.as_f64() =>
            {
                Some((3, format!("scored {score}{fault}")))
            }
            _ => None,
        }
    };
    let mut needy: Vec<_> =
        record.rows.iter().filter_map(|row| Some((reason(row)?, row))).collect();
    needy.sort_by_key(|((urgency, _), row)| (*urgency, row.score));
    let line = |((_, why), row): &((u8, String), &Row)| {
        format!(
            "<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n",
            link(row, address),
            Text(&row.name),
            Text(why)
        )
    };
    let rows: Vec<_> = needy.iter().map(line).collect();
    format!(
        "<h2>Needs attention</h2>\n{}",
        table("attention", "<th>Student</th><th>Name</th><th>Why</th>", &rows)
    )
}

fn wrong_answers(record: &Record, address: Address) -> String {
    let mut groups: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
    for row in &record.rows {
        row.results
            .wrong_answers
            .iter()
            .for_each(|answer| groups.entry(answer).or_default().push(row));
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
    format!(
        "<h2>Common wrong answers in public tests</h2>\n{}",
        table("wrong-answers", head, &rows)
    )
}

fn pass_rates(record: &Record, graded: usize) -> String {
    let passes = |index: usize| {
        record
            .rows
            .iter()
            .filter(|row| row.results.verdicts.get(index) == Some(&Verdict::Passed))
            .count()
    };
    let mut tests: Vec<_> =
        record.basis.tests.iter().enumerate().map(|(index, test)| (passes(index), test)).collect();
    tests.sort_by_key(|(passes, _)| *passes);
    let line = |(passes, test): &(usize, &super::record::Column)| {
        let (percent, secret) = (
            100 * passes / graded.max(1),
            if test.is_secret { " <span class=\"dim\">secret</span>" } else { "" },
        );
        format!(
            "<tr><td>{}{secret}</td><td class=\"rate\"><div><i style=\"width:{percent}%\"></i></div></td><td class=\"number\">{percent}%</td></tr>\n",
            Text(&test.name)
        )
    };
    let rows: Vec<_> = tests.iter().map(line).collect();
    format!(
        "<h2>Tests, hardest first</h2>\n{}",
        table("tests", "<th>Test</th><th></th><th class=\"number\">Passed</th>", &rows)
    )
}

fn students(record: &Record, address: Address) -> String {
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
    let cell = |points: Option<Points>| {
        let points = points.map(|points| points.to_string()).unwrap_or_default();
        format!("<td class=\"number\">{points}</td>")
    };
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
