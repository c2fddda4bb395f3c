//! Reads files within a limit, and writes the files that people keep.

use std::fs::File;
use std::io::ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, NotFound, PermissionDenied};
use std::io::Read;
use std::path::Path;
use std::{fs, io};

use crate::model::error::{Blame, Error, Result};
use crate::model::text;
use crate::model::units::Bytes;

/// Reads a file as UTF-8 with `\n` line ends.
pub fn read_text(path: &Path, limit: Bytes) -> Result<String> {
    text::plain(&read_bytes(path, limit)?)
        .map_err(|why| Error::Unusable(format!("{} {why}", path.display())))
}

pub fn read_bytes(path: &Path, limit: Bytes) -> Result<Vec<u8>> {
    let name = path.display();
    let cannot_read = format!("can't read {name}");
    // Opening a named pipe would wait for ever.
    if !path.metadata().or_unusable(&cannot_read)?.is_file() {
        return Err(Error::Unusable(format!("{name} is not a regular file")));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes))
        .or_unusable(&cannot_read)?;
    if bytes.len() as u64 > limit.0 {
        return Err(Error::Unusable(format!("{name} is too large: the limit is {limit}")));
    }
    Ok(bytes)
}

/// Writes a file so that readers find all the old content or all the new, even after a kill.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    // A device or a link is written through, not replaced.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return blame(fs::write(path, content), path);
    }
    // The draft's name is fixed, so that the next run overwrites a draft that a killed run left.
    let draft =
        path.with_file_name(format!(".{}.part", path.file_name().unwrap_or_default().display()));
    let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, path));
    blame(written.inspect_err(|_| drop(fs::remove_file(&draft))), path)
}

/// Does the same as [`replace`], but first makes any missing folders.
#[cfg(feature = "staff")]
pub fn put(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    blame(path.parent().map_or(Ok(()), fs::create_dir_all), path)?;
    replace(path, content)
}

/// Blames a failed write on the user if the path is wrong, or else on the machine (a full disk).
pub fn blame<T>(result: io::Result<T>, path: &Path) -> Result<T> {
    let failure = format!("can't write {}", path.display());
    match result.as_ref().map_err(io::Error::kind) {
        Err(NotFound | PermissionDenied | IsADirectory | NotADirectory | AlreadyExists) => {
            result.or_unusable(failure)
        }
        _ => result.or_machine(failure),
    }
}
