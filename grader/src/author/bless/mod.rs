//! Writes what the reference gives into the tests as what they expect, and changes nothing else.

mod calls;
mod file;
mod programs;

use std::path::Path;

pub use file::BlessedFile;

use crate::assignment::{Assignment, OnInvalid};
use crate::model::error::Result;
use crate::model::test::View;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

/// Writes the missing values. With `update`, it also replaces any that the reference contradicts.
pub fn bless(folder: &Path, update: bool) -> Result<Vec<BlessedFile>> {
    let on_invalid = if update { OnInvalid::Drop } else { OnInvalid::Refuse };
    let assignment = Assignment::load_unblessed(folder, View::Staff, on_invalid)?;
    let (machine, mut files) =
        (Machine::open(Mode::Auto, &assignment.private_files())?, Vec::new());
    if !assignment.calls.tests.is_empty() {
        files = calls::bless(&machine, &assignment, update)?;
    }
    if !assignment.programs.is_empty() {
        programs::bless(&machine, &assignment, update, &mut files)?;
    }
    // Writing comes last, so that no file changes if the reference fails a case.
    files.iter().try_for_each(BlessedFile::save).map(|()| files)
}
