//! Finds and grades the file in a hand-in of a download.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use super::download::{Download, HandIn};
use super::evidence::{Examiner, Suggestion};
use super::mark::{Marked, Marker, Reading};
use super::people::{Person, Team};
use super::row::{Results, Status};
use crate::assignment::Assignment;
use crate::grade::Grader;
use crate::handin::{Absence, Found, Search, Unfound};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::submission::SourceFile;
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::cache::Cache;
use crate::render;

pub struct Reader<'a> {
    pub assignment: &'a Assignment,
    pub download: &'a Download,
    pub marker: Marker<'a>,
    pub grader: &'a Grader<'a>,
    pub examiner: &'a Examiner<'a>,
    pub store: &'a Cache,
    /// Of all that decides a grading, apart from the source.
    pub setting: Digest,
}

/// One source file's grading, as it is stored. Students' views only.
#[derive(Serialize, Deserialize)]
pub struct Graded {
    pub score: Points,
    pub results: Results,
    pub json: String,
    pub html: String,
}

pub struct Work {
    pub source: String,
    pub graded: Option<Graded>,
}

impl Reader<'_> {
    pub fn mark(&self, team: &Team) -> Result<Marked<Work>> {
        let mut marked = self.marker.mark(team, |by, hand_in| self.read(by, hand_in))?;
        let suggestions = self.suggestions(marked.work.as_ref())?;
        for row in &mut marked.rows {
            row.source = marked.work.as_ref().map(|work| Digest::of(&[&work.source]));
            row.suggestions.clone_from(&suggestions);
        }
        Ok(marked)
    }

    fn suggestions(&self, work: Option<&Work>) -> Result<Vec<Suggestion>> {
        let Some(Work { source, graded: Some(graded) }) = work else {
            return Ok(Vec::new());
        };
        let tests = self.assignment.calls.tests.iter().zip(&graded.results.verdicts);
        let passed = tests
            .filter(|(test, verdict)| !test.common.extra_credit && **verdict == Verdict::Passed);
        let score = passed.map(|(test, _)| test.common.points).sum();
        let submission = SourceFile {
            path: self.assignment.exercise.file.clone().into(),
            text: source.clone(),
            encoding_note: None,
        };
        // Not even a bug of ours in gathering evidence costs a grade.
        catch_unwind(AssertUnwindSafe(|| self.examiner.suggest(&submission, score)))
            .unwrap_or(Ok(Vec::new()))
    }

    fn read(&self, by: &Person, hand_in: Option<&HandIn>) -> Result<Reading<Work>> {
        let mut source = None;
        // A bug of ours in reading one hand-in must not stop the class.
        let attempt =
            catch_unwind(AssertUnwindSafe(|| self.find_and_grade(by, hand_in, &mut source)));
        let mut reading =
            match attempt.unwrap_or_else(|_| Err(Error::Machine("the grader has a bug".into()))) {
                Err(Error::Machine(why)) => Reading::grader_error(&why),
                other => other?,
            };
        reading.work = reading.work.or(source.map(|source| Work { source, graded: None }));
        Ok(reading)
    }

    /// `source` gets the file once it is found, so that staff have it whatever happens then.
    fn find_and_grade(
        &self,
        by: &Person,
        hand_in: Option<&HandIn>,
        source: &mut Option<String>,
    ) -> Result<Reading<Work>> {
        let search = match hand_in {
            Some(hand_in) => self.download.search(hand_in, self.assignment)?,
            None => Search::new(self.assignment),
        };
        let mut found = search.finish(by.exception.file.as_deref());
        let is_on_disk = by.exception.file.as_ref().is_some_and(|file| file.starts_with("./"));
        if let Some(file) = by
            .exception
            .replacement
            .as_ref()
            .filter(|_| is_on_disk || !found.as_ref().is_ok_and(|found| found.has_functions))
        {
            let mut search = Search::new(self.assignment);
            search.add_file(&file.file_name().unwrap_or_default().to_string_lossy(), file)?;
            found = search.finish(None).map(|found| Found {
                notes: vec![format!("graded {}, from the overrides", file.display())],
                ..found
            });
        }
        // Under one name for all, so that the same file is graded once, and no report has a path of staff's.
        let submission = found.and_then(|found| {
            match SourceFile::new(self.assignment.exercise.file.clone().into(), found.text.clone())
            {
                Ok(submission) => Ok((submission, found)),
                Err(error) => Err(Unfound {
                    absence: Absence::Unreadable,
                    why: if let Error::Unusable(why) = error { why } else { String::new() },
                }),
            }
        });
        let (submission, found) = match submission {
            Ok(both) => both,
            Err(Unfound { absence, why }) => {
                return Ok(Reading::without_score(absence.into(), why));
            }
        };
        *source = Some(found.text.clone());
        let graded = self.grade(&submission)?;
        if !found.has_functions && graded.score == Points::ZERO {
            let why = format!("none of the functions is in {}", found.path);
            return Ok(Reading::without_score(Status::WrongAssignment, why));
        }
        Ok(Reading {
            status: Status::Graded,
            notes: found
                .notes
                .into_iter()
                .chain(found.encoding_note.filter(|_| graded.score < self.assignment.max_score()))
                .collect(),
            score: Some(graded.score),
            results: graded.results.clone(),
            work: Some(Work { source: found.text, graded: Some(graded) }),
        })
    }

    fn grade(&self, submission: &SourceFile) -> Result<Graded> {
        let key = Digest::of(&["graded", self.setting.as_str(), &submission.text]);
        if let Some(graded) = self.store.get_json(&key) {
            return Ok(graded);
        }
        let report = self.grader.grade_file(submission)?;
        let graded = Graded {
            score: report.score,
            results: Results::of(&report),
            json: render::json(&report)?,
            html: render::html::body(&report),
        };
        self.store.put_json(&key, &graded);
        Ok(graded)
    }
}
