//! Provides the pattern databases for a board size: from memory, from disk, or by building them.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::group::Group;
use super::store::{self, Bits};
use super::{Patterns, build};
use crate::model::{Side, Tile};
use crate::solver::{Progress, StopReason};

/// The choice of pattern databases for 4×4 boards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TableSize {
    /// Groups of 7, 6 and 2 tiles: 19 MB, built in a moment
    Small,
    /// Groups of 8 and 7 tiles: 196 MB, slow to build, and quicker on the hardest boards
    Large,
}

pub struct TableCache {
    size: TableSize,
    folder: Option<PathBuf>,
    threads: NonZeroUsize,
    /// A thread holds the lock while it builds, so that other threads wait rather than build too.
    loaded_by_side: [Mutex<Option<Arc<Patterns>>>; Side::CLASSIC.get() + 1],
}

impl TableCache {
    pub fn new(size: TableSize, folder: Option<PathBuf>, threads: NonZeroUsize) -> Self {
        Self { size, folder, threads, loaded_by_side: Default::default() }
    }

    fn partition(&self, side: Side) -> &'static [&'static [Tile]] {
        match (side.get(), self.size) {
            (2, _) => &[&[1, 2, 3]],
            (3, _) => &[&[1, 2, 3, 4], &[5, 6, 7, 8]],
            // Of the groupings that build in about a second, this is the best that we found.
            (_, TableSize::Small) => &[&[1, 2, 3, 5, 6, 7], &[9, 10, 11, 12, 13, 14, 15], &[4, 8]],
            (_, TableSize::Large) => &[&[1, 2, 3, 4, 5, 6, 7, 8], &[9, 10, 11, 12, 13, 14, 15]],
        }
    }

    /// `side` must be at most 4.
    pub(in crate::solver) fn patterns(
        &self,
        side: Side,
        progress: &Progress,
    ) -> Result<Arc<Patterns>, StopReason> {
        let mut loaded =
            self.loaded_by_side[side.get()].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(patterns) = &*loaded {
            return Ok(Arc::clone(patterns));
        }
        let partition = self.partition(side);
        let groups = Group::all(side, partition);
        let words = groups.iter().map(Group::words).sum();
        // The tables for smaller boards are quicker to build than to read.
        let folder = self.folder.as_ref().filter(|_| side == Side::CLASSIC);
        let path = folder.map(|folder| store::path(folder, partition));
        let bits = match path.as_ref().and_then(|path| Bits::read(path, words)) {
            Some(bits) => bits,
            None => {
                let mut bits = Bits::zeroed(words);
                let built = self.build(&groups, &mut bits, progress);
                progress.set_table_progress(None);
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
        Ok(Arc::clone(loaded.insert(Arc::new(Patterns::new(side, groups, bits)))))
    }

    fn build(
        &self,
        groups: &[Group],
        bits: &mut Bits,
        progress: &Progress,
    ) -> Result<(), StopReason> {
        let entries = |group: &Group| group.slots.list.len() * group.orders();
        let (total, done) = (groups.iter().map(entries).sum::<usize>(), AtomicUsize::new(0));
        let report = |more: usize| {
            progress.set_table_progress(Some(
                (done.fetch_add(more, Relaxed) + more) as f32 / total as f32,
            ));
            progress.check_cancelled()
        };
        groups.iter().try_for_each(|group| {
            let table = &mut bits.words()[group.start..][..group.words()];
            build::fill_table(group, table, self.threads, &report)
        })
    }
}
