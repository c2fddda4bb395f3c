//! Times the cases of a program against starting that program by hand.

use std::fs::File;
use std::process::Command;

use crate::puzzle::Puzzle;
use crate::timing::{Contender, medians, time};
use crate::{ROUNDS, row};

const CASES: usize = 1000;
const ECHO: &str =
    "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap(); }";

/// Returns a contender that grades one test, with a case for each of `inputs`.
fn grading<'a>(bench: &'a Puzzle, name: &'a str, inputs: &[&str]) -> Contender<'a> {
    bench.write(
        &format!("{name}/assignment.toml"),
        "file = 'echo.rs'\nlimits = { cpu_time = '60s', output = '128MiB' }",
    );
    bench.write(
        &format!("{name}/public/a.toml"),
        "test = [{ name = 'all', points = 1, program = 'echo', cases_from = '*.in' }]",
    );
    for (number, input) in inputs.iter().enumerate() {
        ["in", "out"].iter().for_each(|ending| {
            drop(bench.write(&format!("{name}/public/{number}.{ending}"), input))
        });
    }
    Box::new(move || {
        time(
            bench
                .grader()
                .arg(bench.path("echo.rs"))
                .args(["--sandbox", "required", "-a"])
                .arg(bench.path(name)),
            0,
        )
    })
}

pub fn measure(bench: &Puzzle) {
    let (source, input) = (bench.write("echo.rs", ECHO), bench.write("input", "a b\n"));
    time(bench.command("rustc").arg("-O").arg(source).arg("--out-dir").arg(bench.path("")), 0);
    let once = |_| time(Command::new(bench.path("echo")).stdin(File::open(&input).unwrap()), 0);
    let by_hand = Box::new(|| (0..CASES).map(once).sum());
    let many = grading(bench, "many", &["a b\n"; CASES + 1]);
    let [one, many, by_hand] = medians(ROUNDS, [grading(bench, "one", &["a b\n"]), many, by_hand]);
    // The grading of one case has the time that doesn't depend on their number, such as compiling.
    let more = format!("{:.1} ms more for each", 1e3 * (many - one - by_hand) / CASES as f64);
    row("1,000 cases of a program, against starting it by hand", many - one, Some(by_hand), &more);

    let lines = |megabytes: usize| format!("{}\n", "x".repeat(99)).repeat(10_000 * megabytes);
    let (small, large) = (lines(25), lines(100));
    let sizes = [("one", "a b\n"), ("small", &small), ("large", &large)];
    let [one, small, large] = medians(7, sizes.map(|(name, input)| grading(bench, name, &[input])));
    let ratio = format!("{:.1} times the time", (large - one) / (small - one));
    row(
        "A case with 100 MB of input and of output, against 25 MB",
        large - one,
        Some(small - one),
        &ratio,
    );
}
