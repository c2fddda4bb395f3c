//! The temporary folder in which all compiling is done.

use std::env;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files;
use crate::model::error::{Blame, Result};

const PREFIX: &str = "grader-";
const RANDOM_CHARS: usize = 12;

/// The folder is removed when this is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        // Other users may pass through but not list it, so that a child with another user id can
        // reach its own folder.
        make(&temp_root(), PREFIX, RANDOM_CHARS, 0o711).map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Makes a folder inside the scratch folder, closed to other users.
    pub fn folder(&self) -> Result<TempDir> {
        make(self.path(), "work-", RANDOM_CHARS, 0o700)
    }

    /// Makes a folder inside the scratch folder that any user who knows its name may read.
    pub fn public_folder(&self) -> Result<TempDir> {
        make(self.path(), "shared-", RANDOM_CHARS, 0o755)
    }

    /// Makes a folder inside the scratch folder that other users may pass through, but not list.
    pub fn passable_folder(&self) -> Result<TempDir> {
        make(self.path(), "test-", RANDOM_CHARS, 0o711)
    }

    /// Makes a private folder with just this `name`, in a `parent` that is inside the scratch folder.
    pub fn named(&self, parent: &Path, name: &str) -> Result<TempDir> {
        make(parent, name, 0, 0o700)
    }

    /// Makes a private folder beside the scratch folder, so that a later run can reuse its path.
    pub fn beside(&self) -> Result<TempDir> {
        make(&temp_root(), PREFIX, RANDOM_CHARS, 0o700)
    }

    /// Makes a folder with a name that [`Self::beside`] once gave, unless that name is taken.
    pub fn beside_as(&self, name: &str) -> Option<TempDir> {
        name.starts_with(PREFIX).then(|| make(&temp_root(), name, 0, 0o700).ok())?
    }
}

fn temp_root() -> PathBuf {
    let chosen = env::temp_dir();
    #[cfg(target_os = "linux")]
    if rustix::process::geteuid().is_root()
        && chosen.is_dir()
        && !is_open_to_others(&chosen)
        && is_open_to_others("/tmp".as_ref())
    {
        return "/tmp".into();
    }
    chosen
}

fn make(parent: &Path, prefix: &str, random_chars: usize, mode: u32) -> Result<TempDir> {
    let failure = format!("can't make a temporary folder in {}", parent.display());
    let folder = tempfile::Builder::new()
        .prefix(prefix)
        .rand_bytes(random_chars)
        .tempdir_in(parent)
        .or_machine(&failure)?;
    files::set_mode(folder.path(), mode).or_machine(&failure)?;
    Ok(folder)
}

/// Whether any user may enter this folder, or run this program.
#[cfg(target_os = "linux")]
pub fn is_open_to_others(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let is_open = |path: &Path| {
        path.ancestors()
            .all(|step| step.metadata().is_ok_and(|metadata| metadata.mode() & 0o001 != 0))
    };
    std::path::absolute(path).is_ok_and(|path| is_open(&path))
        && path.canonicalize().is_ok_and(|real| is_open(&real))
}
