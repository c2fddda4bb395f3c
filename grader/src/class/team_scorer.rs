//! Decides which of a team's attempts counts and what lateness costs, and makes each member's row.

use jiff::ZonedDateTime;

use super::download::HandIn;
use super::lateness::LateDays;
use super::people::{Person, Team};
use super::row::{Results, Row, Status};
use super::score::Breakdown;
use crate::assignment::AttemptPolicy;
use crate::assignment::deadline::{Deadline, Policy, Timing};
use crate::model::error::Result;
use crate::model::text::{count, shorten};
use crate::model::units::Points;

pub struct TeamScorer<'a> {
    pub deadline: &'a Deadline,
    pub attempt: AttemptPolicy,
}

/// The result of grading one hand-in, before any late penalty.
pub struct AttemptResult<W> {
    pub status: Status,
    pub notes: Vec<String>,
    pub score: Option<Points>,
    pub results: Results,
    /// Anything that the caller wants back if this attempt is the one that counts.
    pub work: Option<W>,
}

impl<W> AttemptResult<W> {
    /// Reports the grader's own failure, with `why` shortened to fit in a note.
    pub fn grader_error(why: &str) -> Self {
        Self::without_score(Status::GraderError, shorten(&why.replace('\n', " "), 300))
    }

    pub fn without_score(status: Status, why: impl Into<String>) -> Self {
        let notes = vec![why.into()];
        Self { status, notes, score: None, results: Results::default(), work: None }
    }
}

pub struct TeamRows<W> {
    pub rows: Vec<Row>,
    /// The [`AttemptResult::work`] of the attempt that counts.
    pub work: Option<W>,
}

/// One attempt, with the late policy applied to it.
struct ScoredAttempt<'a, W> {
    by: &'a Person,
    hand_in: Option<&'a HandIn>,
    days_late: u64,
    /// This is false if the hand-in is plainly for something else, or lacks the file staff chose.
    has_work: bool,
    breakdown: Option<Breakdown>,
    /// This result's score already has the late penalty taken off.
    reading: AttemptResult<W>,
}

impl TeamScorer<'_> {
    /// Makes the rows of `team`. `read` grades a hand-in, and is called only if it may count.
    pub fn mark<W>(
        &self,
        team: &Team,
        read: impl Fn(&Person, Option<&HandIn>) -> Result<AttemptResult<W>>,
    ) -> Result<TeamRows<W>> {
        let extension = team.iter().filter_map(|person| person.exception.due.as_ref()).max();
        let mut attempts = Vec::new();
        for by in team {
            attempts.extend(by.attempts.iter().map(|hand_in| (by, Some(hand_in))));
        }
        // The overrides may supply a file for a student who handed nothing in.
        let absent = team.iter().filter(|by| by.attempts.is_empty());
        attempts
            .extend(absent.filter(|by| by.exception.replacement.is_some()).map(|by| (by, None)));

        // Gradescope lists a group's attempt under every member. Only one copy is kept, preferably
        // that of a member whose override names a file.
        attempts.sort_by_key(|(by, hand_in)| {
            (std::cmp::Reverse(hand_in.and_then(|it| it.moment)), by.exception.file.is_none())
        });
        attempts.dedup_by(|(a, _), (b, _)| a.id != b.id && a.group.is_some() && a.group == b.group);
        // Partners' files may have no times. The last attempt is then unknown, so the best counts.
        let wants_best = self.attempt == AttemptPolicy::Best
            || attempts.iter().any(|(_, it)| it.is_none_or(|it| it.moment.is_none()));

        let mut scored = Vec::new();
        for &(by, hand_in) in &attempts {
            let outcome = self.score_attempt(by, hand_in, extension, &read)?;
            // A later attempt that holds only a forgotten report doesn't replace the earlier work.
            let is_final = !wants_best && outcome.has_work;
            scored.push(outcome);
            if is_final {
                break;
            }
        }
        // An ungraded attempt ranks highest, since it might have been the best.
        let rank = |ScoredAttempt { reading, has_work, .. }: &ScoredAttempt<W>| {
            (
                [Status::GraderError, Status::Waiting].contains(&reading.status),
                reading.status == Status::Ambiguous && *has_work,
                reading.score,
                reading.status != Status::NoSubmission,
            )
        };
        let Some(index) = (0..scored.len()).rev().max_by_key(|&index| rank(&scored[index])) else {
            let rows = team.iter().map(|person| self.row::<W>(person, team, None)).collect();
            return Ok(TeamRows { rows, work: None });
        };
        let mut chosen = scored.remove(index);
        if attempts.len() > 1 {
            let which = match index {
                _ if wants_best => "the best",
                0 => "the last",
                _ => "the last usable",
            };
            let notes = &mut chosen.reading.notes;
            notes.push(format!("{which} of {} counts", count(attempts.len(), "attempt")));
            let ungraded = scored.iter().filter(|other| other.reading.status != Status::Graded);
            let reasons = ungraded.filter_map(|other| other.reading.notes.first());
            notes.extend(reasons.take(2).map(|why| format!("in another, {why}")));
        }
        let rows = team.iter().map(|person| self.row(person, team, Some(&chosen))).collect();
        Ok(TeamRows { rows, work: chosen.reading.work })
    }

    fn score_attempt<'a, W>(
        &self,
        by: &'a Person,
        hand_in: Option<&'a HandIn>,
        extension: Option<&ZonedDateTime>,
        read: impl Fn(&Person, Option<&HandIn>) -> Result<AttemptResult<W>>,
    ) -> Result<ScoredAttempt<'a, W>> {
        let lateness = hand_in.map(|hand_in| LateDays::of(hand_in, self.deadline, extension));
        let LateDays { days: days_late, doubt } = lateness.unwrap_or_default();
        let policy = self.deadline.policy.filter(|_| days_late > 0);
        if policy == Some(Policy::Refused) {
            let mut reading =
                AttemptResult::without_score(Status::NoSubmission, "late work is refused");
            reading.notes.extend(doubt.map(String::from));
            let (has_work, breakdown) = (false, None);
            return Ok(ScoredAttempt { by, hand_in, days_late, has_work, breakdown, reading });
        }

        let mut reading = read(by, hand_in)?;
        let lacks_chosen = reading.status == Status::Ambiguous && by.exception.file.is_some();
        let has_work = !lacks_chosen
            && ![Status::NoSubmission, Status::WrongAssignment].contains(&reading.status);
        reading.notes.extend(doubt.filter(|_| has_work).map(String::from));
        let breakdown = reading.score.map(|tests| Breakdown {
            tests,
            marks: Points::ZERO,
            late_policy: policy,
            days_late,
            adjustment: None,
        });
        if let Some(breakdown) = breakdown.filter(|_| policy.is_some()) {
            let cost = breakdown.penalty();
            let how = if hand_in.is_some_and(|it| it.timing == Timing::Late) && extension.is_none()
            {
                "marked late".into()
            } else {
                format!("{} late", count(days_late as usize, "day"))
            };
            reading.notes.push(if cost > Points::ZERO { format!("{how}: -{cost}") } else { how });
            reading.score = Some(breakdown.total());
        }
        Ok(ScoredAttempt { by, hand_in, days_late, has_work, breakdown, reading })
    }

    fn row<W>(&self, person: &Person, team: &Team, outcome: Option<&ScoredAttempt<W>>) -> Row {
        let (exception, mut notes) = (&person.exception, person.notes.clone());
        let breakdown = outcome
            .and_then(|outcome| outcome.breakdown)
            .map(|breakdown| Breakdown { adjustment: exception.adjustment, ..breakdown });
        let score = breakdown.map(|breakdown| breakdown.total());
        notes.extend(outcome.iter().flat_map(|outcome| outcome.reading.notes.clone()));
        if team.len() > 1 {
            let others = team.iter().filter(|other| other.id != person.id);
            let partners: Vec<_> = others.map(|other| other.id.as_str()).collect();
            notes.push(format!("with {}", partners.join(", ")));
            if let Some(outcome) = outcome.filter(|it| it.by.id != person.id) {
                notes.push(format!("handed in by {}", outcome.by.id));
            }
        }
        if let Some(due) = &exception.due {
            notes.push(format!("extended to {}", due.strftime("%Y-%m-%d %H:%M %:z")));
        }
        if let Some(adjustment) = exception.adjustment {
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
            aliases: person.ids.iter().map(|id| id.text.clone()).collect(),
            ids: person.ids.clone(),
            file_name: person.file_name.clone(),
            status: outcome.map_or(Status::NoSubmission, |outcome| outcome.reading.status),
            score,
            breakdown,
            submitted_at: outcome
                .and_then(|it| it.hand_in?.moment)
                .map(|moment| moment.show(self.deadline.zone()))
                .unwrap_or_default(),
            is_late: outcome.is_some_and(|outcome| outcome.days_late > 0),
            notes,
            results: outcome.map(|outcome| outcome.reading.results.clone()).unwrap_or_default(),
            source: None,
            files: Vec::new(),
            suggestions: Vec::new(),
            marks: Vec::new(),
        }
    }
}
