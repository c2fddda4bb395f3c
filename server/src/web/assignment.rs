//! An assignment's page, where work is handed in.

use askama::Template;
use grader::hosting::{self, Hosted, Points, Standing};

use super::history::History;
use super::page::{self, Frame, Reply};
use super::partners::Partners;
use super::visit::Visit;
use crate::intake::{self, Kind};
use crate::problem::Result;
use crate::standings::{self, Place, Tokens};
use crate::store::{Db, Team, Version, View};

pub struct Due {
    pub time: String,
    pub is_extended: bool,
    pub has_passed: bool,
}

#[derive(Template)]
#[template(path = "assignment.html")]
struct Assignment<'a> {
    frame: Frame,
    hosted: &'a Hosted,
    due: Option<Due>,
    outcome: Option<Outcome>,
    history: History,
    partners: Option<Partners>,
    tokens: Tokens,
    server: String,
}

/// What is recorded for a student, once results are released.
struct Outcome {
    score: Points,
    most: Points,
    /// Where the tests gave another.
    is_adjusted: bool,
    marks: Vec<GivenMark>,
}

struct GivenMark {
    name: String,
    points: Points,
    most: Points,
}

impl Due {
    pub fn of(hosted: &Hosted, team: &Team) -> Option<Self> {
        let extension = hosted.extension(team.extension);
        let due = extension.or(hosted.due())?;
        let has_passed = hosted.is_past_due(team.extension);
        Some(Self { time: hosted.show(due), is_extended: extension.is_some(), has_passed })
    }
}

pub fn show(visit: &Visit) -> Reply {
    let (hosted, call) = (&*visit.hosted()?, visit.call);
    visit.app.store.read(|db| {
        let team = db.team(hosted.name(), visit.account)?;
        let view = standings::general_view(db, hosted, &team)?;
        let is_released = view == View::Released;
        let scheme = if call.is_https() { "https" } else { "http" };
        page::show(Assignment {
            frame: Frame::new(call, hosted.title()),
            hosted,
            due: Due::of(hosted, &team),
            outcome: if is_released { outcome(db, hosted, &team)? } else { None },
            history: History::of(db, hosted, &team, view)?,
            partners: Partners::of(db, hosted, &team)?,
            tokens: Tokens::of(hosted, &db.uploads_seen_by(hosted.name(), &team)?)
                .unless(is_released),
            server: format!("{scheme}://{}", call.header("Host").unwrap_or("SERVER")),
        })
    })
}

fn outcome(db: &Db, hosted: &Hosted, team: &Team) -> Result<Option<Outcome>> {
    let Place { row, receipt } = standings::of_student(db, hosted, team)?;
    let Some((score, receipt)) = row.score.zip(receipt) else { return Ok(None) };
    let tests = db.score(&db.grading(receipt, Version::Standing)?, View::Released)?;
    let marks = hosted.manual().iter().zip(&row.marks).filter_map(|(mark, points)| {
        Some(GivenMark { name: mark.name.clone(), points: (*points)?, most: mark.points })
    });
    Ok(Some(Outcome {
        score,
        most: row.out_of(hosted.max_score()),
        is_adjusted: tests.is_some_and(|tests| tests.score != score),
        marks: marks.collect(),
    }))
}

pub fn submit(visit: &Visit) -> Reply {
    hand_in(visit, Kind::Submission)
}

pub fn hand_in_report(visit: &Visit) -> Reply {
    hand_in(visit, Kind::Report)
}

fn hand_in(visit: &Visit, kind: Kind) -> Reply {
    let (hosted, file) = (visit.hosted()?, visit.form().file()?);
    let receipt =
        intake::receive(visit.app, &hosted, visit.account, kind, file, visit.call.received)?;
    page::go_to(&format!("/receipts/{}", receipt.receipt))
}
