//! Opens archives for a [`Search`]. Only the staff's build has this, which keeps the students' light.

mod tar;

use std::io::{Read, Seek};

use zip::ZipArchive;
use zip::result::ZipResult;

use super::Search;
use super::entry::{Entry, Kind, MAX_ENTRIES, Place};
use super::packing::{HEAD_BYTES, Packing};
use crate::model::error::{Blame, Result};

/// In one archive, counting those that are passed over.
const MAX_ARCHIVE_ENTRIES: usize = 10 * MAX_ENTRIES;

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

fn entry_at(name: &str, kind: Kind, place: Place) -> Entry {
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
                    Ok(zip) if zip.len() <= MAX_ARCHIVE_ENTRIES => zip,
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

    /// A copy that can be sought in, counted against the limit. `None` if there can't be one.
    fn spool(
        &mut self,
        path: &str,
        content: &mut dyn Read,
    ) -> Result<Option<impl Read + Seek + use<>>> {
        let (mut copy, mut buffer) = (tempfile::spooled_tempfile(2 << 20), vec![0; 64 << 10]);
        while self.excess.is_none() {
            crate::os::interrupt::check()?;
            match content.read(&mut buffer) {
                Ok(0) => {
                    return copy
                        .rewind()
                        .map(|()| Some(copy))
                        .or_machine("can't use a temporary file");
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
