//! Tests `--solver` with model-written solvers.

use crate::{Outcome, TestDir, replay};

const BOARD: &str = "1 2 3 4 5 6 0 7 8";

fn ask(dir: &TestDir, body: &str) -> Outcome {
    let source = format!("pub fn solve(board: &[i32]) -> Option<Vec<i32>> {{\n{body}\n}}\n");
    dir.run(&["solve", "--solver", &dir.write("mine.rs", source), BOARD], "")
}

#[test]
fn the_model_answer_solves_and_the_template_says_what_is_left_to_do() {
    let (dir, hard) = (TestDir::new(), "0 12 9 13 15 11 10 14 3 7 2 5 4 8 6 1");
    let boards = format!("{hard}\n2 1 3 0\n1 2 3 0");
    let output = dir.run(&["solve", "--solver", "reference/src/fifteen.rs"], boards).solved();
    let (first, rest) = output.split_once('\n').unwrap();
    replay(hard, first, false);
    assert_eq!(rest, "unsolvable\n0\n");
    let template = ["solve", "--solver", "student-template/src/fifteen.rs", BOARD];
    assert_eq!(dir.run(&template, "").ended(1, "solve: not implemented"), "failed\n");
}

#[test]
fn each_way_of_failing_is_named() {
    let dir = TestDir::new();
    assert_eq!(ask(&dir, "println!(\"9 9\"); Some(vec![7, 8])").solved(), "2 7 8\n");
    for (body, reason) in [
        ("Some(vec![7, 1, 8])", "Move 2 of 3 is illegal. Tile 1 is not next to the gap."),
        ("Some(vec![-7])", "This board has no tile -7."),
        ("Some(vec![7])", "the board is not solved"),
        ("None", "but this board can be solved"),
        ("Some(vec![board[9]])", "index out of bounds"),
        ("Some(7)", "mismatched types"),
        ("std::process::exit(0)", "To give up, return `None`"),
        ("Some(vec![7; 1 << 29])", "out of memory"),
    ] {
        assert_eq!(ask(&dir, body).ended(1, reason), "failed\n", "{body}");
    }
}

#[test]
fn a_file_that_isnt_there_is_refused_before_any_window() {
    TestDir::new().run(&["--solver", "nowhere.rs"], "").ended(2, "nowhere.rs");
}
