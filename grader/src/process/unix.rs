//! Child processes on Linux and macOS.

#![allow(unsafe_code)]

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};

use super::Exit;

/// Call before the first child is started.
pub fn prepare() {
    // An inherited "ignore" makes children vanish unwaited, and crashes `wait-timeout`.
    // SAFETY: setting a default disposition involves no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// The child's standard input is a socket, so it carries replies too.
pub struct Channel(UnixStream);

pub fn spawn(command: &mut Command, with_channel: bool) -> io::Result<(Child, Option<Channel>)> {
    let mut channel = None;
    if with_channel {
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs));
        channel = Some(Channel(ours));
    }
    // A group of its own, so that it can be ended with whatever it starts.
    let child = command.process_group(0).spawn();
    // The command would keep the child's end open.
    command.stdin(Stdio::null());
    Ok((child?, channel))
}

impl Channel {
    pub fn send(mut self, _child: &mut Child, input: &[u8]) -> io::Result<UnixStream> {
        // A child that has died can't be written to; how it died says more.
        let _ = self.0.write_all(input).and_then(|()| self.0.shutdown(Shutdown::Write));
        Ok(self.0)
    }
}

pub fn kill(child: &mut Child) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(child.id()) {
        // SAFETY: takes only numbers. The group is the one that `spawn` made.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
    // It may have left its group.
    let _ = child.kill();
}

pub fn exit(status: ExitStatus) -> Exit {
    match status.signal() {
        None => Exit::Code(status.code().unwrap_or_default()),
        // Workers catch this signal, unless a thread has no stack left to catch it on.
        Some(libc::SIGSEGV) => Exit::StackOverflow,
        Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP | libc::SIGQUIT) => {
            Exit::Killed(status.to_string())
        }
        // With its signals blocked, as while starting a program, a worker can't report this itself.
        Some(libc::SIGSYS) => Exit::Crashed("it tried something that the sandbox forbids".into()),
        Some(libc::SIGABRT) => Exit::Crashed("abort".into()),
        Some(_) => Exit::Crashed(status.to_string()),
    }
}
