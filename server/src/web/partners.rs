//! Two students who name each other are partners. Only staff can separate them. Otherwise a student
//! could pair with each classmate in turn, and see everybody's work.

use grader::hosting::HostedAssignment;

use super::page::{self, Notice, Reply};
use super::request::SignedInRequest;
use crate::error::{Error, Result, reject};
use crate::store::{Account, AccountId, Db, Team};

const HAS_PARTNER: &str = "you have a partner, and only staff can change that";

pub struct Partners {
    pub partner: Option<Account>,
    /// The student's own request, if it is unanswered.
    pub sent: Option<PartnerRequest>,
    pub declined_by: Option<Account>,
    pub received: Vec<PartnerRequest>,
    pub is_open: bool,
}

/// A request to be partners, as one of the two sees it.
pub struct PartnerRequest {
    pub other: Account,
    /// Why the request can no longer succeed, if it can't.
    pub obstacle: Option<&'static str>,
}

impl Partners {
    /// Returns `None` if students work alone and this student has named no partner.
    pub fn of(db: &Db, hosted: &HostedAssignment, team: &Team) -> Result<Option<Self>> {
        let (name, student) = (hosted.name(), &team.student);
        let asked = db.entry(name, student.id)?.named_partner;
        if !hosted.terms().partners && asked.is_none() || student.is_staff() {
            return Ok(None);
        }
        let request = |other: Account| -> Result<PartnerRequest> {
            Ok(PartnerRequest {
                obstacle: obstacle(db, hosted, team, &db.team(name, &other)?)?,
                other,
            })
        };
        Ok(Some(Self {
            partner: team.partner.clone(),
            sent: asked.map(|id| request(db.account(id)?)).transpose()?,
            declined_by: db.declined_by(name, student.id)?,
            received: db
                .named_by(name, student.id)?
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

/// Returns why the student of `own` can't become the partner of `other`, or `None` if they can.
fn obstacle(
    db: &Db,
    hosted: &HostedAssignment,
    own: &Team,
    other: &Team,
) -> Result<Option<&'static str>> {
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

/// Whether a partner can still be chosen. That ends at the deadline or when results are released,
/// since a student with no work could then join someone whose score is known.
fn is_open(db: &Db, hosted: &HostedAssignment, team: &Team) -> Result<bool> {
    Ok(!hosted.is_past_due(team.extension) && db.settings(hosted.name())?.released.is_none())
}

/// Returns the team of the student in the form's `partner` field, or `None` if the field is blank.
fn named(
    db: &Db,
    visit: &SignedInRequest,
    hosted: &HostedAssignment,
    student: &Account,
) -> Result<Option<Team>> {
    let Some(name) = visit.form().get("partner") else { return Ok(None) };
    let is_other_student = |other: &Account| other.is_in_class() && other.id != student.id;
    let Some(other) = db.account_named(name)?.filter(is_other_student) else {
        return reject(format!("no other student has the account `{name}`"));
    };
    let team = db.team(hosted.name(), &other)?;
    if team.partner.as_ref().is_some_and(|partner| partner.id != student.id) {
        return reject(format!("`{name}` has a partner already"));
    }
    Ok(Some(team))
}

/// Handles a student's form that asks for a partner, withdraws that request, or declines another's.
pub fn name(visit: &SignedInRequest) -> Reply {
    let (hosted, student) = (visit.hosted()?, visit.account);
    if let Some(asker) = visit.form().get("decline") {
        let asker = asker.parse().map_err(|_| Error::not_found())?;
        visit.app.store.write(|db| decline(db, &hosted, student, asker))?;
        return page::redirect(&page::assignment_path(&hosted));
    }
    let is_asking = visit.form().get("partner").is_some();
    if !hosted.terms().partners && is_asking || student.is_staff() {
        return reject("you work alone on this assignment");
    }
    visit.app.store.write(|db| {
        let (own, other) = (db.team(hosted.name(), student)?, named(db, visit, &hosted, student)?);
        if let Some(partner) = &own.partner {
            // A double click on Confirm names the same partner again.
            let is_same = other.is_some_and(|other| other.student.id == partner.id);
            return if is_same { Ok(()) } else { reject(HAS_PARTNER) };
        }
        for team in other.iter().flat_map(|other| [&own, other]) {
            if !is_open(db, &hosted, team)? {
                return reject("it is too late to choose that partner; ask the staff");
            }
        }
        db.name_partner(hosted.name(), student.id, other.map(|it| it.student.id))
    })?;
    page::redirect(&page::assignment_path(&hosted))
}

/// Declines the request from `asker`. Does nothing if they have withdrawn it meanwhile.
fn decline(db: &Db, hosted: &HostedAssignment, student: &Account, asker: AccountId) -> Result<()> {
    let name = hosted.name();
    if db.team(name, student)?.partner.is_some_and(|partner| partner.id == asker) {
        return reject(HAS_PARTNER);
    }
    if db.entry(name, asker)?.named_partner == Some(student.id) {
        db.decline_partner(name, asker, student.id)?;
    }
    Ok(())
}

/// Lets staff pair two students, or separate them.
pub fn assign(visit: &SignedInRequest) -> Reply {
    let (hosted, student) = (visit.hosted()?, visit.student()?);
    visit.app.store.write(|db| {
        let name = hosted.name();
        let new = named(db, visit, &hosted, &student)?.map(|team| team.student);
        let old = db.team(name, &student)?.partner;
        let [before, after] =
            [&old, &new].map(|it| it.as_ref().map_or("", |partner| &partner.name));
        db.recorder(&visit.account.name, &student).within(name).change("Partner", before, after)?;
        old.iter().try_for_each(|old| db.name_partner(name, old.id, None))?;
        new.iter().try_for_each(|new| db.name_partner(name, new.id, Some(student.id)))?;
        db.name_partner(name, student.id, new.map(|it| it.id))
    })?;
    page::redirect_with(&page::student_path(&hosted, student.id), Notice::Saved)
}
