//! An autograder for Rust courses.
//!
//! The modules form layers, and each uses only those below it. `docs/architecture.md` has a diagram
//! of them and a glossary.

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
mod submit;

pub use api::{Caller, Failure, Returned};

use self::os::{cache, child, process};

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
