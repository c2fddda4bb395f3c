//! Switches a child to another user id, when the grader runs as root.

use std::os::unix::fs::{chown, fchown};
use std::path::Path;
use std::{fs, io};

use rustix::process::{Gid, Uid, geteuid};
use rustix::thread::{set_thread_gid, set_thread_groups, set_thread_uid};

use super::ChildResult;
use crate::model::error::{Blame, Result};
use crate::os::files::share;
use crate::os::sandbox::{Role, User};
use crate::os::scratch::{Scratch, is_open_to_others};
use crate::os::toolchain::{STYLE_TOOLS, Toolchain};

pub fn is_possible(scratch: &Scratch, toolchain: &Toolchain) -> bool {
    // Root in a container may be unable to give files away.
    let can_hand_over =
        || scratch.folder().is_ok_and(|folder| hand_over(folder.path(), User::next()).is_ok());
    geteuid().is_root()
        && is_open_to_others(scratch.path())
        && toolchain.linker.as_deref().is_none_or(is_open_to_others)
        && can_hand_over()
}

pub fn hand_over(path: &Path, User(id): User) -> io::Result<()> {
    chown(path, Some(id), Some(id))
}

/// The process has only one thread, so changing that thread's ids changes the whole process.
pub fn switch_to(User(id): User, role: &Role) -> ChildResult {
    if let Role::Test { .. } = role {
        // A program may open `/dev/stdout`, and only the owner of a pipe can open it again.
        fchown(rustix::stdio::stdout(), Some(id), None)?;
        fchown(rustix::stdio::stderr(), Some(id), None)?;
    }
    set_thread_groups(&[])?;
    set_thread_gid(Gid::from_raw(id))?;
    Ok(set_thread_uid(Uid::from_raw(id))?)
}

/// rustup keeps root's toolchain in root's home, which others can't enter. Such
/// a toolchain is linked, or else copied, into the scratch folder.
pub fn make_reachable(toolchain: &mut Toolchain, scratch: &Scratch) -> Result<()> {
    if is_open_to_others(&toolchain.rustc) {
        return Ok(());
    }
    let mirror = scratch.path().join("toolchain");
    let target = Path::new("lib/rustlib").join(&toolchain.host);
    let mirror_all = || -> io::Result<()> {
        share(&toolchain.rustc, &mirror.join("bin/rustc"))?;
        for name in STYLE_TOOLS {
            if let Some(tool) = toolchain.tool(name) {
                share(&tool, &mirror.join("bin").join(name))?;
            }
        }
        for entry in fs::read_dir(toolchain.sysroot.join("lib"))? {
            let entry = entry?;
            if entry.path().is_file() {
                share(&entry.path(), &mirror.join("lib").join(entry.file_name()))?;
            }
        }
        share(&toolchain.sysroot.join(&target), &mirror.join(&target))
    };
    mirror_all().or_machine(format!(
        "can't put the toolchain in {} where another user can run it",
        toolchain.sysroot.display()
    ))?;
    toolchain.rustc = mirror.join("bin/rustc");
    toolchain.sysroot = mirror;
    Ok(())
}
