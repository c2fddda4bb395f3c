//! Runs the depth-first search that the course teaches, with a visited set and a growing bound.

use rustc_hash::FxHashMap;

use super::{Monitor, Solution, StopReason, bounds};
use crate::model::Board;

/// At this size the visited set takes 170 MB, and 50% more while it is being reallocated.
pub const MAX_BOARDS: usize = 3_500_000;

struct DepthFirstSearch<'a, 'w> {
    neighbours: &'a [Vec<usize>],
    /// For each board, the most moves that were left on any visit to it. A failed round proves that
    /// so many moves can't solve the board, so the records stay valid in later rounds.
    visited: FxHashMap<Board, u8>,
    max_boards: usize,
    /// Earlier rounds found no solution of this many moves or fewer.
    searched: u8,
    path: Solution,
    monitor: &'a mut Monitor<'w>,
}

/// Searches with a growing limit on the moves. The limit is a `u8`, so the recursion stays shallow.
pub fn solve(
    board: Board,
    max_boards: usize,
    monitor: &mut Monitor,
) -> Result<Solution, StopReason> {
    let mut search = DepthFirstSearch {
        neighbours: &board.side().neighbours_by_cell(),
        visited: FxHashMap::default(),
        max_boards,
        searched: 0,
        path: Solution::new(),
        monitor,
    };
    for bound in bounds(&board, 1) {
        search.monitor.set_bound(bound.into());
        if search.find_path(board, None, bound)? {
            return Ok(search.path);
        }
        search.searched = bound;
    }
    Err(StopReason::GaveUp { depth: search.searched })
}

impl DepthFirstSearch<'_, '_> {
    fn find_path(
        &mut self,
        board: Board,
        last_gap: Option<usize>,
        moves_left: u8,
    ) -> Result<bool, StopReason> {
        if board.is_solved() || moves_left == 0 {
            return Ok(board.is_solved());
        }
        if self.visited.len() >= self.max_boards {
            return Err(StopReason::GaveUp { depth: self.searched });
        }
        let most_left = self.visited.entry(board).or_default();
        if moves_left <= *most_left {
            return Ok(false);
        }
        *most_left = moves_left;
        for &cell in self.neighbours[board.gap()].iter().filter(|&&cell| Some(cell) != last_gap) {
            let next = board.with_gap_at(cell);
            self.path.push(board.at(cell));
            self.monitor.visit(self.path.len(), || next)?;
            if self.find_path(next, Some(board.gap()), moves_left - 1)? {
                return Ok(true);
            }
            self.path.pop();
        }
        Ok(false)
    }
}
