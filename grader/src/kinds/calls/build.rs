//! What compiling a submission has made.

use super::faults::Findings;
use super::scaffold::Scaffold;
use crate::compile::{BuildDir, names};
use crate::model::digest::Digest;

pub struct Build {
    /// This folder has the unoptimised library. If nothing compiled there is no folder,
    /// and `findings` says for every function why it can't be tested.
    pub dir: Option<BuildDir>,
    pub findings: Findings,
    /// The key under which the build is stored, if builds are stored.
    pub key: Option<Digest>,
}

/// Returns the names of the files that repair may have changed.
pub fn sources(scaffold: &Scaffold) -> Vec<String> {
    let driver = scaffold.assignment.calls.driver.iter().map(names::support_file);
    [names::SUBMISSION.into(), names::ROOT.into()].into_iter().chain(driver).collect()
}
