//! Tests faults of the machine. A fault that happens once is retried. One that persists gives exit
//! status 3, and never a score.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal};

use crate::harness::{Course, Outcome, eventually, has_own_user, has_sandbox, run};
use crate::processes::{Running, signal};

const RIGHT: &str = "pub fn a() -> bool { true }";

/// Writes a compiler wrapper that runs the shell command `fault` before it compiles a submission.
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

/// Grades a test that takes a second, and sends the signal `with` to its first `times` workers.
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
    for manifest in ["[rules]", ""] {
        disturbed(manifest, Signal::KILL, 2).assert_refused(3, &["killed from outside"]);
    }
}

#[test]
fn a_fork_server_that_is_killed_costs_no_test() {
    if !has_sandbox() {
        return;
    }
    let course = Course::of_checks(&["a", "b"], "");
    let source = "pub fn a() -> bool { std::thread::sleep(std::time::Duration::from_secs(1)); true } pub use a as b;";
    let running = Running::start(&course, course.command(source).arg("-j1"));
    let worker = eventually("a test runs", || running.children("grader").pop());
    let status = fs::read_to_string(format!("/proc/{worker}/status")).unwrap();
    let fork_server =
        status.lines().find_map(|line| line.strip_prefix("PPid:\t")).unwrap().parse().unwrap();
    assert_ne!(fork_server, running.grader.id());
    signal(fork_server, Signal::KILL);
    running.finish().assert_fails(&[]);
}

#[test]
fn a_worker_that_keeps_being_frozen_gives_no_score() {
    disturbed("[limits]\ncpu_time = '100ms'", Signal::STOP, 2)
        .assert_refused(3, &["stopped from outside"]);
}

#[test]
fn a_pause_is_not_sleep() {
    // The test may sleep for 2.2 s. It sleeps in short pieces, because a sleep's timer keeps
    // running while the process is stopped.
    let source = "pub fn a() -> bool { for _ in 0..100 { std::thread::sleep(std::time::Duration::from_millis(10)) } true }";
    for (sandbox, pauses_grader) in [("auto", true), ("off", false)] {
        let course = Course::of_checks(&["a"], "[limits]\ncpu_time = '100ms'");
        let running = Running::start(&course, course.command(source).args(["--sandbox", sandbox]));
        let worker = eventually("a test runs", || running.children("grader").pop());
        let paused =
            Vec::from_iter([worker].into_iter().chain(pauses_grader.then(|| running.grader.id())));
        for _ in 0..2 {
            paused.iter().for_each(|&pid| signal(pid, Signal::STOP));
            std::thread::sleep(Duration::from_millis(2500));
            // This fails if the grader has already killed the worker.
            paused.iter().for_each(|&pid| signal(pid, Signal::CONT));
        }
        running.finish().assert_fails(&[]);
    }
}

#[test]
fn waiting_for_a_core_is_not_sleep() {
    use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};

    // At nice 19 beside two busy loops, a process gets less than 1% of their core.
    let source = "unsafe extern \"C\" { safe fn clock() -> i64; }
        pub fn a() -> bool { std::thread::sleep(std::time::Duration::from_secs(1)); let start = clock(); while clock() - start < 50_000 {} true }";
    let course = Course::of_checks(&["a"], "[limits]\ncpu_time = '400ms'");
    let (mut core, done) = (CpuSet::new(), AtomicBool::new(false));
    core.set(sched_getcpu());
    let running = Running::start(&course, &mut course.command(source));
    let worker = eventually("a test runs", || running.children("grader").pop());
    for thread in fs::read_dir(format!("/proc/{worker}/task")).unwrap() {
        let id = Pid::from_raw(thread.unwrap().file_name().to_str().unwrap().parse().unwrap());
        sched_setaffinity(id, &core).unwrap();
        rustix::process::setpriority_process(id, 19).unwrap();
    }
    let mut workers = BTreeSet::from([worker]);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                sched_setaffinity(None, &core).unwrap();
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        for _ in 0..50 {
            std::thread::sleep(Duration::from_millis(100));
            workers.extend(running.children("grader"));
        }
        done.store(true, Ordering::Relaxed);
    });
    running.finish().assert_fails(&[]);
    assert_eq!(workers.len(), 1, "the starved worker was given up");
}

/// Runs the grader with `limits` set by the shell's `ulimit`.
fn limited(course: &Course, limits: &str, arguments: &[&str]) -> Outcome {
    let mut shell = Command::new("bash");
    shell.args([
        "-c",
        &format!("ulimit {limits}; exec \"$@\""),
        "bash",
        env!("CARGO_BIN_EXE_grader"),
    ]);
    run(shell
        .args(arguments)
        .current_dir(course.path(""))
        .env("GRADER_CACHE", course.path("cache")))
}

#[test]
fn too_little_address_space_for_the_compiler_is_the_machines_fault() {
    let course = Course::of_checks(&["a"], "");
    course.write("work.rs", RIGHT);
    for limits in ["-v 350000", "-v 450000", "-d 100000"] {
        limited(&course, limits, &["work.rs"]).assert_refused(3, &["address space", "ulimit"]);
    }
    limited(&course, "-v 1500000", &["work.rs", "--format", "json"]).assert_fails(&[]);
    limited(&course, "-f 100", &["work.rs"]).assert_refused(3, &["File too large"]);
}

/// Returns the source of a function that keeps `threads` threads alive at once. That function gives
/// a wrong answer if a thread can't be started.
fn with_threads(threads: usize) -> String {
    format!(
        "pub fn a() -> bool {{ (0..{threads}).all(|_| std::thread::Builder::new().spawn(|| loop {{ std::thread::park() }}).is_ok()) }}"
    )
}

#[cfg(feature = "staff")]
#[test]
fn a_thread_that_the_machine_refuses_gives_no_score_and_is_not_remembered() {
    // Only a user of their own has a known number of processes.
    if !has_own_user() {
        return;
    }
    let course = Course::of_checks(&["a"], "");
    course.write("class/ann/work.rs", with_threads(64));
    let class = ["class", "class", "-a", "work", "-o", "out"];
    let grades = || fs::read_to_string(course.path("out/grades.csv")).unwrap();
    assert_eq!(limited(&course, "-u 40", &class).status, 3);
    crate::harness::assert_has(&grades(), &["grader_error,,", "refused a thread"]);
    assert_eq!(limited(&course, "-c 0", &class).status, 0);
    crate::harness::assert_has(&grades(), &["graded,1,1"]);
}

#[test]
fn more_threads_than_a_test_may_have_are_the_students_fault() {
    if has_own_user() {
        // The stacks alone pass the sandbox's limit on address space.
        Course::of_checks(&["a"], "")
            .grade(&with_threads(4000))
            .assert_fails(&[("a", "wrong_answer")]);
    }
}

#[test]
fn jobs_are_bounded_by_the_limit_on_processes() {
    if !has_own_user() {
        return;
    }
    let names = Vec::from_iter((0..30).map(|number| format!("f{number}")));
    let course = Course::of_checks(
        &Vec::from_iter(names.iter().map(String::as_str)),
        "[limits]\nmemory = '8MiB'\nstack = '1MiB'",
    );
    let function = |name| {
        format!(
            "pub fn {name}() -> bool {{ std::thread::sleep(std::time::Duration::from_millis(200)); true }}"
        )
    };
    course.write("work.rs", String::from_iter(names.iter().map(function)));
    limited(&course, "-u 100", &["work.rs", "--format", "json", "-j", "30"]).assert_fails(&[]);
}
