//! Child processes on Linux and macOS.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSEGV, SIGSYS, SIGTERM, SIGXCPU};

use super::{Exit, PipeRead, Stream};

/// This must be called before the first child is started.
pub fn prepare() {
    // If SIGCHLD is inherited as ignored, children vanish before they can be waited for, and
    // `wait-timeout` crashes.
    // SAFETY: setting a default disposition involves no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    // In a container, there may be no other process that reaps a child's children.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// The child's standard input is a socket, so it carries replies too.
pub struct Channel(pub UnixStream);

pub fn spawn(command: &mut Command, with_channel: bool) -> io::Result<(Child, Option<Channel>)> {
    let mut channel = None;
    if with_channel {
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs));
        channel = Some(Channel(ours));
    }
    // The child gets its own process group, so that it can be ended with whatever it starts.
    let child = command.process_group(0).spawn();
    // Otherwise `command` would keep the child's end of the socket open.
    command.stdin(Stdio::null());
    Ok((child?, channel))
}

/// The grader's ends of a child's channel and output streams, as long as they are open.
pub struct Pipes {
    open: Vec<(Stream, File)>,
    /// Nothing is read before this time unless a pipe closes. Most tests end sooner, so their
    /// output is read in one go and not case by case.
    quiet_until: Instant,
}

impl Pipes {
    pub fn of(child: &mut Child, input: Option<(Channel, &[u8])>) -> io::Result<Self> {
        let outputs =
            [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        Ok(Self::new(input.map(|(Channel(channel), input)| (channel, input)), outputs))
    }

    pub fn new(input: Option<(UnixStream, &[u8])>, [stdout, stderr]: [Option<OwnedFd>; 2]) -> Self {
        let channel = input.map(|(mut channel, input)| {
            // Writing fails if the child has died, and then its exit status is the better error.
            let _ = channel.write_all(input).and_then(|()| channel.shutdown(Shutdown::Write));
            channel.into()
        });
        let ends = [(Stream::Channel, channel), (Stream::Stdout, stdout), (Stream::Stderr, stderr)];
        let open = ends.into_iter().filter_map(|(stream, end)| Some((stream, File::from(end?))));
        Self { open: open.collect(), quiet_until: Instant::now() + Duration::from_millis(3) }
    }

    pub(super) fn end_quiet_time(&mut self) {
        self.quiet_until = Instant::now();
    }

    pub(super) fn read(&mut self, timeout: Duration) -> io::Result<PipeRead> {
        if self.open.is_empty() {
            return Ok(PipeRead::AllClosed);
        }
        // `poll` reports a closed pipe even if no event is asked for.
        let (wanted, timeout) = match self.quiet_until.checked_duration_since(Instant::now()) {
            Some(rest) => (0, rest.min(timeout)),
            None => (libc::POLLIN, timeout),
        };
        let Some(ready) =
            first_ready(self.open.iter().map(|(_, end)| end.as_fd()), wanted, timeout)?
        else {
            return Ok(PipeRead::Nothing);
        };
        // The pipe moves to the back, so that a flood on it doesn't starve the other pipes.
        let (stream, mut end) = self.open.remove(ready);
        let mut buffer = [0; 16 << 10];
        let read = match end.read(&mut buffer) {
            Ok(length @ 1..) => PipeRead::Data(stream, buffer[..length].to_vec()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => PipeRead::Nothing,
            _ => return Ok(PipeRead::Nothing),
        };
        self.open.push((stream, end));
        Ok(read)
    }
}

/// Waits until one of these pipes or sockets is closed or has the `events`, and returns its index.
pub fn first_ready<'a>(
    ends: impl Iterator<Item = BorrowedFd<'a>>,
    events: libc::c_short,
    timeout: Duration,
) -> io::Result<Option<usize>> {
    let mut ends: Vec<_> =
        ends.map(|end| libc::pollfd { fd: end.as_raw_fd(), events, revents: 0 }).collect();
    let millis = timeout.as_micros().div_ceil(1000) as libc::c_int;
    // SAFETY: the pointer and the length describe the same live list.
    if unsafe { libc::poll(ends.as_mut_ptr(), ends.len() as libc::nfds_t, millis) } < 0 {
        let error = io::Error::last_os_error();
        return if error.kind() == io::ErrorKind::Interrupted { Ok(None) } else { Err(error) };
    }
    Ok(ends.iter().position(|end| end.revents != 0))
}

pub fn kill(child: &mut Child) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(child.id()) {
        // SAFETY: the call takes only numbers. The group is the one that `spawn` made.
        unsafe { libc::killpg(group, SIGKILL) };
    }
    // The child may have left its group.
    let _ = child.kill();
}

#[cfg(target_os = "linux")]
pub fn cpu_time_of(pid: u32) -> Option<Duration> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: `clock` and `time` can be written.
    let is_read = unsafe {
        libc::clock_getcpuclockid(pid.cast_signed(), &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// Waits for a child that has been killed, and for the rest of its group.
pub fn reap(child: &mut Child) {
    let _ = child.wait();
    #[cfg(target_os = "linux")]
    if let Some(group) = rustix::process::Pid::from_raw(child.id().cast_signed()) {
        use rustix::io::retry_on_intr;
        use rustix::process::{WaitOptions, waitpgid};
        while retry_on_intr(|| waitpgid(group, WaitOptions::empty())).is_ok() {}
    }
}

pub fn exit(status: ExitStatus) -> Exit {
    match status.signal() {
        None => Exit::Code(status.code().unwrap_or_default()),
        // Workers catch this signal, unless a thread has no stack left to catch it on.
        Some(SIGSEGV) => Exit::StackOverflow,
        Some(SIGKILL | SIGTERM | SIGINT | SIGHUP | SIGQUIT | SIGXCPU) => {
            Exit::Killed(status.to_string())
        }
        // A worker can't report this while its signals are blocked, as when it starts a program.
        Some(SIGSYS) => Exit::Crashed("it tried something that the sandbox forbids".into()),
        Some(SIGABRT) => Exit::Crashed("abort".into()),
        Some(_) => Exit::Crashed(status.to_string()),
    }
}
