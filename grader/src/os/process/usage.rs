//! Measures the CPU time and memory that a process has used.

use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cpu: Duration,
    pub resident: u64,
}

impl Usage {
    pub fn max(self, other: Self) -> Self {
        Self { cpu: self.cpu.max(other.cpu), resident: self.resident.max(other.resident) }
    }

    #[cfg(target_os = "linux")]
    pub(super) fn of(pid: u32) -> Option<Self> {
        // `/proc` may be mounted so that it hides a worker, but the CPU clock can't be hidden.
        let sizes = std::fs::read_to_string(format!("/proc/{pid}/statm")).unwrap_or_default();
        let pages = sizes.split(' ').nth(1).and_then(|pages| pages.parse::<u64>().ok());
        Some(Self {
            cpu: super::system::cpu_time_of(pid)?,
            resident: pages.unwrap_or(0) * rustix::param::page_size() as u64,
        })
    }

    #[cfg(all(unix, not(any(target_os = "linux", target_os = "macos"))))]
    pub(super) fn of(_pid: u32) -> Option<Self> {
        None
    }
}
