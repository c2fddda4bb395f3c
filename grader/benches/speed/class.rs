//! Times the grading of whole classes on the puzzle's public tests. Every submission is right, and
//! no two are the same.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::puzzle::{Puzzle, read};
use crate::row;
use crate::timing::{median, time};

const ROUNDS: usize = 3;

pub fn write(puzzle: &Puzzle, name: &str, size: usize) -> Vec<PathBuf> {
    (0..size)
        .map(|student| puzzle.write(&format!("{name}/in/s{student}/puzzle.rs"), &puzzle.edited()))
        .collect()
}

pub fn grader(puzzle: &Puzzle, name: &str) -> Command {
    let assignment = puzzle.path("kit/tests/assignments/puzzle");
    let _ = fs::remove_dir_all(assignment.join("secret"));
    let mut command = puzzle.grader();
    command.current_dir(puzzle.path(name)).args(["class", "in", "-o", "out", "-a"]).arg(assignment);
    command
}

fn assert_full_marks(puzzle: &Puzzle, name: &str, size: usize) {
    assert_eq!(
        read(&puzzle.path(name).join("out/grades.csv")).matches(",graded,40,40,").count(),
        size
    );
}

pub fn grade_and_regrade(puzzle: &Puzzle) {
    const SIZE: usize = 300;
    let (mut bare, mut plain, mut first, mut again) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let manifest = puzzle.path("kit/tests/assignments/puzzle/assignment.toml");
    let with_rules = read(&manifest);
    for round in 0..ROUNDS {
        let name = format!("class{round}");
        bare.push(compile_all(puzzle, &write(puzzle, &name, SIZE)));
        fs::write(&manifest, &with_rules[..with_rules.find("[rules]").unwrap()]).unwrap();
        plain.push(time(&mut grader(puzzle, &name), 0));
        assert_full_marks(puzzle, &name, SIZE);
        fs::remove_dir_all(puzzle.path(&name).join("out")).unwrap();
        fs::write(&manifest, &with_rules).unwrap();
        first.push(time(&mut grader(puzzle, &name), 0));
        assert_full_marks(puzzle, &name, SIZE);

        let tests = puzzle.path("kit/tests/assignments/puzzle/public/recursion1.toml");
        let case = format!("cases = [\n{{ call = 'get_val([{round}], 0)', expect = '{round}' }},");
        fs::write(&tests, read(&tests).replacen("cases = [", &case, 1)).unwrap();
        again.push(time(&mut grader(puzzle, &name), 0));
        assert_full_marks(puzzle, &name, SIZE);
    }
    let [bare, plain, first, again] = [bare, plain, first, again].map(median);
    for (measure, seconds) in [
        ("300 submissions, against their bare compiles", plain),
        ("The same, with the puzzle's rules", first),
    ] {
        row(measure, seconds, Some(bare), &format!("{:.2} times the time", seconds / bare));
    }
    row(
        "Regrade after a test changes, against the first run",
        again,
        Some(first),
        &format!("1/{:.0} of the time", first / again),
    );
}

/// Times compiling `files` on every core. It runs the compiler itself, and not rustup's proxy.
fn compile_all(puzzle: &Puzzle, files: &[PathBuf]) -> f64 {
    let sysroot = puzzle.command("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let rustc = PathBuf::from(String::from_utf8(sysroot).unwrap().trim()).join("bin/rustc");
    let (cores, out) =
        (thread::available_parallelism().map_or(1, NonZeroUsize::get), puzzle.path("bare"));
    let start = Instant::now();
    thread::scope(|scope| {
        for (core, share) in files.chunks(files.len().div_ceil(cores)).enumerate() {
            let (rustc, out) = (&rustc, out.join(core.to_string()));
            scope.spawn(move || {
                for file in share {
                    time(
                        Command::new(rustc)
                            .arg(file)
                            .args(["--edition=2024", "--crate-type=cdylib", "--out-dir"])
                            .arg(&out),
                        0,
                    );
                }
            });
        }
    });
    start.elapsed().as_secs_f64()
}

pub fn memory(puzzle: &Puzzle) {
    const SIZE: usize = 3000;
    write(puzzle, "large", SIZE);
    let peak = peak_mib(grader(puzzle, "large"));
    assert_full_marks(puzzle, "large", SIZE);
    println!("| The grader's own peak memory, 3,000 submissions | {peak:.0} MiB | | |");
}

pub fn peak_mib(mut command: Command) -> f64 {
    assert_eq!(env::consts::OS, "linux", "only Linux tells a process's own peak");
    let mut kib = 0.0;
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    // This polls `/proc`, because the peak that `wait` reports would be the compiler's.
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok()
        });
        kib = peak.unwrap_or(kib);
        thread::sleep(Duration::from_millis(2));
    }
    kib / 1024.0
}
