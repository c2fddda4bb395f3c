//! The 15-puzzle: telling which boards can be solved, and solving them.
//!
//! A board is a square grid written row by row as one list, with 0 for the gap.
//! It is solved when it reads `[1, 2, ..., 0]`. A solution lists the tiles to
//! slide, first move first.
//!
//! Replace each `todo!()` with your code, and keep the signatures as they are.
//! Add any helpers you like. Read `tests/fifteen/handout.md` first: it explains
//! the methods, and a trap.
//!
//! To check your work: `cargo run -p grader -- -a fifteen`

#[allow(unused_imports, reason = "they are here for your code to use")]
use crate::fifteen_rules::{is_solved, slide};

// ---- Part 1: boards ----

/// The tiles of `board` joined by commas, for a set of visited boards.
///
/// ```
/// # use student_template::fifteen::*;
/// assert_eq!(state_key(&[1, 2, 3, 0]), "1,2,3,0");
/// ```
pub fn state_key(board: &[i32]) -> String {
    todo!()
}

/// Whether any sequence of moves solves `board`.
///
/// ```
/// # use student_template::fifteen::*;
/// assert!(is_solvable(&[1, 0, 3, 2]));
/// assert!(!is_solvable(&[2, 1, 3, 0]));
/// ```
pub fn is_solvable(board: &[i32]) -> bool {
    todo!()
}

/// A board of side `size` that is at most `moves` random moves from solved.
/// The same arguments always give the same board.
///
/// ```
/// # use student_template::fifteen::*;
/// assert_eq!(scramble(2, 0, 7), [1, 2, 3, 0]);
/// assert_eq!(scramble(4, 100, 7), scramble(4, 100, 7));
/// assert_ne!(scramble(4, 100, 7), scramble(4, 100, 8));
/// ```
pub fn scramble(size: i32, moves: i32, seed: u64) -> Vec<i32> {
    todo!()
}

// ---- Part 2: depth-first search ----

/// Any solution of at most `limit` moves, or `None` if there is none so short.
///
/// ```
/// # use student_template::fifteen::*;
/// let board = [1, 2, 3, 4, 0, 6, 7, 5, 8];
/// assert_eq!(solve_within(&board, 2), Some(vec![5, 8]));
/// assert_eq!(solve_within(&board, 1), None);
/// ```
pub fn solve_within(board: &[i32], limit: i32) -> Option<Vec<i32>> {
    todo!()
}

// ---- Part 3: any board ----

/// Any solution, however long, or `None` if `board` can't be solved.
///
/// ```
/// # use student_template::fifteen::*;
/// # use student_template::fifteen_rules::*;
/// let mut board = vec![8, 6, 7, 2, 5, 4, 3, 0, 1];
/// for tile in solve(&board).unwrap() {
///     board = slide(&board, tile).unwrap();
/// }
/// assert!(is_solved(&board));
/// assert_eq!(solve(&[2, 1, 3, 0]), None);
/// ```
pub fn solve(board: &[i32]) -> Option<Vec<i32>> {
    todo!()
}

// ---- Extra credit: shortest solutions ----

/// The rows plus the columns that each tile is from its home, all added up.
/// The gap is not counted.
///
/// ```
/// # use student_template::fifteen::*;
/// assert_eq!(score(&[1, 2, 3, 0]), 0);
/// assert_eq!(score(&[0, 2, 3, 4, 5, 6, 7, 8, 1]), 4);
/// ```
pub fn score(board: &[i32]) -> i32 {
    todo!()
}

/// A solution with the fewest moves, or `None` if `board` can't be solved.
///
/// ```
/// # use student_template::fifteen::*;
/// assert_eq!(solve_shortest(&[0, 1, 3, 2]), Some(vec![1, 2]));
/// assert_eq!(solve_shortest(&[2, 1, 3, 0]), None);
/// ```
pub fn solve_shortest(board: &[i32]) -> Option<Vec<i32>> {
    todo!()
}

// Your own tests count towards your mark: cargo test -p student-template --release
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_the_handout_takes_two_moves() {
        let board = slide(&[1, 2, 3, 4, 0, 6, 7, 5, 8], 5).unwrap();
        assert!(!is_solved(&board));
        assert!(is_solved(&slide(&board, 8).unwrap()));
    }
}
