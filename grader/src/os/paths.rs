//! Lists files, and formats paths for people to read.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use crate::model::error::{Blame, Result};

/// Removes detours such as `..` from `path`, and makes it relative if it is in the current folder.
pub fn tidy(path: &Path) -> PathBuf {
    let is_direct =
        path.is_relative() && path.components().all(|part| part != Component::ParentDir);
    if is_direct {
        return path.to_owned();
    }
    let (Ok(real), Ok(here)) =
        (path.canonicalize(), env::current_dir().and_then(|here| here.canonicalize()))
    else {
        return path.to_owned();
    };
    match real.strip_prefix(&here) {
        Ok(below) if below.as_os_str().is_empty() => ".".into(),
        Ok(below) => below.to_owned(),
        // Windows makes real paths begin with `\\?\`, which reads badly.
        Err(_) if cfg!(windows) => path.to_owned(),
        Err(_) => real,
    }
}

/// Returns the part of `path` below `top`, with `/` between its components on every system.
pub fn below(top: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(top).unwrap_or(path).iter();
    Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
}

/// Whether the name begins with a dot. Editors and macOS leave such files beside the real ones.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Lists the files in `folder` with that `extension`, sorted. An absent folder has no files.
pub fn list(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
    };
    let mut files: Vec<PathBuf> =
        entries.or_unusable(format!("can't read {}", folder.display()))?;
    files.retain(|file| {
        file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)) && !is_hidden(file)
    });
    files.sort();
    Ok(files)
}
