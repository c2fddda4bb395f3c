//! Presents the server's students as a class, so that the code of `grader class` decides every
//! score and writes every sheet.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::session::TestGrade;
use super::{Grade, HostedAssignment, Member, Result};
use crate::Failure;
use crate::assignment::deadline::Moment;
use crate::class::download::HandIn;
use crate::class::gradebook::{FilledGradebook, Gradebook};
use crate::class::marks::Marks;
use crate::class::people::{Exception, People};
use crate::class::record::{GradingSetup, Outdated, Record, Results, Row, Status, VERSION};
use crate::class::sheet::{self, SheetSource};
use crate::class::tables::{self, Change};
use crate::class::team_scorer::{AttemptResult, TeamScorer};
use crate::class::{overview, score};
use crate::model::digest::Digest;
use crate::model::units::Points;
use crate::model::verdict::Verdict;

/// One student's data for one assignment.
pub struct Participant {
    pub member: Member,
    /// Partners have the same number.
    pub team: Option<usize>,
    pub extension: Option<Timestamp>,
    pub adjustment: Option<f64>,
    pub reason: String,
    pub marks: BTreeMap<String, Points>,
    pub marked_source: Option<Digest>,
    /// The newest attempt comes first.
    pub attempts: Vec<ReceivedAttempt>,
}

pub struct ReceivedAttempt {
    pub receipt: i64,
    pub received: Timestamp,
    pub is_after_release: bool,
    pub source: Digest,
}

pub enum GradingState {
    Waiting,
    Failed(String),
    Graded(Grade),
}

pub struct Class {
    record: Record,
    /// The receipt that counts for each student.
    counted: HashMap<String, i64>,
    /// Why the tests couldn't be read, if they couldn't. No sheet would be right without them.
    tests_error: Option<Failure>,
}

const AFTER_RELEASE: &str = "handed in after the release";
const OUTDATED: &str = "graded with earlier tests";

impl HostedAssignment {
    /// Works out everyone's score. `state_of` is called only for the receipts that may count.
    pub fn class(
        &self,
        students: &[Participant],
        state_of: impl Fn(i64) -> GradingState,
    ) -> Result<Class> {
        let (mut people, mut marks, mut attempts) =
            (People::default(), Marks::default(), HashMap::new());
        for student in students {
            let Member { id, name, aliases } = &student.member;
            let person = people.enrol(id, name, aliases, student.team);
            person.exception = Exception {
                due: self.extension(student.extension).map(|due| self.zoned(due)),
                adjustment: student.adjustment,
                reason: student.reason.clone(),
                ..Exception::default()
            };
            for attempt in &student.attempts {
                let (moment, receipt) =
                    (Some(Moment::Exact(attempt.received)), Some(attempt.receipt));
                person.attempts.push(HandIn { moment, receipt, ..HandIn::default() });
                attempts.insert(attempt.receipt, attempt);
            }
            if !student.marks.is_empty() {
                marks.add(id, &student.marks, student.marked_source.as_ref());
            }
        }
        let basis = GradingSetup::of(&self.assignment);
        let scorer = TeamScorer {
            deadline: &self.deadline,
            attempt: self.assignment.terms.deadline.attempt,
        };
        let (mut rows, mut counted) = (Vec::new(), HashMap::new());
        for team in people.into_teams() {
            let marked = scorer.mark(&team, |_, hand_in| {
                let receipt = hand_in.and_then(|hand_in| hand_in.receipt);
                let state = receipt.map_or(GradingState::Waiting, &state_of);
                Ok(AttemptResult { work: receipt, ..self.reading(state, &basis) })
            })?;
            for mut row in marked.rows {
                counted.extend(marked.work.map(|receipt| (row.student.clone(), receipt)));
                let attempt = marked.work.map(|receipt| attempts[&receipt]);
                if attempt.is_some_and(|it| it.is_after_release) {
                    row.notes.push(AFTER_RELEASE.into());
                }
                rows.push(Row { source: attempt.map(|it| it.source.clone()), ..row });
            }
        }
        rows.sort_by(|a, b| a.student.cmp(&b.student));
        marks.apply(&basis.manual, &mut rows);
        let record = Record {
            version: VERSION,
            basis,
            shard: None,
            gradebook: None,
            rows,
            warnings: Vec::new(),
        };
        let tests_error =
            self.grading_error.clone().filter(|_| self.assignment.tests().next().is_none());
        Ok(Class { record, counted, tests_error })
    }

    fn reading(&self, state: GradingState, basis: &GradingSetup) -> AttemptResult<i64> {
        let grade = match state {
            GradingState::Waiting => {
                return AttemptResult::without_score(Status::Waiting, "not graded yet");
            }
            GradingState::Failed(why) => return AttemptResult::grader_error(&why),
            GradingState::Graded(grade) => grade,
        };
        let by_name: HashMap<_, _> = grade.tests.iter().map(|test| (&test.name, test)).collect();
        let tests = || basis.tests.iter().map(|column| by_name.get(&column.name));
        let is_outdated = grade.tests_digest != self.tests_digest;
        let verdicts =
            tests().map(|test| test.map_or(Verdict::Unfinished, |test| test.verdict)).collect();
        let is_withheld =
            |test: &&TestGrade| test.verdict == Verdict::Passed && test.score == Points::ZERO;
        let withheld = tests()
            .enumerate()
            .filter(|(_, it)| it.is_some_and(is_withheld))
            .map(|(index, _)| index)
            .collect();
        let is_helped =
            |test: &&TestGrade| test.verdict != Verdict::Passed && test.score > Points::ZERO;
        let share = |(index, test): (usize, Option<&&TestGrade>)| {
            Some((index, test.copied().filter(is_helped)?.score))
        };
        let follow_through = tests().enumerate().filter_map(share).collect();
        let earned = tests().map(|test| Some(test?.score)).collect();
        let max_score = score::maximum(grade.max_score, &basis.manual);
        let outdated = is_outdated.then_some(Outdated { max_score, earned });
        AttemptResult {
            status: Status::Graded,
            notes: Vec::from_iter(is_outdated.then(|| OUTDATED.into())),
            score: Some(grade.score),
            results: Results {
                verdicts,
                withheld,
                follow_through,
                outdated,
                wrong_answers: grade.wrong_answers,
            },
            work: None,
        }
    }
}

impl Class {
    /// The rows, sorted by student.
    pub fn rows(&self) -> &[Row] {
        &self.record.rows
    }

    pub fn counted(&self, student: &str) -> Option<i64> {
        self.counted.get(student).copied()
    }

    /// Removes students, such as those who were included only because a partner shares their work.
    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.record.rows.retain(|row| is_kept(&row.student));
        self.counted.retain(|student, _| is_kept(student));
    }

    /// Returns the setup that every sheet needs, or fails if the tests couldn't be read.
    fn basis(&self) -> Result<&GradingSetup> {
        self.tests_error.clone().map_or(Ok(&self.record.basis), Err)
    }

    pub fn grades_csv(&self) -> Result<Vec<u8>> {
        Ok(sheet::write(b',', tables::grades(self.basis()?, self.rows()))?)
    }

    pub fn grades_for_excel(&self) -> Result<Vec<u8>> {
        Ok(sheet::write_for_excel(tables::grades(self.basis()?, self.rows()))?)
    }

    /// Renders the overview as HTML. `address` gives the address of a student's page.
    pub fn overview(&self, address: &dyn Fn(&Row) -> String) -> String {
        overview::body(&self.record, address)
    }

    pub fn changes_since(&self, earlier: &Self) -> Vec<Change> {
        tables::changes(&earlier.record, &self.record)
    }

    pub fn fill_gradebook(
        &self,
        name: &str,
        content: &[u8],
        column: Option<&str>,
        out_of: Option<Points>,
    ) -> Result<FilledGradebook> {
        let (basis, source) = (self.basis()?, SheetSource::Upload { name, content });
        let gradebook = Gradebook::read(source, column, out_of, [&basis.title, &basis.assignment])?;
        Ok(gradebook.fill(basis, self.rows())?)
    }
}
