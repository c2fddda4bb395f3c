//! Lays out the table of one group of tiles, which has an entry for each slot and each *order*. An
//! order is a sequence in which the group's tiles can appear when the board is read row by row. A
//! *member* is a tile's index in its group.

use super::slots::{self, Cells, GRID, Move, Slots};
use super::store::Bits;
use crate::model::{GAP, Side, Tile};

pub struct Group {
    /// The tiles are sorted, so that order 0 is the solved order.
    pub tiles: &'static [Tile],
    pub slots: Slots,
    /// The number of the slot that the group has on the solved board.
    pub home: usize,
    /// The group's table starts at this word of the [`Bits`].
    pub start: usize,
    /// How many words the entries of one order take. A sideways move doesn't change the order, so
    /// the entry that it leads to is close by in memory.
    pub stride: usize,
}

pub fn factorial(number: usize) -> usize {
    (1..=number).product()
}

/// Returns the number that identifies an order. It is the sum, over the members, of the member's
/// factorial times the count of smaller members that come after it.
pub fn order(members: &[usize]) -> usize {
    let digit = |place: usize| members[place..].iter().filter(|&&it| it < members[place]).count();
    (0..members.len()).map(|place| digit(place) * factorial(members[place])).sum()
}

/// The inverse of [`order`]: returns the sequence of members that has this `number`.
pub fn members(size: usize, number: usize) -> Vec<usize> {
    let mut members = Vec::with_capacity(size);
    for member in 0..size {
        members.insert(member - number / factorial(member) % (member + 1), member);
    }
    members
}

/// Returns the change in the order's number when `member` moves from before `other` to after it.
pub fn passing(member: usize, other: usize) -> isize {
    let sign = other.cmp(&member) as isize;
    sign * factorial(member.max(other)) as isize
}

impl Group {
    /// Makes a group for each part of `partition`, with their tables laid out one after another.
    pub fn all(side: Side, partition: &[&'static [Tile]]) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let home = |tile: Tile| slots::in_grid(side, side.home(tile));
        for &tiles in partition {
            let slots = Slots::new(side, tiles.len());
            groups.push(Self {
                tiles,
                home: slots.number(tiles.iter().map(|&tile| 1 << home(tile)).sum(), home(GAP)),
                start: groups.last().map_or(0, |last| last.start + last.words()),
                stride: slots.list.len().div_ceil(64),
                slots,
            });
        }
        groups
    }

    pub fn orders(&self) -> usize {
        factorial(self.tiles.len())
    }

    pub fn words(&self) -> usize {
        self.orders() * self.stride
    }

    /// Returns the position of an entry among the bits of all groups.
    #[inline(always)]
    pub fn bit(&self, order: usize, slot: usize) -> usize {
        64 * (self.start + order * self.stride) + slot
    }

    /// Returns the cells that the group occupies in `grid`, and the number of its order there.
    pub fn place(&self, grid: &[Tile; GRID]) -> (Cells, usize) {
        let member = |cell: usize| self.tiles.iter().position(|&tile| tile == grid[cell]);
        let cells = (0..GRID).filter(|&cell| member(cell).is_some()).map(|cell| 1 << cell).sum();
        (cells, order(&Vec::from_iter((0..GRID).filter_map(member))))
    }

    /// Counts the moves that the group's tiles need to get home. The table tells only whether a
    /// move leads towards home, so this follows such moves until the tiles arrive.
    pub fn count(&self, bits: &Bits, mut grid: [Tile; GRID], gap: usize) -> u64 {
        let entry = |grid: &[Tile; GRID], gap: usize| {
            let (cells, order) = self.place(grid);
            let slot = self.slots.number(cells, gap);
            (slot, self.bit(order, slot))
        };
        let (list, home) = (&self.slots.list, self.home);
        let ((mut slot, mut bit), mut count) = (entry(&grid, gap), 0);
        while bit != self.bit(0, home) {
            // Predict the entry one move nearer home: its bit differs only if this count is even.
            let nearer = bits.get(bit) ^ u64::from(list[slot].is_odd() == list[home].is_odd());
            let moved = list[slot].moves().map(|Move { from, to }| {
                let mut next = grid;
                next.swap(from, to);
                (next, entry(&next, from))
            });
            (grid, (slot, bit)) = { moved }
                .find(|(_, (_, bit))| bits.get(*bit) == nearer)
                .expect("some move leads towards home");
            count += 1;
        }
        count
    }
}
