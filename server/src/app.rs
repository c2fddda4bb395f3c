//! What the web and the graders share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use grader::hosting::{Hosted, Premises};

use crate::course::Course;
use crate::gate::Gate;
use crate::graders::Bell;
use crate::problem::Result;
use crate::store::{AccountId, Store};
use crate::turns::Turns;
use crate::versions::{self, Occasion};

/// More of one account's requests wait, so that a flood slows only its sender.
const REQUESTS_AT_ONCE: usize = 4;

pub struct App {
    pub store: Store,
    pub premises: Premises,
    pub gate: Gate,
    pub bell: Bell,
    pub turns: Turns<AccountId>,
    /// In the link with which the first member of staff makes their account.
    pub setup_token: String,
    course: Mutex<Arc<Course>>,
    /// Held while the course is read again.
    course_folder: Mutex<PathBuf>,
}

/// No lock of ours guards anything that a panic could leave half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl App {
    pub fn new(store: Store, premises: Premises, course_folder: PathBuf) -> Result<Self> {
        let app = Self {
            store,
            premises,
            gate: Gate::new()?,
            bell: Bell::default(),
            turns: Turns::new(REQUESTS_AT_ONCE),
            setup_token: crate::passwords::token()?,
            course: Mutex::default(),
            course_folder: Mutex::new(course_folder),
        };
        // Even a course with no assignment yet must not be served without its sandbox.
        app.premises.prepare(&mut [])?;
        app.change_course(Occasion::Start, |_| Ok(None))?;
        versions::clear_unpacked(&app, &app.course());
        Ok(app)
    }

    pub fn course(&self) -> Arc<Course> {
        Arc::clone(&lock(&self.course))
    }

    /// Makes a `change` to the stored versions, and then, even if that fails, reads the course again. The change is given
    /// the course's folder, and returns the version that it has read from there, if it has.
    pub fn change_course(
        &self,
        occasion: Occasion,
        change: impl FnOnce(&Path) -> Result<Option<Arc<Hosted>>>,
    ) -> Result<()> {
        let folder = lock(&self.course_folder);
        let (read, present) = (change(&folder), self.course());
        let ready: Vec<_> = present.all().chain(read.iter().flatten()).collect();
        // What was stored holds from now on, however long the folder takes to read.
        let stored = Arc::new(Course::load(&self.store, &self.premises, &folder, &ready)?);
        *lock(&self.course) = Arc::clone(&stored);
        let course = versions::read_course(self, &folder, occasion, &Vec::from_iter(stored.all()))?;
        *lock(&self.course) = Arc::new(course);
        // On a full disk the server should start all the same, and failed gradings only wait longer.
        let _ = self.store.write(|db| db.retry_gradings().and_then(|()| db.reorder_all()));
        self.bell.ring();
        read.map(drop)
    }
}
