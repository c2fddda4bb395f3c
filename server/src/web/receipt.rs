//! One upload: its receipt, its results and its file.

use std::sync::Arc;

use askama::Template;
use grader::hosting::{HostedAssignment, Receipt, Standing, escape};

use super::counting::CountedUpload;
use super::page::{self, Layout, Notice, Reply};
use super::request::SignedInRequest;
use crate::error::{Error, Result, reject};
use crate::intake;
use crate::standings::{self, Tokens};
use crate::store::{Db, ResultView, Stage, Team, Upload};

#[derive(Template)]
#[template(path = "receipt.html")]
struct ReceiptPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    back: String,
    upload: Upload,
    receipt: Receipt,
    /// Which submission counts or, on a written report's page, which written report counts.
    counting: CountedUpload,
    results: Option<ResultsSection>,
    tokens: Tokens,
}

impl ReceiptPage<'_> {
    fn is_passed_over(&self) -> bool {
        self.counting.receipt.is_some_and(|receipt| receipt != self.upload.receipt)
    }
}

/// A submission's results and code, for `results.html` and `code.html`.
pub struct ResultsSection {
    pub html: Option<String>,
    /// Whether results that this reader may see are still being graded.
    pub is_waiting: bool,
    pub is_delayed: bool,
    /// Why grading failed, which only staff see.
    pub error: Option<String>,
    pub files: Vec<Listing>,
}

/// One file of the code that was graded.
pub struct Listing {
    /// Only a package's files are shown with their names.
    pub name: Option<String>,
    pub code: String,
    pub line_numbers: String,
}

impl ResultsSection {
    pub fn of(db: &Db, hosted: &HostedAssignment, receipt: i64, view: ResultView) -> Result<Self> {
        let grading = db.grading(receipt)?;
        let listing = |(name, text): (String, String)| Listing {
            name: hosted.is_package().then_some(name),
            line_numbers: (1..=text.lines().count()).map(|number| format!("{number}\n")).collect(),
            code: escape(&text),
        };
        let last_stage = match view {
            ResultView::Public => Stage::Public,
            ResultView::Released => Stage::All,
            ResultView::Staff => Stage::Review,
        };
        let is_waiting = grading.stage <= last_stage && !db.upload(receipt)?.is_set_aside;
        Ok(Self {
            html: db.results_html(&grading, view)?,
            is_waiting,
            is_delayed: is_waiting && grading.error.is_some(),
            error: grading.error.filter(|_| view == ResultView::Staff),
            files: hosted.files_in(&db.source(receipt)?).into_iter().map(listing).collect(),
        })
    }
}

/// Finds the upload that the URL names, with its assignment and its sender's team. Only staff, the
/// sender and their partner may see an upload, and the partner may not see a written report.
fn find(visit: &SignedInRequest) -> Result<(Upload, Arc<HostedAssignment>, Team)> {
    let (upload, team) = visit.app.store.read(|db| {
        let upload = db.upload(visit.request.number("receipt")?)?;
        let team = db.team_of(&upload.assignment, upload.account)?;
        Ok((upload, team))
    })?;
    let visitor = visit.account;
    let is_shared = !upload.is_report() && team.members().any(|member| member.id == visitor.id);
    if !(visitor.is_staff() || upload.account == visitor.id || is_shared) {
        return Err(Error::not_found());
    }
    let hosted = visit.assignment(&upload.assignment)?;
    Ok((upload, hosted, team))
}

pub fn show(visit: &SignedInRequest) -> Reply {
    let (upload, hosted, team) = find(visit)?;
    visit.app.store.read(|db| {
        let general = if visit.account.is_staff() {
            ResultView::Staff
        } else {
            standings::general_view(db, &hosted, &team)?
        };
        let view = standings::view_of(&hosted, &team, &upload, general);
        let results = (!upload.is_report())
            .then(|| ResultsSection::of(db, &hosted, upload.receipt, view))
            .transpose()?;
        let refreshes =
            results.as_ref().is_some_and(|results| results.is_waiting && !results.is_delayed);
        let is_marking = visit.account.is_staff() && !team.student.is_staff();
        let uploads = db.uploads_seen_by(hosted.name(), &team)?;
        let counting = if upload.is_report() {
            CountedUpload::of_reports(&hosted, &team, &uploads)
        } else {
            CountedUpload::of_submissions(db, &hosted, &team, &uploads, general)?
        };
        let layout = Layout::new(visit.request, format!("Receipt {}", upload.receipt));
        page::show(ReceiptPage {
            layout: Layout { refreshes, ..layout },
            hosted: &hosted,
            back: if is_marking {
                page::student_path(&hosted, upload.account)
            } else {
                page::assignment_path(&hosted)
            },
            receipt: intake::receipt(&hosted, &team, &upload),
            counting,
            tokens: Tokens::of(&hosted, &uploads).unless(view.max(general) != ResultView::Public),
            results,
            upload,
        })
    })
}

pub fn download(visit: &SignedInRequest) -> Reply {
    let (upload, ..) = find(visit)?;
    page::download(&upload.file_name, visit.app.store.read(|db| db.content(upload.receipt))?)
}

pub fn spend_token(visit: &SignedInRequest) -> Reply {
    let (upload, hosted, team) = find(visit)?;
    if upload.is_report() || visit.account.is_staff() {
        return reject("a token is for a student's own submission");
    }
    visit.app.store.write(|db| {
        // Spend no token if these results are visible already, as after a double click.
        if db.upload(upload.receipt)?.token_spent.is_some()
            || standings::is_released(db, &hosted, &team)?
        {
            return Ok(());
        }
        match Tokens::of(&hosted, &db.uploads_seen_by(hosted.name(), &team)?) {
            Tokens { left: 1.., .. } => db.spend_token(upload.receipt),
            Tokens { next: Some(time), .. } => Err(Error::TooMany(format!(
                "you have no token left until {}",
                hosted.format_time(time)
            ))),
            _ => reject("this assignment has no tokens"),
        }
    })?;
    page::redirect(&format!("/receipts/{}", upload.receipt))
}

/// Lets staff set a submission aside, either because grading it fails in a way that can't be fixed,
/// or so that an earlier submission counts.
pub fn set_aside(visit: &SignedInRequest) -> Reply {
    let upload = Some(find(visit)?.0).filter(|it| !it.is_report()).ok_or_else(Error::not_found)?;
    let (receipt, is_set_aside) = (upload.receipt, visit.form().get("aside") == Some("yes"));
    visit.app.store.write(|db| {
        let [old, new] =
            [upload.is_set_aside, is_set_aside].map(|it| if it { "set aside" } else { "in use" });
        let student = db.account(upload.account)?;
        let recorder = db.recorder(&visit.account.name, &student).within(&upload.assignment);
        recorder.change(&format!("Receipt {receipt}"), old, new)?;
        db.set_aside(receipt, is_set_aside)
    })?;
    page::redirect_with(&format!("/receipts/{receipt}"), Notice::Saved)
}
