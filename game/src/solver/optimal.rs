//! IDA*: depth-first search that turns back where the score shows the bound to be
//! out of reach, with the bound raised until a solution is found (Korf, 1985).

use super::score::Score;
use super::{Solution, Stop, Watch, bounds};
use crate::model::Board;

struct Search<'a, 'w, S> {
    score: &'a S,
    neighbours: &'a [Vec<usize>],
    board: Board,
    bound: u16,
    /// Filled on the way back, so the last move is first.
    path: Solution,
    watch: &'a mut Watch<'w>,
}

/// `board` is solvable, and at most 4×4, so 80 moves will do.
pub fn solve<S: Score>(board: Board, score: &S, watch: &mut Watch) -> Result<Solution, Stop> {
    let (estimate, neighbours) = (score.estimate(&board), &board.side().neighbours_by_cell());
    let mut search = Search { score, neighbours, board, bound: 0, path: Solution::new(), watch };
    for bound in bounds(&board, estimate.max(1) as u8) {
        search.bound = bound.into();
        search.watch.deepen(bound.into());
        if search.finds_way(estimate, board.gap(), bound.into())? {
            search.path.reverse();
            return Ok(search.path);
        }
    }
    unreachable!("a solvable board has a solution")
}

impl<S: Score> Search<'_, '_, S> {
    fn finds_way(&mut self, estimate: u16, last_gap: usize, moves_left: u16) -> Result<bool, Stop> {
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
            self.watch.visit(depth, || self.board.with_gap_at(cell))?;
            if next < moves_left {
                self.board.move_gap(cell);
                let is_found = self.finds_way(next, gap, moves_left - 1)?;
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
