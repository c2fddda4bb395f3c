//! One worker process, from its start to its end, held to its limits.

use std::path::Path;
use std::time::Duration;

use super::output::{self, Capture};
use super::workers::Brood;
use super::{Run, Stop, threads};
use crate::assignment::Limits;
use crate::compile::compiler::Workshop;
use crate::compile::position_in_submission;
use crate::model::error::{Error, Result};
use crate::model::units::Bytes;
use crate::model::value::wire::{self, Refusal};
use crate::model::value::{MOST_PARTS, Value};
use crate::os::child::{self, Job, Task};
use crate::os::message::{Garbled, Inbox, Kind, Message};
use crate::os::process::{Event, Exit, LONGEST_STOP, Process, Sleep, State, Stream, Usage};
use crate::os::sandbox::{self, Confinement, Role};
use crate::runtime::abi::MOST_RESULT_BYTES;

/// Loading can be slow on systems that scan a new library first.
const LOADING: Duration = Duration::from_secs(10);
/// Added to twice the CPU limit, this is how long a test may sleep.
const SLEEPING: Duration = Duration::from_secs(2);
/// For finding where a panic came from.
const TRACING: Duration = Duration::from_secs(2);

/// A worker's own figures decide, unless the kernel's show that it lies. Those include its exit.
const CLOCK_SLACK: Duration = Duration::from_millis(100);
const MEMORY_SLACK: Bytes = Bytes::mib(64);

pub struct Call {
    /// The library's number for the function.
    pub number: usize,
    /// As they go on the wire.
    pub arguments: Vec<u8>,
}

pub struct Attempt<'a> {
    /// Where the library at `path` was made.
    pub workshop: &'a Workshop<'a>,
    pub path: &'a Path,
    pub calls: &'a [Call],
    pub limits: Limits,
    /// The limit's, or less for a trial.
    pub cpu_limit: Duration,
    /// It decides the order of hash maps, on Linux.
    pub seed: u64,
    /// Whether to place a panic by a backtrace. The library must have line tables.
    pub traces_panics: bool,
}

/// A sign that the machine, and not the submission, may have decided how a run ended.
#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    /// It used no CPU time, and the system doesn't say whether it asked for any.
    MayBeStarved,
    StayedStopped,
    ThreadRefused,
}

impl Attempt<'_> {
    /// What a busy machine might cause is tried again. Other work waits for that only where the
    /// submission can't be the cause, or else one student could hold up all the others.
    pub fn run(&self) -> Result<Run> {
        let machine = self.workshop.machine;
        let is_machines = |(run, trouble): &(Run, Option<Trouble>)| match trouble {
            Some(trouble) => *trouble != Trouble::ThreadRefused,
            None => matches!(run.stop, Some(Stop::Killed(_))),
        };
        let once = || machine.retry_alone(|| self.once(), is_machines);
        let (mut run, mut trouble) = once()?;
        if trouble == Some(Trouble::ThreadRefused) {
            // The worker's word may be forged, so the machine is asked.
            let shortage = threads::shortage(self.confinement())?;
            (run, trouble) =
                if shortage.is_some() { machine.alone(|| self.once())? } else { once()? };
            if let Some(error) = shortage.filter(|_| trouble == Some(Trouble::ThreadRefused)) {
                return Err(error);
            }
        } else if matches!(run.stop, Some(Stop::NotLoaded(_))) {
            (run, trouble) = once()?;
        }
        if trouble == Some(Trouble::StayedStopped) {
            return Err(Error::Machine(format!(
                "a test's process was stopped from outside, twice, for more than {} s",
                LONGEST_STOP.as_secs()
            )));
        }
        Ok(run)
    }

    fn once(&self) -> Result<(Run, Option<Trouble>)> {
        let (job, arguments) = self.job();
        let capture = || Capture::new(self.limits.output.as_usize(), self.calls.len());
        let mut watch = Watch {
            attempt: self,
            asks_kernel: job.confinement.is_some(),
            process: self.workshop.workers.start(
                self.workshop.machine,
                &self.brood(),
                job,
                &arguments,
            )?,
            inbox: Inbox::default(),
            stdout: capture(),
            stderr: capture(),
            sleep: Sleep::after(LOADING, Duration::ZERO),
            cpu: Duration::ZERO,
            cpu_when_ready: None,
            is_loaded: false,
            overdue_at: None,
            tracing: None,
            results: Vec::new(),
            bytes_left: MOST_RESULT_BYTES,
            parts_left: MOST_PARTS,
            stop: None,
            trouble: None,
        };
        loop {
            let event = watch.process.next()?;
            if let Event::Ended(exit) = event {
                let trouble = watch.trouble;
                return Ok((watch.conclude(exit)?, trouble));
            }
            watch.observe(event)?;
        }
    }

    fn brood(&self) -> Brood {
        Brood::new(self.path.into(), self.limits.stack.as_usize())
    }

    fn job(&self) -> (Job, Vec<u8>) {
        let call =
            |call: &Call| child::Call { instance: call.number, length: call.arguments.len() };
        let calls = self.calls.iter().map(call).collect();
        let arguments = Vec::from_iter(self.calls.iter().map(|call| &call.arguments[..])).concat();
        let test = child::Test {
            library: self.path.into(),
            calls,
            memory: self.limits.memory.as_usize(),
            stack: self.limits.stack.as_usize(),
            seed: self.seed,
            traces_panics: self.traces_panics,
        };
        (Job { confinement: self.confinement(), task: Task::Test(test) }, arguments)
    }

    fn confinement(&self) -> Option<Confinement> {
        let role = Role::Worker {
            library: self.path.into(),
            memory: self.most_resident(),
            cpu_seconds: self.cpu_limit.as_secs(),
        };
        self.workshop.machine.sandbox.confinement(self.workshop.user, role)
    }

    /// Catches memory that was got behind the allocator's back, with room for fragmentation.
    fn most_resident(&self) -> u64 {
        2 * self.limits.memory.0 + self.limits.stack.0 + MEMORY_SLACK.0
    }
}

struct Watch<'a> {
    attempt: &'a Attempt<'a>,
    process: Process,
    asks_kernel: bool,
    inbox: Inbox,
    stdout: Capture,
    stderr: Capture,
    sleep: Sleep,
    cpu: Duration,
    /// Once this is set, the submission's code may have run.
    cpu_when_ready: Option<Duration>,
    is_loaded: bool,
    /// The kernel's figure, once that is past the limit. What the worker has said by then still counts.
    overdue_at: Option<Duration>,
    /// A panic whose place is being looked for.
    tracing: Option<Stop>,
    results: Vec<Value>,
    bytes_left: usize,
    parts_left: usize,
    stop: Option<Stop>,
    trouble: Option<Trouble>,
}

impl Watch<'_> {
    fn is_decided(&self) -> bool {
        self.stop.is_some() || self.is_loaded && self.results.len() == self.attempt.calls.len()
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
                        Err(Garbled) => Some(meddling()),
                    };
                }
            }
            _ => self.look_at_limits(),
        }
        // What it wrote before this is still read.
        if self.is_decided()
            || self.overdue_at.is_some()
            || self.stdout.is_flooded()
            || self.stderr.is_flooded()
        {
            self.process.kill();
        }
        Ok(())
    }

    fn receive(&mut self, message: &Message) -> Result<Option<Stop>> {
        self.cpu = self.cpu.max(message.cpu);
        if self.cpu_when_ready.is_none() {
            match message.kind {
                Kind::Ready => self.cpu_when_ready = Some(message.cpu),
                Kind::Tick => {}
                _ => {
                    return Err(Error::Machine(format!(
                        "can't start a test's process: {}",
                        message.text()
                    )));
                }
            }
            return Ok(None);
        }
        Ok(match message.kind {
            Kind::Tick => self.over_time(self.cpu),
            Kind::Loaded if !self.is_loaded => {
                self.is_loaded = true;
                self.sleep = Sleep::after(2 * self.attempt.limits.cpu_time.0 + SLEEPING, self.cpu);
                None
            }
            Kind::NotLoaded if !self.is_loaded => {
                let path = format!("{}: ", self.attempt.path.display());
                Some(Stop::NotLoaded(message.text().replace(&path, "")))
            }
            Kind::Returned if self.is_loaded => {
                self.tracing = None;
                let is_last = self.results.len() + 1 == self.attempt.calls.len();
                let usage = if is_last { self.usage() } else { Usage::default() };
                self.over_memory(usage)
                    .or_else(|| self.over_time(self.cpu.max(usage.cpu.saturating_sub(CLOCK_SLACK))))
                    .or_else(|| self.accept(&message.payload).err())
            }
            Kind::Tracing => {
                self.tracing = Some(panic(message));
                None
            }
            Kind::ThreadRefused => {
                self.trouble = Some(Trouble::ThreadRefused);
                None
            }
            Kind::Panicked => Some(panic(message)),
            Kind::OutOfMemory => Some(Stop::OutOfMemory),
            Kind::TooLarge => Some(Stop::ResultTooLarge),
            Kind::StackOverflow => Some(Stop::StackOverflow),
            Kind::BadAccess => {
                Some(Stop::Crash("used memory that isn't its own (a segmentation fault)".into()))
            }
            Kind::Forbidden => {
                let call =
                    message.payload.first_chunk().map_or(-1, |bytes| i32::from_le_bytes(*bytes));
                Some(Stop::Crash(format!(
                    "tried to {}, which the sandbox forbids",
                    sandbox::describe_call(call)
                )))
            }
            Kind::Failed | Kind::Ready | Kind::Loaded | Kind::NotLoaded | Kind::Returned => {
                Some(meddling())
            }
        })
    }

    fn accept(&mut self, result: &[u8]) -> std::result::Result<(), Stop> {
        self.bytes_left = self.bytes_left.checked_sub(result.len()).ok_or(Stop::ResultTooLarge)?;
        self.results.push(wire::decode(result, &mut self.parts_left).map_err(|refusal| {
            match refusal {
                Refusal::TooLarge => Stop::ResultTooLarge,
                Refusal::Malformed => meddling(),
            }
        })?);
        Ok(())
    }

    fn usage(&mut self) -> Usage {
        if self.asks_kernel { self.process.usage() } else { Usage::default() }
    }

    fn look_at_limits(&mut self) {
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
        self.trouble = match (self.sleep.look(used, state)?, state) {
            (State::Stopped, _) => Some(Trouble::StayedStopped),
            (_, None) => Some(Trouble::MayBeStarved),
            _ => self.trouble,
        };
        Some(Stop::Asleep)
    }

    fn is_past_limit(&self, used: Duration) -> bool {
        let grace = if self.tracing.is_some() { TRACING } else { Duration::ZERO };
        self.cpu_when_ready.is_some_and(|start| used > start + self.attempt.cpu_limit + grace)
    }

    fn over_time(&mut self, used: Duration) -> Option<Stop> {
        self.is_past_limit(used).then(|| self.tracing.take().unwrap_or(Stop::OutOfTime))
    }

    fn over_memory(&mut self, usage: Usage) -> Option<Stop> {
        (usage.resident > self.attempt.most_resident())
            .then(|| self.tracing.take().unwrap_or(Stop::OutOfMemory))
    }

    fn conclude(mut self, exit: Exit) -> Result<Run> {
        let is_decided = self.is_decided();
        // A new nursery allows for the threads that others have started since this one began.
        if self.trouble.is_none() {
            self.attempt.workshop.workers.retire(self.attempt.brood(), self.process);
        }
        let (stdout, stderr) =
            (self.stdout.by_case(self.results.len()), self.stderr.by_case(self.results.len()));
        let floods = [
            (&self.stdout, stdout.len(), Stream::Stdout),
            (&self.stderr, stderr.len(), Stream::Stderr),
        ];
        let flood = floods
            .into_iter()
            .filter(|(capture, ..)| capture.is_flooded())
            .min_by_key(|(_, parts, _)| *parts);
        let stop = match (flood, exit) {
            // It may have gone on to later cases before it was ended.
            (Some((_, parts, stream)), _) => {
                self.results.truncate(parts.min(self.attempt.calls.len()).saturating_sub(1));
                Some(Stop::Flood(stream))
            }
            _ if self.cpu_when_ready.is_some() && is_decided => self.stop,
            _ if self.overdue_at.is_some() => self.tracing.or(Some(Stop::OutOfTime)),
            (_, Exit::Killed(how)) => Some(Stop::Killed(how)),
            (_, exit) if self.cpu_when_ready.is_none() => {
                let said = String::from_utf8_lossy(stderr[0]);
                return Err(Error::Machine(format!(
                    "a test's process ended with {exit} before it was ready {said}"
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

pub(super) fn meddling() -> Stop {
    Stop::Crash("wrote to the grader's own channel".into())
}

fn panic(message: &Message) -> Stop {
    let text = message.text();
    let (message, places) = text.split_once('\0').unwrap_or((&text, ""));
    Stop::Panic {
        message: message.to_owned(),
        position: places.lines().find_map(position_in_submission),
    }
}
