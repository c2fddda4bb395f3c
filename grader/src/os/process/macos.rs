//! Asks macOS what a process has used.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::time::Duration;

use super::Usage;

/// This is `mach_timebase_info`, by which the processor's ticks become nanoseconds.
#[repr(C)]
struct Timebase {
    numerator: u32,
    denominator: u32,
}

unsafe extern "C" {
    fn mach_timebase_info(info: &mut Timebase) -> c_int;
}

impl Usage {
    /// The CPU time includes the programs that the process has started and waited for.
    pub(super) fn of(pid: u32) -> Option<Self> {
        let mut timebase = Timebase { numerator: 1, denominator: 1 };
        // SAFETY: all zeros is a valid record, and each value has the layout that its call writes.
        let (status, used) = unsafe {
            let mut used: libc::rusage_info_v2 = std::mem::zeroed();
            mach_timebase_info(&mut timebase);
            (
                libc::proc_pid_rusage(
                    pid.cast_signed(),
                    libc::RUSAGE_INFO_V2,
                    (&raw mut used).cast(),
                ),
                used,
            )
        };
        let ticks = used.ri_user_time
            + used.ri_system_time
            + used.ri_child_user_time
            + used.ri_child_system_time;
        let cpu = Duration::from_nanos(ticks) * timebase.numerator / timebase.denominator;
        (status == 0).then_some(Self { cpu, resident: used.ri_phys_footprint })
    }
}
