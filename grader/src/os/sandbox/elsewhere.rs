//! Systems other than Linux have no guards.

use std::io;
use std::path::Path;

use super::{Confinement, Guards, User};
use crate::model::error::Result;
use crate::os::scratch::Scratch;
use crate::os::toolchain::Toolchain;

pub fn candidates(_scratch: &Scratch, _toolchain: &Toolchain) -> Guards {
    Guards::NONE
}

pub fn allows_renames() -> bool {
    true
}

pub fn make_reachable(_toolchain: &mut Toolchain, _scratch: &Scratch) -> Result<()> {
    Ok(())
}

pub fn hand_over(_path: &Path, _user: User) -> io::Result<()> {
    Ok(())
}

/// This type has no values, because these systems can't confine a process.
pub enum PendingConfinement {}

impl PendingConfinement {
    pub fn begin(_confinement: &Confinement) -> Result<Self, String> {
        Err("this system can't confine a process".into())
    }

    pub fn finish(self) -> Result<Guards, String> {
        match self {}
    }
}

pub fn describe_call(number: i32) -> String {
    format!("make system call {number}")
}
