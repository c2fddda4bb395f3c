//! Tests the optimal method on 4×4 boards, and the cache of its tables.

use std::fs;
use std::process::Stdio;

use crate::{Outcome, TestDir, replay};

const KORF: &str = include_str!("../../data/korf100.tsv");
const OPTIMAL: [&str; 5] = ["solve", "--method", "optimal", "--goal", "first"];

fn column(number: usize) -> impl Iterator<Item = &'static str> {
    KORF.lines().map(move |line| line.split('\t').nth(number).unwrap())
}

fn solve(dir: &TestDir, boards: usize, more: &[&str]) -> Outcome {
    dir.run(&[&OPTIMAL, more].concat(), Vec::from_iter(column(1).take(boards)).join("\n"))
}

#[track_caller]
fn assert_published_lengths(output: &str, boards: usize) {
    let found = column(1).zip(output.lines()).map(|(board, line)| replay(board, line, true));
    let published = column(2).take(boards).map(|length| length.parse::<usize>().unwrap());
    assert_eq!(Vec::from_iter(found), Vec::from_iter(published));
}

#[test]
fn korfs_boards_get_their_published_lengths() {
    assert_published_lengths(&solve(&TestDir::new(), 100, &[]).solved(), 100);
}

#[test]
#[ignore = "builds the large tables"]
fn so_they_do_with_the_large_tables() {
    assert_published_lengths(&solve(&TestDir::new(), 100, &["--tables", "large"]).solved(), 100);
}

#[test]
fn tables_are_built_once_and_again_if_damaged() {
    let dir = TestDir::new();
    // Two games that start together both build the tables, and must leave one whole file.
    let both = [(); 2].map(|()| {
        let mut command = dir.command(&OPTIMAL);
        command.arg(column(1).next().unwrap()).stdout(Stdio::piped()).spawn().unwrap()
    });
    for game in both {
        let output = game.wait_with_output().unwrap();
        assert_published_lengths(&String::from_utf8(output.stdout).unwrap(), 1);
    }
    let files = fs::read_dir(dir.path("cache/game")).unwrap().map(|it| it.unwrap().path());
    let [file] = <[_; 1]>::try_from(Vec::from_iter(files)).unwrap();
    let (whole, written) =
        (fs::read(&file).unwrap(), || file.metadata().unwrap().modified().unwrap());

    let before = written();
    assert_published_lengths(&solve(&dir, 3, &[]).solved(), 3);
    assert_eq!(written(), before);

    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 4;
    for damaged in [&flipped, &whole[..whole.len() - 1], &vec![0; whole.len()]] {
        fs::write(&file, damaged).unwrap();
        assert_published_lengths(&solve(&dir, 3, &[]).solved(), 3);
        assert!(fs::read(&file).unwrap() == whole);
    }
}

#[test]
fn a_cache_that_cant_be_written_costs_only_a_note() {
    let dir = TestDir::new();
    dir.write("cache", "a file, where a folder should be");
    assert_published_lengths(&solve(&dir, 3, &[]).ended(0, "will be built again next time"), 3);
}
