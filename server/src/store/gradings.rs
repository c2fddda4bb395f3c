//! The results of grading. A submission has one current grading. While a regrade is previewed it
//! also has a *trial* grading, which becomes the current grading when staff apply the regrade.

use std::collections::BTreeMap;
use std::fmt;

use grader::hosting::{Digest, Grade, Points, RenderedReport, Suggestion};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};

use super::Db;
use super::columns::{Json, now};
use crate::error::{Error, Result};

/// The next step of a grading. `Review` works out the details that only staff see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Public,
    All,
    Review,
    Done,
}

/// How much of the results a reader may see. Each view includes the views before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResultView {
    Public,
    Released,
    Staff,
}

pub struct StoredGrading {
    id: i64,
    pub stage: Stage,
    /// Why the last try failed. Only staff see it, since it may reveal something of a secret test.
    pub error: Option<String>,
    pub suggestions: BTreeMap<String, Suggestion>,
}

#[derive(Clone, Copy)]
pub struct Score {
    pub score: Points,
    pub max: Points,
    pub passes_all: bool,
}

pub struct TrialProgress {
    pub all: i64,
    pub graded: i64,
    pub failed: i64,
    /// The receipt number of the newest submission that has a trial.
    pub last_receipt: i64,
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mark = if self.passes_all { '✓' } else { '✗' };
        write!(f, "{}/{} {mark}", self.score, self.max)
    }
}

impl FromSql for Stage {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let (stages, number) =
            ([Self::Public, Self::All, Self::Review, Self::Done], value.as_i64()?);
        let stage = stages.into_iter().find(|&stage| stage as i64 == number);
        stage.ok_or(FromSqlError::OutOfRange(number))
    }
}

impl ResultView {
    fn name(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Released => "released",
            Self::Staff => "staff",
        }
    }
}

const OF_ASSIGNMENT: &str = "receipt IN (SELECT receipt FROM uploads WHERE assignment = ?1)";

impl Db<'_> {
    pub fn grading(&self, receipt: i64) -> Result<StoredGrading> {
        self.find_grading(receipt, false)
    }

    /// The submission's trial if that has given a grade, and otherwise its current grading.
    pub fn trial_grading(&self, receipt: i64) -> Result<StoredGrading> {
        self.find_grading(receipt, true)
    }

    fn find_grading(&self, receipt: i64, prefers_trial: bool) -> Result<StoredGrading> {
        let sql = "SELECT id, stage, error, suggestions FROM gradings 
                   WHERE receipt = ? AND (NOT is_trial OR ? AND grade NOTNULL) ORDER BY is_trial DESC";
        let grading = self.first(sql, (receipt, prefers_trial), |row| {
            let suggestions = row.get::<_, Json<_>>(3)?.0;
            Ok(StoredGrading {
                id: row.get(0)?,
                stage: row.get(1)?,
                error: row.get(2)?,
                suggestions,
            })
        });
        grading?.ok_or_else(Error::not_found)
    }

    pub fn grade(&self, grading: &StoredGrading) -> Result<Option<Grade>> {
        let grade: Option<Json<_>> =
            self.value("SELECT grade FROM gradings WHERE id = ?", [grading.id])?;
        Ok(grade.map(|json| json.0))
    }

    pub fn score(&self, grading: &StoredGrading, view: ResultView) -> Result<Option<Score>> {
        let sql = "SELECT score, max_score, passes_all FROM results WHERE grading = ? AND view = ?";
        self.first(sql, (grading.id, view.name()), |row| {
            let (score, max, passes_all) = row.try_into()?;
            Ok(Score { score: Points::nearest(score), max: Points::nearest(max), passes_all })
        })
    }

    /// Returns the HTML of the most detailed results that are ready and that `view` allows.
    pub fn results_html(
        &self,
        grading: &StoredGrading,
        view: ResultView,
    ) -> Result<Option<String>> {
        let sql = "SELECT html FROM results WHERE grading = ? AND view = ?";
        let views = [ResultView::Staff, ResultView::Released, ResultView::Public].into_iter();
        let html = |view: ResultView| self.optional(sql, (grading.id, view.name())).transpose();
        views.filter(|it| *it <= view).find_map(html).transpose()
    }

    pub(super) fn put_results(
        &self,
        grading: i64,
        view: ResultView,
        report: Option<RenderedReport>,
    ) -> Result<()> {
        let Some(RenderedReport { score, max_score, passes_all, html }) = report else {
            return Ok(());
        };
        let values = (grading, view.name(), score.as_f64(), max_score.as_f64(), passes_all, html);
        self.run("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)", values)
    }

    pub fn trial_progress(&self, assignment: &str, last_receipt: i64) -> Result<TrialProgress> {
        let sql = "SELECT count(*), count(grade), count(*) FILTER (WHERE grade ISNULL AND error NOTNULL), coalesce(max(receipt), 0)
             FROM gradings JOIN uploads USING (receipt) WHERE assignment = ? AND receipt <= ? AND is_trial AND NOT is_set_aside";
        let progress = self.first(sql, (assignment, last_receipt), |row| {
            let (all, graded, failed, last_receipt) = row.try_into()?;
            Ok(TrialProgress { all, graded, failed, last_receipt })
        });
        progress?.ok_or_else(Error::not_found)
    }

    /// Whether any submission's current grade came from tests other than those with `tests_digest`.
    pub fn has_grades_from_other_tests(
        &self,
        assignment: &str,
        tests_digest: &Digest,
    ) -> Result<bool> {
        let sql = format!(
            "SELECT EXISTS (SELECT 1 FROM gradings WHERE NOT is_trial AND {OF_ASSIGNMENT} AND grade ->> 'edition' != ?2)"
        );
        self.value(&sql, (assignment, tests_digest.as_str()))
    }

    /// Whether the assignment has a preview that grades the submissions again. A preview doesn't if
    /// it changes only terms such as the deadline.
    pub(super) fn has_trial(&self, assignment: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM versions WHERE assignment = ? AND accepted_at ISNULL AND regrades)", [assignment])
    }

    /// Queues a trial of every submission for the assignment's preview. No grade changes yet.
    pub fn begin_trial(&self, assignment: &str) -> Result<()> {
        let sql = "UPDATE versions SET regrades = 1 WHERE assignment = ? AND accepted_at ISNULL";
        self.run(sql, [assignment])?;
        let sql = format!(
            "INSERT INTO gradings (receipt, is_trial, stage, queued_at, is_slow)
             SELECT receipt, 1, ?2, ?3, is_slow FROM gradings WHERE {OF_ASSIGNMENT}"
        );
        self.run(&sql, (assignment, Stage::All as i64, now()))?;
        self.reorder_all()
    }

    pub(super) fn discard_trial(&self, assignment: &str) -> Result<()> {
        self.run(&format!("DELETE FROM gradings WHERE is_trial AND {OF_ASSIGNMENT}"), [assignment])
    }

    /// Makes each trial the current grading of its submission. If a trial failed, the old grading
    /// stays. A trial that hasn't run yet also replaces the old grading, and stays in the queue.
    pub(super) fn apply_trial(&self, assignment: &str) -> Result<()> {
        self.run(
            &format!("DELETE FROM gradings WHERE is_trial AND grade ISNULL AND error NOTNULL AND {OF_ASSIGNMENT}"),
            [assignment],
        )?;
        let replaced = format!(
            "DELETE FROM gradings WHERE NOT is_trial AND {OF_ASSIGNMENT}
               AND receipt IN (SELECT receipt FROM gradings WHERE is_trial)"
        );
        self.run(&replaced, [assignment])?;
        let sql = format!(
            "UPDATE gradings SET is_trial = 0, stage = iif(grade ISNULL, 0, stage) WHERE is_trial AND {OF_ASSIGNMENT}"
        );
        self.run(&sql, [assignment])?;
        self.reorder_all()
    }
}
