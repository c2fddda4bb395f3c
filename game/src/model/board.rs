//! Defines a board and its geometry. The rules of sliding come from the course's `reference` crate.

use std::fmt;
use std::hash::{Hash, Hasher};

use reference::{fifteen, fifteen_rules};

pub type Tile = u8;

pub const GAP: Tile = 0;
pub const MAX_CELLS: usize = Side::LARGEST.cells();

/// The number of cells in each row and column of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side(u8);

impl Side {
    pub const CLASSIC: Self = Self(4);
    pub const LARGEST: Self = Self(6);
    pub const ALL: [Self; 5] = [Self(2), Self(3), Self::CLASSIC, Self(5), Self::LARGEST];

    pub fn with_cells(cells: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|side| side.cells() == cells)
    }

    pub const fn get(self) -> usize {
        self.0 as usize
    }

    pub const fn cells(self) -> usize {
        self.get() * self.get()
    }

    pub fn row(self, cell: usize) -> usize {
        cell / self.get()
    }

    pub fn column(self, cell: usize) -> usize {
        cell % self.get()
    }

    /// Returns the cell in which `tile` lies on the solved board.
    pub fn home(self, tile: Tile) -> usize {
        usize::from(tile).checked_sub(1).unwrap_or(self.cells() - 1)
    }

    /// Returns the Manhattan distance between two cells: the rows plus the columns between them.
    pub fn distance(self, one: usize, other: usize) -> usize {
        self.row(one).abs_diff(self.row(other)) + self.column(one).abs_diff(self.column(other))
    }

    pub fn beside(self, cell: usize, direction: Direction) -> Option<usize> {
        let (row, column, side) = (self.row(cell), self.column(cell), self.get());
        match direction {
            Direction::Up => (row > 0).then(|| cell - side),
            Direction::Left => (column > 0).then(|| cell - 1),
            Direction::Right => (column + 1 < side).then(|| cell + 1),
            Direction::Down => (row + 1 < side).then(|| cell + side),
        }
    }

    pub fn neighbours(self, cell: usize) -> impl Iterator<Item = usize> {
        Direction::ALL.into_iter().filter_map(move |direction| self.beside(cell, direction))
    }

    /// Lists the neighbours of every cell, so that a search needn't work them out at each move.
    pub fn neighbours_by_cell(self) -> Vec<Vec<usize>> {
        (0..self.cells()).map(|cell| self.neighbours(cell).collect()).collect()
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{0}×{0}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Left,
    Right,
    Down,
}

impl Direction {
    /// `opposite` relies on this order, in which reversing the list reverses each direction.
    pub const ALL: [Self; 4] = [Self::Up, Self::Left, Self::Right, Self::Down];

    pub fn opposite(self) -> Self {
        Self::ALL[Self::ALL.len() - 1 - self as usize]
    }
}

/// An arrangement of the tiles, row by row. It is solved when it reads 1, 2, 3 and so on, with the
/// gap last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    tiles: [Tile; MAX_CELLS],
    side: Side,
    gap: u8,
}

impl Board {
    /// `tiles` must hold each number below `side.cells()` exactly once.
    pub fn of(side: Side, tiles: impl IntoIterator<Item = Tile>) -> Self {
        let mut board = Self { tiles: [GAP; MAX_CELLS], side, gap: 0 };
        for (cell, tile) in tiles.into_iter().enumerate() {
            board.tiles[cell] = tile;
            if tile == GAP {
                board.gap = cell as u8;
            }
        }
        board
    }

    fn of_list(side: Side, list: &[i32]) -> Self {
        Self::of(side, list.iter().map(|&tile| tile as Tile))
    }

    pub fn solved(side: Side) -> Self {
        Self::of(side, (1..side.cells() as Tile).chain([GAP]))
    }

    /// Returns a board at most `moves` moves from solved. It is solved only if `moves` is 0.
    pub fn scrambled(side: Side, moves: u16, seed: u64) -> Self {
        let scramble = |moves: u16| {
            Self::of_list(side, &fifteen::scramble(side.get() as i32, moves.into(), seed))
        };
        let board = scramble(moves);
        // On a 2×2 board, every twelfth move returns to the solved board.
        if board.is_solved() { scramble(moves.saturating_sub(1)) } else { board }
    }

    /// Returns a random board other than the solved one. About half of these can't be solved.
    pub fn shuffled(side: Side, seed: u64) -> Self {
        let (mut random, mut list) = (fastrand::Rng::with_seed(seed), Self::solved(side).list());
        while fifteen_rules::is_solved(&list) {
            random.shuffle(&mut list);
        }
        Self::of_list(side, &list)
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn tiles(&self) -> &[Tile] {
        &self.tiles[..self.side.cells()]
    }

    /// Returns the tiles in the form that the assignment's functions take.
    pub fn list(&self) -> Vec<i32> {
        self.tiles().iter().copied().map(i32::from).collect()
    }

    pub fn at(&self, cell: usize) -> Tile {
        self.tiles[cell]
    }

    pub fn gap(&self) -> usize {
        self.gap.into()
    }

    pub fn is_solved(&self) -> bool {
        self.tiles().iter().zip(1..self.side.cells() as Tile).all(|(&tile, wanted)| tile == wanted)
    }

    /// Returns the board after `tile` slides into the gap, or `None` if the move is illegal.
    pub fn slide(&self, tile: i32) -> Option<Self> {
        Some(Self::of_list(self.side, &fifteen_rules::slide(&self.list(), tile)?))
    }

    /// Slides the tile in `cell` into the gap. The caller must know that the two are neighbours.
    pub fn move_gap(&mut self, cell: usize) {
        self.tiles[self.gap()] = self.tiles[cell];
        (self.tiles[cell], self.gap) = (GAP, cell as u8);
    }

    pub fn with_gap_at(mut self, cell: usize) -> Self {
        self.move_gap(cell);
        self
    }

    /// Mirrors the board in its diagonal, and renumbers the tiles so that the solved board is its
    /// own reflection.
    pub fn reflected(&self) -> Self {
        let (side, solved) = (self.side, Self::solved(self.side));
        let across = |cell: usize| side.column(cell) * side.get() + side.row(cell);
        let renumber = |tile: Tile| solved.at(across(side.home(tile)));
        Self::of(side, (0..side.cells()).map(|cell| renumber(self.at(across(cell)))))
    }

    pub fn why_unsolvable(&self) -> Option<OddParity> {
        let (tiles, side) = (self.tiles(), self.side);
        let smaller_after = |cell: usize| {
            tiles[cell..].iter().filter(|&&later| later != GAP && later < tiles[cell]).count()
        };
        let rows_below_gap = side.get() - 1 - side.row(self.gap());
        (!fifteen::is_solvable(&self.list())).then(|| OddParity {
            inversions: (0..tiles.len()).map(smaller_after).sum(),
            rows_below_gap: side.get().is_multiple_of(2).then_some(rows_below_gap),
        })
    }
}

impl Hash for Board {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.tiles());
    }
}

/// The proof that a board can't be solved: the sum of these two counts is odd, whereas on every
/// solvable board it is even.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OddParity {
    /// An inversion is a pair of tiles in which the larger comes first.
    inversions: usize,
    /// This is `None` if the board's side is odd, since the gap's row then doesn't matter.
    rows_below_gap: Option<usize>,
}

impl fmt::Display for OddParity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let inversions = self.inversions;
        write!(f, "Pairs of tiles in the wrong order: {inversions}. ")?;
        if let Some(rows) = self.rows_below_gap {
            write!(f, "Rows below the gap: {rows}. Together: {}. ", inversions + rows)?;
        }
        f.write_str(
            "That number is odd, and stays odd with every move, but on the solved board it is 0.",
        )
    }
}
