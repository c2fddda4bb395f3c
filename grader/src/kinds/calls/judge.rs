//! Gives a test its verdict. Expected values never reach a submission's process.

use std::ops::Range;

use crate::assignment::{Case, Rules};
use crate::model::judgement::Answer;
use crate::model::value::{Comparison, Value};
use crate::model::verdict::Verdict;
use crate::run::{Printed, Run, Stop};

/// The output of each case if all cases of a test passed, or else the failure.
pub type TestResult = Result<Vec<Printed>, Box<CaseFailure>>;

#[derive(Clone)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct CaseFailure {
    /// The first case that failed, or all cases if a checker rejected them together.
    pub cases: Range<usize>,
    pub reason: Reason,
    pub printed: Printed,
    /// Whether the case passes in a process of its own, without the cases before it.
    pub passes_alone: bool,
}

#[derive(Clone)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub enum Reason {
    /// The second field is the checker's reason, if a checker decided.
    WrongAnswer(Answer, Option<String>),
    Stopped(Stop),
    Printed,
    /// The test failed in one of the ways above, and the reader may not be told which.
    Secret,
}

/// What is wrong with the results of a run.
pub struct Objection {
    /// The index of the wrong result. There is none if a checker rejects all results together.
    pub case: Option<usize>,
    pub why: Option<String>,
}

/// Compares the results of a test that has no checker with the expected values.
pub fn compare(comparison: Comparison, cases: &[Case], run: &Run) -> Option<Objection> {
    let is_wrong = |(case, result): (&Case, &Value)| {
        !case.expected.as_ref().is_some_and(|expected| comparison.accepts(expected, result))
    };
    let index = cases.iter().zip(&run.results).position(is_wrong)?;
    Some(Objection { case: Some(index), why: None })
}

pub fn judge(
    cases: &[Case],
    mut run: Run,
    objection: Option<Objection>,
    rules: &Rules,
) -> TestResult {
    let noisy =
        run.printed.iter().position(|printed| !rules.allow_stdout && !printed.stdout.is_empty());
    let (index, reason) = match (objection, run.stop, noisy) {
        (Some(Objection { case: None, why }), ..) => {
            let reason = Reason::WrongAnswer(Answer::of(Value::List(run.results), None), why);
            return failure(0..cases.len(), reason, run.printed);
        }
        (Some(Objection { case: Some(index), why }), ..) => {
            let answer = Answer::of(run.results.swap_remove(index), cases[index].expected.as_ref());
            (index, Reason::WrongAnswer(answer, why))
        }
        (None, Some(stop), _) => (run.results.len(), Reason::Stopped(stop)),
        (None, None, Some(index)) => (index, Reason::Printed),
        (None, None, None) => {
            run.printed.retain(|printed| !printed.stdout.is_empty() || !printed.stderr.is_empty());
            return Ok(run.printed);
        }
    };
    failure(index..index + 1, reason, run.printed)
}

fn failure(cases: Range<usize>, reason: Reason, mut printed: Vec<Printed>) -> TestResult {
    let printed = printed.swap_remove(cases.start);
    Err(Box::new(CaseFailure { cases, reason, printed, passes_alone: false }))
}

/// Removes all that could give a secret case away, since the result may be stored.
pub fn without_details(outcome: TestResult) -> TestResult {
    outcome.map(|_| Vec::new()).map_err(|failure| {
        CaseFailure { reason: Reason::Secret, printed: Printed::default(), ..*failure }.into()
    })
}

impl Reason {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::WrongAnswer(..) => Verdict::WrongAnswer,
            Self::Printed => Verdict::Printed,
            Self::Secret => Verdict::Failed,
            Self::Stopped(stop) => stop.verdict(),
        }
    }
}
