//! An assignment's terms: its deadline, the marks that staff give, and the server's settings.

#![cfg_attr(
    not(feature = "staff"),
    expect(dead_code, reason = "a student's build only checks them")
)]

use serde::{Deserialize, Serialize};

use super::file::Origin;
use crate::model::units::Points;

/// The settings on which no test's result depends.
pub struct Terms {
    pub deadline: DeadlineKeys,
    pub server: ServerKeys,
    pub manual: Vec<ManualMark>,
}

/// A mark that staff give, beside the tests.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ManualMark {
    pub name: String,
    pub points: Points,
    pub evidence: Option<EvidenceKind>,
    /// Whether the mark is part of the score and of the maximum.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts: bool,
}

/// The kind of evidence from which the grader suggests a mark.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceKind {
    Tests,
    Style,
}

/// The rule for which of a student's attempts counts.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptPolicy {
    #[default]
    Last,
    Best,
}

/// The deadline's settings, left unparsed because only the staff's build knows about time zones.
pub struct DeadlineKeys {
    pub due: Option<RawSetting>,
    pub late: Option<RawSetting>,
    pub attempt: AttemptPolicy,
}

/// The settings that only the submit server uses.
#[derive(Clone, Copy)]
pub struct ServerKeys {
    /// How often in any 24 hours a team may see its secret tests' results before their release.
    pub tokens: u8,
    pub partners: bool,
    /// Whether each student also hands in a report.
    pub report: bool,
}

pub struct RawSetting {
    pub text: String,
    pub origin: Origin,
}
