//! The groups that have a `check` in place of tests.

use serde::Deserialize;

use super::test_list::BuildSettings;
use crate::model::test::Test;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Clippy,
    Rustfmt,
    /// The package must build as it is, as `cargo build` would build it.
    Build,
}

/// Such a group is one public test, which has the group's name.
pub struct CheckTest {
    pub common: Test,
    pub check: Check,
    pub settings: BuildSettings,
}

impl Check {
    /// Returns the name by which rustup installs the check's tool, unless every Rust has that.
    pub fn component(self) -> Option<&'static str> {
        match self {
            Self::Clippy => Some("clippy"),
            Self::Rustfmt => Some("rustfmt"),
            Self::Build => None,
        }
    }
}
