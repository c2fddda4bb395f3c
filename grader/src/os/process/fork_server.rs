//! The grader's side of a fork server, which is a child that forks workers one at a time. A fork
//! costs a fraction of a new program. `child/fork_server.rs` is the other side.

use std::io::{self, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::{Pid, Signal, kill_process};

use super::system::{self, Channel, Pipes, first_ready};
use super::{Exit, Handle, Process, SpawnedChild, TICK};
use crate::model::error::{Blame, Error, Result};
use crate::os::interrupt;
use crate::os::message::Inbox;

/// A worker has three descriptors: its channel, its standard output and its standard error.
pub const WORKER_FDS: usize = 3;
const MAX_FORK_WAIT: Duration = Duration::from_secs(60);

/// The grader's handle on a fork server. The server dies with the thread that started it.
pub struct ForkServer {
    _process: SpawnedChild,
    /// For each worker in turn, this carries its id and descriptors, and later its wait status.
    channel: UnixStream,
}

pub(super) struct ForkedWorker {
    fork_server: ForkServer,
    /// This is `None` once the worker has ended. Until then it is unreaped, so its id isn't reused.
    id: Option<Pid>,
}

impl ForkServer {
    pub fn start(command: &mut Command, input: &[u8]) -> Result<Self> {
        const FAILURE: &str = "can't start a test's process";
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (child, channel) = system::spawn(command, true).or_machine(FAILURE)?;
        let process = SpawnedChild { child, is_reaped: false };
        let Channel(mut channel) = channel.ok_or("it has no channel").or_machine(FAILURE)?;
        let _ = channel.write_all(input).and_then(|()| channel.shutdown(Shutdown::Write));
        Ok(Self { _process: process, channel })
    }

    /// Gives `input` to the next worker. Returns `None` if the fork server has died.
    pub fn fork(mut self, input: &[u8]) -> Result<Option<Process>> {
        const FAILURE: &str = "can't hear from a test's process";
        let start = Instant::now();
        while !self.is_readable(TICK).or_machine(FAILURE)? {
            interrupt::check()?;
            if start.elapsed() > MAX_FORK_WAIT {
                return Ok(None);
            }
        }
        let mut id = [0; 4];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(WORKER_FDS))];
        let mut passed = RecvAncillaryBuffer::new(&mut space);
        let buffers = &mut [IoSliceMut::new(&mut id)];
        let received = recvmsg(&self.channel, buffers, &mut passed, RecvFlags::CMSG_CLOEXEC);
        let length = received.map_or(0, |it| it.bytes);
        let fds = passed.drain().flat_map(|message| match message {
            RecvAncillaryMessage::ScmRights(fds) => fds.collect(),
            _ => Vec::new(),
        });
        let Ok([channel, stdout, stderr]) = <[OwnedFd; WORKER_FDS]>::try_from(Vec::from_iter(fds))
        else {
            return self.reported_failure(&id[..length]).map_or(Ok(None), Err);
        };
        let pipes = Pipes::new(Some((channel.into(), input)), [Some(stdout), Some(stderr)]);
        let forked =
            ForkedWorker { fork_server: self, id: Pid::from_raw(i32::from_le_bytes(id).max(0)) };
        Ok(Some(Process::new(Handle::Forked(forked), pipes)))
    }

    fn is_readable(&self, timeout: Duration) -> io::Result<bool> {
        Ok(first_ready([self.channel.as_fd()].into_iter(), libc::POLLIN, timeout)?.is_some())
    }

    /// Reads the reason that the fork server sends, like any child, when it can't do its job.
    fn reported_failure(&mut self, start: &[u8]) -> Option<Error> {
        let (mut bytes, mut inbox) = (start.to_vec(), Inbox::default());
        self.channel.set_read_timeout(Some(Duration::from_secs(1))).ok()?;
        let _ = self.channel.read_to_end(&mut bytes);
        inbox.add(&bytes);
        let reason = inbox.take().ok()??.text();
        Some(Error::Machine(format!("can't start a test's process: {reason}")))
    }
}

impl ForkedWorker {
    pub fn id(&self) -> Option<u32> {
        Some(self.id?.as_raw_pid().cast_unsigned())
    }

    /// Kills only the worker, since a confined worker can't have started another process.
    pub fn kill(&self) {
        let _ = self.id.map(|id| kill_process(id, Signal::KILL));
    }

    pub fn wait(&mut self, timeout: Duration) -> io::Result<Option<Exit>> {
        if !self.fork_server.is_readable(timeout)? {
            return Ok(None);
        }
        self.id = None;
        let mut status = [0; 4];
        let read = self.fork_server.channel.read_exact(&mut status);
        // If no status comes, the fork server has died, and that kills its worker.
        let status = read.map_or(libc::SIGKILL, |()| i32::from_le_bytes(status));
        Ok(Some(system::exit(ExitStatus::from_raw(status))))
    }
}

impl Process {
    /// Returns this worker's fork server, if the worker has ended and so the server is free again.
    pub fn into_fork_server(self) -> Option<ForkServer> {
        match self.handle {
            Handle::Forked(forked) if forked.id.is_none() => Some(forked.fork_server),
            _ => None,
        }
    }
}
