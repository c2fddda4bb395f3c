//! From a team's hand-ins to its members' rows: which attempt counts, and what lateness costs.

use jiff::ZonedDateTime;

use super::download::HandIn;
use super::lateness::Lateness;
use super::people::{Person, Team};
use super::row::{Results, Row, Status};
use super::score::Breakdown;
use crate::assignment::Attempt;
use crate::assignment::deadline::{Deadline, Policy, Timing};
use crate::model::error::Result;
use crate::model::text::{count, shorten};
use crate::model::units::Points;

pub struct Marker<'a> {
    pub deadline: &'a Deadline,
    pub attempt: Attempt,
}

/// What a hand-in came to, whenever it arrived. `W` is what else its reader wants back.
pub struct Reading<W> {
    pub status: Status,
    pub notes: Vec<String>,
    /// Only if graded.
    pub score: Option<Points>,
    pub results: Results,
    pub work: Option<W>,
}

impl<W> Reading<W> {
    /// With as much of the cause as suits a note.
    pub fn grader_error(why: &str) -> Self {
        Self::without_score(Status::GraderError, shorten(&why.replace('\n', " "), 300))
    }

    pub fn without_score(status: Status, why: impl Into<String>) -> Self {
        Self {
            status,
            notes: vec![why.into()],
            score: None,
            results: Results::default(),
            work: None,
        }
    }
}

pub struct Marked<W> {
    pub rows: Vec<Row>,
    /// Of the attempt that counts.
    pub work: Option<W>,
}

/// What became of one attempt.
struct Outcome<'a, W> {
    by: &'a Person,
    hand_in: Option<&'a HandIn>,
    days_late: u64,
    /// False if it plainly isn't an attempt at the assignment, or not the one that staff chose.
    has_work: bool,
    /// Absent unless it was graded.
    breakdown: Option<Breakdown>,
    /// Its score is after the penalty.
    reading: Reading<W>,
}

impl Marker<'_> {
    /// `read` is asked only about the attempts that may count.
    pub fn mark<W>(
        &self,
        team: &Team,
        read: impl Fn(&Person, Option<&HandIn>) -> Result<Reading<W>>,
    ) -> Result<Marked<W>> {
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
        let wants_best = self.attempt == Attempt::Best
            || attempts.iter().any(|(_, it)| it.is_none_or(|it| it.moment.is_none()));

        let mut outcomes = Vec::new();
        for &(by, hand_in) in &attempts {
            let outcome = self.try_attempt(by, hand_in, extension, &read)?;
            // A later attempt with only a forgotten report in it doesn't undo an earlier one.
            let is_final = !wants_best && outcome.has_work;
            outcomes.push(outcome);
            if is_final {
                break;
            }
        }
        // An attempt that we couldn't judge might have been the best.
        let rank = |Outcome { reading, has_work, .. }: &Outcome<W>| {
            (
                [Status::GraderError, Status::Waiting].contains(&reading.status),
                reading.status == Status::Ambiguous && *has_work,
                reading.score,
                reading.status != Status::NoSubmission,
            )
        };
        let Some(index) = (0..outcomes.len()).rev().max_by_key(|&index| rank(&outcomes[index]))
        else {
            return Ok(Marked {
                rows: team.iter().map(|person| self.row::<W>(person, team, None)).collect(),
                work: None,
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
            chosen
                .reading
                .notes
                .push(format!("{which} of {} counts", count(attempts.len(), "attempt")));
            let passed_over = outcomes
                .iter()
                .filter(|other| other.reading.status != Status::Graded)
                .filter_map(|other| other.reading.notes.first());
            chosen
                .reading
                .notes
                .extend(passed_over.take(2).map(|why| format!("in another, {why}")));
        }
        let rows = team.iter().map(|person| self.row(person, team, Some(&chosen))).collect();
        Ok(Marked { rows, work: chosen.reading.work })
    }

    fn try_attempt<'a, W>(
        &self,
        by: &'a Person,
        hand_in: Option<&'a HandIn>,
        extension: Option<&ZonedDateTime>,
        read: impl Fn(&Person, Option<&HandIn>) -> Result<Reading<W>>,
    ) -> Result<Outcome<'a, W>> {
        let Lateness { days: days_late, doubt } = hand_in
            .map(|hand_in| Lateness::of(hand_in, self.deadline, extension))
            .unwrap_or_default();
        let policy = self.deadline.policy.filter(|_| days_late > 0);
        if policy == Some(Policy::Refused) {
            let mut reading = Reading::without_score(Status::NoSubmission, "late work is refused");
            reading.notes.extend(doubt.map(String::from));
            return Ok(Outcome {
                by,
                hand_in,
                days_late,
                has_work: false,
                breakdown: None,
                reading,
            });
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
            reading.notes.push(format!("{how}: -{cost}"));
            reading.score = Some(breakdown.total());
        }
        Ok(Outcome { by, hand_in, days_late, has_work, breakdown, reading })
    }

    fn row<W>(&self, person: &Person, team: &Team, outcome: Option<&Outcome<W>>) -> Row {
        let (exception, mut notes) = (&person.exception, person.notes.clone());
        let breakdown = outcome
            .and_then(|outcome| outcome.breakdown)
            .map(|breakdown| Breakdown { adjustment: exception.adjustment, ..breakdown });
        let score = breakdown.map(|breakdown| breakdown.total());
        notes.extend(outcome.iter().flat_map(|outcome| outcome.reading.notes.clone()));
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
            suggestions: Vec::new(),
            marks: Vec::new(),
        }
    }
}
