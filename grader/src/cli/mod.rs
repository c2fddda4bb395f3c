//! The command line.

#[cfg(feature = "staff")]
mod author;
mod doctor;
mod interim;
mod run;
#[cfg(feature = "staff")]
mod staff;
mod submit;
mod terminal;
mod watch;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::model::error::{Error, Result};
use crate::os::interrupt;
use crate::render;

/// Grades a Rust assignment: compiles a submission, runs its tests under limits,
/// and shows what went wrong.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = STATUSES)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Grade one submission (what `grader` does by default)
    #[command(after_help = STATUSES)]
    Run(run::Arguments),
    /// Hand in to the course's submit server
    #[command(after_help = submit::STATUSES)]
    Submit(submit::Arguments),
    /// Check the toolchain and the sandbox on this machine
    Doctor(doctor::Arguments),
    #[cfg(feature = "staff")]
    #[command(flatten)]
    Staff(staff::Command),
    #[cfg(feature = "staff")]
    #[command(flatten)]
    Author(author::Command),
}

const STATUSES: &str = "\
Exit status:
  0  the score was reached
  1  graded, and short of the score
  2  the call, the assignment or the submission can't be used
  3  a fault of the grader or the machine; never a score";

#[derive(Clone, Copy)]
enum Status {
    Done = 0,
    Short = 1,
    Unusable = 2,
    Fault = 3,
    /// As shells report Ctrl-C.
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let arguments = CommandLine::parse();
    // Left alone, a bug of ours would exit with 101, which a script might take for a failing grade.
    let outcome = std::panic::catch_unwind(|| execute(arguments)).unwrap_or_else(|_| {
        Err(Error::Machine("the grader has a bug; please report the message above".into()))
    });
    ExitCode::from(outcome.unwrap_or_else(|error| complain(&error)) as u8)
}

fn execute(arguments: CommandLine) -> Result<Status> {
    let command = arguments.command.unwrap_or(Command::Run(arguments.run));
    // A prompt has nothing to clear away, and should end at Ctrl-C.
    if !matches!(command, Command::Submit(_)) {
        interrupt::listen()?;
    }
    match command {
        Command::Submit(arguments) => Ok(submit::submit(&arguments)),
        Command::Run(arguments) if arguments.watch => watch::watch(&arguments),
        Command::Run(arguments) => run::once(&arguments),
        Command::Doctor(arguments) => doctor::examine(&arguments),
        #[cfg(feature = "staff")]
        Command::Staff(command) => staff::execute(&command),
        #[cfg(feature = "staff")]
        Command::Author(command) => author::execute(&command),
    }
}

fn complain(error: &Error) -> Status {
    terminal::say(&format!("{}\n", render::error(error, terminal::colour_for(&io::stderr()))));
    match error {
        Error::Unusable(_) | Error::Mistake(_) => Status::Unusable,
        Error::Machine(_) => Status::Fault,
        Error::Interrupted => Status::Interrupted,
    }
}
