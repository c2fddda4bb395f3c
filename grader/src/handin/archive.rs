//! Lists folders and archives, without following a link or leaving them.

use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipResult;

use super::{Search, names};
use crate::model::error::{Blame, Result};

/// Enough to tell every kind of archive by.
pub const HEAD_BYTES: u64 = 512;
const MOST_FOLDER_DEPTH: usize = 16;
/// Below each entry at the top: in a class's folder, that is one student.
const MOST_FOLDER_ENTRIES: usize = super::MOST_ENTRIES + 1;

#[derive(Clone)]
pub struct Entry {
    /// With `/` between its parts.
    pub path: String,
    pub kind: Kind,
    /// As listed, so not to be trusted.
    pub size: u64,
    pub place: Place,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// Its path has `..` or starts at the root.
    Escaping,
    Unreadable(String),
}

#[derive(Clone)]
pub enum Place {
    Disk(PathBuf),
    Zip(usize),
}

#[derive(Clone, Copy)]
pub enum Packing {
    Zip,
    Tar,
    Gzip,
    Unsupported(&'static str),
}

impl Packing {
    /// By content, whatever the ending says, but a document that is a zip inside is no archive.
    pub fn of(head: &[u8], path: &str) -> Option<Self> {
        Some(match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] if !names::is_document(path) => {
                Self::Zip
            }
            [0x1f, 0x8b, ..] => Self::Gzip,
            _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => Self::Tar,
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Unsupported("7z"),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => Self::Unsupported("RAR"),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Unsupported("xz"),
            [b'B', b'Z', b'h', _, 0x31, 0x41, ..] => Self::Unsupported("bzip2"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Unsupported("Zstandard"),
            _ if names::is_archive(path) && !names::may_be_text(head) => Self::Zip,
            _ => return None,
        })
    }
}

/// Sorted by path, without clutter such as `target` and `.git`.
pub fn list_folder(top: &Path) -> Result<Vec<Entry>> {
    fn add(entries: &mut Vec<Entry>, item: &fs::DirEntry, path: String, room: &mut usize) {
        let place = Place::Disk(item.path());
        let inside = item.file_type().and_then(|kind| match () {
            () if kind.is_symlink() => Ok((Kind::Link, Vec::new())),
            () if kind.is_file() => Ok((Kind::File, Vec::new())),
            () if !kind.is_dir() => Err(std::io::Error::other("it is not a regular file")),
            () if path.matches('/').count() >= MOST_FOLDER_DEPTH => {
                Err(std::io::Error::other("its folders nest too deep"))
            }
            () => Ok((
                Kind::Folder,
                fs::read_dir(item.path())?.take(*room).collect::<std::io::Result<_>>()?,
            )),
        });
        let (kind, inside) =
            inside.unwrap_or_else(|why| (Kind::Unreadable(why.to_string()), Vec::new()));
        entries.push(Entry {
            path: path.clone(),
            size: item.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len()),
            kind,
            place,
        });
        for item in inside {
            let name = item.file_name().to_string_lossy().into_owned();
            if *room > 0 && !names::is_clutter(&name) {
                *room -= 1;
                add(entries, &item, format!("{path}/{name}"), room);
            }
        }
    }
    let mut entries = Vec::new();
    for item in fs::read_dir(top)
        .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
        .or_unusable(format!("can't read {}", top.display()))?
    {
        let name = item.file_name().to_string_lossy().into_owned();
        if !names::is_clutter(&name) {
            add(&mut entries, &item, name, &mut { MOST_FOLDER_ENTRIES });
        }
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

pub fn list_zip(zip: &mut ZipArchive<impl Read + Seek>) -> Vec<Entry> {
    let length = zip.len();
    let mut entry = |index| -> ZipResult<Entry> {
        let file = zip.by_index_raw(index)?;
        let kind = if file.is_symlink() { Kind::Link } else { Kind::File };
        Ok(Entry { size: file.size(), ..entry_at(&file.name()?, kind, Place::Zip(index)) })
    };
    let entry = |index| match entry(index) {
        Ok(entry) => entry,
        Err(why) => Entry {
            path: format!("entry {index}"),
            kind: Kind::Unreadable(why.to_string()),
            size: 0,
            place: Place::Zip(index),
        },
    };
    (0..length).map(entry).filter(|entry| !entry.path.is_empty()).collect()
}

pub(super) fn entry_at(name: &str, kind: Kind, place: Place) -> Entry {
    let name = name.replace('\\', "/");
    let parts: Vec<_> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
    let kind = match kind {
        _ if name.starts_with('/') || parts.contains(&"..") || name.get(1..3) == Some(":/") => {
            Kind::Escaping
        }
        Kind::File if name.ends_with('/') => Kind::Folder,
        kind => kind,
    };
    Entry { path: parts.join("/"), kind, size: 0, place }
}

impl Search<'_> {
    pub(super) fn unpack(
        &mut self,
        packing: Packing,
        path: &str,
        content: &mut dyn Read,
        nesting: usize,
    ) -> Result<()> {
        match packing {
            Packing::Unsupported(name) => self.cannot_read(
                path,
                &format!("it is a {name} archive; only zip, tar and gzip are opened"),
            ),
            Packing::Gzip => {
                let mut inner = flate2::read::MultiGzDecoder::new(content);
                let (path, mut head) = (path.strip_suffix(".gz").unwrap_or(path), Vec::new());
                if let Err(why) = inner.by_ref().take(HEAD_BYTES).read_to_end(&mut head) {
                    return self.cannot_read(path, &why);
                }
                let mut inner = head.as_slice().chain(inner);
                if let Some(Packing::Tar) = Packing::of(&head, path) {
                    return self.untar(path, &mut inner, nesting);
                }
                // Reading it to its end first shows whether it is damaged.
                let Some(mut inner) = self.spool(path, &mut inner)? else { return Ok(()) };
                self.add_at(path, Ok(&mut inner), nesting)
            }
            Packing::Tar => self.untar(path, content, nesting),
            Packing::Zip => {
                let Some(copy) = self.spool(path, content)? else { return Ok(()) };
                let mut zip = match ZipArchive::new(copy) {
                    Ok(zip) if zip.len() <= super::MOST_ARCHIVE_ENTRIES => zip,
                    Ok(_) => return self.cannot_read(path, &"it has too many files"),
                    Err(why) => return self.cannot_read(path, &why),
                };
                for entry in list_zip(&mut zip) {
                    let inner = format!("{path}/{}", entry.path);
                    if let (true, Place::Zip(index)) =
                        (self.wants(&inner, &entry.kind), entry.place)
                    {
                        match zip.by_index(index) {
                            Ok(mut file) => self.add_at(&inner, Ok(&mut file), nesting)?,
                            Err(why) => self.cannot_read(&inner, &why)?,
                        }
                    }
                }
                Ok(())
            }
        }
    }
}
