//! The ways in which a test can end.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "staff", derive(serde::Deserialize))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// A student learns only this of a secret test that ran and didn't pass.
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
    /// The test was still running when the report was written.
    Unfinished,
}
