//! The Windows parts of a child process. On Windows, the exit status reports a crash.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Stdin};
use std::os::windows::io::FromRawHandle;
use std::process::Command;
use std::time::Duration;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

/// Returns the source of the job, and the channel to the grader.
pub fn connect() -> io::Result<(Stdin, File)> {
    let mut handle = [0; size_of::<usize>()];
    io::stdin().read_exact(&mut handle)?;
    // SAFETY: the grader put this handle into this process, and nothing else here owns it.
    let channel = unsafe {
        File::from_raw_handle(std::ptr::without_provenance_mut(usize::from_le_bytes(handle)))
    };
    Ok((io::stdin(), channel))
}

pub fn cpu_time() -> Duration {
    let [mut created, mut ended, mut kernel, mut user] =
        [FILETIME { dwLowDateTime: 0, dwHighDateTime: 0 }; 4];
    // SAFETY: all four times can be written.
    unsafe {
        GetProcessTimes(GetCurrentProcess(), &mut created, &mut ended, &mut kernel, &mut user)
    };
    let nanos = |time: FILETIME| {
        (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)) * 100
    };
    Duration::from_nanos(nanos(kernel) + nanos(user))
}

pub fn exit() -> ! {
    std::process::exit(0)
}

/// Only a confined compiler is started through a child, and Windows confines nothing.
pub fn become_program(_command: &mut Command) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Windows confines nothing.
pub fn confine_at_start(_command: &mut Command, _confinement: crate::os::sandbox::Confinement) {}

/// On Windows, the linker sets the size of a program's stack.
pub fn prepare_program(
    _command: &mut Command,
    _name: &str,
    _stack: u64,
    _confinement: Option<crate::os::sandbox::Confinement>,
) {
}

pub fn report_faults() -> io::Result<()> {
    Ok(())
}

pub fn watch_stack(_size: usize) -> io::Result<()> {
    Ok(())
}
