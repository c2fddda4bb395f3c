//! Finds a short solution by beam search: a breadth-first search that keeps only the boards with
//! the best scores at each depth.

use reference::fifteen;
use rustc_hash::FxHashSet;

use super::score::{LinearConflict, Score};
use super::{Monitor, Solution, StopReason};
use crate::model::{Board, Side, Tile};

pub const BEAM_WIDTH: usize = 600;
/// The search counts as stuck after this many depths without a better score.
const MAX_STALLED_DEPTHS: usize = 120;
/// Boards are ranked by `score * SCORE_WEIGHT + penalty`, lowest first.
const SCORE_WEIGHT: i32 = 10;

#[derive(Clone, Copy)]
struct Candidate {
    board: Board,
    score: u16,
    /// The sum of the tiles' [`penalties`], minus the same sum for the starting board.
    penalty: i32,
    last_gap: u8,
    origin: Origin,
}

/// The move that led to a board, and the board that it was made on.
#[derive(Clone, Copy)]
struct Origin {
    /// The index of the earlier board in the beam of the previous depth.
    parent: u16,
    tile: Tile,
}

/// `board` must be solvable.
pub fn solve(board: Board, width: usize, monitor: &mut Monitor) -> Result<Solution, StopReason> {
    let (score, neighbours) =
        (LinearConflict::new(board.side()), board.side().neighbours_by_cell());
    let penalties = penalties(board.side());
    let origin = Origin { parent: 0, tile: 0 };
    let start = Candidate {
        board,
        score: score.estimate(&board),
        penalty: 0,
        last_gap: board.gap() as u8,
        origin,
    };
    let (mut beam, mut best, mut best_depth) = (vec![start], start, 0);
    let mut origins: Vec<Vec<Origin>> = Vec::new();
    let mut visited = FxHashSet::from_iter([board]);
    while best.score > 0 && origins.len() < best_depth + MAX_STALLED_DEPTHS && !beam.is_empty() {
        let depth = origins.len() + 1;
        monitor.set_bound(depth);
        let mut next = Vec::with_capacity(3 * beam.len());
        for (parent, from) in (0..).zip(&beam) {
            let gap = from.board.gap();
            for &cell in neighbours[gap].iter().filter(|&&cell| cell != usize::from(from.last_gap))
            {
                let (board, tile) = (from.board.with_gap_at(cell), from.board.at(cell));
                let penalty = &penalties[usize::from(tile)];
                monitor.visit(depth, || board)?;
                next.push(Candidate {
                    board,
                    score: score.after_move(from.score, &from.board, cell),
                    penalty: from.penalty + penalty[gap] - penalty[cell],
                    last_gap: gap as u8,
                    origin: Origin { parent, tile },
                });
            }
        }
        next.sort_by_key(|candidate| SCORE_WEIGHT * i32::from(candidate.score) + candidate.penalty);
        beam = next.into_iter().filter(|it| visited.insert(it.board)).take(width).collect();
        origins.push(beam.iter().map(|candidate| candidate.origin).collect());
        if let Some(first) = beam.first().filter(|first| first.score < best.score) {
            (best, best_depth) = (*first, depth);
        }
    }
    let mut solution = path_to_first(&origins[..best_depth]);
    if best.score > 0 {
        // The beam is stuck. The course's own method takes more moves, but always finishes.
        let rest = fifteen::solve(&best.board.list()).expect("moves keep a board solvable");
        solution.extend(rest.into_iter().map(|tile| tile as Tile));
    }
    Ok(solution)
}

/// Returns a penalty for each tile in each cell, which is largest far from the tile's home. Without
/// penalties the search moves distant tiles last, which disturbs the tiles that are already home.
/// The weights were found by trial, and shorten a 6×6 solution by a tenth.
fn penalties(side: Side) -> Vec<Vec<i32>> {
    let penalty = |home: usize, cell: usize| {
        let distance = side.distance(cell, home) as i32;
        let from_last_corner = side.get() - 1 - side.row(home).min(side.column(home));
        distance * (2 * distance - from_last_corner as i32)
    };
    let of_tile =
        |tile: Tile| (0..side.cells()).map(|cell| penalty(side.home(tile), cell)).collect();
    (0..side.cells() as Tile).map(of_tile).collect()
}

/// Returns the moves that lead to the first board of the last beam.
fn path_to_first(origins: &[Vec<Origin>]) -> Solution {
    let (mut path, mut place) = (Solution::new(), 0);
    for beam in origins.iter().rev() {
        path.push(beam[place].tile);
        place = beam[place].parent.into();
    }
    path.reverse();
    path
}
