//! Says why a test's process was stopped, in words for a beginner.

use crate::model::test::Limits;
use crate::model::units::Bytes;
use crate::model::value::{MAX_DEPTH, MAX_PARTS};
use crate::os::process::Stream;
use crate::run::Stop;
use crate::runtime::abi::MAX_RESULT_BYTES;

pub const PRINTED: &str = "The answer is right, but this assignment allows no printing on standard output. \
    Change `println!` to `eprintln!`, which costs no points.";

pub fn stop(stop: &Stop, limits: Limits) -> String {
    match stop {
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
        Stop::OutputLimit(stream) => format!(
            "It kept printing on standard {} until it was stopped. Is it printing in a loop that never ends?",
            if *stream == Stream::Stdout { "output" } else { "error" }
        ),
        Stop::ResultTooLarge => format!(
            "It returned far too much: a test's results may hold {MAX_PARTS} values, nest {MAX_DEPTH} deep, and take {}.",
            Bytes(MAX_RESULT_BYTES as u64)
        ),
        Stop::Crash(how) => format!("It {how}."),
        Stop::Killed(how) => format!("It ended the program ({how})."),
        Stop::NotLoaded(why) => format!("The compiled code can't be loaded: {why}"),
    }
}
