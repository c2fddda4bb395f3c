//! The threads that work through the queue.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use grader::Failure;
use grader::hosting::{Digest, Hosted, Shift, TooSlow, is_stopping};

use crate::app::App;
use crate::course::Course;
use crate::problem::{Result, log};
use crate::store::{AccountId, Job, Lane, Outcome, Stage};
use crate::sync::lock;

/// Then the sandbox is proven anew, with a new temporary folder: systems clear old ones away.
const LONGEST_SHIFT: Duration = Duration::from_secs(60 * 60);
const REST_AFTER_FAULT: Duration = Duration::from_secs(5);
const STACK_BYTES: usize = 8 << 20;

/// The graders of one lane.
struct Crew<'a> {
    app: &'a App,
    lane: Lane,
    size: usize,
    versions: &'a [&'a Digest],
    /// Those whose work this lane is grading, in this shift or the last.
    busy: &'a Mutex<Vec<AccountId>>,
}

const LANES: [Lane; 3] = [Lane::Quick, Lane::Background, Lane::Slow];

/// For each lane, the accounts whose work it is grading.
type Busy = [Mutex<Vec<AccountId>>; LANES.len()];

/// Lowers this thread's priority. The threads and the programs that it starts inherit that.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn be_nice(niceness: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), niceness);
}

/// Until the server is told to stop.
pub fn run(app: &App, jobs: NonZeroUsize) {
    // Receipts come first.
    be_nice(5);
    let busy = &Busy::default();
    thread::scope(|scope| {
        while !is_stopping() {
            let (course, start) = (app.course(), Instant::now());
            let is_current = {
                let course = Arc::clone(&course);
                move || {
                    !is_stopping()
                        && start.elapsed() < LONGEST_SHIFT
                        && Arc::ptr_eq(&course, &app.course())
                }
            };
            let goes_on = is_current.clone();
            let shift = scope.spawn(move || work_shift(app, &course, busy, jobs, goes_on));
            // The next begins without waiting for this one's last job.
            while is_current() && !shift.is_finished() {
                app.wakeup.wait();
            }
        }
    });
}

fn work_shift(
    app: &App,
    course: &Course,
    busy: &Busy,
    jobs: NonZeroUsize,
    goes_on: impl Fn() -> bool + Sync,
) {
    let hosted: Vec<&Hosted> = course.all().map(Arc::as_ref).collect();
    let versions = &Vec::from_iter(hosted.iter().map(|it| &it.version));
    let worked = app.config.shift(&hosted, |shift| {
        // The lanes share the memory, and the first ones get what is left over.
        let wanted = jobs.saturating_add((LANES.len() - 1) * jobs.get());
        let all = shift.jobs_that_fit(wanted);
        let crews = LANES.map(|lane| {
            let size = all.saturating_sub(lane as usize).div_ceil(LANES.len()).max(1);
            Crew { app, lane, size, versions, busy: &busy[lane as usize] }
        });
        thread::scope(|scope| {
            for crew in crews.iter().flat_map(|crew| std::iter::repeat_n(crew, crew.size)) {
                let grader = thread::Builder::new().stack_size(STACK_BYTES);
                if let Err(cause) = grader.spawn_scoped(scope, || crew.work(shift, &goes_on)) {
                    rest_after(cause);
                }
            }
        });
    });
    worked.unwrap_or_else(rest_after);
}

fn rest_after(fault: impl std::fmt::Display) {
    let start = Instant::now();
    if !is_stopping() {
        log(format!("error: grading waits: {fault}"));
    }
    while start.elapsed() < REST_AFTER_FAULT && !is_stopping() {
        thread::sleep(Duration::from_millis(100));
    }
}

impl Crew<'_> {
    fn work(&self, shift: &Shift, goes_on: impl Fn() -> bool) {
        if self.lane != Lane::Quick {
            be_nice(19);
        }
        while goes_on() {
            match self.take() {
                Ok(Some(job)) => {
                    let done = self.carry_out(shift, &job);
                    lock(self.busy).retain(|&account| account != job.account);
                    // Its next stage may be for another lane.
                    self.app.wakeup.notify();
                    done.unwrap_or_else(rest_after);
                }
                Ok(None) => self.app.wakeup.wait(),
                Err(problem) => rest_after(problem),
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

    fn carry_out(&self, shift: &Shift, job: &Job) -> Result<()> {
        let store = &self.app.store;
        let source = store.write(|db| db.begin_job(job).and_then(|()| db.source(job.receipt)))?;
        let outcome = catch_unwind(AssertUnwindSafe(|| grade(shift, self.lane, job, &source)))
            .unwrap_or_else(|_| Err(Failure::Machine("the grader has a bug".into())));
        // Whatever stops the server may have ended a test's process too.
        if is_stopping() {
            return Ok(());
        }
        let outcome = outcome.unwrap_or_else(|failure| {
            log(format!("error: receipt {} will be graded again: {failure}", job.receipt));
            Outcome::Failed(failure.to_string())
        });
        store.write(|db| db.finish_job(job, outcome))
    }
}

fn grade(
    shift: &Shift,
    lane: Lane,
    job: &Job,
    source: &str,
) -> std::result::Result<Outcome, Failure> {
    let version = &job.version;
    Ok(match (job.stage, &job.grade) {
        (Stage::Public, _) if lane == Lane::Quick => shift
            .public_if_quick(version, source)?
            .map_or_else(|TooSlow| Outcome::TooSlow, Outcome::Public),
        (Stage::Public, _) => Outcome::Public(shift.public(version, source)?),
        (Stage::Review, Some(grade)) => Outcome::Review(shift.review(version, source, grade)?),
        _ => {
            // The public tests again, from the cache, so that both reports are of the same tests.
            let public = shift.public(version, source)?;
            let (grade, released) = shift.all(version, source)?;
            Outcome::All { public, released, grade }
        }
    })
}
