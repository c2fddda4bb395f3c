//! What the web and the graders share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use grader::hosting::Premises;

use crate::course::Course;
use crate::gate::Gate;
use crate::graders::Bell;
use crate::problem::Result;
use crate::store::{AccountId, Store};
use crate::turns::Turns;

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
        app.read_course()?;
        Ok(app)
    }

    pub fn course(&self) -> Arc<Course> {
        Arc::clone(&lock(&self.course))
    }

    pub fn read_course(&self) -> Result<()> {
        let folder = lock(&self.course_folder);
        let course = Course::read(&folder, &self.premises, &self.course())?;
        *lock(&self.course) = Arc::new(course);
        // On a full disk the server should start all the same, and failed gradings only wait longer.
        let _ = self.store.write(|db| db.retry_gradings());
        self.bell.ring();
        Ok(())
    }
}
