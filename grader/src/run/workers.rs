//! Starts workers: from a fork server if they are fully confined, and otherwise as new programs.

use std::process::Command;

#[cfg(target_os = "linux")]
use super::fork_servers::ForkServers;
use super::request::WorkerSettings;
use crate::model::error::Result;
use crate::os::child::{self, ChildTask, Job};
use crate::os::machine::Machine;
use crate::os::process::Process;
#[cfg(target_os = "linux")]
use crate::os::shortcuts::Shortcut;

pub struct WorkerPool<'a> {
    machine: &'a Machine,
    #[cfg(target_os = "linux")]
    fork_servers: Option<ForkServers>,
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
impl<'a> WorkerPool<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self {
            machine,
            #[cfg(target_os = "linux")]
            fork_servers: machine.uses(Shortcut::ForkServer).then(ForkServers::default),
        }
    }

    /// Starts a worker and gives it `calls`, which are the bytes from [`child::Calls::encode`].
    pub fn start(&self, settings: &WorkerSettings, calls: &[u8]) -> Result<Process> {
        #[cfg(target_os = "linux")]
        if let Some(fork_servers) = &self.fork_servers {
            return fork_servers.fork(|| self.command(), settings, calls);
        }
        let WorkerSettings { task, confinement } = settings.clone();
        let job = Job { confinement, task: ChildTask::Test(task) };
        Process::start(&mut self.command()?, Some(&job.input(calls)?))
    }

    /// Keeps the fork server of a finished `worker`, if it has one, for the next run.
    pub fn retire(&self, settings: WorkerSettings, worker: Process) {
        #[cfg(target_os = "linux")]
        if let Some((all, one)) = self.fork_servers.as_ref().zip(worker.into_fork_server()) {
            all.keep(settings, one);
        }
    }

    fn command(&self) -> Result<Command> {
        let mut command = child::command()?;
        command.current_dir(self.machine.scratch.path());
        Ok(command)
    }
}
