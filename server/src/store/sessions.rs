//! Who is signed in.

use std::time::Duration;

use grader::hosting::Digest;
use jiff::Timestamp;

use super::columns::{Time, now};
use super::{Account, AccountId, Db};
use crate::error::Result;

pub const SESSION_TIME: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) fn digest(cookie: &str) -> String {
    Digest::of(&["session", cookie]).as_str().to_owned()
}

impl Db<'_> {
    pub fn begin_session(&self, account: AccountId, cookie: &str) -> Result<()> {
        self.run("DELETE FROM sessions WHERE expires_at <= ?", [now()])?;
        let end = Time(Timestamp::now() + SESSION_TIME);
        self.run("INSERT INTO sessions VALUES (?, ?, ?)", (digest(cookie), account, end))?;
        self.note_sign_in(account)
    }

    pub fn session(&self, cookie: &str) -> Result<Option<Account>> {
        let sql = "SELECT account FROM sessions JOIN accounts ON accounts.id = account
                   WHERE digest = ? AND expires_at > ? AND NOT is_closed";
        self.optional(sql, (digest(cookie), now()))?.map(|id| self.account(id)).transpose()
    }

    pub fn end_session(&self, cookie: &str) -> Result<()> {
        self.run("DELETE FROM sessions WHERE digest = ?", [digest(cookie)])
    }
}
