//! Describes the calls that a worker is asked to make, and their limits.

use std::path::Path;
use std::time::Duration;

use crate::model::test::Limits;
use crate::model::units::Bytes;
use crate::os::child::WorkerTask;
use crate::os::sandbox::{Confinement, User};

/// Every grading seeds the submission's hash maps with this value.
pub const SEED: u64 = 0;

/// All that a worker is told, apart from its calls. The workers of one fork server share it.
#[derive(Clone, PartialEq)]
pub struct WorkerSettings {
    pub task: WorkerTask,
    pub confinement: Option<Confinement>,
}

pub struct EncodedCall {
    /// This is the library's number for the function to call.
    pub number: usize,
    /// The arguments are encoded in the format of `runtime::wire`.
    pub arguments: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct RunRequest<'a> {
    pub library: &'a Path,
    /// The worker runs as this sandbox user, who owns the library.
    pub user: User,
    pub calls: &'a [EncodedCall],
    pub limits: Limits,
    /// This run may take this much CPU time. It is less than the test's own limit in a trial run,
    /// or when earlier calls have used part of that limit.
    pub cpu_limit: Duration,
    /// This run may allocate this much, which is at most the test's own limit.
    pub memory_limit: Bytes,
    /// The seed decides the iteration order of hash maps, on Linux.
    pub seed: u64,
    /// If this is set, a backtrace is used to locate a panic. The library must have line tables.
    pub traces_panics: bool,
}

impl<'a> RunRequest<'a> {
    pub fn new(library: &'a Path, user: User, calls: &'a [EncodedCall], limits: Limits) -> Self {
        let (cpu_limit, memory_limit) = (limits.cpu_time.0, limits.memory);
        Self {
            library,
            user,
            calls,
            limits,
            cpu_limit,
            memory_limit,
            seed: SEED,
            traces_panics: false,
        }
    }

    /// Returns the limit on resident memory, which catches allocations that bypass the counting
    /// allocator. It is generous, to allow for fragmentation.
    pub(super) fn max_resident(&self) -> u64 {
        2 * self.limits.memory.0 + self.limits.stack.0 + Bytes::mib(64).0
    }
}
