//! From a team's hand-ins to its members' rows: which attempt counts, and what lateness costs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use super::people::{Person, Team};
use super::record::{Results, Row, Status, WrongAnswer};
use crate::assignment::{Assignment, Attempt, Visibility};
use crate::cache::{Cache, Key};
use crate::error::{Error, Result};
use crate::grade::Grader;
use crate::judge::Verdict;
use crate::render;
use crate::report::{Failure, FunctionReport, Report};
use crate::staff::deadline::{Deadline, Policy};
use crate::staff::download::{Download, HandIn};
use crate::staff::evidence::{Examiner, Suggestion};
use crate::staff::handin::{Found, Search, Unfound};
use crate::submission::Submission;
use crate::text::{count, shorten};
use crate::units::Points;

pub struct Marker<'a> {
    pub assignment: &'a Assignment,
    pub download: &'a Download,
    pub deadline: &'a Deadline,
    pub grader: &'a Grader<'a>,
    pub examiner: &'a Examiner<'a>,
    pub store: &'a Cache,
    /// Of all that decides a grading, apart from the source.
    pub setting: Key,
}

/// One source file's grading, as it is stored. Students' views only.
#[derive(Serialize, Deserialize)]
pub struct Graded {
    pub score: Points,
    pub results: Results,
    pub json: String,
    pub html: String,
}

pub struct Marked {
    pub rows: Vec<Row>,
    pub source: Option<String>,
    pub graded: Option<Graded>,
}

/// What became of one attempt.
struct Outcome<'a> {
    by: &'a Person,
    hand_in: Option<&'a HandIn>,
    days_late: u64,
    status: Status,
    /// False if it plainly isn't an attempt at the assignment, or not the one that staff chose.
    has_work: bool,
    notes: Vec<String>,
    source: Option<String>,
    graded: Option<Graded>,
    /// After the penalty.
    score: Option<Points>,
}

impl Marker<'_> {
    pub fn mark(&self, team: &Team) -> Result<Marked> {
        let extension = team.iter().filter_map(|person| person.exception.due.as_ref()).max();
        let mut attempts: Vec<_> = team
            .iter()
            .flat_map(|by| by.attempts.iter().map(move |hand_in| (by, Some(hand_in))))
            .collect();
        attempts.extend(
            team.iter()
                .filter(|by| by.attempts.is_empty() && by.exception.replacement.is_some())
                .map(|by| (by, None)),
        );

        // Gradescope gives a group's one attempt to each member. The one with an override keeps it.
        attempts.sort_by_key(|(by, hand_in)| {
            (std::cmp::Reverse(hand_in.and_then(|it| it.moment)), by.exception.file.is_none())
        });
        attempts.dedup_by(|(a, _), (b, _)| a.id != b.id && a.group.is_some() && a.group == b.group);
        // Partners' files may come without times, and then none of them is the last.
        let wants_best = self.assignment.deadline.attempt == Attempt::Best
            || attempts.iter().any(|(_, it)| it.is_none_or(|it| it.moment.is_none()));

        let mut outcomes = Vec::new();
        for &(by, hand_in) in &attempts {
            let outcome = self.try_attempt(by, hand_in, extension)?;
            // A later attempt with only a forgotten report in it doesn't undo an earlier one.
            let is_final = !wants_best && outcome.has_work;
            outcomes.push(outcome);
            if is_final {
                break;
            }
        }
        // An attempt that we couldn't judge might have been the best.
        let rank = |outcome: &Outcome| {
            (
                outcome.status == Status::GraderError,
                outcome.status == Status::Ambiguous && outcome.has_work,
                outcome.score,
                outcome.status != Status::NoSubmission,
            )
        };
        let Some(index) = (0..outcomes.len()).rev().max_by_key(|&index| rank(&outcomes[index]))
        else {
            return Ok(Marked {
                rows: team.iter().map(|person| self.row(person, team, None)).collect(),
                source: None,
                graded: None,
            });
        };
        let mut chosen = outcomes.remove(index);
        if attempts.len() > 1 {
            let which = if wants_best {
                "the best"
            } else if index == 0 {
                "the last"
            } else {
                "the last usable"
            };
            chosen.notes.push(format!("{which} of {} counts", count(attempts.len(), "attempt")));
            let passed_over = outcomes
                .iter()
                .filter(|other| other.status != Status::Graded)
                .filter_map(|other| other.notes.first());
            chosen.notes.extend(passed_over.take(2).map(|why| format!("in another, {why}")));
        }
        let suggestions = self.suggestions(&chosen)?;
        let row = |person| Row {
            suggestions: suggestions.clone(),
            ..self.row(person, team, Some(&chosen))
        };
        let rows = team.iter().map(row).collect();
        Ok(Marked { rows, source: chosen.source, graded: chosen.graded })
    }

    fn suggestions(&self, outcome: &Outcome) -> Result<Vec<Suggestion>> {
        let Some((source, graded)) = outcome.source.as_ref().zip(outcome.graded.as_ref()) else {
            return Ok(Vec::new());
        };
        let tests = self.assignment.tests.iter().zip(&graded.results.verdicts);
        let passed =
            tests.filter(|(test, verdict)| !test.extra_credit && **verdict == Verdict::Passed);
        let score = passed.map(|(test, _)| test.points).sum();
        let submission =
            Submission { path: self.assignment.file.clone().into(), text: source.clone() };
        // Not even a bug of ours in gathering evidence costs a grade.
        catch_unwind(AssertUnwindSafe(|| self.examiner.suggest(&submission, score)))
            .unwrap_or(Ok(Vec::new()))
    }

    fn try_attempt<'a>(
        &self,
        by: &'a Person,
        hand_in: Option<&'a HandIn>,
        extension: Option<&ZonedDateTime>,
    ) -> Result<Outcome<'a>> {
        let mut outcome = Outcome {
            by,
            hand_in,
            days_late: 0,
            status: Status::NoSubmission,
            has_work: false,
            notes: Vec::new(),
            source: None,
            graded: None,
            score: None,
        };
        let is_marked_late = hand_in.is_some_and(|it| it.is_marked_late);
        let moment = hand_in.and_then(|it| it.moment);
        outcome.days_late = match (moment, extension.or(self.deadline.due.as_ref())) {
            (Some(moment), Some(due)) => moment.days_after(due, self.deadline.zone()),
            _ => u64::from(is_marked_late && extension.is_none()),
        };
        let policy = self.deadline.policy.filter(|_| outcome.days_late > 0);
        if policy == Some(Policy::Refused) {
            outcome.notes.push("late work is refused".into());
            return Ok(outcome);
        }

        // A bug of ours in reading one hand-in must not stop the class.
        let attempt =
            catch_unwind(AssertUnwindSafe(|| self.find_and_grade(by, hand_in, &mut outcome)));
        match attempt.unwrap_or_else(|_| Err(Error::Machine("the grader has a bug".into()))) {
            Err(Error::Machine(why)) => {
                (outcome.status, outcome.notes) =
                    (Status::GraderError, vec![shorten(&why.replace('\n', " "), 300)])
            }
            other => other?,
        }
        let lacks_chosen = outcome.status == Status::Ambiguous && by.exception.file.is_some();
        outcome.has_work = !lacks_chosen
            && ![Status::NoSubmission, Status::WrongAssignment].contains(&outcome.status);
        if is_marked_late && extension.is_some() {
            outcome.notes.push("marked late, and taken to be within the extension".into());
        }
        outcome.score = outcome.graded.as_ref().map(|graded| graded.score);
        if let Some((policy, score)) = policy.zip(outcome.score) {
            let cost = policy.cost(score, outcome.days_late);
            let how = if moment.is_some() {
                format!("{} late", count(outcome.days_late as usize, "day"))
            } else {
                "marked late, counted as 1 day".into()
            };
            outcome.notes.push(format!("{how}: -{cost}"));
            outcome.score = Some(Points::nearest(score.as_f64() - cost.as_f64()));
        }
        Ok(outcome)
    }

    fn find_and_grade(
        &self,
        by: &Person,
        hand_in: Option<&HandIn>,
        outcome: &mut Outcome,
    ) -> Result<()> {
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
            match Submission::new(self.assignment.file.clone().into(), found.text.clone()) {
                Ok(submission) => Ok((submission, found)),
                Err(error) => Err(Unfound {
                    status: Status::Unreadable,
                    why: if let Error::Unusable(why) = error { why } else { String::new() },
                }),
            }
        });
        let (submission, found) = match submission {
            Ok(both) => both,
            Err(Unfound { status, why }) => {
                (outcome.status, outcome.notes) = (status, vec![why]);
                return Ok(());
            }
        };
        outcome.source = Some(found.text);
        let graded = self.grade(&submission)?;
        if !found.has_functions && graded.score == Points::ZERO {
            (outcome.status, outcome.notes) = (
                Status::WrongAssignment,
                vec![format!("none of the functions is in {}", found.path)],
            );
        } else {
            (outcome.status, outcome.notes, outcome.graded) =
                (Status::Graded, found.notes, Some(graded));
        }
        Ok(())
    }

    fn grade(&self, submission: &Submission) -> Result<Graded> {
        let key = Key::of(&["graded", self.setting.as_str(), &submission.text]);
        if let Some(graded) = self.store.get_json(&key) {
            return Ok(graded);
        }
        let report = self.grader.grade(submission, &())?;
        let graded = Graded {
            score: report.score,
            results: results(&report),
            json: render::json(&report)?,
            html: render::html::body(&report),
        };
        self.store.put_json(&key, &graded);
        Ok(graded)
    }

    fn row(&self, person: &Person, team: &Team, outcome: Option<&Outcome>) -> Row {
        let (exception, mut notes) = (&person.exception, person.notes.clone());
        let mut score = outcome.and_then(|outcome| outcome.score);
        notes.extend(outcome.iter().flat_map(|outcome| outcome.notes.clone()));
        if team.len() > 1 {
            let partners: Vec<_> = team
                .iter()
                .filter(|other| other.id != person.id)
                .map(|other| other.id.as_str())
                .collect();
            notes.push(format!("with {}", partners.join(", ")));
            notes.extend(
                outcome
                    .filter(|it| it.by.id != person.id)
                    .map(|it| format!("handed in by {}", it.by.id)),
            );
        }
        notes.extend(
            exception
                .due
                .as_ref()
                .map(|due| format!("extended to {}", due.strftime("%Y-%m-%d %H:%M %:z"))),
        );
        if let Some(adjustment) = exception.adjustment {
            score = score.map(|score| Points::nearest(score.as_f64() + adjustment));
            notes.push(if score.is_some() {
                format!("adjusted by {adjustment:+}")
            } else {
                "not adjusted, having no score".into()
            });
        }
        notes.extend(Some(exception.reason.clone()).filter(|reason| !reason.is_empty()));
        Row {
            student: person.id.clone(),
            name: person.name.clone(),
            listed_as: person.listed_as.clone(),
            aliases: person.aliases.clone(),
            file_name: person.file_name.clone(),
            status: outcome.map_or(Status::NoSubmission, |outcome| outcome.status),
            score,
            submitted_at: outcome
                .and_then(|it| it.hand_in?.moment)
                .map(|moment| moment.show(self.deadline.zone()))
                .unwrap_or_default(),
            is_late: outcome.is_some_and(|outcome| outcome.days_late > 0),
            notes,
            results: outcome
                .and_then(|outcome| outcome.graded.as_ref())
                .map(|graded| graded.results.clone())
                .unwrap_or_default(),
            source: outcome.and_then(|outcome| Some(Key::of(&[outcome.source.as_ref()?]))),
            suggestions: Vec::new(),
            marks: Vec::new(),
        }
    }
}

fn results(report: &Report) -> Results {
    let short = |text: &str| shorten(text, 100);
    // One mistake fails many tests. Its smallest call stands for it.
    let smallest = |function: &FunctionReport| {
        let public = report
            .tests
            .iter()
            .filter(|test| test.function == function.name && test.visibility == Visibility::Public);
        let cases = public.filter_map(|test| {
            if let Some(Failure::Case(case)) = &test.failure {
                Some((case, case.actual.as_ref()?))
            } else {
                None
            }
        });
        let (case, actual) = cases.min_by_key(|(case, _)| case.call.len())?;
        Some(WrongAnswer {
            call: short(&case.call),
            expected: case
                .expected
                .as_ref()
                .map_or("any right answer".into(), |expected| short(&expected.to_string())),
            actual: short(&actual.to_string()),
        })
    };
    let own_mistakes = report.functions.iter().filter(|function| function.calls_failing.is_empty());
    Results {
        verdicts: report.tests.iter().map(|test| test.verdict).collect(),
        wrong_answers: own_mistakes.filter_map(smallest).collect(),
    }
}
