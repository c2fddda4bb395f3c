//! Sliding puzzle: lists, recursion and an exhaustive solver.
//!
//! A board is a square grid written row by row as one list, with 0 for the gap.
//! It is solved when it reads `[0, 1, 2, ...]`. A path is a list of boards, each
//! one move from the next, with the newest first.
//!
//! Replace each `todo!()` with your code, and keep the signatures as they are.
//! Add any helpers you like. Read `tests/puzzle/handout.md` first: it says which
//! parts of the standard library you may use.
//!
//! To check your work: `cargo run -p grader`

// ---- Given helpers ----

/// The result of `f` for each element of `x`, in order.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(map(&[1, 2, 3], |n| n * 10), [10, 20, 30]);
/// ```
pub fn map<T, U>(x: &[T], f: impl Fn(&T) -> U) -> Vec<U> {
    let mut results = Vec::with_capacity(x.len());
    for item in x {
        results.push(f(item));
    }
    results
}

/// Combines the elements of `x` into one value, from left to right: for
/// `[a, b]` that is `f(f(start, a), b)`.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(fold(&[1, 2, 3], 0, |sum, n| sum + n), 6);
/// ```
pub fn fold<T, A>(x: &[T], start: A, f: impl Fn(A, &T) -> A) -> A {
    let mut so_far = start;
    for item in x {
        so_far = f(so_far, item);
    }
    so_far
}

/// A new list: `first`, then a copy of every element of `rest`.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(prepend(1, &[2, 3]), [1, 2, 3]);
/// ```
pub fn prepend<T: Clone>(first: T, rest: &[T]) -> Vec<T> {
    let mut list = Vec::with_capacity(rest.len() + 1);
    list.push(first);
    list.extend_from_slice(rest);
    list
}

// ---- Part 1: recursion ----

/// Element `n` of `x`, counting from 0, or -1 if `n` is out of range.
/// A negative index is out of range.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(get_val(&[5, 6, 7, 3], 1), 6);
/// assert_eq!(get_val(&[5, 6, 7, 3], 4), -1);
/// ```
pub fn get_val(x: &[i32], n: i32) -> i32 {
    todo!()
}

/// The elements of `x` at the indexes `y`, in the order of `y`.
/// The result is empty if any index is out of range.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(get_vals(&[5, 6, 7, 3], &[2, 0]), [7, 5]);
/// assert!(get_vals(&[5, 6, 7, 3], &[2, 4]).is_empty());
/// ```
pub fn get_vals(x: &[i32], y: &[i32]) -> Vec<i32> {
    todo!()
}

/// The values that occur exactly once in `x`, in order.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(distinct(&[5, 6, 7, 3, 7, 5]), [6, 3]);
/// ```
pub fn distinct<T: Clone + PartialEq>(x: &[T]) -> Vec<T> {
    todo!()
}

/// `b` with every `u` changed to `v` and every `v` changed to `u`, even if one
/// of the two is absent.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(list_swap_val(&[5, 6, 7, 3], 7, 5), [7, 6, 5, 3]);
/// assert_eq!(list_swap_val(&[5, 6, 3], 7, 5), [7, 6, 3]);
/// ```
pub fn list_swap_val<T: Clone + PartialEq>(b: &[T], u: T, v: T) -> Vec<T> {
    todo!()
}

/// The index of the first `v` in `x`, or -1 if there is none.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(index(&[5, 6, 7, 3, 7], 7), 2);
/// assert_eq!(index(&[5, 6, 7, 3, 7], 8), -1);
/// ```
pub fn index<T: PartialEq>(x: &[T], v: T) -> i32 {
    todo!()
}

/// `x` without the elements at the indexes `y`. The indexes refer to the
/// original list, and may repeat and come in any order. Those out of range are
/// ignored.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(remove(&[5, 6, 5, 3, 4], &[0, 2, 3]), [6, 4]);
/// assert_eq!(remove(&[5, 6, 5, 3, 4], &[0, 2, 3, 7]), [6, 4]);
/// ```
pub fn remove<T: Clone>(x: &[T], y: &[i32]) -> Vec<T> {
    todo!()
}

/// The elements of `x` that are not in `y`, in order, with repeats kept.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(find_new(&[4, 3, 7], &[5, 6, 5, 3]), [4, 7]);
/// assert_eq!(find_new(&[5, 6, 5, 3], &[4, 3, 7]), [5, 6, 5]);
/// ```
pub fn find_new<T: Clone + PartialEq>(x: &[T], y: &[T]) -> Vec<T> {
    todo!()
}

/// Whether no element of `x` is greater than the next. An empty list is sorted.
///
/// ```
/// # use student_template::puzzle::*;
/// assert!(is_sorted(&[5, 5, 7, 9]));
/// assert!(!is_sorted(&[9, 7, 5]));
/// ```
pub fn is_sorted<T: PartialOrd>(x: &[T]) -> bool {
    todo!()
}

// ---- Part 2: higher-order functions ----

/// For each element of `x`, in order, the list `y` with that element in front.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(grow_lists(&[1, 2], &[3, 4]), [[1, 3, 4], [2, 3, 4]]);
/// ```
pub fn grow_lists<T: Clone>(x: &[T], y: &[T]) -> Vec<Vec<T>> {
    todo!()
}

/// The lists of `x` joined end to end. Only one level of nesting goes.
///
/// ```
/// # use student_template::puzzle::*;
/// let lists = [vec![1, 2], vec![7], vec![5, 4, 3]];
/// assert_eq!(concat_lists(&lists), [1, 2, 7, 5, 4, 3]);
///
/// let nested = [vec![vec![1, 2, 3], vec![2]], vec![vec![7]]];
/// assert_eq!(concat_lists(&nested), [vec![1, 2, 3], vec![2], vec![7]]);
/// ```
pub fn concat_lists<T: Clone>(x: &[Vec<T>]) -> Vec<T> {
    todo!()
}

// ---- Part 3: the puzzle ----

/// The length of a side of the square board `b`.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(find_board_size(&[1, 0, 2, 3, 4, 5, 6, 7, 8]), 3);
/// ```
pub fn find_board_size<T>(b: &[T]) -> i32 {
    todo!()
}

/// The position of the cell in column `x` and row `y` on a board of side `s`,
/// or -1 unless both are in `0..s`.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(pos_of_xy((2, 1), 3), 5);
/// assert_eq!(pos_of_xy((3, 1), 3), -1);
/// ```
pub fn pos_of_xy(xy: (i32, i32), s: i32) -> i32 {
    todo!()
}

/// The column and row of position `p`, which is on a board of side `s`.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(xy_of_pos(5, 3), (2, 1));
/// ```
pub fn xy_of_pos(p: i32, s: i32) -> (i32, i32) {
    todo!()
}

/// The positions next to the gap, in ascending order.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(move_pos(&[0, 8, 7, 6, 5, 4, 3, 2, 1]), [1, 3]);
/// ```
pub fn move_pos(b: &[i32]) -> Vec<i32> {
    todo!()
}

/// The board after the tile at position `x`, which is next to the gap, slides
/// into the gap.
///
/// ```
/// # use student_template::puzzle::*;
/// let board = [0, 1, 4, 5, 2, 3, 6, 7, 8];
/// assert_eq!(make_move(&board, 3), [5, 1, 4, 0, 2, 3, 6, 7, 8]);
/// ```
pub fn make_move(b: &[i32], x: i32) -> Vec<i32> {
    todo!()
}

/// Every board one move away from `b`, by ascending position of the gap.
///
/// ```
/// # use student_template::puzzle::*;
/// assert_eq!(
///     make_moves(&[0, 1, 2, 3, 4, 5, 6, 7, 8]),
///     [[1, 0, 2, 3, 4, 5, 6, 7, 8], [3, 1, 2, 0, 4, 5, 6, 7, 8]],
/// );
/// ```
pub fn make_moves(b: &[i32]) -> Vec<Vec<i32>> {
    todo!()
}

/// Each path of `x`, extended in front by each move from its newest board.
/// Nothing is left out, not even a step back. The paths may come in any order.
///
/// ```
/// # use student_template::puzzle::*;
/// let start = vec![0, 1, 2, 3];
/// let paths = single_move(&[vec![start.clone()]]);
/// assert_eq!(paths.len(), 2);
/// assert!(paths.contains(&vec![vec![1, 0, 2, 3], start.clone()]));
/// assert!(paths.contains(&vec![vec![2, 1, 0, 3], start.clone()]));
/// ```
pub fn single_move(x: &[Vec<Vec<i32>>]) -> Vec<Vec<Vec<i32>>> {
    todo!()
}

// ---- Part 4: the solver ----

/// All solutions of `b` that take at most `n` moves, in any order. A solution
/// lists the boards from the solved one back to `b`, and holds no board twice.
///
/// ```
/// # use student_template::puzzle::*;
/// let board = [1, 2, 0, 3, 4, 5, 6, 7, 8];
/// let solution = [
///     [0, 1, 2, 3, 4, 5, 6, 7, 8],
///     [1, 0, 2, 3, 4, 5, 6, 7, 8],
///     [1, 2, 0, 3, 4, 5, 6, 7, 8],
/// ];
/// assert_eq!(solve_board(&board, 2), [solution]);
/// assert!(solve_board(&board, 1).is_empty());
/// ```
pub fn solve_board(b: &[i32], n: i32) -> Vec<Vec<Vec<i32>>> {
    todo!()
}
