//! An assignment's page, where work is handed in.

use askama::Template;
use grader::hosting::{self, Breakdown, HostedAssignment, ManualMark, Points, Standing};
use jiff::Timestamp;

use super::counting::Forecast;
use super::history::History;
use super::page::{self, Layout, Reply};
use super::partners::Partners;
use super::request::SignedInRequest;
use crate::error::Result;
use crate::intake::{self, Channel, UploadKind};
use crate::standings::{self, Tokens};
use crate::store::{Db, ResultView, Team};

/// How often an open page updates its results while grading is pending, and at other times.
const REFRESH_SECONDS_WAITING: i64 = 2;
const REFRESH_SECONDS_IDLE: i64 = 60;

pub struct Due {
    pub time: String,
    pub is_extended: bool,
    pub has_passed: bool,
}

#[derive(Template)]
#[template(path = "assignment.html")]
struct AssignmentPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    due: Option<Due>,
    outcome: Option<ReleasedScore<'a>>,
    forecast: Forecast,
    refresh_seconds: i64,
    history: History,
    partners: Option<Partners>,
    tokens: Tokens,
    server: String,
}

/// The score and marks that a student sees once results are released.
struct ReleasedScore<'a> {
    score: Points,
    max: Points,
    /// This is false while staff have yet to give a mark that is part of the score.
    is_final: bool,
    is_adjusted: bool,
    /// The parts that add up to the score, such as "Tests 40" and "late penalty −4".
    parts: Vec<String>,
    marks: Vec<ReleasedMark<'a>>,
}

struct ReleasedMark<'a> {
    of: &'a ManualMark,
    points: Option<Points>,
}

impl Due {
    pub fn of(hosted: &HostedAssignment, team: &Team) -> Option<Self> {
        Some(Self {
            time: hosted.format_time(hosted.due_with(team.extension)?),
            is_extended: hosted.extension(team.extension).is_some(),
            has_passed: hosted.is_past_due(team.extension),
        })
    }
}

pub fn show(visit: &SignedInRequest) -> Reply {
    let (hosted, request) = (&*visit.hosted()?, visit.request);
    visit.app.store.read(|db| {
        let team = db.team(hosted.name(), visit.account)?;
        let view = standings::general_view(db, hosted, &team)?;
        let is_released = view == ResultView::Released;
        let scheme = if request.is_https() { "https" } else { "http" };
        let history = History::of(db, hosted, &team, view)?;
        page::show(AssignmentPage {
            layout: Layout::new(request, hosted.title()),
            hosted,
            due: Due::of(hosted, &team),
            outcome: if is_released { outcome(db, hosted, &team)? } else { None },
            forecast: Forecast::of(hosted, &team, &history.submission),
            refresh_seconds: refresh_seconds(hosted, &team, &history),
            history,
            partners: Partners::of(db, hosted, &team)?,
            tokens: Tokens::of(hosted, &db.uploads_seen_by(hosted.name(), &team)?)
                .unless(is_released),
            server: format!("{scheme}://{}", request.header("Host").unwrap_or("SERVER")),
        })
    })
}

/// Returns the seconds until an open page should update itself. It also updates just after the
/// deadline, so that it warns the student before they upload late.
fn refresh_seconds(hosted: &HostedAssignment, team: &Team, history: &History) -> i64 {
    let usual = if history.is_waiting { REFRESH_SECONDS_WAITING } else { REFRESH_SECONDS_IDLE };
    let due = hosted.due_with(team.extension);
    let until_late = due.map(|due| due.as_second() + 1 - Timestamp::now().as_second());
    until_late.filter(|seconds| (1..usual).contains(seconds)).unwrap_or(usual)
}

fn outcome<'a>(
    db: &Db,
    hosted: &'a HostedAssignment,
    team: &Team,
) -> Result<Option<ReleasedScore<'a>>> {
    let row = standings::of_student(db, hosted, team)?.row;
    let Some((score, breakdown)) = row.score.zip(row.breakdown) else { return Ok(None) };
    let marks =
        hosted.manual().iter().zip(&row.marks).map(|(of, &points)| ReleasedMark { of, points });
    Ok(Some(ReleasedScore {
        score,
        max: row.out_of(hosted.max_score()),
        is_final: row.final_score().is_some(),
        is_adjusted: breakdown.penalty() > Points::ZERO || breakdown.adjustment.is_some(),
        parts: parts(&breakdown),
        marks: marks.filter(|mark| mark.of.counts || mark.points.is_some()).collect(),
    }))
}

fn parts(breakdown: &Breakdown) -> Vec<String> {
    let nonzero = |points: Points| (points > Points::ZERO).then_some(points);
    let parts = [
        Some(format!("Tests {}", breakdown.tests)),
        nonzero(breakdown.marks).map(|marks| format!("marks +{marks}")),
        nonzero(breakdown.penalty()).map(|penalty| format!("late penalty −{penalty}")),
        breakdown.adjustment.map(|points| format!("adjustment {points:+}").replace('-', "−")),
    ];
    parts.into_iter().flatten().collect()
}

pub fn submit(visit: &SignedInRequest) -> Reply {
    hand_in(visit, UploadKind::Submission)
}

pub fn hand_in_report(visit: &SignedInRequest) -> Reply {
    hand_in(visit, UploadKind::Report)
}

fn hand_in(visit: &SignedInRequest, kind: UploadKind) -> Reply {
    let (hosted, file) = (visit.hosted()?, visit.form().file()?);
    let SignedInRequest { app, account, request } = visit;
    let receipt =
        intake::receive(app, &hosted, account, kind, Channel::Browser, file, request.received)?;
    page::redirect(&format!("/receipts/{}", receipt.receipt))
}
