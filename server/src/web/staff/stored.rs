//! Reads the stored values of the marking page's forms, both for showing and for saving them.

use std::collections::BTreeMap;

use grader::hosting::{HostedAssignment, ManualMark};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::edit::Values;
use crate::error::Result;
use crate::standings;
use crate::store::{Account, AccountId, Db, Team};

/// One student's stored marks, and the written report that counted when they were read.
#[derive(Serialize, Deserialize)]
pub struct StoredMarks {
    pub values: Values,
    /// The written report's SHA-256.
    pub report: Option<String>,
}

/// What the `seen` field of the marks form holds.
pub type TeamMarks = BTreeMap<AccountId, StoredMarks>;

pub fn mark_field(mark: &ManualMark) -> String {
    format!("mark:{}", mark.name)
}

pub fn marks(db: &Db, hosted: &HostedAssignment, team: &Team) -> Result<TeamMarks> {
    let of_member = |member: &Account| {
        let given = db.entry(hosted.name(), member.id)?.marks;
        let text = |name| given.get(name).map(ToString::to_string).unwrap_or_default();
        let values = hosted.manual().iter().map(|it| (mark_field(it), text(&it.name))).collect();
        Ok((
            member.id,
            StoredMarks { values, report: standings::counting_report(db, hosted, member)? },
        ))
    };
    team.members().map(of_member).collect()
}

/// Formats a time for a `datetime-local` field.
pub fn local_time(hosted: &HostedAssignment, time: Timestamp) -> String {
    hosted.zoned(time).strftime("%Y-%m-%dT%H:%M").to_string()
}

pub fn exceptions(db: &Db, hosted: &HostedAssignment, student: AccountId) -> Result<Values> {
    let entry = db.entry(hosted.name(), student)?;
    let due = hosted.extension(entry.extension).map(|time| local_time(hosted, time));
    Ok(Values::from_iter([
        ("due", due.unwrap_or_default()),
        ("adjustment", entry.adjustment.map(|points| points.to_string()).unwrap_or_default()),
        ("reason", entry.reason),
    ]))
}
