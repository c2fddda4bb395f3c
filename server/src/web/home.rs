//! The list of assignments.

use crate::text::count;
use askama::Template;
use grader::hosting::HostedAssignment;

use super::assignment::Due;
use super::counting::CountedUpload;
use super::page::{self, Layout, Reply};
use super::partners::Partners;
use super::request::SignedInRequest;
use crate::standings;
use crate::store::Settings;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage<'a> {
    layout: Layout,
    cards: Vec<Card<'a>>,
    problems: &'a [String],
    has_students: bool,
}

struct Card<'a> {
    hosted: &'a HostedAssignment,
    settings: Settings,
    due: Option<Due>,
    /// A few words on what has been handed in, and on whether results are out.
    state: String,
    /// Which of a student's submissions counts, and which written report if one is required.
    counting: Vec<CountedUpload>,
    partners: Option<Partners>,
}

pub fn show(SignedInRequest { app, account, request }: &SignedInRequest) -> Reply {
    let course = app.course();
    app.store.read(|db| {
        let mut cards = Vec::new();
        for hosted in &course.assignments {
            let (name, team) = (hosted.name(), db.team(hosted.name(), account)?);
            let settings = db.settings(name)?;
            if settings.is_hidden && !account.is_staff() {
                continue;
            }
            let uploads = if account.is_staff() {
                db.uploads(name)?
            } else {
                db.uploads_seen_by(name, &team)?
            };
            let mut state = match uploads.iter().filter(|upload| !upload.is_report()).count() {
                0 if uploads.is_empty() => "Nothing handed in yet".into(),
                number => count(number, "submission"),
            };
            if standings::is_released(db, hosted, &team)? {
                state += " · results are out";
            }
            let mut counting = Vec::new();
            if !account.is_staff() {
                let view = standings::general_view(db, hosted, &team)?;
                counting.push(CountedUpload::of_submissions(db, hosted, &team, &uploads, view)?);
                if hosted.terms().report {
                    counting.push(CountedUpload::of_reports(hosted, &team, &uploads));
                }
                // Before the first upload, keep only warnings. `state` already says the rest.
                counting.retain(|it| it.is_warning || !uploads.is_empty());
            }
            let (due, partners) = (Due::of(hosted, &team), Partners::of(db, hosted, &team)?);
            cards.push(Card { hosted, settings, due, state, counting, partners });
        }
        let has_students = !account.is_staff() || db.accounts()?.iter().any(|it| !it.is_staff());
        let problems = if account.is_staff() { &course.problems[..] } else { &[] };
        page::show(HomePage {
            layout: Layout::new(request, "Assignments"),
            cards,
            problems,
            has_students,
        })
    })
}
