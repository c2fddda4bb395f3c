//! Simulates a kernel with Landlock's first version, such as Ubuntu 22.04's. The grader is told
//! that version, so it asks for no right to rename across folders, and the kernel refuses such
//! renames.

#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::mpsc;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Diverts the Landlock version queries of this thread and its children to the returned listener.
fn divert_questions() -> OwnedFd {
    const ASKS_FOR_VERSION: u64 = 1;
    let condition =
        SeccompCondition::new(2, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, ASKS_FOR_VERSION);
    let rules = [(
        libc::SYS_landlock_create_ruleset,
        vec![SeccompRule::new(vec![condition.unwrap()]).unwrap()],
    )];
    let architecture = std::env::consts::ARCH.try_into().unwrap();
    let filter =
        SeccompFilter::new(rules.into(), SeccompAction::Allow, SeccompAction::Log, architecture);
    let mut program = BpfProgram::try_from(filter.unwrap()).unwrap();
    // `seccompiler` has no action for a listener.
    for instruction in program.iter_mut().filter(|it| it.k == libc::SECCOMP_RET_LOG) {
        instruction.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr().cast() };
    rustix::thread::set_no_new_privs(true).unwrap();
    // SAFETY: the program outlives the call, which returns a new descriptor.
    unsafe {
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener =
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
        assert!(listener >= 0, "{}", std::io::Error::last_os_error());
        OwnedFd::from_raw_fd(listener as i32)
    }
}

/// Waits briefly for a version query, and returns whether it answered one.
fn answer(listener: &OwnedFd) -> bool {
    let mut ready = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: each call gets a live value of the type that it expects, and zeros are a valid question.
    unsafe {
        let mut question: libc::seccomp_notif = std::mem::zeroed();
        libc::poll(&mut ready, 1, 20) > 0
            && ready.revents & libc::POLLIN != 0
            && libc::ioctl(ready.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut question) == 0
            && {
                let reply =
                    libc::seccomp_notif_resp { id: question.id, val: 1, error: 0, flags: 0 };
                libc::ioctl(ready.fd, libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) == 0
            }
    }
}

/// Runs `work` on a thread whose child processes are told that Landlock has its first version.
pub fn with_first_version(work: impl FnOnce() + Send) {
    let (mut answers, (sender, receiver)) = (0, mpsc::channel());
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            sender.send(divert_questions()).unwrap();
            work()
        });
        let listener = receiver.recv().unwrap();
        while !worker.is_finished() {
            answers += usize::from(answer(&listener));
        }
    });
    assert!(answers > 0);
}
