//! A preview is a second version of an assignment. It changes nothing until staff apply it.

use askama::Template;
use grader::hosting::{Difference, Hosted, Points, Row, ScoreChange, Status};

use crate::problem::{Result, reject};
use crate::standings;
use crate::store::{Db, StoredVersion, Tally};
use crate::text;
use crate::versions::Occasion;
use crate::web::page::{self, Done, Frame, Reply};
use crate::web::visit::Visit;

#[derive(Template)]
#[template(path = "staff/regrade.html")]
struct Page<'a> {
    frame: Frame,
    hosted: &'a Hosted,
    path: String,
    preview: Option<Preview>,
}

struct Preview {
    /// The form sends this id back, so that no other preview is applied by mistake.
    id: i64,
    tally: Tally,
    differences: Vec<Difference>,
    changes: Vec<ScoreChange>,
    /// How many students would have no score until they are marked.
    newly_unmarked: usize,
    maximum: Points,
    earlier_maximum: Option<Points>,
}

impl Tally {
    fn is_finished(&self) -> bool {
        self.graded + self.failed == self.all
    }
}

fn path(hosted: &Hosted) -> String {
    format!("{}/regrade", page::class_path(hosted))
}

pub fn begin(visit: &Visit) -> Reply {
    let (app, hosted) = (visit.app, visit.hosted()?);
    app.change_course(Occasion::Preview, |loader| {
        loader.begin_preview(&app.course(), hosted.name()).map(Some)
    })?;
    page::go_to(&path(&hosted))
}

impl Preview {
    fn of(db: &Db, present: &Hosted, next: &Hosted, id: i64) -> Result<Self> {
        let (tally, maximum) = (db.tally(present.name(), i64::MAX)?, next.max_score());
        let (mut changes, mut newly_unmarked, mut earlier_maximum) = (Vec::new(), 0, None);
        if tally.is_finished() {
            let current = standings::of_class(db, present)?;
            let trial = standings::of_class_after_trial(db, next)?;
            changes = trial.changes_since(&current);
            let loses_score = |(now, then): &(&Row, &Row)| {
                now.status == Status::Graded && then.status == Status::Unmarked
            };
            newly_unmarked = current.rows().iter().zip(trial.rows()).filter(loses_score).count();
            let mut maximums = current.rows().iter().map(|row| row.out_of(present.max_score()));
            earlier_maximum = maximums.find(|it| *it != maximum);
        }
        let differences = next.differences_from(present);
        Ok(Self { id, tally, differences, changes, newly_unmarked, maximum, earlier_maximum })
    }
}

pub fn preview(visit: &Visit) -> Reply {
    let (hosted, course) = (&*visit.hosted()?, visit.app.course());
    visit.app.store.read(|db| {
        let stored = db.previewed_version(hosted.name())?;
        let next = stored.as_ref().and_then(|it| Some((course.version(&it.digest)?, it.id)));
        let preview = next.map(|(next, id)| Preview::of(db, hosted, next, id)).transpose()?;
        let refreshes = preview.as_ref().is_some_and(|it| !it.tally.is_finished());
        let frame = Frame { refreshes, ..Frame::new(visit.call, "Regrade") };
        page::show(Page { frame, hosted, path: path(hosted), preview })
    })
}

/// The preview that the form was for. A form that names no preview is for the current one.
fn named_preview(db: &Db, visit: &Visit, hosted: &Hosted) -> Result<Option<StoredVersion>> {
    let preview = db.previewed_version(hosted.name())?;
    match (&preview, visit.form().get("preview")) {
        (Some(preview), Some(named)) if named != preview.id.to_string() => reject(
            "nothing was changed: somebody has since begun another preview. Load the page again, and read that one",
        ),
        _ => Ok(preview),
    }
}

pub fn apply(visit: &Visit) -> Reply {
    let (app, hosted) = (visit.app, visit.hosted()?);
    // Work that came in after the page was shown is graded by the new version, in its turn.
    let last_shown = visit.form().number("last_receipt").unwrap_or(i64::MAX);
    let accept = |db: &Db| {
        if named_preview(db, visit, &hosted)?.is_none()
            || !db.tally(hosted.name(), last_shown)?.is_finished()
        {
            return reject("nothing was changed: there is no finished preview");
        }
        db.accept_preview(hosted.name())
    };
    app.change_course(Occasion::Preview, |_| app.store.write(accept).map(|()| None))?;
    page::go_on(&page::class_path(&hosted), Done::Regraded)
}

pub fn discard(visit: &Visit) -> Reply {
    let (app, hosted) = (visit.app, visit.hosted()?);
    let discard =
        |db: &Db| named_preview(db, visit, &hosted).and_then(|_| db.discard_preview(hosted.name()));
    app.change_course(Occasion::Preview, |_| app.store.write(discard).map(|()| None))?;
    page::go_to(&page::class_path(&hosted))
}
