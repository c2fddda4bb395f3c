//! Keeps a submission, and the compiler that reads it, from the rest of the
//! machine. docs/security.md has the threat model.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

use std::ffi::OsString;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};

pub use system::{
    PendingConfinement, allows_renames, candidates, describe_call, hand_over, make_reachable,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Use what this machine has, and say what it lacks
    Auto,
    /// Grade only if compiler and tests are shown to be confined
    Required,
    /// Confine nothing; time, memory and output are still limited
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guards {
    pub landlock: bool,
    pub seccomp: bool,
    pub resource_limits: bool,
    pub other_user: bool,
}

impl Guards {
    pub const NONE: Self =
        Self { landlock: false, seccomp: false, resource_limits: false, other_user: false };
}

/// The confinement that was enforced, as reports describe it.
#[derive(Clone, Debug, Serialize)]
pub struct Enforced {
    pub mode: Mode,
    /// Whether every forbidden attempt of the probe failed.
    pub confined: bool,
    #[serde(flatten)]
    pub guards: Guards,
    /// The things that a submission could do but shouldn't, each worded to follow "it can".
    pub gaps: Vec<String>,
}

pub struct Sandbox {
    pub enforced: Enforced,
}

/// The restrictions that a child applies to itself before it touches a submission.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Confinement {
    pub guards: Guards,
    /// Whether a guard that the system refuses is left out. Otherwise that is an error.
    pub best_effort: bool,
    pub grader: u32,
    pub user: User,
    pub role: Role,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Worker {
        library: OsString,
        memory: u64,
        cpu_seconds: u64,
    },
    Compiler {
        readable: Vec<OsString>,
        folder: OsString,
        memory: u64,
        cpu_seconds: u64,
        archive: Archive,
    },
    /// A `#[test]` or a program under test, and whatever it starts.
    Test {
        programs: OsString,
        folder: OsString,
        memory: u64,
        cpu_seconds: u64,
        max_file_bytes: u64,
        network: Network,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Network {
    None,
    /// The process has a network of its own, with nothing in it but a loopback interface.
    Own,
    /// The machine can't give it that, so it uses the machine's network.
    Shared,
}

impl Role {
    #[cfg(target_os = "linux")]
    fn network(&self) -> Network {
        if let Self::Test { network, .. } = self { *network } else { Network::None }
    }
}

/// Whether the compiler makes an archive. It does that in a folder of its own and then moves the
/// archive out, which Landlock's first version can't allow.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Archive {
    None,
    /// The code is the grader's or the staff's, so on such a kernel Landlock is left out.
    OfTrustedCode,
    /// On such a kernel, moving and removing files only seem to work. The archive stays where the
    /// compiler made it, and the grader moves it.
    OfSubmission,
}

/// The id that one submission's processes have when the grader is root.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct User(u32);

impl User {
    /// Returns a fresh id, so that two submissions that are graded at once have nothing in common.
    pub fn next() -> Self {
        /// systemd reserves this range for its dynamic users, so no person has an id in it.
        const IDS: std::ops::Range<u32> = 61184..65520;
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        let number = std::process::id().wrapping_mul(101).wrapping_add(count);
        Self(IDS.start + number % (IDS.end - IDS.start))
    }
}

impl Sandbox {
    pub fn guards(&self) -> Guards {
        self.enforced.guards
    }

    /// Returns `None` if there are no guards to apply.
    pub fn confinement(&self, user: User, role: Role) -> Option<Confinement> {
        let guards = self.guards();
        (guards != Guards::NONE).then(|| Confinement::new(guards, user, role))
    }
}

impl Enforced {
    pub fn remedy(&self) -> &'static str {
        let Guards { landlock, seccomp, other_user, .. } = self.guards;
        if self.mode == Mode::Off {
            "Leave out `--sandbox off` to confine it."
        } else if !seccomp {
            "Confinement needs Linux with seccomp, on x86-64, ARM64 or RISC-V."
        } else if landlock {
            "Move the course out of the folders of the system and the toolchain, which the compiler has to read."
        } else if other_user {
            "This kernel offers no Landlock, so close the course folder to other users: chmod o-rwx FOLDER"
        } else {
            "This kernel offers no Landlock. Use one that does (5.13 or later), or grade as root with the course folder closed to other users."
        }
    }
}

impl Confinement {
    pub fn new(guards: Guards, user: User, role: Role) -> Self {
        Self { guards, best_effort: false, grader: std::process::id(), user, role }
    }
}
