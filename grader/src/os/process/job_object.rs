//! A Windows Job Object, which ends a child together with all that it has started, and measures them.

#![allow(unsafe_code)]

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Child;
use std::time::Duration;
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};

use super::Usage;

/// Windows counts time in these units.
const CLOCK_TICK_NANOS: u64 = 100;

/// The job's processes end when this is dropped, and so even if the grader is killed.
pub struct JobObject(OwnedHandle);

impl JobObject {
    pub fn new() -> io::Result<Self> {
        // SAFETY: both arguments may be null, and nothing else owns the new handle.
        let handle =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = Self(handle.try_into().map_err(|_| io::Error::last_os_error())?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without the second flag, a crash would open a dialog and wait for a click.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and `limits` has this kind's layout and size.
        let is_set = unsafe {
            SetInformationJobObject(job.0.as_raw_handle(), kind, (&raw const limits).cast(), size)
        };
        if is_set == 0 { Err(io::Error::last_os_error()) } else { Ok(job) }
    }

    /// This fails if `child` has ended already, and then nothing is left to end or to limit.
    pub fn add(&self, child: &Child) {
        // SAFETY: both handles are open for the whole call.
        unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    /// Returns the CPU time of the whole job, and the most memory that `child` has had.
    pub fn usage(&self, child: &Child) -> Usage {
        let mut times = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let mut memory = PROCESS_MEMORY_COUNTERS::default();
        let (kind, size) = (JobObjectBasicAccountingInformation, size_of_val(&times) as u32);
        // SAFETY: the handles are open, and each value has the layout and size that its call writes.
        unsafe {
            let job = self.0.as_raw_handle();
            QueryInformationJobObject(job, kind, (&raw mut times).cast(), size, ptr::null_mut());
            K32GetProcessMemoryInfo(
                child.as_raw_handle(),
                &mut memory,
                size_of_val(&memory) as u32,
            );
        }
        let ticks = (times.TotalUserTime + times.TotalKernelTime).cast_unsigned();
        Usage {
            cpu: Duration::from_nanos(ticks * CLOCK_TICK_NANOS),
            resident: memory.PeakWorkingSetSize as u64,
        }
    }
}
