//! The limits that hold for a test of any kind.

use std::time::Duration;

use super::result::Stop;
use crate::model::test::Limits;
use crate::model::units::Bytes;
use crate::os::process::Usage;

/// A program itself and the system's libraries get this much memory, on top of the test's limit.
const SPARE_MEMORY: Bytes = Bytes::mib(8);

/// A test that sleeps uses no CPU time, so its sleep has this limit of its own.
pub(super) fn max_sleep(limits: Limits) -> Duration {
    2 * limits.cpu_time.0 + Duration::from_secs(2)
}

/// Returns the limit that a process without the counting allocator has passed, if there is one.
pub(super) fn exceeded(used: Usage, limits: Limits, cpu_limit: Duration) -> Option<Stop> {
    if used.resident > limits.footprint().0 + SPARE_MEMORY.0 {
        Some(Stop::OutOfMemory)
    } else {
        (used.cpu > cpu_limit).then_some(Stop::OutOfTime)
    }
}

/// Whether a process that didn't overflow its stack took too much memory.
pub(super) fn is_over_memory(peak: u64, limits: Limits) -> bool {
    peak > limits.memory.0 + SPARE_MEMORY.0
}
