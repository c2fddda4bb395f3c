//! Reads files within a limit, writes the files that people keep, and shares files with other users.

use std::fs::File;
use std::io::ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, NotFound, PermissionDenied};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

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
    check_regular(path)?;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes))
        .or_unusable(&cannot_read)?;
    if bytes.len() as u64 > limit.0 {
        return Err(Error::Unusable(format!("{name} is too large: the limit is {limit}")));
    }
    Ok(bytes)
}

/// Fails unless `path` is a regular file. Opening a named pipe would wait for ever.
pub fn check_regular(path: &Path) -> Result<()> {
    let is_file = path.metadata().or_unusable(format!("can't read {}", path.display()))?.is_file();
    if is_file {
        Ok(())
    } else {
        Err(Error::Unusable(format!("{} is not a regular file", path.display())))
    }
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

/// Writes a file that nobody is reading yet, and first makes any missing folders.
pub fn write_with_folders(path: &Path, content: &[u8]) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::write(path, content)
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

/// Sets who may use a file. Only Unix has such modes.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    Ok(())
}

/// Links or copies a file, or a whole folder, so that every user may read it.
pub fn share(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map(make_public_folder).transpose()?;
    for entry in WalkDir::new(from).follow_links(true) {
        let entry = entry?;
        let relative = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let target: PathBuf = to.iter().chain(relative).collect();
        // A link has the permissions of its original.
        #[cfg(unix)]
        let is_public = std::os::unix::fs::MetadataExt::mode(&entry.metadata()?) & 0o004 != 0;
        #[cfg(not(unix))]
        let is_public = true;
        // A hard link to a symbolic link would be another symbolic link.
        let real =
            if entry.path_is_symlink() { &entry.path().canonicalize()? } else { entry.path() };
        if entry.file_type().is_dir() {
            make_public_folder(&target)?;
        } else if !is_public || fs::hard_link(real, &target).is_err() {
            fs::copy(entry.path(), &target)?;
            set_mode(&target, 0o755)?;
        }
    }
    Ok(())
}

pub fn put_public(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::write(path, content).and_then(|()| set_mode(path, 0o644))
}

/// Makes `folder` and any that are missing above it, so that every user may read them.
fn make_public_folder(folder: &Path) -> io::Result<()> {
    let missing = Vec::from_iter(folder.ancestors().take_while(|it| !it.exists()));
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(|folder| set_mode(folder, 0o755))
}
