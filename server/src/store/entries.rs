//! What is particular to one student in one assignment: partner, extension and marks.

use std::collections::BTreeMap;

use grader::hosting::{Digest, Points};
use jiff::Timestamp;

use super::columns::{DigestColumn, Json, Time};
use super::{Account, AccountId, Db};
use crate::problem::Result;

#[derive(Default)]
pub struct Entry {
    /// They are partners once the other has named this one too.
    pub named_partner: Option<AccountId>,
    pub extension: Option<Timestamp>,
    pub adjustment: Option<f64>,
    /// For staff only.
    pub reason: String,
    pub marks: BTreeMap<String, Points>,
    /// The file that counted when the marks were given.
    pub marked_source: Option<Digest>,
}

/// Those who share submissions, tokens and a deadline, as one of them sees it.
pub struct Team {
    pub student: Account,
    pub partner: Option<Account>,
    /// The later of theirs.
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
            Ok(Entry {
                named_partner: row.get("named_partner")?,
                extension: row.get::<_, Option<Time>>("extended_to")?.map(|time| time.0),
                adjustment: row.get("adjustment")?,
                reason: row.get("reason")?,
                marks: row.get::<_, Json<_>>("marks")?.0,
                marked_source: row
                    .get::<_, Option<DigestColumn>>("marked_source")?
                    .map(|digest| digest.0),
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
        self.run(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                assignment,
                account,
                named_partner,
                extension.map(Time),
                adjustment,
                reason,
                Json(marks),
                source,
            ),
        )
        .map(drop)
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

    /// Those who have named `account` as their partner.
    pub fn suitors(&self, assignment: &str, account: AccountId) -> Result<Vec<Account>> {
        let sql = "SELECT account FROM entries WHERE assignment = ? AND named_partner = ?";
        self.all(sql, (assignment, account), |row| row.get(0))?
            .into_iter()
            .map(|id| self.account(id))
            .collect()
    }
}
