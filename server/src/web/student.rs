//! The list of assignments, and each one's page, where work is handed in.

use askama::Template;
use grader::hosting::{self, Hosted, Points, Standing};
use jiff::Timestamp;

use super::page::{self, Frame, Reply};
use super::partners::Partners;
use super::visit::Visit;
use crate::intake::{self, Kind};
use crate::problem::Result;
use crate::standings::{self, Tokens};
use crate::store::{Db, Settings, Stage, Team, Upload, Version, View};

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    frame: Frame,
    cards: Vec<Card<'a>>,
    problems: &'a [String],
    has_students: bool,
}

struct Card<'a> {
    hosted: &'a Hosted,
    settings: Settings,
    due: Option<Due>,
    /// In a few words.
    state: String,
}

struct Due {
    time: String,
    is_extended: bool,
    has_passed: bool,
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
    /// Where the tests gave another.
    is_adjusted: bool,
    marks: Vec<GivenMark>,
}

struct GivenMark {
    name: String,
    points: Points,
    most: Points,
}

/// A team's uploads, for `history.html`.
pub struct History {
    pub submissions: Vec<Line>,
    pub reports: Vec<Line>,
    pub shows_sender: bool,
}

pub struct Line {
    pub upload: Upload,
    pub time: String,
    pub standing: Standing,
    pub counts: bool,
    pub public: String,
    /// Empty where the secret tests are hidden.
    pub all: String,
}

impl Due {
    fn of(hosted: &Hosted, team: &Team) -> Option<Self> {
        let due = team.extension.or(hosted.due())?;
        let has_passed =
            hosted.lateness(Timestamp::now(), team.extension).standing != Standing::OnTime;
        Some(Self { time: hosted.show(due), is_extended: team.extension.is_some(), has_passed })
    }
}

impl History {
    pub fn of(db: &Db, hosted: &Hosted, team: &Team, sees_secrets: bool) -> Result<Self> {
        // Which is the best would tell of the secret tests.
        let class =
            (sees_secrets || !hosted.best_counts()).then(|| standings::of_team(db, hosted, team));
        let counted = class.transpose()?.and_then(|class| class.counted(&team.student.name));
        let mut history = Self {
            submissions: Vec::new(),
            reports: Vec::new(),
            shows_sender: team.partner.is_some(),
        };
        for upload in db.uploads_seen_by(hosted.name(), team)? {
            let mut line = Line {
                time: hosted.show(upload.received),
                standing: hosted.lateness(upload.received, team.extension).standing,
                counts: counted == Some(upload.receipt),
                public: String::new(),
                all: String::new(),
                upload,
            };
            if line.upload.is_report() {
                history.reports.push(line);
                continue;
            }
            let grading = db.grading(line.upload.receipt, Version::Standing)?;
            let cell = |view: View, stage: Stage| -> Result<String> {
                let meanwhile = match &grading.error {
                    _ if grading.stage > stage => "",
                    Some(_) => "delayed",
                    None => "waiting",
                };
                Ok(db.score(&grading, view)?.map_or(meanwhile.into(), |score| score.to_string()))
            };
            line.public = cell(View::Public, Stage::Public)?;
            if sees_secrets || line.upload.token_spent.is_some() {
                line.all = cell(View::Released, Stage::All)?;
            }
            history.submissions.push(line);
        }
        Ok(history)
    }

    pub fn shows_all(&self) -> bool {
        self.submissions.iter().any(|line| !line.all.is_empty())
    }
}

pub fn home(Visit { app, account, call }: &Visit) -> Reply {
    let course = app.course();
    app.store.read(|db| {
        let mut cards = Vec::new();
        for hosted in &course.assignments {
            let (name, team) = (hosted.name(), db.team(hosted.name(), account)?);
            let settings = db.settings(name)?;
            let uploads = if account.is_staff() {
                db.uploads(name)?
            } else {
                db.uploads_seen_by(name, &team)?
            };
            let mut state = match uploads.iter().filter(|upload| !upload.is_report()).count() {
                0 => "Nothing handed in yet".into(),
                count => hosting::count(count, "submission"),
            };
            if standings::is_released(db, hosted, &team)? {
                state += " · results are out";
            }
            if account.is_staff() || !settings.is_hidden {
                cards.push(Card { hosted, settings, due: Due::of(hosted, &team), state });
            }
        }
        let has_students = !account.is_staff() || db.accounts()?.iter().any(|it| !it.is_staff());
        let problems = if account.is_staff() { &course.problems[..] } else { &[] };
        page::show(Home { frame: Frame::new(call, "Assignments"), cards, problems, has_students })
    })
}

pub fn assignment(visit: &Visit) -> Reply {
    let (hosted, call) = (&*visit.hosted()?, visit.call);
    visit.app.store.read(|db| {
        let team = db.team(hosted.name(), visit.account)?;
        let is_released = standings::is_released(db, hosted, &team)?;
        let scheme = if call.is_https() { "https" } else { "http" };
        page::show(Assignment {
            frame: Frame::new(call, hosted.title()),
            hosted,
            due: Due::of(hosted, &team),
            outcome: if is_released { outcome(db, hosted, &team)? } else { None },
            history: History::of(db, hosted, &team, is_released)?,
            partners: Partners::of(db, hosted, &team)?,
            tokens: Tokens::of(hosted, &db.uploads_seen_by(hosted.name(), &team)?)
                .unless(is_released),
            server: format!("{scheme}://{}", call.header("Host").unwrap_or("SERVER")),
        })
    })
}

fn outcome(db: &Db, hosted: &Hosted, team: &Team) -> Result<Option<Outcome>> {
    let (class, name) = (standings::of_team(db, hosted, team)?, &team.student.name);
    let row = class.rows().iter().find(|row| row.student == *name);
    let Some(((row, score), receipt)) =
        row.and_then(|row| Some((row, row.score?))).zip(class.counted(name))
    else {
        return Ok(None);
    };
    let tests = db.score(&db.grading(receipt, Version::Standing)?, View::Released)?;
    let marks = hosted.manual().iter().zip(&row.marks).filter_map(|(mark, points)| {
        Some(GivenMark { name: mark.name.clone(), points: (*points)?, most: mark.points })
    });
    Ok(Some(Outcome {
        score,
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
