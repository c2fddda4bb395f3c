//! Starts a child process and watches it: its output, its use of the machine, its end.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod usage;

use std::io::{ErrorKind, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

pub use system::prepare;
pub use usage::{Sleep, Usage, free_memory};

use crate::error::{Blame, Result};
use crate::interrupt;

const TICK: Duration = Duration::from_millis(20);
/// How long to go on reading after the child has gone: a grandchild may hold a pipe open.
const LINGER: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
    /// The one on which the grader's own child processes report.
    Channel,
}

pub enum Event {
    Data(Stream, Vec<u8>),
    /// Time to look at the limits.
    Tick,
    /// Comes after all data.
    Ended(Exit),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "Windows has no signals"))]
pub enum Exit {
    Code(i32),
    StackOverflow,
    /// By a signal of the kind that comes from outside.
    Killed(String),
    Crashed(String),
}

/// Dropping it ends the process and all that it started.
pub struct Process {
    child: Child,
    data: Receiver<(Stream, Vec<u8>)>,
    next_tick: Instant,
    usage: Usage,
    ended: Option<(ExitStatus, Instant)>,
}

impl Process {
    /// With `input`, the child gets that on its standard input, and a channel to reply on.
    pub fn start(command: &mut Command, input: Option<&[u8]>) -> Result<Self> {
        let cannot_start = format!("can't start {}", command.get_program().display());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (child, channel) = system::spawn(command, input.is_some()).or_machine(&cannot_start)?;
        // Bounded, so that a flood waits for the reader and doesn't fill memory.
        let (sender, data) = mpsc::sync_channel(16);
        let mut process = Self {
            child,
            data,
            next_tick: Instant::now() + TICK,
            usage: Usage::default(),
            ended: None,
        };
        if let Some((channel, input)) = channel.zip(input) {
            let replies = channel.send(&mut process.child, input).or_machine(&cannot_start)?;
            forward(Stream::Channel, Some(replies), &sender)?;
        }
        forward(Stream::Stdout, process.child.stdout.take(), &sender)?;
        forward(Stream::Stderr, process.child.stderr.take(), &sender)?;
        Ok(process)
    }

    pub fn next(&mut self) -> Result<Event> {
        loop {
            interrupt::check()?;
            let now = Instant::now();
            if let Some((status, when)) = self.ended
                && now > when + LINGER
            {
                return Ok(Event::Ended(system::exit(status)));
            }
            if now >= self.next_tick {
                self.next_tick = now + TICK;
                self.wait(Duration::ZERO)?;
                return Ok(Event::Tick);
            }
            match (self.data.recv_timeout(self.next_tick - now), self.ended) {
                (Ok((stream, bytes)), _) => return Ok(Event::Data(stream, bytes)),
                (Err(RecvTimeoutError::Timeout), _) => {}
                (Err(RecvTimeoutError::Disconnected), Some((status, _))) => {
                    return Ok(Event::Ended(system::exit(status)));
                }
                (Err(RecvTimeoutError::Disconnected), None) => self.wait(self.next_tick - now)?,
            }
        }
    }

    /// What the kernel says, on Linux; nothing elsewhere.
    pub fn usage(&mut self) -> Usage {
        // Once the child has been waited for, its id may be another's.
        if self.ended.is_none() {
            self.usage = Usage::of(self.child.id()).unwrap_or(self.usage);
        }
        self.usage
    }

    pub fn kill(&mut self) {
        if self.ended.is_none() {
            system::kill(&mut self.child);
        }
    }

    fn wait(&mut self, most: Duration) -> Result<()> {
        if self.ended.is_none() {
            self.usage();
            if let Some(status) =
                self.child.wait_timeout(most).or_machine("can't wait for a child process")?
            {
                system::kill(&mut self.child);
                self.ended = Some((status, Instant::now()));
            }
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.wait();
    }
}

fn forward(
    stream: Stream,
    pipe: Option<impl Read + Send + 'static>,
    sender: &SyncSender<(Stream, Vec<u8>)>,
) -> Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let sender = sender.clone();
    let read = move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(length @ 1..) if sender.send((stream, buffer[..length].to_vec())).is_ok() => {}
                _ => break,
            }
        }
    };
    thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(read)
        .map(drop)
        .or_machine("can't start a thread")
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
