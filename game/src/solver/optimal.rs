//! Finds a shortest solution by IDA* (Korf, 1985). A depth-first search turns back wherever the
//! score shows that a solution would exceed a bound. The bound is raised until a solution is found.

use super::score::Score;
use super::{Monitor, Solution, StopReason, bounds};
use crate::model::Board;

struct IdaSearch<'a, 'w, S> {
    score: &'a S,
    neighbours: &'a [Vec<usize>],
    board: Board,
    bound: u16,
    /// The moves are added as the recursion returns, so the last move comes first.
    path: Solution,
    monitor: &'a mut Monitor<'w>,
}

/// `board` must be solvable and at most 4×4, so that it needs no more than 80 moves.
pub fn solve<S: Score>(
    board: Board,
    score: &S,
    monitor: &mut Monitor,
) -> Result<Solution, StopReason> {
    let (estimate, neighbours) = (score.estimate(&board), &board.side().neighbours_by_cell());
    let mut search =
        IdaSearch { score, neighbours, board, bound: 0, path: Solution::new(), monitor };
    for bound in bounds(&board, estimate.max(1) as u8) {
        search.bound = bound.into();
        search.monitor.set_bound(bound.into());
        if search.find_path(estimate, board.gap(), bound.into())? {
            search.path.reverse();
            return Ok(search.path);
        }
    }
    unreachable!("a solvable board has a solution")
}

impl<S: Score> IdaSearch<'_, '_, S> {
    fn find_path(
        &mut self,
        estimate: u16,
        last_gap: usize,
        moves_left: u16,
    ) -> Result<bool, StopReason> {
        if moves_left == 0 {
            return Ok(self.board.is_solved());
        }
        let gap = self.board.gap();
        for &cell in &self.neighbours[gap] {
            if cell == last_gap {
                continue;
            }
            let next = self.score.after_move(estimate, &self.board, cell);
            let depth = usize::from(self.bound - moves_left) + 1;
            self.monitor.visit(depth, || self.board.with_gap_at(cell))?;
            if next < moves_left {
                self.board.move_gap(cell);
                let is_found = self.find_path(next, gap, moves_left - 1)?;
                self.board.move_gap(gap);
                if is_found {
                    self.path.push(self.board.at(cell));
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
