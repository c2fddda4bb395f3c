//! Starts a worker for a request, and starts another where the machine may have spoiled the first.

use super::request::{Call, Request};
use super::result::{Run, Stop};
use super::threads;
use super::watch::{Trouble, watch};
use super::workers::{PoolKey, Workers};
use crate::model::error::{Error, Result};
use crate::os::child::{self, Job, Task};
use crate::os::machine::Machine;
use crate::os::process::LONGEST_STOP;
use crate::os::sandbox::{Confinement, Role};

/// It keeps the fork servers of the libraries that it has run, and ends them when it is dropped.
pub struct Runner<'a> {
    machine: &'a Machine,
    workers: Workers,
}

impl<'a> Runner<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, workers: Workers::default() }
    }

    /// What a busy machine might cause is tried again. Other work waits for that only where the
    /// submission can't be the cause, or else one student could hold up all the others.
    pub fn run(&self, request: &Request) -> Result<Run> {
        let is_machines = |(run, trouble): &(Run, Option<Trouble>)| match trouble {
            Some(trouble) => *trouble != Trouble::ThreadRefused,
            None => matches!(run.stop, Some(Stop::Killed(_))),
        };
        let once = || self.machine.retry_alone(|| self.once(request), is_machines);
        let (mut run, mut trouble) = once()?;
        if trouble == Some(Trouble::ThreadRefused) {
            // The worker's word may be forged, so the machine is asked.
            let shortage = threads::shortage(self.confinement(request))?;
            (run, trouble) = if shortage.is_some() {
                self.machine.alone(|| self.once(request))?
            } else {
                once()?
            };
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

    fn once(&self, request: &Request) -> Result<(Run, Option<Trouble>)> {
        let Request { library, calls, limits, seed, traces_panics, .. } = *request;
        let describe =
            |call: &Call| child::Call { instance: call.number, length: call.arguments.len() };
        let task = Task::Test(child::WorkerTask {
            library: library.into(),
            calls: calls.iter().map(describe).collect(),
            memory: limits.memory.as_usize(),
            stack: limits.stack.as_usize(),
            seed,
            traces_panics,
        });
        let job = Job { confinement: self.confinement(request), task };
        let arguments = Vec::from_iter(calls.iter().map(|call| &call.arguments[..])).concat();
        let (key, is_confined) =
            (PoolKey::new(library.into(), limits.stack.as_usize()), job.confinement.is_some());

        let mut process = self.workers.start(self.machine, &key, job, &arguments)?;
        let (run, trouble) = watch(&mut process, request, is_confined)?;
        // After trouble, a new fork server allows for the threads that others have started meanwhile.
        if trouble.is_none() {
            self.workers.retire(key, process);
        }
        Ok((run, trouble))
    }

    fn confinement(&self, request: &Request) -> Option<Confinement> {
        let role = Role::Worker {
            library: request.library.into(),
            memory: request.max_resident(),
            cpu_seconds: request.cpu_limit.as_secs(),
        };
        self.machine.sandbox.confinement(request.user, role)
    }
}
