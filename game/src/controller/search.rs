//! Runs a search in the background, and plays back the boards that it visits.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::time::Duration;

use super::job::Job;
use crate::model::Board;
use crate::solver::{Monitor, Solution, Solver, StopReason, TableCache, Visit};

/// The search may run this many boards ahead of its playback.
const MAX_AHEAD: usize = 256;
const MAX_HISTORY: usize = 10_000;

#[derive(Clone, Debug)]
pub struct SearchResult {
    pub solution: Result<Solution, StopReason>,
    pub visited: u64,
    /// This is `None` if the search was shown, because it then spent time waiting for the playback.
    pub time: Option<Duration>,
}

pub fn start(
    solver: Solver,
    board: Board,
    tables: &Arc<TableCache>,
    viewer: Option<SyncSender<Visit>>,
    time_limit: Duration,
) -> Job<SearchResult> {
    let tables = Arc::clone(tables);
    Job::start(move |progress| {
        let is_timed = viewer.is_none();
        let mut monitor = Monitor::new(progress).with_viewer(viewer).with_time_limit(time_limit);
        let solution = solver.solve(board, &tables, &mut monitor);
        SearchResult {
            solution,
            visited: monitor.visited(),
            time: is_timed.then(|| monitor.time()),
        }
    })
}

/// Steps through the boards that a search visits. Dropping it lets the search run at full speed.
pub struct Playback {
    incoming: Receiver<Visit>,
    history: VecDeque<Visit>,
    position: usize,
}

impl Playback {
    pub fn new(board: Board) -> (Self, SyncSender<Visit>) {
        let (viewer, incoming) = mpsc::sync_channel(MAX_AHEAD);
        let history = VecDeque::from([Visit { board, depth: 0, number: 0 }]);
        (Self { incoming, history, position: 0 }, viewer)
    }

    pub fn shown(&self) -> Visit {
        self.history[self.position]
    }

    /// Moves to the next board. Fails if the search hasn't got that far yet, or has ended.
    pub fn forward(&mut self) -> Result<(), TryRecvError> {
        if self.position + 1 == self.history.len() {
            self.history.push_back(self.incoming.try_recv()?);
        }
        if self.history.len() > MAX_HISTORY {
            self.history.pop_front();
        } else {
            self.position += 1;
        }
        Ok(())
    }

    pub fn can_go_back(&self) -> bool {
        self.position > 0
    }

    pub fn back(&mut self) {
        self.position = self.position.saturating_sub(1);
    }
}
