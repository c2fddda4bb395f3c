//! Caches what is slow to make. Nothing relies on the cache: an entry that is absent, damaged or
//! can't be written is made again.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::digest::Digest;

/// This changes with the grader's source. Keys include it, so no older grader's entry is trusted.
pub const GRADER_VERSION: &str = env!("GRADER_FINGERPRINT");

/// Above this size, the least recently used entries are removed.
const MAX_BYTES: u64 = 256 << 20;
const CHECKSUM_BYTES: usize = size_of::<u32>();
const EXTENSION: &str = "entry";

pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: Option<u64>,
    bytes_until_trim: AtomicU64,
}

pub fn root() -> Option<PathBuf> {
    let chosen = env::var_os("GRADER_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("grader")))
}

impl Cache {
    fn new(folder: Option<PathBuf>, max_bytes: Option<u64>) -> Self {
        Self { folder, max_bytes, bytes_until_trim: 0.into() }
    }

    pub fn open() -> Self {
        // Entries go in a subfolder, which is closed to other users even if the root isn't.
        Self::new(root().map(|folder| folder.join("v1")), Some(MAX_BYTES))
    }

    /// Opens a cache in `folder`, with the same size limit as the user's cache.
    #[cfg(feature = "staff")]
    pub fn bounded(folder: PathBuf) -> Self {
        Self::new(Some(folder), Some(MAX_BYTES))
    }

    #[cfg(feature = "staff")]
    pub fn unbounded(folder: PathBuf) -> Self {
        Self::new(Some(folder), None)
    }

    pub fn get_json<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        serde_json::from_slice(&self.get(key)?).ok()
    }

    pub fn put_json(&self, key: &Digest, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(value) {
            self.put(key, &json);
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn get(&self, key: &Digest) -> Option<Vec<u8>> {
        let (mut file, mut content) =
            (File::open(entry_path(self.folder()?, key)).ok()?, Vec::new());
        file.read_to_end(&mut content).ok()?;
        let _ = file.set_modified(SystemTime::now());
        let checksum = content.split_off(content.len().checked_sub(CHECKSUM_BYTES)?);
        (checksum == crc32fast::hash(&content).to_le_bytes()).then_some(content)
    }

    pub fn put(&self, key: &Digest, content: &[u8]) {
        let Some(folder) = self.folder() else { return };
        if write(folder, key, content).is_err() {
            return;
        }
        let size = (content.len() + CHECKSUM_BYTES) as u64;
        let spend = |left: u64| left.checked_sub(size);
        if let Some(max) = self.max_bytes
            && self.bytes_until_trim.fetch_update(Relaxed, Relaxed, spend).is_err()
        {
            // Trimming reads every entry, so it frees an extra sixteenth in order to run rarely.
            self.bytes_until_trim.store(max / 16, Relaxed);
            let _ = trim(folder, max - max / 16);
        }
    }
}

fn entry_path(folder: &Path, key: &Digest) -> PathBuf {
    folder.join(key.as_str()).with_extension(EXTENSION)
}

/// Makes `folder` and any that are missing above it, closed to other users.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn write(folder: &Path, key: &Digest, content: &[u8]) -> io::Result<()> {
    make_private_folder(folder)?;
    // The file is renamed into place, so that a second grader never reads half an entry.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.write_all(&crc32fast::hash(content).to_le_bytes())?;
    file.persist(entry_path(folder, key))?;
    Ok(())
}

fn trim(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            // Another grader may have just removed the entry.
            entries.extend(path.metadata().ok().map(|metadata| (metadata, path)));
        }
    }
    entries.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in entries {
        total += metadata.len();
        if total > max_bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_within_its_limit_and_is_trimmed_only_now_and_then() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().into()), Some(16_000));
        let sizes = Vec::from_iter((0..400).map(|number| {
            cache.put(&Digest::of(&[&number.to_string()]), &[0; 100 - CHECKSUM_BYTES]);
            100 * fs::read_dir(folder.path()).unwrap().count()
        }));
        assert_eq!(sizes.iter().max(), Some(&16_000));
        assert!(sizes.windows(2).filter(|pair| pair[1] <= pair[0]).count() < 30);
    }
}
