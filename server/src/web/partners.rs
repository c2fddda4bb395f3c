//! Two students who name each other are partners. Only staff part them, or a student could see
//! everybody's work in turn.

use grader::hosting::Hosted;

use super::page::{self, Done, Reply};
use super::visit::Visit;
use crate::problem::{Problem, Result};
use crate::store::{Account, AccountId, Db, Recorder, Team};

/// For a student's page.
pub struct Partners {
    pub partner: Option<Account>,
    /// The student's own request, if it is unanswered.
    pub sent: Option<Request>,
    pub declined_by: Option<Account>,
    pub received: Vec<Request>,
    pub is_open: bool,
}

/// A request to be partners, as one of the two sees it.
pub struct Request {
    pub other: Account,
    /// Why it can no longer succeed.
    pub obstacle: Option<&'static str>,
}

impl Partners {
    /// `None` where students work alone, and nobody has asked otherwise.
    pub fn of(db: &Db, hosted: &Hosted, team: &Team) -> Result<Option<Self>> {
        let (name, student) = (hosted.name(), &team.student);
        let asked = db.entry(name, student.id)?.named_partner;
        if !hosted.terms().partners && asked.is_none() || student.is_staff() {
            return Ok(None);
        }
        let request = |other: Account| -> Result<Request> {
            Ok(Request { obstacle: obstacle(db, hosted, team, &db.team(name, &other)?)?, other })
        };
        Ok(Some(Self {
            partner: team.partner.clone(),
            sent: asked.map(|id| request(db.account(id)?)).transpose()?,
            declined_by: db.declined_by(name, student.id)?,
            received: db
                .suitors(name, student.id)?
                .into_iter()
                .map(request)
                .collect::<Result<_>>()?,
            is_open: hosted.terms().partners && is_open(db, hosted, team)?,
        }))
    }

    pub fn is_awaiting_answer(&self) -> bool {
        self.sent.as_ref().is_some_and(|request| request.obstacle.is_none())
    }
}

/// Why a student who works alone can't become the partner of `other`.
fn obstacle(db: &Db, hosted: &Hosted, own: &Team, other: &Team) -> Result<Option<&'static str>> {
    Ok(if !hosted.terms().partners {
        Some("this assignment now has no partners")
    } else if other.student.is_staff() {
        Some("they are now staff")
    } else if !other.student.is_in_class() || other.student.is_closed {
        Some("they have left the course")
    } else if other.partner.is_some() {
        Some("they have another partner")
    } else if !is_open(db, hosted, own)? || !is_open(db, hosted, other)? {
        Some("it is too late to choose a partner")
    } else {
        None
    })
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

/// Names a partner, takes that back, or declines another student's request.
pub fn name(visit: &Visit) -> Reply {
    let (hosted, student) = (visit.hosted()?, visit.account);
    if let Some(asker) = visit.form().get("decline") {
        let asker = asker.parse().map_err(|_| Problem::not_found())?;
        visit.app.store.write(|db| decline(db, &hosted, student, asker))?;
        return page::go_to(&page::assignment_path(&hosted));
    }
    let is_asking = visit.form().get("partner").is_some();
    if !hosted.terms().partners && is_asking || student.is_staff() {
        return Err(Problem::Unusable("you work alone on this assignment".into()));
    }
    visit.app.store.write(|db| {
        let (own, other) = (db.team(hosted.name(), student)?, named(db, visit, &hosted, student)?);
        if let Some(partner) = &own.partner {
            // A double click on Confirm names the same partner again.
            let is_same = other.is_some_and(|other| other.student.id == partner.id);
            return is_same.then_some(()).ok_or_else(|| {
                Problem::Unusable("you have a partner, and only staff can change that".into())
            });
        }
        for team in other.iter().flat_map(|other| [&own, other]) {
            if !is_open(db, &hosted, team)? {
                return Err(Problem::Unusable(
                    "it is too late to choose that partner; ask the staff".into(),
                ));
            }
        }
        db.forget_declined(hosted.name(), student.id)?;
        db.change_entry(hosted.name(), student.id, |entry| {
            entry.named_partner = other.map(|it| it.student.id)
        })
    })?;
    page::go_to(&page::assignment_path(&hosted))
}

/// A request that was taken back meanwhile needs no answer.
fn decline(db: &Db, hosted: &Hosted, student: &Account, asker: AccountId) -> Result<()> {
    let name = hosted.name();
    if db.team(name, student)?.partner.is_some_and(|partner| partner.id == asker) {
        return Err(Problem::Unusable("you have a partner, and only staff can change that".into()));
    }
    if db.entry(name, asker)?.named_partner == Some(student.id) {
        db.change_entry(name, asker, |entry| entry.named_partner = None)?;
        db.note_declined(name, asker, student.id)?;
    }
    Ok(())
}

/// For staff: pairs two students, or parts them.
pub fn assign(visit: &Visit) -> Reply {
    let (hosted, student) = (visit.hosted()?, visit.student()?);
    visit.app.store.write(|db| {
        let name = |who: &Account, whom: Option<&Account>| {
            db.forget_declined(hosted.name(), who.id)?;
            db.change_entry(hosted.name(), who.id, |entry| {
                entry.named_partner = whom.map(|it| it.id)
            })
        };
        let new = named(db, visit, &hosted, &student)?.map(|team| team.student);
        let old = db.team(hosted.name(), &student)?.partner;
        let [before, after] =
            [&old, &new].map(|it| it.as_ref().map_or("", |partner| &partner.name));
        let recorder = db.recorder(&visit.account.name, &student);
        Recorder { assignment: Some(hosted.name()), ..recorder }
            .change("Partner", before, after)?;
        old.iter().try_for_each(|old| name(old, None))?;
        new.iter().try_for_each(|new| name(new, Some(&student)))?;
        name(&student, new.as_ref())
    })?;
    page::go_on(&page::student_path(&hosted, student.id), Done::Saved)
}
