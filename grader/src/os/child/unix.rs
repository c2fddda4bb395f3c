//! The parts of a child process that are specific to Linux and macOS.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{io, mem, ptr};

use crate::os::message::{self, HEADER_BYTES, MessageKind};
use crate::os::sandbox::{Confinement, PendingConfinement};

/// A bad memory access between these two addresses means that the test's stack has run out.
static STACK_LOW: AtomicUsize = AtomicUsize::new(0);
static STACK_HIGH: AtomicUsize = AtomicUsize::new(0);

/// Returns the source of the job, and the channel to the grader. Standard input is left empty.
pub fn connect() -> io::Result<(File, File)> {
    close_inherited();
    // By default malloc has more arenas on more cores, and each takes 64 MiB of address space.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes only numbers, and this process has one thread.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 4);
    }
    let channel = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    redirect(File::open("/dev/null")?.as_fd(), io::stdin().as_fd())?;
    Ok((channel.try_clone()?, channel))
}

/// Makes the descriptor `old` refer to the same file as `new`.
pub fn redirect(new: BorrowedFd, old: BorrowedFd) -> io::Result<()> {
    // SAFETY: both descriptors are open and stay so, and nothing has been buffered from `old`.
    checked(unsafe { libc::dup2(new.as_raw_fd(), old.as_raw_fd()) })
}

/// Closes the files left open by whoever started the grader, which a submission must not get.
fn close_inherited() {
    for descriptor in open_descriptors() {
        // SAFETY: this process has opened nothing of its own yet, and has one thread.
        unsafe { libc::close(descriptor) };
    }
}

/// Lists the open descriptors, apart from the three standard streams.
fn open_descriptors() -> Vec<c_int> {
    let listing = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
    let entries = std::fs::read_dir(listing).into_iter().flatten().flatten();
    let open = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    open.filter(|&descriptor| descriptor > libc::STDERR_FILENO).collect()
}

/// Makes `command` confine itself between its fork and its exec. That saves starting the
/// grader's own program to do it. A failure is sent as from any other child, on the
/// channel that is its standard input.
pub fn confine_at_start(command: &mut Command, confinement: Confinement) {
    before_exec(command, move || {
        if let Err(cause) = confine(&confinement) {
            let header = message::header(MessageKind::Failed, Duration::ZERO, cause.len());
            let message = [&header, cause.as_bytes()].concat();
            // SAFETY: the pointer and the length describe the same live list.
            unsafe { libc::write(libc::STDIN_FILENO, message.as_ptr().cast(), message.len()) };
            exit();
        }
        Ok(())
    });
}

/// Gives a program under test its `name` and its `stack`, and confines it. It has no channel, so a
/// guard that fails keeps it from starting.
pub fn prepare_program(
    command: &mut Command,
    name: &str,
    stack: u64,
    confinement: Option<Confinement>,
) {
    before_exec(command.arg0(name), move || {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limit is a live value.
        unsafe {
            checked(libc::getrlimit(libc::RLIMIT_STACK, &mut limit))?;
            limit.rlim_cur = limit.rlim_max.min(stack as libc::rlim_t);
            // macOS refuses some sizes, and then the program keeps the usual stack.
            libc::setrlimit(libc::RLIMIT_STACK, &limit);
        }
        forbid_core_files()?;
        let refused = |_| io::Error::from_raw_os_error(libc::EPERM);
        confinement.iter().try_for_each(confine).map_err(refused)
    });
}

fn before_exec(
    command: &mut Command,
    work: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the fork has one thread. The only lock that this module's `work` takes is the
    // allocator's, and the C library frees that one in a fork.
    unsafe { command.pre_exec(work) };
}

fn confine(confinement: &Confinement) -> Result<(), String> {
    for descriptor in open_descriptors() {
        // SAFETY: the call takes only numbers, and the descriptor stays open until the exec.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    forbid_core_files().map_err(|cause| cause.to_string())?;
    PendingConfinement::begin(confinement)?.finish().map(drop)
}

fn forbid_core_files() -> io::Result<()> {
    // SAFETY: the limit is a live value.
    checked(unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 })
    })
}

pub fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` can be written.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Exits without running the destructors of the submission's library.
pub fn exit() -> ! {
    // SAFETY: `_exit` is always safe to call.
    unsafe { libc::_exit(0) }
}

pub fn become_program(command: &mut Command) -> io::Result<()> {
    Err(command.exec())
}

/// Installs a handler that tells the grader of a bad memory access or a forbidden system call.
pub fn report_faults() -> io::Result<()> {
    // SAFETY: all zeros is a valid `sigaction` and signal set, and `on_fault` is safe in a handler.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        // A child inherits the signals that the grader's caller blocked, so this unblocks them.
        checked(libc::sigprocmask(libc::SIG_SETMASK, &action.sa_mask, ptr::null_mut()))?;
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGSYS] {
            checked(libc::sigaction(signal, &action, ptr::null_mut()))?;
        }
    }
    forbid_core_files()
}

/// Prepares to detect a stack overflow. It must be called first on the test's thread, whose stack
/// is `size` bytes.
pub fn watch_stack(size: usize) -> io::Result<()> {
    const MAX_GUARD_BYTES: usize = 1 << 20;
    let signal_stack = Vec::leak(vec![0_u8; 128 << 10]);
    let stack = libc::stack_t {
        ss_sp: signal_stack.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: signal_stack.len(),
    };
    let top = ptr::from_ref(&stack).addr();
    STACK_HIGH.store(top, Relaxed);
    STACK_LOW.store(top.saturating_sub(size + MAX_GUARD_BYTES), Relaxed);
    // SAFETY: `signal_stack` is never freed or used for anything else.
    checked(unsafe { libc::sigaltstack(&stack, ptr::null_mut()) })
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    /// Linux's layout of `siginfo_t` for SIGSYS, for which `libc` has no accessor.
    #[repr(C)]
    struct SigsysInfo {
        common: [c_int; 3],
        address: *mut c_void,
        call: c_int,
    }
    // SAFETY: the kernel passes a whole `siginfo_t`, which is larger than `SigsysInfo`.
    let (address, call) = unsafe { ((*info).si_addr().addr(), (*info.cast::<SigsysInfo>()).call) };
    let kind = match signal {
        libc::SIGSYS => MessageKind::Forbidden,
        _ if (STACK_LOW.load(Relaxed)..STACK_HIGH.load(Relaxed)).contains(&address) => {
            MessageKind::StackOverflow
        }
        _ => MessageKind::BadAccess,
    };
    let mut bytes = [0; HEADER_BYTES + 4];
    bytes[..HEADER_BYTES].copy_from_slice(&message::header(kind, cpu_time(), 4));
    bytes[HEADER_BYTES..].copy_from_slice(&call.to_le_bytes());
    super::write(&bytes);
    exit();
}

fn checked(status: c_int) -> io::Result<()> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
