//! The course's depth-first search, with a visited set and a depth bound that grows.

use rustc_hash::FxHashMap;

use super::{Solution, Stop, Watch, bounds};
use crate::model::Board;

/// The visited set then takes 170 MB, and half as much again while it grows.
pub const MAX_BOARDS: usize = 3_500_000;

struct Search<'a, 'w> {
    neighbours: &'a [Vec<usize>],
    /// For each board, the most moves that were left on meeting it. A round that
    /// failed shows that those are too few, so the next round keeps them.
    visited: FxHashMap<Board, u8>,
    most_boards: usize,
    /// No solution is as short as this.
    searched: u8,
    path: Solution,
    watch: &'a mut Watch<'w>,
}

/// The bound is a `u8`, which keeps the recursion shallow.
pub fn solve(board: Board, most_boards: usize, watch: &mut Watch) -> Result<Solution, Stop> {
    let mut search = Search {
        neighbours: &board.side().neighbours_by_cell(),
        visited: FxHashMap::default(),
        most_boards,
        searched: 0,
        path: Solution::new(),
        watch,
    };
    for bound in bounds(&board, 1) {
        search.watch.deepen(bound.into());
        if search.finds_way(board, None, bound)? {
            return Ok(search.path);
        }
        search.searched = bound;
    }
    Err(Stop::GaveUp { depth: search.searched })
}

impl Search<'_, '_> {
    fn finds_way(
        &mut self,
        board: Board,
        last_gap: Option<usize>,
        moves_left: u8,
    ) -> Result<bool, Stop> {
        if board.is_solved() || moves_left == 0 {
            return Ok(board.is_solved());
        }
        if self.visited.len() >= self.most_boards {
            return Err(Stop::GaveUp { depth: self.searched });
        }
        let most_left = self.visited.entry(board).or_default();
        if moves_left <= *most_left {
            return Ok(false);
        }
        *most_left = moves_left;
        for &cell in self.neighbours[board.gap()].iter().filter(|&&cell| Some(cell) != last_gap) {
            let next = board.with_gap_at(cell);
            self.path.push(board.at(cell));
            self.watch.visit(self.path.len(), || next)?;
            if self.finds_way(next, Some(board.gap()), moves_left - 1)? {
                return Ok(true);
            }
            self.path.pop();
        }
        Ok(false)
    }
}
