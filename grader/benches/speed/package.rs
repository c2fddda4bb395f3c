//! Times the `search` package. Cargo gets the same package, with the same tests.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use crate::puzzle::{Puzzle, read, repository};
use crate::timing::{Contender, medians, time};
use crate::{ROUNDS, class, faster};

const FILES: [&str; 4] = ["astar.rs", "board.rs", "parallel.rs", "walk.rs"];
const PROGRAM: &str = "src/bin";
/// These right samples differ from the model answer, and from each other, in how they work.
const OTHER_SOLUTIONS: [&str; 3] = ["deepening", "other_orders", "shared_counter"];

struct Search<'a> {
    bench: &'a Puzzle,
    edits: Cell<usize>,
    /// The edits start from each of this many solutions in turn.
    solutions: usize,
    /// Whether the program and the checks are graded too.
    is_whole: bool,
}

impl<'a> Search<'a> {
    fn new(bench: &'a Puzzle) -> Self {
        Self { bench, edits: Cell::new(0), solutions: 1, is_whole: false }
    }

    fn copy(&self, from: &str, to: &str) {
        let from = repository().join(from);
        let walk = WalkDir::new(&from).into_iter().filter_entry(|it| it.file_name() != "target");
        for file in walk.flatten().filter(|entry| entry.file_type().is_file()) {
            let name = Path::new(to).join(file.path().strip_prefix(&from).unwrap());
            self.bench.write(name.to_str().unwrap(), &read(file.path()));
        }
    }

    /// Writes the solved package to `folder`.
    fn solved(&self, folder: &str, has_secret_tests: bool) {
        self.copy("student-template/search", folder);
        self.copy("reference/search", folder);
        if has_secret_tests {
            self.copy("tests/search/secret/tests", &format!("{folder}/tests"));
        }
        if !self.is_whole {
            fs::remove_dir_all(self.bench.path(folder).join(PROGRAM)).unwrap();
        }
    }

    /// Returns the assignment's folder. Cargo has nothing like its tests of a program or its checks,
    /// so a comparison of like with like leaves them out.
    fn assignment(&self) -> PathBuf {
        let whole = repository().join("tests/search");
        if self.is_whole {
            return whole;
        }
        let manifest =
            read(&whole.join("assignment.toml")).replace("../..", repository().to_str().unwrap());
        let mut manifest: toml::Table = manifest.parse().unwrap();
        manifest["group"].as_array_mut().unwrap().retain(|group| group.get("check").is_none());
        self.bench.write("search/assignment.toml", &manifest.to_string());
        self.copy("tests/search/secret/tests", "search/secret/tests");
        self.bench.path("search")
    }

    /// Writes these of the model's files to `folder`, each with a new branch in every function.
    fn edit(&self, folder: &str, files: &[&str], every_function: bool) {
        let number = self.edits.replace(self.edits.get() + 1);
        for file in files {
            let mut text = String::new();
            for line in solution(number % self.solutions, file).lines() {
                text += &format!("{line}\n");
                let is_head = line.trim_start().trim_start_matches("pub ").starts_with("fn ")
                    && line.ends_with('{');
                let is_edited = if every_function {
                    !text.contains("#[cfg(test)]")
                } else {
                    line.contains("fn manhattan")
                };
                if is_head && is_edited {
                    let margin = &line[..line.len() - line.trim_start().len()];
                    text += &format!("{margin}    assert!(std::hint::black_box({number}) >= 0);\n");
                }
            }
            self.bench.write(&format!("{folder}/src/{file}"), &text);
        }
    }

    fn grader(&self) -> Command {
        let mut command = self.bench.grader();
        command.current_dir(self.bench.path(""));
        command
    }

    fn cargo(&self, folder: &str, arguments: &[&str]) -> Command {
        let mut command = self.bench.command("cargo");
        command.current_dir(self.bench.path(folder)).args(arguments);
        command
    }

    fn class(&self, name: &str, size: usize) -> Command {
        (0..size).for_each(|student| self.edit(&format!("{name}/in/s{student}"), &FILES, true));
        let _ = fs::remove_dir_all(self.bench.path(name).join("out"));
        let mut command = self.grader();
        command.current_dir(self.bench.path(name)).args(["class", "in", "-o", "out", "-a"]);
        command.arg(self.assignment());
        command
    }

    fn assert_full_marks(&self, name: &str, size: usize) {
        let grades = read(&self.bench.path(name).join("out/grades.csv"));
        let marks =
            grades.lines().filter_map(|line| line.split_once(",graded,")?.1.split_once(','));
        assert_eq!(
            marks.filter(|(score, rest)| rest.starts_with(&format!("{score},"))).count(),
            size
        );
    }
}

/// Returns `file` as the model answer has it, if `number` is 0, and else as another solution does.
fn solution(number: usize, file: &str) -> String {
    let model = read(&repository().join("reference/search/src").join(file));
    let Some(name) = number.checked_sub(1).map(|it| OTHER_SOLUTIONS[it]) else { return model };
    let sample = read(&repository().join(format!("tests/search/samples/right/{name}.patch")));
    let mut parts = sample.split("--- a/src/").filter(|part| part.starts_with(file));
    let Some(part) = parts.next().map(|part| format!("--- a/src/{part}")) else { return model };
    diffy::apply(&model, &diffy::Patch::from_str(&part).unwrap()).unwrap()
}

pub fn edit(bench: &Puzzle) {
    let search = &Search::new(bench);
    for (tests, has_secret_tests) in [("public tests", false), ("secret tests too", true)] {
        let contender =
            |name: &str, command: Box<dyn Fn(&str) -> Command + '_>| -> (String, Command) {
                let folder = format!("{name}-{has_secret_tests}");
                search.solved(&folder, has_secret_tests && name != "grader");
                (folder.clone(), command(&folder))
            };
        let grade = |folder: &str| {
            let mut command = search.grader();
            command.args([folder, "--sandbox", "required", "-a"]).arg(search.assignment());
            command.args((!has_secret_tests).then_some("--public"));
            command
        };
        let contenders = [
            contender("grader", Box::new(grade)),
            contender("test", Box::new(|folder| search.cargo(folder, &["test"]))),
            contender("nextest", Box::new(|folder| search.cargo(folder, &["nextest", "run"]))),
        ];
        let timed = contenders.map(|(folder, command)| -> Contender {
            let command = std::cell::RefCell::new(command);
            Box::new(move || {
                search.edit(&folder, &["board.rs"], false);
                time(&mut command.borrow_mut(), 0)
            })
        });
        let [grader, test, nextest] = medians(ROUNDS, timed);
        faster(&format!("`search`, edit to verdict, {tests}, against `cargo test`"), grader, test);
        faster("The same, against `cargo nextest run`", grader, nextest);
    }
}

/// Times an edit with the program and the checks too.
pub fn whole(bench: &Puzzle) {
    let search = &Search { is_whole: true, ..Search::new(bench) };
    let edit = |folder| search.edit(folder, &["board.rs"], false);
    let cargo = |folder, commands: &[&[&str]]| {
        edit(folder);
        commands.iter().map(|arguments| time(&mut search.cargo(folder, arguments), 0)).sum()
    };
    let grade = || {
        edit("whole");
        time(
            search
                .grader()
                .args(["whole", "--public", "--sandbox", "required", "-a"])
                .arg(search.assignment()),
            0,
        )
    };
    ["whole", "whole-test", "whole-all"].iter().for_each(|folder| search.solved(folder, false));
    let [grader, test, all] = medians(
        ROUNDS,
        [
            Box::new(grade),
            Box::new(|| cargo("whole-test", &[&["test"]])),
            Box::new(|| cargo("whole-all", &[&["test"], &["clippy"], &["fmt", "--check"]])),
        ],
    );
    faster(
        "`search` with its program and checks, edit to verdict, against `cargo test`",
        grader,
        test,
    );
    faster("The same, against `cargo test`, `cargo clippy` and `cargo fmt --check`", grader, all);
}

pub fn class(bench: &Puzzle) {
    class_of(&Search::new(bench), "one solution");
    class_of(
        &Search { solutions: 1 + OTHER_SOLUTIONS.len(), ..Search::new(bench) },
        "four solutions",
    );
}

fn class_of(search: &Search, kind: &str) {
    const SIZE: usize = 100;
    search.solved("warm", true);
    time(&mut search.cargo("warm", &["test"]), 0);
    time(&mut search.class("one", 1), 0);
    let by_cargo = |_| {
        search.edit("warm", &FILES, true);
        time(&mut search.cargo("warm", &["test"]), 0)
    };
    // Cargo has half of its turns before the grader and half after, since the machine's speed drifts.
    let before: f64 = (0..SIZE / 2).map(by_cargo).sum();
    let grader = time(&mut search.class("hundred", SIZE), 0);
    search.assert_full_marks("hundred", SIZE);
    let after: f64 = (0..SIZE / 2).map(by_cargo).sum();
    faster(
        &format!("`search`, a class of 100 with {kind}, against `cargo test` on each"),
        grader,
        before + after,
    );
}

pub fn memory(bench: &Puzzle) {
    const SIZE: usize = 1000;
    let search = Search::new(bench);
    let peak = class::peak_mib(search.class("thousand", SIZE));
    search.assert_full_marks("thousand", SIZE);
    println!("| `search`, the grader's own peak memory, 1,000 submissions | {peak:.0} MiB | | |");
}
