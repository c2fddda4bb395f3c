//! Implements `game solve`, which solves boards on several threads and prints them in input order.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use grader::Failure;
use indicatif::{ProgressBar, ProgressStyle};

use super::{SolverOptions, cores};
use crate::model::{Board, Goal, Tile};
use crate::solver::{
    Method, Monitor, Progress, Scoring, Solver, StopReason, StudentSolver, TableCache, Verdict,
};

pub const EPILOGUE: &str = "\
Each board gets a line: the number of moves and then the tiles to slide, or `unsolvable`,
or `gave up` (dfs), or `failed` (--solver).

Exit status:
  0  every board was solved, or is unsolvable
  1  a search gave up, or the student's solver failed
  2  the call or a board can't be used
  3  a fault of the game or the machine";

/// The longest input line that is accepted. It is far longer than a 6×6 board needs.
const MAX_LINE_BYTES: u64 = 4096;
const MAX_JOBS: usize = 256;

#[derive(clap::Args)]
pub struct Arguments {
    /// The tiles row by row, with 0 for the gap [default: a board a line from standard input]
    #[arg(allow_negative_numbers = true)]
    board: Vec<String>,
    /// How to search
    #[arg(long, value_enum, default_value = "fast", conflicts_with = "solver")]
    method: Method,
    /// The scoring function of --method optimal [default: patterns]
    #[arg(long, value_enum, conflicts_with = "solver")]
    score: Option<Scoring>,
    /// Where the solved board has its gap
    #[arg(long, value_enum, default_value = "last", conflicts_with = "solver")]
    goal: Goal,
    /// How many boards to solve at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write the boards visited and the time of each search to standard error
    #[arg(long, conflicts_with = "solver")]
    stats: bool,
    #[command(flatten)]
    solvers: SolverOptions,
}

/// The text of one board, with its line number if it came from standard input.
struct BoardInput {
    text: io::Result<String>,
    line: Option<usize>,
}

struct BoardOutput {
    line: String,
    note: Option<String>,
    is_success: bool,
}

struct Context {
    solver: Solver,
    student: Option<StudentSolver>,
    goal: Goal,
    stats: bool,
    tables: TableCache,
    progress: Progress,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Failure> {
    if arguments.score.is_some() && arguments.method != Method::Optimal {
        return Err(Failure::Unusable("--score goes with --method optimal".into()));
    }
    let jobs = arguments.jobs.unwrap_or_else(cores);
    let context = Arc::new(Context {
        solver: Solver::new(arguments.method, arguments.score.unwrap_or(Scoring::Patterns)),
        student: arguments.solvers.student()?,
        goal: arguments.goal,
        stats: arguments.stats,
        tables: arguments.solvers.table_cache(jobs.min(cores())),
        progress: Progress::default(),
    });
    let inputs = Arc::new(Mutex::new(inputs(&arguments.board).enumerate()));
    let (sender, outputs) = mpsc::channel();
    // The threads are not scoped, so that an error can end the program while one waits for input.
    for _ in 0..jobs.get().min(MAX_JOBS) {
        let (context, inputs, sender) = (Arc::clone(&context), Arc::clone(&inputs), sender.clone());
        let next = move || inputs.lock().unwrap_or_else(PoisonError::into_inner).next();
        thread::spawn(move || {
            std::iter::from_fn(next).try_for_each(|(index, input)| {
                let bug = "the game has a bug; please report the message above";
                let output = panic::catch_unwind(AssertUnwindSafe(|| context.solve(input)))
                    .unwrap_or_else(|_| Err(Failure::Machine(bug.into())));
                sender.send((index, output)).ok()
            })
        });
    }
    drop(sender);
    print_in_order(&outputs, &context.progress)
}

fn inputs(words: &[String]) -> Box<dyn Iterator<Item = BoardInput> + Send> {
    if !words.is_empty() {
        return Box::new([BoardInput { text: Ok(words.join(" ")), line: None }].into_iter());
    }
    if io::stdin().is_terminal() {
        eprintln!("Type a board on each line, such as: 1 2 3 4 5 6 0 7 8");
    }
    // PowerShell writes UTF-16, with a byte-order mark.
    let decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin());
    let mut input = BufReader::new(decoder);
    let read = move || {
        let mut line = Vec::new();
        match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => None,
            Ok(bytes) if bytes as u64 == MAX_LINE_BYTES => {
                Some(Err(io::Error::other("it is far too long for a board")))
            }
            Ok(_) => Some(Ok(String::from_utf8_lossy(&line).into_owned())),
            Err(cause) => Some(Err(cause)),
        }
    };
    let lines = std::iter::from_fn(read).fuse().zip(1..);
    let not_blank = lines.filter(|(text, _)| !text.as_ref().is_ok_and(|it| it.trim().is_empty()));
    Box::new(not_blank.map(|(text, line)| BoardInput { text, line: Some(line) }))
}

impl Context {
    fn solve(&self, BoardInput { text, line }: BoardInput) -> Result<BoardOutput, Failure> {
        let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
        let unusable = |why: &dyn std::fmt::Display| Failure::Unusable(format!("{place}{why}"));
        let board: Board =
            text.map_err(|why| unusable(&why))?.parse().map_err(|why| unusable(&why))?;
        let failure = |line: &str, why: String| BoardOutput {
            line: line.into(),
            note: Some(format!("{place}{why}")),
            is_success: false,
        };
        let success = |line: String| BoardOutput { line, note: None, is_success: true };
        if let Some(student) = &self.student {
            let attempt = student.solve(&board)?;
            return Ok(match attempt.verdict {
                Verdict::Solves => success(moves(attempt.moves.into_iter())),
                Verdict::RightlyRefuses(_) => success("unsolvable".into()),
                wrong => failure("failed", wrong.to_string()),
            });
        }
        let mut monitor = Monitor::new(&self.progress);
        let output = match self.solver.solve(self.goal.to_last(board), &self.tables, &mut monitor) {
            Ok(tiles) => {
                success(moves(tiles.into_iter().map(|tile| self.goal.renumber(tile, board.side()))))
            }
            Err(StopReason::Unsolvable(_)) => success("unsolvable".into()),
            Err(stop @ StopReason::TooLarge(_)) => return Err(unusable(&stop)),
            Err(stop) => return Ok(failure("gave up", stop.to_string())),
        };
        let (visited, seconds) = (monitor.visited(), monitor.time().as_secs_f64());
        let stats = || format!("{place}{visited} boards visited in {seconds:.6} s");
        Ok(BoardOutput { note: self.stats.then(stats), ..output })
    }
}

fn moves(tiles: impl ExactSizeIterator<Item = Tile>) -> String {
    let count = tiles.len().to_string();
    tiles.fold(count, |line, tile| format!("{line} {tile}"))
}

fn print_in_order(
    outputs: &Receiver<(usize, Result<BoardOutput, Failure>)>,
    progress: &Progress,
) -> Result<ExitCode, Failure> {
    let (mut unprinted, mut printed, mut status) = (BTreeMap::new(), 0, ExitCode::SUCCESS);
    let mut bar: Option<ProgressBar> = None;
    loop {
        match outputs.recv_timeout(Duration::from_millis(40)) {
            Ok((index, output)) => drop(unprinted.insert(index, output)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(status),
        }
        match progress.table_progress().filter(|_| !unprinted.contains_key(&printed)) {
            Some(fraction) => {
                bar.get_or_insert_with(table_bar).set_position((fraction * 100.0) as u64)
            }
            None => bar.take().iter().for_each(ProgressBar::finish_and_clear),
        }
        while let Some(output) = unprinted.remove(&printed) {
            let BoardOutput { line, note, is_success } = output?;
            match writeln!(io::stdout(), "{line}") {
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(status),
                written => written.map_err(|cause| {
                    Failure::Machine(format!("can't write the solutions: {cause}"))
                })?,
            }
            note.iter().for_each(|note| eprintln!("{note}"));
            status = if is_success { status } else { ExitCode::FAILURE };
            printed += 1;
        }
    }
}

/// Makes the progress bar for building pattern databases. It is drawn only on a terminal.
fn table_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("Building pattern databases, once  {bar:30} {percent:>3}%");
    ProgressBar::new(100).with_style(style.expect("the template is right"))
}
