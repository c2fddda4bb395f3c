//! Starts workers: from a fork server if they are fully confined, and otherwise as new programs.

#[cfg(target_os = "linux")]
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
#[cfg(target_os = "linux")]
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use crate::model::error::Result;
use crate::os::child::{self, Job};
use crate::os::machine::Machine;
use crate::os::process::Process;
#[cfg(target_os = "linux")]
use crate::{
    model::error::Error, os::child::ChildTask, os::process::fork_server::ForkServer,
    os::shortcuts::Shortcut,
};

/// The settings that all workers of one fork server have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PoolKey {
    library: PathBuf,
    stack: usize,
    /// A fork server lasts no longer than the thread that started it.
    thread: ThreadId,
}

impl PoolKey {
    pub fn new(library: PathBuf, stack: usize) -> Self {
        Self { library, stack, thread: thread::current().id() }
    }
}

#[derive(Default)]
pub struct WorkerPool {
    #[cfg(target_os = "linux")]
    idle: Mutex<HashMap<PoolKey, ForkServer>>,
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
impl WorkerPool {
    pub fn start(
        &self,
        machine: &Machine,
        pool_key: &PoolKey,
        job: Job,
        arguments: &[u8],
    ) -> Result<Process> {
        let input = job.input(arguments)?;
        #[cfg(target_os = "linux")]
        if machine.uses(Shortcut::ForkServer) {
            let idle = self.idle().remove(pool_key);
            if let Some(worker) =
                idle.map(|fork_server| fork_server.fork(&input)).transpose()?.flatten()
            {
                return Ok(worker);
            }
            let task = ChildTask::ForkServer { stack: pool_key.stack };
            let fork_server =
                ForkServer::start(&mut command(machine)?, &Job { task, ..job }.input(&[])?)?;
            return fork_server.fork(&input)?.ok_or_else(|| {
                Error::Machine("a test's process ended before it was ready".into())
            });
        }
        Process::start(&mut command(machine)?, Some(&input))
    }

    /// Keeps the fork server of a finished `worker`, if it has one, for the next run.
    pub fn retire(&self, pool_key: PoolKey, worker: Process) {
        #[cfg(target_os = "linux")]
        self.idle().extend(worker.into_fork_server().map(|fork_server| (pool_key, fork_server)));
    }

    #[cfg(target_os = "linux")]
    fn idle(&self) -> MutexGuard<'_, HashMap<PoolKey, ForkServer>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn command(machine: &Machine) -> Result<Command> {
    let mut command = child::command()?;
    command.current_dir(machine.scratch.path());
    Ok(command)
}
