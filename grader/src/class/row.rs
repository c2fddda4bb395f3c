//! One student's row in the results of a class, and the setup that all rows were graded with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::download::CoursePlatform;
use super::evidence::Suggestion;
use super::identity::Id;
use super::score::{self, Breakdown};
use crate::assignment::{Assignment, ManualMark};
use crate::grade::report::{FunctionReport, Report, TestFailure};
use crate::handin::Absence;
use crate::model::digest::Digest;
use crate::model::test::{Test, Visibility};
use crate::model::text::{count, shorten};
use crate::model::units::Points;
use crate::model::verdict::Verdict;

const MISSING_MARKS: &str = "still to be marked: ";
const PENALTY_ON_MARKS: &str = "late penalty on the marks: -";

/// The assignment, class and compiler of a grading. All of its shards have them in common.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct GradingSetup {
    pub assignment: String,
    pub title: String,
    pub file: String,
    /// The maximum includes the manual marks that count.
    pub max_score: Points,
    pub tests: Vec<TestColumn>,
    #[serde(default)]
    pub manual: Vec<ManualMark>,
    pub platform: Option<CoursePlatform>,
    #[serde(default)]
    pub has_roster: bool,
    pub tests_fingerprint: Digest,
    /// The digest of who handed in which files, and of the roster, groups and overrides.
    pub class_fingerprint: Digest,
    pub compiler: String,
    pub is_confined: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TestColumn {
    pub name: String,
    pub points: Points,
    pub is_secret: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub student: String,
    pub name: String,
    /// The student's name in the download. `name` is the roster's, if there is a roster.
    pub listed_as: String,
    pub aliases: Vec<String>,
    /// The aliases with their issuers. Records from the first release lack this field.
    #[serde(default)]
    pub ids: Vec<Id>,
    pub file_name: String,
    pub status: Status,
    /// The score after any penalty and adjustment. It is incomplete while the row is unmarked, so
    /// exports must use [`Self::final_score`].
    pub score: Option<Points>,
    /// Records from the first release lack this field.
    #[serde(default)]
    pub breakdown: Option<Breakdown>,
    pub submitted_at: String,
    pub is_late: bool,
    pub notes: Vec<String>,
    /// The results are empty if nothing was graded.
    pub results: Results,
    #[serde(default)]
    pub source: Option<Digest>,
    /// The names of the files that were graded, if the assignment is a package.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// A graded row has one suggestion for each manual mark.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
    /// The points that staff have given for each manual mark.
    #[serde(default)]
    pub marks: Vec<Option<Points>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Results {
    /// Each test's verdict, as the student sees it.
    pub verdicts: Vec<Verdict>,
    /// The indices of the tests that passed, but earn nothing until other tests do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<usize>,
    /// The follow-through marks of the tests that have any, by their indices.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub follow_through: BTreeMap<usize, Points>,
    /// The server sets this if the tests have changed since the submission was graded.
    #[serde(skip)]
    pub outdated: Option<Outdated>,
    /// The wrong answers come from public tests only.
    pub wrong_answers: Vec<WrongAnswer>,
}

#[derive(Clone)]
pub struct Outdated {
    pub max_score: Points,
    /// The points earned in each current test, or `None` for a test added since the grading.
    pub earned: Vec<Option<Points>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WrongAnswer {
    pub call: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Graded,
    /// The tests have run, but a mark that counts is still to be given.
    Unmarked,
    NoSubmission,
    Unreadable,
    Ambiguous,
    WrongAssignment,
    GraderError,
    /// The submission is in the submit server's queue.
    Waiting,
}

impl GradingSetup {
    pub fn has_marks_that_count(&self) -> bool {
        self.manual.iter().any(|mark| mark.counts)
    }

    /// Describes `assignment`, and leaves the fields about the class and the machine empty.
    pub fn of(assignment: &Assignment) -> Self {
        let column = |test: &Test| TestColumn {
            name: test.name.clone(),
            points: test.points,
            is_secret: test.visibility == Visibility::Secret,
        };
        Self {
            assignment: assignment.name.clone(),
            title: assignment.title.clone(),
            file: assignment.exercise.file.clone(),
            max_score: score::maximum(assignment.max_score(), &assignment.terms.manual),
            tests: assignment.tests().map(column).collect(),
            manual: assignment.terms.manual.clone(),
            platform: None,
            has_roster: false,
            tests_fingerprint: assignment.fingerprint.clone(),
            class_fingerprint: Digest::of(&[]),
            compiler: String::new(),
            is_confined: false,
        }
    }
}

impl From<Absence> for Status {
    fn from(absence: Absence) -> Self {
        match absence {
            Absence::NoSubmission => Self::NoSubmission,
            Absence::Unreadable => Self::Unreadable,
            Absence::Ambiguous => Self::Ambiguous,
            Absence::WrongAssignment => Self::WrongAssignment,
        }
    }
}

impl Status {
    pub const ALL: [Self; 8] = [
        Self::Graded,
        Self::Unmarked,
        Self::NoSubmission,
        Self::Unreadable,
        Self::Ambiguous,
        Self::WrongAssignment,
        Self::GraderError,
        Self::Waiting,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Graded => "graded",
            Self::Unmarked => "unmarked",
            Self::NoSubmission => "no_submission",
            Self::Unreadable => "unreadable",
            Self::Ambiguous => "ambiguous",
            Self::WrongAssignment => "wrong_assignment",
            Self::GraderError => "grader_error",
            Self::Waiting => "waiting",
        }
    }
}

impl Row {
    pub fn has_note(&self, note: &str) -> bool {
        self.notes.iter().any(|own| own == note)
    }

    /// Recomputes the score, the status and the notes from the manual marks that count.
    pub fn count_marks(&mut self, manual: &[ManualMark]) {
        let Some(breakdown) = &mut self.breakdown else { return };
        let (mut given, mut missing) = (Vec::new(), Vec::new());
        for (index, mark) in manual.iter().enumerate().filter(|(_, mark)| mark.counts) {
            match self.marks.get(index).copied().flatten() {
                Some(points) => given.push(points),
                None => missing.push(mark.name.as_str()),
            }
        }
        breakdown.marks = given.into_iter().sum();
        self.score = Some(breakdown.total());
        self.status = if missing.is_empty() { Status::Graded } else { Status::Unmarked };

        self.notes
            .retain(|note| !note.starts_with(MISSING_MARKS) && !note.starts_with(PENALTY_ON_MARKS));
        let on_tests = Breakdown { marks: Points::ZERO, ..*breakdown }.penalty();
        let on_marks = Points::nearest(breakdown.penalty().as_f64() - on_tests.as_f64());
        if on_marks > Points::ZERO {
            self.notes.push(format!("{PENALTY_ON_MARKS}{on_marks}"));
        }
        if !missing.is_empty() {
            self.notes.push(format!("{MISSING_MARKS}{}", missing.join(", ")));
        }
    }

    /// Returns the score, unless a manual mark that counts is missing from it.
    pub fn final_score(&self) -> Option<Points> {
        self.score.filter(|_| self.status != Status::Unmarked)
    }

    /// Returns the points earned in the test at `index`, or `None` if that test wasn't graded.
    pub fn points_in(&self, index: usize, test: &TestColumn) -> Option<Points> {
        match &self.results.outdated {
            Some(outdated) => outdated.earned[index],
            None => {
                self.results.verdicts.get(index).map(|_| self.results.earned(index, test.points))
            }
        }
    }

    /// Returns the maximum that this row was graded against. `max_score` is the present maximum.
    pub fn out_of(&self, max_score: Points) -> Points {
        self.results.outdated.as_ref().map_or(max_score, |outdated| outdated.max_score)
    }
}

impl Results {
    /// Returns what the test at this index has earned of its `points`.
    pub fn earned(&self, test: usize, points: Points) -> Points {
        let has_all =
            self.verdicts.get(test) == Some(&Verdict::Passed) && !self.withheld.contains(&test);
        if has_all { points } else { self.follow_through.get(&test).copied().unwrap_or_default() }
    }

    pub fn of(report: &Report) -> Self {
        let short = |text: &str| shorten(text, 100);
        // One mistake fails many tests, so only the function's shortest failing call is kept.
        let smallest = |function: &FunctionReport| {
            let public = report.tests.iter().filter(|test| {
                test.function == function.name && test.visibility == Visibility::Public
            });
            let cases = public.filter_map(|test| match &test.failure {
                Some(TestFailure::Case(case)) => Some((case, case.actual.as_ref()?)),
                _ => None,
            });
            let (case, actual) = cases.min_by_key(|(case, _)| case.call.len())?;
            let expected = case.expected.as_ref().map(|it| short(&it.to_string()));
            Some(WrongAnswer {
                call: short(&case.call),
                expected: expected.unwrap_or("any right answer".into()),
                actual: short(&actual.to_string()),
            })
        };
        let own_mistakes =
            report.functions.iter().filter(|function| function.calls_failing.is_empty());
        let helped = report.tests.iter().enumerate().filter(|(_, it)| !it.helped_by.is_empty());
        Self {
            outdated: None,
            withheld: (0..report.tests.len())
                .filter(|&it| !report.tests[it].withheld_for.is_empty())
                .collect(),
            follow_through: helped.map(|(index, test)| (index, test.score)).collect(),
            verdicts: report.tests.iter().map(|test| test.verdict).collect(),
            wrong_answers: own_mistakes.filter_map(smallest).collect(),
        }
    }
}

/// Returns a warning that names the students who are affected, or `None` if nobody is.
pub fn warning_about(
    rows: &[Row],
    is_affected: impl Fn(&Row) -> bool,
    what: &str,
) -> Option<String> {
    let students: Vec<_> =
        rows.iter().filter(|row| is_affected(row)).map(|row| row.student.as_str()).collect();
    let (count, names) = (count(students.len(), "student"), shorten(&students.join(", "), 50));
    (!students.is_empty()).then(|| format!("for {count} ({names}), {what}"))
}
