//! What a worker is asked to do.

use std::path::Path;
use std::time::Duration;

use crate::model::test::Limits;
use crate::model::units::Bytes;
use crate::os::sandbox::User;

/// The seed of hash maps in every grading.
pub const SEED: u64 = 0;

pub struct Call {
    /// The library's number for the function.
    pub number: usize,
    /// The arguments, encoded as `runtime::wire` reads them.
    pub arguments: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub library: &'a Path,
    /// The sandbox's user who owns the library.
    pub user: User,
    pub calls: &'a [Call],
    pub limits: Limits,
    /// The CPU time that this run may take. It is less than the test's limit in a trial run.
    pub cpu_limit: Duration,
    /// It decides the order of hash maps, on Linux.
    pub seed: u64,
    /// Whether to place a panic by a backtrace. The library must have line tables.
    pub traces_panics: bool,
}

impl<'a> Request<'a> {
    pub fn new(library: &'a Path, user: User, calls: &'a [Call], limits: Limits) -> Self {
        let cpu_limit = limits.cpu_time.0;
        Self { library, user, calls, limits, cpu_limit, seed: SEED, traces_panics: false }
    }

    /// This bound catches memory that bypassed the counting allocator. It allows for fragmentation.
    pub(super) fn max_resident(&self) -> u64 {
        2 * self.limits.memory.0 + self.limits.stack.0 + Bytes::mib(64).0
    }
}
