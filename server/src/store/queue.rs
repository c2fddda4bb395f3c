//! What is still to be graded. A job leaves the queue only in the transaction that stores its
//! result, so after a crash there is nothing to repair.

use std::time::Duration;

use grader::hosting::{Digest, Grade, RenderedReport, Review};
use jiff::Timestamp;

use super::columns::{DigestColumn, Json, Time, now};
use super::gradings::{ResultView, Stage};
use super::{AccountId, Db};
use crate::error::Result;

/// A part of the queue with its own threads, so that no long job delays a student's first results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// The public tests of each student's newest submission, unless they turn out to be slow.
    Quick,
    /// All other work on submissions that aren't slow.
    Background,
    /// Submissions whose public tests the quick lane gave up on.
    Slow,
}

pub struct Job {
    grading: i64,
    place: i64,
    tries: u32,
    pub stage: Stage,
    pub receipt: i64,
    /// The version of the assignment to grade with: the preview for a trial, else the accepted one.
    pub version: Digest,
    pub account: AccountId,
    /// The grade from the previous stage, which the review needs.
    pub grade: Option<Grade>,
}

pub enum JobResult {
    Public(Option<RenderedReport>),
    All { public: Option<RenderedReport>, released: RenderedReport, grade: Grade },
    Review(Review),
    TooSlow,
    Failed(String),
}

/// Sets the `lane` and the `place` of one account's jobs. The job with the lowest place runs first.
/// A place is a time: when the job was queued or when a job of the same account last began,
/// whichever is later, so students take turns. Less urgent jobs (later stages, trials and replaced
/// submissions) get a fixed delay added, so they wait, but not for ever. Places are stored, so that
/// taking a job reads an index and sorts nothing.
const PLACE: &str = "
  UPDATE gradings SET
    lane = CASE WHEN is_slow THEN 2 WHEN stage = 0 AND NOT is_trial AND NOT is_replaced THEN 0 ELSE 1 END,
    place = CASE WHEN stage < 3 - is_trial AND NOT is_set_aside THEN max(queued_at, served_at)
      + 1000 * (CASE stage WHEN 0 THEN 0 WHEN 1 THEN 60 ELSE 600 END + 300 * is_trial + 300 * is_replaced) END
  FROM (
    SELECT receipt AS own, is_set_aside, served_at, EXISTS (
        SELECT 1 FROM uploads later
        WHERE later.account = uploads.account AND later.assignment = uploads.assignment
          AND later.receipt > uploads.receipt AND later.source_path NOTNULL AND NOT later.is_set_aside
      ) AS is_replaced
    FROM uploads JOIN accounts ON accounts.id = account WHERE account = ?)
  WHERE receipt = own AND (stage < 3 - is_trial OR place NOTNULL)";

const NEXT: &str = "
  SELECT gradings.id, place, tries, stage, receipt, account, grade, (
      SELECT digest FROM versions
      WHERE assignment = uploads.assignment AND (accepted_at ISNULL) = is_trial ORDER BY id DESC LIMIT 1
    ) AS version
  FROM gradings INDEXED BY queue CROSS JOIN uploads USING (receipt)
  WHERE lane = ? AND place NOTNULL AND retry_at <= ?
    AND account NOT IN (SELECT value FROM json_each(?)) AND version IN (SELECT value FROM json_each(?))
  ORDER BY place, receipt DESC
  LIMIT 1";

impl Job {
    /// Returns when to try the job again if this try fails or crashes the server.
    fn retry_at(&self, min_delay: Duration) -> Time {
        const FREE_TRIES: u32 = 3;
        const LONGEST_SECONDS: u64 = 15 * 60;
        let seconds =
            self.tries.checked_sub(FREE_TRIES).map_or(0, |more| 2_u64.saturating_pow(more));
        Time(Timestamp::now() + Duration::from_secs(seconds.min(LONGEST_SECONDS)).max(min_delay))
    }
}

impl Db<'_> {
    /// Queues a new submission, and a trial of it if a regrade is being previewed.
    pub(super) fn enqueue(&self, receipt: i64) -> Result<()> {
        let upload = self.upload(receipt)?;
        let sql = "INSERT INTO gradings (receipt, is_trial, stage, queued_at) VALUES (?, ?, ?, ?)";
        self.run(sql, (receipt, false, Stage::Public as i64, now()))?;
        if self.has_trial(&upload.assignment)? {
            self.run(sql, (receipt, true, Stage::All as i64, now()))?;
        }
        self.reorder(upload.account)
    }

    /// Updates the order of an account's jobs. Call it after any change to its uploads or gradings.
    pub(super) fn reorder(&self, account: AccountId) -> Result<()> {
        self.run(PLACE, [account])
    }

    pub fn reorder_all(&self) -> Result<()> {
        let sql = "SELECT DISTINCT account FROM gradings INDEXED BY unfinished JOIN uploads USING (receipt) WHERE stage < 3";
        let accounts = self.all(sql, [], |row| row.get(0))?;
        accounts.into_iter().try_for_each(|account| self.reorder(account))
    }

    /// Returns the next job in `lane` that one of `versions` can grade. The jobs of `busy` accounts
    /// are skipped, so that no student occupies more than one of a lane's threads.
    pub fn next_job(
        &self,
        lane: Lane,
        busy: &[AccountId],
        versions: &[&Digest],
    ) -> Result<Option<Job>> {
        let job = self.first_in(lane, busy, versions)?;
        if lane == Lane::Quick || job.is_none() {
            return Ok(job);
        }
        // Quick jobs get the whole machine, unless this job's place is a minute before theirs.
        const PATIENCE_MILLIS: i64 = 60_000;
        let quick = self.first_in(Lane::Quick, &[], versions)?;
        Ok(job.filter(|job| quick.is_none_or(|quick| job.place + PATIENCE_MILLIS < quick.place)))
    }

    fn first_in(
        &self,
        lane: Lane,
        busy: &[AccountId],
        versions: &[&Digest],
    ) -> Result<Option<Job>> {
        self.first(NEXT, (lane as i64, now(), Json(busy), Json(versions)), |row| {
            Ok(Job {
                grading: row.get("id")?,
                place: row.get("place")?,
                tries: row.get("tries")?,
                stage: row.get("stage")?,
                receipt: row.get("receipt")?,
                version: row.get::<_, DigestColumn>("version")?.0,
                account: row.get("account")?,
                grade: row.get::<_, Option<Json<_>>>("grade")?.map(|json| json.0),
            })
        })
    }

    pub fn begin_job(&self, job: &Job) -> Result<()> {
        let sql = "UPDATE gradings SET tries = tries + 1, retry_at = ? WHERE id = ?";
        self.run(sql, (job.retry_at(Duration::ZERO), job.grading))?;
        self.run("UPDATE accounts SET served_at = ? WHERE id = ?", (now(), job.account))?;
        self.reorder(job.account)
    }

    pub fn finish_job(&self, job: &Job, result: JobResult) -> Result<()> {
        self.store_result(job, result)?;
        self.reorder(job.account)
    }

    fn store_result(&self, job: &Job, result: JobResult) -> Result<()> {
        let id = job.grading;
        if let JobResult::TooSlow = result {
            let sql = "UPDATE gradings SET is_slow = 1, tries = 0, retry_at = 0 WHERE id = ?";
            return self.run(sql, [id]);
        }
        if let JobResult::Failed(why) = &result {
            let sql = "UPDATE gradings SET error = ?, retry_at = ? WHERE id = ?";
            return self.run(sql, (why, job.retry_at(Duration::from_secs(2)), id));
        }
        // A regrade may have replaced the grading meanwhile, or another lane may have done the job.
        let advance = "UPDATE gradings SET stage = stage + 1, tries = 0, retry_at = 0, error = NULL WHERE id = ? AND stage = ?";
        if !self.is_graded_by(job)?
            || self.0.prepare_cached(advance)?.execute((id, job.stage as i64))? == 0
        {
            return Ok(());
        }
        let put = |view, report| self.put_results(id, view, report);
        match result {
            JobResult::Public(public) => put(ResultView::Public, public),
            JobResult::All { public, released, grade } => {
                self.run("UPDATE gradings SET grade = ? WHERE id = ?", (Json(grade), id))?;
                put(ResultView::Public, public)?;
                put(ResultView::Released, Some(released))
            }
            JobResult::Review(Review { revealed, suggestions }) => {
                let sql = "UPDATE gradings SET suggestions = ? WHERE id = ?";
                self.run(sql, (Json(suggestions), id))?;
                put(ResultView::Staff, revealed)
            }
            JobResult::TooSlow | JobResult::Failed(_) => Ok(()),
        }
    }

    /// Whether the version that the job used is still the assignment's accepted or previewed one.
    fn is_graded_by(&self, job: &Job) -> Result<bool> {
        let assignment = self.upload(job.receipt)?.assignment;
        let versions = [self.accepted_version(&assignment)?, self.previewed_version(&assignment)?];
        Ok(versions.into_iter().flatten().any(|version| version.digest == job.version))
    }

    /// Lets failed gradings be tried again at once, since the cause may be gone. A grading that was
    /// begun but recorded no error keeps its delay, since it may have crashed the server.
    pub fn retry_gradings(&self) -> Result<()> {
        self.run("UPDATE gradings SET retry_at = 0 WHERE stage < 3 AND error NOTNULL", [])
    }
}
