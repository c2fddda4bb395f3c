//! Does work in parallel, on as many threads as the machine can afford.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::process::grants;
use crate::model::error::Result;
use crate::model::units::Bytes;

pub fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// One job needs about this many processes and threads, for a compiler and a linker or for the idle
/// workers of a few libraries.
const PROCESSES_PER_JOB: u64 = 24;

/// Returns how many jobs the machine has the memory and processes for. If it ran out of either, one
/// job could make another fail.
pub fn that_fit(wanted: NonZeroUsize, footprints: impl Iterator<Item = Bytes>) -> usize {
    let memory = footprints.max().unwrap_or(Bytes(1)).0;
    let jobs = within(wanted.get(), memory, grants::free_memory().map(|free| free.0));
    if jobs == 1 { jobs } else { within(jobs, PROCESSES_PER_JOB, grants::free_processes()) }
}

fn within(wanted: usize, each: u64, free: Option<u64>) -> usize {
    free.map_or(wanted, |free| (free / each).min(wanted as u64) as usize).max(1)
}

/// Does `work` for each item and its index. After an error, no further item is begun.
pub fn each<T: Sync>(
    items: &[T],
    jobs: usize,
    work: impl Fn(usize, &T) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
    let job = || {
        let done = std::iter::from_fn(take).try_for_each(|index| work(index, &items[index]));
        done.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    thread::scope(|scope| {
        // Fewer threads than were asked for will do.
        let spawn = |_| thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, job).ok();
        let helpers: Vec<_> = (1..jobs.min(items.len())).map_while(spawn).collect();
        let own = job();
        let results = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        results.fold(own, Result::and)
    })
}

/// Returns the results of `work` in the order of `items`. `progress` gets the count so far.
#[cfg(feature = "staff")]
pub fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    progress: &(dyn Fn(usize) + Sync),
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    use crate::model::error::Blame;

    let results = std::sync::Mutex::new(std::collections::BTreeMap::new());
    each(items, jobs, |index, item| {
        crate::os::interrupt::check()?;
        let result = work(item)?;
        let mut results = results.lock().or_machine("a job failed")?;
        results.insert(index, result);
        progress(results.len());
        Ok(())
    })?;
    Ok(results.into_inner().or_machine("a job failed")?.into_values().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_bounded_by_free_memory_but_never_to_none() {
        let each = 576;
        assert_eq!(within(8, each, Some(2000)), 3);
        assert_eq!(within(2, each, Some(2000)), 2);
        assert_eq!(within(8, each, Some(100)), 1);
        assert_eq!(within(8, each, None), 8);
    }
}
