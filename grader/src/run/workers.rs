//! Starts workers: from a fork server if they are fully confined, and otherwise as new programs.

use std::process::Command;
#[cfg(target_os = "linux")]
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use crate::model::error::Result;
use crate::os::child::{self, ChildTask, Job, WorkerTask};
use crate::os::machine::Machine;
use crate::os::process::Process;
use crate::os::sandbox::Confinement;
#[cfg(target_os = "linux")]
use crate::{model::error::Error, os::process::fork_server::ForkServer, os::shortcuts::Shortcut};

/// The settings that all workers of one fork server have in common.
#[derive(PartialEq)]
pub struct PoolKey {
    task: WorkerTask,
    confinement: Option<Confinement>,
    /// A fork server lasts no longer than the thread that started it.
    thread: ThreadId,
}

impl PoolKey {
    pub fn new(task: WorkerTask, confinement: Option<Confinement>) -> Self {
        Self { task, confinement, thread: thread::current().id() }
    }

    fn job(&self, task: fn(WorkerTask) -> ChildTask) -> Job {
        Job { confinement: self.confinement.clone(), task: task(self.task.clone()) }
    }
}

#[cfg(target_os = "linux")]
struct IdleServer {
    key: PoolKey,
    fork_server: ForkServer,
}

/// Each is three processes or threads, and `jobs` allows for so many.
#[cfg(target_os = "linux")]
const MAX_IDLE_PER_THREAD: usize = 4;

#[derive(Default)]
pub struct WorkerPool {
    #[cfg(target_os = "linux")]
    idle: Mutex<Vec<IdleServer>>,
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
impl WorkerPool {
    /// `calls` are encoded [`child::Calls`].
    pub fn start(&self, machine: &Machine, key: &PoolKey, calls: &[u8]) -> Result<Process> {
        #[cfg(target_os = "linux")]
        if machine.uses(Shortcut::ForkServer) {
            let idle = self.idle().extract_if(.., |it| it.key == *key).next();
            if let Some(worker) = idle.map(|it| it.fork_server.fork(calls)).transpose()?.flatten() {
                return Ok(worker);
            }
            let job = key.job(ChildTask::ForkServer).input(&[])?;
            return ForkServer::start(&mut command(machine)?, &job)?.fork(calls)?.ok_or_else(
                || Error::Machine("a test's process ended before it was ready".into()),
            );
        }
        Process::start(&mut command(machine)?, Some(&key.job(ChildTask::Test).input(calls)?))
    }

    /// Keeps the fork server of a finished `worker`, if it has one, for the next run.
    pub fn retire(&self, key: PoolKey, worker: Process) {
        #[cfg(target_os = "linux")]
        if let Some(fork_server) = worker.into_fork_server() {
            let (mut idle, thread) = (self.idle(), key.thread);
            let is_own = |it: &mut IdleServer| it.key.thread == thread;
            if idle.iter().filter(|it| it.key.thread == thread).count() >= MAX_IDLE_PER_THREAD {
                idle.extract_if(.., is_own).next();
            }
            idle.push(IdleServer { key, fork_server });
        }
    }

    #[cfg(target_os = "linux")]
    fn idle(&self) -> MutexGuard<'_, Vec<IdleServer>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn command(machine: &Machine) -> Result<Command> {
    let mut command = child::command()?;
    command.current_dir(machine.scratch.path());
    Ok(command)
}
