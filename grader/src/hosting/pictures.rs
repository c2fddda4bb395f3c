//! The files of an assignment's folder that its handout may show to students.

use std::path::{Component, Path, PathBuf};

use super::Result;
use crate::model::units::Bytes;
use crate::os::files;

const MAX_PICTURE_BYTES: Bytes = Bytes::mib(10);
const PRIVATE_FOLDERS: [&str; 2] = ["secret", "samples"];
const MEDIA_TYPES: [(&str, &str); 6] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("svg", "image/svg+xml"),
];

pub struct Picture {
    path: PathBuf,
    pub media_type: &'static str,
}

impl Picture {
    pub fn read(&self) -> Result<Vec<u8>> {
        Ok(files::read_bytes(&self.path, MAX_PICTURE_BYTES)?)
    }
}

/// Finds the picture at `path` in an assignment's `folder`, unless students must not see that file.
pub(super) fn find(folder: &Path, path: &str) -> Option<Picture> {
    let folder = folder.join(".").canonicalize().ok()?;
    // Links are resolved first, since a link could lead to a secret test or out of the folder.
    let real = folder.join(path).canonicalize().ok()?;
    let is_private = |name: &&str| {
        let is_named = |part: Component| part.as_os_str().eq_ignore_ascii_case(name);
        Path::new(path).components().any(is_named)
            || folder.join(name).canonicalize().is_ok_and(|private| real.starts_with(private))
    };
    if !real.starts_with(&folder) || PRIVATE_FOLDERS.iter().any(is_private) {
        return None;
    }
    let (ending, file) = (real.extension()?, real.metadata().ok()?);
    let (_, media_type) = MEDIA_TYPES.iter().find(|(it, _)| ending.eq_ignore_ascii_case(it))?;
    (file.is_file() && file.len() <= MAX_PICTURE_BYTES.0)
        .then_some(Picture { path: real, media_type })
}
