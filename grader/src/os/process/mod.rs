//! Starts a child process, and watches its output, its use of the machine and its exit.

#[cfg(target_os = "linux")]
mod family;
#[cfg(target_os = "linux")]
pub mod fork_server;
pub mod grants;
#[cfg(windows)]
mod job_object;
#[cfg(target_os = "macos")]
mod macos;
mod sleep;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(target_os = "linux")]
mod totals;
mod usage;

use std::io;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

pub use sleep::{MAX_STOP_TIME, Sleep, State};
pub use system::prepare;
pub use usage::Usage;

use self::system::Pipes;
use super::interrupt;
use crate::model::error::{Blame, Result};

const TICK: Duration = Duration::from_millis(20);
/// Reading stops this many ticks after the child has ended, because a grandchild may hold a pipe
/// open. A duration could run out while the grader is stopped, and lose the child's last output.
const MAX_TICKS_AFTER_END: u32 = 150;
/// A child that wrote this much since the last poll may only be waiting for the grader to read on.
const BUSY_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub enum Stream {
    Stdout,
    Stderr,
    /// The stream on which the grader's own child processes send their messages.
    Channel,
}

pub enum Event {
    Data(Stream, Vec<u8>),
    /// It is time to check the limits.
    Tick,
    /// This event comes after all data.
    Ended(Exit),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "Windows has no signals"))]
pub enum Exit {
    Code(i32),
    StackOverflow,
    /// The process was ended by a kind of signal that comes from outside it.
    Killed(String),
    Crashed(String),
}

/// A child process. Dropping this ends the process and everything that it started.
pub struct Process {
    handle: Handle,
    pipes: Pipes,
    next_tick: Instant,
    usage: Usage,
    /// Whether `usage` is to have the totals of the whole run, once the process has ended.
    wants_totals: bool,
    bytes_since_poll: usize,
    ended: Option<Exit>,
    ticks_since_end: u32,
}

enum Handle {
    Spawned(SpawnedChild),
    #[cfg(target_os = "linux")]
    Forked(fork_server::ForkedWorker),
}

struct SpawnedChild {
    child: Child,
    is_reaped: bool,
    #[cfg(windows)]
    job: job_object::JobObject,
}

enum PipeRead {
    Data(Stream, Vec<u8>),
    Nothing,
    AllClosed,
}

impl Process {
    /// Starts `command`. If there is `input`, the child gets it on its standard input, and gets a
    /// channel to reply on.
    pub fn start(command: &mut Command, input: Option<&[u8]>) -> Result<Self> {
        Self::spawn(command.stdin(Stdio::null()), input)
    }

    /// Starts a program that reports nothing itself, with this standard input.
    pub fn start_program(command: &mut Command, stdin: Stdio) -> Result<Self> {
        let mut process = Self::spawn(command.stdin(stdin), None)?;
        process.read_at_once();
        process.wants_totals = true;
        Ok(process)
    }

    fn spawn(command: &mut Command, input: Option<&[u8]>) -> Result<Self> {
        let cannot_start = format!("can't start {}", command.get_program().display());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(windows)]
        let job = job_object::JobObject::new().or_machine(&cannot_start)?;
        let (child, channel) = system::spawn(command, input.is_some()).or_machine(&cannot_start)?;
        #[cfg(windows)]
        job.add(&child);
        let mut spawned = SpawnedChild {
            child,
            is_reaped: false,
            #[cfg(windows)]
            job,
        };
        let pipes = Pipes::of(&mut spawned.child, channel.zip(input)).or_machine(&cannot_start)?;
        Ok(Self::new(Handle::Spawned(spawned), pipes))
    }

    fn new(handle: Handle, pipes: Pipes) -> Self {
        Self {
            handle,
            pipes,
            next_tick: Instant::now() + TICK,
            usage: Usage::default(),
            wants_totals: false,
            bytes_since_poll: 0,
            ended: None,
            ticks_since_end: 0,
        }
    }

    /// Reads from the start. That suits a child that sends little and then waits to be ended.
    pub fn read_at_once(&mut self) {
        #[cfg(unix)]
        self.pipes.end_quiet_time();
    }

    pub fn next(&mut self) -> Result<Event> {
        loop {
            interrupt::check()?;
            let now = Instant::now();
            if let Some(exit) =
                self.ended.as_ref().filter(|_| self.ticks_since_end > MAX_TICKS_AFTER_END)
            {
                return Ok(Event::Ended(exit.clone()));
            }
            if now >= self.next_tick {
                self.next_tick = now + TICK;
                self.ticks_since_end += u32::from(self.ended.is_some());
                self.wait(Duration::ZERO)?;
                return Ok(Event::Tick);
            }
            let read = self.pipes.read(self.next_tick - now);
            match (read.or_machine("can't read from a child process")?, &self.ended) {
                (PipeRead::Data(stream, bytes), _) => {
                    self.bytes_since_poll += bytes.len();
                    return Ok(Event::Data(stream, bytes));
                }
                (PipeRead::Nothing, _) => {}
                (PipeRead::AllClosed, Some(exit)) => return Ok(Event::Ended(exit.clone())),
                (PipeRead::AllClosed, None) => self.wait(self.next_tick - now)?,
            }
        }
    }

    /// Returns the usage that the system reports, or that it last reported.
    pub fn usage(&mut self) -> Usage {
        let now = match &self.handle {
            Handle::Spawned(spawned) => spawned.usage(),
            #[cfg(target_os = "linux")]
            Handle::Forked(forked) => forked.id().and_then(Usage::of),
        };
        self.usage = now.unwrap_or(self.usage);
        self.usage
    }

    /// Like [`Self::usage`], but on Linux this counts the programs that the process has started too.
    /// Other systems always count their CPU time, and never their memory.
    pub fn family_usage(&mut self) -> Usage {
        #[cfg(target_os = "linux")]
        return self.id().and_then(family::usage).unwrap_or_default();
        #[cfg(not(target_os = "linux"))]
        self.usage()
    }

    /// Returns what the process is doing now, or `None` if the system doesn't report that.
    pub fn state(&mut self) -> Option<State> {
        let is_busy = std::mem::take(&mut self.bytes_since_poll) >= BUSY_BYTES;
        // A process that has ended isn't asleep, though its output may still be unread.
        match self.id().filter(|_| !is_busy) {
            Some(id) => State::of(id),
            None => Some(State::Runnable),
        }
    }

    /// Returns `None` once the child has been reaped, because its id may then be reused.
    fn id(&self) -> Option<u32> {
        match &self.handle {
            Handle::Spawned(spawned) => Some(spawned.child.id()).filter(|_| !spawned.is_reaped),
            #[cfg(target_os = "linux")]
            Handle::Forked(forked) => forked.id(),
        }
    }

    pub fn kill(&mut self) {
        match &mut self.handle {
            Handle::Spawned(spawned) => spawned.kill(),
            #[cfg(target_os = "linux")]
            Handle::Forked(forked) => forked.kill(),
        }
    }

    fn wait(&mut self, timeout: Duration) -> Result<()> {
        if self.ended.is_none() {
            self.ended = self.exit(timeout).or_machine("can't wait for a child process")?;
        }
        Ok(())
    }

    fn exit(&mut self, timeout: Duration) -> io::Result<Option<Exit>> {
        match &mut self.handle {
            Handle::Spawned(spawned) => {
                #[cfg(target_os = "linux")]
                if self.wants_totals
                    && let Ok(totals) = totals::at_end(spawned.child.id(), timeout)
                {
                    let Some(totals) = totals else { return Ok(None) };
                    self.usage = totals;
                    return spawned.wait(timeout);
                }
                self.usage = spawned.usage().unwrap_or(self.usage);
                spawned.wait(timeout)
            }
            #[cfg(target_os = "linux")]
            Handle::Forked(forked) => forked.wait(timeout),
        }
    }
}

impl SpawnedChild {
    fn usage(&self) -> Option<Usage> {
        #[cfg(windows)]
        return Some(self.job.usage(&self.child));
        #[cfg(not(windows))]
        Usage::of(self.child.id()).filter(|_| !self.is_reaped)
    }

    fn kill(&mut self) {
        if !self.is_reaped {
            #[cfg(windows)]
            self.job.kill();
            system::kill(&mut self.child);
        }
    }

    fn wait(&mut self, timeout: Duration) -> io::Result<Option<Exit>> {
        let Some(status) = self.child.wait_timeout(timeout)? else { return Ok(None) };
        // This ends any processes that the child has started.
        self.kill();
        self.is_reaped = true;
        Ok(Some(system::exit(status)))
    }
}

impl Drop for SpawnedChild {
    fn drop(&mut self) {
        self.kill();
        system::reap(&mut self.child);
    }
}

impl Exit {
    /// Whether the kernel ended the process for writing too large a file.
    pub fn is_by_file_size(&self) -> bool {
        matches!(self, Self::Crashed(how) if how.contains("SIGXFSZ"))
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::StackOverflow => f.write_str("a stack overflow"),
            Self::Killed(how) | Self::Crashed(how) => f.write_str(how),
        }
    }
}
