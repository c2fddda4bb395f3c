//! The roster, and passwords.

use askama::Template;
use grader::hosting::{self, Member, count};

use crate::passwords::{self, Issued};
use crate::problem::{Problem, Result};
use crate::store::{Account, Db, Role};
use crate::web::page::{self, Done, Frame, Reply};
use crate::web::visit::Visit;

#[derive(Template)]
#[template(path = "staff/accounts.html")]
struct List {
    frame: Frame,
    accounts: Vec<Account>,
    unused: usize,
}

#[derive(Template)]
#[template(path = "staff/account.html")]
struct One {
    frame: Frame,
    account: Account,
    is_own: bool,
    can_be_removed: bool,
}

#[derive(Template)]
#[template(path = "staff/passwords.html")]
struct Passwords {
    frame: Frame,
    summary: String,
    slips: Vec<Slip>,
    link: String,
}

/// What a student is given.
struct Slip {
    account: Account,
    password: String,
}

fn is_unused(account: &Account) -> bool {
    !account.is_staff() && !account.has_signed_in
}

pub fn list(visit: &Visit) -> Reply {
    let accounts = visit.app.store.read(|db| db.accounts())?;
    let unused = accounts.iter().filter(|account| is_unused(account)).count();
    page::show(List { frame: Frame::new(visit.call, "Accounts"), accounts, unused })
}

pub fn show(visit: &Visit) -> Reply {
    let account = visit.subject()?;
    let is_own = account.id == visit.account.id;
    let can_be_removed = !is_own && !visit.app.store.read(|db| db.has_work(account.id))?;
    page::show(One {
        frame: Frame::new(visit.call, account.label()),
        account,
        is_own,
        can_be_removed,
    })
}

/// Hashes first, so that receipts don't wait for that.
fn issue<T>(
    visit: &Visit,
    summary: String,
    holders: &[T],
    give: impl Fn(&Db, &T, &Issued) -> Result<Account>,
    also: impl FnOnce(&Db) -> Result<()>,
) -> Reply {
    let issued = passwords::issue(holders.len())?;
    let slips: Vec<Slip> = visit.app.store.write(|db| {
        also(db)?;
        let slip = |(holder, issued): (&T, Issued)| {
            Ok(Slip { account: give(db, holder, &issued)?, password: issued.password })
        };
        holders.iter().zip(issued).map(slip).collect()
    })?;
    slips.iter().for_each(|slip| visit.app.gate.forgive(&slip.account));
    let line = |Slip { account, password }: &Slip| {
        let email = account.aliases.iter().find(|alias| alias.contains('@'));
        vec![
            account.name.clone(),
            account.full_name.clone(),
            email.cloned().unwrap_or_default(),
            password.clone(),
        ]
    };
    let header = ["account", "name", "email", "password"].map(String::from).to_vec();
    let link = page::csv_link(&hosting::csv([header].into_iter().chain(slips.iter().map(line)))?);
    let title = if slips.is_empty() { "No new passwords" } else { "New passwords" };
    page::show(Passwords { frame: Frame::new(visit.call, title), summary, slips, link })
}

fn reset(visit: &Visit, accounts: &[Account]) -> Reply {
    let give = |db: &Db, account: &Account, issued: &Issued| {
        db.set_password(account.id, &issued.hash).map(|()| account.clone())
    };
    let summary =
        format!("The old password of {} no longer works.", count(accounts.len(), "account"));
    issue(visit, summary, accounts, give, |_| Ok(()))
}

pub fn import_roster(visit: &Visit) -> Reply {
    let (file, accounts) = (visit.form().file()?, visit.app.store.read(|db| db.accounts())?);
    let known: Vec<Member> = accounts.iter().map(Account::member).collect();
    let listed = hosting::read_roster(file.name(), &file.content, &known)?;
    let account_of = |member: &Member| accounts.iter().find(|account| account.name == member.id);
    let (old, new): (Vec<_>, Vec<_>) = listed.into_iter().partition(|it| account_of(it).is_some());
    let (staff, old): (Vec<_>, Vec<_>) =
        old.into_iter().partition(|it| account_of(it).is_some_and(Account::is_staff));
    let renamed = old.iter().filter_map(|member| {
        let account = account_of(member)
            .filter(|it| !it.full_name.is_empty() && it.full_name != member.name)?;
        Some(format!("{} to {}", account.label(), member.name))
    });
    let is_unlisted =
        |account: &&Account| !account.is_staff() && old.iter().all(|it| it.id != account.name);
    let mut summary =
        format!("{} added, and {} there already.", count(new.len(), "account"), old.len());
    for (what, who) in [
        ("Renamed", Vec::from_iter(renamed)),
        ("Left out, since staff have that account", staff.into_iter().map(|it| it.id).collect()),
        (
            "Not on this roster, and kept",
            accounts.iter().filter(is_unlisted).map(|it| it.name.clone()).collect(),
        ),
    ] {
        summary.extend((!who.is_empty()).then(|| format!(" {what}: {}.", who.join(", "))));
    }
    let give = |db: &Db, member: &Member, issued: &Issued| {
        db.add_account(member, Role::Student, &issued.hash)
    };
    issue(visit, summary, &new, give, |db| {
        old.iter().try_for_each(|member| db.update_account(member))
    })
}

pub fn add(visit: &Visit) -> Reply {
    let [id, name] =
        ["account", "name"].map(|field| visit.form().get(field).unwrap_or_default().to_owned());
    let role = if visit.form().get("staff").is_some() { Role::Staff } else { Role::Student };
    let give =
        |db: &Db, member: &Member, issued: &Issued| db.add_account(member, role, &issued.hash);
    issue(
        visit,
        "1 account added.".into(),
        &[Member { id, name, aliases: Vec::new() }],
        give,
        |_| Ok(()),
    )
}

pub fn reset_password(visit: &Visit) -> Reply {
    reset(visit, &[visit.subject()?])
}

/// For when the page with the first passwords was lost.
pub fn reset_unused_passwords(visit: &Visit) -> Reply {
    let mut accounts = visit.app.store.read(|db| db.accounts())?;
    accounts.retain(is_unused);
    reset(visit, &accounts)
}

pub fn remove(visit: &Visit) -> Reply {
    let account = visit.subject()?;
    if account.id == visit.account.id {
        return Err(Problem::Unusable("you can't remove your own account".into()));
    }
    visit.app.store.write(|db| db.remove_account(account.id))?;
    page::go_on("/staff/accounts", Done::Removed)
}
