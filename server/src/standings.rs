//! Works out the students' scores, which results they may see, and how many tokens they have.

use std::time::Duration;

use grader::hosting::{
    Class, GradingState, HostedAssignment, Participant, ReceivedAttempt, Row, Standing,
};
use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::store::{Account, Db, ResultView, StoredGrading, Team, Upload};

/// A spent token can be spent again after this long.
const TOKEN_TIME: Duration = Duration::from_secs(24 * 60 * 60);

/// Looks up the grading that scores a submission: its current grading, or a regrade's trial.
type GradingOf = fn(&Db, i64) -> Result<StoredGrading>;

pub fn of_class(db: &Db, hosted: &HostedAssignment) -> Result<Class> {
    whole_class(db, hosted, |db, receipt| db.grading(receipt))
}

/// Returns the class's scores as they would be if the previewed regrade were applied.
pub fn of_class_after_trial(db: &Db, hosted: &HostedAssignment) -> Result<Class> {
    whole_class(db, hosted, |db, receipt| db.trial_grading(receipt))
}

fn whole_class(db: &Db, hosted: &HostedAssignment, grading_of: GradingOf) -> Result<Class> {
    // A former student is scored too if their partner is still in the class, since their uploads
    // count for that partner. Their own row is then removed.
    let (mut students, mut left) = (Vec::new(), Vec::new());
    for account in db.accounts()? {
        if !account.is_in_class() {
            if !db.team(hosted.name(), &account)?.partner.is_some_and(|it| it.is_in_class()) {
                continue;
            }
            left.push(account.name.clone());
        }
        students.push(account);
    }
    let mut class = class(db, hosted, students.iter(), grading_of)?;
    class.retain(|student| left.iter().all(|name| name != student));
    Ok(class)
}

pub struct StudentRow {
    pub row: Row,
    /// The receipt number of the submission that counts.
    pub receipt: Option<i64>,
}

pub fn of_student(db: &Db, hosted: &HostedAssignment, team: &Team) -> Result<StudentRow> {
    let class = class(db, hosted, team.members(), |db, receipt| db.grading(receipt))?;
    let name = &team.student.name;
    let row = class.rows().iter().find(|row| row.student == *name).ok_or_else(Error::not_found)?;
    Ok(StudentRow { row: row.clone(), receipt: class.counted(name) })
}

fn class<'a>(
    db: &Db,
    hosted: &HostedAssignment,
    students: impl Iterator<Item = &'a Account>,
    grading_of: GradingOf,
) -> Result<Class> {
    let released = db.settings(hosted.name())?.released;
    let participant = |student: &Account| {
        let entry = db.entry(hosted.name(), student.id)?;
        let partner = db.team(hosted.name(), student)?.partner;
        // After a new written report, as after a new submission, the marks must be checked again.
        let is_report_marked = entry.marks.is_empty() || is_report_marked(db, hosted, student)?;
        let attempt = |upload: Upload| {
            Some(ReceivedAttempt {
                receipt: upload.receipt,
                received: upload.received,
                is_after_release: released.is_some_and(|time| time < upload.received),
                source: upload.source.filter(|_| !upload.is_set_aside)?.digest,
            })
        };
        let uploads = db.uploads_of(hosted.name(), student.id)?;
        Ok(Participant {
            member: student.member(),
            team: partner.map(|partner| partner.id.min(student.id) as usize),
            extension: entry.extension,
            adjustment: entry.adjustment,
            reason: entry.reason,
            marks: entry.marks,
            marked_source: entry.marked_source.filter(|_| is_report_marked),
            attempts: uploads.into_iter().filter_map(attempt).collect(),
        })
    };
    let state = |receipt: i64| -> Result<GradingState> {
        let grading = grading_of(db, receipt)?;
        let graded = db.grade(&grading)?.map(GradingState::Graded);
        Ok(graded.or(grading.error.map(GradingState::Failed)).unwrap_or(GradingState::Waiting))
    };
    let participants = students.map(participant).collect::<Result<Vec<_>>>()?;
    let failed = |error: Error| GradingState::Failed(error.to_string());
    Ok(hosted.class(&participants, |receipt| state(receipt).unwrap_or_else(failed))?)
}

/// Why an upload can't count, or `None` if it can.
pub fn obstacle(hosted: &HostedAssignment, team: &Team, upload: &Upload) -> Option<&'static str> {
    if upload.is_set_aside {
        return Some("staff set it aside");
    }
    is_refused(hosted, team, upload).then_some("it was late, and late work is refused")
}

fn is_refused(hosted: &HostedAssignment, team: &Team, upload: &Upload) -> bool {
    hosted.lateness(upload.received, team.extension).standing == Standing::Refused
}

/// Returns the SHA-256 of the student's newest written report that is allowed to count.
pub fn counting_report(
    db: &Db,
    hosted: &HostedAssignment,
    student: &Account,
) -> Result<Option<String>> {
    let team = db.team(hosted.name(), student)?;
    let counts = |upload: &Upload| upload.is_report() && obstacle(hosted, &team, upload).is_none();
    Ok(db.uploads_of(hosted.name(), student.id)?.into_iter().find(counts).map(|it| it.sha256))
}

/// Whether the written report that counts is the same as when the student was marked. This is also
/// true if there was none then and is none now.
pub fn is_report_marked(db: &Db, hosted: &HostedAssignment, student: &Account) -> Result<bool> {
    Ok(db.marked_report(hosted.name(), student.id)? == counting_report(db, hosted, student)?)
}

/// Returns which results of one upload a team may see. `general` is what it may see of the
/// assignment as a whole. Work that was refused as late shows only public results. Otherwise
/// students could try the secret tests without limit, for themselves or for others.
pub fn view_of(
    hosted: &HostedAssignment,
    team: &Team,
    upload: &Upload,
    general: ResultView,
) -> ResultView {
    match general {
        ResultView::Staff => ResultView::Staff,
        _ if upload.token_spent.is_some() => ResultView::Released,
        _ if is_refused(hosted, team, upload) => ResultView::Public,
        general => general,
    }
}

pub fn general_view(db: &Db, hosted: &HostedAssignment, team: &Team) -> Result<ResultView> {
    Ok(if is_released(db, hosted, team)? { ResultView::Released } else { ResultView::Public })
}

/// Whether this team may see the released results. A team with an extension must wait until it
/// ends, or the team could try the secret tests as often as it liked.
pub fn is_released(db: &Db, hosted: &HostedAssignment, team: &Team) -> Result<bool> {
    Ok(db.settings(hosted.name())?.released.is_some()
        && hosted.extension(team.extension).is_none_or(|due| due < Timestamp::now()))
}

/// A team's tokens. Spending a token shows which secret tests one submission fails.
#[derive(Default)]
pub struct Tokens {
    pub all: usize,
    pub left: usize,
    /// When the next spent token can be used again, if any is spent.
    pub next: Option<Timestamp>,
}

impl Tokens {
    /// `uploads` must be all of one team's uploads.
    pub fn of(hosted: &HostedAssignment, uploads: &[Upload]) -> Self {
        let all = if hosted.has_secret_tests() { hosted.terms().tokens.into() } else { 0 };
        let returns = uploads.iter().filter_map(|upload| Some(upload.token_spent? + TOKEN_TIME));
        let mut returns: Vec<_> = returns.filter(|&time| time > Timestamp::now()).collect();
        returns.sort();
        // Two students who become partners may have spent more tokens than a team has.
        let next = returns.get(returns.len().saturating_sub(all)).copied();
        Self { all, left: all.saturating_sub(returns.len()), next }
    }

    /// Returns no tokens if `is_needless`, as when the secret results are already visible.
    pub fn unless(self, is_needless: bool) -> Self {
        if is_needless { Self::default() } else { self }
    }
}
