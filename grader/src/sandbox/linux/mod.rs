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
use crate::scratch::Scratch;
use crate::toolchain::Toolchain;

type Outcome = Result<(), Box<dyn Error>>;

/// The guards worth trying.
pub fn candidates(scratch: &Scratch, toolchain: &Toolchain) -> Guards {
    Guards {
        landlock: true,
        seccomp: true,
        resource_limits: true,
        other_user: user::is_possible(scratch, toolchain),
    }
}

pub fn enter(confinement: &Confinement) -> Result<Guards, String> {
    let Confinement { guards: wanted, best_effort, grader, user, ref role } = *confinement;
    let raise = |wanted: bool, name: &str, guard: &dyn Fn() -> Outcome| match wanted.then(guard) {
        Some(Ok(())) => Ok(true),
        Some(Err(cause)) if !best_effort => Err(format!("can't apply {name}: {cause}")),
        _ => Ok(false),
    };
    // These two read paths that the other user may not reach.
    let resource_limits =
        raise(wanted.resource_limits, "resource limits", &|| resources::limit(role))?;
    let landlock = raise(wanted.landlock, "Landlock", &|| files::restrict(role))?;
    let other_user = raise(wanted.other_user, "another user id", &|| user::switch_to(user))?;
    // A change of user resets what this sets, so it comes after.
    detach(grader, role).map_err(|cause| format!("can't give up privileges: {cause}"))?;
    let seccomp = raise(wanted.seccomp, "seccomp", &|| calls::restrict(role))?;
    Ok(Guards { landlock, seccomp, resource_limits, other_user })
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
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if rustix::process::getppid() != Pid::from_raw(grader.cast_signed()) {
        return Err("the grader has gone".into());
    }
    Ok(())
}
