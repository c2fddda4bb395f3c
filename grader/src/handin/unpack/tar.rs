//! Searches a tar archive as a stream, so that a large `target` folder takes no memory or disk.

use std::cell::Cell;
use std::io::{self, Read};

use super::{MAX_ARCHIVE_ENTRIES, entry_at};
use crate::handin::entry::{EntryKind, EntryLocation};
use crate::handin::{MAX_SCANNED_BYTES, Search};
use crate::model::error::Result;

/// This limits the headers before each file, because the `tar` crate holds them in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// A reader like [`io::Take`], whose limit can be changed while the archive borrows it.
struct LimitedReader<'a> {
    inner: &'a mut dyn Read,
    left: &'a Cell<u64>,
}

impl Read for LimitedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 {
            return Err(io::Error::other("a part of it is too large"));
        }
        let length = self.inner.take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - length as u64);
        Ok(length)
    }
}

impl Search<'_> {
    pub(super) fn untar(
        &mut self,
        path: &str,
        content: &mut dyn Read,
        nesting: usize,
    ) -> Result<()> {
        let found_before = self.sources.len();
        let Err(why) = self.scan_tar(path, content, nesting)? else { return Ok(()) };
        // The archive's files are all dropped, since the file to grade may be in the damaged part.
        self.sources.truncate(found_before);
        self.cannot_read(path, &why)
    }

    /// Adds the archive's files. The outer error is the machine's, and the inner is the archive's.
    fn scan_tar(
        &mut self,
        path: &str,
        content: &mut dyn Read,
        nesting: usize,
    ) -> Result<io::Result<()>> {
        let left = Cell::new(MAX_HEADER_BYTES);
        let mut archive = tar::Archive::new(LimitedReader { inner: content, left: &left });
        for (index, file) in archive.entries().into_iter().flatten().enumerate() {
            crate::os::interrupt::check()?;
            let mut file = match file {
                Ok(_) if index == MAX_ARCHIVE_ENTRIES => {
                    return Ok(Err(io::Error::other("it has too many files")));
                }
                Ok(file) => file,
                Err(why) => return Ok(Err(why)),
            };
            self.spend_scanning(file.size().saturating_add(MAX_HEADER_BYTES - left.get()));
            if self.exceeded_limit.is_some() {
                return Ok(Ok(()));
            }
            left.set(file.size() + MAX_HEADER_BYTES);
            let kind = match file.header().entry_type() {
                kind if kind.is_file() => EntryKind::File,
                kind if kind.is_symlink() || kind.is_hard_link() => EntryKind::Link,
                _ => EntryKind::Folder,
            };
            let entry =
                entry_at(&String::from_utf8_lossy(&file.path_bytes()), kind, EntryLocation::Zip(0));
            let inner = format!("{path}/{}", entry.path);
            if self.wants(&inner, &entry.kind) {
                self.add_at(&inner, Ok(&mut file), nesting)?;
            }
            if let Err(why) = io::copy(&mut file, &mut io::sink()) {
                return Ok(Err(why));
            }
            left.set(MAX_HEADER_BYTES);
        }
        // Gzip's checksum comes after the archive's padding.
        let mut padding = archive.into_inner().inner.take(MAX_HEADER_BYTES);
        Ok(io::copy(&mut padding, &mut io::sink()).map(|bytes| self.spend_scanning(bytes)))
    }

    fn spend_scanning(&mut self, bytes: u64) {
        self.scanned_bytes_left = self.scanned_bytes_left.saturating_sub(bytes);
        if self.scanned_bytes_left == 0 {
            self.exceeded_limit =
                Some(format!("its tar archives hold more than {MAX_SCANNED_BYTES}"));
        }
    }
}
