//! Previews, applies and discards regrades. A preview grades with a second version of the
//! assignment, and changes nothing until staff apply it.

use askama::Template;
use grader::hosting::{Difference, HostedAssignment, Points, Row, ScoreChange, Status};

use crate::error::{Result, reject};
use crate::standings;
use crate::store::{Db, StoredVersion, TrialProgress};
use crate::text;
use crate::versions::Trigger;
use crate::web::page::{self, Layout, Notice, Reply};
use crate::web::request::SignedInRequest;

#[derive(Template)]
#[template(path = "staff/regrade.html")]
struct RegradePage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    path: String,
    preview: Option<Preview>,
}

struct Preview {
    /// The form sends this id back, so that no other preview is applied by mistake.
    id: i64,
    progress: TrialProgress,
    differences: Vec<Difference>,
    changes: Vec<ScoreChange>,
    /// The students who would have no score until they are marked.
    newly_unmarked: Vec<String>,
    maximum: Points,
    earlier_maximum: Option<Points>,
}

impl TrialProgress {
    fn is_finished(&self) -> bool {
        self.graded + self.failed == self.all
    }
}

fn path(hosted: &HostedAssignment) -> String {
    format!("{}/regrade", page::class_path(hosted))
}

pub fn begin(visit: &SignedInRequest) -> Reply {
    let (app, hosted) = (visit.app, visit.hosted()?);
    app.change_course(Trigger::Preview, |loader| {
        loader.begin_preview(&app.course(), hosted.name()).map(Some)
    })?;
    page::redirect(&path(&hosted))
}

impl Preview {
    fn of(db: &Db, present: &HostedAssignment, next: &HostedAssignment, id: i64) -> Result<Self> {
        let (progress, maximum) = (db.trial_progress(present.name(), i64::MAX)?, next.max_score());
        let (mut changes, mut newly_unmarked, mut earlier_maximum) = (Vec::new(), Vec::new(), None);
        if progress.is_finished() {
            let current = standings::of_class(db, present)?;
            let trial = standings::of_class_after_trial(db, next)?;
            changes = trial.changes_since(&current);
            let loses_score = |(now, then): &(&Row, &Row)| {
                now.status == Status::Graded && then.status == Status::Unmarked
            };
            let losing = current.rows().iter().zip(trial.rows()).filter(loses_score);
            newly_unmarked.extend(losing.map(|(row, _)| row.student.clone()));
            let mut maximums = current.rows().iter().map(|row| row.out_of(present.max_score()));
            earlier_maximum = maximums.find(|it| *it != maximum);
        }
        let differences = next.differences_from(present);
        Ok(Self { id, progress, differences, changes, newly_unmarked, maximum, earlier_maximum })
    }
}

pub fn preview(visit: &SignedInRequest) -> Reply {
    let (hosted, course) = (&*visit.hosted()?, visit.app.course());
    visit.app.store.read(|db| {
        let stored = db.previewed_version(hosted.name())?;
        let next = stored.as_ref().and_then(|it| Some((course.version(&it.digest)?, it.id)));
        let preview = next.map(|(next, id)| Preview::of(db, hosted, next, id)).transpose()?;
        let refreshes = preview.as_ref().is_some_and(|it| !it.progress.is_finished());
        let layout = Layout { refreshes, ..Layout::new(visit.request, "Regrade") };
        page::show(RegradePage { layout, hosted, path: path(hosted), preview })
    })
}

/// Returns the current preview. Fails if the form names a different preview.
fn named_preview(
    db: &Db,
    visit: &SignedInRequest,
    hosted: &HostedAssignment,
) -> Result<Option<StoredVersion>> {
    let preview = db.previewed_version(hosted.name())?;
    match (&preview, visit.form().get("preview")) {
        (Some(preview), Some(named)) if named != preview.id.to_string() => reject(
            "nothing was changed: somebody has since begun another preview. Load the page again, and read that one",
        ),
        _ => Ok(preview),
    }
}

pub fn apply(visit: &SignedInRequest) -> Reply {
    let (app, hosted) = (visit.app, visit.hosted()?);
    // Don't wait for work that came in after the page was shown. The new version grades it later.
    let last_shown = visit.form().number("last_receipt").unwrap_or(i64::MAX);
    let accept = |db: &Db| {
        if named_preview(db, visit, &hosted)?.is_none()
            || !db.trial_progress(hosted.name(), last_shown)?.is_finished()
        {
            return reject("nothing was changed: there is no finished preview");
        }
        db.accept_preview(hosted.name())
    };
    app.change_course(Trigger::Preview, |_| app.store.write(accept).map(|()| None))?;
    page::redirect_with(&page::class_path(&hosted), Notice::Regraded)
}

pub fn discard(visit: &SignedInRequest) -> Reply {
    let (app, hosted) = (visit.app, visit.hosted()?);
    let discard =
        |db: &Db| named_preview(db, visit, &hosted).and_then(|_| db.discard_preview(hosted.name()));
    app.change_course(Trigger::Preview, |_| app.store.write(discard).map(|()| None))?;
    page::redirect(&page::class_path(&hosted))
}
