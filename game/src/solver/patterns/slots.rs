//! Numbers the slots of a table. A slot is a set of cells that a group's tiles occupy, together
//! with the connected region of other cells that holds the gap. The gap can reach any cell of that
//! region without moving a tile of the group.

use crate::model::Side;

/// Boards of every size are stored in the top left corner of a 4×4 grid.
pub const GRID: usize = Side::CLASSIC.cells();

/// A set of cells, with one bit for each cell of the grid.
pub type Cells = u16;

pub const LEFT_COLUMN: Cells = 0x1111;
pub const RIGHT_COLUMN: Cells = 0x8888;
const DARK_SQUARES: Cells = 0x5a5a;

#[derive(Clone, Copy)]
pub struct Slot {
    pub cells: Cells,
    pub region: Cells,
}

/// All slots for a group of a given size. They are stored compactly, to stay in the CPU's cache.
pub struct Slots {
    /// The slots for which [`Slot::is_odd`] holds come last.
    pub list: Vec<Slot>,
    /// A set of cells has its index in `sets` at `high[its high byte] + low[its low byte]`.
    high: [u16; 256],
    low: [u16; 256],
    /// One word for each set of cells. Its low 16 bits hold the number of the set's first slot.
    /// Above them, three bits for each cell say which region the cell is in.
    sets: Vec<u64>,
}

pub fn in_grid(side: Side, cell: usize) -> usize {
    side.row(cell) * Side::CLASSIC.get() + side.column(cell)
}

pub fn on_board(side: Side, cell: usize) -> usize {
    Side::CLASSIC.row(cell) * side.get() + Side::CLASSIC.column(cell)
}

pub fn of_board(side: Side) -> Cells {
    (0..side.cells()).map(|cell| 1 << in_grid(side, cell)).sum()
}

pub fn each(cells: Cells) -> impl Iterator<Item = usize> {
    (0..GRID).filter(move |cell| cells >> cell & 1 == 1)
}

fn around(cells: Cells) -> Cells {
    cells << 4 | cells >> 4 | (cells & !RIGHT_COLUMN) << 1 | (cells & !LEFT_COLUMN) >> 1
}

#[derive(Clone, Copy)]
pub struct Move {
    pub from: usize,
    pub to: usize,
}

impl Slot {
    /// Returns whether an odd number of the tiles lie on the dark squares of a chessboard. Every
    /// move of one of the tiles flips this.
    pub fn is_odd(self) -> bool {
        (self.cells & DARK_SQUARES).count_ones() % 2 == 1
    }

    pub fn moves(self) -> impl Iterator<Item = Move> {
        each(self.region).flat_map(move |to| {
            each(around(1 << to) & self.cells).map(move |from| Move { from, to })
        })
    }
}

impl Slots {
    pub fn new(side: Side, size: usize) -> Self {
        let board = of_board(side);
        let all: Vec<Cells> =
            (0..=Cells::MAX).filter(|cells| cells.count_ones() as usize == size).collect();
        let high = std::array::from_fn(|byte| {
            all.partition_point(|&cells| usize::from(cells >> 8) < byte) as u16
        });
        let low = std::array::from_fn(|byte| {
            (0..byte).filter(|less| less.count_ones() == byte.count_ones()).count() as u16
        });
        let mut slots = Self { list: Vec::new(), high, low, sets: vec![0; all.len()] };
        let mut on_board: Vec<_> =
            all.into_iter().enumerate().filter(|(_, cells)| cells & !board == 0).collect();
        on_board.sort_by_key(|&(_, cells)| Slot { cells, region: 0 }.is_odd());
        for (place, cells) in on_board {
            slots.sets[place] =
                u16::try_from(slots.list.len()).expect("no size has so many slots").into();
            for (number, region) in (0..).zip(regions(board & !cells)) {
                slots.sets[place] |= each(region).map(|gap| number << (16 + 3 * gap)).sum::<u64>();
                slots.list.push(Slot { cells, region });
            }
        }
        slots
    }

    #[inline(always)]
    pub fn number(&self, cells: Cells, gap: usize) -> usize {
        let [high, low] = cells.to_be_bytes().map(usize::from);
        let set = self.sets[usize::from(self.high[high] + self.low[low])];
        usize::from(set as u16) + (set >> (16 + 3 * gap)) as usize % 8
    }
}

fn regions(mut free: Cells) -> impl Iterator<Item = Cells> {
    std::iter::from_fn(move || {
        let mut region = Some(free & free.wrapping_neg()).filter(|&lowest| lowest != 0)?;
        while around(region) & free & !region != 0 {
            region |= around(region) & free;
        }
        free &= !region;
        Some(region)
    })
}
