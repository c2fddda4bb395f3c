//! Keeps fork servers between runs, so that each serves many tests.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::request::WorkerSettings;
use crate::model::error::{Error, Result};
use crate::os::child::{ChildTask, Job};
use crate::os::process::Process;
use crate::os::process::fork_server::ForkServer;

/// `os::jobs` allows for the processes of this many idle servers for each thread.
const MAX_PER_THREAD: usize = 4;

#[derive(Default)]
pub struct ForkServers(Mutex<Vec<IdleServer>>);

struct IdleServer {
    server: ForkServer,
    settings: WorkerSettings,
    /// A server dies with the thread that started it, so no other thread may use it.
    thread: ThreadId,
}

impl ForkServers {
    /// Gives `calls` to a worker of an idle server, or else of one that `command` starts.
    pub fn fork(
        &self,
        command: impl FnOnce() -> Result<Command>,
        settings: &WorkerSettings,
        calls: &[u8],
    ) -> Result<Process> {
        let thread = thread::current().id();
        let fits = |it: &mut IdleServer| it.thread == thread && it.settings == *settings;
        let idle = self.idle().extract_if(.., fits).next();
        if let Some(worker) = idle.map(|it| it.server.fork(calls)).transpose()?.flatten() {
            return Ok(worker);
        }
        let WorkerSettings { task, confinement } = settings.clone();
        let job = Job { confinement, task: ChildTask::ForkServer(task) };
        let worker = ForkServer::start(&mut command()?, &job.input(&[])?)?.fork(calls)?;
        worker.ok_or_else(|| Error::Machine("a test's process ended before it was ready".into()))
    }

    /// Adds an idle `server`, and ends the one that has been idle for longest if there are too many.
    pub fn keep(&self, settings: WorkerSettings, server: ForkServer) {
        let (mut idle, thread) = (self.idle(), thread::current().id());
        if idle.iter().filter(|it| it.thread == thread).count() >= MAX_PER_THREAD {
            idle.extract_if(.., |it| it.thread == thread).next();
        }
        idle.push(IdleServer { server, settings, thread });
    }

    fn idle(&self) -> MutexGuard<'_, Vec<IdleServer>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
