//! A search in the background, and the film of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::time::Duration;

use super::job::Job;
use crate::model::Board;
use crate::solver::{Shelf, Solution, Solver, Stop, Visit, Watch};

/// How far the search may run ahead of its film.
const MAX_AHEAD: usize = 256;
/// How far the film can be stepped back.
const MAX_KEPT: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Finding {
    pub solution: Result<Solution, Stop>,
    pub visited: u64,
    /// Absent where the search waited for its film.
    pub time: Option<Duration>,
}

pub fn start(
    solver: Solver,
    board: Board,
    shelf: &Arc<Shelf>,
    audience: Option<SyncSender<Visit>>,
    allowance: Duration,
) -> Job<Finding> {
    let shelf = Arc::clone(shelf);
    Job::start(move |progress| {
        let is_timed = audience.is_none();
        let mut watch = Watch::new(progress).shown_to(audience).for_at_most(allowance);
        let solution = solver.solve(board, &shelf, &mut watch);
        Finding { solution, visited: watch.visited(), time: is_timed.then(|| watch.time()) }
    })
}

/// The boards of a search, one by one. Once it is dropped, the search runs freely.
pub struct Film {
    coming: Receiver<Visit>,
    kept: VecDeque<Visit>,
    /// An index into `kept`.
    shown: usize,
}

impl Film {
    pub fn new(board: Board) -> (Self, SyncSender<Visit>) {
        let (audience, coming) = mpsc::sync_channel(MAX_AHEAD);
        let kept = VecDeque::from([Visit { board, depth: 0, number: 0 }]);
        (Self { coming, kept, shown: 0 }, audience)
    }

    pub fn shown(&self) -> Visit {
        self.kept[self.shown]
    }

    /// Fails if the search hasn't got so far yet, or has ended.
    pub fn forward(&mut self) -> Result<(), TryRecvError> {
        if self.shown + 1 == self.kept.len() {
            self.kept.push_back(self.coming.try_recv()?);
        }
        if self.kept.len() > MAX_KEPT {
            self.kept.pop_front();
        } else {
            self.shown += 1;
        }
        Ok(())
    }

    pub fn can_go_back(&self) -> bool {
        self.shown > 0
    }

    pub fn back(&mut self) {
        self.shown = self.shown.saturating_sub(1);
    }
}
