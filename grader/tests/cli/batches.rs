//! Tests that sharing a worker between tests changes no result.

use serde_json::{Value, json};

use crate::harness::{Course, Outcome, eventually, run};

/// Has a test for each of the `numbers`, which expects `f(number)` to be true.
fn course(numbers: &[u32], manifest: &str) -> Course {
    let calls = Vec::from_iter(numbers.iter().map(|number| format!("f({number})")));
    let rows = Vec::from_iter(calls.iter().map(|it| ("fn f(n: u32) -> bool", &**it, "true")));
    Course::new(&rows, manifest)
}

fn each(outcome: &Outcome, key: &str) -> Value {
    outcome.tests().iter().map(|test| test[key].clone()).collect()
}

#[test]
fn a_failure_and_what_is_printed_stay_with_their_own_test() {
    let limits = "[limits]\ncpu_time = '300ms'\nmemory = '8MiB'\noutput = '1KiB'";
    let course = course(&[0, 1, 2], limits);
    for (second, verdict) in [
        ("true", "passed"),
        ("false", "wrong_answer"),
        ("panic!()", "panicked"),
        ("loop {}", "timed_out"),
        ("fn deep() -> bool { deep() || deep() } deep()", "stack_overflow"),
        ("std::hint::black_box(vec![1_u8; 7 << 20])[0] == 1", "passed"),
        ("std::hint::black_box(vec![1_u8; 9 << 20])[0] == 1", "out_of_memory"),
        ("print!(\"{:1020}\", 0); true", "passed"),
        ("print!(\"{:1030}\", 0); true", "output_limit"),
    ] {
        let source = format!(
            "pub fn f(n: u32) -> bool {{ print!(\"<{{n}}>\"); if n == 1 {{ {second} }} else {{ true }} }}"
        );
        let together = course.grade(&source);
        assert_eq!(each(&together, "verdict"), json!(["passed", verdict, "passed"]), "{second}");
        assert_eq!(each(&together, "stdout")[2], "<2>", "{second}");
        let alone = run(course.command(&source).env("GRADER_WITHOUT", "batches"));
        assert_eq!(together.tests(), alone.tests(), "{second}");
    }
}

#[test]
fn a_test_gets_no_room_for_output_from_the_others() {
    let course = course(&Vec::from_iter(0..32), "[limits]\noutput = '1KiB'");
    for others in ["true", "panic!()"] {
        for (bytes, verdict) in [(1024, "passed"), (1025, "output_limit")] {
            let outcome = course.grade(&format!(
                "pub fn f(n: u32) -> bool {{ if n > 0 {{ {others} }} else {{ print!(\"{{:{bytes}}}\", 0); true }} }}"
            ));
            assert_eq!(each(&outcome, "verdict")[0], verdict, "{others}");
        }
    }
}

#[test]
fn a_deadlock_takes_no_turn_from_a_right_function() {
    let rows = [("fn f() -> bool", "f()", "true"), ("fn g() -> bool", "g()", "true")];
    let course = Course::new(&[rows[0], rows[0], rows[1], rows[1]], "[limits]\ncpu_time = '3600s'");
    course.write(
        "work.rs",
        "pub fn f() -> bool { let lock = std::sync::Mutex::new(()); (lock.lock(), lock.lock()).0.is_ok() }
        pub fn g() -> bool { true }",
    );
    let arguments =
        ["work.rs", "-j1", "--format", "gradescope", "-o", "out", "--stopped-after", "10"];
    let mut grader = course.grader().args(arguments).spawn().unwrap();
    let has_marks = || {
        let report: Value =
            serde_json::from_slice(&std::fs::read(course.path("out")).ok()?).ok()?;
        (report["score"] == 2).then_some(())
    };
    let waited = std::panic::catch_unwind(|| eventually("`g` has its marks", has_marks));
    grader.kill().and_then(|()| grader.wait()).unwrap();
    assert!(waited.is_ok());
}

#[test]
fn no_test_passes_by_what_an_earlier_one_left() {
    let flag = "thread_local!(static SEEN: std::cell::Cell<bool> = false.into());
        pub fn seen() -> bool { SEEN.replace(true) }";
    let course = course(&[0, 1], "edition = '2021'");
    for (items, has_run_before) in [
        (flag, "seen()"),
        ("const C: &std::ffi::CStr = cr\"\\\"; static mut N: u8 = 0;", "unsafe { N += 1; N > 1 }"),
        ("", "let old = std::r#env::var(\"A\"); std::r#env::set_var(\"A\", \"a\"); old.is_ok()"),
        (
            "use std::panic::*;",
            "let (own, size) = ([0_u8; 99], size_of_val(&*take_hook()));
            set_hook(Box::new(move |_| drop(own.to_vec()))); size == 99",
        ),
        (
            "use std::{thread::*, time::*};",
            "let start = Instant::now(); park_timeout(Duration::from_millis(200));
            current().unpark(); start.elapsed().as_millis() < 200",
        ),
    ] {
        let source =
            format!("{items} pub fn f(n: u32) -> bool {{ ({{ {has_run_before} }}) || n == 0 }}");
        assert_eq!(each(&course.grade(&source), "score"), json!([1, 0]), "{source}");
    }

    let course = self::course(&[0, 1], "support = ['given.rs']");
    course.write("tests/work/given.rs", flag);
    let outcome = course.grade("pub fn f(n: u32) -> bool { crate::given::seen() || n == 0 }");
    assert_eq!(each(&outcome, "score"), json!([1, 0]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_hash_set_has_the_same_order_in_every_test() {
    let call = "f({1, 2, 3, 4, 5, 6, 7, 8, 9})";
    let row = ("fn f(set: std::collections::HashSet<u8>) -> bool", call, "true");
    let course = Course::new(&[row, row], "");
    for parameter in ["std::collections::HashSet<u8>", "impl std::fmt::Debug"] {
        let source =
            format!("pub fn f(set: {parameter}) -> bool {{ print!(\"{{set:?}}\"); true }}");
        let printed = each(&course.grade(&source), "stdout");
        assert!(printed[0].as_str().unwrap().contains('9'));
        assert_eq!(printed[0], printed[1], "{parameter}");
    }
}

/// The workers of a fork server begin alike, so only a shared one gives a second address.
#[cfg(target_os = "linux")]
#[test]
fn tests_share_a_worker_but_never_a_public_one_with_a_secret_one() {
    if !crate::harness::has_sandbox() {
        return;
    }
    let course = course(&[0, 1], "");
    let secret = std::fs::read_to_string(course.path("tests/work/public/a.toml")).unwrap();
    course.write("tests/work/secret/a.toml", secret.replace("name = \"", "name = \"secret "));
    let source = "pub fn f(_: u32) -> bool {
        let block = Box::leak(Box::new([0_u8; 200_000])).as_ptr(); print!(\"{block:?}\"); true }";
    let addresses = |without: &str| {
        let mut command = course.command(source);
        each(&run(command.args(["--reveal", "-j1"]).env("GRADER_WITHOUT", without)), "stdout")
    };
    let (alone, together) = (addresses("batches"), addresses(""));
    assert_eq!(alone[0], alone[1]);
    assert_ne!(together[0], together[1]);
    assert_eq!(together[0], together[2]);
}
