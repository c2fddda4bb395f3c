//! Follows one test's process from its start to its end, and holds it to its limits.

use std::collections::VecDeque;
use std::time::Duration;

use super::TestRequest;
use crate::model::error::{Error, Result};
use crate::model::position::Location;
use crate::os::message::{ChildMessage, Garbled, Inbox, MessageKind};
use crate::os::process::{Event, Exit, Process, Sleep, State, Stream, Usage};
use crate::run::limits::{exceeded, is_over_memory, max_sleep};
use crate::run::output::{self, Capture, Printed};
use crate::run::panic::Panic;
use crate::run::result::Stop;
use crate::run::written;
use crate::runtime::{frame, panic_text};

/// A test may catch any number of panics, and only the latest can be why it fails.
const MAX_PANICS: usize = 16;
/// A shell and the system's loader exit with this status if they can't start a program.
const NOT_STARTED: i32 = 127;

pub struct TestRun {
    pub ending: Ending,
    /// The test that ran, or every test if the request was for a list.
    pub found: Vec<FoundTest>,
    pub printed: Printed,
    /// Whether a busy machine may have decided the ending.
    pub(super) is_suspect: bool,
    /// Whether something else on the machine kept the process stopped.
    pub(super) is_held: bool,
}

pub struct FoundTest {
    pub path: String,
    /// The file that defines the test, as the compiler names it.
    pub file: String,
    pub line: usize,
    pub is_ignored: bool,
}

pub enum Ending {
    Passed,
    /// The program has no such test.
    Absent,
    ReturnedError,
    DidNotPanic,
    /// The test had to panic with this text in its message, and panicked with another.
    OtherPanic(Panic, String),
    Panicked(Panic),
    /// The text completes a sentence that begins with "It": "made more than 10000 files".
    WroteTooMuch(String),
    Stopped(Stop),
}

struct Supervisor<'a> {
    request: &'a TestRequest<'a>,
    token: &'a str,
    process: Process,
    inbox: Inbox,
    stdout: Capture,
    stderr: Capture,
    sleep: Sleep,
    is_ready: bool,
    cpu: Duration,
    peak_memory: u64,
    found: Vec<FoundTest>,
    panics: VecDeque<Panic>,
    ending: Option<Ending>,
    /// The state in which the process stayed for too long, and whether the system reported it.
    stalled: Option<(State, bool)>,
}

pub(super) fn supervise(
    mut process: Process,
    request: &TestRequest,
    token: &str,
) -> Result<TestRun> {
    process.read_at_once();
    let capture = || Capture::new(request.limits.output.as_usize(), 0);
    let mut supervisor = Supervisor {
        request,
        token,
        process,
        inbox: Inbox::default(),
        stdout: capture(),
        stderr: capture(),
        sleep: Sleep::after(max_sleep(request.limits), Duration::ZERO),
        is_ready: false,
        cpu: Duration::ZERO,
        peak_memory: 0,
        found: Vec::new(),
        panics: VecDeque::new(),
        ending: None,
        stalled: None,
    };
    loop {
        match supervisor.process.next()? {
            Event::Ended(exit) => return supervisor.finish(exit),
            event => supervisor.observe(event)?,
        }
    }
}

impl Supervisor<'_> {
    fn observe(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Data(Stream::Stdout, bytes) => self.stdout.add(&bytes),
            Event::Data(Stream::Stderr, bytes) => self.stderr.add(&bytes),
            _ if self.ending.is_some() => {}
            Event::Data(Stream::Channel, bytes) => {
                self.inbox.add(&bytes);
                while self.ending.is_none() {
                    self.ending = match self.inbox.take() {
                        Ok(Some(message)) => self.receive(&message)?,
                        Ok(None) => break,
                        Err(Garbled) => Some(Ending::Stopped(Stop::forgery())),
                    };
                }
            }
            _ => self.ending = self.over_a_limit().or_else(|| self.asleep()),
        }
        if self.ending.is_some() || self.flooded().is_some() {
            self.process.kill();
        }
        Ok(())
    }

    fn receive(&mut self, message: &ChildMessage) -> Result<Option<Ending>> {
        self.cpu = self.cpu.max(message.cpu);
        let text = String::from_utf8_lossy(&message.payload);
        match (message.kind, &Vec::from_iter(text.split('\0'))[..]) {
            // No code of the submission has run before a test is found.
            (MessageKind::Failed, _) if self.found.is_empty() => {
                return Err(Error::Machine(format!("can't start a test's process: {text}")));
            }
            (MessageKind::Ready, _) => self.is_ready = true,
            (MessageKind::Tick, _) => {
                let peak = message.payload.first_chunk().map_or(0, |it| u64::from_le_bytes(*it));
                self.peak_memory = self.peak_memory.max(peak);
            }
            (MessageKind::NotLoaded, _) => return Ok(Some(Ending::Absent)),
            (MessageKind::Loaded, &[path, file, line, is_ignored])
                if self.found.is_empty() || self.request.test.is_empty() =>
            {
                let (line, is_ignored) = (line.parse().unwrap_or(1), is_ignored == "true");
                self.found.push(FoundTest {
                    path: path.into(),
                    file: file.into(),
                    line,
                    is_ignored,
                });
            }
            (MessageKind::Panicked, &[message, places]) => {
                let places = places.lines().filter_map(Location::parse_whole).collect();
                let panic = Panic { message: message.into(), places };
                if (self.request.is_fatal)(message) {
                    return Ok(Some(Ending::Panicked(panic)));
                }
                self.panics.truncate(MAX_PANICS);
                self.panics.push_front(panic);
            }
            (MessageKind::Returned, &[token, ending, ref rest @ ..]) if token == self.token => {
                return Ok(self.over_a_limit().or_else(|| Some(self.returned(ending, rest))));
            }
            _ => return Ok(Some(Ending::Stopped(Stop::forgery()))),
        }
        Ok(None)
    }

    fn returned(&self, ending: &str, details: &[&str]) -> Ending {
        match (ending, details) {
            // The submission may have replaced the hook that reports each panic as it happens.
            (_, [message, ..]) if (self.request.is_fatal)(message) => {
                Ending::Panicked(self.cause(message))
            }
            (frame::PASSED, _) => Ending::Passed,
            (frame::RETURNED_ERROR, _) => Ending::ReturnedError,
            (frame::DID_NOT_PANIC, _) => Ending::DidNotPanic,
            (frame::OTHER_PANIC, [message, wanted, ..]) => {
                Ending::OtherPanic(self.cause(message), wanted.to_string())
            }
            (frame::PANICKED, [message, ..]) => Ending::Panicked(self.cause(message)),
            _ => Ending::Stopped(Stop::forgery()),
        }
    }

    /// Returns the panic behind the one that ended the test, which may have been on another thread.
    fn cause(&self, message: &str) -> Panic {
        let is_secondary = panic_text::is_secondary;
        let primary =
            self.panics.iter().find(|it| is_secondary(message) && !is_secondary(&it.message));
        let known = primary.or_else(|| self.panics.iter().find(|it| it.message == message));
        known.cloned().unwrap_or(Panic { message: message.into(), places: Vec::new() })
    }

    fn over_a_limit(&mut self) -> Option<Ending> {
        let usage = self.process.family_usage();
        (self.cpu, self.peak_memory) =
            (self.cpu.max(usage.cpu), self.peak_memory.max(usage.resident));
        // Until the end, the memory may be a stack that is about to overflow, which teaches more.
        let used = Usage { cpu: self.cpu, resident: self.peak_memory };
        let stop = exceeded(used, self.request.limits, self.request.cpu_limit);
        stop.map(Ending::Stopped).or_else(|| self.request.folder.excess().map(Ending::WroteTooMuch))
    }

    fn asleep(&mut self) -> Option<Ending> {
        let state = self.process.state();
        self.stalled = Some((self.sleep.look(self.cpu, state)?, state.is_some()));
        // A thread that has panicked is the usual reason why another waits for ever.
        Some(self.panics.front().cloned().map_or(Ending::Stopped(Stop::Asleep), Ending::Panicked))
    }

    fn flooded(&self) -> Option<Stream> {
        let streams = [(&self.stdout, Stream::Stdout), (&self.stderr, Stream::Stderr)];
        streams.into_iter().find(|(capture, _)| capture.is_over_limit()).map(|(_, stream)| stream)
    }

    fn finish(mut self, exit: Exit) -> Result<TestRun> {
        let printed =
            output::divide(&self.stdout.by_case(0), &self.stderr.by_case(0), 1).swap_remove(0);
        let ending = match self.ending.take() {
            Some(ending) => ending,
            None if !self.is_ready && exit == Exit::Code(NOT_STARTED) => {
                return Err(Error::Machine(format!(
                    "a test's program can't be started: {}",
                    printed.stderr
                )));
            }
            None if exit.is_by_file_size() => Ending::WroteTooMuch(written::too_many_bytes()),
            None => Ending::Stopped(Stop::of_exit(exit, &printed.stderr)),
        };
        let is_over_memory = is_over_memory(self.peak_memory, self.request.limits);
        let ending = match (ending, self.flooded(), printed.heavy_stream) {
            // The machine's speed decides which limit a printing loop meets first.
            (_, Some(stream), _) | (Ending::Stopped(Stop::OutOfTime), _, Some(stream)) => {
                Ending::Stopped(Stop::OutputLimit(stream))
            }
            (Ending::Passed | Ending::Stopped(Stop::OutOfTime), ..) if is_over_memory => {
                Ending::Stopped(Stop::OutOfMemory)
            }
            (ending, ..) => ending,
        };
        let is_held = matches!(self.stalled, Some((State::Stopped, _)));
        let is_suspect = is_held || matches!(self.stalled, Some((_, false)));
        Ok(TestRun { ending, found: self.found, printed, is_suspect, is_held })
    }
}
