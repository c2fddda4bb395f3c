//! Finds everything that grading needs from the machine once, for every stage to share.

use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use super::cache::Cache;
use super::process::grants;
use super::sandbox::{Mode, Sandbox};
use super::scratch::Scratch;
use super::shortcuts::Shortcut;
use super::toolchain::Toolchain;
use crate::model::error::{Error, Result};
use crate::model::units::Bytes;

/// With under about half of this, the compiler's failures look like mistakes in the source.
const MIN_ADDRESS_SPACE: Bytes = Bytes::mib(900);

pub struct Machine {
    pub toolchain: Toolchain,
    pub sandbox: Sandbox,
    pub cache: Cache,
    pub scratch: Scratch,
    work_lock: RwLock<()>,
}

impl Machine {
    /// Finds the toolchain and checks the sandbox. No submission may read a `private` file.
    pub fn open(mode: Mode, private: &[PathBuf]) -> Result<Self> {
        if let Some(granted) = grants::address_space().filter(|it| *it < MIN_ADDRESS_SPACE) {
            return Err(Error::Machine(format!(
                "this machine limits a process to {granted} of address space, and the compiler needs {MIN_ADDRESS_SPACE}\nRaise `ulimit -v` and `ulimit -d`."
            )));
        }
        let cache = Cache::open();
        let (mut toolchain, scratch) = (Toolchain::find(&cache)?, Scratch::new()?);
        let private: Vec<&Path> =
            private.iter().map(PathBuf::as_path).chain(cache.folder()).collect();
        let sandbox = super::sandbox_check::open(mode, &scratch, &mut toolchain, &private)?;
        Ok(Self { toolchain, sandbox, cache, scratch, work_lock: RwLock::new(()) })
    }

    /// Tells whether `shortcut` is in use. The fork server needs seccomp, or a worker could attack
    /// it. Incremental compiling requires seccomp too, because it was tested only in the sandbox.
    pub fn uses(&self, shortcut: Shortcut) -> bool {
        let is_possible = matches!(shortcut, Shortcut::Generics) || self.sandbox.guards().seccomp;
        is_possible && !shortcut.is_switched_off()
    }

    /// Does `work` in parallel with other work. If the result `is_suspect`, because a busy machine
    /// might have caused it, `work` is repeated while the grader runs nothing else.
    pub fn retry_alone<T>(
        &self,
        work: impl Fn() -> Result<T>,
        is_suspect: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let shared = self.work_lock.read().unwrap_or_else(PoisonError::into_inner);
        let result = work()?;
        drop(shared);
        if is_suspect(&result) { self.alone(work) } else { Ok(result) }
    }

    /// Does `work` while the grader runs nothing else.
    pub fn alone<T>(&self, work: impl FnOnce() -> T) -> T {
        let _alone = self.work_lock.write().unwrap_or_else(PoisonError::into_inner);
        work()
    }
}
