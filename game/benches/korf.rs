//! Times `game solve` on Korf's 100 boards, on one core. `docs/performance.md` has the method.

use std::env;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use indicatif::HumanCount;

const ROUNDS: usize = 5;
/// The searches without pattern databases are slow, so they get only this many boards.
const EASY_BOARDS: usize = 25;

#[derive(Clone, Copy)]
struct Board {
    tiles: &'static str,
    fewest_moves: usize,
}

struct Run {
    /// This is the time of the whole process, which includes reading or building the tables.
    seconds: f64,
    moves: usize,
    visited_by_board: Vec<u64>,
}

fn korf() -> Vec<Board> {
    let board = |line: &'static str| {
        let columns: Vec<&str> = line.split('\t').collect();
        Board { tiles: columns[1], fewest_moves: columns[2].parse().unwrap() }
    };
    include_str!("../data/korf100.tsv").lines().map(board).collect()
}

fn run(folder: &Path, boards: &[Board], options: &str) -> Run {
    let input = folder.join("boards");
    fs::write(&input, Vec::from_iter(boards.iter().map(|board| board.tiles)).join("\n")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_game"));
    command.args(["solve", "--goal", "first", "-j", "1", "--stats"]).args(options.split(' '));
    command.env("GRADER_CACHE", folder).stdin(File::open(input).unwrap());
    let start = Instant::now();
    let output = command.output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "{output:?}");
    let column = |text: &[u8], number: usize| -> Vec<u64> {
        let word = |line: &str| line.split(' ').nth(number).unwrap().parse().unwrap();
        String::from_utf8_lossy(text).lines().map(word).collect()
    };
    let moves = column(&output.stdout, 0).iter().sum::<u64>() as usize;
    if options.contains("optimal") {
        assert_eq!(moves, boards.iter().map(|board| board.fewest_moves).sum());
    }
    Run { seconds, moves, visited_by_board: column(&output.stderr, 2) }
}

fn median(run: impl Fn() -> Run) -> Run {
    let mut runs: Vec<Run> = (0..ROUNDS).map(|_| run()).collect();
    runs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    runs.swap_remove(ROUNDS / 2)
}

fn row(search: &str, run: &Run, remark: &str) {
    let (boards, visited) =
        (run.visited_by_board.len(), HumanCount(run.visited_by_board.iter().sum()));
    println!("| {search} | {boards} | {visited} | {:.3} s | {remark} |", run.seconds);
}

fn main() {
    // `cargo test --all-targets` runs this program too, but without `--bench`.
    if env::args().all(|argument| argument != "--bench") {
        return;
    }
    let (temporary, all) = (tempfile::tempdir().unwrap(), korf());
    let (folder, tables) = (temporary.path(), temporary.path().join("game"));
    println!("| Search | Boards | Visited | Time | |\n|---|--:|--:|--:|---|");
    for size in ["large", "small"] {
        let options = format!("--method optimal --tables {size}");
        let one_move = Board { tiles: "1 0 2 3 4 5 6 7 8 9 10 11 12 13 14 15", fewest_moves: 1 };
        let building = median(|| {
            let _ = fs::remove_dir_all(&tables);
            run(folder, &[one_move], &options)
        });
        let file = fs::read_dir(&tables).unwrap().next().unwrap().unwrap();
        let megabytes = file.metadata().unwrap().len() as f64 / 1e6;
        let remark = format!("{megabytes:.0} MB, built in {:.1} s", building.seconds);
        let solving = median(|| run(folder, &all, &options));
        row(&format!("Pattern databases, {size}"), &solving, &remark);
    }
    let fast = median(|| run(folder, &all, "--method fast"));
    let fewest: usize = all.iter().map(|board| board.fewest_moves).sum();
    let ratio = fast.moves as f64 / fewest as f64;
    row("`fast`", &fast, &format!("{ratio:.2} times the fewest moves"));

    let visited = run(folder, &all, "--method optimal").visited_by_board;
    let mut by_effort: Vec<usize> = (0..all.len()).collect();
    by_effort.sort_by_key(|&board| visited[board]);
    let easiest: Vec<Board> = by_effort[..EASY_BOARDS].iter().map(|&board| all[board]).collect();
    let scored = |score: &str| {
        median(|| run(folder, &easiest, &format!("--method optimal --score {score}")))
    };
    let manhattan = scored("manhattan");
    row("Manhattan", &manhattan, "");
    for (name, score) in
        [("Linear conflict", "linear-conflict"), ("Pattern databases, small", "patterns")]
    {
        let run = scored(score);
        let speedup = manhattan.seconds / run.seconds;
        row(name, &run, &format!("{speedup:.1} times as fast as Manhattan"));
    }
}
