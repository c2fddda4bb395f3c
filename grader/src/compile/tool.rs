//! Runs one program of the toolchain in a build folder, confined and under limits.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt, fs};

use super::dir::BuildDir;
use crate::assignment::CompilerLimits;
use crate::model::error::{Error, Result};
use crate::model::units::{Bytes, Time};
use crate::os::child::{self, ChildTask, Job};
use crate::os::machine::Machine;
use crate::os::message::Inbox;
use crate::os::process::{Event, Exit, Process, Sleep, Stream};
use crate::os::sandbox::{Archive, Role};

const MAX_MESSAGES: Bytes = Bytes::mib(8);
const MAX_FILE: Bytes = Bytes::mib(128);
/// The IR has a higher size limit than other files, as each byte of a constant takes three there.
const MAX_IR: Bytes = Bytes::mib(512);

pub struct Tool<'a> {
    pub machine: &'a Machine,
    pub program: &'a Path,
    pub limits: CompilerLimits,
    pub privilege: Privilege,
}

/// A special permission for one run of a tool.
#[derive(Clone, Copy, PartialEq)]
pub enum Privilege {
    None,
    UnstableFlags,
    /// The tool makes an archive of trusted code. Landlock's first version can't allow that, so on
    /// such a kernel the tool runs without Landlock.
    Archiving,
    ArchivingSubmission,
}

/// How a run differs from one that works at the top of its build folder, and needs nothing else.
#[derive(Default)]
pub struct Surroundings {
    /// The tool works in this folder, and writes its files to `output`. Both are in the build folder.
    pub folder: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// The tool may read this folder too.
    pub readable: Option<PathBuf>,
    pub variables: BTreeMap<String, String>,
}

pub enum ToolResult {
    Exited { exit: Exit, output: String, cpu: Duration },
    OverLimit(Limit),
}

/// A limit that a tool ran into. It is shown after words such as "compiling it".
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Time(Time),
    Memory(Bytes),
    Messages,
    FileSize(Bytes),
    /// The tool slept for too long.
    Stalled,
    Stack,
}

impl Tool<'_> {
    pub fn run(&self, dir: &BuildDir, arguments: &[String]) -> Result<ToolResult> {
        // A student might ask `env!` for these, since cargo sets them.
        let variables = [
            ("CARGO_PKG_NAME", "student-template"),
            ("CARGO_PKG_VERSION", "0.1.0"),
            ("CARGO_CRATE_NAME", "student_template"),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        self.run_in(dir, arguments, &Surroundings { variables, ..Surroundings::default() })
    }

    pub fn run_in(
        &self,
        dir: &BuildDir,
        arguments: &[String],
        surroundings: &Surroundings,
    ) -> Result<ToolResult> {
        let output = surroundings.output.as_deref().unwrap_or(dir.top());
        self.watch(output, self.start(dir, arguments, surroundings)?)
    }

    fn start(
        &self,
        dir: &BuildDir,
        arguments: &[String],
        surroundings: &Surroundings,
    ) -> Result<Process> {
        let (toolchain, folder) = (&self.machine.toolchain, dir.top());
        let mut readable = toolchain.folders();
        readable.extend(surroundings.readable.clone().map(OsString::from));
        let role = Role::Compiler {
            readable,
            folder: folder.into(),
            memory: self.limits.memory.0,
            cpu_seconds: self.limits.cpu_time.0.as_secs(),
            archive: match self.privilege {
                Privilege::Archiving => Archive::OfTrustedCode,
                Privilege::ArchivingSubmission => Archive::OfSubmission,
                Privilege::None | Privilege::UnstableFlags => Archive::None,
            },
        };
        let confinement = self.machine.sandbox.confinement(dir.user, role);
        let mut command =
            if confinement.is_some() { child::command()? } else { unconfined(self.program) };
        command.current_dir(surroundings.folder.as_deref().unwrap_or(folder));
        command
            .envs(
                ["TMPDIR", "TMP", "TEMP"]
                    .map(|name| (name, surroundings.output.as_deref().unwrap_or(folder))),
            )
            .env("LC_ALL", "C")
            .env("RUSTC_ICE", "0");
        let is_unstable = self.privilege == Privilege::UnstableFlags;
        command
            .env("RUSTC_BOOTSTRAP", if is_unstable { "1" } else { "-1" })
            .envs(&surroundings.variables);
        let arguments: Vec<OsString> = arguments.iter().map(OsString::from).collect();
        if confinement.is_none() {
            return Process::start(command.args(arguments), None);
        }
        let task = ChildTask::Run { program: self.program.into(), arguments };
        Job { confinement, task }.start(command.env("PATH", toolchain.confined_path()))
    }

    fn watch(&self, output: &Path, mut process: Process) -> Result<ToolResult> {
        let CompilerLimits { cpu_time, memory } = self.limits;
        // Where the system doesn't report CPU time, this wall-clock limit is the only one.
        let mut sleep = Sleep::after(cpu_time.0 + Duration::from_secs(10), Duration::ZERO);
        let (mut messages, mut inbox) = (Vec::new(), Inbox::default());
        let exit = loop {
            let over = match process.next()? {
                Event::Ended(exit) => break exit,
                Event::Data(Stream::Channel, bytes) => {
                    inbox.add(&bytes);
                    None
                }
                Event::Data(_, bytes) => {
                    messages.extend(bytes);
                    let is_flood = messages.len() > MAX_MESSAGES.as_usize();
                    is_flood
                        .then_some(Limit::Messages)
                        .or(has_overflowed(&messages).then_some(Limit::Stack))
                }
                Event::Tick => match process.usage() {
                    usage if usage.cpu > cpu_time.0 => Some(Limit::Time(cpu_time)),
                    usage if usage.resident > memory.0 => Some(Limit::Memory(memory)),
                    usage if sleep.look(usage.cpu, process.state()).is_some() => {
                        Some(Limit::Stalled)
                    }
                    _ => oversized(output),
                },
            };
            if let Some(over) = over {
                return Ok(ToolResult::OverLimit(over));
            }
        };
        if let Ok(Some(failure)) = inbox.take() {
            return Err(Error::Machine(format!("can't start the compiler: {}", failure.text())));
        }
        if let Some(over) = oversized(output) {
            return Ok(ToolResult::OverLimit(over));
        }
        let output = String::from_utf8_lossy(&messages).into_owned();
        Ok(ToolResult::Exited { exit, output, cpu: process.usage().cpu })
    }
}

/// Whether `std` has just said that a thread ran out of stack. How the process then ends differs
/// between systems. Wine ends only that thread, so that the main thread may be the one to complain.
fn has_overflowed(messages: &[u8]) -> bool {
    let latest = String::from_utf8_lossy(&messages[messages.len().saturating_sub(4096)..]);
    latest.lines().any(|line| {
        line.starts_with("thread '") && line.ends_with("has overflowed its stack")
            || cfg!(windows) && line == "threads should not terminate unexpectedly"
    })
}

fn oversized(output: &Path) -> Option<Limit> {
    fs::read_dir(output).ok()?.flatten().find_map(|file| {
        let is_ir = file.path().extension().is_some_and(|ending| ending == "ll");
        let limit = if is_ir { MAX_IR } else { MAX_FILE };
        (file.metadata().ok()?.len() > limit.0).then_some(Limit::FileSize(limit))
    })
}

/// Makes a command with only the variables that linkers need, since a submission can use `env!`.
fn unconfined(program: &Path) -> Command {
    const KEPT: [&str; 6] =
        ["PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR", "NIX_"];
    let mut command = Command::new(program);
    // Windows finds its linker through too many variables to list.
    if cfg!(unix) {
        let is_kept = |name: &OsString| {
            KEPT.iter().any(|kept| name.as_encoded_bytes().starts_with(kept.as_bytes()))
        };
        command.env_clear().envs(env::vars_os().filter(|(name, _)| is_kept(name)));
    }
    command
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Time(time) => write!(f, "took more than {time}"),
            Self::Memory(memory) => write!(f, "took more than {memory} of memory"),
            Self::Messages => write!(f, "gave more than {MAX_MESSAGES} of messages"),
            Self::FileSize(size) => write!(f, "made a file of more than {size}"),
            Self::Stalled => f.write_str("didn't finish"),
            Self::Stack => f.write_str(
                "overflowed the compiler's stack: an expression or a type nests too deep",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_of_std_itself_show_an_overflow() {
        let words = "thread 'rustc' (41) has overflowed its stack";
        assert!(has_overflowed(format!("{}\n{words}\r\n", "x".repeat(9000)).as_bytes()));
        assert!(!has_overflowed(format!("{{\"message\":\"{words}\"}}\n").as_bytes()));
    }
}
