//! The system calls that a package's test may make. Unlike a worker, it has files and may start
//! programs. Landlock decides which.

use std::ffi::c_long;

use libc::*;

#[rustfmt::skip]
pub const FILES: &[c_long] = &[
    SYS_openat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
    SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_linkat,
    SYS_symlinkat, SYS_fchmod, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_msync, SYS_pwrite64, SYS_preadv,
    SYS_pwritev, SYS_sendfile, SYS_splice, SYS_copy_file_range, SYS_dup, SYS_dup3, SYS_close_range,
    #[cfg(not(target_arch = "riscv64"))] SYS_renameat,
];

#[rustfmt::skip]
pub const PROCESSES: &[c_long] = &[
    SYS_execve, SYS_wait4, SYS_waitid, SYS_pipe2, SYS_set_tid_address, SYS_getppid, SYS_getpgid, SYS_getgroups,
    SYS_uname, SYS_sysinfo, SYS_times, SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_membarrier,
    SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_getsockopt, SYS_getsockname,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_timerfd_create, SYS_timerfd_settime, SYS_pselect6,
];

#[rustfmt::skip]
pub const NETWORK: &[c_long] = &[
    SYS_bind, SYS_listen, SYS_accept, SYS_accept4, SYS_connect, SYS_setsockopt, SYS_getpeername, SYS_sendmmsg, SYS_recvmmsg,
];

/// Only x86-64 still has these older forms of the calls above.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub const OLDER: &[c_long] = &[
    SYS_open, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link,
    SYS_symlink, SYS_dup2, SYS_pipe, SYS_vfork, SYS_arch_prctl, SYS_epoll_wait, SYS_select,
];
#[cfg(not(target_arch = "x86_64"))]
pub const OLDER: &[c_long] = &[SYS_execve];

/// These could reach the grader, unless the test has a user of its own or Landlock limits signals.
pub const SIGNALS: &[c_long] = &[SYS_kill, SYS_tgkill];

/// Landlock doesn't govern these, so they are safe only for a user who owns no other file.
#[rustfmt::skip]
pub const OWNERS: &[c_long] = &[
    SYS_fchmodat, SYS_utimensat,
    #[cfg(target_arch = "x86_64")] SYS_chmod,
];
