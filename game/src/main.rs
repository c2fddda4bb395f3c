//! The 15-puzzle game. `docs/architecture.md` explains the design.
//!
//! ```text
//! view -> controller -> solver -> model
//! ```

mod cli;
mod controller;
mod model;
mod picture;
mod solver;
mod view;
mod words;

fn main() -> std::process::ExitCode {
    grader::serve_if_child();
    cli::main()
}
