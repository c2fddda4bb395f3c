//! Stores which student each marker has open, and which written report each student was marked on.

use std::time::Duration;

use jiff::Timestamp;

use super::columns::{Time, now};
use super::{AccountId, Db};
use crate::error::Result;

/// After this long, a marker is assumed to have left the page that they opened.
const CLAIM_TIME: Duration = Duration::from_secs(30 * 60);

/// A marker's *claim*: a record that they have opened a student's page. It locks nothing, but "Mark
/// the next" sends other markers to other students.
pub struct OpenPage {
    pub marker: String,
    pub student: AccountId,
    pub opened: Timestamp,
}

impl Db<'_> {
    /// Records that `marker` has opened the page of `student`, in place of their earlier claim.
    pub fn claim(&self, assignment: &str, marker: AccountId, student: AccountId) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)";
        self.run(sql, (assignment, marker, student, now()))
    }

    pub fn end_claim(&self, assignment: &str, marker: AccountId) -> Result<()> {
        self.run("DELETE FROM claims WHERE assignment = ? AND marker = ?", (assignment, marker))
    }

    pub fn claims_of_others(&self, assignment: &str, marker: AccountId) -> Result<Vec<OpenPage>> {
        self.all(
            "SELECT name, student, opened_at FROM claims JOIN accounts ON accounts.id = marker
             WHERE assignment = ? AND marker != ? AND opened_at > ? AND is_staff AND NOT is_closed",
            (assignment, marker, Time(Timestamp::now() - CLAIM_TIME)),
            |row| {
                let (marker, student, Time(opened)) = row.try_into()?;
                Ok(OpenPage { marker, student, opened })
            },
        )
    }

    pub fn set_marked_report(
        &self,
        assignment: &str,
        account: AccountId,
        sha256: Option<&str>,
    ) -> Result<()> {
        let sql = "DELETE FROM marked_reports WHERE assignment = ? AND account = ?";
        self.run(sql, (assignment, account))?;
        let sql = "INSERT INTO marked_reports SELECT ?1, ?2, ?3 WHERE ?3 NOTNULL";
        self.run(sql, (assignment, account, sha256))
    }

    /// The SHA-256 of the written report that the student's marker saw, if there was one.
    pub fn marked_report(&self, assignment: &str, account: AccountId) -> Result<Option<String>> {
        let sql = "SELECT sha256 FROM marked_reports WHERE assignment = ? AND account = ?";
        self.optional(sql, (assignment, account))
    }
}
