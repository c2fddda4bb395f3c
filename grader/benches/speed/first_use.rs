//! Times what a student waits for first: the handout's build, the first grading, and the first word
//! of an endless loop.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::puzzle::{Puzzle, read, repository};
use crate::timing::{Contender, medians, time};
use crate::{grading as editing, row};

/// The commit of the first release.
const RELEASED: &str = "5881935";

pub fn build(bench: &Puzzle) {
    let (archive, source) = (bench.path("released.tar"), bench.path("released"));
    time(
        Command::new("git")
            .current_dir(repository())
            .args(["archive", RELEASED, "-o"])
            .arg(&archive),
        0,
    );
    tar::Archive::new(fs::File::open(archive).unwrap()).unpack(&source).unwrap();
    let mut released = bench.command("cargo");
    released.current_dir(source).args(["run", "-p", "grader", "--"]);
    let contenders = [(bench.grader(), "handout-now"), (released, "handout-released")].map(
        |(mut grader, name)| -> Contender {
            let folder = bench.path(name);
            time(grader.args(["handout", "-a"]).arg(&bench.original).arg("-o").arg(&folder), 0);
            Box::new(move || {
                let _ = fs::remove_dir_all(folder.join("target"));
                // The handout's own settings count, and none of the benchmark's.
                let mut cargo = Command::new(env!("CARGO"));
                time(
                    cargo
                        .current_dir(&folder)
                        .env_remove("CARGO_TARGET_DIR")
                        .args(["build", "-p", "grader"]),
                    0,
                )
            })
        },
    );
    let [now, released] = medians(3, contenders);
    let ratio = format!("{:.2} times the time", now / released);
    row("A handout's first build, against the first release's", now, Some(released), &ratio);
}

pub fn grading(bench: &Puzzle) {
    let without_cache = || {
        let (mut command, cache) = (bench.grader(), bench.path("empty-cache"));
        let _ = fs::remove_dir_all(&cache);
        command.env("GRADER_CACHE", cache);
        command
    };
    let [first, later] = medians(
        5,
        [
            editing(bench, &bench.original, "first", without_cache),
            editing(bench, &bench.original, "later", || bench.grader()),
        ],
    );
    row(
        "The first grading of `puzzle`, against a later one",
        first,
        Some(later),
        &format!("{:.1} s more", first - later),
    );
}

/// This needs `script` from util-linux, which gives the grader a terminal.
pub fn word_of_a_loop(bench: &Puzzle) {
    let until_named = || {
        let model = read(&repository().join("reference/src/puzzle.rs"));
        let file = bench.write("looping/puzzle.rs", &model.replace("[] => -1,", "[] => loop {},"));
        let grader = bench.grader().get_program().to_owned();
        let line = format!("{grader:?} {file:?} -a {:?} --public", bench.original);
        let mut command = bench.command("script");
        command.args(["--quiet", "--command", &line, "/dev/null"]).env("TERM", "xterm");
        let start = Instant::now();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut shown, mut buffer) = (String::new(), [0; 4096]);
        while !shown.contains("index") {
            let length = child.stdout.as_mut().unwrap().read(&mut buffer).unwrap();
            assert_ne!(length, 0, "{shown}");
            shown += &String::from_utf8_lossy(&buffer[..length]);
        }
        let seconds = start.elapsed().as_secs_f64();
        std::io::Write::write_all(child.stdin.as_mut().unwrap(), b"\x03").unwrap();
        child.wait_with_output().unwrap();
        seconds
    };
    let [seconds] = medians(5, [Box::new(until_named)]);
    row("An endless loop in `index`, until a terminal names it", seconds, None, "");
}
