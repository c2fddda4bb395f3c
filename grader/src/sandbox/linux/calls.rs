//! seccomp: which system calls a process may make.

use std::collections::BTreeMap;
use std::ffi::c_long;

use libc::*;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::{Outcome, Role};

/// All that computing, allocating, printing, sleeping and threads need.
#[rustfmt::skip]
const WORKER_MAY: &[c_long] = &[
    SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_lseek, SYS_fstat, SYS_close, SYS_ppoll,
    SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_mprotect, SYS_madvise,
    SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_getcpu,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_clock_nanosleep, SYS_nanosleep, SYS_getrusage,
    SYS_getpid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getrandom,
    SYS_exit, SYS_exit_group,
    #[cfg(target_arch = "x86_64")] SYS_poll,
    #[cfg(target_arch = "x86_64")] SYS_pause,
    #[cfg(target_arch = "x86_64")] SYS_time,
];

/// Libraries try these in passing and can do without, so they fail and the test goes on.
/// `clone3` keeps its flags where a filter can't see them; libc falls back to `clone`.
#[rustfmt::skip]
const WORKER_IS_REFUSED: &[c_long] = &[
    SYS_clone3, SYS_ioctl, SYS_prctl, SYS_prlimit64, SYS_sysinfo, SYS_uname, SYS_getcwd, SYS_getdents64,
    SYS_readlinkat, SYS_faccessat, SYS_faccessat2, SYS_statx,
    #[cfg(target_arch = "x86_64")] SYS_readlink,
    #[cfg(target_arch = "x86_64")] SYS_access,
    #[cfg(target_arch = "x86_64")] SYS_stat,
    #[cfg(target_arch = "x86_64")] SYS_lstat,
];

/// The compiler runs none of a submission's code, and linkers differ in what they need.
#[rustfmt::skip]
const COMPILER_IS_REFUSED: &[c_long] = &[
    SYS_socket, SYS_connect, SYS_bind, SYS_io_uring_setup,
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, SYS_pidfd_send_signal, SYS_pidfd_getfd,
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_perf_event_open, SYS_bpf, SYS_keyctl,
    SYS_setsid, SYS_setpgid, SYS_unshare, SYS_setns, SYS_mount, SYS_truncate,
];

pub fn restrict(role: &Role) -> Outcome {
    let Role::Worker { .. } = role else {
        return install(
            always(COMPILER_IS_REFUSED),
            SeccompAction::Allow,
            SeccompAction::Errno(EPERM as u32),
        );
    };
    let mut refused = always(WORKER_IS_REFUSED);
    // The loader asks about a file that it has open. Landlock doesn't govern asking about a path.
    refused.insert(SYS_newfstatat, vec![rule(&[(3, MaskedEq(AT_EMPTY_PATH as u64), 0)])?]);
    refused.insert(SYS_fcntl, vec![rule(&[(1, Ne, F_GETFD)])?]);

    let mut allowed = always(&[WORKER_MAY, &Vec::from_iter(refused.keys().copied())].concat());
    let to_read = MaskedEq((O_ACCMODE | O_CREAT | O_TRUNC) as u64);
    allowed.insert(SYS_openat, vec![rule(&[(2, to_read.clone(), O_RDONLY)])?]);
    #[cfg(target_arch = "x86_64")]
    allowed.insert(SYS_open, vec![rule(&[(1, to_read, O_RDONLY)])?]);
    allowed.insert(SYS_clone, vec![rule(&[(0, MaskedEq(CLONE_THREAD as u64), CLONE_THREAD)])?]);
    // Only `abort`: a worker that killed itself would look like a fault of the machine's.
    allowed.insert(
        SYS_tgkill,
        vec![rule(&[(0, Eq, std::process::id().cast_signed()), (2, Eq, SIGABRT)])?],
    );

    // Installing needs `prctl`, so the filter that refuses it can't be up yet; the stricter of the two wins.
    let refusals = compile(refused, SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32))?;
    allowed.insert(SYS_seccomp, Vec::new());
    install(allowed, SeccompAction::Trap, SeccompAction::Allow)?;
    Ok(seccompiler::apply_filter(&refusals)?)
}

type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

fn always(calls: &[c_long]) -> Rules {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

/// Each condition is an argument's number, a comparison and a value.
fn rule(
    conditions: &[(u8, SeccompCmpOp, c_int)],
) -> Result<SeccompRule, seccompiler::BackendError> {
    let condition = |(argument, comparison, value): &(u8, SeccompCmpOp, c_int)| {
        SeccompCondition::new(
            *argument,
            SeccompCmpArgLen::Dword,
            comparison.clone(),
            value.cast_unsigned().into(),
        )
    };
    SeccompRule::new(conditions.iter().map(condition).collect::<Result<_, _>>()?)
}

fn compile(
    rules: Rules,
    otherwise: SeccompAction,
    matched: SeccompAction,
) -> Result<BpfProgram, seccompiler::BackendError> {
    #[allow(clippy::useless_conversion, reason = "`c_long` is narrower on 32-bit systems")]
    let rules = rules.into_iter().map(|(call, rules)| (call.into(), rules)).collect();
    SeccompFilter::new(rules, otherwise, matched, std::env::consts::ARCH.try_into()?)?.try_into()
}

fn install(rules: Rules, otherwise: SeccompAction, matched: SeccompAction) -> Outcome {
    Ok(seccompiler::apply_filter(&compile(rules, otherwise, matched)?)?)
}

/// To follow "it tried to".
pub fn describe_call(number: i32) -> String {
    #[allow(non_upper_case_globals, reason = "libc's names")]
    match c_long::from(number) {
        SYS_openat => "open a file for writing".into(),
        SYS_socket => "open a socket".into(),
        SYS_clone | SYS_execve | SYS_execveat | SYS_pipe2 | SYS_socketpair => {
            "start a program".into()
        }
        SYS_kill | SYS_tkill | SYS_tgkill => "send a signal".into(),
        _ => format!("make system call {number}"),
    }
}
