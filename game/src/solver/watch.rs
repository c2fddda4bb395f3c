//! How another thread follows a search, paces it, and cancels it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Stop;
use crate::model::Board;

/// Boards from one report to the next: a few milliseconds at most of searching.
const REPORT_EVERY: u64 = 16_384;

/// Shared between a search and whoever waits for it.
#[derive(Default)]
pub struct Progress {
    visited: AtomicU64,
    bound: AtomicUsize,
    tables_built: Mutex<Option<f32>>,
    is_cancelled: AtomicBool,
}

impl Progress {
    pub fn visited(&self) -> u64 {
        self.visited.load(Relaxed)
    }

    /// How deep the search now goes.
    pub fn bound(&self) -> usize {
        self.bound.load(Relaxed)
    }

    /// From 0 to 1, while pattern databases are being built.
    pub fn tables_built(&self) -> Option<f32> {
        *self.tables_built.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn set_tables_built(&self, share: Option<f32>) {
        *self.tables_built.lock().unwrap_or_else(PoisonError::into_inner) = share;
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn go_on(&self) -> Result<(), Stop> {
        if self.is_cancelled.load(Relaxed) { Err(Stop::Cancelled) } else { Ok(()) }
    }
}

/// A board that a search looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visit {
    pub board: Board,
    /// In moves from the start.
    pub depth: usize,
    /// How many boards had been visited, with this one.
    pub number: u64,
}

/// The search's end.
pub struct Watch<'a> {
    pub(super) progress: &'a Progress,
    visited: u64,
    next_report: u64,
    audience: Option<SyncSender<Visit>>,
    started: Instant,
    allowance: Duration,
}

impl<'a> Watch<'a> {
    pub fn new(progress: &'a Progress) -> Self {
        Self {
            progress,
            visited: 0,
            next_report: 0,
            audience: None,
            started: Instant::now(),
            allowance: Duration::MAX,
        }
    }

    /// The search waits for `audience` to take each board, and runs freely once it has left.
    pub fn shown_to(self, audience: Option<SyncSender<Visit>>) -> Self {
        Self { audience, ..self }
    }

    pub fn for_at_most(self, allowance: Duration) -> Self {
        Self { allowance, ..self }
    }

    pub fn visited(&self) -> u64 {
        self.visited
    }

    /// Without the loading of tables.
    pub fn time(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn has_audience(&self) -> bool {
        self.audience.is_some()
    }

    pub(super) fn restart_clock(&mut self) {
        self.started = Instant::now();
    }

    pub(super) fn deepen(&self, bound: usize) {
        self.progress.bound.store(bound, Relaxed);
    }

    /// Call for every board that a move leads to.
    #[inline]
    pub(super) fn visit(
        &mut self,
        depth: usize,
        board: impl FnOnce() -> Board,
    ) -> Result<(), Stop> {
        self.visited += 1;
        if self.visited < self.next_report { Ok(()) } else { self.report(depth, board()) }
    }

    /// The same for `count` boards, which `board` gives by their index.
    #[inline]
    pub(super) fn visit_all(
        &mut self,
        count: usize,
        depth: usize,
        board: impl Fn(usize) -> Board,
    ) -> Result<(), Stop> {
        if self.visited + (count as u64) < self.next_report {
            self.visited += count as u64;
            return Ok(());
        }
        (0..count).try_for_each(|index| self.visit(depth, || board(index)))
    }

    #[cold]
    fn report(&mut self, depth: usize, board: Board) -> Result<(), Stop> {
        let visit = Visit { board, depth, number: self.visited };
        self.audience.take_if(|audience| audience.send(visit).is_err());
        self.next_report = self.visited + if self.audience.is_some() { 1 } else { REPORT_EVERY };
        self.progress.visited.store(self.visited, Relaxed);
        if self.time() > self.allowance {
            return Err(Stop::OutOfTime);
        }
        self.progress.go_on()
    }
}
