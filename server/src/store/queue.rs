//! What is still to be graded. A job leaves the queue only in the transaction that stores its
//! result, so after a crash there is nothing to repair.

use std::time::Duration;

use grader::hosting::{Grade, Review, Shown};
use jiff::Timestamp;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};

use super::columns::{Json, Time, now};
use super::gradings::View;
use super::{AccountId, Db};
use crate::problem::Result;

/// What a grading needs next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Public,
    All,
    Review,
    Done,
}

pub struct Job {
    grading: i64,
    tries: u32,
    pub stage: Stage,
    pub receipt: i64,
    pub assignment: String,
    pub account: AccountId,
    /// From the stage before the review.
    pub grade: Option<Grade>,
}

pub enum Outcome {
    Public(Option<Shown>),
    All { public: Option<Shown>, released: Shown, grade: Grade },
    Review(Review),
    Failed(String),
}

/// A job's place is when it was queued or its owner was last served, whichever is later, plus a
/// delay for what nobody is waiting for. So students take turns, and no delay lasts for ever.
const NEXT: &str = "
  SELECT gradings.id, tries, stage, receipt, assignment, account, grade
  FROM gradings INDEXED BY unfinished JOIN uploads USING (receipt) JOIN accounts ON accounts.id = account
  WHERE stage < 3 AND NOT (is_trial AND stage = 2) AND NOT is_set_aside AND retry_at <= ?
    AND account NOT IN (SELECT value FROM json_each(?)) AND assignment IN (SELECT value FROM json_each(?))
  ORDER BY max(queued_at, served_at) + 60000 * (
      CASE stage WHEN 0 THEN 0 WHEN 1 THEN 1 ELSE 10 END + 5 * is_trial + 5 * EXISTS (
        SELECT 1 FROM uploads later
        WHERE later.account = uploads.account AND later.assignment = uploads.assignment
          AND later.receipt > uploads.receipt AND later.source_path NOTNULL AND NOT later.is_set_aside)
    ), receipt DESC
  LIMIT 1";

impl FromSql for Stage {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let stages = [Self::Public, Self::All, Self::Review, Self::Done];
        let number = value.as_i64()?;
        stages
            .into_iter()
            .find(|&stage| stage as i64 == number)
            .ok_or(FromSqlError::OutOfRange(number))
    }
}

impl Job {
    /// When to try again, should this try fail or take the server down with it.
    fn retry_at(&self, least: Duration) -> Time {
        const FREE_TRIES: u32 = 3;
        const LONGEST_SECONDS: u64 = 15 * 60;
        let seconds =
            self.tries.checked_sub(FREE_TRIES).map_or(0, |more| 2_u64.saturating_pow(more));
        Time(Timestamp::now() + Duration::from_secs(seconds.min(LONGEST_SECONDS)).max(least))
    }
}

impl Db<'_> {
    pub(super) fn enqueue(&self, receipt: i64) -> Result<()> {
        let sql = "INSERT INTO gradings (receipt, is_trial, stage, queued_at) VALUES (?, 0, ?, ?)";
        self.run(sql, (receipt, Stage::Public as i64, now())).map(drop)
    }

    /// None of a `busy` account's, so that no student holds more than one grader.
    pub fn next_job(&self, busy: &[AccountId], assignments: &[&str]) -> Result<Option<Job>> {
        self.first(NEXT, (now(), Json(busy), Json(assignments)), |row| {
            Ok(Job {
                grading: row.get("id")?,
                tries: row.get("tries")?,
                stage: row.get("stage")?,
                receipt: row.get("receipt")?,
                assignment: row.get("assignment")?,
                account: row.get("account")?,
                grade: row.get::<_, Option<Json<_>>>("grade")?.map(|json| json.0),
            })
        })
    }

    pub fn begin_job(&self, job: &Job) -> Result<()> {
        let sql = "UPDATE gradings SET tries = tries + 1, retry_at = ? WHERE id = ?";
        self.run(sql, (job.retry_at(Duration::ZERO), job.grading))?;
        self.run("UPDATE accounts SET served_at = ? WHERE id = ?", (now(), job.account)).map(drop)
    }

    pub fn finish_job(&self, job: &Job, outcome: Outcome) -> Result<()> {
        let id = job.grading;
        if let Outcome::Failed(why) = &outcome {
            let sql = "UPDATE gradings SET error = ?, retry_at = ? WHERE id = ?";
            return self.run(sql, (why, job.retry_at(Duration::from_secs(2)), id)).map(drop);
        }
        let advance = "UPDATE gradings SET stage = stage + 1, tries = 0, retry_at = 0, error = NULL WHERE id = ?";
        // A regrade may have replaced it meanwhile.
        if self.run(advance, [id])? == 0 {
            return Ok(());
        }
        let show = |view: View, shown: Shown| self.put_results(id, view, &shown);
        match outcome {
            Outcome::Public(public) => public.map_or(Ok(()), |it| show(View::Public, it)),
            Outcome::All { public, released, grade } => {
                self.run("UPDATE gradings SET grade = ? WHERE id = ?", (Json(grade), id))?;
                public.map_or(Ok(()), |it| show(View::Public, it))?;
                show(View::Released, released)
            }
            Outcome::Review(Review { revealed, suggestions }) => {
                self.run(
                    "UPDATE gradings SET suggestions = ? WHERE id = ?",
                    (Json(suggestions), id),
                )?;
                revealed.map_or(Ok(()), |it| show(View::Staff, it))
            }
            Outcome::Failed(_) => Ok(()),
        }
    }

    /// The cause of their failure may be gone. One that has no error may have crashed the server.
    pub fn retry_gradings(&self) -> Result<()> {
        self.run("UPDATE gradings SET retry_at = 0 WHERE stage < 3 AND error NOTNULL", []).map(drop)
    }
}
