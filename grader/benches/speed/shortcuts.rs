//! Measures what each shortcut gains, by switching it off.

use crate::puzzle::Puzzle;
use crate::timing::{Contender, medians, time};
use crate::{ROUNDS, class, grading, row};

/// The values of `GRADER_WITHOUT`. The first switches nothing off.
const WITHOUT: [&str; 6] =
    ["", "generics", "incremental", "fork-server", "batches", "batches,fork-server"];
const CLASS_SIZE: usize = 100;
const CLASS_ROUNDS: usize = 3;

pub fn measure(puzzle: &Puzzle) {
    let assignment = &puzzle.assignment("shortcuts", &puzzle.single_cases(200));
    // Each contender has a folder of its own, and so its own incremental state.
    let edit = |without: &'static str| {
        grading(puzzle, assignment, without, move || {
            let mut grader = puzzle.grader();
            grader.env("GRADER_WITHOUT", without);
            grader
        })
    };
    rows("Edit to verdict", medians(ROUNDS, WITHOUT.map(edit)));

    let class = |without: &'static str| -> Contender {
        Box::new(move || {
            // The files are new in each round, so no stored build fits them.
            let name = format!("class-{without}");
            class::write(puzzle, &name, CLASS_SIZE);
            time(class::grader(puzzle, &name).env("GRADER_WITHOUT", without), 0)
        })
    };
    rows("A class of 100", medians(CLASS_ROUNDS, WITHOUT.map(class)));
}

fn rows(measure: &str, seconds: [f64; WITHOUT.len()]) {
    for (without, slower) in WITHOUT.iter().zip(seconds).skip(1) {
        let result = format!("{:.2} times the time", slower / seconds[0]);
        row(&format!("{measure}, without `{without}`"), slower, Some(seconds[0]), &result);
    }
}
