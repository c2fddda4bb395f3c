//! How a test ended.

use serde::{Deserialize, Serialize};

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
