//! Runs work on another thread, so that the window never waits.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crate::solver::Progress;

/// Work that runs on its own thread. Dropping the job cancels the work.
pub struct Job<T> {
    thread: Option<JoinHandle<T>>,
    progress: Arc<Progress>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce(&Progress) -> T + Send + 'static) -> Self {
        let progress = Arc::new(Progress::default());
        let theirs = Arc::clone(&progress);
        Self { thread: Some(thread::spawn(move || work(&theirs))), progress }
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Returns the result once, when the work has finished, and `None` at all other times.
    pub fn take_result(&mut self) -> Option<T> {
        let result = self.thread.take_if(|thread| thread.is_finished())?.join();
        Some(result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
