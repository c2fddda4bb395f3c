//! Opens archives for a [`Search`]. The students' build leaves this out, to compile faster.

mod tar;

use std::io::{Read, Seek};

use zip::ZipArchive;
use zip::result::ZipResult;

use super::Search;
use super::archive_format::{ArchiveFormat, HEAD_BYTES};
use super::entry::{EntryKind, EntryLocation, FileEntry, MAX_ENTRIES};
use crate::model::error::{Blame, Result};

/// This limit applies to each archive, and counts the entries that are skipped too.
const MAX_ARCHIVE_ENTRIES: usize = 10 * MAX_ENTRIES;

pub fn list_zip(zip: &mut ZipArchive<impl Read + Seek>) -> Vec<FileEntry> {
    let length = zip.len();
    let mut read_entry = |index| -> ZipResult<FileEntry> {
        let file = zip.by_index_raw(index)?;
        let kind = if file.is_symlink() { EntryKind::Link } else { EntryKind::File };
        Ok(FileEntry {
            size: file.size(),
            ..entry_at(&file.name()?, kind, EntryLocation::Zip(index))
        })
    };
    let entry = |index| {
        read_entry(index).unwrap_or_else(|why| {
            let kind = EntryKind::Unreadable(why.to_string());
            FileEntry::new(format!("entry {index}"), kind, EntryLocation::Zip(index))
        })
    };
    (0..length).map(entry).filter(|entry| !entry.path.is_empty()).collect()
}

fn entry_at(name: &str, kind: EntryKind, location: EntryLocation) -> FileEntry {
    let name = name.replace('\\', "/");
    let parts: Vec<_> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
    let kind = match kind {
        _ if name.starts_with('/') || parts.contains(&"..") || name.get(1..3) == Some(":/") => {
            EntryKind::Escaping
        }
        EntryKind::File if name.ends_with('/') => EntryKind::Folder,
        kind => kind,
    };
    FileEntry::new(parts.join("/"), kind, location)
}

impl Search<'_> {
    pub(super) fn unpack(
        &mut self,
        format: ArchiveFormat,
        path: &str,
        content: &mut dyn Read,
        nesting: usize,
    ) -> Result<()> {
        match format {
            ArchiveFormat::Unsupported(name) => self.cannot_read(
                path,
                &format!("it is a {name} archive; only zip, tar and gzip are opened"),
            ),
            ArchiveFormat::Gzip => {
                let mut inner = flate2::read::MultiGzDecoder::new(content);
                let (path, mut head) = (path.strip_suffix(".gz").unwrap_or(path), Vec::new());
                if let Err(why) = inner.by_ref().take(HEAD_BYTES).read_to_end(&mut head) {
                    return self.cannot_read(path, &why);
                }
                let mut inner = head.as_slice().chain(inner);
                if let Some(ArchiveFormat::Tar) = ArchiveFormat::of(&head, path) {
                    return self.untar(path, &mut inner, nesting);
                }
                // Reading the stream to its end first shows whether it is damaged.
                let Some(mut inner) = self.spool(path, &mut inner)? else { return Ok(()) };
                self.add_at(path, Ok(&mut inner), nesting)
            }
            ArchiveFormat::Tar => self.untar(path, content, nesting),
            ArchiveFormat::Zip => {
                let Some(copy) = self.spool(path, content)? else { return Ok(()) };
                let mut zip = match ZipArchive::new(copy) {
                    Ok(zip) if zip.len() <= MAX_ARCHIVE_ENTRIES => zip,
                    Ok(_) => return self.cannot_read(path, &"it has too many files"),
                    Err(why) => return self.cannot_read(path, &why),
                };
                for entry in list_zip(&mut zip) {
                    let inner = format!("{path}/{}", entry.path);
                    if self.wants(&inner, &entry.kind)
                        && let EntryLocation::Zip(index) = entry.location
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

    /// Makes a seekable copy of `content`, and counts it against the limit on unpacked bytes.
    /// Returns `None` if the content can't be read or a limit is exceeded.
    fn spool(
        &mut self,
        path: &str,
        content: &mut dyn Read,
    ) -> Result<Option<impl Read + Seek + use<>>> {
        let (mut copy, mut buffer) = (tempfile::spooled_tempfile(2 << 20), vec![0; 64 << 10]);
        while self.exceeded_limit.is_none() {
            crate::os::interrupt::check()?;
            match content.read(&mut buffer) {
                Ok(0) => {
                    copy.rewind().or_machine("can't use a temporary file")?;
                    return Ok(Some(copy));
                }
                Ok(length) => {
                    self.spend(length as u64);
                    std::io::Write::write_all(&mut copy, &buffer[..length])
                        .or_machine("can't write a temporary file")?;
                }
                Err(why) => return self.cannot_read(path, &why).map(|()| None),
            }
        }
        Ok(None)
    }
}
