//! Has the pattern databases for each side: from memory, else from the cache, else built.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::group::Group;
use super::store::{self, Bits};
use super::{Patterns, build};
use crate::model::{Side, Tile};
use crate::solver::{Progress, Stop};

/// For 4×4 boards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TableSize {
    /// Groups of 7, 6 and 2 tiles: 19 MB, built in a moment
    Small,
    /// Groups of 8 and 7 tiles: 196 MB, slow to build, and quicker on the hardest boards
    Large,
}

pub struct Shelf {
    size: TableSize,
    cache: Option<PathBuf>,
    threads: NonZeroUsize,
    /// By side. Whoever builds holds the lock, so that others wait and don't build too.
    ready: [Mutex<Option<Arc<Patterns>>>; Side::CLASSIC.get() + 1],
}

impl Shelf {
    pub fn new(size: TableSize, cache: Option<PathBuf>, threads: NonZeroUsize) -> Self {
        Self { size, cache, threads, ready: Default::default() }
    }

    fn partition(&self, side: Side) -> &'static [&'static [Tile]] {
        match (side.get(), self.size) {
            (2, _) => &[&[1, 2, 3]],
            (3, _) => &[&[1, 2, 3, 4], &[5, 6, 7, 8]],
            // The best that we found of those that are built in about a second.
            (_, TableSize::Small) => &[&[1, 2, 3, 5, 6, 7], &[9, 10, 11, 12, 13, 14, 15], &[4, 8]],
            (_, TableSize::Large) => &[&[1, 2, 3, 4, 5, 6, 7, 8], &[9, 10, 11, 12, 13, 14, 15]],
        }
    }

    /// `side` is at most 4.
    pub(in crate::solver) fn patterns(
        &self,
        side: Side,
        progress: &Progress,
    ) -> Result<Arc<Patterns>, Stop> {
        let mut ready = self.ready[side.get()].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(patterns) = &*ready {
            return Ok(Arc::clone(patterns));
        }
        let partition = self.partition(side);
        let groups = Group::all(side, partition);
        let words = groups.iter().map(Group::words).sum();
        // Those of smaller boards are built sooner than read.
        let cache = self.cache.as_ref().filter(|_| side == Side::CLASSIC);
        let path = cache.map(|cache| store::path(cache, partition));
        let bits = match path.as_ref().and_then(|path| Bits::read(path, words)) {
            Some(bits) => bits,
            None => {
                let mut bits = Bits::zeroed(words);
                let built = self.build(&groups, &mut bits, progress);
                progress.set_tables_built(None);
                built?;
                if let Some(path) = path
                    && let Err(cause) = bits.write(&path)
                {
                    eprintln!(
                        "note: the tables will be built again next time: can't write {}: {cause}",
                        path.display()
                    );
                }
                bits
            }
        };
        Ok(Arc::clone(ready.insert(Arc::new(Patterns::new(side, groups, bits)))))
    }

    fn build(&self, groups: &[Group], bits: &mut Bits, progress: &Progress) -> Result<(), Stop> {
        let entries = |group: &Group| group.slots.list.len() * group.orders();
        let (total, done) = (groups.iter().map(entries).sum::<usize>(), AtomicUsize::new(0));
        let found = |more: usize| {
            progress.set_tables_built(Some(
                (done.fetch_add(more, Relaxed) + more) as f32 / total as f32,
            ));
            progress.go_on()
        };
        groups.iter().try_for_each(|group| {
            let table = &mut bits.words()[group.start..][..group.words()];
            build::table(group, table, self.threads, &found)
        })
    }
}
