//! One student in one assignment: their code and full results, their marks, and exceptions.

use std::collections::BTreeMap;

use askama::Template;
use grader::hosting::{self, Hosted, ManualMark, Row, Standing, Suggestion};

use super::class::lacks_marks;
use crate::problem::{Problem, Result};
use crate::standings::{self, Place};
use crate::store::{Account, Db, Stage, Team, Version, View};
use crate::web::history::History;
use crate::web::page::{self, Done, Frame, Reply};
use crate::web::receipt::Results;
use crate::web::visit::Visit;

#[derive(Template)]
#[template(path = "staff/marking.html")]
struct Page<'a> {
    frame: Frame,
    hosted: &'a Hosted,
    path: String,
    team: &'a Team,
    row: &'a Row,
    marks: Vec<Mark<'a>>,
    is_reviewed: bool,
    partner_differs: bool,
    history: History,
    /// Of the submission that counts.
    receipt: Option<i64>,
    results: Option<Results>,
    extension: String,
    zone: String,
    adjustment: String,
    reason: String,
}

struct Mark<'a> {
    of: &'a ManualMark,
    given: String,
    suggestion: Option<Suggestion>,
}

pub fn subject(visit: &Visit) -> Result<Account> {
    Some(visit.subject()?).filter(|account| !account.is_staff()).ok_or_else(Problem::not_found)
}

pub fn show(visit: &Visit) -> Reply {
    let (hosted, student) = (&*visit.hosted()?, subject(visit)?);
    visit.app.store.read(|db| {
        let (team, entry) =
            (&db.team(hosted.name(), &student)?, db.entry(hosted.name(), student.id)?);
        let Place { row, receipt } = standings::of_student(db, hosted, team)?;
        let grading = receipt.map(|receipt| db.grading(receipt, Version::Standing)).transpose()?;
        let is_reviewed = grading.as_ref().is_some_and(|grading| grading.stage == Stage::Done);
        let partners =
            team.partner.as_ref().map(|it| db.entry(hosted.name(), it.id)).transpose()?;
        let partner_differs =
            partners.is_some_and(|it| !it.marks.is_empty() && it.marks != entry.marks);
        let suggestions = grading.map(|grading| grading.suggestions).unwrap_or_default();
        let marks = hosted.manual().iter().zip(&row.marks).map(|(of, given)| Mark {
            of,
            given: given.map(|points| points.to_string()).unwrap_or_default(),
            suggestion: suggestions.get(&of.name).cloned(),
        });
        let clock = |time| hosted.zoned(time).strftime("%Y-%m-%dT%H:%M").to_string();
        let zone = hosted.zoned(jiff::Timestamp::now());
        page::show(Page {
            frame: Frame::new(visit.call, student.label()),
            hosted,
            path: page::student_path(hosted, student.id),
            team,
            row: &row,
            marks: marks.collect(),
            is_reviewed,
            partner_differs,
            history: History::of(db, hosted, team, View::Staff)?,
            receipt,
            results: receipt.map(|receipt| Results::of(db, receipt, View::Staff)).transpose()?,
            extension: hosted.extension(entry.extension).map(clock).unwrap_or_default(),
            zone: zone.strftime("%:Q").to_string(),
            adjustment: entry.adjustment.map(|points| points.to_string()).unwrap_or_default(),
            reason: entry.reason,
        })
    })
}

pub fn mark(visit: &Visit) -> Reply {
    let (hosted, student, form) = (&*visit.hosted()?, subject(visit)?, visit.form());
    let mut given = BTreeMap::new();
    for mark in hosted.manual() {
        let points =
            form.get(&format!("mark:{}", mark.name)).map(|text| hosting::given_mark(text, mark));
        given.insert(&mark.name, points.transpose().map_err(Problem::Unusable)?);
    }
    visit.app.store.write(|db| {
        let team = db.team(hosted.name(), &student)?;
        // The file that was on the page, which may no longer be the one that counts.
        let seen = form
            .get("receipt")
            .and_then(|number| number.parse().ok())
            .map(|it| db.upload(it))
            .transpose()?;
        let source = seen.and_then(|upload| Some(upload.source?.digest));
        let members = team.members().take(if form.get("both").is_some() { 2 } else { 1 });
        { members }.try_for_each(|member| {
            db.change_entry(hosted.name(), member.id, |entry| {
                entry.marks.retain(|name, _| !given.contains_key(name));
                entry.marks.extend(
                    given.iter().filter_map(|(&name, &points)| Some((name.clone(), points?))),
                );
                entry.marked_source.clone_from(&source);
            })
        })
    })?;
    let path = match form.get("next") {
        Some(_) => visit.app.store.read(|db| next_to_mark(db, hosted, &student))?,
        None => page::student_path(hosted, student.id),
    };
    page::go_on(&path, Done::Saved)
}

/// The page of the next student who lacks marks, or else the overview.
fn next_to_mark(db: &Db, hosted: &Hosted, after: &Account) -> Result<String> {
    let class = standings::of_class(db, hosted, Version::Standing)?;
    let open = class.rows().iter().filter(|row| lacks_marks(row) && row.student != after.name);
    let next = open.min_by_key(|row| (row.student < after.name, &row.student));
    let next = next.map(|row| db.account_named(&row.student)).transpose()?.flatten();
    Ok(next.map_or(page::class_path(hosted), |next| page::student_path(hosted, next.id)))
}

/// An extension, or an adjustment after an appeal.
pub fn except(visit: &Visit) -> Reply {
    let (hosted, student, form) = (visit.hosted()?, subject(visit)?, visit.form());
    let extension = form.get("due").map(|text| hosted.parse_due(text)).transpose()?;
    if let Some(time) = extension.filter(|_| hosted.extension(extension).is_none()) {
        return Err(Problem::Unusable(format!(
            "{} is no later than the assignment's deadline",
            hosted.show(time)
        )));
    }
    let points = |text: &str| {
        hosting::number(text).filter(|points| points.abs() <= 1e6).ok_or_else(|| {
            Problem::Unusable(format!("`{text}` is not a number of points, such as 5 or -2.5"))
        })
    };
    let adjustment = form.get("adjustment").map(points).transpose()?;
    visit.app.store.write(|db| {
        db.change_entry(hosted.name(), student.id, |entry| {
            (entry.extension, entry.adjustment) = (extension, adjustment);
            entry.reason = form.get("reason").unwrap_or_default().into();
        })
    })?;
    page::go_on(&page::student_path(&hosted, student.id), Done::Saved)
}
