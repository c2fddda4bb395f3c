//! Bounds what a test or a program writes to its folder.

use std::io;
use std::path::Path;

use walkdir::WalkDir;

use crate::model::tree::Tree;
use crate::model::units::Bytes;

pub const MAX_WRITTEN: Bytes = Bytes::mib(256);
const MAX_NEW_ENTRIES: usize = 10_000;
const MAX_DEPTH: usize = 64;
/// Even an empty file or folder takes about this much of a disk.
const MIN_ENTRY_BYTES: u64 = 512;

/// Describes how too much has been written to `folder`, if it has. The words follow "It". The grader
/// has put the files `given` there, and `more_bytes` besides.
pub fn excess(folder: &Path, given: &Tree, more_bytes: usize) -> Option<String> {
    let mut bytes_left = MAX_WRITTEN.0
        + more_bytes as u64
        + given.values().map(|it| it.len() as u64 + MIN_ENTRY_BYTES).sum::<u64>();
    for (count, entry) in WalkDir::new(folder).max_depth(MAX_DEPTH).into_iter().enumerate() {
        let size = match entry {
            Ok(entry) if entry.depth() == MAX_DEPTH => {
                return Some(format!("nested folders more than {MAX_DEPTH} deep"));
            }
            Ok(entry) => entry.metadata().map_or(0, |metadata| metadata.len()),
            Err(why)
                if why
                    .io_error()
                    .is_some_and(|it| it.kind() == io::ErrorKind::PermissionDenied) =>
            {
                return Some("made a folder that can't be read".into());
            }
            // The test has just removed this entry.
            Err(_) => 0,
        };
        bytes_left = bytes_left.saturating_sub(size);
        if count > MAX_NEW_ENTRIES + 2 * given.len() {
            return Some(format!("made more than {MAX_NEW_ENTRIES} files"));
        } else if bytes_left == 0 {
            return Some(too_many_bytes());
        }
    }
    None
}

pub fn too_many_bytes() -> String {
    format!("wrote more than {MAX_WRITTEN} to files")
}
