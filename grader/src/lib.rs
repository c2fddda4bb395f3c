//! An autograder for Rust courses.
//!
//! There is one way through, and each stage is a module:
//!
//! ```text
//! assignment + submission -> build -> run -> judge -> report -> render
//! ```
//!
//! `docs/architecture.md` explains the design.

#![cfg_attr(not(feature = "staff"), allow(dead_code, reason = "used by the staff's commands"))]

mod assignment;
mod build;
mod cache;
mod caller;
mod checker;
mod child;
mod cli;
mod error;
mod failure;
mod files;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod grade;
mod handed_out;
mod interrupt;
mod jobs;
mod judge;
mod machine;
mod outcomes;
mod paths;
mod process;
mod render;
mod report;
mod run;
mod runtime;
mod sandbox;
mod schedule;
mod scratch;
#[cfg(feature = "staff")]
mod staff;
mod submission;
mod submit;
mod text;
mod tokens;
mod toolchain;
mod units;
mod value;

pub use caller::{Caller, Returned};
pub use failure::Failure;
#[cfg(feature = "staff")]
#[doc(hidden)]
pub use staff::hosting;

/// The `grader` program, on this process's arguments. It starts its own
/// executable again for each test, so it must be all that `main` does.
pub fn main() -> std::process::ExitCode {
    serve_if_child();
    cli::main()
}

/// The first thing in the `main` of any other program that runs submissions. The library starts
/// that program's executable again for each of its children, and in those this never returns.
pub fn serve_if_child() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == child::ARGUMENT) {
        child::main();
    }
    process::prepare();
}

/// The folder that `GRADER_CACHE` moves, if there is one. It may not exist yet.
pub fn cache_folder() -> Option<std::path::PathBuf> {
    cache::root()
}

/// Changes with the grader's own source, so that nothing that an older grader stored is trusted.
const FINGERPRINT: &str = env!("GRADER_FINGERPRINT");
