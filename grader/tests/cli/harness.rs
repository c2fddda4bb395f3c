//! Small assignments in temporary folders, and what the grader says about them.

use std::collections::BTreeMap;
use std::fs;
#[cfg(target_os = "linux")]
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub fn grader() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_grader"));
    command.env("GRADER_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The grader on the `lists` assignment, with a submission from the fixtures.
pub fn lists(submission: &str, arguments: &[&str]) -> Outcome {
    let submission = format!("submissions/{submission}.rs");
    run(grader().current_dir(fixtures()).args([&submission, "-a", "lists"]).args(arguments))
}

pub fn run(command: &mut Command) -> Outcome {
    command.output().unwrap().into()
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().expect("the grader was killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no report: {}", self.stderr))
    }

    #[track_caller]
    pub fn tests(&self) -> Vec<Value> {
        self.json()["tests"].as_array().unwrap().clone()
    }

    /// For each function with a failing test, the first such test's verdict.
    #[track_caller]
    pub fn failures(&self) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let failing = self.tests().into_iter().rev().filter(|test| test["verdict"] != "passed");
        let mut failures = BTreeMap::new();
        failing.for_each(|test| {
            drop(failures.insert(text(&test["function"]), text(&test["verdict"])))
        });
        failures
    }

    /// Every function that isn't listed must pass.
    #[track_caller]
    pub fn assert_fails(&self, expected: &[(&str, &str)]) {
        let expected: BTreeMap<_, _> = expected
            .iter()
            .map(|(name, verdict)| (name.to_string(), verdict.to_string()))
            .collect();
        assert_eq!(self.failures(), expected, "{}", self.stdout);
        assert_eq!(self.status, i32::from(!expected.is_empty()));
    }

    /// The `failure` of the function's first test.
    #[track_caller]
    pub fn failure(&self, function: &str) -> Value {
        self.tests().into_iter().find(|test| test["function"] == function).unwrap()["failure"]
            .clone()
    }

    #[track_caller]
    pub fn message(&self, function: &str) -> String {
        self.failure(function)["message"].as_str().unwrap().to_owned()
    }

    /// No report, and an error that has all of `words`.
    #[track_caller]
    pub fn assert_refused(&self, status: i32, words: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (status, ""), "{}", self.stderr);
        assert_has(&self.stderr, words);
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}

/// A course with one assignment, `tests/work`, whose file is `work.rs`.
pub struct Course(TempDir);

impl Course {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Each row is a signature, a call and its expected value, and makes one public test.
    pub fn new(rows: &[(&str, &str, &str)], rest_of_manifest: &str) -> Self {
        let course = Self::empty();
        let mut signatures: Vec<_> = rows.iter().map(|(signature, ..)| signature).collect();
        signatures.dedup();
        course.write(
            "tests/work/assignment.toml",
            format!("file = \"work.rs\"\nfunctions = {signatures:?}\n{rest_of_manifest}"),
        );
        let test = |(number, (_, call, expect)): (usize, &(&str, &str, &str))| {
            format!(
                "[[test]]\nname = \"{number}\"\npoints = 1\ncases = [{{ call = '''{call} ''', expect = ''' {expect} ''' }}]\n"
            )
        };
        course.write(
            "tests/work/public/a.toml",
            rows.iter().enumerate().map(test).collect::<String>(),
        );
        course
    }

    /// For functions that take nothing and must return `true`.
    pub fn of_checks(names: &[&str], rest_of_manifest: &str) -> Self {
        let rows: Vec<_> = names
            .iter()
            .map(|name| (format!("fn {name}() -> bool"), format!("{name}()")))
            .collect();
        Self::new(
            &rows
                .iter()
                .map(|(signature, call)| (&**signature, &**call, "true"))
                .collect::<Vec<_>>(),
            rest_of_manifest,
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn grader(&self) -> Command {
        let mut command = grader();
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        run(self.grader().args(arguments))
    }

    /// Ready to grade `source`, as JSON.
    pub fn command(&self, source: &str) -> Command {
        self.write("work.rs", source);
        let mut command = self.grader();
        command.args(["work.rs", "--format", "json"]);
        command
    }

    pub fn grade(&self, source: &str) -> Outcome {
        run(&mut self.command(source))
    }

    /// With the sandbox and on the portable path, which must agree.
    #[track_caller]
    pub fn grade_both_ways(&self, source: &str) -> Outcome {
        let (confined, portable) =
            (self.grade(source), run(self.command(source).args(["--sandbox", "off"])));
        assert_eq!(
            confined.failures(),
            portable.failures(),
            "{}\n{}",
            confined.stdout,
            portable.stdout
        );
        confined
    }

    pub fn human(&self, source: &str) -> Outcome {
        self.write("work.rs", source);
        run(self.grader().args(["work.rs", "--sandbox", "off"]))
    }
}

/// Whether this machine can confine a submission. CI insists that it can.
#[cfg(target_os = "linux")]
pub fn has_sandbox() -> bool {
    static ANSWER: std::sync::LazyLock<Outcome> =
        std::sync::LazyLock::new(|| run(grader().current_dir("/").arg("doctor")));
    let has =
        ANSWER.stdout.contains("Landlock    yes") && ANSWER.stdout.contains("sandbox     confined");
    assert!(has || std::env::var_os("GRADER_TEST_SANDBOX").is_none(), "{:#?}", *ANSWER);
    unless_skipped(has, "this machine has no full sandbox")
}

/// Whether workers get a user id of their own, which takes a sandbox and root.
#[cfg(target_os = "linux")]
pub fn has_own_user() -> bool {
    has_sandbox() && unless_skipped(rustix::process::geteuid().is_root(), "this needs root")
}

/// Returns `can_run`. If it is false, this says that the current test is skipped, and `why`.
#[cfg(target_os = "linux")]
pub fn unless_skipped(can_run: bool, why: &str) -> bool {
    if !can_run {
        // The test harness would hide what `eprintln!` writes, and show only "ok".
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {why}");
    }
    can_run
}

/// Waits for what must happen sooner or later; the bound only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("gave up waiting until {what}");
}
