//! Tests what a student sees. Each verdict has a submission and a snapshot that are named after it.

use crate::harness::{Course, assert_has, lists};

macro_rules! verdicts {
    ($($verdict:ident: [$($function:literal),*],)*) => {$(
        #[test]
        fn $verdict() {
            let name = stringify!($verdict);
            for sandbox in ["auto", "off"] {
                lists(name, &["--format", "json", "--sandbox", sandbox]).assert_fails(&[$(($function, name)),*]);
            }
            insta::assert_snapshot!(lists(name, &["--sandbox", "off"]).stdout.replace("submissions\\", "submissions/"));
        }
    )*};
}

verdicts! {
    passed: [],
    failed: ["total"],
    wrong_answer: ["total", "mean", "pairs", "table"],
    not_implemented: ["total", "mean", "pairs", "table"],
    panicked: ["mean", "table"],
    stack_overflow: ["table"],
    crashed: ["mean", "table"],
    timed_out: ["table"],
    out_of_memory: ["table"],
    output_limit: ["table"],
    printed: ["table"],
    missing: ["pairs", "table"],
    wrong_signature: ["pairs", "table"],
    compile_error: ["total", "mean"],
    rule_broken: ["total"],
}

#[test]
fn the_json_report_has_the_documented_shape() {
    let mut report =
        lists("wrong_answer", &["--format", "json", "--sandbox", "off", "--only", "total"]).json();
    report["submission"].take();
    report["fingerprints"]["compiler"].take();
    insta::assert_snapshot!(serde_json::to_string_pretty(&report).unwrap());
}

#[test]
fn long_values_are_cut_around_their_first_difference() {
    let numbers = format!("{:?}", Vec::from_iter(0..300));
    let text = format!("{:?}", "to be or not ".repeat(30));
    let rows = format!("{:?}", Vec::from_iter((0..40).map(|row| [row; 3])));
    let course = Course::new(
        &[
            ("fn flat() -> Vec<i32>", "flat()", &numbers),
            ("fn short() -> Vec<i32>", "short()", &numbers),
            ("fn text() -> String", "text()", &text),
            ("fn rows() -> Vec<[i32; 3]>", "rows()", &rows),
            ("fn small() -> Vec<i32>", "small()", "[6, 3]"),
        ],
        "",
    );
    let outcome = course.human(
        r#"pub fn flat() -> Vec<i32> { (0..300).map(|n| if n == 170 { -1 } else { n }).collect() }
        pub fn short() -> Vec<i32> { (0..299).collect() }
        pub fn text() -> String { "to be or not ".repeat(20) + &"to see or not ".repeat(10) }
        pub fn rows() -> Vec<[i32; 3]> { (0..40).filter(|&n| n != 25).map(|n| [n; 3]).collect() }
        pub fn small() -> Vec<i32> { vec![5, 6, 7, 3] }"#,
    );
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn the_summary_names_the_function_at_the_bottom() {
    let course = Course::of_checks(&["top", "middle", "bottom", "apart"], "");
    let source = |bottom: &str| {
        format!(
            "pub fn top() -> bool {{ helper() }} fn helper() -> bool {{ middle() }} pub fn middle() -> bool {{ bottom() }}
            pub fn bottom() -> bool {{ {bottom} }} pub fn apart() -> bool {{ false }}"
        )
    };
    assert_has(
        &course.human(&source("false")).stdout,
        &["Fix `bottom` first: top and middle call it and fail too."],
    );
    assert_has(
        &course.human(&source("todo!()")).stdout,
        &["Write `bottom` first: top and middle", "waits for bottom"],
    );
}

#[test]
fn blame_stops_at_a_function_that_works() {
    let source = "pub fn top() -> bool { !middle() } pub fn middle() -> bool { bottom() || true } pub fn bottom() -> bool { false }";
    let text = Course::of_checks(&["top", "middle", "bottom"], "").human(source).stdout;
    assert_has(&text, &["top()", "bottom()"]);
    assert!(!text.contains("first"), "{text}");
}

#[test]
fn only_does_not_hide_that_the_mistake_is_in_a_callee() {
    let course = Course::of_checks(&["top", "bottom"], "");
    course
        .write("work.rs", "pub fn top() -> bool { bottom() }\npub fn bottom() -> bool { todo!() }");
    let text = crate::harness::run(course.grader().args(["work.rs", "--only", "top"])).stdout;
    assert_has(&text, &["work.rs:2:", "tested here", "bottom"]);
    assert!(!text.contains("to do"), "{text}");
}

#[test]
fn a_huge_wrong_answer_is_not_kept() {
    let outcome = Course::new(&[("fn a() -> Vec<u8>", "a()", "[]")], "")
        .grade("pub fn a() -> Vec<u8> { vec![7; 100_000] }");
    outcome.assert_fails(&[("a", "wrong_answer")]);
    assert_has(&outcome.message("a"), &["300000 characters"]);
    assert_eq!(outcome.failure("a")["actual"].as_str().unwrap().chars().count(), 2001);
}

#[test]
fn functions_that_call_each_other_are_both_shown() {
    let course = Course::new(
        &[
            ("fn even(n: u8) -> bool", "even(2)", "true"),
            ("fn odd(n: u8) -> bool", "odd(2)", "false"),
        ],
        "",
    );
    let outcome = course.human("pub fn even(n: u8) -> bool { n > 0 && odd(n - 1) } pub fn odd(n: u8) -> bool { n == 0 || even(n - 1) }");
    assert_has(&outcome.stdout, &["even(2)", "odd(2)"]);
}

#[test]
fn a_panic_inside_std_is_placed_in_the_students_file() {
    let course = Course::new(&[("fn power(n: i32) -> i32", "power(99)", "1")], "");
    let outcome = course
        .grade_both_ways("\n\npub fn power(n: i32) -> i32 {\n    [n, i32::MAX].iter().sum()\n}");
    let location = &outcome.failure("power")["location"];
    assert_eq!(
        (&location["file"], &location["line"]),
        (&"work.rs".into(), &4.into()),
        "{}",
        outcome.stdout
    );
}

#[test]
fn nothing_that_a_submission_writes_can_steer_a_terminal() {
    let course = Course::new(
        &[
            ("fn a() -> bool", "a()", "true"),
            ("fn b() -> String", "b()", "\"\""),
            ("fn c()", "c()", "()"),
        ],
        "",
    );
    let source = "const E: &str = \"\\x1b]0;x\\x07\\r\\u{9b}2J\\u{202e}\\x7f\";
        pub fn a() -> bool { print!(\"{E}\"); eprint!(\"{E}\"); panic!(\"{E}\") } // \x1b[31m
        pub fn b() -> String { E.into() }
        pub fn c() { compile_error!(\"\\x1b[2J\") }";
    for text in [course.human(source).stdout, course.grade(source).stdout] {
        assert_has(&text, &["]0;x", "2J"]);
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
            "{text:?}"
        );
    }
}

#[test]
fn standard_error_is_shown_back_for_a_test_that_passes() {
    let course = Course::of_checks(&["a"], "[rules]");
    let outcome = course.human("pub fn a() -> bool { eprintln!(\"seen {}\", 6 * 7); dbg!(true) }");
    assert_has(&outcome.stdout, &["seen 42", "[work.rs:1:", "Score: 1/1"]);
}

#[test]
fn extra_credit_is_told_apart_and_hides_no_failure() {
    let course = Course::of_checks(&["a", "b", "c"], "");
    let test = |name: &str, extra: bool| {
        format!(
            "[[test]]\nname = '{name}'\npoints = 2\nextra_credit = {extra}\ncases = [{{ call = '{name}()', expect = 'true' }}]\n"
        )
    };
    course
        .write("tests/work/public/a.toml", test("a", false) + &test("b", true) + &test("c", true));
    let outcome = course.human(
        "pub fn a() -> bool { false } pub fn b() -> bool { true } pub fn c() -> bool { false }",
    );
    assert_has(
        &outcome.stdout,
        &["c  0/2 extra", "Score: 2/2", "Without the extra credit, that is 0."],
    );
    assert_eq!(outcome.status, 1);
}
