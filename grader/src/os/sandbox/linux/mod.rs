//! Applies Linux's guards to a process, in the order that they need.

mod files;
mod landlock;
mod network;
mod resources;
mod syscalls;
mod test_syscalls;
mod user;

use rustix::process::{DumpableBehavior, Pid, Signal};

pub use files::allows_renames;
pub use syscalls::describe_call;
pub use user::{hand_over, make_reachable};

use super::{Archive, Confinement, Guards, Network, Role};
use crate::os::ChildResult;
use crate::os::scratch::Scratch;
use crate::os::toolchain::Toolchain;

/// Returns the guards that are worth trying on this machine.
pub fn candidates(scratch: &Scratch, toolchain: &Toolchain) -> Guards {
    Guards {
        landlock: true,
        seccomp: true,
        resource_limits: true,
        other_user: user::is_possible(scratch, toolchain),
    }
}

/// A confinement of which only the first guards have been applied.
pub struct PendingConfinement<'a> {
    confinement: &'a Confinement,
    guards: Guards,
    /// The id of the process that began the confinement.
    pid: u32,
    threads_on_machine: Option<u64>,
    filter: Option<syscalls::Filter>,
}

impl<'a> PendingConfinement<'a> {
    /// Applies to the calling process the guards that a fork server can share with its workers.
    /// [`Self::finish`] applies the rest. The process must have only one thread.
    pub fn begin(confinement: &'a Confinement) -> Result<Self, String> {
        let Confinement { guards: wanted, grader, user, ref role, .. } = *confinement;
        // This and Landlock come early, because they read paths that the other user may not reach.
        let threads_on_machine = resources::threads_on_machine();
        let cannot_isolate = |cause| format!("can't make a network namespace: {cause}");
        let lacks_network = role.network() == Network::Own
            && !network::isolate_as_root().map_err(cannot_isolate)?;
        let (restrict, switch) = (|| files::restrict(role), || user::switch_to(user, role));
        let landlock = try_guard(confinement, wanted.landlock, "Landlock", restrict)?.is_some();
        let other_user =
            try_guard(confinement, wanted.other_user, "another user id", switch)?.is_some();
        lacks_network.then(network::isolate_as_user).transpose().map_err(cannot_isolate)?;
        // This must follow the change of user, which would reset the settings that it makes.
        drop_privileges(grader, role)
            .map_err(|cause| format!("can't give up privileges: {cause}"))?;
        let guards = Guards { landlock, other_user, ..Guards::NONE };
        let filter = try_guard(confinement, wanted.seccomp, "seccomp", || {
            syscalls::Filter::of(role, guards)
        })?;
        Ok(Self { confinement, guards, pid: std::process::id(), threads_on_machine, filter })
    }

    /// Applies the remaining guards, in this process or a fork, and returns all guards in force.
    pub fn finish(self) -> Result<Guards, String> {
        let confinement = self.confinement;
        if std::process::id() != self.pid {
            die_with_parent(self.pid).map_err(|cause| cause.to_string())?;
        }
        let limit = || resources::limit(&confinement.role, self.threads_on_machine);
        let resource_limits =
            try_guard(confinement, confinement.guards.resource_limits, "resource limits", limit)?
                .is_some();
        let seccomp = match self.filter {
            Some(filter) => try_guard(confinement, true, "seccomp", || filter.install())?.is_some(),
            None => false,
        };
        Ok(Guards { resource_limits, seccomp, ..self.guards })
    }
}

/// Applies one guard. Returns `None` if the guard isn't wanted, or if the system refuses it and the
/// confinement is only a best effort.
fn try_guard<T>(
    confinement: &Confinement,
    is_wanted: bool,
    name: &str,
    guard: impl FnOnce() -> ChildResult<T>,
) -> Result<Option<T>, String> {
    match is_wanted.then(guard) {
        Some(Err(cause)) if !confinement.best_effort => Err(format!("can't apply {name}: {cause}")),
        outcome => Ok(outcome.and_then(Result::ok)),
    }
}

/// Gives up every privilege, and arranges not to outlive the grader.
fn drop_privileges(grader: u32, role: &Role) -> ChildResult {
    use rustix::thread::{CapabilitySet, CapabilitySets};
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?;
    rustix::thread::set_no_new_privs(true)?;
    if let Role::Worker { .. } = role {
        // A core file would hold secret arguments, and a core handler ignores the size limit.
        rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    }
    if let Role::Test { .. } = role {
        // A program whose parent has ended stays the test's child, and so within its limits.
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    }
    die_with_parent(grader)
}

fn die_with_parent(parent: u32) -> ChildResult {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if rustix::process::getppid() != Pid::from_raw(parent.cast_signed()) {
        return Err("the grader has gone".into());
    }
    Ok(())
}
