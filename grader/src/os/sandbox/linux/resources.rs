//! Sets the kernel's resource limits. The grader enforces the exact limits itself, so these are
//! only backstops, set high enough that they never decide a verdict.

use std::fs;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{ChildResult, Role};

const GIB: u64 = 1 << 30;
const MAX_THREADS: u64 = 1024;

pub fn limit(role: &Role, threads_on_machine: Option<u64>) -> ChildResult {
    let (address_space, cpu_seconds, file_size, open_files) = match *role {
        // Address space is taken by threads' stacks long before they use it.
        Role::Worker { memory, cpu_seconds, .. } => (memory + 4 * GIB, cpu_seconds, 0, 64),
        Role::Compiler { memory, cpu_seconds, .. } => (memory + 16 * GIB, cpu_seconds, GIB, 1024),
        Role::Test { memory, cpu_seconds, max_file_bytes, .. } => {
            (memory + 16 * GIB, cpu_seconds, max_file_bytes, 256)
        }
    };
    lower(Resource::As, address_space)?;
    lower(Resource::Cpu, cpu_seconds + 10)?;
    lower(Resource::Fsize, file_size)?;
    lower(Resource::Nofile, open_files)?;
    // This limit counts all of a user's threads, but the kernel gives only the machine's total.
    if let Some(threads) = threads_on_machine {
        lower(Resource::Nproc, threads + MAX_THREADS)?;
    }
    Ok(())
}

fn lower(resource: Resource, max: u64) -> rustix::io::Result<()> {
    let max = Some(getrlimit(resource).maximum.map_or(max, |maximum| maximum.min(max)));
    setrlimit(resource, Rlimit { current: max, maximum: max })
}

pub fn threads_on_machine() -> Option<u64> {
    fs::read_to_string("/proc/loadavg").ok()?.split(['/', ' ']).nth(4)?.parse().ok()
}
