//! Lets another thread follow a search, slow it down and cancel it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::StopReason;
use crate::model::Board;

/// A search reports its progress each time it has visited this many boards (a few ms at most).
const REPORT_EVERY: u64 = 16_384;

/// The state that a search shares with the thread that waits for it.
#[derive(Default)]
pub struct Progress {
    visited: AtomicU64,
    bound: AtomicUsize,
    table_progress: Mutex<Option<f32>>,
    is_cancelled: AtomicBool,
}

impl Progress {
    pub fn visited(&self) -> u64 {
        self.visited.load(Relaxed)
    }

    /// Returns the depth limit of the search's current round.
    pub fn bound(&self) -> usize {
        self.bound.load(Relaxed)
    }

    /// Returns the progress, from 0 to 1, of any pattern databases that are being built.
    pub fn table_progress(&self) -> Option<f32> {
        *self.table_progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn set_table_progress(&self, fraction: Option<f32>) {
        *self.table_progress.lock().unwrap_or_else(PoisonError::into_inner) = fraction;
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn check_cancelled(&self) -> Result<(), StopReason> {
        if self.is_cancelled.load(Relaxed) { Err(StopReason::Cancelled) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visit {
    pub board: Board,
    /// This is the number of moves from the starting board.
    pub depth: usize,
    /// The visits of a search are numbered from 1.
    pub number: u64,
}

/// The search's side of a [`Progress`]. It counts the visited boards, and stops the search when it
/// is cancelled or out of time.
pub struct Monitor<'a> {
    pub(super) progress: &'a Progress,
    visited: u64,
    next_report: u64,
    viewer: Option<SyncSender<Visit>>,
    started: Instant,
    time_limit: Duration,
}

impl<'a> Monitor<'a> {
    pub fn new(progress: &'a Progress) -> Self {
        Self {
            progress,
            visited: 0,
            next_report: 0,
            viewer: None,
            started: Instant::now(),
            time_limit: Duration::MAX,
        }
    }

    /// Makes the search send every board to `viewer`, and wait while that channel is full. The
    /// search runs at full speed once the receiver is dropped.
    pub fn with_viewer(self, viewer: Option<SyncSender<Visit>>) -> Self {
        Self { viewer, ..self }
    }

    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub fn visited(&self) -> u64 {
        self.visited
    }

    /// Returns the time spent searching, which leaves out the time to load or build tables.
    pub fn time(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn has_viewer(&self) -> bool {
        self.viewer.is_some()
    }

    pub(super) fn restart_clock(&mut self) {
        self.started = Instant::now();
    }

    pub(super) fn set_bound(&self, bound: usize) {
        self.progress.bound.store(bound, Relaxed);
    }

    /// A search must call this for every board that a move leads to.
    #[inline]
    pub(super) fn visit(
        &mut self,
        depth: usize,
        board: impl FnOnce() -> Board,
    ) -> Result<(), StopReason> {
        self.visited += 1;
        if self.visited < self.next_report { Ok(()) } else { self.report(depth, board()) }
    }

    /// Records `count` visits at once. `board(i)` must return the board of the `i`th visit.
    #[inline]
    pub(super) fn visit_all(
        &mut self,
        count: usize,
        depth: usize,
        board: impl Fn(usize) -> Board,
    ) -> Result<(), StopReason> {
        if self.visited + (count as u64) < self.next_report {
            self.visited += count as u64;
            return Ok(());
        }
        (0..count).try_for_each(|index| self.visit(depth, || board(index)))
    }

    #[cold]
    fn report(&mut self, depth: usize, board: Board) -> Result<(), StopReason> {
        let visit = Visit { board, depth, number: self.visited };
        self.viewer.take_if(|viewer| viewer.send(visit).is_err());
        self.next_report = self.visited + if self.viewer.is_some() { 1 } else { REPORT_EVERY };
        self.progress.visited.store(self.visited, Relaxed);
        if self.time() > self.time_limit {
            return Err(StopReason::OutOfTime);
        }
        self.progress.check_cancelled()
    }
}
