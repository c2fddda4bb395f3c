//! Debugging aids that print lists, boards and paths on standard error.
//!
//! Call them from anywhere in your file: `crate::test_utils::print_board(b)`.
//! The grader has its own copy of this module, so changes here have no effect on it.

use std::fmt::Debug;

/// Prints a list on one line, after a label: `moves: [1, 3]`.
pub fn print_list<T: Debug>(label: &str, list: &[T]) {
    emit(&format!("{label}: {list:?}\n"));
}

/// Prints a board as [`format_board`] draws it, then a blank line.
pub fn print_board(board: &[i32]) {
    emit(&(format_board(board) + "\n"));
}

/// Prints a path as [`format_path`] draws it, then a blank line.
pub fn print_path(path: &[Vec<i32>]) {
    emit(&(format_path(path) + "\n"));
}

/// Prints a list of paths, such as the result of `single_move` or `solve_board`.
pub fn print_paths(paths: &[Vec<Vec<i32>>]) {
    let mut text = String::new();
    if paths.is_empty() {
        text += "(no paths)\n\n";
    }
    for (i, path) in paths.iter().enumerate() {
        text += &format!("path {} of {}:\n", i + 1, paths.len());
        text += &(format_path(path) + "\n");
    }
    emit(&text);
}

/// Draws a board as a grid, with `_` for the gap.
///
/// ```text
/// 1 2 _
/// 3 4 5
/// 6 7 8
/// ```
///
/// A list that is no square is shown on one line, and marked as such.
pub fn format_board(board: &[i32]) -> String {
    let side = board.len().isqrt();
    if board.is_empty() || side * side != board.len() {
        return format!("(not a square board) {board:?}\n");
    }
    let label = |tile: &i32| match tile {
        0 => "_".to_string(),
        _ => tile.to_string(),
    };
    let labels: Vec<String> = board.iter().map(label).collect();
    let width = labels.iter().map(String::len).max().unwrap_or(0);
    let mut text = String::new();
    for row in labels.chunks(side) {
        let cells: Vec<String> = row.iter().map(|cell| format!("{cell:>width$}")).collect();
        text += &(cells.join(" ") + "\n");
    }
    text
}

/// Draws the boards of a path one below another, each under its index in the path.
pub fn format_path(path: &[Vec<i32>]) -> String {
    if path.is_empty() {
        return "(empty path)\n".to_string();
    }
    let mut text = String::new();
    for (i, board) in path.iter().enumerate() {
        text += &format!("board {i}:\n{}", format_board(board));
    }
    text
}

// Standard error has no buffer, so printing piece by piece would cost a system
// call for each piece, and that time counts against a test's limit.
fn emit(text: &str) {
    eprint!("{text}");
}
