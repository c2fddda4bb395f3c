//! Scores boards with additive pattern databases (Korf and Felner, 2002) that know where the gap
//! is, and take one bit for each entry (Clausecker and Reinefeld, 2019).
//!
//! The tiles are split into groups. For each placement of a group's tiles and the gap, the group's
//! table gives a *count*: how many moves of those tiles bring them home. No move belongs to two
//! groups, so the counts add up to a score. A board's reflection in the diagonal needs as many
//! moves as the board itself, so the same tables give a second score.
//!
//! A move raises or lowers one group's count by exactly one. The two possible results differ in
//! their second-lowest bit, so a table stores only that bit of each count.

mod build;
mod cache;
mod group;
mod search;
mod slots;
mod store;

use std::hint::select_unpredictable;

pub use self::cache::{TableCache, TableSize};
use self::group::Group;
use self::slots::{Cells, GRID};
use self::store::Bits;
use crate::model::{Board, GAP, Side, Tile};

pub struct Patterns {
    side: Side,
    groups: Vec<Group>,
    bits: Bits,
    /// For each tile, the index of its group. That is also the group's lane in a [`View`].
    lanes: [u8; GRID],
    /// `passing[a][b]` is added to [`View::orders`] when tile `a` moves down past tile `b`.
    passing: [[u64; GRID]; GRID],
}

/// A board or its reflection, packed into few enough words to stay in registers.
#[derive(Clone, Copy, Default)]
struct View {
    /// Each cell of the grid has four bits, which hold its tile.
    tiles: u64,
    /// In `cells`, `orders` and `counts`, each group has 16 bits, called its lane. They hold the
    /// cells that the group occupies, the order of its tiles, and the moves that it needs.
    cells: u64,
    orders: u64,
    counts: u64,
}

const LANE: usize = u16::BITS as usize;

/// A view just after a move, before the count of the moved tile's group has been looked up.
#[derive(Clone, Copy, Default)]
struct Probe {
    view: View,
    /// This is the position in the tables of the entry to look up.
    bit: u32,
    shift: u8,
}

impl View {
    fn tile(&self, cell: usize) -> usize {
        (self.tiles >> (4 * (cell % GRID))) as usize % GRID
    }

    fn score(&self) -> u8 {
        // The multiplication adds up all four lanes in the highest lane.
        (self.counts.wrapping_mul(0x0001_0001_0001_0001) >> (3 * LANE)) as u8
    }
}

impl Probe {
    /// Raises or lowers the moved group's count by one, so that its second-lowest bit is `entry`.
    #[inline(always)]
    fn apply_entry(&mut self, entry: u64) {
        let fewer = self.view.counts.wrapping_sub(1 << self.shift);
        let is_more = (entry << self.shift << 1 ^ fewer) & 2 << self.shift;
        self.view.counts = fewer.wrapping_add(is_more);
    }
}

impl Patterns {
    fn new(side: Side, groups: Vec<Group>, bits: Bits) -> Self {
        let (mut lanes, mut passing) = ([0; GRID], [[0; GRID]; GRID]);
        for (lane, group) in groups.iter().enumerate() {
            let shift = (lane * LANE) as u8;
            for (member, &tile) in group.tiles.iter().enumerate() {
                lanes[usize::from(tile)] = lane as u8;
                for (other, &passed) in group.tiles.iter().enumerate() {
                    let change = group::passing(member, other) as i64;
                    passing[usize::from(tile)][usize::from(passed)] =
                        (change << shift).cast_unsigned();
                }
            }
        }
        Self { side, groups, bits, lanes, passing }
    }

    /// Slides a tile between two cells of the grid.
    #[inline(always)]
    fn slide<const IS_VERTICAL: bool>(&self, view: &View, from: usize, to: usize) -> Probe {
        let (from, to, tile) = (from % GRID, to % GRID, view.tile(from));
        let (lane, mut orders) = (usize::from(self.lanes[tile]), view.orders);
        let (group, shift) = (&self.groups[lane], lane * LANE);
        // In reading order, a tile that moves sideways passes no other tile. One that moves up or
        // down passes the three cells in between.
        if IS_VERTICAL {
            let between = view.tiles >> (4 * from.min(to));
            let change = |step: usize| self.passing[tile][(between >> (4 * step)) as usize % GRID];
            let down = change(1).wrapping_add(change(2)).wrapping_add(change(3));
            orders =
                orders.wrapping_add(select_unpredictable(to > from, down, down.wrapping_neg()));
        }
        let cells = view.cells ^ ((1 << from | 1 << to) << shift);
        let tiles = view.tiles ^ (tile as u64) << (4 * from) ^ (tile as u64) << (4 * to);
        let slot = group.slots.number((cells >> shift) as Cells, from);
        let bit = group.bit(usize::from((orders >> shift) as u16), slot);
        Probe { view: View { tiles, cells, orders, ..*view }, bit: bit as u32, shift: shift as u8 }
    }

    fn view(&self, board: &Board) -> View {
        let mut grid = [GAP; GRID];
        for (cell, &tile) in board.tiles().iter().enumerate() {
            grid[slots::in_grid(self.side, cell)] = tile;
        }
        let tiles = grid.iter().rev().fold(0, |tiles, &tile| tiles << 4 | u64::from(tile));
        let (mut view, gap) =
            (View { tiles, ..View::default() }, slots::in_grid(self.side, board.gap()));
        for (lane, group) in self.groups.iter().enumerate() {
            let (cells, order) = group.place(&grid);
            view.cells |= u64::from(cells) << (lane * LANE);
            view.orders |= (order as u64) << (lane * LANE);
            view.counts |= group.count(&self.bits, grid, gap) << (lane * LANE);
        }
        view
    }

    fn board(&self, view: &View) -> Board {
        let tile = |cell: usize| view.tile(slots::in_grid(self.side, cell)) as Tile;
        Board::of(self.side, (0..self.side.cells()).map(tile))
    }
}
