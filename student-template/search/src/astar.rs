//! Shortest paths, found with the help of a heuristic.

// This quiets the warnings about unfinished code. Remove it when you are done.
#![allow(unused)]

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::State;

/// A path with the fewest moves from `start` to a goal, with both ends included,
/// or `None` if no goal can be reached.
///
/// `heuristic` guesses the moves that are left. The caller promises that it is 0 at
/// every goal, and that no move lowers it by more than 1.
pub fn shortest_path<S: State>(start: S, heuristic: impl Fn(&S) -> usize) -> Option<Vec<S>> {
    todo!()
}
