//! Breadth-first search, as an iterator.

// This quiets the warnings about unfinished code. Remove it when you are done.
#![allow(unused)]

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::State;

/// Yields each state that can be reached from a start, once, with the fewest moves
/// that reach it. Nearer states come first, and goals are states like any other.
pub struct Walk<S> {
    /// The states that are found but not yet yielded, with their distances.
    queue: VecDeque<(S, usize)>,
    /// Every state that has ever joined the queue.
    seen: FxHashSet<S>,
}

impl<S: State> Walk<S> {
    /// A walk whose first item is `(start, 0)`. It calls no method of [`State`] yet.
    pub fn new(start: S) -> Self {
        todo!()
    }
}

impl<S: State> Iterator for Walk<S> {
    type Item = (S, usize);

    /// The states may never end, so `k` items cost at most `k` calls of `neighbours`.
    fn next(&mut self) -> Option<Self::Item> {
        todo!()
    }
}
