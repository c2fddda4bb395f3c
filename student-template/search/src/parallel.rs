//! Many jobs at once, such as a search for each of many boards.

// This quiets the warnings about unfinished code. Remove it when you are done.
#![allow(unused)]

use std::thread;

/// Calls `job` once for each item, on at most `workers` threads, and returns the
/// results in the order of the items.
///
/// ```
/// let lengths = search::parallel::map(&["one", "three", "four"], 2, |word| word.len());
/// assert_eq!(lengths, [3, 5, 4]);
/// ```
///
/// # Panics
///
/// If `workers` is 0, with a message that contains "at least one worker".
pub fn map<T, R>(items: &[T], workers: usize, job: impl Fn(&T) -> R + Sync) -> Vec<R>
where
    T: Sync,
    R: Send,
{
    todo!()
}
