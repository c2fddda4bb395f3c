//! Runs the grader as its own child process, which is a worker, a fork server, the launcher of a
//! confined compiler, or a probe. A child is started afresh and told only its job, so it has never
//! held an expected value.

mod calls;
#[cfg(target_os = "linux")]
mod fork_server;
mod probe;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod worker;
#[cfg(not(only_calls))]
pub mod wrapper;

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use serde::{Deserialize, Serialize};

pub use calls::{Call, Calls};
pub use probe::ProbeReport;
pub use system::{confine_at_start, prepare_program};
pub use worker::{END_OF_CASE, WorkerTask};

use super::ChildResult;
use super::message::{self, ChildMessage, Inbox, MessageKind};
use super::process::{Event, Process, Stream};
use super::sandbox::{Confinement, Guards, PendingConfinement};
use crate::model::error::{Blame, Result};

/// The first argument that makes the grader's binary a child.
pub const ARGUMENT: &str = "__child";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub confinement: Option<Confinement>,
    pub task: ChildTask,
}

#[derive(Serialize, Deserialize)]
pub enum ChildTask {
    /// Makes the [`Calls`] that follow the job.
    Test(WorkerTask),
    /// Forks workers, which each get their own [`Calls`].
    #[cfg(target_os = "linux")]
    ForkServer(WorkerTask),
    /// Replaces the child with this program.
    Run {
        program: OsString,
        arguments: Vec<OsString>,
    },
    CountThreads(usize),
    /// Connects to a listener of its own on the loopback interface.
    TryLoopback,
    Probe {
        private: Vec<OsString>,
        forbidden_folder: OsString,
    },
}

/// Returns the path of the grader's own program.
pub fn program() -> Result<&'static Path> {
    static PROGRAM: OnceLock<std::io::Result<PathBuf>> = OnceLock::new();
    // The path is looked up only once, because it changes if the binary is rebuilt under `--watch`.
    PROGRAM
        .get_or_init(std::env::current_exe)
        .as_deref()
        .or_machine("can't find the grader's own program")
}

/// Returns the command that starts a child, with an empty environment.
pub fn command() -> Result<Command> {
    let mut command = without_variables(Command::new(program()?));
    command.arg(ARGUMENT);
    Ok(command)
}

pub fn without_variables(mut command: Command) -> Command {
    command.env_clear();
    if cfg!(windows) {
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    }
    command
}

impl Job {
    /// Serialises the job. `attachment` follows as raw bytes.
    pub fn input(&self, attachment: &[u8]) -> Result<Vec<u8>> {
        let mut input = serde_json::to_vec(self).or_machine("can't describe a job")?;
        input.push(b'\n');
        input.extend_from_slice(attachment);
        Ok(input)
    }

    pub fn start(&self, command: &mut Command) -> Result<Process> {
        Process::start(command, Some(&self.input(&[])?))
    }

    /// Runs a job that ends by itself, and returns the first message that it sends.
    pub fn first_message(&self) -> Result<Option<ChildMessage>> {
        let (mut process, mut inbox) = (self.start(&mut command()?)?, Inbox::default());
        loop {
            match process.next()? {
                Event::Data(Stream::Channel, bytes) => inbox.add(&bytes),
                Event::Ended(_) => return Ok(inbox.take().ok().flatten()),
                _ => {}
            }
        }
    }

    fn receive(mut source: impl Read) -> ChildResult<(Self, Vec<u8>)> {
        let mut input = Vec::with_capacity(4096);
        source.read_to_end(&mut input)?;
        let end = input.iter().position(|&byte| byte == b'\n').ok_or("there is no job")?;
        Ok((serde_json::from_slice(&input[..end])?, input.split_off(end + 1)))
    }
}

static CHANNEL: OnceLock<File> = OnceLock::new();

pub fn main() -> ! {
    if let Err(cause) = serve() {
        finish(MessageKind::Failed, cause.to_string().as_bytes());
    }
    system::exit()
}

fn serve() -> ChildResult {
    let (source, channel) = system::connect()?;
    CHANNEL.get_or_init(|| channel);
    let (job, attachment) = Job::receive(source)?;

    system::report_faults()?;
    let pending = job.confinement.as_ref().map(PendingConfinement::begin).transpose()?;
    #[cfg(target_os = "linux")]
    if let (ChildTask::ForkServer(task), Some(channel)) = (&job.task, CHANNEL.get()) {
        let pending = pending.ok_or("a fork server must be confined")?;
        return fork_server::serve(channel, pending, task);
    }
    let guards = pending.map_or(Ok(Guards::NONE), PendingConfinement::finish)?;
    match job.task {
        ChildTask::Test(task) => worker::run(&task, &attachment)?,
        #[cfg(target_os = "linux")]
        ChildTask::ForkServer(_) => return Err("a fork server needs a channel".into()),
        ChildTask::Run { program, arguments } => {
            system::become_program(Command::new(program).args(arguments))?
        }
        ChildTask::CountThreads(max) => worker::count_threads(max),
        ChildTask::TryLoopback => probe::loopback()?,
        ChildTask::Probe { private, forbidden_folder } => {
            probe::run(guards, &private, forbidden_folder.as_ref())?
        }
    }
    Ok(())
}

fn send(kind: MessageKind, payload: &[u8]) {
    static SENDING: Mutex<()> = Mutex::new(());
    let _lock = SENDING.lock();
    write(&[&message::header(kind, system::cpu_time(), payload.len())[..], payload].concat());
}

fn finish(kind: MessageKind, payload: &[u8]) -> ! {
    send(kind, payload);
    system::exit()
}

/// Writes to the channel with no lock and no allocation, so a signal handler may call it.
fn write(bytes: &[u8]) {
    // A failed write means that the grader is gone, so nothing else would end this process.
    if CHANNEL.get().is_none_or(|mut channel| channel.write_all(bytes).is_err()) {
        system::exit();
    }
}
