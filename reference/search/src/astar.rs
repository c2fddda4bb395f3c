//! Shortest paths, found with the help of a heuristic.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter;

use rustc_hash::FxHashMap;

use crate::State;

/// A path with the fewest moves from `start` to a goal, with both ends included,
/// or `None` if no goal can be reached.
///
/// `heuristic` guesses the moves that are left. The caller promises that it is 0 at
/// every goal, and that no move lowers it by more than 1.
pub fn shortest_path<S: State>(start: S, heuristic: impl Fn(&S) -> usize) -> Option<Vec<S>> {
    // Tuples compare from the left, so the lowest estimate leaves the heap first.
    let mut frontier = BinaryHeap::from([Reverse((heuristic(&start), 0, start, None))]);
    let mut parents: FxHashMap<S, Option<S>> = FxHashMap::default();
    while let Some(Reverse((_, moves, state, parent))) = frontier.pop() {
        // A state first leaves the heap by a shortest path, so later copies can go.
        if parents.contains_key(&state) {
            continue;
        }
        parents.insert(state.clone(), parent);
        if state.is_goal() {
            return Some(path_to(state, &parents));
        }
        let moves = moves + 1;
        for next in state.neighbours() {
            let estimate = moves + heuristic(&next);
            frontier.push(Reverse((estimate, moves, next, Some(state.clone()))));
        }
    }
    None
}

/// The path that ends at `end` and begins at the state with no parent.
fn path_to<S: State>(end: S, parents: &FxHashMap<S, Option<S>>) -> Vec<S> {
    let mut path: Vec<S> = iter::successors(Some(end), |state| parents[state].clone()).collect();
    path.reverse();
    path
}
