//! The staff's pages for one assignment: the class overview, releasing results, and the exports.

use std::collections::HashMap;

use crate::text::{self, count};
use askama::Template;
use axum::body::Body;
use grader::hosting::{self, Class, FilledGradebook, HostedAssignment, Points, Row, Status};
use jiff::Timestamp;
use tokio_util::io::ReaderStream;

use super::next::needs_marking;
use crate::error::{Error, Result, reject};
use crate::store::Settings;
use crate::versions::Trigger;
use crate::web::page::{self, Layout, Notice, Reply};
use crate::web::request::SignedInRequest;
use crate::{export, standings};

#[derive(Template)]
#[template(path = "staff/class.html")]
struct OverviewPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    path: String,
    settings: Settings,
    takes_work: bool,
    has_trial: bool,
    cautions: Vec<String>,
    /// The link to the next student, if anyone still needs marks.
    next_to_mark: Option<String>,
    html: String,
}

#[derive(Template)]
#[template(path = "staff/gradebook.html")]
struct GradebookPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    filled: FilledGradebook,
    cautions: Vec<String>,
}

/// The reasons why the class's grades may not be final.
fn cautions(class: &Class) -> Vec<String> {
    let having = |test: fn(&Row) -> bool| class.rows().iter().filter(|row| test(row)).count();
    let counts = [
        (having(|row| row.status == Status::Waiting), "Still to be graded"),
        (
            having(|it| it.status == Status::GraderError),
            "Without a score, because the grader failed",
        ),
        (
            having(|row| row.results.outdated.is_some()),
            "Graded with earlier tests, until you regrade",
        ),
        (having(needs_marking), "Still to be marked"),
    ];
    let some = counts.into_iter().filter(|(students, _)| *students > 0);
    some.map(|(students, what)| format!("{what}: {}.", count(students, "student"))).collect()
}

fn class(visit: &SignedInRequest, hosted: &HostedAssignment) -> Result<Class> {
    visit.app.store.read(|db| standings::of_class(db, hosted))
}

pub fn overview(visit: &SignedInRequest) -> Reply {
    let hosted = &*visit.hosted()?;
    visit.app.store.read(|db| {
        let class = standings::of_class(db, hosted)?;
        let ids: HashMap<_, _> =
            db.accounts()?.into_iter().map(|account| (account.name, account.id)).collect();
        let address = |row: &Row| page::student_path(hosted, ids[&row.student]);
        let needs_marks = class.rows().iter().any(needs_marking);
        page::show(OverviewPage {
            layout: Layout::new(visit.request, hosted.title()),
            hosted,
            path: page::class_path(hosted),
            settings: db.settings(hosted.name())?,
            takes_work: !(hosted.refuses_late_work() && hosted.is_past_due(None)),
            has_trial: db.previewed_version(hosted.name())?.is_some(),
            cautions: cautions(&class),
            next_to_mark: needs_marks.then(|| format!("{}/next", page::class_path(hosted))),
            html: class.overview(&address),
        })
    })
}

/// Releases or hides the assignment, or undoes that. A field that is absent changes nothing.
pub fn change_settings(visit: &SignedInRequest) -> Reply {
    let (hosted, form) = (visit.hosted()?, visit.form());
    visit.app.store.write(|db| {
        let old = db.settings(hosted.name())?;
        let is_released = form.yes_or_no("released", old.released.is_some());
        let released = is_released.then(|| old.released.unwrap_or_else(Timestamp::now));
        let is_hidden = form.yes_or_no("hidden", old.is_hidden);
        db.set_settings(hosted.name(), Settings { is_hidden, released })
    })?;
    page::redirect_with(&page::class_path(&hosted), Notice::Saved)
}

pub fn reload(visit: &SignedInRequest) -> Reply {
    visit.app.change_course(Trigger::Asked, |_| Ok(None))?;
    if visit.app.course().problems.is_empty() {
        page::redirect_with("/", Notice::Reloaded)
    } else {
        page::redirect("/")
    }
}

pub fn grades(visit: &SignedInRequest) -> Reply {
    let hosted = visit.hosted()?;
    page::download(&hosting::excel_file(hosted.name()), class(visit, &hosted)?.grades_for_excel()?)
}

pub fn submissions(visit: &SignedInRequest) -> Reply {
    let hosted = visit.hosted()?;
    let file = tokio::fs::File::from_std(export::submissions(&visit.app.store, &hosted)?);
    let name = format!("{}-submissions.zip", hosted.name());
    page::download(&name, Body::from_stream(ReaderStream::new(file)))
}

pub fn gradebook(visit: &SignedInRequest) -> Reply {
    let (hosted, form) = (&*visit.hosted()?, visit.form());
    let points = |text: &str| {
        let points = hosting::parse_number(text).and_then(|number| Points::try_from(number).ok());
        points.ok_or_else(|| Error::Unusable(format!("`{text}` is not a number of points")))
    };
    let (file, out_of, class) =
        (form.file()?, form.get("out_of").map(points).transpose()?, class(visit, hosted)?);
    let filled = class.fill_gradebook(file.name(), &file.content, form.get("column"), out_of);
    // The error messages name command-line options, so replace those with this form's field names.
    let filled = filled.or_else(|why| {
        reject(why.to_string().replace("--column", "column").replace("--out-of", "out of"))
    })?;
    let layout = Layout::new(visit.request, "Your gradebook");
    page::show(GradebookPage { layout, hosted, filled, cautions: cautions(&class) })
}
