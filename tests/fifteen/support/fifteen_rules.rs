//! The rules of the 15-puzzle: when a board is solved, and what a move does.
//!
//! A board is a square grid written row by row as one list, with 0 for the gap.
//! The grader has its own copy of this module, so changes here have no effect on it.

/// Whether `board` reads `[1, 2, 3, ...]` with the gap last.
pub fn is_solved(board: &[i32]) -> bool {
    match board {
        [tiles @ .., 0] => tiles.iter().zip(1..).all(|(&tile, number)| tile == number),
        _ => false,
    }
}

/// The board after the tile numbered `tile` slides into the gap, or `None`
/// unless that tile is directly above, below, left or right of the gap.
pub fn slide(board: &[i32], tile: i32) -> Option<Vec<i32>> {
    let side = board.len().isqrt();
    let gap = board.iter().position(|&other| other == 0)?;
    let cell = board.iter().position(|&other| other == tile)?;
    let apart = gap.abs_diff(cell);
    // The end of one row is not next to the start of the following one.
    let is_next_to_gap = apart == side || (apart == 1 && gap / side == cell / side);
    is_next_to_gap.then(|| {
        let mut next = board.to_vec();
        next.swap(gap, cell);
        next
    })
}
