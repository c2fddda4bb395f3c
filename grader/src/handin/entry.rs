//! The entries of a folder or an archive. Listing a folder never follows a link.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::names;
use crate::model::error::{Blame, Result};
use crate::os::paths;

/// The most entries that one hand-in may have.
pub const MAX_ENTRIES: usize = 20_000;
const MAX_FOLDER_DEPTH: usize = 16;
/// Below each entry at the top: in a class's folder, that is one student.
const MAX_FOLDER_ENTRIES: usize = MAX_ENTRIES + 1;

#[derive(Clone)]
pub struct Entry {
    /// With `/` between its parts.
    pub path: String,
    pub kind: Kind,
    /// As listed, so not to be trusted.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub size: u64,
    pub place: Place,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// Its path has `..` or starts at the root.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    Escaping,
    Unreadable(String),
}

#[derive(Clone)]
pub enum Place {
    Disk(PathBuf),
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    Zip(usize),
}

/// The entries below `top`, sorted by path, without clutter such as `target` and `.git`.
pub fn list_folder(top: &Path) -> Result<Vec<Entry>> {
    let is_wanted = |item: &DirEntry| !names::is_clutter(&item.file_name().to_string_lossy());
    let mut walk = WalkDir::new(top).min_depth(1).into_iter().filter_entry(is_wanted);
    let (mut entries, mut room) = (Vec::<Entry>::new(), 0);
    while let Some(item) = walk.next() {
        let item = match (item, entries.last_mut()) {
            (Ok(item), _) => item,
            // A folder that can't be read is listed first, and its error comes next.
            (Err(why), Some(folder)) if why.depth() > 0 => {
                folder.kind = Kind::Unreadable(cause(why));
                continue;
            }
            (Err(why), _) => {
                return Err(cause(why)).or_unusable(format!("can't read {}", top.display()));
            }
        };
        room = if item.depth() == 1 { MAX_FOLDER_ENTRIES + 1 } else { room };
        if room == 0 {
            walk.skip_current_dir();
            continue;
        }
        room -= 1;
        let kind = match item.file_type() {
            kind if kind.is_symlink() => Kind::Link,
            kind if kind.is_file() => Kind::File,
            kind if !kind.is_dir() => Kind::Unreadable("it is not a regular file".into()),
            _ if item.depth() > MAX_FOLDER_DEPTH => {
                walk.skip_current_dir();
                Kind::Unreadable("its folders nest too deep".into())
            }
            _ => Kind::Folder,
        };
        entries.push(Entry {
            path: paths::below(top, item.path()),
            size: item.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len()),
            kind,
            place: Place::Disk(item.into_path()),
        });
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

/// The system's reason alone, without the path that `walkdir` would add.
fn cause(error: walkdir::Error) -> String {
    error.io_error().map_or_else(|| error.to_string(), ToString::to_string)
}
