//! Stores each student's partner, extension, adjustment and marks for an assignment.

use std::collections::BTreeMap;

use grader::hosting::{Digest, Points};
use jiff::Timestamp;

use super::columns::{DigestColumn, Json, Time};
use super::{Account, AccountId, Db};
use crate::error::Result;

#[derive(Default)]
pub struct Entry {
    /// Two students are partners once each has named the other.
    pub named_partner: Option<AccountId>,
    pub extension: Option<Timestamp>,
    pub adjustment: Option<f64>,
    /// The reason for the extension or the adjustment, which only staff see.
    pub reason: String,
    pub marks: BTreeMap<String, Points>,
    /// The digest of the source file that counted when the marks were given.
    pub marked_source: Option<Digest>,
}

/// A student and any partner. They share submissions, tokens and a deadline.
pub struct Team {
    pub student: Account,
    pub partner: Option<Account>,
    /// The later of the two partners' extensions.
    pub extension: Option<Timestamp>,
}

impl Team {
    pub fn members(&self) -> impl Iterator<Item = &Account> {
        [&self.student].into_iter().chain(&self.partner)
    }
}

impl Db<'_> {
    pub fn entry(&self, assignment: &str, account: AccountId) -> Result<Entry> {
        let sql = "SELECT * FROM entries WHERE assignment = ? AND account = ?";
        let entry = self.first(sql, (assignment, account), |row| {
            let marked_source: Option<DigestColumn> = row.get("marked_source")?;
            Ok(Entry {
                named_partner: row.get("named_partner")?,
                extension: row.get::<_, Option<Time>>("extended_to")?.map(|time| time.0),
                adjustment: row.get("adjustment")?,
                reason: row.get("reason")?,
                marks: row.get::<_, Json<_>>("marks")?.0,
                marked_source: marked_source.map(|digest| digest.0),
            })
        });
        Ok(entry?.unwrap_or_default())
    }

    pub fn change_entry(
        &self,
        assignment: &str,
        account: AccountId,
        change: impl FnOnce(&mut Entry),
    ) -> Result<()> {
        let mut entry = self.entry(assignment, account)?;
        change(&mut entry);
        let Entry { named_partner, extension, adjustment, reason, marks, marked_source } = entry;
        let source = marked_source.as_ref().map(Digest::as_str);
        let (extension, marks) = (extension.map(Time), Json(marks));
        self.run(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (assignment, account, named_partner, extension, adjustment, reason, marks, source),
        )
    }

    pub fn team(&self, assignment: &str, student: &Account) -> Result<Team> {
        let own = self.entry(assignment, student.id)?;
        let mut team = Team { student: student.clone(), partner: None, extension: own.extension };
        if let Some(named) = own.named_partner {
            let other = self.entry(assignment, named)?;
            if other.named_partner == Some(student.id) {
                (team.partner, team.extension) =
                    (Some(self.account(named)?), own.extension.max(other.extension));
            }
        }
        Ok(team)
    }

    pub fn team_of(&self, assignment: &str, student: AccountId) -> Result<Team> {
        self.team(assignment, &self.account(student)?)
    }

    /// Sets or clears the student's choice of partner, and forgets any request that was declined.
    pub fn name_partner(
        &self,
        assignment: &str,
        student: AccountId,
        partner: Option<AccountId>,
    ) -> Result<()> {
        let sql = "DELETE FROM declined_requests WHERE assignment = ? AND account = ?";
        self.run(sql, (assignment, student))?;
        self.change_entry(assignment, student, |entry| entry.named_partner = partner)
    }

    pub fn named_by(&self, assignment: &str, account: AccountId) -> Result<Vec<Account>> {
        let sql = "SELECT account FROM entries WHERE assignment = ? AND named_partner = ?";
        let ids = self.all(sql, (assignment, account), |row| row.get(0))?;
        ids.into_iter().map(|id| self.account(id)).collect()
    }

    pub fn decline_partner(&self, assignment: &str, asker: AccountId, by: AccountId) -> Result<()> {
        self.change_entry(assignment, asker, |entry| entry.named_partner = None)?;
        let sql = "INSERT OR REPLACE INTO declined_requests VALUES (?, ?, ?)";
        self.run(sql, (assignment, asker, by))
    }

    /// Who declined the last partner request that `account` made, if anyone did.
    pub fn declined_by(&self, assignment: &str, account: AccountId) -> Result<Option<Account>> {
        let sql = "SELECT declined_by FROM declined_requests WHERE assignment = ? AND account = ?";
        self.optional(sql, (assignment, account))?.map(|id| self.account(id)).transpose()
    }
}
