//! Finds everything that grading needs from the machine once, for every stage to share.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use super::cache::Cache;
use super::process::grants;
use super::sandbox::{Mode, Network, Sandbox};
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
    lack_of_own_network: OnceLock<Result<Option<String>>>,
    shared_network: Mutex<()>,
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
        let (work_lock, lack_of_own_network, shared_network) = Default::default();
        Ok(Self {
            toolchain,
            sandbox,
            cache,
            scratch,
            work_lock,
            lack_of_own_network,
            shared_network,
        })
    }

    /// Returns why a test can't have a network of its own, if it can't.
    pub fn lack_of_own_network(&self) -> Result<Option<String>> {
        let probe = || super::sandbox_check::lack_of_own_network(&self.sandbox, &self.scratch);
        self.lack_of_own_network.get_or_init(probe).clone()
    }

    /// Returns the network that a test gets, if one `is_wanted`.
    pub fn network(&self, is_wanted: bool) -> Result<Network> {
        match is_wanted.then(|| self.lack_of_own_network()).transpose()? {
            None => Ok(Network::None),
            Some(None) => Ok(Network::Own),
            Some(Some(why)) if self.sandbox.enforced.mode == Mode::Required => {
                Err(Error::Machine(format!(
                    "the sandbox is required, but this machine can't give a test a network of its own: {why}\n\
                 Grade as root, or allow user namespaces. `--sandbox auto` lets the tests use the machine's network."
                )))
            }
            Some(Some(_)) => Ok(Network::Shared),
        }
    }

    /// Waits until no other test uses `network`, since tests may all want the same port.
    pub fn reserve(&self, network: Network) -> Option<MutexGuard<'_, ()>> {
        let lock = || self.shared_network.lock().unwrap_or_else(PoisonError::into_inner);
        (network == Network::Shared).then(lock)
    }

    /// Tells whether `shortcut` is in use. The fork server needs seccomp, or a worker could attack
    /// it. Incremental compiling requires seccomp too, because it was tested only in the sandbox.
    pub fn uses(&self, shortcut: Shortcut) -> bool {
        let is_possible = matches!(shortcut, Shortcut::Generics | Shortcut::Batches)
            || self.sandbox.guards().seccomp;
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
