//! Decides when a change in the course's folder takes effect.
//!
//! A new assignment is accepted when the server starts, or when staff reload the course. A changed
//! assignment is accepted only when staff ask, and they must first preview any change to grades.

use std::path::Path;
use std::sync::Arc;

use grader::hosting::{self, HostedAssignment, Snapshot};

use crate::course::{self, Course, Loader};
use crate::error::{Error, Result, log, reject};
use crate::standings;
use crate::store::Db;

/// Why the course's folder is being read.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// The server is starting. New assignments are accepted, but changed ones are not.
    Start,
    /// A preview begins or ends. Nothing is accepted.
    Preview,
    /// Staff have pressed "Read the course again".
    Asked,
}

impl Loader<'_> {
    /// Accepts the new and changed assignments in the course's folder, as far as `trigger` allows,
    /// and returns the resulting course. A mistake in one assignment doesn't affect the others.
    pub fn read_folder(
        &self,
        trigger: Trigger,
        ready: &[&Arc<HostedAssignment>],
    ) -> Result<Course> {
        let stored = self.load(ready)?;
        let (mut accepted, mut left_out, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let folders = hosting::find_course(self.top).map(|course| course.assignments);
        if let Err(why) = &folders {
            problems.push(format!("Every assignment stays as it was: {why}"));
        }
        for name in stored.assignments.iter().map(|hosted| hosted.name()) {
            if folders.is_ok() && !course::folder_of(self.top, name).exists() {
                problems.push(format!(
                    "{name} stays as it was, though its folder is gone. Hide it to stop taking work"
                ));
            }
        }
        for folder in folders.unwrap_or_default() {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            match self.try_accept(&stored, &folder, trigger) {
                Ok(hosted) => accepted.extend(hosted),
                Err(why) if stored.get(&name).is_some() => {
                    problems.push(format!("{name} stays as it was: {why}"))
                }
                Err(why) if !stored.left_out.contains(&name) => left_out.push((name, why)),
                Err(_) => {}
            }
        }
        let ready: Vec<_> = stored.all().chain(&accepted).collect();
        let mut course = if accepted.is_empty() { stored } else { self.load(&ready)? };
        left_out.iter().for_each(|(name, why)| course.leave_out(name, why));
        course.problems.extend(problems);
        course.problems.iter().for_each(|problem| log(format!("warning: {problem}")));
        Ok(course)
    }

    /// Reads the assignment in `folder`. It is prepared for grading, or reused if `course` has it.
    fn read_assignment(
        &self,
        course: &Course,
        folder: &Path,
    ) -> Result<(Snapshot, Arc<HostedAssignment>)> {
        let snapshot = Snapshot::read(folder, &self.store.folder)?;
        let (name, digests) = (&snapshot.name, snapshot.digests());
        if let Some(hosted) = course.all().find(|it| it.name() == name && it.digests == digests) {
            return Ok((snapshot, Arc::clone(hosted)));
        }
        let mut hosted = course::open(self.store, self.top, &snapshot)?;
        self.config.prepare(std::slice::from_mut(&mut hosted))?;
        Ok((snapshot, Arc::new(hosted)))
    }

    /// Accepts the version in `folder` if `trigger` allows, and returns it. Returns `None` if there
    /// is nothing to do, and an error that says why if a change can't be accepted.
    fn try_accept(
        &self,
        course: &Course,
        folder: &Path,
        trigger: Trigger,
    ) -> Result<Option<Arc<HostedAssignment>>> {
        let (snapshot, hosted) = self.read_assignment(course, folder)?;
        let name = &snapshot.name;
        let present = course.get(name).map(Arc::as_ref);
        if present.is_some_and(|present| present.version == hosted.version) {
            return Ok(None);
        }
        if let (Some(why), Some(None)) =
            (&hosted.grading_error, present.map(|it| &it.grading_error))
        {
            return Err(why.clone().into());
        }
        let is_new = self.store.read(|db| db.accepted_version(name))?.is_none();
        if course.previews.iter().any(|preview| preview.version == hosted.version) {
            return reject("its changes are in a preview, which waits for you to apply it");
        }
        if is_new && trigger == Trigger::Preview {
            return Ok(None);
        }
        if !is_new && trigger != Trigger::Asked {
            return reject("its files have changed. Read the course again, or preview a regrade");
        }
        self.store.write(|db| {
            if !is_new && could_change_grades(db, present, &hosted)? {
                return reject("its changes could alter grades. Preview a regrade to see them, and then apply it");
            }
            if course.previews.iter().any(|preview| preview.name() == name) {
                return reject("its files have changed since a preview began. Apply or discard that first");
            }
            db.begin_preview(&hosted, &snapshot)?;
            db.accept_preview(name)?;
            log(format!("{name} is now version {}", hosted.version.as_str()));
            Ok(Some(hosted))
        })
    }

    /// Stores the assignment `name` from the course's folder as a preview, and returns that version.
    pub fn begin_preview(&self, course: &Course, name: &str) -> Result<Arc<HostedAssignment>> {
        let unusable = |why: &dyn std::fmt::Display| {
            Error::Unusable(format!("no preview was begun, and {name} stays as it was: {why}"))
        };
        let (snapshot, hosted) =
            self.read_assignment(course, &course::folder_of(self.top, name))
                .map_err(|why| if why.is_internal() { why } else { unusable(&why) })?;
        if let Some(why) = &hosted.grading_error {
            return Err(unusable(why));
        }
        self.store.write(|db| {
            // A preview of unchanged files grades everything again, as staff want after an upgrade.
            let changes_only_terms = course.get(name).is_some_and(|present| {
                present.version != hosted.version
                    && present.tests_digest == hosted.tests_digest
                    && present.manual() == hosted.manual()
            }) && !db
                .has_grades_from_other_tests(name, &hosted.tests_digest)?;
            db.begin_preview(&hosted, &snapshot)?;
            if changes_only_terms { Ok(()) } else { db.begin_trial(name) }
        })?;
        Ok(hosted)
    }
}

fn could_change_grades(
    db: &Db,
    present: Option<&HostedAssignment>,
    next: &HostedAssignment,
) -> Result<bool> {
    let has_other_tests = present.is_none_or(|present| present.tests_digest != next.tests_digest);
    if has_other_tests && db.has_grades_from_other_tests(next.name(), &next.tests_digest)? {
        return Ok(true);
    }
    let Some(present) = present else { return Ok(false) };
    let (before, after) = (standings::of_class(db, present)?, standings::of_class(db, next)?);
    let has_scores = before.rows().iter().any(|row| row.score.is_some());
    if !after.changes_since(&before).is_empty() || has_scores && present.manual() != next.manual() {
        return Ok(true);
    }
    // Work that is still in the queue has no score to compare, so its lateness is compared.
    for upload in db.uploads(next.name())? {
        let extension = db.team_of(next.name(), upload.account)?.extension;
        let lateness =
            |hosted: &HostedAssignment| hosted.lateness(upload.received, extension).sentence;
        if lateness(present) != lateness(next) {
            return Ok(true);
        }
    }
    Ok(false)
}
