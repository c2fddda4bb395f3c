//! A team's uploads, as its students and staff see them listed.

use grader::hosting::{Hosted, Standing};

use crate::problem::Result;
use crate::standings;
use crate::store::{Db, Stage, Team, Upload, Version, View};

pub struct History {
    pub submissions: Vec<Line>,
    pub reports: Vec<Line>,
    pub shows_sender: bool,
}

pub struct Line {
    pub upload: Upload,
    pub time: String,
    pub standing: Standing,
    pub counts: bool,
    pub public: String,
    /// Empty where the secret tests are hidden.
    pub all: String,
}

impl History {
    pub fn of(db: &Db, hosted: &Hosted, team: &Team, general: View) -> Result<Self> {
        // Which is the best would tell of the secret tests.
        let may_tell = general > View::Public || !hosted.best_counts();
        let place = may_tell.then(|| standings::of_student(db, hosted, team)).transpose()?;
        let counted = place.and_then(|place| place.receipt);
        let mut history = Self {
            submissions: Vec::new(),
            reports: Vec::new(),
            shows_sender: team.partner.is_some(),
        };
        for upload in db.uploads_seen_by(hosted.name(), team)? {
            let mut line = Line {
                time: hosted.show(upload.received),
                standing: hosted.lateness(upload.received, team.extension).standing,
                counts: counted == Some(upload.receipt),
                public: String::new(),
                all: String::new(),
                upload,
            };
            if line.upload.is_report() {
                history.reports.push(line);
                continue;
            }
            let grading = db.grading(line.upload.receipt, Version::Standing)?;
            let cell = |view: View, stage: Stage| -> Result<String> {
                let meanwhile = match &grading.error {
                    _ if grading.stage > stage || line.upload.is_set_aside => "",
                    Some(_) => "delayed",
                    None => "waiting",
                };
                Ok(db.score(&grading, view)?.map_or(meanwhile.into(), |score| score.to_string()))
            };
            line.public = cell(View::Public, Stage::Public)?;
            if standings::view_of(hosted, team, &line.upload, general) > View::Public {
                line.all = cell(View::Released, Stage::All)?;
            }
            history.submissions.push(line);
        }
        Ok(history)
    }

    pub fn shows_all(&self) -> bool {
        self.submissions.iter().any(|line| !line.all.is_empty())
    }
}
