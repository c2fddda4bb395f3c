//! Runs a program once as a shell would, confined and under limits, in a folder of its own.

mod case_folder;
mod supervisor;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

pub use case_folder::NoFile;
pub use supervisor::Ending;

use self::case_folder::CaseFolder;
use super::result::Stop;
use super::{threads, written};
use crate::model::error::{Error, Result};
use crate::model::test::Limits;
use crate::model::tree::Tree;
use crate::os::child;
use crate::os::machine::Machine;
use crate::os::process::Process;
use crate::os::sandbox::{Confinement, Network, Role, User};

#[derive(Clone, Copy)]
pub struct ProgramRequest<'a> {
    pub program: &'a Path,
    /// The program may read and start whatever is in this folder, which has `program` too.
    pub programs: &'a Path,
    pub args: &'a [String],
    pub stdin: &'a [u8],
    pub files: &'a Tree,
    /// The names of the files to read when the program has ended.
    pub wanted_files: &'a [&'a str],
    pub user: User,
    pub limits: Limits,
    /// This is what is left of the test's CPU time.
    pub cpu_limit: Duration,
    pub network: Network,
    /// Whether the program has `unsafe` code. Without any, only a stack overflow can make it fault.
    pub may_fault: bool,
    pub traces_panics: bool,
}

pub struct ProgramRun {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub files: BTreeMap<String, std::result::Result<Vec<u8>, NoFile>>,
    pub cpu: Duration,
}

/// Runs `request`, and runs it again if the machine may have spoiled the result.
pub fn run(machine: &Machine, request: &ProgramRequest) -> Result<ProgramRun> {
    let is_suspect =
        |run: &ProgramRun| matches!(run.ending, Ending::Held | Ending::Stopped(Stop::Killed(_)));
    let run = machine.retry_alone(|| run_once(machine, request), is_suspect)?;
    if matches!(run.ending, Ending::Held) {
        return Err(Error::Machine("a program's process was stopped from outside, twice".into()));
    }
    let was_refused = |run: &ProgramRun| run.stderr.contains(threads::REFUSAL);
    let confinement = || confinement(machine, request, request.programs);
    threads::retry_if_refused(machine, run, was_refused, confinement, || run_once(machine, request))
}

fn run_once(machine: &Machine, request: &ProgramRequest) -> Result<ProgramRun> {
    let folder = CaseFolder::new(machine, request)?;
    let mut command = child::without_variables(Command::new(request.program));
    command
        .args(request.args)
        .current_dir(folder.work())
        .envs(["TMPDIR", "TMP", "TEMP", "HOME"].map(|name| (name, folder.top())))
        .envs(request.traces_panics.then_some(("RUST_BACKTRACE", "1")));
    let name = request.program.file_stem().unwrap_or_default().to_string_lossy();
    child::prepare_program(
        &mut command,
        &name,
        request.limits.stack.0,
        confinement(machine, request, folder.top()),
    );
    let reserved = machine.reserve(request.network);
    let process = Process::start_program(&mut command, folder.stdin()?)?;
    let mut run = supervisor::supervise(process, request, &folder)?;
    drop(reserved);
    // The program and all that it started have ended, so nothing can swap a file for a link now.
    run.files.extend(request.wanted_files.iter().map(|&name| (name.into(), folder.read(name))));
    Ok(run)
}

fn confinement(machine: &Machine, request: &ProgramRequest, folder: &Path) -> Option<Confinement> {
    let role = Role::Test {
        programs: request.programs.into(),
        folder: folder.into(),
        memory: request.limits.footprint().0,
        cpu_seconds: request.cpu_limit.as_secs(),
        max_file_bytes: written::MAX_WRITTEN.0,
        network: request.network,
    };
    machine.sandbox.confinement(request.user, role)
}
