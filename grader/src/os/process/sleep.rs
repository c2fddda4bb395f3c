//! Limits the wall-clock time, as a backstop to the CPU limit. Only the time that a process sleeps
//! counts, and not the time in which it waits for a core, or in which it or the grader is stopped.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::TICK;

/// A longer gap between two polls means that the grader itself wasn't running.
const MAX_GAP: Duration = TICK.saturating_mul(5);
/// The sleep timer restarts when a process's new CPU time passes its sleep limit divided by this.
const IDLE_CPU_DIVISOR: u32 = 50;
/// The grader gives up on a process that stays stopped for this long.
pub const MAX_STOP_TIME: Duration = Duration::from_secs(10);

/// What a process is doing. If its threads and children differ, the variant listed last wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Sleeping,
    /// The process is held by a signal, a debugger, a frozen container or a slow disk.
    Stopped,
    /// The process runs, or waits for a core.
    Runnable,
}

impl State {
    pub(super) fn of(pid: u32) -> Option<Self> {
        // Under Wine there is a `/proc`, but its ids are those of other processes.
        if !cfg!(target_os = "linux") {
            return None;
        }
        let mut busiest = None;
        for thread in fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten() {
            busiest = busiest.max(Self::of_thread(&thread.path()));
            if busiest == Some(Self::Runnable) {
                break;
            }
        }
        busiest
    }

    fn of_thread(folder: &Path) -> Option<Self> {
        let read = |name: &str| fs::read(folder.join(name)).ok();
        let stat = read("stat")?;
        // The state's letter follows the thread's name, which is in brackets and may hold anything.
        let own = match stat.get(stat.iter().rposition(|&byte| byte == b')')? + 2)? {
            b'R' => return Some(Self::Runnable),
            b'T' | b't' | b'D' => Self::Stopped,
            _ => Self::Sleeping,
        };
        let children = String::from_utf8(read("children").unwrap_or_default()).ok()?;
        children.split(' ').filter_map(|pid| Self::of(pid.parse().ok()?)).chain([own]).max()
    }
}

pub struct Sleep {
    window: Duration,
    cpu_at_start: Duration,
    slept: Duration,
    stopped: Duration,
    last_poll: Instant,
}

impl Sleep {
    /// The process may sleep for `window`, and has used `cpu` so far.
    pub fn after(window: Duration, cpu: Duration) -> Self {
        Self {
            window,
            cpu_at_start: cpu,
            slept: Duration::ZERO,
            stopped: Duration::ZERO,
            last_poll: Instant::now(),
        }
    }

    /// Call this at each tick. It returns the state that has lasted too long, if one has.
    /// A process whose `state` is unknown is taken to sleep, unless it uses CPU time.
    pub fn look(&mut self, cpu: Duration, state: Option<State>) -> Option<State> {
        let gap = std::mem::replace(&mut self.last_poll, Instant::now()).elapsed();
        self.count(gap, cpu, state)
    }

    fn count(&mut self, gap: Duration, cpu: Duration, state: Option<State>) -> Option<State> {
        if cpu > self.cpu_at_start + self.window / IDLE_CPU_DIVISOR {
            *self = Self::after(self.window, cpu);
        }
        let gap = gap.min(MAX_GAP);
        match state.unwrap_or(State::Sleeping) {
            State::Sleeping => self.slept += gap,
            State::Stopped => self.stopped += gap,
            State::Runnable => {}
        }
        let is_held = self.stopped > self.window.max(MAX_STOP_TIME);
        (self.slept > self.window).then_some(State::Sleeping).or(is_held.then_some(State::Stopped))
    }
}

#[cfg(test)]
mod tests {
    use super::State::{Runnable, Sleeping, Stopped};
    use super::*;

    #[test]
    fn only_sleep_and_a_long_stop_end_a_process() {
        let (second, none) = (Duration::from_secs(1), Duration::ZERO);
        // The columns are: polls, the gap and CPU time between polls, state, and expected result.
        let rows = [
            (190, TICK, none, Some(Sleeping), None),
            (210, TICK, none, Some(Sleeping), Some(Sleeping)),
            (210, TICK, none, None, Some(Sleeping)),
            (210, TICK, TICK / 100, Some(Sleeping), Some(Sleeping)),
            (9000, TICK, TICK / 10, None, None),
            (9000, TICK, none, Some(Runnable), None),
            (450, TICK, none, Some(Stopped), None),
            (510, TICK, none, Some(Stopped), Some(Stopped)),
            (20, 60 * second, none, None, None),
        ];
        for row @ (polls, gap, cpu, state, expected) in rows {
            let mut sleep = Sleep::after(4 * second, none);
            let found = (1..=polls).find_map(|poll| sleep.count(gap, cpu * poll, state));
            assert_eq!(found, expected, "{row:?}");
        }
    }
}
