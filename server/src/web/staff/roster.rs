//! Imports a roster. Staff first see a preview, and then exactly those changes are made.

use crate::text::{self, count};
use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use grader::hosting::{self, Digest, Member, RosterRow};

use super::accounts;
use super::passwords::PasswordRequest;
use crate::error::{Error, Result, reject};
use crate::passwords;
use crate::store::{self, Account, Db, Role};
use crate::web::page::{self, Layout, Reply};
use crate::web::request::SignedInRequest;

#[derive(Template)]
#[template(path = "staff/roster.html")]
struct RosterPage<'a> {
    layout: Layout,
    plan: &'a Plan,
    notice: Option<&'a str>,
    file_name: &'a str,
    /// The roster in Base64. The form sends it back, so that a preview needn't store anything.
    encoded: String,
    once: String,
}

#[derive(Default)]
struct Plan {
    /// A digest of the accounts as they were when the plan was made.
    basis: String,
    added: Vec<Member>,
    /// Every student on the roster who has an account, whether or not it would change.
    updates: Vec<AccountUpdate>,
    staff: Vec<String>,
    unlisted: Vec<Account>,
    warnings: Vec<String>,
}

struct AccountUpdate {
    account: Account,
    member: Member,
    /// The account has been used, and the roster's row may describe a different person.
    needs_confirmation: bool,
}

impl AccountUpdate {
    fn is_renamed(&self) -> bool {
        self.account.full_name != self.member.name
    }

    fn old_ids(&self) -> String {
        store::other_ids(&self.account.member())
    }

    fn new_ids(&self) -> String {
        store::other_ids(&self.member)
    }

    fn is_change(&self) -> bool {
        self.is_renamed() || self.old_ids() != self.new_ids()
    }
}

/// Returns a digest of the accounts, so that an import can tell whether they have changed since its
/// preview.
fn basis(accounts: &[Account]) -> String {
    let facts = accounts.iter().map(|it| (it.id, it.member(), it.is_staff(), it.is_dropped));
    Digest::of(&[&format!("{:?}", Vec::from_iter(facts))]).as_str().to_owned()
}

impl Plan {
    fn of(db: &Db, file_name: &str, content: &[u8]) -> Result<Self> {
        let mut accounts = db.accounts()?;
        let known = Vec::from_iter(accounts.iter().map(Account::member));
        let roster = hosting::read_roster(file_name, content, &known)?;
        let mut plan =
            Self { basis: basis(&accounts), warnings: roster.warnings, ..Self::default() };
        for RosterRow { member, is_doubtful } in roster.listed {
            let Some(index) = accounts.iter().position(|account| account.name == member.id) else {
                store::check_account_name(&member.id)?;
                plan.added.push(member);
                continue;
            };
            let account = accounts.remove(index);
            if account.is_staff() {
                plan.staff.push(account.name);
                continue;
            }
            if account.is_dropped {
                let label = account.label();
                plan.warnings.push(format!("{label} is on this roster, but stays dropped until you change that on their account's page"));
            }
            let needs_confirmation =
                is_doubtful && (account.has_signed_in || db.has_work(account.id)?);
            plan.updates.push(AccountUpdate { account, member, needs_confirmation });
        }
        plan.unlisted = accounts.into_iter().filter(Account::is_in_class).collect();
        plan.warn_of_namesakes();
        Ok(plan)
    }

    /// Warns if a new account has the same name as an account that the roster lacks. They may be
    /// one student whose only id was corrected.
    fn warn_of_namesakes(&mut self) {
        for member in self.added.iter().filter(|member| !member.name.is_empty()) {
            let is_namesake = |it: &&Account| [&it.full_name, &it.name].contains(&&member.name);
            self.warnings.extend(self.unlisted.iter().filter(is_namesake).map(|account| {
                format!(
                    "the new account {} has the name of {}, who is not on this roster; if they are one person, add the new id on the old account's page instead",
                    member.id,
                    account.label()
                )
            }));
        }
    }

    fn changes(&self) -> Vec<&AccountUpdate> {
        self.updates.iter().filter(|update| update.is_change()).collect()
    }

    fn needs_confirmation(&self) -> bool {
        self.updates.iter().any(|update| update.needs_confirmation)
    }

    fn summary(&self, drops_unlisted: bool) -> String {
        let renamed =
            self.updates.iter().filter(|it| it.is_renamed() && !it.account.full_name.is_empty());
        let renamed = renamed.map(|it| format!("{} to {}", it.account.label(), it.member.name));
        let unlisted =
            if drops_unlisted { "Marked as dropped" } else { "Not on this roster, and kept" };
        let mut summary = format!(
            "{} added, and {} there already.",
            count(self.added.len(), "account"),
            self.updates.len()
        );
        for (what, who) in [
            ("Renamed", Vec::from_iter(renamed)),
            ("Left out, since staff have that account", self.staff.clone()),
            (unlisted, self.unlisted.iter().map(|it| it.name.clone()).collect()),
        ] {
            summary.extend((!who.is_empty()).then(|| format!(" {what}: {}.", who.join(", "))));
        }
        summary.extend(self.warnings.iter().map(|warning| format!("\nWarning: {warning}.")));
        summary
    }

    fn preview(
        &self,
        visit: &SignedInRequest,
        file_name: &str,
        content: &[u8],
        notice: Option<&str>,
    ) -> Reply {
        let page = page::show(RosterPage {
            layout: Layout::new(visit.request, format!("Import {file_name}?")),
            plan: self,
            notice,
            file_name,
            encoded: BASE64_URL_SAFE_NO_PAD.encode(content),
            once: passwords::token()?,
        })?;
        let status = if notice.is_some() { StatusCode::CONFLICT } else { StatusCode::OK };
        Ok((status, page).into_response())
    }

    fn carry_out(&self, visit: &SignedInRequest, issuer: &PasswordRequest) -> Reply {
        let (author, drops_unlisted) = (&visit.account.name, visit.form().get("drop").is_some());
        issuer.run(self.summary(drops_unlisted), self.added.len(), |db, hashes| {
            if basis(&db.accounts()?) != self.basis {
                return reject(
                    "the accounts changed during the import, so nothing was imported. Try again",
                );
            }
            for AccountUpdate { account, member, .. } in self.changes() {
                accounts::set_details(db, author, account, member)?;
            }
            for account in self.unlisted.iter().filter(|_| drops_unlisted) {
                let dropped = Account { is_dropped: true, ..account.clone() };
                accounts::set_status(db, author, account, &dropped)?;
            }
            let add = |(member, hash)| accounts::create(db, author, member, Role::Student, hash);
            self.added.iter().zip(hashes).map(add).collect()
        })
    }
}

const UNCONFIRMED: &str = "Nothing was imported, because an account that is in use might go to somebody else. Check the flagged rows.";
const OUTDATED: &str = "Nothing was imported, because the accounts have changed since your preview. This is what the roster would do now.";

/// Handles an uploaded roster. The page's form asks for a preview, but a script may import at once.
pub fn upload(visit: &SignedInRequest) -> Reply {
    let file = visit.form().file()?;
    let plan = visit.app.store.read(|db| Plan::of(db, file.name(), &file.content))?;
    if visit.form().get("preview").is_some() {
        plan.preview(visit, file.name(), &file.content, None)
    } else if plan.needs_confirmation() {
        plan.preview(visit, file.name(), &file.content, Some(UNCONFIRMED))
    } else {
        plan.carry_out(visit, &PasswordRequest::of(visit, &["basis"]))
    }
}

/// Imports the roster that a preview showed.
pub fn apply(visit: &SignedInRequest) -> Reply {
    let (form, issuer) = (visit.form(), PasswordRequest::of(visit, &["basis"]));
    let content = form.get("roster").and_then(|text| BASE64_URL_SAFE_NO_PAD.decode(text).ok());
    let content = content.ok_or_else(|| Error::Unusable("no roster was previewed".into()))?;
    let file_name = form.raw("file_name");
    // Use one transaction, or a double click's first request could commit between the two reads.
    let (repeat, plan) =
        visit.app.store.read(|db| Ok((issuer.repeat(db)?, Plan::of(db, file_name, &content))))?;
    if let Some(page) = repeat {
        return Ok(page);
    }
    let plan = plan?;
    if plan.basis != form.raw("basis") {
        plan.preview(visit, file_name, &content, Some(OUTDATED))
    } else if plan.needs_confirmation() && form.get("same_people").is_none() {
        plan.preview(visit, file_name, &content, Some(UNCONFIRMED))
    } else {
        plan.carry_out(visit, &issuer)
    }
}
