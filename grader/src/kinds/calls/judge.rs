//! Gives a test its verdict. Expected values never reach a submission's process.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::assignment::{Case, Rules};
use crate::compile::{Fault, FaultKind};
use crate::model::text::shorten;
use crate::model::value::{Comparison, Value};
use crate::run::{Printed, Run, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// All that a student learns of a secret test that ran and didn't pass.
    Failed,
    WrongAnswer,
    NotImplemented,
    Panicked,
    StackOverflow,
    Crashed,
    TimedOut,
    OutOfMemory,
    OutputLimit,
    Printed,
    Missing,
    WrongSignature,
    CompileError,
    RuleBroken,
    /// In a report that is written while tests are still running.
    Unfinished,
}

pub enum Judgement<'a> {
    /// With what its cases printed.
    Passed(Vec<Printed>),
    Failed(Box<Failure>),
    NotRun(&'a Fault),
    Unfinished,
}

/// Of cases that were run: what they printed, or how they failed.
pub type Outcome = Result<Vec<Printed>, Box<Failure>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    /// The smallest that failed, or all of them if a checker turned them down together.
    pub cases: Range<usize>,
    pub mistake: Mistake,
    pub printed: Printed,
    /// Whether the case passes in a process of its own, without the cases before it.
    pub passes_alone: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Mistake {
    /// With a checker's reason, if that is what decided.
    WrongAnswer(Answer, Option<String>),
    Stopped(Stop),
    Printed,
    /// Any of those, where nobody may be told which.
    Secret,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    Whole(#[serde(with = "crate::model::value::wire")] Value),
    /// Too large to keep.
    Cut {
        start: String,
        characters: usize,
    },
}

/// What is wrong with the results of a run.
pub struct Objection {
    /// `None` if it is to all of them together.
    pub case: Option<usize>,
    pub why: Option<String>,
}

/// For a test with no checker.
pub fn compare(comparison: Comparison, cases: &[Case], run: &Run) -> Option<Objection> {
    let is_wrong = |(case, result): (&Case, &Value)| {
        !case.expected.as_ref().is_some_and(|expected| comparison.accepts(expected, result))
    };
    let index = cases.iter().zip(&run.results).position(is_wrong)?;
    Some(Objection { case: Some(index), why: None })
}

pub fn judge(cases: &[Case], mut run: Run, objection: Option<Objection>, rules: &Rules) -> Outcome {
    let noisy =
        run.printed.iter().position(|printed| !rules.allow_stdout && !printed.stdout.is_empty());
    let (index, mistake) = match (objection, run.stop, noisy) {
        (Some(Objection { case: None, why }), ..) => {
            let mistake = Mistake::WrongAnswer(Answer::of(Value::List(run.results), None), why);
            return Err(Failure {
                cases: 0..cases.len(),
                mistake,
                printed: run.printed.swap_remove(0),
                passes_alone: false,
            }
            .into());
        }
        (Some(Objection { case: Some(index), why }), ..) => {
            let answer = Answer::of(run.results.swap_remove(index), cases[index].expected.as_ref());
            (index, Mistake::WrongAnswer(answer, why))
        }
        (None, Some(stop), _) => (run.results.len(), Mistake::Stopped(stop)),
        (None, None, Some(index)) => (index, Mistake::Printed),
        (None, None, None) => {
            run.printed.retain(|printed| !printed.stdout.is_empty() || !printed.stderr.is_empty());
            return Ok(run.printed);
        }
    };
    Err(Failure {
        cases: index..index + 1,
        mistake,
        printed: run.printed.swap_remove(index),
        passes_alone: false,
    }
    .into())
}

/// Without what a secret case could be told from, since an outcome may be stored.
pub fn without_details(outcome: Outcome) -> Outcome {
    outcome.map(|_| Vec::new()).map_err(|failure| {
        Failure { mistake: Mistake::Secret, printed: Printed::default(), ..*failure }.into()
    })
}

impl Answer {
    /// Judgements are kept until the report is made, so their size is the test's to decide.
    fn of(actual: Value, expected: Option<&Value>) -> Self {
        const SPARE_PARTS: usize = 5000;
        if actual.size() <= 2 * expected.map_or(0, Value::size) + SPARE_PARTS {
            return Self::Whole(actual);
        }
        let text = actual.to_string();
        Self::Cut { start: shorten(&text, 2000), characters: text.chars().count() }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Cut { start, .. } => f.write_str(start),
        }
    }
}

impl Mistake {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::WrongAnswer(..) => Verdict::WrongAnswer,
            Self::Printed => Verdict::Printed,
            Self::Secret => Verdict::Failed,
            Self::Stopped(stop) => match stop {
                _ if stop.is_unwritten() => Verdict::NotImplemented,
                Stop::Panic { .. } => Verdict::Panicked,
                Stop::StackOverflow => Verdict::StackOverflow,
                Stop::OutOfMemory => Verdict::OutOfMemory,
                Stop::OutOfTime | Stop::Asleep => Verdict::TimedOut,
                Stop::Flood(_) | Stop::ResultTooLarge => Verdict::OutputLimit,
                Stop::Crash(_) | Stop::Killed(_) | Stop::NotLoaded(_) => Verdict::Crashed,
            },
        }
    }
}

impl Judgement<'_> {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Passed(_) => Verdict::Passed,
            Self::Unfinished => Verdict::Unfinished,
            Self::Failed(failure) => failure.mistake.verdict(),
            Self::NotRun(fault) => match fault.kind {
                FaultKind::Missing => Verdict::Missing,
                FaultKind::WrongSignature => Verdict::WrongSignature,
                FaultKind::CompileError => Verdict::CompileError,
                FaultKind::RuleBroken => Verdict::RuleBroken,
            },
        }
    }
}
