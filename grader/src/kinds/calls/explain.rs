//! Says what went wrong with a call, and where to look, in words for a beginner.

use super::judge::Reason;
use crate::compile::names;
use crate::kinds::explain;
use crate::model::fault::Message;
use crate::model::judgement::Answer;
use crate::model::position::Position;
use crate::model::submission::SourceFile;
use crate::model::test::Limits;
use crate::model::text::shorten;
use crate::run::Stop;

pub const MUST_PANIC: &str = "This call must panic, but it returned.";
pub const NO_INPUT: &str = "This code reads standard input, but a test has no standard input: \
    every read finds the end at once. The function gets all that it needs as arguments.";

/// Explains a case that fails only after the `calls` before it.
pub fn earlier_calls(calls: &[String]) -> String {
    const MAX_CALLS: usize = 3;
    let (hidden, last) = calls.split_at(calls.len().saturating_sub(MAX_CALLS));
    let last = Vec::from_iter(last.iter().map(|call| shorten(call, 60))).join(", ");
    let more = if hidden.is_empty() { "" } else { "…, " };
    format!(
        "This call passes alone, and fails only after the test's earlier calls: {more}{last}. \
         Does a `static` keep something between calls, or does the order of a hash map matter?"
    )
}

/// Explains `stop`, and quotes the line of `submission` at which it panicked, if it did.
pub fn stop(stop: &Stop, limits: Limits, submission: &SourceFile) -> String {
    let why = why(&Reason::Stopped(stop.clone()), limits).unwrap_or_default();
    Message::quoting(why, submission, panic_position(stop)).text
}

/// Returns where in the submission the panic began, if that is known.
pub fn panic_position(stop: &Stop) -> Option<Position> {
    let Stop::Panic { location: Some(location), .. } = stop else { return None };
    names::in_submission(location)
}

/// Explains a failure. A plain wrong answer gets no words, since its diff explains it.
pub fn why(reason: &Reason, limits: Limits) -> Option<String> {
    let stop = match reason {
        Reason::WrongAnswer(_, Some(why)) => return Some(why.clone()),
        Reason::WrongAnswer(Answer::Whole(_), None) | Reason::Secret => return None,
        Reason::WrongAnswer(Answer::Cut { characters, .. }, None) => {
            return Some(format!(
                "The answer is far larger than expected: {characters} characters, written out."
            ));
        }
        Reason::Printed => return Some(explain::PRINTED.into()),
        Reason::Stopped(stop) => stop,
    };
    Some(explain::stop(stop, limits))
}
