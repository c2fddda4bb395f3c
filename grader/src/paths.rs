//! Paths as they are shown to people.

use std::env;
use std::path::{Component, Path, PathBuf};

/// The same file without detours, from the current folder if it is below that.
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

/// Editors and macOS leave such files beside real ones.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
