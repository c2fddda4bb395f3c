//! The submit server. `docs/architecture.md` explains the design.
//!
//! ```text
//! web -> intake -> store <- graders
//! ```

mod app;
mod authenticator;
mod cli;
mod course;
mod error;
mod export;
mod graders;
mod intake;
mod passwords;
mod standings;
mod store;
mod sync;
mod text;
mod versions;
mod web;

fn main() -> std::process::ExitCode {
    grader::serve_if_child();
    cli::main()
}
