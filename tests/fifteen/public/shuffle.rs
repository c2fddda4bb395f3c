//! Random input for the public tests.

use crate::Random;

/// The tiles of a board of side 2 to 5, in any arrangement.
pub fn any_board(random: &mut Random, size: usize) -> Vec<i32> {
    let side = 2 + random.below(size.min(3) + 1) as i32;
    let mut board = Vec::from_iter(0..side * side);
    random.shuffle(&mut board);
    board
}
