//! Reads what a process has used in all, after its end. Polling would miss a short peak of memory.

#![allow(unsafe_code)]

use std::os::fd::AsFd;
use std::time::Duration;
use std::{io, mem};

use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::Usage;
use super::system::first_ready;

/// The kernel counts resident pages only roughly.
const SLACK_KIB: libc::c_long = 2048;

/// Waits up to `timeout` for the child to end, and leaves it to be reaped. The totals include the
/// programs that it has waited for.
pub(super) fn at_end(pid: u32, timeout: Duration) -> io::Result<Option<Usage>> {
    let child = pidfd_open(
        Pid::from_raw(pid.cast_signed()).ok_or(io::ErrorKind::NotFound)?,
        PidfdFlags::empty(),
    )?;
    if first_ready([child.as_fd()].into_iter(), libc::POLLIN, timeout)?.is_none() {
        return Ok(None);
    }
    // SAFETY: all zeros is valid for these types, and the calls write only to these live values.
    let (status, used, own) = unsafe {
        let (mut info, mut used, mut own): (libc::siginfo_t, libc::rusage, libc::rusage) =
            mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut own);
        let flags = libc::WEXITED | libc::WNOWAIT;
        (
            libc::syscall(libc::SYS_waitid, libc::P_PID, pid, &raw mut info, flags, &raw mut used),
            used,
            own,
        )
    };
    if status < 0 {
        return Err(io::Error::last_os_error());
    }
    let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, 1000 * it.tv_usec as u32);
    // A child begins as a copy of the grader, so a peak up to the grader's own may not be its doing.
    let peak = if used.ru_maxrss > own.ru_maxrss + SLACK_KIB { used.ru_maxrss as u64 } else { 0 };
    Ok(Some(Usage { cpu: time(used.ru_utime) + time(used.ru_stime), resident: peak << 10 }))
}
