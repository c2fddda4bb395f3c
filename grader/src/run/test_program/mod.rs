//! Runs one `#[test]` of a compiled test program, in a confined process and under limits. The
//! program's side is `runtime::test_process`.

mod supervisor;
mod work_folder;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

pub use supervisor::{Ending, FoundTest, TestRun};
pub use work_folder::{MadeEntries, WorkFolder};

use super::result::Stop;
use super::{threads, written};
use crate::model::error::{Error, Result};
use crate::model::test::Limits;
use crate::os::child;
use crate::os::machine::Machine;
use crate::os::process::Process;
use crate::os::sandbox::{Confinement, Network, Role};
use crate::runtime::frame::TEST_VARIABLE;

#[derive(Clone, Copy)]
pub struct TestRequest<'a> {
    pub program: &'a Path,
    /// The test may read and start whatever is in this folder, which has `program` too.
    pub programs: &'a Path,
    pub folder: &'a WorkFolder<'a>,
    /// The variables that cargo would set.
    pub variables: &'a BTreeMap<String, String>,
    /// The test's path as cargo prints it. With an empty path, the tests are only listed.
    pub test: &'a str,
    pub limits: Limits,
    /// This is less than the test's own limit if the grading is short of time.
    pub cpu_limit: Duration,
    pub network: Network,
    pub traces_panics: bool,
    /// A panic whose message this accepts ends the test, even if the test would catch it.
    pub is_fatal: fn(&str) -> bool,
}

/// Runs `request`, and runs it again if the machine may have spoiled the result.
pub fn run(machine: &Machine, request: &TestRequest) -> Result<TestRun> {
    let is_suspect =
        |run: &TestRun| run.is_suspect || matches!(run.ending, Ending::Stopped(Stop::Killed(_)));
    let run = machine.retry_alone(|| run_once(machine, request), is_suspect)?;
    if run.is_held {
        return Err(Error::Machine("a test's process was stopped from outside, twice".into()));
    }
    let was_refused = |run: &TestRun| matches!(&run.ending, Ending::Panicked(it) if it.message.contains(threads::REFUSAL));
    let confinement = || confinement(machine, request);
    threads::retry_if_refused(machine, run, was_refused, confinement, || run_once(machine, request))
}

fn run_once(machine: &Machine, request: &TestRequest) -> Result<TestRun> {
    let TestRequest { program, folder, test, limits, traces_panics, .. } = *request;
    folder.refresh()?;
    let _reserved = machine.reserve(request.network);
    let mut command = child::without_variables(Command::new(program));
    if let Some(confinement) = confinement(machine, request) {
        child::confine_at_start(&mut command, confinement);
    }
    // A message counts only with this token, which the submission never sees.
    let token = RandomState::new().hash_one(test).to_string();
    command
        .current_dir(folder.package())
        .envs(request.variables)
        .envs(["TMPDIR", "TMP", "TEMP", "HOME"].map(|name| (name, folder.temporary())))
        .env(TEST_VARIABLE, format!("{token} {} {traces_panics} {test}", limits.stack.0));
    supervisor::supervise(Process::start(&mut command, Some(&[]))?, request, &token)
}

fn confinement(machine: &Machine, request: &TestRequest) -> Option<Confinement> {
    let role = Role::Test {
        programs: request.programs.into(),
        folder: request.folder.top().into(),
        memory: request.limits.footprint().0,
        cpu_seconds: request.cpu_limit.as_secs(),
        max_file_bytes: written::MAX_WRITTEN.0,
        network: request.network,
    };
    machine.sandbox.confinement(request.folder.user, role)
}
