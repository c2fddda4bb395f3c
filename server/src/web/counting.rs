//! Works out which of a student's uploads count, and writes the sentences that tell the student.

use crate::text::count;
use grader::hosting::{HostedAssignment, Standing, Status};
use jiff::Timestamp;

use crate::error::Result;
use crate::standings::{self, obstacle};
use crate::store::{Db, ResultView, Team, Upload};

/// Says which of a student's submissions, or which of their written reports, counts.
pub struct CountedUpload {
    /// This is `None` if no upload counts, or if the student can't be told yet which does.
    pub receipt: Option<i64>,
    /// Whether any upload counts. This can be true while `receipt` is `None`.
    pub has_any: bool,
    pub sentence: String,
    /// Whether the sentence should stand out, because the student may expect something else.
    pub is_warning: bool,
}

/// Tells a student whether a submission would be late if they handed it in now, and at what cost.
pub struct Forecast {
    pub standing: Standing,
    pub sentence: String,
}

impl CountedUpload {
    /// Finds the submission that counts among the team's `uploads`, revealing no more than `view`.
    pub fn of_submissions(
        db: &Db,
        hosted: &HostedAssignment,
        team: &Team,
        uploads: &[Upload],
        view: ResultView,
    ) -> Result<Self> {
        let all = Vec::from_iter(uploads.iter().filter(|upload| !upload.is_report()));
        let eligible =
            Vec::from_iter(all.iter().copied().filter(|it| obstacle(hosted, team, it).is_none()));
        let mut counting = match eligible[..] {
            [] => return Ok(Self::none("submission", hosted, team, all.first().copied())),
            [only] => Self::named("Submission", only, ""),
            [last, ..] if !hosted.best_counts() => {
                Self::named("Submission", last, ", as the last one")
            }
            // Naming the best submission would reveal something about the secret results.
            _ if view == ResultView::Public => {
                Self::unnamed(eligible.len(), "results are released")
            }
            _ => {
                let own = standings::of_student(db, hosted, team)?;
                let is_decided = ![Status::Waiting, Status::GraderError].contains(&own.row.status);
                match eligible.iter().find(|it| is_decided && Some(it.receipt) == own.receipt) {
                    Some(best) => Self::named("Submission", best, ", as the best one"),
                    None => Self::unnamed(eligible.len(), "all are graded"),
                }
            }
        };
        if let Some(upload) = eligible.iter().find(|it| Some(it.receipt) == counting.receipt) {
            let lateness = hosted.lateness(upload.received, team.extension);
            if let Some(penalty) = lateness.penalty {
                let days = count(lateness.days as usize, "day");
                counting.warn(&format!("It was {days} late, and loses {penalty}."));
            }
        }
        counting.explain_newest(hosted, team, all[0]);
        Ok(counting)
    }

    /// Finds the written report that counts: the newest that was neither refused as late nor set
    /// aside. No late penalty applies to it.
    pub fn of_reports(hosted: &HostedAssignment, team: &Team, uploads: &[Upload]) -> Self {
        let all = Vec::from_iter(uploads.iter().filter(|upload| upload.is_report()));
        let Some(last) = all.iter().find(|upload| obstacle(hosted, team, upload).is_none()) else {
            return Self::none("report", hosted, team, all.first().copied());
        };
        let mut counting = Self::named("Report", last, "");
        if last.is_source_as_report {
            counting.warn("It holds source code, and a report is never run against the tests.");
        }
        counting.explain_newest(hosted, team, all[0]);
        counting
    }

    fn named(kind: &str, upload: &Upload, reason: &str) -> Self {
        let sentence = format!("{kind} no. {} counts{reason}.", upload.receipt);
        Self { receipt: Some(upload.receipt), has_any: true, sentence, is_warning: false }
    }

    fn unnamed(submissions: usize, when: &str) -> Self {
        let sentence = format!(
            "The best of {submissions} submissions counts, after any penalty. You will see which once {when}."
        );
        Self { receipt: None, has_any: true, sentence, is_warning: false }
    }

    fn none(kind: &str, hosted: &HostedAssignment, team: &Team, newest: Option<&Upload>) -> Self {
        let is_past_due = hosted.is_past_due(team.extension);
        let sentence = match newest {
            Some(_) => format!("No {kind} counts."),
            None if is_past_due => format!("No {kind} counts, since none was handed in."),
            None => format!("No {kind} is handed in yet."),
        };
        let mut counting =
            Self { receipt: None, has_any: false, sentence, is_warning: is_past_due };
        if let Some(newest) = newest {
            counting.explain_newest(hosted, team, newest);
        }
        counting
    }

    /// Adds the reason if the newest upload can't count, since the student will expect it to.
    fn explain_newest(&mut self, hosted: &HostedAssignment, team: &Team, newest: &Upload) {
        if let Some(why) = obstacle(hosted, team, newest) {
            self.warn(&format!("No. {} doesn't count: {why}.", newest.receipt));
        }
    }

    fn warn(&mut self, sentence: &str) {
        self.sentence = format!("{} {sentence}", self.sentence);
        self.is_warning = true;
    }

    /// The CSS class of the sentence's paragraph.
    pub fn colour(&self) -> &'static str {
        match (self.has_any, self.is_warning) {
            (true, false) => "good",
            (true, true) => "note",
            (false, true) => "bad",
            (false, false) => "",
        }
    }
}

impl Forecast {
    pub fn of(hosted: &HostedAssignment, team: &Team, counting: &CountedUpload) -> Self {
        let lateness = hosted.lateness(Timestamp::now(), team.extension);
        let sentence = match lateness.standing {
            Standing::OnTime if hosted.best_counts() => {
                "You can hand in again: the best one counts.".into()
            }
            Standing::OnTime => "You can hand in again: the last one counts.".into(),
            Standing::Refused => "The deadline has passed, so what you hand in now is refused. \
                                  It is kept, but counts only if staff grant an extension."
                .into(),
            Standing::Late => {
                let days = count(lateness.days as usize, "day");
                let cost = match lateness.penalty {
                    Some(penalty) => format!("loses {penalty}"),
                    None => "is marked as late".into(),
                };
                let effect = match counting.receipt {
                    _ if !counting.has_any => String::new(),
                    Some(receipt) if !hosted.best_counts() => {
                        format!(" It replaces no. {receipt}, even if it scores less.")
                    }
                    _ if hosted.manual().iter().any(|mark| mark.counts) => {
                        " It counts if its tests are still your best, and then the penalty is taken \
                         from your marks too, which can lower your score."
                            .into()
                    }
                    _ => " It counts only if it is still your best.".into(),
                };
                format!("What you hand in now is {days} late, and {cost}.{effect}")
            }
        };
        Self { standing: lateness.standing, sentence }
    }
}
