//! Many jobs at once, such as a search for each of many boards.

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
    assert!(workers > 0, "there must be at least one worker");
    // `chunks` refuses a size of 0, even when there are no items.
    let share = items.len().div_ceil(workers).max(1);
    thread::scope(|scope| {
        // Collecting starts every thread before the first is waited for.
        let threads: Vec<_> = items
            .chunks(share)
            .map(|chunk| scope.spawn(|| chunk.iter().map(&job).collect::<Vec<R>>()))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("a job panicked"))
            .collect()
    })
}
