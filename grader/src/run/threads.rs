//! Checks whether the machine lets a test start as many threads as the grader promises.

use crate::model::error::{Error, Result};
use crate::os::child::{ChildTask, Job};
use crate::os::machine::Machine;
use crate::os::message::MessageKind;
use crate::os::sandbox::Confinement;

/// `std` panics with these words if it can't start a thread.
pub const REFUSAL: &str = "failed to spawn thread";

/// A test may start this many threads. The sandbox's own limit is a little higher.
const PROMISED_THREADS: usize = 1000;

/// Returns the error to report if a process in `confinement` can't start the promised threads. Few
/// tests start any, and some platforms allow only a hundred, so this is checked only after a test
/// has been refused a thread.
pub fn shortage(confinement: Option<Confinement>) -> Result<Option<Error>> {
    let granted = count(confinement)?;
    Ok((granted < PROMISED_THREADS).then(|| {
        Error::Machine(format!(
            "a test was refused a thread: it may start {PROMISED_THREADS}, but this machine grants only {granted}\n\
             Raise `ulimit -u` and `ulimit -v`, or the container's limit on processes."
        ))
    }))
}

/// Returns `run`, unless its test was refused a thread through the machine's fault. Then the test
/// is run again, with nothing beside it.
pub fn retry_if_refused<T>(
    machine: &Machine,
    run: T,
    was_refused: impl Fn(&T) -> bool,
    confinement: impl FnOnce() -> Option<Confinement>,
    run_again: impl Fn() -> Result<T>,
) -> Result<T> {
    // A submission can imitate the refusal, so a separate process tests the machine.
    if was_refused(&run)
        && let Some(error) = shortage(confinement())?
    {
        let again = machine.alone(run_again)?;
        return if was_refused(&again) { Err(error) } else { Ok(again) };
    }
    Ok(run)
}

fn count(confinement: Option<Confinement>) -> Result<usize> {
    let job = Job { confinement, task: ChildTask::CountThreads(PROMISED_THREADS) };
    let answer = job.first_message()?.filter(|message| message.kind == MessageKind::Returned);
    Ok(answer.and_then(|message| message.text().parse().ok()).unwrap_or(0))
}
