//! Child processes on Windows.

#![allow(unsafe_code)]

use std::io::{self, PipeReader, Write};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, STATUS_STACK_OVERFLOW,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, GetCurrentProcess};

use super::{Exit, PipeRead, Stream};

pub fn prepare() {}

/// A pipe whose handle is given to the child after it has started, so that no other child inherits
/// the pipe. The child reads the handle's number before its input.
pub struct Channel;

pub fn spawn(command: &mut Command, with_channel: bool) -> io::Result<(Child, Option<Channel>)> {
    if with_channel {
        command.stdin(Stdio::piped());
    }
    // Microsoft's linkers share a server unless each has a name for its own, and a job's end would
    // take it from the others (rust-lang/rust#33145).
    static STARTED: AtomicU64 = AtomicU64::new(0);
    let number = STARTED.fetch_add(1, Ordering::Relaxed);
    command.env("_MSPDBSRV_ENDPOINT_", format!("grader-{}-{number}", std::process::id()));
    // Ctrl-C is for the grader. If it ended a test, that would look like the test's own crash.
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    Ok((command.spawn()?, with_channel.then_some(Channel)))
}

/// Each pipe is read by its own thread, since anonymous pipes can't be waited on together.
pub struct Pipes(Receiver<(Stream, Vec<u8>)>);

impl Pipes {
    pub fn of(child: &mut Child, input: Option<(Channel, &[u8])>) -> io::Result<Self> {
        // The queue is bounded, so that a flood waits for the reader and doesn't fill memory.
        let (sender, data) = mpsc::sync_channel(16);
        let replies = input.map(|(channel, input)| channel.send(child, input)).transpose()?;
        forward(Stream::Channel, replies, &sender)?;
        forward(Stream::Stdout, child.stdout.take(), &sender)?;
        forward(Stream::Stderr, child.stderr.take(), &sender)?;
        Ok(Self(data))
    }

    pub(super) fn read(&mut self, timeout: Duration) -> io::Result<PipeRead> {
        Ok(match self.0.recv_timeout(timeout) {
            Ok((stream, bytes)) => PipeRead::Data(stream, bytes),
            Err(RecvTimeoutError::Timeout) => PipeRead::Nothing,
            Err(RecvTimeoutError::Disconnected) => PipeRead::AllClosed,
        })
    }
}

fn forward(
    stream: Stream,
    pipe: Option<impl io::Read + Send + 'static>,
    sender: &SyncSender<(Stream, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let sender = sender.clone();
    let read = move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..length].to_vec())).is_ok()
        {}
    };
    thread::Builder::new().stack_size(128 << 10).spawn(read).map(drop)
}

impl Channel {
    fn send(self, child: &mut Child, input: &[u8]) -> io::Result<PipeReader> {
        let (reader, writer) = io::pipe()?;
        let mut theirs = std::ptr::null_mut();
        // SAFETY: both handles are open for the whole call, and `theirs` can be written.
        let copied = unsafe {
            let (own, handle, target) =
                (GetCurrentProcess(), writer.as_raw_handle(), child.as_raw_handle());
            DuplicateHandle(own, handle, target, &mut theirs, 0, 0, DUPLICATE_SAME_ACCESS)
        };
        if copied == 0 {
            return Err(io::Error::last_os_error());
        }
        if let Some(mut stdin) = child.stdin.take() {
            // Writing fails if the child has died, and then its exit status is the better error.
            let _ =
                stdin.write_all(&theirs.addr().to_le_bytes()).and_then(|()| stdin.write_all(input));
        }
        Ok(reader)
    }
}

pub fn kill(child: &mut Child) {
    let _ = child.kill();
}

pub fn reap(child: &mut Child) {
    let _ = child.wait();
}

pub fn exit(status: ExitStatus) -> Exit {
    match status.code().unwrap_or_default() {
        STATUS_STACK_OVERFLOW => Exit::StackOverflow,
        code if code.cast_unsigned() >> 28 == 0xC => Exit::Crashed(status.to_string()),
        code => Exit::Code(code),
    }
}
