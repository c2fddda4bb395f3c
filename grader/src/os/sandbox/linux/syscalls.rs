//! Uses seccomp to restrict which system calls a process may make.

use std::collections::BTreeMap;
use std::ffi::c_long;
use std::mem::offset_of;

use libc::*;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter as Instruction,
};

use super::{Archive, ChildResult, Guards, Network, Role, files, test_syscalls};

/// The calls that computing, allocating, printing, sleeping and threads need.
#[rustfmt::skip]
const WORKER_ALLOWED: &[c_long] = &[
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

/// Libraries try these calls in passing and can do without them, so they fail and the test goes on.
/// `clone3` keeps its flags where a filter can't see them, and libc falls back to `clone`.
#[rustfmt::skip]
const WORKER_REFUSED: &[c_long] = &[
    SYS_clone3, SYS_ioctl, SYS_prctl, SYS_prlimit64, SYS_sysinfo, SYS_uname, SYS_getcwd, SYS_getdents64,
    SYS_readlinkat, SYS_faccessat, SYS_faccessat2, SYS_statx,
    #[cfg(target_arch = "x86_64")] SYS_readlink,
    #[cfg(target_arch = "x86_64")] SYS_access,
    #[cfg(target_arch = "x86_64")] SYS_stat,
    #[cfg(target_arch = "x86_64")] SYS_lstat,
];

/// The compiler may make any call but these, because it runs none of a submission's code and
/// linkers differ in what they need.
#[rustfmt::skip]
const COMPILER_REFUSED: &[c_long] = &[
    SYS_socket, SYS_connect, SYS_bind, SYS_io_uring_setup,
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, SYS_pidfd_send_signal, SYS_pidfd_getfd,
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_perf_event_open, SYS_bpf, SYS_keyctl,
    SYS_setsid, SYS_setpgid, SYS_unshare, SYS_setns, SYS_mount, SYS_truncate,
];

/// These calls move and remove files. [`Archive::OfSubmission`] says why they may be skipped.
#[rustfmt::skip]
const MOVES: &[c_long] = &[
    SYS_renameat2, SYS_unlinkat,
    #[cfg(not(target_arch = "riscv64"))] SYS_renameat,
    #[cfg(target_arch = "x86_64")] SYS_rename,
];

/// A placeholder for the id of the process that installs a filter. No real process has this id.
const OWN_PID: c_int = 0x7fff_fff1;

pub struct Filter(BpfProgram);

impl Filter {
    /// `guards` are those that are already in force.
    pub fn of(role: &Role, guards: Guards) -> ChildResult<Self> {
        let program = match role {
            Role::Worker { .. } => worker_program()?,
            Role::Compiler { archive, .. } => compiler_program(
                *archive == Archive::OfSubmission && guards.landlock && !files::allows_renames(),
            )?,
            Role::Test { .. } => test_program(guards, role.network() != Network::None)?,
        };
        // On installing a filter, Linux tries it on every call number, which takes longer than most
        // tests. Linux gives up if the filter reads an argument, so this filter reads one first.
        let read = statement(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, args) as u32);
        Ok(Self([vec![read], program].concat()))
    }

    pub fn install(mut self) -> ChildResult {
        for instruction in self.0.iter_mut().filter(|it| it.k == OWN_PID.cast_unsigned()) {
            instruction.k = std::process::id();
        }
        Ok(seccompiler::apply_filter(&self.0)?)
    }
}

fn compiler_program(skips_moves: bool) -> ChildResult<BpfProgram> {
    let architecture_check = compile(RulesBySyscall::new(), UNDECIDED, SeccompAction::Trap)?;
    let mut lists = vec![(COMPILER_REFUSED, SeccompAction::Errno(EPERM as u32))];
    lists.extend(skips_moves.then_some((MOVES, SeccompAction::Errno(0))));
    Ok(chain(architecture_check, match_number(&lists, SeccompAction::Allow)))
}

/// A call that isn't allowed fails, since crates try many that they can do without.
fn test_program(guards: Guards, has_network: bool) -> ChildResult<BpfProgram> {
    let one_of = |argument, values: &[c_int]| {
        values.iter().map(|&value| rule(&[(argument, Eq, value)])).collect::<Result<Vec<_>, _>>()
    };
    let namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_PARENT;
    let socket_type = |wanted| rule(&[(1, MaskedEq(0xf), wanted)]);
    let terminal = [TCGETS, TIOCGWINSZ, FIONBIO, FIONREAD, FIOCLEX].map(|it| it as c_int);
    let mut allowed = RulesBySyscall::from([
        (SYS_clone, vec![rule(&[(0, MaskedEq(namespaces as u64), 0)])?]),
        (SYS_tgkill, vec![rule(&[(0, Eq, OWN_PID), (2, Eq, SIGABRT)])?]),
        // A datagram socket could be sent to any address.
        (SYS_socketpair, vec![socket_type(SOCK_STREAM)?, socket_type(SOCK_SEQPACKET)?]),
        (SYS_prlimit64, one_of(0, &[0])?),
        (SYS_prctl, one_of(0, &[PR_SET_NAME, PR_GET_NAME, PR_SET_DUMPABLE])?),
        (SYS_ioctl, one_of(1, &terminal)?),
        (
            SYS_fcntl,
            one_of(
                1,
                &[F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC, F_SETLK, F_SETLKW],
            )?,
        ),
    ]);
    if has_network {
        // Other kinds of socket reach the machine's services, whatever the network.
        allowed.insert(SYS_socket, one_of(0, &[AF_INET, AF_INET6])?);
    }
    let may_signal = guards.other_user || guards.landlock && files::limits_signals();
    let mut lists =
        vec![WORKER_ALLOWED, test_syscalls::FILES, test_syscalls::PROCESSES, test_syscalls::OLDER];
    lists.extend(has_network.then_some(test_syscalls::NETWORK));
    lists.extend(may_signal.then_some(test_syscalls::SIGNALS));
    lists.extend(guards.other_user.then_some(test_syscalls::OWNERS));
    let mut lists = Vec::from_iter(lists.into_iter().map(|calls| (calls, SeccompAction::Allow)));
    // This error makes libc fall back to `clone`.
    lists.push((&[SYS_clone3], SeccompAction::Errno(ENOSYS as u32)));
    let by_number = match_number(&lists, SeccompAction::Errno(EPERM as u32));
    Ok(chain(compile(allowed, UNDECIDED, SeccompAction::Allow)?, by_number))
}

fn worker_program() -> ChildResult<BpfProgram> {
    let mut refused = RulesBySyscall::new();
    // The loader may ask about a file that it has open. Asking about a path is refused here,
    // because Landlock doesn't govern that.
    refused.insert(SYS_newfstatat, vec![rule(&[(3, MaskedEq(AT_EMPTY_PATH as u64), 0)])?]);
    refused.insert(SYS_fcntl, vec![rule(&[(1, Ne, F_GETFD)])?]);

    let mut allowed = RulesBySyscall::from([(SYS_newfstatat, Vec::new()), (SYS_fcntl, Vec::new())]);
    let to_read = MaskedEq((O_ACCMODE | O_CREAT | O_TRUNC) as u64);
    allowed.insert(SYS_openat, vec![rule(&[(2, to_read.clone(), O_RDONLY)])?]);
    #[cfg(target_arch = "x86_64")]
    allowed.insert(SYS_open, vec![rule(&[(1, to_read, O_RDONLY)])?]);
    allowed.insert(SYS_clone, vec![rule(&[(0, MaskedEq(CLONE_THREAD as u64), CLONE_THREAD)])?]);
    // Only `abort`'s signal is allowed, or a worker could kill itself to fake a machine failure.
    allowed.insert(SYS_tgkill, vec![rule(&[(0, Eq, OWN_PID), (2, Eq, SIGABRT)])?]);

    let refusal = SeccompAction::Errno(ENOSYS as u32);
    let by_number = match_number(
        &[(WORKER_ALLOWED, SeccompAction::Allow), (WORKER_REFUSED, refusal.clone())],
        SeccompAction::Trap,
    );
    let by_arguments = chain(
        compile(refused, UNDECIDED, refusal)?,
        compile(allowed, UNDECIDED, SeccompAction::Allow)?,
    );
    Ok(chain(by_arguments, by_number))
}

type RulesBySyscall = BTreeMap<c_long, Vec<SeccompRule>>;

/// A placeholder action, which [`chain`] turns into a jump to the next part of a filter.
const UNDECIDED: SeccompAction = SeccompAction::Log;

/// Joins two filters, because one is quicker to install than two.
fn chain(mut first: BpfProgram, second: BpfProgram) -> BpfProgram {
    for (to_end, instruction) in (0..).zip(first.iter_mut().rev()) {
        if *instruction == statement(BPF_RET | BPF_K, UNDECIDED.into()) {
            *instruction = statement(BPF_JMP | BPF_JA, to_end);
        }
    }
    [first, second].concat()
}

/// Builds a filter that goes by the call's number alone. It takes one instruction for each call,
/// where seccompiler takes five. It must follow a part that checks the architecture.
fn match_number(lists: &[(&[c_long], SeccompAction)], otherwise: SeccompAction) -> BpfProgram {
    let mut program =
        vec![statement(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, nr) as u32)];
    for (calls, action) in lists {
        for (index, &call) in calls.iter().enumerate() {
            // A match jumps to the list's action. A mismatch goes on to the next call, or skips the
            // action after the last call.
            let calls_left = u8::try_from(calls.len() - 1 - index).expect("a list is short");
            program.push(Instruction {
                jt: calls_left,
                jf: u8::from(calls_left == 0),
                ..statement(BPF_JMP | BPF_JEQ | BPF_K, call as u32)
            });
        }
        program.push(statement(BPF_RET | BPF_K, action.clone().into()));
    }
    program.push(statement(BPF_RET | BPF_K, otherwise.into()));
    program
}

fn statement(code: u32, operand: u32) -> Instruction {
    Instruction { code: code as u16, jt: 0, jf: 0, k: operand }
}

/// Builds a rule from conditions, each of which is an argument's index, a comparison and a value.
fn rule(conditions: &[(u8, SeccompCmpOp, c_int)]) -> Result<SeccompRule, BackendError> {
    let condition = |(argument, comparison, value): &(u8, SeccompCmpOp, c_int)| {
        let value = value.cast_unsigned().into();
        SeccompCondition::new(*argument, SeccompCmpArgLen::Dword, comparison.clone(), value)
    };
    SeccompRule::new(conditions.iter().map(condition).collect::<Result<_, _>>()?)
}

fn compile(
    rules: RulesBySyscall,
    otherwise: SeccompAction,
    matched: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    #[allow(clippy::useless_conversion, reason = "`c_long` is narrower on 32-bit systems")]
    let rules = rules.into_iter().map(|(call, rules)| (call.into(), rules)).collect();
    SeccompFilter::new(rules, otherwise, matched, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// Describes a system call in words that can follow "it tried to".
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
