//! The history of who changed which mark, extension or account.

use jiff::Timestamp;
use rusqlite::Row;

use super::columns::{Time, now};
use super::{Account, AccountId, Db};
use crate::error::Result;

pub struct Change {
    pub id: i64,
    pub time: Timestamp,
    /// The name of the user who made the change.
    pub author: String,
    /// `None` once the account has been removed.
    pub account: Option<AccountId>,
    pub account_name: String,
    pub assignment: Option<String>,
    pub what: String,
    /// `old` and `new` are blank for an event that has no value, such as a password reset.
    pub old: String,
    pub new: String,
}

#[derive(Default)]
pub struct ChangeFilter<'a> {
    pub account: Option<AccountId>,
    pub assignment: Option<&'a str>,
    /// Selects only the changes with a lower id.
    pub before: Option<i64>,
}

/// Adds changes to `account` to the history, in the same transaction that makes them. `author` is
/// the name of the user who makes the changes.
pub struct Recorder<'a> {
    pub db: &'a Db<'a>,
    pub author: &'a str,
    pub account: &'a Account,
    pub assignment: Option<&'a str>,
}

impl Change {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            time: row.get::<_, Time>("made_at")?.0,
            author: row.get("author")?,
            account: row.get("present_account")?,
            account_name: row.get("account_name")?,
            assignment: row.get("assignment")?,
            what: row.get("what")?,
            old: row.get("old")?,
            new: row.get("new")?,
        })
    }
}

impl<'a> Recorder<'a> {
    /// Returns a recorder whose changes belong to `assignment`, and not to the account itself.
    pub fn within(self, assignment: &'a str) -> Self {
        Self { assignment: Some(assignment), ..self }
    }
    pub fn event(&self, what: &str) -> Result<()> {
        self.insert(what, "", "")
    }

    pub fn change(&self, what: &str, old: &str, new: &str) -> Result<()> {
        if old == new { Ok(()) } else { self.insert(what, old, new) }
    }

    /// Returns the name of the user who last changed `what` for this account.
    pub fn last_author(&self, what: &str) -> Result<Option<String>> {
        let sql = "SELECT author FROM changes WHERE account = ? AND assignment IS ? AND what = ? ORDER BY id DESC";
        self.db.optional(sql, (self.account.id, self.assignment, what))
    }

    fn insert(&self, what: &str, old: &str, new: &str) -> Result<()> {
        let Self { db, author, account, assignment } = self;
        let sql = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)";
        db.run(sql, (now(), author, account.id, &account.name, assignment, what, old, new))
    }
}

impl Db<'_> {
    /// Returns a recorder for the changes that the user named `author` makes to `account`.
    pub fn recorder<'a>(&'a self, author: &'a str, account: &'a Account) -> Recorder<'a> {
        Recorder { db: self, author, account, assignment: None }
    }

    pub fn changes(&self, filter: &ChangeFilter, limit: u32) -> Result<Vec<Change>> {
        self.all(
            "SELECT changes.*, accounts.id AS present_account
             FROM changes LEFT JOIN accounts ON accounts.id = account
             WHERE (?1 ISNULL OR account = ?1) AND (?2 ISNULL OR assignment = ?2)
               AND (?3 ISNULL OR changes.id < ?3)
             ORDER BY changes.id DESC LIMIT ?4",
            (filter.account, filter.assignment, filter.before, limit),
            Change::of,
        )
    }
}
