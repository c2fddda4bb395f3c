//! What a machine may do once is tried again. What it keeps doing is exit 3, never a score.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::Signal;

use crate::harness::{Course, Outcome, eventually, has_sandbox, run};
use crate::processes::{Running, signal};

const RIGHT: &str = "pub fn a() -> bool { true }";

/// A compiler that runs the shell's `fault` before it compiles a submission.
pub fn faulty_compiler(course: &Course, fault: &str) -> std::path::PathBuf {
    let sysroot = String::from_utf8(
        Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout,
    )
    .unwrap();
    let (real, own) =
        (format!("{}/bin/rustc", sysroot.trim()), course.path("toolchain").display().to_string());
    let script = format!(
        "#!/bin/sh\ncase $1 in\n--print) echo '{own}'; exec '{real}' --print host-tuple;;\n__shim.rs) own='{own}'; real='{real}'; {fault};;\nesac\nexec '{real}' \"$@\"\n"
    );
    let rustc = course.write("toolchain/bin/rustc", script);
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    // A test on another thread may still hold the script open, between its fork and its exec.
    eventually("the script can run", || Command::new(&rustc).arg("-V").output().ok());
    rustc
}

fn with_compiler(course: &Course, fault: &str) -> Outcome {
    run(course
        .command(RIGHT)
        .args(["--sandbox", "off"])
        .env("RUSTC", faulty_compiler(course, fault)))
}

#[test]
fn a_compiler_that_fails_once_without_a_word_is_run_again() {
    for fault in ["kill -9 $$", "exit 1"] {
        let course = Course::of_checks(&["a"], "");
        with_compiler(&course, &format!("if mkdir \"$own/failed\" 2>/dev/null; then {fault}; fi"))
            .assert_fails(&[]);
        assert!(course.path("toolchain/failed").exists());
    }
}

#[test]
fn a_compiler_that_keeps_failing_gives_no_score_and_is_not_remembered() {
    let course = Course::of_checks(&["a"], "");
    let full = r#"{"message":"No space left on device","level":"error","code":null,"spans":[],"children":[],"rendered":"error: No space left on device"}"#;
    with_compiler(&course, "kill -9 $$").assert_refused(3, &["twice", "SIGKILL"]);
    with_compiler(&course, &format!("echo '{full}' >&2; exit 1"))
        .assert_refused(3, &["No space left"]);
    with_compiler(
        &course,
        &format!("if [ -s __submission.rs ]; then echo '{full}' >&2; exit 1; fi"),
    )
    .assert_refused(3, &["No space left"]);
    with_compiler(&course, "set -- \"$@\" -Clinker=no-such-linker")
        .assert_refused(3, &["no-such-linker", "build-essential"]);
    with_compiler(&course, ":").assert_fails(&[]);
}

#[test]
fn a_library_that_can_never_be_loaded_gives_no_score() {
    let course = Course::of_checks(&["a"], "");
    with_compiler(&course, "\"$real\" \"$@\" && echo junk >libquick.so; exit")
        .assert_refused(3, &["can't load", "TMPDIR"]);
}

#[test]
fn compiler_output_that_is_not_understood_is_never_taken_for_obedience() {
    let course = Course::of_checks(&["a"], "[rules]\nallow = []");
    with_compiler(&course, "\"$real\" \"$@\" && sed -i 's/const_:/constant:/' quick.mir; exit")
        .assert_refused(3, &["rules can't be checked"]);
    let broken_helper = "echo 'fn unused() { [1].contains(&1); }' >>__submission.rs";
    with_compiler(&course, &format!("{broken_helper}; \"$real\" \"$@\" && : >quick.ll; exit"))
        .assert_refused(3, &["can't read"]);
}

#[test]
fn a_machine_with_less_memory_than_a_test_may_use_gives_no_score() {
    let course = Course::of_checks(&["a"], "[limits]\nmemory = '16GiB'");
    course.write("work.rs", "pub fn a() -> bool { std::hint::black_box(Vec::<u8>::with_capacity(12 << 30)).is_empty() }");
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        "ulimit -v 8000000; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_grader"),
        "work.rs",
    ]);
    run(shell.current_dir(course.path("")).env("GRADER_CACHE", course.path("cache")))
        .assert_refused(3, &["16 GiB"]);
}

#[test]
fn no_room_for_temporary_files_gives_no_score() {
    let course = Course::of_checks(&["a"], "");
    run(course.command(RIGHT).env("TMPDIR", course.path("absent")))
        .assert_refused(3, &["temporary folder"]);
}

/// Sends `with` to the first `times` workers of a test that takes a second.
fn disturbed(manifest: &str, with: Signal, times: usize) -> Outcome {
    let course = Course::of_checks(&["a"], manifest);
    let source =
        "pub fn a() -> bool { std::thread::sleep(std::time::Duration::from_secs(1)); true }";
    let running = Running::start(&course, &mut course.command(source));
    let mut struck = Vec::new();
    for _ in 0..times {
        let worker = eventually("a test runs", || {
            running.children("grader").into_iter().find(|pid| !struck.contains(pid))
        });
        signal(worker, with);
        struck.push(worker);
    }
    running.finish()
}

#[test]
fn a_worker_that_is_killed_or_frozen_once_is_run_again() {
    disturbed("", Signal::KILL, 1).assert_fails(&[]);
    disturbed("[limits]\ncpu_time = '100ms'", Signal::STOP, 1).assert_fails(&[]);
}

#[test]
fn a_worker_that_keeps_being_killed_gives_no_score() {
    disturbed("[rules]", Signal::KILL, 2).assert_refused(3, &["killed from outside"]);
    if has_sandbox() {
        disturbed("", Signal::KILL, 2).assert_refused(3, &["killed from outside"]);
    }
}

#[test]
fn a_nursery_that_is_killed_costs_no_test() {
    if !has_sandbox() {
        return;
    }
    let course = Course::of_checks(&["a", "b"], "");
    let source = "pub fn a() -> bool { std::thread::sleep(std::time::Duration::from_secs(1)); true } pub use a as b;";
    let running = Running::start(&course, course.command(source).arg("-j1"));
    let worker = eventually("a test runs", || running.children("grader").pop());
    let status = fs::read_to_string(format!("/proc/{worker}/status")).unwrap();
    let nursery =
        status.lines().find_map(|line| line.strip_prefix("PPid:\t")).unwrap().parse().unwrap();
    assert_ne!(nursery, running.grader.id());
    signal(nursery, Signal::KILL);
    running.finish().assert_fails(&[]);
}
