//! Has the grader compile and run a student's `solve` within the assignment's limits.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};

use grader::{Caller, Failure, Returned};

use super::{Progress, Solution};
use crate::model::{Board, Game, IllegalMove, OddParity, Tile};
use crate::words::{count, number};

/// Each run holds a read lock, so that the program can wait for all runs before it exits.
static RUNNING: RwLock<()> = RwLock::new(());

#[derive(Clone, Debug)]
pub struct StudentSolver {
    pub file: PathBuf,
    assignment: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// These are the answer's moves, up to but not including the first illegal one.
    pub moves: Solution,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Solves,
    /// Move `number`, counted from 1, is illegal. The answer has `total` moves.
    Illegal {
        number: usize,
        total: usize,
        why: IllegalMove,
    },
    EndsUnsolved {
        moves: usize,
    },
    RightlyRefuses(OddParity),
    WronglyRefuses,
    /// `solve` didn't compile or didn't return. The text is the grader's explanation.
    NoAnswer(String),
}

impl StudentSolver {
    /// Fails if the file or the assignment can't be read.
    pub fn open(file: &Path, assignment: &Path) -> Result<Self, Failure> {
        Caller::open(assignment, file)?;
        Ok(Self { file: file.into(), assignment: assignment.into() })
    }

    /// Runs the student's `solve`. The file is read each time, so it can be edited between calls.
    pub fn solve(&self, board: &Board) -> Result<Attempt, Failure> {
        let _running = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
        let caller = Caller::open(&self.assignment, &self.file)?;
        let value = match caller.call(&format!("solve({:?})", board.list()))? {
            Returned::Value(value) => value,
            Returned::Nothing(why) => {
                return Ok(Attempt { moves: Solution::new(), verdict: Verdict::NoAnswer(why) });
            }
        };
        let answer = read_answer(&value).ok_or_else(|| {
            let name = self.assignment.display();
            Failure::Unusable(format!("the `solve` of {name} doesn't return an Option<Vec<i32>>"))
        })?;
        Ok(Attempt::judge(*board, answer.as_deref()))
    }

    /// Waits for any earlier run before solving, so that an impatient user can't pile up runs.
    /// Returns `None` if this run was cancelled in the meantime.
    pub fn solve_after_earlier_runs(
        &self,
        board: &Board,
        progress: &Progress,
    ) -> Option<Result<Attempt, Failure>> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        progress.check_cancelled().ok().map(|()| self.solve(board))
    }

    /// Waits until every run has ended and removed its temporary files. A run can't be cancelled,
    /// but its limits end it.
    pub fn wait_for_runs() {
        if RUNNING.try_write().is_err() {
            eprintln!("Waiting for the solver to end, or to reach its time limit.");
            drop(RUNNING.write());
        }
    }
}

/// Parses a printed `Option<Vec<i32>>`. The outer option is `None` if `value` has another type.
fn read_answer(value: &str) -> Option<Option<Vec<i32>>> {
    if value == "None" {
        return Some(None);
    }
    let tiles = value.strip_prefix("Some([")?.strip_suffix("])")?.split_terminator(", ");
    tiles.map(|tile| tile.parse().ok()).collect::<Option<_>>().map(Some)
}

impl Attempt {
    pub fn judge(board: Board, answer: Option<&[i32]>) -> Self {
        let mut moves = Solution::new();
        let Some(answer) = answer else {
            let verdict =
                board.why_unsolvable().map_or(Verdict::WronglyRefuses, Verdict::RightlyRefuses);
            return Self { moves, verdict };
        };
        let mut game = Game::new(board);
        for &tile in answer {
            if let Err(why) = game.slide(tile) {
                let verdict =
                    Verdict::Illegal { number: moves.len() + 1, total: answer.len(), why };
                return Self { moves, verdict };
            }
            moves.push(tile as Tile);
        }
        let verdict = if game.board().is_solved() {
            Verdict::Solves
        } else {
            Verdict::EndsUnsolved { moves: moves.len() }
        };
        Self { moves, verdict }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Solves => f.write_str("The moves solve the board."),
            Self::Illegal { number: nth, total, why } => {
                let (nth, total) = (number(*nth as u64), number(*total as u64));
                write!(f, "Move {nth} of {total} is illegal. {why}")
            }
            Self::EndsUnsolved { moves } => {
                write!(f, "After the answer's {}, the board is not solved.", count(*moves, "move"))
            }
            Self::RightlyRefuses(parity) => {
                write!(f, "`solve` returned `None`, which is right. {parity}")
            }
            Self::WronglyRefuses => {
                f.write_str("`solve` returned `None`, but this board can be solved.")
            }
            Self::NoAnswer(why) => f.write_str(why),
        }
    }
}
