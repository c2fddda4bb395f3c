//! Remembers each form that issued passwords, until the session that sent the form ends.

use grader::hosting::Digest;
use serde::{Deserialize, Serialize};

use super::columns::Json;
use super::{Account, AccountId, Db, sessions};
use crate::error::Result;
use crate::passwords::PasswordHash;

pub struct PasswordForm {
    pub salt: String,
    pub summary: String,
    pub recipients: Vec<Recipient>,
}

/// An account that a form gave a password to.
#[derive(Serialize, Deserialize)]
pub struct Recipient {
    account: AccountId,
    hash_digest: Digest,
}

impl Recipient {
    pub fn new(account: AccountId, hash: &PasswordHash) -> Self {
        Self { account, hash_digest: Digest::of(&[&hash.0]) }
    }
}

impl Db<'_> {
    pub fn password_form(&self, cookie: &str, digest: &Digest) -> Result<Option<PasswordForm>> {
        let sql =
            "SELECT salt, summary, holders FROM password_forms WHERE session = ? AND digest = ?";
        self.first(sql, (sessions::digest(cookie), digest.as_str()), |row| {
            let (salt, summary, Json(recipients)) = row.try_into()?;
            Ok(PasswordForm { salt, summary, recipients })
        })
    }

    /// Stores the form, unless its session has ended, as when staff reset their own password.
    pub fn add_password_form(
        &self,
        cookie: &str,
        digest: &Digest,
        form: &PasswordForm,
    ) -> Result<()> {
        let PasswordForm { salt, summary, recipients } = form;
        self.run(
            "INSERT INTO password_forms SELECT digest, ?, ?, ?, ? FROM sessions WHERE digest = ?",
            (digest.as_str(), salt, summary, Json(recipients), sessions::digest(cookie)),
        )
    }

    /// Returns the recipient's account, unless its password has changed since the form set it.
    pub fn account_of_recipient(&self, recipient: &Recipient) -> Result<Option<Account>> {
        let sql = "SELECT password_hash FROM accounts WHERE id = ?";
        let hash = self.optional::<String>(sql, [recipient.account])?;
        let is_unchanged = hash.is_some_and(|hash| Digest::of(&[&hash]) == recipient.hash_digest);
        is_unchanged.then(|| self.account(recipient.account)).transpose()
    }
}
