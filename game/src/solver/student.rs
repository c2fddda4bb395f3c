//! A student's `solve`, compiled and run by the grader, within the assignment's limits.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};

use grader::{Caller, Failure, Returned};

use super::{Progress, Solution};
use crate::model::{Board, Game, IllegalMove, Obstacle, Tile};
use crate::words::{count, number};

/// Shared by each run, so that the program can wait for them before it ends.
static RUNNING: RwLock<()> = RwLock::new(());

#[derive(Clone, Debug)]
pub struct Student {
    pub file: PathBuf,
    assignment: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// Up to the first that is illegal.
    pub moves: Solution,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Solves,
    /// Its `number` counts from 1.
    Illegal {
        number: usize,
        of: usize,
        why: IllegalMove,
    },
    EndsUnsolved {
        moves: usize,
    },
    RightlyRefuses(Obstacle),
    WronglyRefuses,
    /// In the grader's words.
    NoAnswer(String),
}

impl Student {
    /// Whether the file and the assignment can be read.
    pub fn open(file: &Path, assignment: &Path) -> Result<Self, Failure> {
        Caller::open(assignment, file)?;
        Ok(Self { file: file.into(), assignment: assignment.into() })
    }

    /// The file is read afresh, so that it can be edited between calls.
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

    /// Waits for any earlier run, so that an impatient user can't pile them up. `None` if cancelled by then.
    pub fn solve_in_turn(
        &self,
        board: &Board,
        progress: &Progress,
    ) -> Option<Result<Attempt, Failure>> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        progress.go_on().ok().map(|()| self.solve(board))
    }

    /// A run can't be cancelled, but its limits end it, and it then clears its files away.
    pub fn wait_for_runs() {
        if RUNNING.try_write().is_err() {
            eprintln!("Waiting for the solver to end, or to reach its time limit.");
            drop(RUNNING.write());
        }
    }
}

/// `None` if `value` is of another type.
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
            let verdict = board.obstacle().map_or(Verdict::WronglyRefuses, Verdict::RightlyRefuses);
            return Self { moves, verdict };
        };
        let mut game = Game::new(board);
        for &tile in answer {
            if let Err(why) = game.slide(tile) {
                let verdict = Verdict::Illegal { number: moves.len() + 1, of: answer.len(), why };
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
            Self::Illegal { number: nth, of, why } => {
                let (nth, total) = (number(*nth as u64), number(*of as u64));
                write!(f, "Move {nth} of {total} is illegal. {why}")
            }
            Self::EndsUnsolved { moves } => {
                write!(f, "After the answer's {}, the board is not solved.", count(*moves, "move"))
            }
            Self::RightlyRefuses(obstacle) => {
                write!(f, "`solve` returned `None`, which is right. {obstacle}")
            }
            Self::WronglyRefuses => {
                f.write_str("`solve` returned `None`, but this board can be solved.")
            }
            Self::NoAnswer(why) => f.write_str(why),
        }
    }
}
