//! Runs checkers and generators, confined as a submission is, in processes of their own.

use std::time::Duration;

use super::attempt::{Attempt, Call};
use super::{Run, Stop};
use crate::assignment::{Limits, Routine};
use crate::compile::TestLibrary;
use crate::model::error::Result;
use crate::model::units::{Bytes, Time};
use crate::model::value::{Value, wire};

const LIMITS: Limits = Limits {
    cpu_time: Time(Duration::from_secs(10)),
    memory: Bytes::mib(1024),
    stack: Bytes::mib(256),
    output: Bytes::mib(16),
};

pub fn run<'a>(
    library: &TestLibrary,
    calls: impl IntoIterator<Item = (&'a Routine, Vec<Value>)>,
) -> Result<Run> {
    let call = |(routine, arguments): (_, Vec<Value>)| Call {
        number: library.number_of(routine),
        arguments: wire::encode(&arguments),
    };
    let calls: Vec<_> = calls.into_iter().map(call).collect();
    Attempt {
        workshop: &library.workshop,
        path: &library.path(),
        calls: &calls,
        limits: LIMITS,
        cpu_limit: LIMITS.cpu_time.0,
        seed: super::SEED,
        traces_panics: false,
    }
    .run()
}

/// To follow "it". A panic's message may quote a secret case.
pub fn explain(stop: &Stop, is_shown: bool) -> String {
    match stop {
        Stop::Panic { message, .. } if is_shown => format!("panicked: {message}"),
        Stop::Panic { .. } => "panicked; `--reveal` shows how".into(),
        Stop::StackOverflow => format!("used up its {} of stack", LIMITS.stack),
        Stop::OutOfMemory => format!("used up its {} of memory", LIMITS.memory),
        Stop::OutOfTime | Stop::Asleep => format!("didn't finish in {}", LIMITS.cpu_time),
        Stop::Flood(_) => format!("printed more than {}", LIMITS.output),
        Stop::ResultTooLarge => "returned too much".into(),
        Stop::Crash(how) => how.clone(),
        Stop::Killed(how) => format!("was killed ({how})"),
        Stop::NotLoaded(why) => format!("can't be loaded: {why}"),
    }
}
