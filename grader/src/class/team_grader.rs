//! Finds and grades the submission in each hand-in of a team.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use super::download::{Download, HandIn};
use super::evidence::{MarkSuggester, Suggestion};
use super::people::{Exception, Person, Team};
use super::row::{Results, Status};
use super::team_scorer::{AttemptResult, TeamRows, TeamScorer};
use crate::assignment::Assignment;
use crate::grade::Grader;
use crate::handin::{NoFile, Search};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::model::units::Points;
use crate::os::cache::Cache;
use crate::render;

pub struct TeamGrader<'a> {
    pub assignment: &'a Assignment,
    pub download: &'a Download,
    pub scorer: TeamScorer<'a>,
    pub grader: &'a Grader<'a>,
    pub suggester: &'a MarkSuggester<'a>,
    pub store: &'a Cache,
    /// The digest of everything that decides a grading, apart from the source.
    pub setup_digest: Digest,
}

/// The cached grading of one source file. It holds only what a student may see.
#[derive(Serialize, Deserialize)]
pub struct CachedGrading {
    pub score: Points,
    pub results: Results,
    pub json: String,
    pub html: String,
}

pub struct SubmittedFile {
    pub source: Submission,
    pub graded: Option<CachedGrading>,
}

impl TeamGrader<'_> {
    pub fn mark(&self, team: &Team) -> Result<TeamRows<SubmittedFile>> {
        let mut marked = self.scorer.mark(team, |by, hand_in| self.read(by, hand_in))?;
        let suggestions = self.suggestions(marked.work.as_ref())?;
        for row in &mut marked.rows {
            row.source = marked.work.as_ref().map(|work| work.source.digest());
            let files = marked
                .work
                .iter()
                .filter(|_| self.assignment.package.is_some())
                .flat_map(|it| it.source.by_name().keys());
            row.files = files.cloned().collect();
            row.suggestions.clone_from(&suggestions);
        }
        Ok(marked)
    }

    fn suggestions(&self, work: Option<&SubmittedFile>) -> Result<Vec<Suggestion>> {
        let Some(SubmittedFile { source, graded: Some(graded) }) = work else {
            return Ok(Vec::new());
        };
        let tests = self.assignment.tests().enumerate().filter(|(_, test)| !test.extra_credit);
        let score = tests.map(|(index, test)| graded.results.earned(index, test.points)).sum();
        // A panic while gathering evidence must not cost the student their grade.
        catch_unwind(AssertUnwindSafe(|| self.suggester.suggest(source, score)))
            .unwrap_or(Ok(Vec::new()))
    }

    fn read(&self, by: &Person, hand_in: Option<&HandIn>) -> Result<AttemptResult<SubmittedFile>> {
        let mut source = None;
        // A panic in the grader on one hand-in must not stop the grading of the class.
        let attempt =
            catch_unwind(AssertUnwindSafe(|| self.find_and_grade(by, hand_in, &mut source)));
        let mut reading =
            match attempt.unwrap_or_else(|_| Err(Error::Machine("the grader has a bug".into()))) {
                Err(Error::Machine(why)) => AttemptResult::grader_error(&why),
                other => other?,
            };
        reading.work = reading.work.or(source.map(|source| SubmittedFile { source, graded: None }));
        Ok(reading)
    }

    /// Stores the submission in `source` before grading, so that staff always get it.
    fn find_and_grade(
        &self,
        by: &Person,
        hand_in: Option<&HandIn>,
        source: &mut Option<Submission>,
    ) -> Result<AttemptResult<SubmittedFile>> {
        let search = match hand_in {
            Some(hand_in) => self.download.search(hand_in, self.assignment)?,
            None => Search::new(self.assignment),
        };
        let Exception { file: chosen, replacement, .. } = &by.exception;
        let mut found = search.finish(chosen.as_deref());
        let is_on_disk = chosen.as_ref().is_some_and(|file| file.starts_with("./"));
        if let Some(file) = replacement
            && (is_on_disk || !found.as_ref().is_ok_and(|found| found.has_functions))
        {
            let mut search = Search::new(self.assignment);
            search.add_file(&file.file_name().unwrap_or_default().to_string_lossy(), file)?;
            found = search.finish(None);
            if let Ok(found) = &mut found {
                found.notes = vec![format!("graded {}, from the overrides", file.display())];
            }
        }
        let mut found = match found {
            Ok(found) => found,
            Err(NoFile { absence, why }) => {
                return Ok(AttemptResult::without_score(absence.into(), why));
            }
        };
        let submission = match found.submission(self.assignment) {
            Ok(submission) => submission,
            Err(error) => {
                let why = if let Error::Unusable(why) = error { why } else { String::new() };
                return Ok(AttemptResult::without_score(Status::Unreadable, why));
            }
        };
        *source = Some(submission.clone());
        let graded = self.grade(&submission)?;
        if !found.has_functions && graded.score == Points::ZERO {
            let why = format!("none of the functions is in {}", found.path);
            return Ok(AttemptResult::without_score(Status::WrongAssignment, why));
        }
        if graded.score < self.assignment.max_score() {
            found.notes.extend(Vec::from_iter(found.encoding_notes()));
        }
        Ok(AttemptResult {
            status: Status::Graded,
            notes: found.notes,
            score: Some(graded.score),
            results: graded.results.clone(),
            work: Some(SubmittedFile { source: submission, graded: Some(graded) }),
        })
    }

    fn grade(&self, submission: &Submission) -> Result<CachedGrading> {
        let (source, notes) = (submission.digest(), submission.notes.join("\n"));
        let key = Digest::of(&["graded", self.setup_digest.as_str(), source.as_str(), &notes]);
        if let Some(graded) = self.store.get_json(&key) {
            return Ok(graded);
        }
        let report = self.grader.grade(submission, &())?;
        let graded = CachedGrading {
            score: report.score,
            results: Results::of(&report),
            json: render::json(&report)?,
            html: render::html::body(&report),
        };
        self.store.put_json(&key, &graded);
        Ok(graded)
    }
}
