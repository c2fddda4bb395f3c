//! Compares this grader's results with those on another system, or with another Rust. `.ci/run` sets
//! `GRADER_TEST_OTHER` to the command that starts the other grader, such as `wine grader.exe`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Course, Outcome, fixtures, grader, repository, run};
use crate::packages::Lab;
use crate::programs;

/// Grades on both machines, asserts that the results agree, and returns them.
#[track_caller]
fn on_both(folder: &std::path::Path, arguments: &[&str]) -> Outcome {
    let words = std::env::var("GRADER_TEST_OTHER").expect("GRADER_TEST_OTHER must be set");
    let mut other = Command::new("env");
    other.args(words.split(' '));
    let [own, other] = [grader(), other].map(|mut command| {
        run(command.current_dir(folder).args(arguments).args(["--format", "json"]))
    });
    let results = |outcome: &Outcome| {
        let result =
            |test: &Value| json!([test["name"], test["verdict"], test["score"], test["helped_by"]]);
        let callees = |function: &Value| function["calls_failing"].clone();
        let functions =
            Vec::from_iter(outcome.json()["functions"].as_array().unwrap().iter().map(callees));
        (Vec::from_iter(outcome.tests().iter().map(result)), functions)
    };
    let machine = |outcome: &Outcome| {
        json!([outcome.json()["fingerprints"]["compiler"], outcome.json()["sandbox"]])
    };
    assert_ne!(machine(&own), machine(&other), "this is no other machine");
    assert_eq!(results(&own), results(&other), "{arguments:?}: {}", other.stdout);
    other
}

#[test]
#[ignore = "needs another system or another Rust"]
fn the_references_earn_full_marks() {
    // A bundle has its generated cases and its dependencies, so any grader can use it, with no network.
    let desk = Course::empty();
    for (name, reference) in
        [("puzzle", "reference"), ("fifteen", "reference"), ("search", "reference/search")]
    {
        let arguments = ["bundle", "prairielearn", "-a", name, "-o"];
        assert_eq!(
            run(grader().current_dir(repository()).args(arguments).arg(desk.path(name))).status,
            0
        );
        let assignment = desk.path(&format!("{name}/tests/assignments/{name}"));
        assert_eq!(
            on_both(repository(), &[reference, "-a", assignment.to_str().unwrap()]).status,
            0
        );
    }
}

#[test]
#[ignore = "needs another system or another Rust"]
fn each_verdict_is_the_same() {
    for file in fs::read_dir(fixtures().join("submissions")).unwrap().flatten() {
        let name = file.file_name().into_string().unwrap();
        let outcome = on_both(&fixtures(), &[&format!("submissions/{name}"), "-a", "lists"]);
        assert!(
            outcome.tests().iter().any(|it| it["verdict"] == name.trim_end_matches(".rs")),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs another system or another Rust"]
fn rules_partial_credit_and_follow_through_are_the_same() {
    let rows = [
        ("right", "true", "passed"),
        ("closure", "let f = || [1].contains(&1); f()", "rule_broken"),
        ("block", "poll(async { [1].contains(&1) })", "rule_broken"),
        ("function", "poll(later())", "rule_broken"),
        ("typo", "tru", "compile_error"),
        ("caller", "typo()", "compile_error"),
        ("wrong", "false", "wrong_answer"),
        ("misled", "wrong()", "wrong_answer"),
    ];
    let manifest =
        "reference = 'model.rs'\nfollow_through = '50%'\n[rules]\ndeny = ['slice::contains']";
    let course = Course::of_checks(&rows.map(|it| it.0), manifest);
    let source = |body: fn(&str) -> &str| {
        String::from_iter(
            rows.map(|(name, own, _)| format!("pub fn {name}() -> bool {{ {} }}\n", body(own))),
        )
    };
    let helpers = "async fn later() -> bool { [1].contains(&1) }
        use std::task::{Context, Waker};
        fn poll(work: impl Future) -> bool { std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())).is_ready() }";
    course.write("tests/work/model.rs", source(|_| "true"));
    course.write("work.rs", source(|own| own) + helpers);
    let outcome = on_both(&course.path(""), &["work.rs"]);
    assert_eq!(
        Vec::from_iter(outcome.tests().iter().map(|it| it["verdict"].clone())),
        rows.map(|it| it.2)
    );
    assert_eq!(outcome.json()["score"], 2);

    course.write("work.rs", format!("pub fn right() -> bool {{ {}true }}", "!".repeat(200_000)));
    assert_eq!(on_both(&course.path(""), &["work.rs"]).tests()[0]["verdict"], "compile_error");
}

#[test]
#[ignore = "needs another system or another Rust"]
fn a_packages_verdicts_are_the_same() {
    let rows = [
        ("right", "std::fs::write(std::env::temp_dir().join(\"a\"), \"a\").is_ok()"),
        ("wrong", "false"),
        ("panics", "panic!()"),
        ("unwritten", "todo!()"),
        ("typo", "tru"),
        ("exits", "std::process::exit(0)"),
        ("endless", "loop {}"),
        ("deep", "std::hint::black_box(deep()) || wrong()"),
        ("greedy", "std::hint::black_box(vec![1_u8; 200 << 20])[0] == 1"),
    ];
    let lab = Lab::of_checks(
        &rows.map(|it| it.0),
        "limits = { cpu_time = '1s', memory = '32MiB', stack = '8MiB' }",
    );
    lab.write(
        "work/src/lib.rs",
        String::from_iter(
            rows.map(|(name, body)| format!("pub fn {name}() -> bool {{ {body} }}\n")),
        ),
    );
    assert_eq!(on_both(&lab.path(""), &["work"]).json()["score"], 1);
}

#[test]
#[ignore = "needs another system or another Rust"]
fn a_programs_verdicts_are_the_same() {
    let (course, source) = programs::by_argument(
        &[
            (
                "right",
                "io::copy(&mut io::stdin(), &mut io::stdout()).unwrap();",
                "stdin = 'a', stdout = 'a'",
            ),
            (
                "writes",
                "fs::copy(\"a\", \"b\").unwrap();",
                "files = { a = 'x' }, writes = { b = 'x' }",
            ),
            ("wrong", "process::exit(3)", ""),
            ("panics", "panic!()", ""),
            ("unwritten", "todo!()", ""),
            ("typo", "tru", ""),
            ("endless", "loop {}", ""),
            (
                "greedy",
                "std::hint::black_box(vec![1_u8; 200 << 20]); std::thread::sleep(std::time::Duration::from_millis(500))",
                "",
            ),
        ],
        "limits = { cpu_time = '1s', memory = '32MiB', stack = '8MiB' }",
    );
    course.write("work.rs", source);
    assert_eq!(on_both(&course.path(""), &["work.rs"]).json()["score"], 2);
}
