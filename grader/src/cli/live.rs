//! Shows on a terminal how a grading is going: what it is doing, which test is slow, and what has
//! failed so far.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::terminal::{self, ProgressLine};
use crate::grade::report::TestReport;
use crate::model::test::Test;
use crate::os::progress;
use crate::render;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// A test that has run for this long is named. Failures wait as long, since the report of a quick
/// grading would only repeat them.
const PATIENCE: Duration = Duration::from_millis(400);

pub struct LiveView(Mutex<State>);

struct State {
    line: ProgressLine,
    start: Instant,
    testing: Option<Testing>,
    /// The tests that are under way, in the order in which they started.
    running: Vec<RunningTest>,
    /// One mistake fails many tests, so each group's verdict is shown once.
    shown_failures: HashSet<(String, &'static str)>,
    waiting_lines: String,
}

#[derive(Clone, Copy)]
struct Testing {
    since: Instant,
    done: usize,
    total: usize,
}

struct RunningTest {
    name: String,
    group: String,
    since: Instant,
}

impl LiveView {
    pub fn new() -> Self {
        Self(Mutex::new(State {
            line: ProgressLine::new("Compiling"),
            start: Instant::now(),
            testing: None,
            running: Vec::new(),
            shown_failures: HashSet::new(),
            waiting_lines: String::new(),
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the view up to date while `work` is done, and then erases its last line.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.state().line.is_shown() {
            return work();
        }
        let result = thread::scope(|scope| {
            let (_working, done) = mpsc::channel::<()>();
            let redraw = move || {
                while done.recv_timeout(REDRAW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.state().draw();
                }
            };
            // Without this thread, the view is still drawn after each test.
            let _ = thread::Builder::new().spawn_scoped(scope, redraw);
            work()
        });
        self.state().line.draw("");
        result
    }

    pub fn began(&self, Test { name, group, .. }: &Test) {
        let test = RunningTest { name: name.clone(), group: group.clone(), since: Instant::now() };
        self.state().running.push(test);
    }

    pub fn ended(&self, test: &Test, report: &dyn Fn() -> TestReport) {
        let mut state = self.state();
        state.running.retain(|it| it.name != test.name);
        if let Some(report) = state.line.is_shown().then(report)
            && let Some(line) = render::failure_line(&report, terminal::colour_for(&io::stderr()))
            && state.shown_failures.insert((report.function, render::words(report.verdict)))
        {
            state.waiting_lines += &line;
        }
    }

    pub fn count(&self, done: usize, total: usize) {
        let mut state = self.state();
        let since = state.testing.map_or_else(Instant::now, |it| it.since);
        state.testing = Some(Testing { since, done, total });
        state.draw();
    }

    /// Returns the groups of the tests that have begun and not ended.
    pub fn running_groups(&self) -> BTreeSet<String> {
        self.state().running.iter().map(|it| it.group.clone()).collect()
    }
}

impl State {
    fn draw(&mut self) {
        let Some(Testing { since, done, total }) = self.testing else {
            let activity =
                if progress::has_first_build() { "Preparing the tests, once" } else { "Compiling" };
            return self.line.draw(&match self.start.elapsed().as_secs() {
                0 => activity.into(),
                seconds => format!("{activity} ({seconds} s)"),
            });
        };
        if since.elapsed() > PATIENCE && !self.waiting_lines.is_empty() {
            self.line.draw("");
            terminal::eprint(&std::mem::take(&mut self.waiting_lines));
        }
        match self.running.first().map(|it| (&it.group, it.since.elapsed())) {
            Some((group, time)) if time > PATIENCE => {
                let text =
                    format!("{done}/{total}: {group} has run for {:.1} s", time.as_secs_f64());
                self.line.draw(&render::escape(&text));
            }
            _ => self.line.show("Testing", done, total, ""),
        }
    }
}
