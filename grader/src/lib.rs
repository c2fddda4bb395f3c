//! An autograder for Rust courses.
//!
//! The modules form layers, and each uses only those below it. `docs/architecture.md` has a diagram
//! of them and a glossary.

#![cfg_attr(only_calls, allow(unused, reason = "the other kinds of test use it"))]

mod api;
mod assignment;
#[cfg(feature = "staff")]
mod author;
#[cfg(feature = "staff")]
mod class;
mod cli;
mod compile;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod grade;
mod handin;
#[cfg(feature = "staff")]
#[doc(hidden)]
pub mod hosting;
mod kinds;
mod model;
mod os;
mod render;
mod run;
mod runtime;
#[cfg(feature = "submit")]
mod submit;

pub use api::{Caller, Failure, Returned};

use self::os::{cache, child, process};

/// Runs the `grader` program on this process's arguments. The program starts its own executable
/// again for each test, so this call must be all that `main` does.
pub fn main() -> std::process::ExitCode {
    serve_if_child();
    cli::main()
}

/// Any other program that runs submissions must call this first in its `main`. The library starts
/// that program's executable again for each child process, and in a child this call never returns.
pub fn serve_if_child() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == child::ARGUMENT) {
        child::main();
    }
    #[cfg(not(only_calls))]
    if let Ok(recording) = std::env::var(child::wrapper::VARIABLE) {
        child::wrapper::main(&recording);
    }
    process::prepare();
}

/// Returns the cache's folder, if there is one. `GRADER_CACHE` can set it. It may not exist yet.
pub fn cache_folder() -> Option<std::path::PathBuf> {
    cache::root()
}
