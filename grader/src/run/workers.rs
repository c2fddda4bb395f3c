//! Starts the workers of one user: by a fork where they are fully confined, and else as new programs.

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
    compile::harness::RUNTIME, model::error::Error, os::child::Task,
    os::process::fork_server::Nursery,
};

/// What all workers of a nursery have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Brood {
    library: PathBuf,
    stack: usize,
    /// A nursery lasts no longer than the thread that started it.
    thread: ThreadId,
}

impl Brood {
    pub fn new(library: PathBuf, stack: usize) -> Self {
        Self { library, stack, thread: thread::current().id() }
    }
}

#[derive(Default)]
pub struct Workers {
    #[cfg(target_os = "linux")]
    idle: Mutex<HashMap<Brood, Nursery>>,
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
impl Workers {
    pub fn start(
        &self,
        machine: &Machine,
        brood: &Brood,
        job: Job,
        arguments: &[u8],
    ) -> Result<Process> {
        let input = job.input(arguments)?;
        #[cfg(target_os = "linux")]
        if machine.forks_workers() {
            let idle = self.idle().remove(brood);
            if let Some(worker) = idle.map(|nursery| nursery.fork(&input)).transpose()?.flatten() {
                return Ok(worker);
            }
            let task = Task::Nursery {
                stack: brood.stack,
                runtime: brood.library.with_file_name(RUNTIME).into(),
            };
            let nursery = Nursery::start(&mut command(machine)?, &Job { task, ..job }.input(&[])?)?;
            return nursery.fork(&input)?.ok_or_else(|| {
                Error::Machine("a test's process ended before it was ready".into())
            });
        }
        Process::start(&mut command(machine)?, Some(&input))
    }

    pub fn retire(&self, brood: Brood, worker: Process) {
        #[cfg(target_os = "linux")]
        self.idle().extend(worker.into_nursery().map(|nursery| (brood, nursery)));
    }

    #[cfg(target_os = "linux")]
    fn idle(&self) -> MutexGuard<'_, HashMap<Brood, Nursery>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn command(machine: &Machine) -> Result<Command> {
    let mut command = child::command()?;
    command.current_dir(machine.scratch.path());
    Ok(command)
}
