//! Says what went wrong with a call, and where to look, in words for a beginner.

use super::judge::{Answer, Mistake};
use crate::assignment::Limits;
use crate::model::submission::Submission;
use crate::model::text::shorten;
use crate::model::units::Bytes;
use crate::model::value::{MOST_DEPTH, MOST_PARTS};
use crate::os::process::Stream;
use crate::run::Stop;
use crate::runtime::abi::MOST_RESULT_BYTES;

pub const MUST_PANIC: &str = "This call must panic, but it returned.";
pub const NO_INPUT: &str = "This code reads standard input, but a test has no standard input: \
    every read finds the end at once. The function gets all that it needs as arguments.";

/// For a case that fails only after the `calls` before it.
pub fn earlier_calls(calls: &[String]) -> String {
    const MOST_CALLS: usize = 3;
    let (hidden, last) = calls.split_at(calls.len().saturating_sub(MOST_CALLS));
    let last = Vec::from_iter(last.iter().map(|call| shorten(call, 60))).join(", ");
    let more = if hidden.is_empty() { "" } else { "…, " };
    format!(
        "This call passes alone, and fails only after the test's earlier calls: {more}{last}. \
         Does a `static` keep something between calls, or does the order of a hash map matter?"
    )
}

/// With the line of `submission` at which it panicked, if it did.
pub fn stop(stop: &Stop, limits: Limits, submission: &Submission) -> String {
    let why = mistake(&Mistake::Stopped(stop.clone()), limits).unwrap_or_default();
    match stop {
        Stop::Panic { position: Some(position), .. } => {
            format!("{why}\n{}", submission.quote(*position))
        }
        _ => why,
    }
}

/// `None` for a wrong answer, which the values explain.
pub fn mistake(mistake: &Mistake, limits: Limits) -> Option<String> {
    let stop = match mistake {
        Mistake::WrongAnswer(_, Some(why)) => return Some(why.clone()),
        Mistake::WrongAnswer(Answer::Whole(_), None) | Mistake::Secret => return None,
        Mistake::WrongAnswer(Answer::Cut { characters, .. }, None) => {
            return Some(format!(
                "The answer is far larger than expected: {characters} characters, written out."
            ));
        }
        Mistake::Printed => {
            return Some(
                "The answer is right, but this assignment allows no printing on standard output. \
                 Change `println!` to `eprintln!`, which costs no points."
                    .into(),
            );
        }
        Mistake::Stopped(stop) => stop,
    };
    Some(match stop {
        Stop::Panic { message, .. } => message.clone(),
        Stop::StackOverflow => {
            "The recursion went too deep for the stack. Does every call come closer to a base case?"
                .into()
        }
        Stop::OutOfMemory => {
            format!("It needed more than {} of memory. Does something keep growing?", limits.memory)
        }
        Stop::OutOfTime => format!(
            "It was still running when the test's {} of CPU time were used up. \
             Look for a loop that never ends, or work that is done over and over.",
            limits.cpu_time
        ),
        Stop::Asleep => {
            "It stopped working without returning. Is it asleep, or waiting for a lock or a thread?"
                .into()
        }
        Stop::Flood(stream) => format!(
            "It kept printing on standard {} until it was stopped. Is it printing in a loop that never ends?",
            if *stream == Stream::Stdout { "output" } else { "error" }
        ),
        Stop::ResultTooLarge => format!(
            "It returned far too much: a test's results may hold {MOST_PARTS} values, nest {MOST_DEPTH} deep, and take {}.",
            Bytes(MOST_RESULT_BYTES as u64)
        ),
        Stop::Crash(how) => format!("It {how}."),
        Stop::Killed(how) => format!("It ended the program ({how})."),
        Stop::NotLoaded(why) => format!("The compiled code can't be loaded: {why}"),
    })
}
