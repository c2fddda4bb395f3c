//! Measures a process together with the programs that it has started.

use std::fs;
use std::time::Duration;

use super::Usage;

/// Linux reports times in these units, whatever its own clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Returns the sum for `pid` and its descendants. The memory is the larger of that sum and the
/// most that `pid` alone has had.
pub(super) fn usage(pid: u32) -> Option<Usage> {
    let (mut sum, mut pending) = (Usage::of(pid)?, vec![pid]);
    while let Some(parent) = pending.pop() {
        sum.cpu += of_ended_children(parent).unwrap_or_default();
        for child in children(parent) {
            let Usage { cpu, resident } = Usage::of(child).unwrap_or_default();
            sum = Usage { cpu: sum.cpu + cpu, resident: sum.resident + resident };
            pending.push(child);
        }
    }
    let status = fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
    let peak = super::grants::field(&String::from_utf8_lossy(&status), "VmHWM:");
    Some(Usage { resident: sum.resident.max(peak.unwrap_or(0) << 10), ..sum })
}

fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists
        .flat_map(|list| Vec::from_iter(list.split(' ').filter_map(|pid| pid.parse::<u32>().ok())))
        .collect()
}

fn of_ended_children(pid: u32) -> Option<Duration> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The fields follow the process's name, which is in brackets and may hold anything.
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let ticks = fields.split_whitespace().skip(13).take(2).map(|it| it.parse::<u32>().ok());
    Some(CLOCK_TICK * ticks.sum::<Option<u32>>()?)
}
