//! What a process has used, and what the machine has left. Only Linux tells.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::units::Bytes;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cpu: Duration,
    pub resident: u64,
}

impl Usage {
    #[cfg(target_os = "linux")]
    pub(super) fn of(pid: u32) -> Option<Self> {
        // `/proc` may be mounted to hide a worker. The clock can't be hidden.
        let sizes = fs::read_to_string(format!("/proc/{pid}/statm")).unwrap_or_default();
        let pages = sizes.split(' ').nth(1).and_then(|pages| pages.parse::<u64>().ok());
        Some(Self {
            cpu: super::system::cpu_time_of(pid)?,
            resident: pages.unwrap_or(0) * rustix::param::page_size() as u64,
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn of(_pid: u32) -> Option<Self> {
        None
    }
}

/// The wall-clock backstop. It tells a process that sleeps from one that only
/// has to share the machine, which still gets some CPU time in every window.
pub struct Sleep {
    window: Duration,
    opened: Instant,
    cpu_when_opened: Duration,
}

impl Sleep {
    /// Less than one part in this many of a window is sleep.
    const SHARE: u32 = 50;

    pub fn after(window: Duration, cpu: Duration) -> Self {
        Self { window, opened: Instant::now(), cpu_when_opened: cpu }
    }

    pub fn is_asleep(&mut self, cpu: Duration) -> bool {
        if cpu > self.cpu_when_opened + self.window / Self::SHARE {
            *self = Self::after(self.window, cpu);
        }
        self.opened.elapsed() > self.window
    }
}

/// The least of what the system has available and what the control groups allow.
pub fn free_memory() -> Option<Bytes> {
    let number = |path: &Path| fs::read_to_string(path).ok()?.trim().parse::<u64>().ok();
    let summary = fs::read_to_string("/proc/meminfo").ok()?;
    let available = summary.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let available = Bytes::kib(available.trim().strip_suffix(" kB")?.parse().ok()?);

    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let version_2 = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let version_1 =
        groups.lines().find_map(|line| Some(line.split_once(":memory:/")?.1)).unwrap_or_default();
    let limits = [
        ("/sys/fs/cgroup", version_2, "memory.max"),
        ("/sys/fs/cgroup/memory", version_1, "memory.limit_in_bytes"),
    ]
    .into_iter()
    .flat_map(|(root, group, file)| {
        Path::new(group).ancestors().map(move |group| Path::new(root).join(group).join(file))
    });
    limits.filter_map(|path| number(&path)).map(Bytes).chain([available]).min()
}
