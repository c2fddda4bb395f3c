//! The workload: the puzzle's model answer and its cases, in a temporary folder.

use std::cell::Cell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;
use tempfile::TempDir;

use crate::timing::time;

#[derive(Clone, Deserialize)]
pub struct Test {
    pub compare: Option<String>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Deserialize)]
pub struct Case {
    pub call: String,
    pub expect: String,
}

#[derive(Deserialize)]
struct TestFile {
    test: Vec<Test>,
}

#[derive(Deserialize)]
struct Manifest {
    functions: Vec<String>,
}

pub struct Puzzle {
    folder: TempDir,
    /// The assignment's folder in the repository.
    pub original: PathBuf,
    pub functions: Vec<String>,
    /// The puzzle's tests, including their generated cases.
    pub tests: Vec<Test>,
    reference: String,
    edits: Cell<usize>,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path)
        .unwrap_or_else(|error| panic!("can't read {}: {error}", path.display()))
}

impl Puzzle {
    pub fn new() -> Self {
        let original = repository().join("tests/puzzle");
        let Manifest { functions } =
            toml::from_str(&read(&original.join("assignment.toml"))).unwrap();
        let reference = read(&repository().join("reference/src/puzzle.rs"));
        let mut puzzle = Self {
            folder: tempfile::tempdir().unwrap(),
            original,
            functions,
            tests: Vec::new(),
            reference,
            edits: Cell::new(0),
        };
        time(
            puzzle
                .grader()
                .args(["bundle", "prairielearn", "-a"])
                .arg(&puzzle.original)
                .arg("-o")
                .arg(puzzle.path("kit")),
            0,
        );
        for visibility in ["public", "secret"] {
            let folder =
                fs::read_dir(puzzle.path("kit/tests/assignments/puzzle").join(visibility)).unwrap();
            let mut files: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
            files.retain(|file| file.extension().is_some_and(|ending| ending == "toml"));
            files.sort();
            puzzle.tests.extend(
                files.iter().flat_map(|file| toml::from_str::<TestFile>(&read(file)).unwrap().test),
            );
        }
        puzzle
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Returns a command that runs as from a terminal, without the variables of `cargo bench`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in
            env::vars().filter(|(name, _)| !["CARGO_HOME", "RUSTUP_HOME"].contains(&name.as_str()))
        {
            if ["CARGO", "RUSTUP_TOOLCHAIN", "RUST_RECURSION", "LD_LIBRARY_PATH", "OUT_DIR"]
                .iter()
                .any(|start| name.starts_with(start))
            {
                command.env_remove(name);
            }
        }
        command.env("GRADER_CACHE", self.path("cache"));
        command
    }

    /// Returns a command for the grader. Set `BENCH_GRADER` to measure another build instead.
    pub fn grader(&self) -> Command {
        self.command(env::var_os("BENCH_GRADER").unwrap_or(env!("CARGO_BIN_EXE_grader").into()))
    }

    /// Returns the model answer with a new branch in `get_val`, which differs on every call.
    pub fn edited(&self) -> String {
        let head = "pub fn get_val(x: &[i32], n: i32) -> i32 {";
        assert!(self.reference.contains(head));
        self.edits.set(self.edits.get() + 1);
        self.reference.replace(
            head,
            &format!("{head}\n    if n == -{} {{ return -1; }}", 1000 + self.edits.get()),
        )
    }

    /// Returns `count` tests of one short case each, taken from all over the assignment.
    pub fn single_cases(&self, count: usize) -> Vec<Test> {
        let mut tests = Vec::new();
        for test in &self.tests {
            let short = test.cases.iter().filter(|case| {
                case.call.len() + case.expect.len() < 100 && !case.call.starts_with("solve_board")
            });
            tests.extend(
                short.map(|case| Test { compare: test.compare.clone(), cases: vec![case.clone()] }),
            );
        }
        (0..count).map(|index| tests[index * tests.len() / count].clone()).collect()
    }

    /// Writes an assignment with `tests`, the puzzle's functions and no rules. Returns its folder.
    pub fn assignment(&self, name: &str, tests: &[Test]) -> PathBuf {
        let mut text = String::new();
        for (number, Test { compare, cases }) in tests.iter().enumerate() {
            let compare = compare.as_deref().unwrap_or("exact");
            let cases: String = cases
                .iter()
                .map(|Case { call, expect }| format!("{{ call = {call:?}, expect = {expect:?} }},"))
                .collect();
            text += &format!(
                "[[test]]\nname = '{number}'\npoints = 1\ncompare = '{compare}'\ncases = [{cases}]\n"
            );
        }
        self.write(&format!("{name}/public/all.toml"), &text);
        self.write(
            &format!("{name}/assignment.toml"),
            &format!("file = 'puzzle.rs'\nfunctions = {:?}", self.functions),
        );
        self.path(name)
    }
}
