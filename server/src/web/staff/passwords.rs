//! Issues passwords. If a browser sends the same form twice, it gets the same passwords again.
//!
//! After a double click the browser shows only the second response, which must therefore list the
//! passwords that the first request set. Passwords must not be stored, so they are derived again
//! from a random salt, which only the database has, and from the session's cookie and the form's
//! random `once` field, which only the browser has.

use crate::text::{self, count};
use askama::Template;
use grader::hosting::{self, Digest};

use crate::error::Result;
use crate::passwords::{self, PasswordHash};
use crate::store::{Account, Db, PasswordForm, Recipient};
use crate::web::page::{self, Layout, Reply};
use crate::web::request::SignedInRequest;

#[derive(Template)]
#[template(path = "staff/passwords.html")]
struct PasswordsPage {
    layout: Layout,
    summary: String,
    is_repeated: bool,
    slips: Vec<IssuedPassword>,
    /// How many of the passwords that this form issued have been changed since.
    replaced: usize,
    link: String,
}

struct IssuedPassword {
    account: Account,
    password: String,
}

pub struct PasswordRequest<'a> {
    visit: &'a SignedInRequest<'a>,
    /// A digest of the form's `once` field and values. It is `None` if a script left out `once`.
    digest: Option<Digest>,
}

impl<'a> PasswordRequest<'a> {
    /// Identifies the request. The same form with other values in `fields` counts as a new request.
    pub fn of(visit: &'a SignedInRequest<'a>, fields: &[&str]) -> Self {
        let digest = visit.form().get("once").map(|once| {
            let values = fields.iter().map(|field| visit.form().raw(field));
            let form = [visit.request.head.uri.path(), once];
            Digest::of(&Vec::from_iter(form.into_iter().chain(values)))
        });
        Self { visit, digest }
    }

    /// If this form was sent before, returns the page of passwords that it issued then.
    pub fn repeat(&self, db: &Db) -> Result<Option<axum::response::Response>> {
        let Some(digest) = &self.digest else { return Ok(None) };
        db.password_form(self.cookie(), digest)?.map(|form| self.page(db, form, true)).transpose()
    }

    /// Makes `count` passwords. `give` must give each hash to one account, and return the accounts
    /// in the same order.
    pub fn run(
        &self,
        summary: String,
        count: usize,
        give: impl FnOnce(&Db, &[PasswordHash]) -> Result<Vec<Account>>,
    ) -> Reply {
        // Hashing is slow, so it is done before the transaction, which uploads must wait for.
        let salt = passwords::token()?;
        let hashes =
            passwords::hash_all(&Vec::from_iter((0..count).map(|it| self.password(&salt, it))))?;
        let (page, accounts) = self.visit.app.store.write(|db| {
            if let Some(page) = self.repeat(db)? {
                return Ok((page, Vec::new()));
            }
            let accounts = give(db, &hashes)?;
            let recipients = accounts
                .iter()
                .zip(&hashes)
                .map(|(account, hash)| Recipient::new(account.id, hash));
            let form = PasswordForm { salt, summary, recipients: recipients.collect() };
            if let Some(digest) = &self.digest {
                db.add_password_form(self.cookie(), digest, &form)?;
            }
            Ok((self.page(db, form, false)?, accounts))
        })?;
        accounts.iter().for_each(|account| self.visit.app.authenticator.clear_failures(account));
        Ok(page)
    }

    fn cookie(&self) -> &str {
        self.visit.request.cookie.as_deref().unwrap_or_default()
    }

    fn password(&self, salt: &str, index: usize) -> String {
        let once = self.visit.form().raw("once");
        passwords::derive(&[salt, self.cookie(), once, &index.to_string()])
    }

    fn page(&self, db: &Db, form: PasswordForm, is_repeated: bool) -> Reply {
        let mut slips = Vec::new();
        for (index, recipient) in form.recipients.iter().enumerate() {
            let slip =
                |account| IssuedPassword { account, password: self.password(&form.salt, index) };
            slips.extend(db.account_of_recipient(recipient)?.map(slip));
        }
        let line = |IssuedPassword { account, password }: &IssuedPassword| {
            let address = account.address().unwrap_or_default();
            [&account.name, &account.full_name, address, password].map(String::from).to_vec()
        };
        let header = ["account", "name", "email", "password"].map(String::from).to_vec();
        let sheet = hosting::csv([header].into_iter().chain(slips.iter().map(line)))?;
        let title = if slips.is_empty() { "No new passwords" } else { "New passwords" };
        page::show(PasswordsPage {
            layout: Layout::new(self.visit.request, title),
            summary: form.summary,
            is_repeated,
            replaced: form.recipients.len() - slips.len(),
            slips,
            link: page::csv_link(&sheet),
        })
    }
}

/// Whether the account belongs to a student of the class who has never signed in.
pub fn is_unused(account: &Account) -> bool {
    account.is_in_class() && !account.is_closed && !account.has_signed_in
}

fn reset_all(visit: &SignedInRequest, accounts: Vec<Account>) -> Reply {
    let summary =
        format!("The old password of {} no longer works.", count(accounts.len(), "account"));
    PasswordRequest::of(visit, &[]).run(summary, accounts.len(), |db, hashes| {
        for (account, hash) in accounts.iter().zip(hashes) {
            db.set_password(account.id, hash)?;
            db.recorder(&visit.account.name, account).event("Password reset")?;
        }
        Ok(accounts)
    })
}

pub fn reset(visit: &SignedInRequest) -> Reply {
    reset_all(visit, vec![visit.named_account()?])
}

/// Resets the passwords of students who never signed in, for when the list of passwords is lost.
pub fn reset_unused(visit: &SignedInRequest) -> Reply {
    let mut accounts = visit.app.store.read(|db| db.accounts())?;
    accounts.retain(is_unused);
    reset_all(visit, accounts)
}
