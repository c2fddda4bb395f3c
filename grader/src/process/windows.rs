//! Child processes on Windows.

#![allow(unsafe_code)]

use std::io::{self, PipeReader, Write};
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command, ExitStatus, Stdio};

use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, STATUS_STACK_OVERFLOW,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::Exit;

pub fn prepare() {}

/// A pipe whose handle is put into the child once that has started, so that no
/// other child inherits it. The child reads the handle's number before its input.
pub struct Channel;

pub fn spawn(command: &mut Command, with_channel: bool) -> io::Result<(Child, Option<Channel>)> {
    if with_channel {
        command.stdin(Stdio::piped());
    }
    Ok((command.spawn()?, with_channel.then_some(Channel)))
}

impl Channel {
    pub fn send(self, child: &mut Child, input: &[u8]) -> io::Result<PipeReader> {
        let (reader, writer) = io::pipe()?;
        let mut theirs = std::ptr::null_mut();
        // SAFETY: both handles are open for the whole call, and `theirs` can be written.
        let copied = unsafe {
            let (source, target) = (writer.as_raw_handle(), child.as_raw_handle());
            DuplicateHandle(
                GetCurrentProcess(),
                source,
                target,
                &mut theirs,
                0,
                0,
                DUPLICATE_SAME_ACCESS,
            )
        };
        if copied == 0 {
            return Err(io::Error::last_os_error());
        }
        if let Some(mut stdin) = child.stdin.take() {
            // A child that has died can't be written to; how it died says more.
            let _ =
                stdin.write_all(&theirs.addr().to_le_bytes()).and_then(|()| stdin.write_all(input));
        }
        Ok(reader)
    }
}

pub fn kill(child: &mut Child) {
    let _ = child.kill();
}

pub fn exit(status: ExitStatus) -> Exit {
    match status.code().unwrap_or_default() {
        STATUS_STACK_OVERFLOW => Exit::StackOverflow,
        code if code.cast_unsigned() >> 28 == 0xC => Exit::Crashed(status.to_string()),
        code => Exit::Code(code),
    }
}
