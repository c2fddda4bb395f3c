//! An autograder for Rust courses.
//!
//! There is one way through, and each stage is a module:
//!
//! ```text
//! assignment + submission -> build -> run -> judge -> report -> render
//! ```
//!
//! `docs/architecture.md` explains the design.

mod assignment;
mod build;
mod cache;
mod child;
mod cli;
mod error;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod grade;
mod interrupt;
mod judge;
mod machine;
mod paths;
mod process;
mod render;
mod report;
mod run;
mod runtime;
mod sandbox;
mod scratch;
mod submission;
mod text;
mod tokens;
mod toolchain;
mod units;
mod value;

/// The `grader` program, on this process's arguments. It starts its own
/// executable again for each test, so it must be all that `main` does.
pub fn main() -> std::process::ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == child::ARGUMENT) {
        child::main();
    }
    cli::main()
}
