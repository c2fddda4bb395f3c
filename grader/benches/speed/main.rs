//! Times the grader and its peers, `cargo test` and nextest, on the same source and the same cases.
//! `docs/performance.md` describes the method. The arguments name the measures to take.

mod class;
mod first_use;
mod package;
mod peer;
mod program;
mod puzzle;
mod shortcuts;
mod timing;

use std::env;
use std::path::Path;
use std::process::Command;

use self::peer::Peer;
use self::puzzle::Puzzle;
use self::timing::{Contender, medians, time};

const ROUNDS: usize = 15;

struct Measure {
    name: &'static str,
    take: fn(&Puzzle),
}

const MEASURES: [Measure; 15] = [
    Measure { name: "edit", take: edit },
    Measure { name: "puzzle", take: whole_puzzle },
    Measure { name: "debug", take: debug_build },
    Measure { name: "class", take: class::grade_and_regrade },
    Measure { name: "endless", take: endless },
    Measure { name: "first-build", take: first_use::build },
    Measure { name: "first-grading", take: first_use::grading },
    Measure { name: "first-word", take: first_use::word_of_a_loop },
    Measure { name: "memory", take: class::memory },
    Measure { name: "shortcuts", take: shortcuts::measure },
    Measure { name: "package-edit", take: package::edit },
    Measure { name: "package-whole", take: package::whole },
    Measure { name: "package-class", take: package::class },
    Measure { name: "package-memory", take: package::memory },
    Measure { name: "program", take: program::measure },
];

fn main() {
    // `cargo test --all-targets` runs this too, and doesn't pass the flag.
    if env::args().all(|argument| argument != "--bench") {
        return;
    }
    let chosen: Vec<String> =
        env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = chosen.iter().find(|name| MEASURES.iter().all(|it| it.name != *name)) {
        panic!("`{unknown}` is none of {:?}", MEASURES.map(|it| it.name));
    }
    let puzzle = Puzzle::new();
    println!("| Measure | Grader | Peer | Result |\n|---|--:|--:|---|");
    for measure in
        MEASURES.iter().filter(|it| chosen.is_empty() || chosen.iter().any(|name| name == it.name))
    {
        (measure.take)(&puzzle);
    }
}

fn row(measure: &str, grader: f64, peer: Option<f64>, result: &str) {
    let peer = peer.map(|seconds| format!("{seconds:.3} s")).unwrap_or_default();
    println!("| {measure} | {grader:.3} s | {peer} | {result} |");
}

fn faster(measure: &str, grader: f64, peer: f64) {
    row(measure, grader, Some(peer), &format!("{:.1} times as fast", peer / grader));
}

/// Returns a contender that edits the submission, and then grades it with `command`.
fn grading<'a>(
    puzzle: &'a Puzzle,
    assignment: &'a Path,
    folder: &'a str,
    command: impl Fn() -> Command + 'a,
) -> Contender<'a> {
    Box::new(move || {
        let file = puzzle.write(&format!("work/{folder}/puzzle.rs"), &puzzle.edited());
        time(command().arg(file).arg("-a").arg(assignment).args(["--sandbox", "required"]), 0)
    })
}

fn edit(puzzle: &Puzzle) {
    let tests = puzzle.single_cases(200);
    let (assignment, peer) =
        (puzzle.assignment("single", &tests), Peer::new(puzzle, "single-peer", &tests));
    let [grader, test, nextest] = medians(
        ROUNDS,
        [
            grading(puzzle, &assignment, "edit", || puzzle.grader()),
            peer.contender(&["test", "--lib"]),
            peer.contender(&["nextest", "run", "--lib"]),
        ],
    );
    faster("Edit to verdict, 200 tests, against `cargo test`", grader, test);
    faster("The same, against `cargo nextest run`", grader, nextest);
}

fn whole_puzzle(puzzle: &Puzzle) {
    let peer = Peer::new(puzzle, "whole-peer", &puzzle.tests);
    let [grader, nextest] = medians(
        ROUNDS,
        [
            grading(puzzle, &puzzle.original, "edit", || puzzle.grader()),
            peer.contender(&["nextest", "run", "--lib"]),
        ],
    );
    faster("The whole `puzzle`, with its rules, against nextest", grader, nextest);
}

/// Times the debug build as students run it, in a handout, and as staff run it, in the repository.
fn debug_build(puzzle: &Puzzle) {
    let handout = puzzle.path("handout");
    time(puzzle.grader().args(["handout", "-a"]).arg(&puzzle.original).arg("-o").arg(&handout), 0);
    let places = [
        ("a handout", &*handout, handout.join("tests/puzzle")),
        ("this repository", puzzle::repository(), puzzle.original.clone()),
    ];
    for (place, folder, assignment) in places {
        let cargo_run = || {
            let mut command = puzzle.command("cargo");
            command.current_dir(folder).args(["run", "-p", "grader", "--"]);
            command
        };
        let [debug, release] = medians(
            ROUNDS,
            [
                grading(puzzle, &assignment, "edit", cargo_run),
                grading(puzzle, &assignment, "edit", || puzzle.grader()),
            ],
        );
        row(
            &format!("`cargo run -p grader` in {place}, against the release binary"),
            debug,
            Some(release),
            &format!("{:.2} s more", debug - release),
        );
    }
}

fn endless(puzzle: &Puzzle) {
    // The loop does some work, so that an optimiser can't treat it as a special case.
    let template = puzzle::read(&puzzle::repository().join("student-template/src/puzzle.rs"));
    let source = template
        .replace("todo!()", "let mut n = 1_u64; loop { n = n.wrapping_mul(3); assert!(n != 0) }");
    let file = puzzle.write("endless/puzzle.rs", &source);
    let report = puzzle.path("endless/report.json");
    let mut command = puzzle.grader();
    command
        .arg(file)
        .arg("-a")
        .arg(&puzzle.original)
        .args(["--sandbox", "required", "--format", "json", "-o"])
        .arg(&report);
    let seconds = time(&mut command, 1);
    let count = |verdict: &str| {
        puzzle::read(&report).matches(&format!("\"verdict\": \"{verdict}\"")).count()
    };
    assert!(count("timed_out") > 0 && count("timed_out") + count("failed") == puzzle.tests.len());
    row("`puzzle`, with every function looping for ever", seconds, None, "");
}
