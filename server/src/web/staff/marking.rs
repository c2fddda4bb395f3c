//! The page for marking one student: their code, full results, marks, extension and adjustment.

use askama::Template;
use grader::hosting::{HostedAssignment, ManualMark, Row, Standing, Suggestion};

use super::changes::Changes;
use super::edit::{self, Draft, Values};
use super::{next, stored};
use crate::error::Result;
use crate::standings::{self, StudentRow};
use crate::store::{ChangeFilter, Db, OpenPage, ResultView, Stage, Team};
use crate::web::history::History;
use crate::web::page::{self, Layout, Reply};
use crate::web::receipt::ResultsSection;
use crate::web::request::SignedInRequest;

#[derive(Template)]
#[template(path = "staff/marking.html")]
struct MarkingPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    path: String,
    team: &'a Team,
    row: &'a Row,
    marks: Vec<MarkField<'a>>,
    is_reviewed: bool,
    seen_marks: String,
    outdated: Option<ChangeSinceMarking>,
    partner_differs: bool,
    marks_both: bool,
    /// The other markers who have this team's work open.
    claims: Vec<OpenPage>,
    draft: &'a Draft,
    history: History,
    /// The receipt of the submission that counts.
    receipt: Option<i64>,
    results: Option<ResultsSection>,
    exceptions: Values,
    seen_exceptions: String,
    opens_exceptions: bool,
    zone: String,
    changes: Changes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Marks,
    Exceptions,
}

/// How the student's work differs from what their marks were given for.
struct ChangeSinceMarking {
    has_other_source: bool,
    /// The receipt number of the submission that was marked.
    receipt: Option<i64>,
    has_other_report: bool,
}

struct MarkField<'a> {
    of: &'a ManualMark,
    given: String,
    suggestion: Option<Suggestion>,
}

impl ChangeSinceMarking {
    fn of(db: &Db, hosted: &HostedAssignment, team: &Team, row: &Row) -> Result<Self> {
        let marked = db.entry(hosted.name(), team.student.id)?.marked_source;
        let mut uploads = db.uploads_seen_by(hosted.name(), team)?.into_iter();
        let upload = uploads
            .find(|it| it.source.as_ref().is_some_and(|it| Some(&it.digest) == marked.as_ref()));
        Ok(Self {
            has_other_source: marked != row.source,
            receipt: upload.map(|upload| upload.receipt),
            has_other_report: !standings::is_report_marked(db, hosted, &team.student)?,
        })
    }
}

pub fn show(visit: &SignedInRequest) -> Reply {
    let (hosted, student) = (visit.hosted()?, visit.student()?);
    if !hosted.manual().is_empty() {
        // An error in recording the claim is ignored, so that the page opens even on a full disk.
        let _ = visit.app.store.write(|db| db.claim(hosted.name(), visit.account.id, student.id));
    }
    show_draft(visit, &Draft::default(), None)
}

/// Shows the page. If a form couldn't be saved, `refused` names it and `draft` has what was typed.
pub fn show_draft(visit: &SignedInRequest, draft: &Draft, refused: Option<Part>) -> Reply {
    let (hosted, student) = (&*visit.hosted()?, visit.student()?);
    visit.app.store.read(|db| {
        let (team, entry) =
            (&db.team(hosted.name(), &student)?, db.entry(hosted.name(), student.id)?);
        let StudentRow { row, receipt } = standings::of_student(db, hosted, team)?;
        let grading = receipt.map(|receipt| db.grading(receipt)).transpose()?;
        let is_reviewed = grading.as_ref().is_some_and(|grading| grading.stage == Stage::Done);
        let partners =
            team.partner.as_ref().map(|it| db.entry(hosted.name(), it.id)).transpose()?;
        let partner_differs =
            partners.is_some_and(|it| !it.marks.is_empty() && it.marks != entry.marks);
        let suggestions = grading.map(|grading| grading.suggestions).unwrap_or_default();
        let stored_marks = stored::marks(db, hosted, team)?;
        let given = draft.over(&stored_marks[&student.id].values);
        let marks = hosted.manual().iter().map(|of| MarkField {
            of,
            given: given.get(&stored::mark_field(of)).to_owned(),
            suggestion: suggestions.get(&of.name).cloned(),
        });
        let exceptions = stored::exceptions(db, hosted, student.id)?;
        let mut claims = db.claims_of_others(hosted.name(), visit.account.id)?;
        claims.retain(|claim| team.members().any(|member| member.id == claim.student));
        let (account, assignment) = (Some(student.id), Some(hosted.name()));
        let filter = ChangeFilter { account, assignment, before: None };
        let zone = hosted.zoned(jiff::Timestamp::now());
        draft.show(MarkingPage {
            layout: Layout::new(visit.request, student.label()),
            hosted,
            path: page::student_path(hosted, student.id),
            team,
            row: &row,
            marks: marks.collect(),
            is_reviewed,
            seen_marks: edit::seen_field(&stored_marks),
            outdated: next::has_outdated_marks(&row)
                .then(|| ChangeSinceMarking::of(db, hosted, team, &row))
                .transpose()?,
            partner_differs,
            marks_both: match refused {
                Some(Part::Marks) => visit.form().get("both").is_some(),
                _ => !partner_differs,
            },
            claims,
            draft,
            history: History::of(db, hosted, team, ResultView::Staff)?,
            receipt,
            results: receipt
                .map(|receipt| ResultsSection::of(db, hosted, receipt, ResultView::Staff))
                .transpose()?,
            exceptions: draft.over(&exceptions),
            seen_exceptions: edit::seen_field(&exceptions),
            opens_exceptions: refused == Some(Part::Exceptions),
            zone: zone.strftime("%:Q").to_string(),
            changes: Changes::of(db, &filter, Some(hosted))?,
        })
    })
}
