//! The state that the web pages and the grading threads share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use grader::hosting::{GradingConfig, HostedAssignment};

use crate::authenticator::Authenticator;
use crate::course::{Course, Loader};
use crate::error::Result;
use crate::store::{AccountId, Store};
use crate::sync::{KeyedSemaphore, Wakeup, lock};
use crate::versions::Trigger;

/// The limit for one account. Further requests wait, so that a flood slows only its sender.
const REQUESTS_AT_ONCE: usize = 4;

pub struct App {
    pub store: Arc<Store>,
    pub config: GradingConfig,
    pub authenticator: Arc<Authenticator>,
    pub wakeup: Wakeup,
    pub requests: KeyedSemaphore<AccountId>,
    /// The secret in the link with which the first member of staff makes their account.
    pub setup_token: String,
    course: Mutex<Arc<Course>>,
    /// The lock is held while the course is reloaded, so that only one reload runs at a time.
    course_folder: Mutex<PathBuf>,
}

impl App {
    pub fn new(store: Arc<Store>, config: GradingConfig, course_folder: PathBuf) -> Result<Self> {
        let app = Self {
            authenticator: Arc::new(Authenticator::new(Arc::clone(&store))?),
            store,
            config,
            wakeup: Wakeup::default(),
            requests: KeyedSemaphore::new(REQUESTS_AT_ONCE),
            setup_token: crate::passwords::token()?,
            course: Mutex::default(),
            course_folder: Mutex::new(course_folder),
        };
        // This checks the sandbox, which must work even if the course has no assignment yet.
        app.config.prepare(&mut [])?;
        app.change_course(Trigger::Start, |_| Ok(None))?;
        app.course().remove_other_unpacked(&app.store);
        Ok(app)
    }

    pub fn course(&self) -> Arc<Course> {
        Arc::clone(&lock(&self.course))
    }

    /// Runs `change` on the stored versions of the assignments, and then reloads the course, even
    /// if `change` failed. If `change` loaded a version, it returns that to save loading it again.
    pub fn change_course(
        &self,
        trigger: Trigger,
        change: impl FnOnce(&Loader) -> Result<Option<Arc<HostedAssignment>>>,
    ) -> Result<()> {
        let folder = lock(&self.course_folder);
        let loader = Loader { store: &self.store, config: &self.config, top: &folder };
        let (read, present) = (change(&loader), self.course());
        let ready: Vec<_> = present.all().chain(read.iter().flatten()).collect();
        // Put the stored versions into use first, because reading the folder may take long.
        let stored = Arc::new(loader.load(&ready)?);
        *lock(&self.course) = Arc::clone(&stored);
        let course = loader.read_folder(trigger, &Vec::from_iter(stored.all()))?;
        *lock(&self.course) = Arc::new(course);
        // Ignore errors, so that the server starts on a full disk. Retries then only come later.
        let _ = self.store.write(|db| db.retry_gradings().and_then(|()| db.reorder_all()));
        self.wakeup.notify();
        read.map(drop)
    }
}
