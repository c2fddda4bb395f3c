//! Fills a group's table by breadth-first search from the solved position.
//!
//! For each slot (see `slots`), a bit set holds the tile orders (see `group`) that were reached. A
//! move that passes no tile of the group changes no order, so it handles 64 orders at a time. Every
//! move leads from an even slot to an odd slot or back ([`Slot::is_odd`]). So a round reads slots
//! of one parity and writes those of the other, and threads can share the work.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::group::{self, Group};
use super::slots::{Cells, Move, Slot, Slots};
use crate::solver::StopReason;

/// With the cells read row by row, a tile that moves up or down passes at most this many tiles.
const MAX_PASSED: usize = 3;

/// The search's record of one slot. Each vector is a set of orders, with one bit for each.
#[derive(Clone)]
struct SlotState {
    /// These orders were first reached in the slot's latest round.
    latest: Vec<u64>,
    latest_count: usize,
    seen: Vec<u64>,
    seen_count: usize,
    /// The orders whose distance from solved has its second-lowest bit set. The table stores these.
    entries: Vec<u64>,
}

/// One round of the breadth-first search. It finds the entries that are `depth` moves from solved.
struct Round<'a> {
    depth: usize,
    slots: &'a Slots,
    reorderings: &'a Reorderings,
    /// The round reads these slots. The first of them has the number `first_source`.
    sources: &'a [SlotState],
    first_source: usize,
}

/// Fills `table`. `report` is told how many more entries are done, and can cancel by failing.
pub fn fill_table(
    group: &Group,
    table: &mut [u64],
    threads: NonZeroUsize,
    report: &(dyn Fn(usize) -> Result<(), StopReason> + Sync),
) -> Result<(), StopReason> {
    let (slots, home, reorderings) =
        (&group.slots, group.home, &Reorderings::new(group.tiles.len()));
    let (list, none) = (&slots.list, vec![0; group.orders().div_ceil(64)]);
    let unreached = SlotState {
        latest: none.clone(),
        latest_count: 0,
        seen: none.clone(),
        seen_count: 0,
        entries: none,
    };
    let mut reached = vec![unreached; list.len()];
    let start = &mut reached[home];
    (start.latest[0], start.latest_count, start.seen[0], start.seen_count) = (1, 1, 1, 1);

    let evens = list.partition_point(|slot| !slot.is_odd());
    for depth in 1.. {
        let (even, odd) = reached.split_at_mut(evens);
        let writes_odd = list[home].is_odd() == (depth % 2 == 0);
        let (targets, first, sources, first_source) =
            if writes_odd { (odd, evens, even, 0) } else { (even, 0, odd, evens) };
        let round = Round { depth, slots, reorderings, sources, first_source };
        let work = Mutex::new(targets.iter_mut().zip(&list[first..]));
        let total = AtomicUsize::new(0);
        let next = || work.lock().unwrap_or_else(PoisonError::into_inner).next();
        let take_work = || {
            while let Some((target, &slot)) = next() {
                round.reach(slot, target);
                if target.latest_count > 0 {
                    total.fetch_add(target.latest_count, Relaxed);
                    if report(target.latest_count).is_err() {
                        break;
                    }
                }
            }
        };
        thread::scope(|scope| {
            (1..threads.get()).for_each(|_| drop(scope.spawn(take_work)));
            take_work();
        });
        report(0)?;
        if total.into_inner() == 0 {
            break;
        }
    }
    // The search has a row for each slot, but the table needs a row for each order. The bits are
    // transposed in squares of 64 by 64.
    for (column, slots) in reached.chunks(64).enumerate() {
        for (word, rows) in table.chunks_mut(64 * group.stride).enumerate() {
            let square = transposed(std::array::from_fn(|slot| {
                slots.get(slot).map_or(0, |it| it.entries[word])
            }));
            rows.chunks_mut(group.stride).zip(square).for_each(|(row, bits)| row[column] = bits);
        }
    }
    Ok(())
}

/// Transposes a square of bits. It swaps the two off-diagonal quarters, and then does the same
/// within each quarter, and so on.
fn transposed(mut square: [u64; 64]) -> [u64; 64] {
    for half in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << half) + 1);
        for block in square.chunks_exact_mut(2 * half) {
            let (upper, lower) = block.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> half ^ *lower) & low_halves;
                (*upper, *lower) = (*upper ^ differing << half, *lower ^ differing);
            }
        }
    }
    square
}

impl Round<'_> {
    fn reach(&self, slot: Slot, target: &mut SlotState) {
        if std::mem::take(&mut target.latest_count) > 0 {
            target.latest.fill(0);
        }
        if target.seen_count == self.reorderings.orders {
            return;
        }
        let mut has_source = false;
        for Move { from, to } in slot.moves() {
            let cells = slot.cells ^ (1 << from | 1 << to);
            let source = &self.sources[self.slots.number(cells, from) - self.first_source];
            if source.latest_count > 0 {
                has_source = true;
                let reordering = self.reorderings.of(place(cells, to), place(slot.cells, from));
                merge_orders(&source.latest, reordering, &mut target.latest);
            }
        }
        if !has_source {
            return;
        }
        let second_bit = if self.depth & 2 == 0 { 0 } else { u64::MAX };
        for ((latest, seen), entry) in
            target.latest.iter_mut().zip(&mut target.seen).zip(&mut target.entries)
        {
            *latest &= !*seen;
            *seen |= *latest;
            *entry |= *latest & second_bit;
            target.latest_count += latest.count_ones() as usize;
        }
        target.seen_count += target.latest_count;
    }
}

/// Counts the `cells` that come before `cell` in reading order.
fn place(cells: Cells, cell: usize) -> usize {
    (cells & ((1 << cell) - 1)).count_ones() as usize
}

fn merge_orders(orders: &[u64], reordering: Option<&[[u16; 64]]>, into: &mut [u64]) {
    let Some(reordering) = reordering else {
        return into.iter_mut().zip(orders).for_each(|(into, word)| *into |= word);
    };
    for (mut word, new) in orders.iter().copied().zip(reordering) {
        while word != 0 {
            let order = usize::from(new[word.trailing_zeros() as usize]);
            into[order / 64] |= 1 << (order % 64);
            word &= word - 1;
        }
    }
}

/// Lookup tables that map each order to the order that results when one tile changes position.
struct Reorderings {
    orders: usize,
    size: usize,
    /// The table for a move is at index `old * size + new`.
    tables: Vec<Vec<[u16; 64]>>,
}

impl Reorderings {
    fn new(size: usize) -> Self {
        let orders = group::factorial(size);
        let all: Vec<_> = (0..orders).map(|order| group::members(size, order)).collect();
        let table = |old: usize, new: usize| {
            if !(1..=MAX_PASSED).contains(&old.abs_diff(new)) {
                return Vec::new();
            }
            let mut table = vec![[0; 64]; orders.div_ceil(64)];
            for (order, members) in all.iter().enumerate() {
                let passed = if old < new { &members[old..=new] } else { &members[new..=old] };
                let down: isize =
                    passed.iter().map(|&other| group::passing(members[old], other)).sum();
                table[order / 64][order % 64] =
                    (order as isize + if old < new { down } else { -down }) as u16;
            }
            table
        };
        let tables = (0..size * size).map(|both| table(both / size, both % size)).collect();
        Self { orders, size, tables }
    }

    /// Returns the table for a move from position `old` to `new`, or `None` if no order changes.
    fn of(&self, old: usize, new: usize) -> Option<&[[u16; 64]]> {
        (old != new).then(|| &self.tables[old * self.size + new][..])
    }
}
