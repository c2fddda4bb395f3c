//! Follows one worker process from its start to its end, and holds it to its limits.

use std::time::Duration;

use super::limits::max_sleep;
use super::output::{self, Capture};
use super::request::RunRequest;
use super::{Run, Stop};
use crate::model::error::{Error, Result};
use crate::model::position::Location;
use crate::model::value::wire::{self, DecodeError};
use crate::model::value::{MAX_PARTS, Value};
use crate::os::message::{ChildMessage, Garbled, Inbox, MessageKind};
use crate::os::process::{Event, Exit, Process, Sleep, State, Stream, Usage};
use crate::os::sandbox;
use crate::runtime::abi::MAX_RESULT_BYTES;

/// Loading gets this long because some systems scan a new library before they load it.
const MAX_LOADING_TIME: Duration = Duration::from_secs(10);
/// A worker gets this much extra CPU time to read the backtrace of a panic.
const MAX_BACKTRACE_TIME: Duration = Duration::from_secs(2);

/// The CPU time that a worker reports is trusted unless the kernel's figure is higher by more than
/// this. The kernel's figure may include the time that the worker takes to exit.
const CLOCK_SLACK: Duration = Duration::from_millis(100);

/// A sign that the machine, and not the submission, may have decided how a run ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Suspicion {
    /// The worker used no CPU time, and may have either slept or waited for a core.
    MayBeStarved,
    StayedStopped,
    ThreadRefused,
}

/// Reads the messages and output of `process` until it ends, and kills it if it exceeds a limit.
pub(super) fn supervise(
    process: &mut Process,
    request: &RunRequest,
    is_confined: bool,
) -> Result<(Run, Option<Suspicion>)> {
    let capture = || Capture::new(request.limits.output.as_usize(), request.calls.len());
    let mut supervisor = Supervisor {
        request,
        process,
        // Unconfined on Linux, a worker is left to its own reports, as where a system gives no figures.
        reads_kernel_usage: is_confined || !cfg!(target_os = "linux"),
        inbox: Inbox::default(),
        stdout: capture(),
        stderr: capture(),
        sleep: Sleep::after(MAX_LOADING_TIME, Duration::ZERO),
        cpu: Duration::ZERO,
        cpu_when_ready: None,
        is_loaded: false,
        overdue_at: None,
        pending_panic: None,
        results: Vec::new(),
        bytes_left: MAX_RESULT_BYTES,
        parts_left: MAX_PARTS,
        stop: None,
        suspicion: None,
    };
    loop {
        let event = supervisor.process.next()?;
        if let Event::Ended(exit) = event {
            let suspicion = supervisor.suspicion;
            return Ok((supervisor.finish(exit)?, suspicion));
        }
        supervisor.observe(event)?;
    }
}

struct Supervisor<'a> {
    request: &'a RunRequest<'a>,
    process: &'a mut Process,
    reads_kernel_usage: bool,
    inbox: Inbox,
    stdout: Capture,
    stderr: Capture,
    sleep: Sleep,
    cpu: Duration,
    /// This is set when the worker reports ready, after which the submission's code may run.
    cpu_when_ready: Option<Duration>,
    is_loaded: bool,
    /// This is the CPU time at which the worker was seen to be past its limit. Messages that it had
    /// already sent still count.
    overdue_at: Option<Duration>,
    /// The worker is still reading this panic's backtrace. If it meets a limit meanwhile, the panic
    /// is reported and not the limit.
    pending_panic: Option<Stop>,
    results: Vec<Value>,
    bytes_left: usize,
    parts_left: usize,
    stop: Option<Stop>,
    suspicion: Option<Suspicion>,
}

impl Supervisor<'_> {
    fn is_decided(&self) -> bool {
        self.stop.is_some() || self.is_loaded && self.results.len() == self.request.calls.len()
    }

    fn observe(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Data(Stream::Stdout, bytes) => self.stdout.add(&bytes),
            Event::Data(Stream::Stderr, bytes) => self.stderr.add(&bytes),
            _ if self.is_decided() => {}
            Event::Data(Stream::Channel, bytes) => {
                self.inbox.add(&bytes);
                while !self.is_decided() {
                    self.stop = match self.inbox.take() {
                        Ok(Some(message)) => self.receive(&message)?,
                        Ok(None) => break,
                        Err(Garbled) => Some(Stop::forgery()),
                    };
                }
            }
            _ => self.check_limits(),
        }
        // Whatever the worker wrote before it is killed is still read.
        if self.is_decided()
            || self.overdue_at.is_some()
            || self.stdout.is_over_limit()
            || self.stderr.is_over_limit()
        {
            self.process.kill();
        }
        Ok(())
    }

    fn receive(&mut self, message: &ChildMessage) -> Result<Option<Stop>> {
        self.cpu = self.cpu.max(message.cpu);
        if self.cpu_when_ready.is_none() {
            match message.kind {
                MessageKind::Ready => self.cpu_when_ready = Some(message.cpu),
                MessageKind::Tick => {}
                _ => {
                    let why = message.text();
                    return Err(Error::Machine(format!("can't start a test's process: {why}")));
                }
            }
            return Ok(None);
        }
        Ok(match message.kind {
            MessageKind::Tick => self.over_time(self.cpu),
            MessageKind::Loaded if !self.is_loaded => {
                self.is_loaded = true;
                self.sleep = Sleep::after(max_sleep(self.request.limits), self.cpu);
                None
            }
            MessageKind::NotLoaded if !self.is_loaded => {
                let path = format!("{}: ", self.request.library.display());
                Some(Stop::NotLoaded(message.text().replace(&path, "")))
            }
            MessageKind::Returned if self.is_loaded => {
                self.pending_panic = None;
                let is_last = self.results.len() + 1 == self.request.calls.len();
                let usage = if is_last { self.usage() } else { Usage::default() };
                self.over_memory(usage)
                    .or_else(|| self.over_time(self.cpu.max(usage.cpu.saturating_sub(CLOCK_SLACK))))
                    .or_else(|| self.accept(&message.payload).err())
            }
            MessageKind::Tracing => {
                self.pending_panic = Some(parse_panic(message));
                None
            }
            MessageKind::ThreadRefused => {
                self.suspicion = Some(Suspicion::ThreadRefused);
                None
            }
            MessageKind::Panicked => Some(parse_panic(message)),
            MessageKind::OutOfMemory => Some(Stop::OutOfMemory),
            MessageKind::TooLarge => Some(Stop::ResultTooLarge),
            MessageKind::StackOverflow => Some(Stop::StackOverflow),
            MessageKind::BadAccess => Some(Stop::bad_access()),
            MessageKind::Forbidden => {
                let call =
                    message.payload.first_chunk().map_or(-1, |bytes| i32::from_le_bytes(*bytes));
                let action = sandbox::describe_call(call);
                Some(Stop::Crash(format!("tried to {action}, which the sandbox forbids")))
            }
            MessageKind::Failed
            | MessageKind::Ready
            | MessageKind::Loaded
            | MessageKind::NotLoaded
            | MessageKind::Returned => Some(Stop::forgery()),
        })
    }

    fn accept(&mut self, result: &[u8]) -> std::result::Result<(), Stop> {
        self.bytes_left = self.bytes_left.checked_sub(result.len()).ok_or(Stop::ResultTooLarge)?;
        let value =
            wire::decode(result, &mut self.parts_left).map_err(|refusal| match refusal {
                DecodeError::TooLarge => Stop::ResultTooLarge,
                DecodeError::Malformed => Stop::forgery(),
            })?;
        self.results.push(value);
        Ok(())
    }

    fn usage(&mut self) -> Usage {
        if self.reads_kernel_usage { self.process.usage() } else { Usage::default() }
    }

    fn check_limits(&mut self) {
        let usage = self.usage();
        let used = self.cpu.max(usage.cpu);
        if self.is_past_limit(used) {
            self.overdue_at = Some(used);
        } else {
            self.stop = self.over_memory(usage).or_else(|| self.asleep(used));
        }
    }

    fn asleep(&mut self, used: Duration) -> Option<Stop> {
        let state = self.process.state();
        self.suspicion = match (self.sleep.look(used, state)?, state) {
            (State::Stopped, _) => Some(Suspicion::StayedStopped),
            (_, None) => Some(Suspicion::MayBeStarved),
            _ => self.suspicion,
        };
        Some(Stop::Asleep)
    }

    fn is_past_limit(&self, used: Duration) -> bool {
        let grace = if self.pending_panic.is_some() { MAX_BACKTRACE_TIME } else { Duration::ZERO };
        self.cpu_when_ready.is_some_and(|start| used > start + self.request.cpu_limit + grace)
    }

    fn over_time(&mut self, used: Duration) -> Option<Stop> {
        self.is_past_limit(used).then(|| self.pending_panic.take().unwrap_or(Stop::OutOfTime))
    }

    fn over_memory(&mut self, usage: Usage) -> Option<Stop> {
        (usage.resident > self.request.max_resident())
            .then(|| self.pending_panic.take().unwrap_or(Stop::OutOfMemory))
    }

    fn finish(mut self, exit: Exit) -> Result<Run> {
        let is_decided = self.is_decided();
        let (stdout, stderr) =
            (self.stdout.by_case(self.results.len()), self.stderr.by_case(self.results.len()));
        let floods = [
            (&self.stdout, stdout.len(), Stream::Stdout),
            (&self.stderr, stderr.len(), Stream::Stderr),
        ];
        let flood = floods
            .into_iter()
            .filter(|(capture, ..)| capture.is_over_limit())
            .min_by_key(|(_, parts, _)| *parts);
        let stop = match (flood, exit) {
            // The worker may have run later cases before it was killed. Their results are dropped.
            (Some((_, parts, stream)), _) => {
                self.results.truncate(parts.min(self.request.calls.len()).saturating_sub(1));
                Some(Stop::OutputLimit(stream))
            }
            _ if self.cpu_when_ready.is_some() && is_decided => self.stop,
            _ if self.overdue_at.is_some() => self.pending_panic.or(Some(Stop::OutOfTime)),
            (_, Exit::Killed(how)) => Some(Stop::Killed(how)),
            (_, exit) if self.cpu_when_ready.is_none() => {
                let printed = String::from_utf8_lossy(stderr[0]);
                return Err(Error::Machine(format!(
                    "a test's process ended with {exit} before it was ready {printed}"
                )));
            }
            (_, Exit::StackOverflow) => Some(Stop::StackOverflow),
            (_, Exit::Code(code)) => {
                Some(Stop::Crash(format!("ended the program with exit({code})")))
            }
            (_, Exit::Crashed(how)) => Some(Stop::Crash(format!("ended the program ({how})"))),
        };
        let printed =
            output::divide(&stdout, &stderr, self.results.len() + usize::from(stop.is_some()));
        let cpu = self
            .overdue_at
            .unwrap_or(self.cpu)
            .saturating_sub(self.cpu_when_ready.unwrap_or_default());
        Ok(Run { results: self.results, stop, printed, cpu })
    }
}

fn parse_panic(message: &ChildMessage) -> Stop {
    let text = message.text();
    let (message, places) = text.split_once('\0').unwrap_or((&text, ""));
    Stop::Panic { message: message.to_owned(), location: places.lines().find_map(Location::parse) }
}
