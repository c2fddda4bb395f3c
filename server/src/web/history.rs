//! Lists a team's uploads, for its students and for staff.

use grader::hosting::{HostedAssignment, Standing};

use super::counting::CountedUpload;
use crate::error::Result;
use crate::standings;
use crate::store::{Db, ResultView, Stage, Team, Upload};

const WAITING: &str = "waiting";

pub struct History {
    pub submissions: Vec<UploadRow>,
    pub reports: Vec<UploadRow>,
    pub shows_sender: bool,
    pub submission: CountedUpload,
    pub report: CountedUpload,
    /// Whether a result that this reader may see is still in the queue.
    pub is_waiting: bool,
}

pub struct UploadRow {
    pub upload: Upload,
    pub time: String,
    pub standing: Standing,
    /// What the upload loses for being late, as in "20%".
    pub penalty: Option<String>,
    pub counts: bool,
    /// The score in the public tests, or why there is none yet.
    pub public: String,
    /// The score in all tests, or why there is none yet. It is empty if the reader may not see it.
    pub all: String,
}

impl History {
    pub fn of(
        db: &Db,
        hosted: &HostedAssignment,
        team: &Team,
        general: ResultView,
    ) -> Result<Self> {
        let uploads = db.uploads_seen_by(hosted.name(), team)?;
        let mut history = Self {
            submissions: Vec::new(),
            reports: Vec::new(),
            shows_sender: team.partner.is_some(),
            submission: CountedUpload::of_submissions(db, hosted, team, &uploads, general)?,
            report: CountedUpload::of_reports(hosted, team, &uploads),
            is_waiting: false,
        };
        let counted = [history.submission.receipt, history.report.receipt];
        for upload in uploads {
            let lateness = hosted.lateness(upload.received, team.extension);
            let mut line = UploadRow {
                time: hosted.format_time(upload.received),
                standing: lateness.standing,
                penalty: lateness.penalty.filter(|_| !upload.is_report()),
                counts: counted.contains(&Some(upload.receipt)),
                public: String::new(),
                all: String::new(),
                upload,
            };
            if line.upload.is_report() {
                history.reports.push(line);
                continue;
            }
            let grading = db.grading(line.upload.receipt)?;
            let cell = |view: ResultView, stage: Stage| -> Result<String> {
                let meanwhile = match &grading.error {
                    _ if grading.stage > stage || line.upload.is_set_aside => "",
                    Some(_) => "delayed",
                    None => WAITING,
                };
                Ok(db.score(&grading, view)?.map_or(meanwhile.into(), |score| score.to_string()))
            };
            line.public = cell(ResultView::Public, Stage::Public)?;
            if standings::view_of(hosted, team, &line.upload, general) > ResultView::Public {
                line.all = cell(ResultView::Released, Stage::All)?;
            }
            history.is_waiting |= line.public == WAITING || line.all == WAITING;
            history.submissions.push(line);
        }
        Ok(history)
    }

    pub fn shows_all(&self) -> bool {
        self.submissions.iter().any(|line| !line.all.is_empty())
    }
}
