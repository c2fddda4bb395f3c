//! Random input. `size` bounds the side of a board, or how far it is from solved.

use crate::Random;
use crate::fifteen_rules::slide;

/// A board of side 2 to 5.
pub fn boards(random: &mut Random, size: usize) -> Vec<i32> {
    any_board(random, &[2, 3, 4, 5], size)
}

pub fn odd_boards(random: &mut Random, size: usize) -> Vec<i32> {
    any_board(random, &[3, 5], size)
}

pub fn even_boards(random: &mut Random, size: usize) -> Vec<i32> {
    any_board(random, &[2, 4], size)
}

pub fn small_boards(random: &mut Random, size: usize) -> Vec<i32> {
    any_board(random, &[2, 3], size)
}

/// A 4×4 board at most `size` moves from solved.
pub fn walks(random: &mut Random, size: usize) -> Vec<i32> {
    let moves = size - random.below(size.min(1) + 1);
    walk(random, 4, moves)
}

/// Arguments for `scramble`, with at most `size` moves.
pub fn scrambles(random: &mut Random, size: usize) -> (i32, i32, u64) {
    let side = side(random, &[2, 3, 4, 5], size);
    let seeds = [0, u64::MAX, random.below(100) as u64, random.next_u64()];
    (side, random.below(size + 1) as i32, random.pick(&seeds))
}

/// A 2×2 or 3×3 board, and a limit of at most `size`.
pub fn small_searches(random: &mut Random, size: usize) -> (Vec<i32>, i32) {
    search(random, &[2, 3], size)
}

/// A 4×4 or 5×5 board, and a limit of at most `size`.
pub fn large_searches(random: &mut Random, size: usize) -> (Vec<i32>, i32) {
    search(random, &[4, 5], size)
}

/// A 3×3 board with no move to spare, where a plain visited set loses most solutions.
pub fn tight_searches(random: &mut Random, size: usize) -> (Vec<i32>, i32) {
    (walk(random, 3, size), size as i32)
}

/// The board is about as far from solved as the limit allows, or is unsolvable.
fn search(random: &mut Random, sides: &[i32], size: usize) -> (Vec<i32>, i32) {
    let side = random.pick(sides);
    let moves = (size + 1).saturating_sub(random.below(4));
    let mut board = walk(random, side, moves);
    if random.chance(0.1) {
        exchange_two_tiles(random, &mut board);
    }
    (board, size as i32)
}

/// One of `sides`, which ascend. The larger ones come in as `size` grows.
fn side(random: &mut Random, sides: &[i32], size: usize) -> i32 {
    random.pick(&sides[..sides.len().min(1 + size / 2)])
}

/// A board that is nearly solved or, at larger sizes, shuffled. Some can't be solved.
fn any_board(random: &mut Random, sides: &[i32], size: usize) -> Vec<i32> {
    let side = side(random, sides, size);
    let moves = random.below(size + 2);
    let mut board = walk(random, side, moves);
    if random.below(size + 1) > 1 {
        random.shuffle(&mut board);
    } else if random.chance(0.3) {
        exchange_two_tiles(random, &mut board);
    }
    board
}

/// The end of a random walk from the solved board that never steps straight back.
fn walk(random: &mut Random, side: i32, moves: usize) -> Vec<i32> {
    let mut board = Vec::from_iter((1..side * side).chain([0]));
    let mut last = 0;
    for _ in 0..moves {
        let onward = board.iter().filter(|&&tile| tile != last);
        let choices = Vec::from_iter(onward.filter_map(|&tile| Some((tile, slide(&board, tile)?))));
        (last, board) = random.pick(&choices);
    }
    board
}

/// Makes a solvable board unsolvable.
fn exchange_two_tiles(random: &mut Random, board: &mut [i32]) {
    let mut cells = Vec::from_iter((0..board.len()).filter(|&cell| board[cell] != 0));
    random.shuffle(&mut cells);
    board.swap(cells[0], cells[1]);
}
