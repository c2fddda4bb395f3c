//! Random input. `size` bounds the length of a list, the side of a board, or a number of moves.

use crate::Random;

type Board = Vec<i32>;
type Path = Vec<Board>;

/// The numbers that a solution might take to mean "nothing here".
const MARKERS: [i32; 4] = [-1, 0, i32::MIN, i32::MAX];

// ---- Lists ----

pub fn list(random: &mut Random, size: usize) -> Vec<i32> {
    random.list(size, |random| value(random, size))
}

pub fn two_lists(random: &mut Random, size: usize) -> (Vec<i32>, Vec<i32>) {
    (list(random, size), list(random, size))
}

pub fn lists(random: &mut Random, size: usize) -> Vec<Vec<i32>> {
    random.list(size, |random| list(random, size.min(3)))
}

pub fn list_and_value(random: &mut Random, size: usize) -> (Vec<i32>, i32) {
    let list = list(random, size);
    let value = likely_element(random, &list);
    (list, value)
}

pub fn list_and_two_values(random: &mut Random, size: usize) -> (Vec<i32>, i32, i32) {
    let (list, first) = list_and_value(random, size);
    let second = likely_element(random, &list);
    (list, first, second)
}

pub fn list_and_index(random: &mut Random, size: usize) -> (Vec<i32>, i32) {
    let list = list(random, size);
    let index = index(random, list.len(), 0.5);
    (list, index)
}

/// Few of the indexes are bad, since one is enough to decide the result of `get_vals`.
pub fn list_and_indexes(random: &mut Random, size: usize) -> (Vec<i32>, Vec<i32>) {
    let list = list(random, size);
    let indexes = random.list(size, |random| index(random, list.len(), 0.15));
    (list, indexes)
}

/// Sorted, or sorted but for one pair of neighbours.
pub fn nearly_sorted(random: &mut Random, size: usize) -> Vec<i32> {
    let mut list = list(random, size);
    list.sort();
    if list.len() > 1 && random.chance(0.5) {
        let at = random.below(list.len() - 1);
        list.swap(at, at + 1);
    }
    list
}

/// Drawn from few values, so that repeats are common.
fn value(random: &mut Random, size: usize) -> i32 {
    if random.chance(0.3) {
        random.pick(&MARKERS)
    } else {
        random.between(1, 2 + size as i64 / 2) as i32
    }
}

fn likely_element(random: &mut Random, list: &[i32]) -> i32 {
    if !list.is_empty() && random.chance(0.6) {
        random.pick(list)
    } else {
        value(random, list.len())
    }
}

/// In `0..len`, or with the chance `bad`, just outside it or far outside.
fn index(random: &mut Random, len: usize, bad: f64) -> i32 {
    if len > 0 && !random.chance(bad) {
        return random.below(len) as i32;
    }
    let len = len as i32;
    random.pick(&[-1, -1, -2, len, len, len + 1, i32::MIN, i32::MAX])
}

// ---- Boards ----

pub fn board(random: &mut Random, size: usize) -> Board {
    let mut board = solved(side(random, size));
    random.shuffle(&mut board);
    board
}

/// Coordinates, on the board or off it, and the side.
pub fn coordinates(random: &mut Random, size: usize) -> ((i32, i32), i32) {
    let side = side(random, size);
    let [x, y] = [(); 2].map(|()| index(random, side, 0.3));
    ((x, y), side as i32)
}

/// A position on the board, and the side.
pub fn position(random: &mut Random, size: usize) -> (i32, i32) {
    let side = side(random, size);
    (random.below(side * side) as i32, side as i32)
}

/// A board, and a position next to its gap.
pub fn board_and_move(random: &mut Random, size: usize) -> (Board, i32) {
    let board = board(random, size);
    let position = random.pick(&next_to_gap(&board));
    (board, position as i32)
}

/// Paths from one board, so that they often meet, step back or are the same.
pub fn paths(random: &mut Random, size: usize) -> Vec<Path> {
    let mut start = solved(side(random, size.min(4)));
    if random.chance(0.5) {
        random.shuffle(&mut start);
    }
    random.list(size.min(4), |random| {
        let mut path = vec![start.clone()];
        for _ in 0..random.below(size.min(4) + 1) {
            path.insert(0, step(random, &path[0], None));
        }
        path
    })
}

/// A board that is unsolvable or up to `size` moves from solved, and a limit near that distance.
/// The limit is at most `size`, or twice that on a 2×2 board, where searches are narrow.
pub fn puzzle(random: &mut Random, size: usize) -> (Board, i32) {
    let side = side(random, size.min(4));
    let moves = random.below(size + 1);
    let (mut previous, mut board) = (None, solved(side));
    for _ in 0..moves {
        let next = step(random, &board, previous.as_ref());
        (previous, board) = (Some(board), next);
    }
    if random.chance(0.1) {
        let first = if board[..2].contains(&0) { 2 } else { 0 };
        board.swap(first, first + 1);
    }
    let most = if side == 2 { 2 * size } else { size };
    let limit = random.between(moves.saturating_sub(1) as i64, most as i64);
    (board, limit as i32)
}

/// From 2, to 10 at a size of 16.
fn side(random: &mut Random, size: usize) -> usize {
    2 + random.below(size.min(16) / 2 + 1)
}

fn solved(side: usize) -> Board {
    (0..(side * side) as i32).collect()
}

fn gap(board: &[i32]) -> usize {
    board.iter().take_while(|&&tile| tile != 0).count()
}

fn next_to_gap(board: &[i32]) -> Vec<usize> {
    let (side, gap) = (board.len().isqrt(), gap(board));
    let steps = |p: usize| (p / side).abs_diff(gap / side) + (p % side).abs_diff(gap % side);
    (0..board.len()).filter(|&p| steps(p) == 1).collect()
}

/// A board one move on, other than `except`.
fn step(random: &mut Random, board: &Board, except: Option<&Board>) -> Board {
    let mut positions = next_to_gap(board);
    positions.retain(|&p| except.is_none_or(|except| p != gap(except)));
    let mut next = board.clone();
    next.swap(gap(board), random.pick(&positions));
    next
}
