//! The list of accounts, and what staff can change in one.

use std::sync::Arc;

use crate::text;
use askama::Template;
use grader::hosting::{HostedAssignment, Member};

use super::changes::Changes;
use super::edit::{self, Draft, Values};
use super::passwords::{PasswordRequest, is_unused};
use crate::error::{Error, Result, reject};
use crate::passwords::{self, PasswordHash};
use crate::store::{self, Account, ChangeFilter, Db, Role};
use crate::web::page::{self, Layout, Notice, Reply};
use crate::web::request::SignedInRequest;

#[derive(Template)]
#[template(path = "staff/accounts.html")]
struct AccountsPage {
    layout: Layout,
    accounts: Vec<Account>,
    unused: usize,
    once: String,
}

#[derive(Template)]
#[template(path = "staff/account.html")]
struct AccountPage<'a> {
    layout: Layout,
    account: Account,
    is_own: bool,
    can_be_removed: bool,
    once: String,
    draft: &'a Draft,
    details: Values,
    seen: String,
    assignments: &'a [Arc<HostedAssignment>],
    changes: Changes,
}

fn path(account: &Account) -> String {
    format!("/staff/accounts/{}", account.id)
}

pub fn list(visit: &SignedInRequest) -> Reply {
    let accounts = visit.app.store.read(|db| db.accounts())?;
    let unused = accounts.iter().filter(|account| is_unused(account)).count();
    let layout = Layout::new(visit.request, "Accounts");
    page::show(AccountsPage { layout, accounts, unused, once: passwords::token()? })
}

pub fn show(visit: &SignedInRequest) -> Reply {
    show_draft(visit, &Draft::default())
}

fn show_draft(visit: &SignedInRequest, draft: &Draft) -> Reply {
    let (account, course) = (visit.named_account()?, visit.app.course());
    let (is_own, stored) = (account.id == visit.account.id, details(&account.member()));
    let filter = ChangeFilter { account: Some(account.id), ..ChangeFilter::default() };
    visit.app.store.read(|db| {
        draft.show(AccountPage {
            layout: Layout::new(visit.request, account.label()),
            is_own,
            can_be_removed: !is_own && !db.has_work(account.id)?,
            account,
            once: passwords::token()?,
            draft,
            seen: edit::seen_field(&stored),
            details: draft.over(&stored),
            assignments: &course.assignments,
            changes: Changes::of(db, &filter, None)?,
        })
    })
}

/// Adds an account, and records in the history that the user named `author` added it.
pub fn create(
    db: &Db,
    author: &str,
    member: &Member,
    role: Role,
    password: &PasswordHash,
) -> Result<Account> {
    let account = db.add_account(member, role, password)?;
    let what = if account.is_staff() { "Staff account added" } else { "Account added" };
    db.recorder(author, &account).event(what)?;
    Ok(account)
}

pub fn add(visit: &SignedInRequest) -> Reply {
    let [id, name] = ["account", "name"].map(|field| visit.form().get(field).unwrap_or_default());
    let role = if visit.form().get("staff").is_some() { Role::Staff } else { Role::Student };
    let issuer = PasswordRequest::of(visit, &["account", "name", "staff"]);
    issuer.run("1 account added.".into(), 1, |db, hashes| {
        let account = create(db, &visit.account.name, &Member::new(id, name), role, &hashes[0])?;
        refuse_taken_id(db, &account, &account.name)?;
        Ok(vec![account])
    })
}

/// Fails if another account has `id`, since a sign-in or a roster could then match the wrong one.
fn refuse_taken_id(db: &Db, account: &Account, id: &str) -> Result<()> {
    let owner = db.accounts_with_id(id)?.into_iter().find(|owner| owner.id != account.id);
    owner.map_or(Ok(()), |owner| reject(format!("`{id}` is already an id of {}", owner.label())))
}

fn details(member: &Member) -> Values {
    Values::from_iter([
        ("account", member.id.clone()),
        ("name", member.name.clone()),
        ("ids", store::other_ids(member)),
    ])
}

pub fn set_details(db: &Db, author: &str, account: &Account, new: &Member) -> Result<()> {
    db.update_account(account.id, new)?;
    edit::record(&db.recorder(author, account), &details(&account.member()), &details(new))
}

pub fn edit(visit: &SignedInRequest) -> Reply {
    let (id, seen) = (visit.named_account()?.id, edit::seen::<Values>(visit.form())?);
    let saved = visit.app.store.write(|db| {
        let (account, mut draft) = (db.account(id)?, Draft::default());
        let stored = details(&account.member());
        let seen = seen.as_ref().unwrap_or(&stored);
        let typed = draft.read(visit.form(), Some(seen), &stored, |_, text| Ok(text.into()));
        let merged =
            draft.merge(&db.recorder(&visit.account.name, &account), seen, &stored, &typed)?;
        let aliases = if merged.get("ids") == stored.get("ids") {
            account.aliases.clone()
        } else {
            let ids = merged.get("ids").split([',', ';']).map(str::trim);
            ids.filter(|id| !id.is_empty()).map(String::from).collect()
        };
        let new = Member { aliases, ..Member::new(merged.get("account"), merged.get("name")) };
        draft.check(store::check_account_name(&new.id))?;
        let renamed = Some(&new.id).filter(|id| **id != account.name);
        for id in new.aliases.iter().filter(|id| !account.aliases.contains(id)).chain(renamed) {
            draft.check(refuse_taken_id(db, &account, id))?;
        }
        if draft.is_refused() {
            return Ok(Err(draft));
        }
        set_details(db, &visit.account.name, &account, &new)?;
        Ok(Ok(account))
    })?;
    match saved {
        Ok(account) => page::redirect_with(&path(&account), Notice::Saved),
        Err(draft) => show_draft(visit, &draft),
    }
}

/// Stores whether an account is staff's, closed or dropped, and records what changed.
pub fn set_status(db: &Db, author: &str, old: &Account, new: &Account) -> Result<()> {
    db.set_status(new)?;
    for (was, is, [turned_on, turned_off]) in [
        (old.is_staff(), new.is_staff(), ["Made staff", "Staff rights taken away"]),
        (old.is_closed, new.is_closed, ["Account closed", "Account reopened"]),
        (old.is_dropped, new.is_dropped, ["Marked as dropped", "No longer marked as dropped"]),
    ] {
        if was != is {
            db.recorder(author, old).event(if is { turned_on } else { turned_off })?;
        }
    }
    Ok(())
}

/// Changes whether the account is staff, closed or dropped. A field that is absent changes nothing.
pub fn change_status(visit: &SignedInRequest) -> Reply {
    let (account, form) = (visit.named_account()?, visit.form());
    visit.app.store.write(|db| {
        refuse_locking_out(db, visit, &account, "you can't close or demote your own account")?;
        let old = db.account(account.id)?;
        let is_staff = form.yes_or_no("staff", old.is_staff());
        let new = Account {
            role: if is_staff { Role::Staff } else { Role::Student },
            is_closed: form.yes_or_no("closed", old.is_closed),
            // Former staff are marked as dropped, so that their test uploads stay out of exports.
            is_dropped: !is_staff && form.yes_or_no("dropped", old.is_dropped || old.is_staff()),
            ..old.clone()
        };
        set_status(db, &visit.account.name, &old, &new)
    })?;
    page::redirect_with(&path(&account), Notice::Saved)
}

/// Fails if the visitor is changing their own account, or is no longer staff. So one member of
/// staff always remains, even if two demote each other at the same moment.
fn refuse_locking_out(
    db: &Db,
    visit: &SignedInRequest,
    account: &Account,
    if_own: &str,
) -> Result<()> {
    let visitor = db.account(visit.account.id)?;
    if !visitor.is_staff() || visitor.is_closed {
        return Err(Error::Forbidden("this page is for staff"));
    }
    if account.id == visitor.id { reject(if_own) } else { Ok(()) }
}

pub fn remove(visit: &SignedInRequest) -> Reply {
    let account = visit.named_account()?;
    visit.app.store.write(|db| {
        refuse_locking_out(db, visit, &account, "you can't remove your own account")?;
        db.remove_account(account.id)?;
        db.recorder(&visit.account.name, &account).event("Account removed")
    })?;
    page::redirect_with("/staff/accounts", Notice::Removed)
}
