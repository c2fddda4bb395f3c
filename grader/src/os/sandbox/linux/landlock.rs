//! Makes Landlock's three system calls. The `landlock` crate would do, but its macros need a second
//! version of `syn`, and together they are a twelfth of a student's first build.

#![allow(unsafe_code)]

use std::ffi::c_long;
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::{io, ptr};

use linux_raw_sys::landlock::*;
use rustix::fs::{Mode, OFlags};

/// A set of things that may be done to files.
pub type Access = u32;

pub const EXECUTE: Access = LANDLOCK_ACCESS_FS_EXECUTE;
pub const READ_FILE: Access = LANDLOCK_ACCESS_FS_READ_FILE;
pub const WRITE_FILE: Access = LANDLOCK_ACCESS_FS_WRITE_FILE;
pub const READ_FOLDER: Access = LANDLOCK_ACCESS_FS_READ_DIR;
pub const ALL: Access = Access::MAX;
/// The kernel refuses a rule for a single file that has any other access.
const OF_FILES: Access =
    EXECUTE | READ_FILE | WRITE_FILE | LANDLOCK_ACCESS_FS_TRUNCATE | LANDLOCK_ACCESS_FS_IOCTL_DEV;

/// The version of Landlock that the kernel has. Nothing that came after version 6 is used.
#[derive(Clone, Copy)]
pub struct Version(c_long);

impl Version {
    /// Returns `None` if the kernel doesn't offer Landlock.
    pub fn of_kernel() -> Option<Self> {
        let (call, flags) = (libc::SYS_landlock_create_ruleset, LANDLOCK_CREATE_RULESET_VERSION);
        // SAFETY: with this flag, the call reads no memory.
        let version = unsafe { libc::syscall(call, ptr::null::<u8>(), 0_usize, flags) };
        (version > 0).then_some(Self(version))
    }

    pub fn allows_renames(self) -> bool {
        self.0 >= 2
    }

    pub fn limits_signals(self) -> bool {
        self.0 >= 6
    }

    /// Returns all the access that this version knows. Each kind is the bit after the one before.
    fn known_access(self) -> Access {
        let last = match self.0 {
            1 => LANDLOCK_ACCESS_FS_MAKE_SYM,
            2 => LANDLOCK_ACCESS_FS_REFER,
            3 | 4 => LANDLOCK_ACCESS_FS_TRUNCATE,
            _ => LANDLOCK_ACCESS_FS_IOCTL_DEV,
        };
        last | (last - 1)
    }
}

/// A ruleset forbids all that the kernel's version can forbid, apart from what it is told to allow.
pub struct Ruleset {
    descriptor: OwnedFd,
    known_access: Access,
}

impl Ruleset {
    pub fn new(version: Version, allows_tcp: bool) -> io::Result<Self> {
        let only_if = |is_wanted: bool, bits: u32| if is_wanted { u64::from(bits) } else { 0 };
        let tcp = LANDLOCK_ACCESS_NET_BIND_TCP | LANDLOCK_ACCESS_NET_CONNECT_TCP;
        let scopes = LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | LANDLOCK_SCOPE_SIGNAL;
        let forbidden = landlock_ruleset_attr {
            handled_access_fs: version.known_access().into(),
            handled_access_net: only_if(!allows_tcp && version.0 >= 4, tcp),
            scoped: only_if(version.limits_signals(), scopes),
        };
        let (call, size) = (libc::SYS_landlock_create_ruleset, size_of_val(&forbidden));
        // SAFETY: the pointer and the size describe a live value, and the call returns a new
        // descriptor that nothing else owns.
        let descriptor = unsafe {
            OwnedFd::from_raw_fd(checked(libc::syscall(call, &raw const forbidden, size, 0))? as _)
        };
        Ok(Self { descriptor, known_access: version.known_access() })
    }

    /// Allows `access` to each of `paths` and to all below it. A path that can't be opened is left out.
    pub fn allow(
        &self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        access: Access,
    ) -> io::Result<()> {
        let open =
            |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        let mut files = paths.into_iter().flat_map(|path| open(path.as_ref()));
        files.try_for_each(|file| self.add_rule(&file.into(), access))
    }

    fn add_rule(&self, file: &File, access: Access) -> io::Result<()> {
        let possible = if file.metadata()?.is_dir() { ALL } else { OF_FILES };
        let rule = landlock_path_beneath_attr {
            allowed_access: (access & possible & self.known_access).into(),
            parent_fd: file.as_raw_fd(),
        };
        let (call, ruleset) = (libc::SYS_landlock_add_rule, self.descriptor.as_raw_fd());
        let kind = landlock_rule_type::LANDLOCK_RULE_PATH_BENEATH as u32;
        // SAFETY: the rule is a live value of the type that `kind` names.
        checked(unsafe { libc::syscall(call, ruleset, kind, &raw const rule, 0) }).map(drop)
    }

    /// Applies the rules for good, to the calling thread and to whatever it starts.
    pub fn enforce(self) -> io::Result<()> {
        rustix::thread::set_no_new_privs(true)?;
        let (call, ruleset) = (libc::SYS_landlock_restrict_self, self.descriptor.as_raw_fd());
        // SAFETY: the call takes only numbers.
        checked(unsafe { libc::syscall(call, ruleset, 0) }).map(drop)
    }
}

fn checked(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are from the kernel's `Documentation/userspace-api/landlock.rst`.
    #[test]
    fn each_version_forbids_all_the_access_that_it_knows() {
        let known = [1, 2, 3, 4, 5, 6, 7].map(|number| Version(number).known_access());
        assert_eq!(known, [0x1fff, 0x3fff, 0x7fff, 0x7fff, 0xffff, 0xffff, 0xffff]);
    }
}
