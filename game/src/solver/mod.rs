//! Solves boards by several methods. Each runs on the caller's thread and reports to a [`Monitor`].

mod dfs;
mod fast;
mod monitor;
mod optimal;
mod patterns;
mod score;
mod student;
#[cfg(test)]
pub mod tests;

use std::fmt;

pub use monitor::{Monitor, Progress, Visit};
pub use patterns::{TableCache, TableSize};
pub use student::{Attempt, StudentSolver, Verdict};

use self::score::{LinearConflict, Manhattan, NoEstimate};
use crate::model::{Board, OddParity, Side, Tile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Depth-first search with a visited set, deepened as needed; gives up on hard boards
    Dfs,
    /// A short solution to any board, at once
    Fast,
    /// A shortest solution, up to 4×4
    Optimal,
}

/// The way in which the optimal method estimates the moves that are left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scoring {
    /// No estimate
    None,
    /// The rows and columns that the tiles are from home
    Manhattan,
    /// That, and two moves for each tile that must leave its line to let another pass
    LinearConflict,
    /// Pattern databases: the exact moves that each group of tiles needs
    Patterns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solver {
    Dfs,
    Fast,
    Optimal(Scoring),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    Unsolvable(OddParity),
    TooLarge(Side),
    /// Depth-first search has no room for more boards. Any solution has more than `depth` moves.
    GaveUp {
        depth: u8,
    },
    OutOfTime,
    Cancelled,
}

/// The tiles to slide, first move first.
pub type Solution = Vec<Tile>;

impl Solver {
    pub fn new(method: Method, scoring: Scoring) -> Self {
        match method {
            Method::Dfs => Self::Dfs,
            Method::Fast => Self::Fast,
            Method::Optimal => Self::Optimal(scoring),
        }
    }

    /// Fails, without searching, if the board is unsolvable or too large for this solver.
    pub fn check_board(self, board: &Board) -> Result<(), StopReason> {
        if let Some(parity) = board.why_unsolvable() {
            return Err(StopReason::Unsolvable(parity));
        }
        if matches!(self, Self::Optimal(_)) && board.side() > Side::CLASSIC {
            return Err(StopReason::TooLarge(board.side()));
        }
        Ok(())
    }

    pub fn solve(
        self,
        board: Board,
        tables: &TableCache,
        monitor: &mut Monitor,
    ) -> Result<Solution, StopReason> {
        self.check_board(&board)?;
        if board.is_solved() {
            return Ok(Solution::new());
        }
        let side = board.side();
        match self {
            Self::Dfs => dfs::solve(board, dfs::MAX_BOARDS, monitor),
            Self::Fast => fast::solve(board, fast::BEAM_WIDTH, monitor),
            Self::Optimal(Scoring::None) => optimal::solve(board, &NoEstimate, monitor),
            Self::Optimal(Scoring::Manhattan) => {
                optimal::solve(board, &Manhattan::new(side), monitor)
            }
            Self::Optimal(Scoring::LinearConflict) => {
                optimal::solve(board, &LinearConflict::new(side), monitor)
            }
            Self::Optimal(Scoring::Patterns) => {
                let patterns = tables.patterns(side, monitor.progress)?;
                monitor.restart_clock();
                patterns.solve(board, monitor)
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dfs => "Depth-first",
            Self::Fast => "Fast",
            Self::Optimal(Scoring::None) => "Optimal, no score",
            Self::Optimal(Scoring::Manhattan) => "Optimal, Manhattan",
            Self::Optimal(Scoring::LinearConflict) => "Optimal, linear conflict",
            Self::Optimal(Scoring::Patterns) => "Optimal, pattern databases",
        }
    }

    pub fn finds_shortest(self) -> bool {
        self != Self::Fast
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsolvable(parity) => parity.fmt(f),
            Self::TooLarge(side) => write!(
                f,
                "The optimal method goes up to {}, and this board is {side}. The fast method solves it.",
                Side::CLASSIC
            ),
            Self::GaveUp { depth } => write!(
                f,
                "Depth-first search has no room to remember more than {} different boards. It found no solution \
                 of {depth} moves or fewer. The fast method solves this board.",
                crate::words::number(dfs::MAX_BOARDS as u64)
            ),
            Self::OutOfTime => f.write_str("The search ran out of time."),
            Self::Cancelled => f.write_str("The search was cancelled."),
        }
    }
}

/// Returns the solution lengths to try, from `least` upwards. Each move takes the gap one cell
/// nearer to its home or further from it, so only every second length is possible.
fn bounds(board: &Board, least: u8) -> impl Iterator<Item = u8> + use<> {
    let side = board.side();
    let parity = (side.distance(board.gap(), side.cells() - 1) + usize::from(least)) % 2;
    (least + parity as u8..=u8::MAX).step_by(2)
}
