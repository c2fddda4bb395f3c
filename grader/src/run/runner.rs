//! Runs a request in a worker, and runs it again if the machine may have spoiled the result.

use super::request::{RunRequest, WorkerSettings};
use super::result::{Run, Stop};
use super::supervisor::{Suspicion, supervise};
use super::threads;
use super::workers::WorkerPool;
use crate::model::error::{Error, Result};
use crate::os::child::{Call, Calls, WorkerTask};
use crate::os::machine::Machine;
use crate::os::process::MAX_STOP_TIME;
use crate::os::sandbox::{Confinement, Role};

/// Runs requests. It keeps a fork server for each library that it has run, until it is dropped.
pub struct Runner<'a> {
    machine: &'a Machine,
    workers: WorkerPool<'a>,
}

impl<'a> Runner<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, workers: WorkerPool::new(machine) }
    }

    /// Runs `request`, and retries a failure that a busy machine might have caused. Other work is
    /// paused for the retry only if the submission can't be the cause, or else one student could
    /// hold up all the others.
    pub fn run(&self, request: &RunRequest) -> Result<Run> {
        let is_suspect = |(run, suspicion): &(Run, Option<Suspicion>)| match suspicion {
            Some(suspicion) => *suspicion != Suspicion::ThreadRefused,
            None => matches!(run.stop, Some(Stop::Killed(_))),
        };
        let once = || self.machine.retry_alone(|| self.run_once(request), is_suspect);
        let (mut run, mut suspicion) = once()?;
        if suspicion == Some(Suspicion::ThreadRefused) {
            // The submission may have forged the report, so a separate process tests the machine.
            let shortage = threads::shortage(self.confinement(request))?;
            (run, suspicion) = if shortage.is_some() {
                self.machine.alone(|| self.run_once(request))?
            } else {
                once()?
            };
            if let Some(error) = shortage.filter(|_| suspicion == Some(Suspicion::ThreadRefused)) {
                return Err(error);
            }
        } else if matches!(run.stop, Some(Stop::NotLoaded(_))) {
            (run, suspicion) = once()?;
        }
        if suspicion == Some(Suspicion::StayedStopped) {
            return Err(Error::Machine(format!(
                "a test's process was stopped from outside, twice, for more than {} s",
                MAX_STOP_TIME.as_secs()
            )));
        }
        Ok(run)
    }

    fn run_once(&self, request: &RunRequest) -> Result<(Run, Option<Suspicion>)> {
        let RunRequest { calls, memory_limit, seed, traces_panics, .. } = *request;
        let calls = calls.iter().map(|it| Call { instance: it.number, arguments: &it.arguments });
        let memory_limit = memory_limit.as_usize();
        let calls = Calls { memory_limit, seed, traces_panics, calls: calls.collect() };
        let settings = self.settings(request);
        let mut process = self.workers.start(&settings, &calls.encode())?;
        let (run, suspicion) = supervise(&mut process, request, settings.confinement.is_some())?;
        // If the machine is suspected, the fork server is dropped. A new server's limits allow for
        // the threads that other processes have started meanwhile.
        if suspicion.is_none() {
            self.workers.retire(settings, process);
        }
        Ok((run, suspicion))
    }

    fn settings(&self, request: &RunRequest) -> WorkerSettings {
        let (library, stack) = (request.library.into(), request.limits.stack.as_usize());
        WorkerSettings {
            task: WorkerTask { library, stack },
            confinement: self.confinement(request),
        }
    }

    fn confinement(&self, request: &RunRequest) -> Option<Confinement> {
        let role = Role::Worker {
            library: request.library.into(),
            memory: request.max_resident(),
            cpu_seconds: request.cpu_limit.as_secs(),
        };
        self.machine.sandbox.confinement(request.user, role)
    }
}
