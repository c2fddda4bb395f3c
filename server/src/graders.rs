//! The threads that work through the queue.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use grader::hosting::{Digest, GradingSession, HostedAssignment, TooSlow, is_stopping};

use crate::app::App;
use crate::course::Course;
use crate::error::{Error, Result, log};
use crate::store::{AccountId, Job, JobResult, Lane, Stage};
use crate::sync::lock;

/// After this long a new grading session starts, which checks the sandbox again and makes a new
/// temporary folder. Operating systems delete temporary folders that have grown old.
const MAX_SESSION_TIME: Duration = Duration::from_secs(60 * 60);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);
const STACK_BYTES: usize = 8 << 20;

/// The grading threads of one lane of the queue.
struct Pool<'a> {
    app: &'a App,
    lane: Lane,
    size: usize,
    versions: &'a [&'a Digest],
    /// The accounts whose work this lane is grading, even in a session that is still finishing.
    busy: &'a Mutex<Vec<AccountId>>,
}

const LANES: [Lane; 3] = [Lane::Quick, Lane::Background, Lane::Slow];

type Busy = [Mutex<Vec<AccountId>>; LANES.len()];

/// Lowers this thread's priority. The threads and the programs that it starts inherit that.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn set_niceness(niceness: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), niceness);
}

/// Runs one grading session after another, until the server is told to stop.
pub fn run(app: &App, jobs: NonZeroUsize) {
    // Taking uploads matters more than grading them.
    set_niceness(5);
    let busy = &Busy::default();
    thread::scope(|scope| {
        while !is_stopping() {
            let (course, start) = (app.course(), Instant::now());
            let loaded = Arc::clone(&course);
            let is_current = move || {
                let is_fresh = start.elapsed() < MAX_SESSION_TIME;
                !is_stopping() && is_fresh && Arc::ptr_eq(&loaded, &app.course())
            };
            let goes_on = is_current.clone();
            let session = scope.spawn(move || run_session(app, &course, busy, jobs, goes_on));
            // The next session begins without waiting for this session's last job.
            while is_current() && !session.is_finished() {
                app.wakeup.wait();
            }
        }
    });
}

fn run_session(
    app: &App,
    course: &Course,
    busy: &Busy,
    jobs: NonZeroUsize,
    goes_on: impl Fn() -> bool + Sync,
) {
    let hosted: Vec<&HostedAssignment> = course.all().map(Arc::as_ref).collect();
    let versions = &Vec::from_iter(hosted.iter().map(|it| &it.version));
    let worked = app.config.with_session(&hosted, |session| {
        // Divide the jobs that fit in memory among the lanes. The first lanes get any remainder.
        let wanted = jobs.saturating_add((LANES.len() - 1) * jobs.get());
        let all = session.jobs_that_fit(wanted);
        let pools = LANES.map(|lane| {
            let size = all.saturating_sub(lane as usize).div_ceil(LANES.len()).max(1);
            Pool { app, lane, size, versions, busy: &busy[lane as usize] }
        });
        thread::scope(|scope| {
            for pool in pools.iter().flat_map(|pool| std::iter::repeat_n(pool, pool.size)) {
                let grader = thread::Builder::new().stack_size(STACK_BYTES);
                if let Err(cause) = grader.spawn_scoped(scope, || pool.work(session, &goes_on)) {
                    pause_after(cause);
                }
            }
        });
    });
    worked.unwrap_or_else(pause_after);
}

fn pause_after(fault: impl std::fmt::Display) {
    let start = Instant::now();
    if !is_stopping() {
        log(format!("error: grading waits: {fault}"));
    }
    while start.elapsed() < PAUSE_AFTER_ERROR && !is_stopping() {
        thread::sleep(Duration::from_millis(100));
    }
}

impl Pool<'_> {
    fn work(&self, session: &GradingSession, goes_on: impl Fn() -> bool) {
        if self.lane != Lane::Quick {
            set_niceness(19);
        }
        while goes_on() {
            match self.take() {
                Ok(Some(job)) => {
                    let done = self.run_job(session, &job);
                    lock(self.busy).retain(|&account| account != job.account);
                    // Wake the other lanes, since one may have the submission's next stage.
                    self.app.wakeup.notify();
                    done.unwrap_or_else(pause_after);
                }
                Ok(None) => self.app.wakeup.wait(),
                Err(error) => pause_after(error),
            }
        }
    }

    fn take(&self) -> Result<Option<Job>> {
        let mut busy = lock(self.busy);
        if busy.len() >= self.size {
            return Ok(None);
        }
        let job = self.app.store.read(|db| db.next_job(self.lane, &busy, self.versions))?;
        busy.extend(job.as_ref().map(|job| job.account));
        Ok(job)
    }

    fn run_job(&self, session: &GradingSession, job: &Job) -> Result<()> {
        let store = &self.app.store;
        let source = store.write(|db| db.begin_job(job).and_then(|()| db.source(job.receipt)))?;
        let result = catch_unwind(AssertUnwindSafe(|| grade(session, self.lane, job, &source)))
            .unwrap_or_else(|_| Err(Error::Machine("the grader has a bug".into())));
        // Discard the result, since the signal that stops the server may have killed a test too.
        if is_stopping() {
            return Ok(());
        }
        let result = result.unwrap_or_else(|failure| {
            log(format!("error: receipt {} will be graded again: {failure}", job.receipt));
            JobResult::Failed(failure.to_string())
        });
        store.write(|db| db.finish_job(job, result))
    }
}

fn grade(session: &GradingSession, lane: Lane, job: &Job, source: &str) -> Result<JobResult> {
    let version = &job.version;
    Ok(match (job.stage, &job.grade) {
        (Stage::Public, _) if lane == Lane::Quick => session
            .public_if_quick(version, source)?
            .map_or_else(|TooSlow| JobResult::TooSlow, JobResult::Public),
        (Stage::Public, _) => JobResult::Public(session.public(version, source)?),
        (Stage::Review, Some(grade)) => JobResult::Review(session.review(version, source, grade)?),
        _ => {
            // The public tests run again, from the cache, so that the public report and the full
            // report come from the same version of the tests.
            let public = session.public(version, source)?;
            let (grade, released) = session.all(version, source)?;
            JobResult::All { public, released, grade }
        }
    })
}
