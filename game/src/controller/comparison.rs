//! Runs every solver on one board. They run one at a time, so that their times are comparable.

use std::sync::Arc;
use std::time::Duration;

use super::job::Job;
use super::search::{self, SearchResult};
use crate::model::Board;
use crate::solver::{Progress, Scoring, Solver, TableCache};

/// The quickest solvers come first, so that the table starts to fill early.
const SOLVERS: [Solver; 6] = [
    Solver::Fast,
    Solver::Optimal(Scoring::Patterns),
    Solver::Optimal(Scoring::LinearConflict),
    Solver::Optimal(Scoring::Manhattan),
    Solver::Optimal(Scoring::None),
    Solver::Dfs,
];

pub struct Comparison {
    board: Board,
    tables: Arc<TableCache>,
    results: Vec<SearchResult>,
    running: Option<Job<SearchResult>>,
}

pub enum Row<'a> {
    Done(&'a SearchResult),
    Running(&'a Progress),
    Waiting,
}

impl Comparison {
    pub const MAX_SEARCH_TIME: Duration = Duration::from_secs(5);

    pub(super) fn start(board: Board, tables: &Arc<TableCache>) -> Self {
        let mut comparison =
            Self { board, tables: Arc::clone(tables), results: Vec::new(), running: None };
        comparison.start_next();
        comparison
    }

    fn start_next(&mut self) {
        let start =
            |&solver| search::start(solver, self.board, &self.tables, None, Self::MAX_SEARCH_TIME);
        self.running = SOLVERS.get(self.results.len()).map(start);
    }

    pub(super) fn tick(&mut self) {
        if let Some(result) = self.running.as_mut().and_then(Job::take_result) {
            self.results.push(result);
            self.start_next();
        }
    }

    pub fn board(&self) -> Board {
        self.board
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn rows(&self) -> impl Iterator<Item = (Solver, Row<'_>)> {
        let running = self.running.iter().map(|job| Row::Running(job.progress()));
        let rows = self.results.iter().map(Row::Done).chain(running);
        SOLVERS.into_iter().zip(rows.chain(std::iter::repeat_with(|| Row::Waiting)))
    }
}
