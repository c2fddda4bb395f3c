//! Tests how the grader handles signals and terminals, and what it leaves behind.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::harness::{Course, Outcome, assert_has, eventually, run};

const SLEEPS: &str =
    "pub fn a() -> bool { std::thread::sleep(std::time::Duration::from_secs(100)); true }";

/// A running grader whose temporary files are in a folder that the test owns. The working folders
/// of its children are there too.
pub struct Running {
    pub grader: Child,
    temporary: PathBuf,
}

impl Running {
    pub fn start(course: &Course, command: &mut Command) -> Self {
        let temporary = course.path("tmp");
        fs::create_dir_all(&temporary).unwrap();
        for folder in [course.path(""), temporary.clone()] {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let grader = command
            .env("TMPDIR", &temporary)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { grader, temporary }
    }

    /// Lists the grader's children and grandchildren that run `program`. For the program `grader`,
    /// it lists only the workers that are running a test.
    pub fn children(&self, program: &str) -> Vec<u32> {
        let status =
            |pid: u32| fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let parent = |pid: &u32| {
            status(*pid).lines().find_map(|line| line.strip_prefix("PPid:\t")?.parse().ok())
        };
        let processes = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let is_named = |&pid: &u32| {
            status(pid).contains(&format!("Name:\t{program}\n"))
                && std::iter::successors(parent(&pid), parent)
                    .take(2)
                    .any(|it| it == self.grader.id())
        };
        let named: Vec<u32> = processes.filter(is_named).collect();
        let is_running_test = |&pid: &u32| {
            if parent(&pid) == Some(self.grader.id()) {
                fs::read_to_string(format!("/proc/{pid}/maps"))
                    .is_ok_and(|it| it.contains("libquick"))
            } else {
                // A fork server's newest worker only waits for the next test.
                !status(pid).contains("State:\tZ")
                    && named.iter().any(|other| *other > pid && parent(other) == parent(&pid))
            }
        };
        named.iter().copied().filter(|pid| program != "grader" || is_running_test(pid)).collect()
    }

    pub fn finish(self) -> Outcome {
        let outcome = self.grader.wait_with_output().unwrap().into();
        assert_eq!(fs::read_dir(self.temporary).unwrap().count(), 0);
        outcome
    }
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

fn is_gone(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn ctrl_c_leaves_no_process_and_no_file() {
    let course = Course::of_checks(&["a"], "[limits]\ncpu_time = '60s'");
    let compiles_slowly = "const _: () = loop {};";
    for sandbox in ["auto", "off"] {
        for (source, program, stop) in [
            (SLEEPS, "grader", Signal::INT),
            (SLEEPS, "grader", Signal::TERM),
            (compiles_slowly, "rustc", Signal::INT),
        ] {
            let running =
                Running::start(&course, course.command(source).args(["--sandbox", sandbox]));
            let has_files = || fs::read_dir(&running.temporary).unwrap().next().is_some();
            let child = eventually("it is at work", || {
                has_files().then(|| running.children(program).pop()).flatten()
            });
            signal(running.grader.id(), stop);
            running.finish().assert_refused(130, &["interrupted"]);
            assert!(is_gone(child));
        }
    }
}

#[test]
fn a_worker_does_not_outlive_a_grader_that_is_killed() {
    let course = Course::of_checks(&["a"], "[limits]\ncpu_time = '60s'");
    for sandbox in ["auto", "off"] {
        let mut running = Running::start(
            &course,
            course.command(&SLEEPS.replace("100", "200")).args(["--sandbox", sandbox]),
        );
        let worker = eventually("a test runs", || running.children("grader").pop());
        running.grader.kill().and_then(|()| running.grader.wait()).unwrap();
        eventually("the worker has gone", || is_gone(worker).then_some(()));
    }
}

#[test]
fn a_program_that_an_unconfined_test_starts_is_ended_with_it() {
    let course = Course::of_checks(&["a"], "");
    let source = r#"pub fn a() -> bool { eprint!("{}", std::process::Command::new("/bin/sleep").arg("200").spawn().unwrap().id()); true }"#;
    let outcome = run(course.command(source).args(["--sandbox", "off"]));
    outcome.assert_fails(&[]);
    let sleeper = outcome.tests()[0]["stderr"].as_str().unwrap().parse().unwrap();
    eventually("the program has gone", || is_gone(sleeper).then_some(()));
}

#[test]
fn it_works_when_started_with_sigchld_ignored() {
    let course = Course::of_checks(&["a"], "");
    course.write("work.rs", "pub fn a() -> bool { true }");
    let mut shell = Command::new("bash");
    shell.args([
        "-c",
        "trap '' CHLD; exec \"$@\"",
        "bash",
        env!("CARGO_BIN_EXE_grader"),
        "work.rs",
        "--format",
        "json",
    ]);
    run(shell.current_dir(course.path("")).env("GRADER_CACHE", course.path("cache")))
        .assert_fails(&[]);
}

/// Returns what the terminal shows. Once it has shown all of `ctrl_c_after`, the grader is stopped.
fn on_terminal(mut command: Command, mut ctrl_c_after: &[&str]) -> String {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let screen =
        || fs::File::options().write(true).open(Path::new(name.to_str().unwrap())).unwrap();
    let mut child = command.stdout(screen()).stderr(screen()).spawn().unwrap();
    drop(command);
    let (mut shown, mut master, mut buffer) = (Vec::new(), fs::File::from(master), [0; 4096]);
    // The end of a terminal's output is reported as an error.
    while let Ok(length @ 1..) = master.read(&mut buffer) {
        shown.extend(&buffer[..length]);
        let text = String::from_utf8_lossy(&shown);
        if !ctrl_c_after.is_empty() && ctrl_c_after.iter().all(|it| text.contains(it)) {
            ctrl_c_after = &[];
            signal(child.id(), Signal::INT);
        }
    }
    child.wait().unwrap();
    String::from_utf8(shown).unwrap()
}

#[test]
fn colour_and_progress_are_only_for_a_terminal() {
    let course = Course::of_checks(&["a"], "");
    let piped = course.human("pub fn a() -> bool { false }");
    assert!(!piped.stdout.contains('\x1b') && piped.stderr.is_empty());

    let shown = |no_color: &str| {
        let mut command = course.grader();
        command.arg("work.rs").env("TERM", "xterm").env("NO_COLOR", no_color);
        on_terminal(command, &[])
    };
    assert_has(&shown(""), &["\x1b[31m", "Testing [", "0/1"]);
    assert_has(&shown("1"), &["Testing [", "0/1"]);
    assert!(!shown("1").contains('\x1b'));
}

#[test]
fn a_terminal_names_a_slow_callee_and_the_failures_so_far_and_ctrl_c_prints_them() {
    let course =
        Course::of_checks(&["caller", "endless", "wrong", "right"], "[limits]\ncpu_time = '60s'");
    course.write(
        "work.rs",
        "pub fn caller() -> bool { right() && wrong() == false && endless() }
        pub fn endless() -> bool { while right() && !wrong() {} true }
        pub fn wrong() -> bool { false }
        pub fn right() -> bool { true }",
    );
    let mut command = course.grader();
    command.args(["work.rs", "-j", "1"]).env("TERM", "xterm").env("NO_COLOR", "1");
    let shown = on_terminal(command, &["✗ wrong: wrong answer  wrong()", "endless has run for"]);
    let report = shown.split("has run for").last().unwrap();
    assert_has(
        report,
        &["expected  true", "✓ pass    right", "after 2 of 4 tests", "`endless` was still running"],
    );
    assert!(!shown.contains("Score") && !shown.contains("caller"), "{shown}");
}

#[test]
fn the_progress_line_is_no_wider_than_its_text() {
    let course = Course::of_checks(&["a"], "");
    course.write("work.rs", "pub fn a() -> bool { true }");
    let mut command = course.grader();
    command.arg("work.rs").env("TERM", "xterm");
    let shown = on_terminal(command, &[]);
    // A line that is padded beyond a narrow terminal's edge wraps, and is then never drawn over.
    let drawn = Vec::from_iter(shown.split('\n').next().unwrap().split('\r').rev().skip(2));
    let widest = |width: fn(&&str) -> usize| drawn.iter().map(width).max().unwrap();
    assert!(drawn.iter().any(|line| line.contains("Testing [")), "{shown}");
    assert_eq!(widest(|line| line.len()), widest(|line| line.trim_end().len()));
}

#[test]
fn a_first_grading_says_why_it_takes_longer() {
    let course = Course::of_checks(&["a"], "");
    course.write("work.rs", "pub fn a() -> bool { true }");
    let is_preparing = || {
        let mut command = course.grader();
        command.arg("work.rs").env("TERM", "xterm").env("GRADER_CACHE", course.path("cache"));
        on_terminal(command, &[]).contains("Preparing the tests, once")
    };
    assert_eq!([is_preparing(), is_preparing()], [true, false]);
}
