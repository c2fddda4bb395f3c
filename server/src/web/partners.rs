//! Two students who name each other are partners. Only staff part them, or a student could see
//! everybody's work in turn.

use grader::hosting::Hosted;

use super::page::{self, Done, Reply};
use super::visit::Visit;
use crate::problem::{Problem, Result};
use crate::store::{Account, Db, Team};

/// For a student's page.
pub struct Partners {
    pub partner: Option<Account>,
    /// Who has yet to confirm.
    pub asked: Option<Account>,
    pub suitors: Vec<Account>,
    pub is_open: bool,
}

impl Partners {
    /// `None` where students work alone.
    pub fn of(db: &Db, hosted: &Hosted, team: &Team) -> Result<Option<Self>> {
        if !hosted.terms().partners && team.partner.is_none() || team.student.is_staff() {
            return Ok(None);
        }
        let asked = db.entry(hosted.name(), team.student.id)?.named_partner;
        Ok(Some(Self {
            partner: team.partner.clone(),
            asked: asked.map(|id| db.account(id)).transpose()?,
            suitors: db.suitors(hosted.name(), team.student.id)?,
            is_open: is_open(db, hosted, team)?,
        }))
    }
}

/// After the deadline or the release, a student with no work could take on a known score.
fn is_open(db: &Db, hosted: &Hosted, team: &Team) -> Result<bool> {
    Ok(!hosted.is_past_due(team.extension) && db.settings(hosted.name())?.released.is_none())
}

/// The team of whoever the form names, if it names anyone.
fn named(db: &Db, visit: &Visit, hosted: &Hosted, student: &Account) -> Result<Option<Team>> {
    let Some(name) = visit.form().get("partner") else { return Ok(None) };
    let other =
        db.account_named(name)?.filter(|other| other.is_in_class() && other.id != student.id);
    let other = other
        .ok_or_else(|| Problem::Unusable(format!("no other student has the account `{name}`")))?;
    let team = db.team(hosted.name(), &other)?;
    if team.partner.as_ref().is_some_and(|partner| partner.id != student.id) {
        return Err(Problem::Unusable(format!("`{name}` has a partner already")));
    }
    Ok(Some(team))
}

/// Names a partner, or takes that back.
pub fn name(visit: &Visit) -> Reply {
    let (hosted, student) = (visit.hosted()?, visit.account);
    if !hosted.terms().partners || student.is_staff() {
        return Err(Problem::Unusable("you work alone on this assignment".into()));
    }
    visit.app.store.write(|db| {
        let own = db.team(hosted.name(), student)?;
        if own.partner.is_some() {
            return Err(Problem::Unusable(
                "you have a partner, and only staff can change that".into(),
            ));
        }
        let other = named(db, visit, &hosted, student)?;
        for team in other.iter().flat_map(|other| [&own, other]) {
            if !is_open(db, &hosted, team)? {
                return Err(Problem::Unusable(
                    "it is too late to choose that partner; ask the staff".into(),
                ));
            }
        }
        db.change_entry(hosted.name(), student.id, |entry| {
            entry.named_partner = other.map(|it| it.student.id)
        })
    })?;
    page::go_to(&page::assignment_path(&hosted))
}

/// For staff: pairs two students, or parts them.
pub fn assign(visit: &Visit) -> Reply {
    let (hosted, student) = (visit.hosted()?, super::staff::marking::subject(visit)?);
    visit.app.store.write(|db| {
        let name = |who: &Account, whom: Option<&Account>| {
            db.change_entry(hosted.name(), who.id, |entry| {
                entry.named_partner = whom.map(|it| it.id)
            })
        };
        let new = named(db, visit, &hosted, &student)?.map(|team| team.student);
        db.team(hosted.name(), &student)?.partner.iter().try_for_each(|old| name(old, None))?;
        new.iter().try_for_each(|new| name(new, Some(&student)))?;
        name(&student, new.as_ref())
    })?;
    page::go_on(&page::student_path(&hosted, student.id), Done::Saved)
}
