//! Parses the command line, runs the chosen command, and turns its result into an exit status.

#[cfg(feature = "staff")]
mod author;
mod doctor;
mod interim;
mod live;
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
use crate::os::{interrupt, progress};
use crate::render;

/// Grades a Rust assignment: compiles a submission, runs its tests under limits,
/// and shows what went wrong.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = STATUSES)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::RunArguments,
}

#[derive(Subcommand)]
enum Command {
    /// Grade one submission (what `grader` does by default)
    #[command(after_help = STATUSES)]
    Run(run::RunArguments),
    /// Hand in to the course's submit server
    #[command(after_help = submit::STATUSES)]
    Submit(submit::SubmitArguments),
    /// Check the toolchain and the sandbox on this machine
    Doctor(doctor::DoctorArguments),
    #[cfg(feature = "staff")]
    #[command(flatten)]
    Staff(staff::StaffCommand),
    #[cfg(feature = "staff")]
    #[command(flatten)]
    Author(author::AuthorCommand),
}

const STATUSES: &str = "\
Exit status:
  0  the score was reached
  1  graded, and short of the score
  2  the call, the assignment or the submission can't be used
  3  a fault of the grader or the machine; never a score";

#[derive(Clone, Copy)]
enum ExitStatus {
    Done = 0,
    /// The command ran, but the score is too low or a check found problems.
    ChecksFailed = 1,
    Unusable = 2,
    MachineError = 3,
    /// Shells report Ctrl-C with this status.
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let arguments = CommandLine::parse();
    // An uncaught panic would exit with 101, which a script might take for a failing grade.
    let result = std::panic::catch_unwind(|| execute(arguments)).unwrap_or_else(|_| {
        Err(Error::Machine("the grader has a bug; please report the message above".into()))
    });
    ExitCode::from(result.unwrap_or_else(|error| report_error(&error)) as u8)
}

fn execute(arguments: CommandLine) -> Result<ExitStatus> {
    let command = arguments.command.unwrap_or(Command::Run(arguments.run));
    // `submit` has nothing to clean up, and Ctrl-C should end its prompts at once.
    if !matches!(command, Command::Submit(_)) {
        interrupt::listen()?;
    }
    progress::listen(|line| terminal::eprint(&render::escape(&format!("{line}\n"))));
    match command {
        Command::Submit(arguments) => Ok(submit::submit(&arguments)),
        Command::Run(arguments) if arguments.watch => watch::watch(&arguments),
        Command::Run(arguments) => run::once(&arguments),
        Command::Doctor(arguments) => doctor::check_machine(&arguments),
        #[cfg(feature = "staff")]
        Command::Staff(command) => staff::execute(&command),
        #[cfg(feature = "staff")]
        Command::Author(command) => author::execute(&command),
    }
}

fn report_error(error: &Error) -> ExitStatus {
    terminal::eprint(&format!("{}\n", render::error(error, terminal::colour_for(&io::stderr()))));
    match error {
        Error::Unusable(_) | Error::Mistake(_) => ExitStatus::Unusable,
        Error::Machine(_) => ExitStatus::MachineError,
        Error::Interrupted => ExitStatus::Interrupted,
    }
}
