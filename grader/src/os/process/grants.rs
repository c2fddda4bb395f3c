//! Finds how much memory and how many processes the machine grants the grader and its children.
//! Only Linux reports this.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::units::Bytes;

/// Returns the memory that the system has available, or less if a control group allows less.
pub fn free_memory() -> Option<Bytes> {
    let summary = fs::read_to_string("/proc/meminfo").ok()?;
    let available = Bytes::kib(field(&summary, "MemAvailable:")?);
    let limit = |group: PathBuf| {
        number(&group.join("memory.max")).or_else(|| number(&group.join("memory.limit_in_bytes")))
    };
    control_groups("memory").into_iter().filter_map(limit).map(Bytes).chain([available]).min()
}

/// Returns how many more processes and threads may be started, or `None` if there is no limit.
pub fn free_processes() -> Option<u64> {
    let left = |group: PathBuf| {
        let max = number(&group.join("pids.max"))?;
        Some(max.saturating_sub(number(&group.join("pids.current"))?))
    };
    let for_user = own_limit("Max processes").map(|max| {
        // Counting reads every process, so it is skipped if the limit is far above any usual count.
        const PLENTY: u64 = 10_000;
        max.saturating_sub(if max < PLENTY { threads_of_user().unwrap_or(0) } else { 0 })
    });
    control_groups("pids").into_iter().filter_map(left).chain(for_user).min()
}

/// Returns the lower of `ulimit -v` and `ulimit -d`, or `None` if neither is set.
pub fn address_space() -> Option<Bytes> {
    ["Max address space", "Max data size"].into_iter().filter_map(own_limit).min().map(Bytes)
}

fn own_limit(name: &str) -> Option<u64> {
    field(&fs::read_to_string("/proc/self/limits").ok()?, name)
}

/// Counts this user's threads. Returns `None` for root, whose threads count against no limit.
fn threads_of_user() -> Option<u64> {
    let status = |process: &Path| fs::read_to_string(process.join("status")).ok();
    let user = field(&status("/proc/self".as_ref())?, "Uid:").filter(|&user| user != 0)?;
    let statuses = fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| status(&entry.path()));
    let own = statuses.filter(|status| field(status, "Uid:") == Some(user));
    Some(own.filter_map(|status| field(&status, "Threads:")).sum())
}

/// Lists the folders of this process's control group and of its ancestors, for cgroup v1 and v2.
fn control_groups(controller: &str) -> Vec<PathBuf> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let root = Path::new("/sys/fs/cgroup");
    let version_2 = groups.lines().find_map(|line| line.strip_prefix("0::/"));
    let version_1 =
        groups.lines().find_map(|line| Some(line.split_once(&format!(":{controller}:/"))?.1));
    let mut folders = Vec::new();
    for (root, group) in [(root.to_owned(), version_2), (root.join(controller), version_1)] {
        folders.extend(Path::new(group.unwrap_or_default()).ancestors().map(|it| root.join(it)));
    }
    folders
}

pub(super) fn field(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

fn number(path: &Path) -> Option<u64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}
