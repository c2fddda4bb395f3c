//! How a change in the course's folder comes into force. A new assignment does when the server starts
//! or staff ask. A change does only when they ask, and through a preview if it could change any grade.

use std::path::Path;
use std::sync::Arc;

use grader::hosting::{self, Hosted, Snapshot};

use crate::app::App;
use crate::course::{self, Course};
use crate::problem::{Problem, Result, log};
use crate::standings;
use crate::store::{Db, Version};

/// Why the course's folder is being read.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The server starts. No version is replaced.
    Start,
    /// A preview begins or ends. Nothing is accepted.
    Preview,
    /// Staff have pressed "Read the course again".
    Asked,
}

/// An assignment as it is in the course's folder.
struct Candidate {
    snapshot: Snapshot,
    hosted: Arc<Hosted>,
}

impl Candidate {
    /// It is prepared for grading, unless `course` has that version already.
    fn read(app: &App, course: &Course, top: &Path, folder: &Path) -> Result<Self> {
        let snapshot = Snapshot::read(folder, &app.store.folder)?;
        let digests = snapshot.digests();
        let is_same = |it: &&Arc<Hosted>| it.name() == snapshot.name && it.digests == digests;
        if let Some(hosted) = course.all().find(is_same) {
            return Ok(Self { snapshot, hosted: Arc::clone(hosted) });
        }
        let mut hosted = course::open(&app.store, top, &snapshot)?;
        app.premises.prepare(std::slice::from_mut(&mut hosted))?;
        Ok(Self { snapshot, hosted: Arc::new(hosted) })
    }

    fn accept(&self, db: &Db) -> Result<()> {
        db.begin_preview(&self.hosted, &self.snapshot)?;
        db.accept_preview(self.hosted.name())
    }
}

/// The course as the database has it, after the `occasion` has accepted what it may from the folder `top`.
/// A mistake in one assignment stops no other.
pub fn read_course(
    app: &App,
    top: &Path,
    occasion: Occasion,
    ready: &[&Arc<Hosted>],
) -> Result<Course> {
    let stored = Course::load(&app.store, &app.premises, top, ready)?;
    let (mut accepted, mut left_out, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    let folders = hosting::find_course(top).map(|course| course.assignments);
    problems.extend(
        folders.as_ref().err().map(|why| format!("Every assignment stays as it was: {why}")),
    );
    let is_gone =
        |it: &&Arc<Hosted>| folders.is_ok() && !course::folder_of(top, it.name()).exists();
    problems.extend(stored.assignments.iter().filter(is_gone).map(|hosted| {
        format!(
            "{} stays as it was, though its folder is gone. Hide it to stop taking work",
            hosted.name()
        )
    }));
    for folder in folders.unwrap_or_default() {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match take_up(app, &stored, top, &folder, occasion) {
            Ok(hosted) => accepted.extend(hosted),
            Err(why) if stored.get(&name).is_some() => {
                problems.push(format!("{name} stays as it was: {why}"))
            }
            Err(why) if !stored.left_out.contains(&name) => left_out.push((name, why)),
            Err(_) => {}
        }
    }
    let ready: Vec<_> = stored.all().chain(&accepted).collect();
    let mut course = if accepted.is_empty() {
        stored
    } else {
        Course::load(&app.store, &app.premises, top, &ready)?
    };
    left_out.iter().for_each(|(name, why)| course.leave_out(name, why));
    course.problems.extend(problems);
    course.problems.iter().for_each(|problem| log(format!("warning: {problem}")));
    Ok(course)
}

/// Returns the version in `folder` if it was accepted, and an error if it differs and wasn't.
fn take_up(
    app: &App,
    course: &Course,
    top: &Path,
    folder: &Path,
    occasion: Occasion,
) -> Result<Option<Arc<Hosted>>> {
    let candidate = Candidate::read(app, course, top, folder)?;
    let (hosted, name) = (&candidate.hosted, candidate.hosted.name());
    let refusal = |why: &str| Err(Problem::Unusable(why.into()));
    let present = course.get(name);
    if present.is_some_and(|present| present.version == hosted.version) {
        return Ok(None);
    }
    if let Some(why) =
        hosted.unfit.as_ref().filter(|_| present.is_some_and(|it| it.unfit.is_none()))
    {
        return Err(why.clone().into());
    }
    let is_new = app.store.read(|db| db.accepted_version(name))?.is_none();
    if course.previews.iter().any(|preview| preview.version == hosted.version) {
        return refusal("its changes are in a preview, which waits for you to apply it");
    }
    if is_new && occasion == Occasion::Preview {
        return Ok(None);
    }
    if !is_new && occasion != Occasion::Asked {
        return refusal("its files have changed. Read the course again, or preview a regrade");
    }
    app.store.write(|db| {
        if !is_new && could_change_grades(db, present.map(Arc::as_ref), hosted)? {
            return refusal(
                "its changes could alter grades. Preview a regrade to see them, and then apply it",
            );
        }
        if course.previews.iter().any(|preview| preview.name() == name) {
            return refusal(
                "its files have changed since a preview began. Apply or discard that first",
            );
        }
        candidate.accept(db)?;
        log(format!("{name} is now version {}", hosted.version.as_str()));
        Ok(Some(Arc::clone(hosted)))
    })
}

fn could_change_grades(db: &Db, present: Option<&Hosted>, next: &Hosted) -> Result<bool> {
    let has_other_tests = present.is_none_or(|present| present.edition != next.edition);
    if has_other_tests && db.has_grades_from_other_tests(next.name(), &next.edition)? {
        return Ok(true);
    }
    let Some(present) = present else { return Ok(false) };
    let (before, after) = (
        standings::of_class(db, present, Version::Standing)?,
        standings::of_class(db, next, Version::Standing)?,
    );
    let has_scores = before.rows().iter().any(|row| row.score.is_some());
    if !after.changes_since(&before).is_empty() || has_scores && present.manual() != next.manual() {
        return Ok(true);
    }
    // Work that is still in the queue has no score to compare.
    for upload in db.uploads(next.name())? {
        let extension = db.team(next.name(), &db.account(upload.account)?)?.extension;
        let [before, after] =
            [present, next].map(|it| it.lateness(upload.received, extension).sentence);
        if before != after {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Stores the assignment `name` as it is in the course's folder, as a preview. It returns that version.
pub fn begin_preview(app: &App, top: &Path, name: &str) -> Result<Arc<Hosted>> {
    let (course, folder) = (app.course(), course::folder_of(top, name));
    let unusable = |why: &dyn std::fmt::Display| {
        Problem::Unusable(format!("no preview was begun, and {name} stays as it was: {why}"))
    };
    let candidate = Candidate::read(app, &course, top, &folder)
        .map_err(|why| if why.is_ours() { why } else { unusable(&why) })?;
    let hosted = &candidate.hosted;
    if let Some(why) = &hosted.unfit {
        return Err(unusable(why));
    }
    app.store.write(|db| {
        // With no change at all, staff want everything graded again, as after an upgrade.
        let changes_only_terms = course.get(name).is_some_and(|present| {
            present.version != hosted.version
                && present.edition == hosted.edition
                && present.manual() == hosted.manual()
        }) && !db.has_grades_from_other_tests(name, &hosted.edition)?;
        db.begin_preview(hosted, &candidate.snapshot)?;
        if changes_only_terms { Ok(()) } else { db.begin_trial(name) }
    })?;
    Ok(candidate.hosted)
}

/// Removes the unpacked versions that `course` doesn't have. Nothing may be reading them.
pub fn clear_unpacked(app: &App, course: &Course) {
    for entry in std::fs::read_dir(course::unpacked(&app.store)).into_iter().flatten().flatten() {
        if course.all().all(|hosted| entry.file_name() != hosted.version.as_str()) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
