//! Prints the fewest moves for each board that it reads. Try it with
//! `echo 1 2 3 4 0 6 7 5 8 | cargo run -q --bin solve`.

// This quiets the warnings about unfinished code. Remove it when you are done.
#![allow(unused)]

use std::process::ExitCode;
use std::{env, fs, io};

use search::astar::shortest_path;
use search::Board;

fn main() -> ExitCode {
    todo!()
}
