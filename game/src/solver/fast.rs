//! Beam search: breadth-first, but keeping only the boards with the best scores at each depth.

use reference::fifteen;
use rustc_hash::FxHashSet;

use super::score::{LinearConflict, Score};
use super::{Solution, Stop, Watch};
use crate::model::{Board, Side, Tile};

/// Boards that are kept at each depth.
pub const WIDTH: usize = 600;
/// Depths without a better score, after which the beam counts as stuck.
const PATIENCE: usize = 120;
/// Against [`urgencies`].
const SCORE_WEIGHT: i32 = 10;

#[derive(Clone, Copy)]
struct Candidate {
    board: Board,
    score: u16,
    /// The change in [`urgencies`] since the start.
    urgency: i32,
    last_gap: u8,
    step: Step,
}

/// How a board was reached.
#[derive(Clone, Copy)]
struct Step {
    /// Its place in the beam of the depth before.
    parent: u16,
    tile: Tile,
}

/// `board` is solvable.
pub fn solve(board: Board, width: usize, watch: &mut Watch) -> Result<Solution, Stop> {
    let (score, neighbours) =
        (LinearConflict::new(board.side()), board.side().neighbours_by_cell());
    let urgencies = urgencies(board.side());
    let step = Step { parent: 0, tile: 0 };
    let start = Candidate {
        board,
        score: score.estimate(&board),
        urgency: 0,
        last_gap: board.gap() as u8,
        step,
    };
    let (mut beam, mut best, mut best_depth) = (vec![start], start, 0);
    let mut steps: Vec<Vec<Step>> = Vec::new();
    let mut visited = FxHashSet::from_iter([board]);
    while best.score > 0 && steps.len() < best_depth + PATIENCE && !beam.is_empty() {
        let depth = steps.len() + 1;
        watch.deepen(depth);
        let mut next = Vec::with_capacity(3 * beam.len());
        for (parent, from) in (0..).zip(&beam) {
            let gap = from.board.gap();
            for &cell in neighbours[gap].iter().filter(|&&cell| cell != usize::from(from.last_gap))
            {
                let (board, tile) = (from.board.with_gap_at(cell), from.board.at(cell));
                let urgency = &urgencies[usize::from(tile)];
                watch.visit(depth, || board)?;
                next.push(Candidate {
                    board,
                    score: score.after_move(from.score, &from.board, cell),
                    urgency: from.urgency + urgency[gap] - urgency[cell],
                    last_gap: gap as u8,
                    step: Step { parent, tile },
                });
            }
        }
        next.sort_by_key(|candidate| SCORE_WEIGHT * i32::from(candidate.score) + candidate.urgency);
        beam = next.into_iter().filter(|it| visited.insert(it.board)).take(width).collect();
        steps.push(beam.iter().map(|candidate| candidate.step).collect());
        if let Some(first) = beam.first().filter(|first| first.score < best.score) {
            (best, best_depth) = (*first, depth);
        }
    }
    let mut solution = way_to_first(&steps[..best_depth]);
    if best.score > 0 {
        // The course's method takes more moves, but is never stuck.
        let rest = fifteen::solve(&best.board.list()).expect("moves keep a board solvable");
        solution.extend(rest.into_iter().map(|tile| tile as Tile));
    }
    Ok(solution)
}

/// By tile, then by cell. By the score alone, a beam puts off the long journeys, and they then
/// undo what is finished. The weights come from trials, and take a tenth off a 6×6 solution.
fn urgencies(side: Side) -> Vec<Vec<i32>> {
    let urgency = |home: usize, cell: usize| {
        let distance = side.distance(cell, home) as i32;
        let from_last_corner = side.get() - 1 - side.row(home).min(side.column(home));
        distance * (2 * distance - from_last_corner as i32)
    };
    let of_tile =
        |tile: Tile| (0..side.cells()).map(|cell| urgency(side.home(tile), cell)).collect();
    (0..side.cells() as Tile).map(of_tile).collect()
}

/// The moves to the first board of the last beam.
fn way_to_first(steps: &[Vec<Step>]) -> Solution {
    let (mut way, mut place) = (Solution::new(), 0);
    for beam in steps.iter().rev() {
        way.push(beam[place].tile);
        place = beam[place].parent.into();
    }
    way.reverse();
    way
}
