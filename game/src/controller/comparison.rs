//! Every method and scoring function on one board, in turn, so that their times compare.

use std::sync::Arc;
use std::time::Duration;

use super::job::Job;
use super::search::{self, Finding};
use crate::model::Board;
use crate::solver::{Progress, Scoring, Shelf, Solver};

/// The quickest first, so that the table fills early.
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
    shelf: Arc<Shelf>,
    findings: Vec<Finding>,
    running: Option<Job<Finding>>,
}

pub enum Row<'a> {
    Done(&'a Finding),
    Running(&'a Progress),
    Waiting,
}

impl Comparison {
    /// For each search.
    pub const ALLOWANCE: Duration = Duration::from_secs(5);

    pub(super) fn start(board: Board, shelf: &Arc<Shelf>) -> Self {
        let mut comparison =
            Self { board, shelf: Arc::clone(shelf), findings: Vec::new(), running: None };
        comparison.start_next();
        comparison
    }

    fn start_next(&mut self) {
        let start = |&solver| search::start(solver, self.board, &self.shelf, None, Self::ALLOWANCE);
        self.running = SOLVERS.get(self.findings.len()).map(start);
    }

    pub(super) fn tick(&mut self) {
        if let Some(finding) = self.running.as_mut().and_then(Job::outcome) {
            self.findings.push(finding);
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
        let rows = self.findings.iter().map(Row::Done).chain(running);
        SOLVERS.into_iter().zip(rows.chain(std::iter::repeat_with(|| Row::Waiting)))
    }
}
