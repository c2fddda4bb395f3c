//! Grades for the server in stages, so that the most urgent results come first.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{HostedAssignment, Result};
use crate::Failure;
use crate::class::evidence::{MarkSuggester, Suggestion};
use crate::class::record::{Results, WrongAnswer};
use crate::grade::report::Report;
use crate::grade::{Grader, Observer, Options};
use crate::kinds;
use crate::model::digest::Digest;
use crate::model::error::{self, Error};
use crate::model::test::{Selection, View, Visibility};
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::cache::Cache;
use crate::os::interrupt;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::render::html;

pub struct GradingConfig {
    pub sandbox: Mode,
    /// Files that no submission may read.
    pub private: Vec<PathBuf>,
    /// Builds and results are kept here, so that a later stage needn't repeat them.
    pub cache: PathBuf,
}

/// A report, rendered for one kind of reader.
pub struct RenderedReport {
    pub score: Points,
    pub max_score: Points,
    /// Whether the score is full without extra credit, which could otherwise hide a failure.
    pub passes_all: bool,
    pub html: String,
}

/// The result of all tests. The server stores it, so later releases must read it.
#[derive(Serialize, Deserialize)]
pub struct Grade {
    #[serde(rename = "edition")]
    pub tests_digest: Digest,
    pub score: Points,
    pub max_score: Points,
    required_score: Points,
    pub(super) tests: Vec<TestGrade>,
    pub(super) wrong_answers: Vec<WrongAnswer>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TestGrade {
    pub name: String,
    pub verdict: Verdict,
    pub score: Points,
}

/// What only staff see of a submission.
pub struct Review {
    /// The report with its secret cases shown. It is absent if that would add nothing.
    pub revealed: Option<RenderedReport>,
    /// Suggestions for the manual marks, by the mark's name.
    pub suggestions: BTreeMap<String, Suggestion>,
}

/// Which tests run, and whether the report reveals the secret ones.
#[derive(Clone, Copy)]
enum TestScope {
    Public,
    All,
    Revealed,
}

const STAGES: usize = 3;

/// A grading was abandoned for taking too long, and has no result.
pub struct TooSlow;

/// While it exists, this interrupts the thread's grading if one test or the whole takes too long.
struct Watchdog {
    end: Instant,
}

impl Watchdog {
    const FOR_ALL: Duration = Duration::from_secs(5);
    const FOR_A_TEST: Duration = Duration::from_millis(700);

    fn start() -> Self {
        let end = Instant::now() + Self::FOR_ALL;
        interrupt::give_up_at(Some(end));
        Self { end }
    }
}

impl Observer for Watchdog {
    fn judged(
        &self,
        _: usize,
        _: usize,
        _: &dyn Fn() -> error::Result<Report>,
    ) -> error::Result<()> {
        interrupt::give_up_at(Some(self.end.min(Instant::now() + Self::FOR_A_TEST)));
        Ok(())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        interrupt::give_up_at(None);
    }
}

/// Grades a run of submissions, and checks the sandbox only once for all of them.
pub struct GradingSession<'a, 'b> {
    machine: &'a Machine,
    store: &'a Cache,
    assignments: &'a [&'a HostedAssignment],
    options: &'a [Options; STAGES],
    /// The graders of each assignment, which are made when first needed.
    graders: &'b [[OnceLock<Grader<'a>>; STAGES]],
    suggesters: Vec<OnceLock<MarkSuggester<'b>>>,
}

impl GradingConfig {
    fn machine<'a>(
        &self,
        assignments: impl Iterator<Item = &'a HostedAssignment>,
    ) -> Result<Machine> {
        let mut private = self.private.clone();
        for hosted in assignments {
            private.extend(hosted.assignment.private_files());
            private.extend_from_slice(&hosted.originals);
        }
        Ok(Machine::open(self.sandbox, &private)?)
    }

    /// Checks the sandbox, and generates each assignment's cases. An assignment whose cases can't
    /// be generated gets that error in `grading_error`.
    pub fn prepare(&self, assignments: &mut [HostedAssignment]) -> Result<()> {
        let machine = self.machine(assignments.iter())?;
        for HostedAssignment { assignment, grading_error, .. } in assignments {
            let made = kinds::prepare(assignment, &machine, &Selection::default(), View::Student);
            *grading_error = grading_error.take().or(made.err().map(Failure::from));
        }
        Ok(())
    }

    pub fn with_session<T>(
        &self,
        assignments: &[&HostedAssignment],
        work: impl FnOnce(&GradingSession) -> T,
    ) -> Result<T> {
        let machine = &self.machine(assignments.iter().copied())?;
        let store = &Cache::bounded(self.cache.clone());
        let options = &[(true, View::Student), (false, View::Student), (false, View::Staff)].map(
            |(public_only, view)| Options {
                selection: Selection { public_only, only: None },
                view,
                jobs: NonZeroUsize::MIN,
                expects_edits: false,
            },
        );
        let graders = &Vec::from_iter(assignments.iter().map(|_| Default::default()));
        let suggesters = assignments.iter().map(|_| OnceLock::new()).collect();
        Ok(work(&GradingSession { machine, store, assignments, options, graders, suggesters }))
    }
}

impl<'a, 'b> GradingSession<'a, 'b> {
    /// How many submissions the machine has memory for at once.
    pub fn jobs_that_fit(&self, wanted: NonZeroUsize) -> usize {
        self.assignments.iter().map(|it| it.assignment.jobs_that_fit(wanted)).min().unwrap_or(1)
    }

    /// Finds a `version` of an assignment, and fails unless it can be graded.
    fn index(&self, version: &Digest) -> Result<usize> {
        let index = self.assignments.iter().position(|hosted| hosted.version == *version);
        let index =
            index.ok_or_else(|| Failure::Machine("the assignment has been replaced".into()))?;
        self.assignments[index].grading_error.clone().map_or(Ok(index), Err)
    }

    fn grader(&self, index: usize, stage: TestScope) -> Result<&'b Grader<'a>> {
        let (hosted, place) = (self.assignments[index], &self.graders[index][stage as usize]);
        if let Some(grader) = place.get() {
            return Ok(grader);
        }
        let options = &self.options[stage as usize];
        let grader = Grader::new(self.machine, &hosted.assignment, options, Some(self.store))?;
        Ok(place.get_or_init(|| grader))
    }

    fn report(&self, index: usize, stage: TestScope, source: &str) -> Result<Report> {
        let submission = self.assignments[index].submission(source)?;
        Ok(self.grader(index, stage)?.grade(&submission, &())?)
    }

    /// Runs only the public tests, so that not even the time taken reveals anything about a secret
    /// test. Returns `None` if all tests are secret.
    pub fn public(&self, version: &Digest, source: &str) -> Result<Option<RenderedReport>> {
        let index = self.index(version)?;
        let has_any = self.assignments[index].has_tests(Visibility::Public);
        has_any.then(|| Ok(render(&self.report(index, TestScope::Public, source)?))).transpose()
    }

    /// Like [`Self::public`], but it gives up on a submission that would keep others waiting.
    pub fn public_if_quick(
        &self,
        version: &Digest,
        source: &str,
    ) -> Result<std::result::Result<Option<RenderedReport>, TooSlow>> {
        let index = self.index(version)?;
        let hosted = self.assignments[index];
        if !hosted.has_tests(Visibility::Public) {
            return Ok(Ok(None));
        }
        let grader = self.grader(index, TestScope::Public)?;
        let submission = hosted.submission(source)?;
        match grader.grade(&submission, &Watchdog::start()) {
            Err(Error::Interrupted) if !interrupt::is_requested() => Ok(Err(TooSlow)),
            report => Ok(Ok(Some(render(&report?)))),
        }
    }

    /// Runs all tests. Returns the grade, and the report that a student may see after the release.
    pub fn all(&self, version: &Digest, source: &str) -> Result<(Grade, RenderedReport)> {
        let index = self.index(version)?;
        let report = self.report(index, TestScope::All, source)?;
        let tests = report.tests.iter().map(|test| TestGrade {
            name: test.name.clone(),
            verdict: test.verdict,
            score: test.score,
        });
        let grade = Grade {
            tests_digest: self.assignments[index].tests_digest.clone(),
            score: report.score,
            max_score: report.max_score,
            required_score: report.required_score(),
            tests: tests.collect(),
            wrong_answers: Results::of(&report).wrong_answers,
        };
        Ok((grade, render(&report)))
    }

    pub fn review(&self, version: &Digest, source: &str, grade: &Grade) -> Result<Review> {
        let index = self.index(version)?;
        let hosted = self.assignments[index];
        // If the tests have changed since the grade was given, a new run wouldn't explain it.
        let hides_something = grade.tests_digest == hosted.tests_digest
            && grade.tests.iter().any(|test| test.verdict == Verdict::Failed);
        let revealed = hides_something.then(|| self.report(index, TestScope::Revealed, source));
        let suggester = self.suggesters[index]
            .get_or_init(|| MarkSuggester::new(self.machine, &hosted.assignment, Some(self.store)));
        let mut revealed = revealed.transpose()?.as_ref().map(render);
        if let Some(RenderedReport { score, html, .. }) = &mut revealed
            && *score != grade.score
        {
            let notice = format!(
                "<p class=\"notice\">The grade is {}. These details are from a second run, which gave {score}: \
                 the submission doesn't always do the same.</p>\n",
                grade.score
            );
            html.insert_str(0, &notice);
        }
        let suggestions = suggester.suggest(&hosted.submission(source)?, grade.required_score)?;
        let names = hosted.manual().iter().map(|mark| mark.name.clone());
        Ok(Review { revealed, suggestions: names.zip(suggestions).collect() })
    }
}

fn render(report: &Report) -> RenderedReport {
    let Report { score, max_score, .. } = *report;
    let passes_all = report.required_score() >= max_score;
    RenderedReport { score, max_score, passes_all, html: html::results(report) }
}
