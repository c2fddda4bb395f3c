//! Describes the entries of a folder or an archive, and lists a folder without following links.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::names;
use crate::model::error::{Blame, Result};
use crate::os::paths;

pub const MAX_ENTRIES: usize = 20_000;
const MAX_FOLDER_DEPTH: usize = 16;
/// This limit applies below each top-level entry, which in a class's folder is one student.
const MAX_FOLDER_ENTRIES: usize = MAX_ENTRIES + 1;

#[derive(Clone)]
pub struct FileEntry {
    /// The parts of the path are separated by `/` on every system.
    pub path: String,
    pub kind: EntryKind,
    /// The size is the one that the listing claims, so it must not be trusted.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub size: u64,
    pub location: EntryLocation,
}

#[derive(Clone, PartialEq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    /// The entry's path contains `..` or is absolute.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    Escaping,
    Unreadable(String),
}

#[derive(Clone)]
pub enum EntryLocation {
    Disk(PathBuf),
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    Zip(usize),
}

impl FileEntry {
    pub fn new(path: String, kind: EntryKind, location: EntryLocation) -> Self {
        Self { path, kind, size: 0, location }
    }
}

/// Lists the entries below `top`, sorted by path, without clutter such as `target` and `.git`.
pub fn list_folder(top: &Path) -> Result<Vec<FileEntry>> {
    let is_wanted = |item: &DirEntry| !names::is_clutter(&item.file_name().to_string_lossy());
    let mut walk = WalkDir::new(top).min_depth(1).into_iter().filter_entry(is_wanted);
    let (mut entries, mut entries_left) = (Vec::<FileEntry>::new(), 0);
    while let Some(item) = walk.next() {
        let item = match (item, entries.last_mut()) {
            (Ok(item), _) => item,
            // `walkdir` yields an unreadable folder first, and then the error about it.
            (Err(why), Some(folder)) if why.depth() > 0 => {
                folder.kind = EntryKind::Unreadable(cause(why));
                continue;
            }
            (Err(why), _) => {
                return Err(cause(why)).or_unusable(format!("can't read {}", top.display()));
            }
        };
        entries_left = if item.depth() == 1 { MAX_FOLDER_ENTRIES + 1 } else { entries_left };
        if entries_left == 0 {
            walk.skip_current_dir();
            continue;
        }
        entries_left -= 1;
        let kind = match item.file_type() {
            kind if kind.is_symlink() => EntryKind::Link,
            kind if kind.is_file() => EntryKind::File,
            kind if !kind.is_dir() => EntryKind::Unreadable("it is not a regular file".into()),
            _ if item.depth() > MAX_FOLDER_DEPTH => {
                walk.skip_current_dir();
                EntryKind::Unreadable("its folders nest too deep".into())
            }
            _ => EntryKind::Folder,
        };
        let size = item.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len());
        let path = paths::below(top, item.path());
        entries.push(FileEntry {
            size,
            ..FileEntry::new(path, kind, EntryLocation::Disk(item.into_path()))
        });
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

/// Returns the system's reason alone, without the path that `walkdir` would add.
fn cause(error: walkdir::Error) -> String {
    error.io_error().map_or_else(|| error.to_string(), ToString::to_string)
}
