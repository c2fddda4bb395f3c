//! Scores a board by estimating the moves that it needs. No estimate is ever too high.

use crate::model::{Board, GAP, MAX_CELLS, Side, Tile};

pub trait Score {
    fn estimate(&self, board: &Board) -> u16;

    /// Returns the estimate after the tile in `cell` slides into the gap, given the `estimate` for
    /// `board` before that move. This is quicker than scoring the new board from scratch.
    fn after_move(&self, estimate: u16, board: &Board, cell: usize) -> u16;
}

pub struct NoEstimate;

impl Score for NoEstimate {
    fn estimate(&self, _: &Board) -> u16 {
        0
    }

    fn after_move(&self, _: u16, _: &Board, _: usize) -> u16 {
        0
    }
}

pub struct Manhattan {
    /// `distances[tile][cell]` is how far `cell` is from the tile's home.
    distances: [[u8; MAX_CELLS]; MAX_CELLS],
}

impl Manhattan {
    pub fn new(side: Side) -> Self {
        let distance = |tile: Tile, cell: usize| match tile {
            GAP => 0,
            _ => side.distance(cell, side.home(tile)) as u8,
        };
        let row = |tile: usize| std::array::from_fn(|cell| distance(tile as Tile, cell));
        Self { distances: std::array::from_fn(row) }
    }

    fn distance(&self, tile: Tile, cell: usize) -> u16 {
        self.distances[usize::from(tile)][cell].into()
    }
}

impl Score for Manhattan {
    fn estimate(&self, board: &Board) -> u16 {
        board.tiles().iter().enumerate().map(|(cell, &tile)| self.distance(tile, cell)).sum()
    }

    fn after_move(&self, estimate: u16, board: &Board, cell: usize) -> u16 {
        let tile = board.at(cell);
        estimate + self.distance(tile, board.gap()) - self.distance(tile, cell)
    }
}

/// The Manhattan distance, plus two moves for each tile that must step out of its home row or
/// column to let another pass (Hansson, Mayer and Yung, 1992).
pub struct LinearConflict {
    manhattan: Manhattan,
    side: Side,
    coordinates: Vec<[usize; 2]>,
}

const ROW: usize = 0;
const COLUMN: usize = 1;

impl LinearConflict {
    pub fn new(side: Side) -> Self {
        let coordinates =
            (0..side.cells()).map(|cell| [side.row(cell), side.column(cell)]).collect();
        Self { manhattan: Manhattan::new(side), side, coordinates }
    }

    fn home_line(&self, tile: Tile, axis: usize) -> usize {
        self.coordinates[self.side.home(tile)][axis]
    }

    /// Counts the extra moves in one row or column. Among the tiles whose home is in this line, the
    /// longest subsequence that is in order can stay. Each other tile must step out and back.
    fn detours(&self, board: &Board, axis: usize, line: usize) -> u16 {
        let side = self.side.get();
        let (first, step) = if axis == ROW { (line * side, 1) } else { (line, side) };
        // Patience sorting finds the longest rising subsequence. For each length, `ends` has a bit
        // for the lowest value at which a subsequence of that length ends.
        let (mut ends, mut tiles) = (0_u32, 0);
        for tile in (0..side).map(|place| board.at(first + place * step)) {
            if tile != GAP && self.home_line(tile, axis) == line {
                let place = 1 << self.home_line(tile, 1 - axis);
                let higher = ends & !(place - 1);
                ends = (ends ^ (higher & higher.wrapping_neg())) | place;
                tiles += 1;
            }
        }
        2 * (tiles - ends.count_ones() as u16)
    }
}

impl Score for LinearConflict {
    fn estimate(&self, board: &Board) -> u16 {
        let both = |line| self.detours(board, ROW, line) + self.detours(board, COLUMN, line);
        self.manhattan.estimate(board) + (0..self.side.get()).map(both).sum::<u16>()
    }

    fn after_move(&self, estimate: u16, board: &Board, cell: usize) -> u16 {
        let (from, to) = (self.coordinates[cell], self.coordinates[board.gap()]);
        // A move changes conflicts only if the tile enters or leaves its home row or column.
        let axis = if from[ROW] == to[ROW] { COLUMN } else { ROW };
        let home = self.home_line(board.at(cell), axis);
        let moved = self.manhattan.after_move(estimate, board, cell);
        if home != from[axis] && home != to[axis] {
            return moved;
        }
        moved + self.detours(&board.with_gap_at(cell), axis, home) - self.detours(board, axis, home)
    }
}
