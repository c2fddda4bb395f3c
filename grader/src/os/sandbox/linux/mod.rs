//! The guards that Linux has, in the order in which they go up.

mod calls;
mod files;
mod resources;
mod user;

use std::error::Error;

use rustix::process::{DumpableBehavior, Pid, Signal};

pub use calls::describe_call;
pub use user::{bring_within_reach, hand_over};

use super::{Confinement, Guards, Role};
use crate::os::scratch::Scratch;
use crate::os::toolchain::Toolchain;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The guards worth trying.
pub fn candidates(scratch: &Scratch, toolchain: &Toolchain) -> Guards {
    Guards {
        landlock: true,
        seccomp: true,
        resource_limits: true,
        other_user: user::is_possible(scratch, toolchain),
    }
}

/// A confinement that is half entered.
pub struct Entry {
    guards: Guards,
    /// Of the process that began it.
    id: u32,
    threads_on_machine: Option<u64>,
    filter: Option<calls::Filter>,
}

impl Entry {
    pub(super) fn begin(confinement: &Confinement) -> Result<Self, String> {
        let Confinement { guards: wanted, grader, user, ref role, .. } = *confinement;
        // These two read paths that the other user may not reach.
        let threads_on_machine = resources::threads_on_machine();
        let landlock =
            raise(confinement, wanted.landlock, "Landlock", || files::restrict(role))?.is_some();
        let other_user =
            raise(confinement, wanted.other_user, "another user id", || user::switch_to(user))?
                .is_some();
        // A change of user resets what this sets, so it comes after.
        detach(grader, role).map_err(|cause| format!("can't give up privileges: {cause}"))?;
        let filter = raise(confinement, wanted.seccomp, "seccomp", || calls::Filter::of(role))?;
        Ok(Self {
            guards: Guards { landlock, other_user, ..Guards::NONE },
            id: std::process::id(),
            threads_on_machine,
            filter,
        })
    }

    /// In the same process, or in a fork of it. Returns the guards now in force.
    pub fn finish(self, confinement: &Confinement) -> Result<Guards, String> {
        if std::process::id() != self.id {
            die_with(self.id).map_err(|cause| cause.to_string())?;
        }
        let limit = || resources::limit(&confinement.role, self.threads_on_machine);
        let resource_limits =
            raise(confinement, confinement.guards.resource_limits, "resource limits", limit)?
                .is_some();
        let seccomp = match self.filter {
            Some(filter) => raise(confinement, true, "seccomp", || filter.install())?.is_some(),
            None => false,
        };
        Ok(Guards { resource_limits, seccomp, ..self.guards })
    }
}

/// `None` if the guard isn't wanted, or the system refuses one that can be done without.
fn raise<T>(
    confinement: &Confinement,
    is_wanted: bool,
    name: &str,
    guard: impl FnOnce() -> Outcome<T>,
) -> Result<Option<T>, String> {
    match is_wanted.then(guard) {
        Some(Err(cause)) if !confinement.best_effort => Err(format!("can't apply {name}: {cause}")),
        outcome => Ok(outcome.and_then(Result::ok)),
    }
}

/// Gives up every privilege, and arranges not to outlive the grader.
fn detach(grader: u32, role: &Role) -> Outcome {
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
    die_with(grader)
}

fn die_with(parent: u32) -> Outcome {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if rustix::process::getppid() != Pid::from_raw(parent.cast_signed()) {
        return Err("the grader has gone".into());
    }
    Ok(())
}
