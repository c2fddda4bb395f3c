//! Gives a test its verdict. Expected values never leave this process.

use serde::{Deserialize, Serialize};

use crate::assignment::{Case, Rules, Test};
use crate::build::{Fault, FaultKind};
use crate::run::{Printed, Run, Stop};
use crate::text::shorten;
use crate::value::Value;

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
    /// With what each case printed.
    Passed(Vec<Printed>),
    /// At the smallest case that failed.
    Failed {
        case: &'a Case,
        mistake: Mistake,
        printed: Printed,
    },
    NotRun(&'a Fault),
    Unfinished,
}

pub enum Mistake {
    WrongAnswer(Value),
    /// A wrong answer that is too large to keep: how it starts, and how long it is.
    FarTooLarge {
        start: String,
        characters: usize,
    },
    Stopped(Stop),
    Printed,
}

pub fn judge<'a>(test: &'a Test, mut run: Run, rules: &Rules) -> Judgement<'a> {
    let is_wrong =
        |(case, result): (&Case, &Value)| !test.comparison.accepts(&case.expected, result);
    let wrong = test.cases.iter().zip(&run.results).position(is_wrong);
    let noisy =
        run.printed.iter().position(|printed| !rules.allow_stdout && !printed.stdout.is_empty());
    let (index, mistake) = match (wrong, run.stop, noisy) {
        (Some(index), ..) => {
            (index, wrong_answer(&test.cases[index].expected, run.results.swap_remove(index)))
        }
        (None, Some(stop), _) => (run.results.len(), Mistake::Stopped(stop)),
        (None, None, Some(index)) => (index, Mistake::Printed),
        (None, None, None) => return Judgement::Passed(run.printed),
    };
    Judgement::Failed { case: &test.cases[index], mistake, printed: run.printed.swap_remove(index) }
}

/// Judgements are kept until the report is made, so their size is the test's to decide.
fn wrong_answer(expected: &Value, actual: Value) -> Mistake {
    const SPARE_PARTS: usize = 5000;
    match actual.size() {
        size if size <= 2 * expected.size() + SPARE_PARTS => Mistake::WrongAnswer(actual),
        _ => {
            let text = actual.to_string();
            Mistake::FarTooLarge { start: shorten(&text, 2000), characters: text.chars().count() }
        }
    }
}

impl Judgement<'_> {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Passed(_) => Verdict::Passed,
            Self::Unfinished => Verdict::Unfinished,
            Self::Failed {
                mistake: Mistake::WrongAnswer(_) | Mistake::FarTooLarge { .. }, ..
            } => Verdict::WrongAnswer,
            Self::Failed { mistake: Mistake::Printed, .. } => Verdict::Printed,
            Self::Failed { mistake: Mistake::Stopped(stop), .. } => match stop {
                Stop::Panic { message, .. } if is_placeholder(message) => Verdict::NotImplemented,
                Stop::Panic { .. } => Verdict::Panicked,
                Stop::StackOverflow => Verdict::StackOverflow,
                Stop::OutOfMemory => Verdict::OutOfMemory,
                Stop::OutOfTime | Stop::Asleep => Verdict::TimedOut,
                Stop::Flood(_) | Stop::ResultTooLarge => Verdict::OutputLimit,
                Stop::Crash(_) | Stop::Killed(_) | Stop::NotLoaded(_) => Verdict::Crashed,
            },
            Self::NotRun(fault) => match fault.kind {
                FaultKind::Missing => Verdict::Missing,
                FaultKind::WrongSignature => Verdict::WrongSignature,
                FaultKind::CompileError => Verdict::CompileError,
                FaultKind::RuleBroken => Verdict::RuleBroken,
            },
        }
    }
}

/// What `todo!` and `unimplemented!` say, with or without a note of the student's.
fn is_placeholder(message: &str) -> bool {
    ["not yet implemented", "not implemented"]
        .contains(&message.split(": ").next().unwrap_or_default())
}
