//! The accounts of students and staff.

use std::collections::BTreeSet;

use grader::hosting::Member;
use rusqlite::Row;

use super::Db;
use super::columns::Json;
use crate::error::{Error, Result, reject};
use crate::passwords::PasswordHash;

pub type AccountId = i64;

pub const MAX_NAME_CHARS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Student,
    Staff,
}

#[derive(Clone)]
pub struct Account {
    pub id: AccountId,
    /// The name to sign in with. Exported sheets have it in their `student` column.
    pub name: String,
    pub full_name: String,
    pub aliases: Vec<String>,
    pub role: Role,
    pub has_signed_in: bool,
    /// Nobody can sign in to a closed account.
    pub is_closed: bool,
    /// The student has left the class. Their work is kept, but left out of statistics and exports.
    pub is_dropped: bool,
}

pub fn check_account_name(name: &str) -> Result<()> {
    // A colon would end the name in HTTP's basic authentication.
    let is_allowed = |it: char| !it.is_control() && it != ':';
    if (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    let name = name.escape_debug();
    reject(format!(
        "`{name}` can't be an account: that has 1 to {MAX_NAME_CHARS} characters, and no colon"
    ))
}

/// Lists a member's ids other than the account's name, separated by commas.
pub fn other_ids(member: &Member) -> String {
    let others = member.aliases.iter().filter(|alias| **alias != member.id);
    Vec::from_iter(BTreeSet::from_iter(others.map(String::as_str))).join(", ")
}

impl Account {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            full_name: row.get("full_name")?,
            aliases: row.get::<_, Json<_>>("aliases")?.0,
            role: if row.get("is_staff")? { Role::Staff } else { Role::Student },
            has_signed_in: row.get("has_signed_in")?,
            is_closed: row.get("is_closed")?,
            is_dropped: row.get("is_dropped")?,
        })
    }

    pub fn is_staff(&self) -> bool {
        self.role == Role::Staff
    }

    pub fn is_in_class(&self) -> bool {
        !self.is_staff() && !self.is_dropped
    }

    /// Finds the email address among the account's ids. The account's name is tried last, because
    /// importing a roster can correct the other ids but not that name.
    pub fn address(&self) -> Option<&str> {
        let others = self.aliases.iter().filter(|alias| **alias != self.name);
        others.chain([&self.name]).map(String::as_str).find(|id| id.contains('@'))
    }

    pub fn member(&self) -> Member {
        Member { aliases: self.aliases.clone(), ..Member::new(&self.name, &self.full_name) }
    }

    pub fn label(&self) -> String {
        if self.full_name.is_empty() {
            self.name.clone()
        } else {
            format!("{} ({})", self.full_name, self.name)
        }
    }
}

impl Db<'_> {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        self.all("SELECT * FROM accounts ORDER BY is_staff DESC, name", [], Account::of)
    }

    pub fn account(&self, id: AccountId) -> Result<Account> {
        self.first("SELECT * FROM accounts WHERE id = ?", [id], Account::of)?
            .ok_or_else(Error::not_found)
    }

    /// Finds the account with this name, or else the only account that has it as another id.
    pub fn account_named(&self, name: &str) -> Result<Option<Account>> {
        let sql = "SELECT * FROM accounts WHERE name = ?";
        if let Some(account) = self.first(sql, [name], Account::of)? {
            return Ok(Some(account));
        }
        Ok(<[_; 1]>::try_from(self.accounts_with_id(name)?).ok().map(|[only]| only))
    }

    pub fn accounts_with_id(&self, id: &str) -> Result<Vec<Account>> {
        let sql = "SELECT * FROM accounts WHERE name = ?1
                   OR EXISTS (SELECT 1 FROM json_each(aliases) WHERE value = ?1 COLLATE NOCASE)";
        self.all(sql, [id], Account::of)
    }

    pub fn has_staff(&self) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM accounts WHERE is_staff)", [])
    }

    pub fn add_account(
        &self,
        member: &Member,
        role: Role,
        password: &PasswordHash,
    ) -> Result<Account> {
        let name = member.id.trim();
        check_account_name(name)?;
        if self.value("SELECT EXISTS (SELECT 1 FROM accounts WHERE name = ?)", [name])? {
            return reject(format!("there is an account `{name}` already"));
        }
        self.run(
            "INSERT INTO accounts (name, full_name, aliases, is_staff, password_hash) VALUES (?, ?, ?, ?, ?)",
            (name, &member.name, Json(&member.aliases), role == Role::Staff, &password.0),
        )?;
        self.account(self.0.last_insert_rowid())
    }

    pub fn update_account(&self, id: AccountId, member: &Member) -> Result<()> {
        let sql = "UPDATE accounts SET name = ?, full_name = ?, aliases = ? WHERE id = ?";
        self.run(sql, (&member.id, &member.name, Json(&member.aliases), id))
    }

    /// Stores the account's role, and whether it is closed or dropped. Closing signs it out.
    pub fn set_status(&self, account: &Account) -> Result<()> {
        let sql = "UPDATE accounts SET is_staff = ?, is_closed = ?, is_dropped = ? WHERE id = ?";
        self.run(sql, (account.is_staff(), account.is_closed, account.is_dropped, account.id))?;
        self.run("DELETE FROM sessions WHERE account = ? AND ?", (account.id, account.is_closed))
    }

    pub fn password_hash(&self, id: AccountId) -> Result<PasswordHash> {
        self.value("SELECT password_hash FROM accounts WHERE id = ?", [id]).map(PasswordHash)
    }

    /// Sets the password, and signs the account out everywhere.
    pub fn set_password(&self, id: AccountId, password: &PasswordHash) -> Result<()> {
        self.run("UPDATE accounts SET password_hash = ? WHERE id = ?", (&password.0, id))?;
        self.run("DELETE FROM sessions WHERE account = ?", [id])
    }

    pub fn note_sign_in(&self, id: AccountId) -> Result<()> {
        self.run("UPDATE accounts SET has_signed_in = 1 WHERE id = ?", [id])
    }

    /// Whether the account has handed anything in, or shares in a partner's work.
    pub fn has_work(&self, id: AccountId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM uploads WHERE account = ?1) OR EXISTS (
               SELECT 1 FROM entries own JOIN entries other USING (assignment)
               WHERE own.account = ?1 AND own.named_partner = other.account AND other.named_partner = ?1)",
            [id],
        )
    }

    pub fn remove_account(&self, id: AccountId) -> Result<()> {
        if self.has_work(id)? {
            return reject(
                "an account with work or a partner is never removed. Close it, or mark the student as dropped",
            );
        }
        self.run("DELETE FROM accounts WHERE id = ?", [id])
    }
}
