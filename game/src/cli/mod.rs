//! Parses the command line, and opens the window or runs `game solve`.

mod solve;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use grader::Failure;

use crate::controller::Controller;
use crate::model::Board;
use crate::picture::Picture;
use crate::solver::{StudentSolver, TableCache, TableSize};
use crate::view;

/// The 15-puzzle: play it, watch it solved, watch your own solver.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    /// The board to start with: the tiles row by row, with 0 for the gap [default: a scramble]
    #[arg(long, value_name = "TILES")]
    board: Option<Board>,
    /// A PNG or JPEG for the tiles
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    solvers: SolverOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Solve boards without a window
    #[command(after_help = solve::EPILOGUE)]
    Solve(solve::Arguments),
}

/// The options that the window and `game solve` share.
#[derive(clap::Args)]
struct SolverOptions {
    /// Run the `solve` in a student's fifteen.rs, within the grader's limits
    #[arg(long, value_name = "FILE")]
    solver: Option<PathBuf>,
    /// The assignment whose rules and limits --solver keeps to
    #[arg(short, long, value_name = "NAME|DIR", default_value = "fifteen", requires = "solver")]
    assignment: PathBuf,
    /// The pattern databases for 4×4 boards
    #[arg(long, value_enum, value_name = "SIZE", default_value = "small")]
    tables: TableSize,
}

impl SolverOptions {
    fn table_cache(&self, threads: NonZeroUsize) -> TableCache {
        TableCache::new(self.tables, grader::cache_folder(), threads)
    }

    fn student(&self) -> Result<Option<StudentSolver>, Failure> {
        self.solver.as_ref().map(|file| StudentSolver::open(file, &self.assignment)).transpose()
    }
}

fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

pub fn main() -> ExitCode {
    let arguments = CommandLine::parse();
    let outcome = match &arguments.command {
        Some(Command::Solve(arguments)) => solve::run(arguments),
        None => open_window(&arguments).map(|()| ExitCode::SUCCESS),
    };
    StudentSolver::wait_for_runs();
    outcome.unwrap_or_else(|failure| {
        eprintln!("error: {failure}");
        ExitCode::from(failure.exit_status())
    })
}

fn open_window(arguments: &CommandLine) -> Result<(), Failure> {
    let (tables, student) = (arguments.solvers.table_cache(cores()), arguments.solvers.student()?);
    let picture =
        arguments.picture.as_deref().map(Picture::open).transpose().map_err(Failure::Unusable)?;
    let mut controller = Controller::new(tables, student, picture, fastrand::u64(..));
    if let Some(board) = arguments.board {
        controller.begin(board);
    }
    view::show(controller).map_err(|why| {
        Failure::Machine(format!(
            "can't open a window: {why}\n\
             `game solve` needs no display. Try `game solve \"1 2 3 4 5 6 0 7 8\"`."
        ))
    })
}
