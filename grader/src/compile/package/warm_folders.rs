//! Passes the compiler's incremental state for the staff's tests from one submission to the next, as
//! one warm `target` folder would. The state never enters the cache, and no test can reach it.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::TempDir;

use crate::compile::BuildDir;
use crate::compile::target::INCREMENTAL_FOLDER;
use crate::model::error::{Blame, Result};
use crate::os::files;
use crate::os::machine::Machine;

/// The compiler accepts its state only at the path where it was made, so every build has this name.
const BUILD: &str = "build";
/// Between two builds, the state is in this folder, which only the grader may enter.
const KEPT: &str = "kept";

type Idle = Arc<Mutex<Vec<TempDir>>>;

#[derive(Default)]
pub struct WarmFolders {
    idle: Idle,
    has_been_asked: AtomicBool,
}

/// The place of one build. It is free for the next when this is dropped.
pub struct WarmFolder {
    folder: Option<TempDir>,
    idle: Idle,
}

impl WarmFolders {
    /// Returns a build folder with an earlier build's state, if there is any. The first call gets
    /// nothing, since making the state slows a build, and there may be no second.
    pub(super) fn take(&self, machine: &Machine) -> Result<Option<(BuildDir, WarmFolder)>> {
        if !self.has_been_asked.swap(true, Ordering::Relaxed) {
            return Ok(None);
        }
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        // A test may have left something there that can't be removed.
        let idle = idle.filter(|folder| !folder.path().join(BUILD).exists());
        let folder = idle.map_or_else(|| machine.scratch.passable_folder(), Ok)?;
        let dir = BuildDir::within(machine, machine.scratch.named(folder.path(), BUILD)?)?;
        let kept = folder.path().join(KEPT);
        if kept.join(INCREMENTAL_FOLDER).exists() {
            dir.take(&kept.join(INCREMENTAL_FOLDER), INCREMENTAL_FOLDER.as_ref())?;
        }
        fs::create_dir_all(&kept)
            .and_then(|()| files::set_mode(&kept, 0o700))
            .or_machine("can't set up a temporary folder")?;
        Ok(Some((dir, WarmFolder { folder: Some(folder), idle: self.idle.clone() })))
    }
}

impl WarmFolder {
    /// Moves the state out of `dir`. If that fails, the next build only takes longer.
    pub(super) fn keep(&self, dir: &BuildDir) {
        if let Some(folder) = &self.folder {
            let kept = folder.path().join(KEPT).join(INCREMENTAL_FOLDER);
            let _ = fs::rename(dir.path(INCREMENTAL_FOLDER), kept);
        }
    }
}

impl Drop for WarmFolder {
    fn drop(&mut self) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(self.folder.take());
    }
}
