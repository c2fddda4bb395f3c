//! The fork server, which forks workers one after another. It loads no submission and is told of no
//! test, so each worker starts as clean as a new program would.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};
use rustix::stdio;

use super::{WorkerTask, finish, system, worker};
use crate::os::ChildResult;
use crate::os::message::MessageKind;
use crate::os::process::fork_server::WORKER_FDS;
use crate::os::sandbox::PendingConfinement;

/// Forks from a thread that has the tests' stack size, so that a worker needs no other thread.
pub(super) fn serve(channel: &File, pending: PendingConfinement, task: &WorkerTask) -> ChildResult {
    let as_worker = || -> ChildResult {
        let mut calls = Vec::with_capacity(4096);
        fork_workers(channel)?;
        pending.finish()?;
        // `take` keeps `read_to_end` from first asking for the size of a socket.
        channel.take(u64::MAX).read_to_end(&mut calls)?;
        worker::call_all(task, &calls)
    };
    // The barrier holds back the first fork until the main thread has finished starting this one.
    let started = Barrier::new(2);
    let work = || {
        started.wait();
        let _ =
            as_worker().map_err(|cause| finish(MessageKind::Failed, cause.to_string().as_bytes()));
    };
    Ok(worker::with_stack(task.stack, work, || {
        started.wait();
        thread::sleep(Duration::MAX)
    })?)
}

/// Forks workers in a loop. It returns only in a new worker, which has its own channel and output.
fn fork_workers(channel: &File) -> ChildResult {
    let (mut running, mut ended) = (None, None);
    loop {
        // The next worker is forked while the current one runs. A failure to fork is reported only
        // after the current worker's status, or the grader would take it for that status.
        let Some(next) = fork(channel).transpose() else { return Ok(()) };
        if let Some(worker) = running {
            // The worker is left unreaped so that its id isn't reused, because the grader may still
            // signal that id until it has read the worker's status.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let exit = waitid(WaitId::Pid(worker), options)?.ok_or("a worker has no status")?;
            let status = exit.terminating_signal().unwrap_or(exit.exit_status().unwrap_or(0) << 8);
            super::write(&status.to_le_bytes());
            if let Some(earlier) = ended.replace(worker) {
                waitpid(Some(earlier), WaitOptions::empty())?;
            }
        }
        let IdleWorker { id, fds } = next?;
        send_to_grader(channel, id.as_raw_pid(), fds)?;
        running = Some(id);
    }
}

/// A worker that waits for its calls, with the file descriptors that the grader needs for it.
struct IdleWorker {
    id: Pid,
    fds: [OwnedFd; WORKER_FDS],
}

/// Returns the new worker in the fork server, and `None` in the worker itself.
fn fork(channel: &File) -> io::Result<Option<IdleWorker>> {
    let ((grader_end, worker_end), stdout, stderr) =
        (UnixStream::pair()?, io::pipe()?, io::pipe()?);
    // SAFETY: the only other thread sleeps, so the copy finds no lock held.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            let pairs = [
                (worker_end.as_fd(), channel.as_fd()),
                (stdout.1.as_fd(), stdio::stdout()),
                (stderr.1.as_fd(), stdio::stderr()),
            ];
            if pairs.into_iter().any(|(new, old)| system::redirect(new, old).is_err()) {
                system::exit();
            }
            Ok(None)
        }
        id => Ok(Pid::from_raw(id).map(|id| IdleWorker {
            id,
            fds: [grader_end.into(), stdout.0.into(), stderr.0.into()],
        })),
    }
}

fn send_to_grader(channel: &File, worker: i32, fds: [OwnedFd; WORKER_FDS]) -> io::Result<()> {
    let fds = fds.each_ref().map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(WORKER_FDS))];
    let mut passed = SendAncillaryBuffer::new(&mut space);
    passed.push(SendAncillaryMessage::ScmRights(&fds));
    sendmsg(channel, &[IoSlice::new(&worker.to_le_bytes())], &mut passed, SendFlags::empty())?;
    Ok(())
}
