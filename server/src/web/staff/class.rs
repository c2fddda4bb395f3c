//! One assignment's class: the overview, the release, and the exports.

use std::collections::HashMap;

use askama::Template;
use axum::body::Body;
use grader::hosting::{self, Class, FilledGradebook, Hosted, Points, Row, Status, count};
use jiff::Timestamp;
use tokio_util::io::ReaderStream;

use super::next::needs_marking;
use crate::problem::{Problem, Result};
use crate::store::{Settings, Version};
use crate::versions::Occasion;
use crate::web::page::{self, Done, Frame, Reply};
use crate::web::visit::Visit;
use crate::{export, standings};

#[derive(Template)]
#[template(path = "staff/class.html")]
struct Overview<'a> {
    frame: Frame,
    hosted: &'a Hosted,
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
struct Gradebook<'a> {
    frame: Frame,
    hosted: &'a Hosted,
    filled: FilledGradebook,
    cautions: Vec<String>,
}

/// Why its grades may not be final.
fn cautions(class: &Class) -> Vec<String> {
    let having = |status| class.rows().iter().filter(|row| row.status == status).count();
    let counts = [
        (having(Status::Waiting), "Still to be graded"),
        (having(Status::GraderError), "Without a score, because the grader failed"),
        (
            class.rows().iter().filter(|row| row.results.outdated.is_some()).count(),
            "Graded with earlier tests, until you regrade",
        ),
        (class.rows().iter().filter(|row| needs_marking(row)).count(), "Still to be marked"),
    ];
    let some = counts.into_iter().filter(|(students, _)| *students > 0);
    some.map(|(students, what)| format!("{what}: {}.", count(students, "student"))).collect()
}

fn class(visit: &Visit, hosted: &Hosted) -> Result<Class> {
    visit.app.store.read(|db| standings::of_class(db, hosted, Version::Standing))
}

pub fn overview(visit: &Visit) -> Reply {
    let hosted = &*visit.hosted()?;
    visit.app.store.read(|db| {
        let class = standings::of_class(db, hosted, Version::Standing)?;
        let ids: HashMap<_, _> =
            db.accounts()?.into_iter().map(|account| (account.name, account.id)).collect();
        let address = |row: &Row| page::student_path(hosted, ids[&row.student]);
        page::show(Overview {
            frame: Frame::new(visit.call, hosted.title()),
            hosted,
            path: page::class_path(hosted),
            settings: db.settings(hosted.name())?,
            takes_work: !(hosted.refuses_late_work() && hosted.is_past_due(None)),
            has_trial: db.previewed_version(hosted.name())?.is_some(),
            cautions: cautions(&class),
            next_to_mark: class
                .rows()
                .iter()
                .any(needs_marking)
                .then(|| format!("{}/next", page::class_path(hosted))),
            html: class.overview(&address),
        })
    })
}

/// Only what the form has a `yes` or a `no` for.
pub fn change_settings(visit: &Visit) -> Reply {
    let hosted = visit.hosted()?;
    let chosen = |field: &str, old: bool| visit.form().get(field).map_or(old, |word| word == "yes");
    visit.app.store.write(|db| {
        let old = db.settings(hosted.name())?;
        let new = Settings {
            is_hidden: chosen("hidden", old.is_hidden),
            released: chosen("released", old.released.is_some())
                .then(|| old.released.unwrap_or_else(Timestamp::now)),
        };
        db.set_settings(hosted.name(), new)
    })?;
    page::go_on(&page::class_path(&hosted), Done::Saved)
}

pub fn reload(visit: &Visit) -> Reply {
    visit.app.change_course(Occasion::Asked, |_| Ok(None))?;
    if visit.app.course().problems.is_empty() {
        page::go_on("/", Done::Reloaded)
    } else {
        page::go_to("/")
    }
}

pub fn grades(visit: &Visit) -> Reply {
    let hosted = visit.hosted()?;
    page::download(&hosting::excel_file(hosted.name()), class(visit, &hosted)?.grades_for_excel()?)
}

pub fn submissions(visit: &Visit) -> Reply {
    let hosted = visit.hosted()?;
    let file = tokio::fs::File::from_std(export::submissions(&visit.app.store, &hosted)?);
    page::download(
        &format!("{}-submissions.zip", hosted.name()),
        Body::from_stream(ReaderStream::new(file)),
    )
}

pub fn gradebook(visit: &Visit) -> Reply {
    let (hosted, form) = (&*visit.hosted()?, visit.form());
    let points = |text: &str| {
        let points = hosting::number(text).and_then(|number| Points::try_from(number).ok());
        points.ok_or_else(|| Problem::Unusable(format!("`{text}` is not a number of points")))
    };
    let (file, out_of, class) =
        (form.file()?, form.get("out_of").map(points).transpose()?, class(visit, hosted)?);
    // The messages name the command line's options, where the form has fields.
    let filled = class
        .fill_gradebook(file.name(), &file.content, form.get("column"), out_of)
        .map_err(|why| {
            Problem::Unusable(
                why.to_string().replace("--column", "column").replace("--out-of", "out of"),
            )
        })?;
    page::show(Gradebook {
        frame: Frame::new(visit.call, "Your gradebook"),
        hosted,
        filled,
        cautions: cautions(&class),
    })
}
