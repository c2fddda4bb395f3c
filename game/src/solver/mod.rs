//! The ways to solve a board. Each runs on the caller's thread, and reports to a [`Watch`].

mod dfs;
mod fast;
mod optimal;
mod patterns;
mod score;
mod student;
#[cfg(test)]
pub mod tests;
mod watch;

use std::fmt;

pub use patterns::{Shelf, TableSize};
pub use student::{Attempt, Student, Verdict};
pub use watch::{Progress, Visit, Watch};

use self::score::{Blind, LinearConflict, Manhattan};
use crate::model::{Board, Obstacle, Side, Tile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Depth-first search with a visited set, deepened as needed; gives up on hard boards
    Dfs,
    /// A short solution to any board, at once
    Fast,
    /// A shortest solution, up to 4×4
    Optimal,
}

/// How `optimal` estimates the moves that are left.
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

/// Why a search has no solution to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Unsolvable(Obstacle),
    TooLarge(Side),
    /// Depth-first search has no room for more boards. No solution is as short as `depth`.
    GaveUp {
        depth: u8,
    },
    /// The time that the watch allows has passed.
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

    /// What can be said without searching.
    pub fn admit(self, board: &Board) -> Result<(), Stop> {
        if let Some(parity) = board.obstacle() {
            return Err(Stop::Unsolvable(parity));
        }
        if matches!(self, Self::Optimal(_)) && board.side() > Side::CLASSIC {
            return Err(Stop::TooLarge(board.side()));
        }
        Ok(())
    }

    pub fn solve(self, board: Board, shelf: &Shelf, watch: &mut Watch) -> Result<Solution, Stop> {
        self.admit(&board)?;
        if board.is_solved() {
            return Ok(Solution::new());
        }
        let side = board.side();
        match self {
            Self::Dfs => dfs::solve(board, dfs::MAX_BOARDS, watch),
            Self::Fast => fast::solve(board, fast::WIDTH, watch),
            Self::Optimal(Scoring::None) => optimal::solve(board, &Blind, watch),
            Self::Optimal(Scoring::Manhattan) => {
                optimal::solve(board, &Manhattan::new(side), watch)
            }
            Self::Optimal(Scoring::LinearConflict) => {
                optimal::solve(board, &LinearConflict::new(side), watch)
            }
            Self::Optimal(Scoring::Patterns) => {
                let patterns = shelf.patterns(side, watch.progress)?;
                watch.restart_clock();
                patterns.solve(board, watch)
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

    pub fn is_shortest(self) -> bool {
        self != Self::Fast
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsolvable(obstacle) => obstacle.fmt(f),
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

/// The depths worth trying, from `least` on. Each move takes the gap one cell
/// nearer its home or further, so every other length is impossible.
fn bounds(board: &Board, least: u8) -> impl Iterator<Item = u8> + use<> {
    let side = board.side();
    let parity = (side.distance(board.gap(), side.cells() - 1) + usize::from(least)) % 2;
    (least + parity as u8..=u8::MAX).step_by(2)
}
