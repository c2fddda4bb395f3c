//! Asks the system what this process has used. It declares the system's functions itself, because
//! the runtime has no dependencies.

#![allow(unsafe_code)]

pub use system::{cpu_time, peak_memory};

#[cfg(unix)]
mod system {
    use std::ffi::{c_int, c_long};
    use std::time::Duration;

    const OWN: c_int = 0;
    const CHILDREN: c_int = -1;

    /// This is `struct rusage`. Each time is a number of seconds and a number of microseconds.
    #[derive(Default)]
    #[repr(C)]
    struct ResourceUsage {
        times: [[c_long; 2]; 2],
        peak_resident: c_long,
        others: [c_long; 13],
    }

    fn of(whom: c_int) -> ResourceUsage {
        unsafe extern "C" {
            fn getrusage(whom: c_int, usage: &mut ResourceUsage) -> c_int;
        }
        let mut usage = ResourceUsage::default();
        // SAFETY: `usage` has the layout that the call writes.
        unsafe { getrusage(whom, &mut usage) };
        usage
    }

    /// This includes the programs that the process has started and waited for.
    pub fn cpu_time() -> Duration {
        let times = [OWN, CHILDREN].into_iter().flat_map(|whom| of(whom).times);
        // On macOS the microseconds fill only half of their field.
        times.map(|[seconds, micros]| Duration::new(seconds as u64, micros as u32 * 1000)).sum()
    }

    /// This is zero on Linux, whose figure may be that of the process that started this one.
    pub fn peak_memory() -> u64 {
        if cfg!(target_os = "macos") { of(OWN).peak_resident as u64 } else { 0 }
    }
}

#[cfg(windows)]
mod system {
    use std::time::Duration;

    const OWN_PROCESS: isize = -1;

    /// This is `PROCESS_MEMORY_COUNTERS`.
    #[derive(Default)]
    #[repr(C)]
    struct MemoryCounters {
        size_and_faults: [u32; 2],
        peak_working_set: usize,
        others: [usize; 7],
    }

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetProcessTimes(
            process: isize,
            created: &mut u64,
            ended: &mut u64,
            kernel: &mut u64,
            user: &mut u64,
        ) -> i32;
        fn K32GetProcessMemoryInfo(process: isize, counters: &mut MemoryCounters, size: u32)
        -> i32;
    }

    pub fn cpu_time() -> Duration {
        let [mut created, mut ended, mut kernel, mut user] = [0; 4];
        // SAFETY: all four times can be written.
        unsafe { GetProcessTimes(OWN_PROCESS, &mut created, &mut ended, &mut kernel, &mut user) };
        Duration::from_nanos((kernel + user) * 100)
    }

    pub fn peak_memory() -> u64 {
        let mut counters = MemoryCounters::default();
        // SAFETY: `counters` has the layout that the call writes, and that size.
        unsafe {
            K32GetProcessMemoryInfo(OWN_PROCESS, &mut counters, size_of::<MemoryCounters>() as u32)
        };
        counters.peak_working_set as u64
    }
}
