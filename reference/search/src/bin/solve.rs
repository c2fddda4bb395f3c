//! Prints the fewest moves for each board that it reads. Try it with
//! `echo 1 2 3 4 0 6 7 5 8 | cargo run -q --bin solve`.

use std::process::ExitCode;
use std::{env, fs, io};

use search::astar::shortest_path;
use search::Board;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), String> {
    let text = match env::args().nth(1) {
        Some(name) => fs::read_to_string(&name).map_err(|why| format!("{name}: {why}"))?,
        None => io::read_to_string(io::stdin()).map_err(|why| why.to_string())?,
    };
    for (number, line) in (1..).zip(text.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let refuse = |why| format!("line {number}: {why:?}");
        let board: Board<3> = line.parse().map_err(refuse)?;
        match shortest_path(board, Board::manhattan) {
            Some(path) => println!("{}", path.len() - 1),
            None => println!("unsolvable"),
        }
    }
    Ok(())
}
