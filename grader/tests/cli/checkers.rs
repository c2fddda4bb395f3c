//! Tests checkers, the staff's functions that judge a result when many answers are right.

use crate::harness::{Course, assert_has};

const CHECKS: &str = r#"
pub fn divides(number: u32, factor: Option<u32>) -> Result<(), String> {
    match factor {
        Some(factor) if factor > 1 && number % factor == 0 => Ok(()),
        _ => Err(format!("That is no factor of {number}.")),
    }
}
pub fn shuffled<T: Ord>(mut before: Vec<T>, mut after: Vec<T>) -> Result<(), String> {
    before.sort();
    after.sort();
    (before == after).then_some(()).ok_or("Other elements.".into())
}
pub fn as_short(_: u32, word: &str, model: &str) -> Result<(), String> {
    (word.len() == model.len()).then_some(()).ok_or("Too long.".into())
}
pub fn rising(calls: &[(u32, u64)]) -> Result<(), String> {
    assert_eq!(calls[0].0, 1000, "cases come as written");
    calls.is_sorted_by(|a, b| a.1 < b.1).then_some(()).ok_or("Not rising.".into())
}
"#;

const TESTS: &str = r#"
test = [
  { name = "factor", points = 1, checker = "checks::divides", cases = [{ call = "factor(1001)" }, { call = "factor(6)" }, { call = "factor(9)" }] },
  { name = "shuffle", points = 1, checker = "shuffled", cases = [{ call = "shuffle([1, 2])" }, { call = "shuffle(['a', 'b'])" }] },
  { name = "word", points = 1, checker = "as_short", cases = [{ call = "word(1)", expect = '"one"' }] },
  { name = "ticket", points = 1, checker = "rising", cases = [{ call = "ticket(1000)" }, { call = "ticket(1)" }] },
]"#;

pub const RIGHT: &str = r#"
pub fn factor(number: u32) -> Option<u32> { (2..=number).find(|it| number % it == 0) }
pub fn shuffle<T: Clone>(items: &[T]) -> Vec<T> { items.iter().rev().cloned().collect() }
pub fn word(_: u32) -> String { "uno".into() }
pub fn ticket(number: u32) -> u64 { 5000 - number as u64 }
"#;

pub fn course(folder: &str) -> Course {
    let signatures = [
        "fn factor(number: u32) -> Option<u32>",
        "fn shuffle<T: Clone>(items: &[T]) -> Vec<T>",
        "fn word(number: u32) -> String",
        "fn ticket(number: u32) -> u64",
    ];
    let course = Course::empty();
    course.write(
        "tests/work/assignment.toml",
        format!("file = 'work.rs'\nfunctions = {signatures:?}"),
    );
    course.write(&format!("tests/work/{folder}/a.toml"), TESTS);
    course.write(&format!("tests/work/{folder}/checks.rs"), CHECKS);
    course
}

#[test]
fn a_checker_accepts_any_right_answer_and_says_why_not() {
    let course = course("public");
    course.grade_both_ways(RIGHT).assert_fails(&[]);
    let wrong = RIGHT
        .replace("number % it == 0", "*it == 2")
        .replace("rev()", "skip(1)")
        .replace("uno", "eins")
        .replace("5000 - ", "");
    let outcome = course.grade(&wrong);
    outcome
        .assert_fails(&["factor", "shuffle", "word", "ticket"].map(|name| (name, "wrong_answer")));
    let expected = serde_json::json!({ "call": "factor(9)", "actual": "Some(2)", "message": "That is no factor of 9." });
    assert_eq!(outcome.failure("factor"), expected);
    assert_eq!(outcome.failure("ticket")["call"], "ticket(1000)\nticket(1)");
    assert_eq!(outcome.failure("ticket")["actual"], "[1000, 1]");
    assert_has(
        &course.human(&wrong).stdout,
        &["actual    Some(2)\n  problem   That is no factor of 9."],
    );
}

#[test]
fn a_call_that_does_not_return_keeps_its_own_verdict() {
    let source = RIGHT
        .replace("5000 - ", "500 - ")
        .replace("(2..=number)", "assert!(number < 100); (2..=number)");
    course("public").grade(&source).assert_fails(&[("factor", "panicked"), ("ticket", "panicked")]);
}

#[test]
fn a_checker_that_fails_gives_no_score_and_no_secret() {
    let course = course("secret");
    let wrong = RIGHT.replace("number % it == 0", "*it == 2");
    let outcome = course.grade(&wrong);
    outcome.assert_fails(&[("factor", "failed")]);
    assert!(!outcome.stdout.contains("no factor"));

    for body in ["panic!(\"case {number}\");", "std::process::exit(0);"] {
        course.write(
            "tests/work/secret/checks.rs",
            CHECKS.replace("match factor", &format!("{body} match factor")),
        );
        let outcome = course.grade(RIGHT);
        outcome.assert_refused(3, &["the checker `checks::divides` failed", "a.toml:3"]);
        assert!(!outcome.stderr.contains("case 6"));
    }
    course.write("tests/work/secret/checks.rs", CHECKS.replace("factor > 1", "factor > hidden"));
    let outcome = course.grade(RIGHT);
    outcome.assert_refused(2, &["checks.rs:4", "doesn't compile"]);
    assert!(!outcome.stderr.contains("hidden"));
    course.run(&["work.rs", "--reveal"]).assert_refused(2, &["cannot find value `hidden`"]);
}

#[test]
fn a_checker_that_does_not_fit_is_refused_with_the_forms_that_would() {
    let rows: [(_, _, _, &[&str]); 6] = [
        (
            "checks.rs",
            "number: u32, factor",
            "number: i64, factor",
            &["(u32, Option<u32>)", "(&[(u32, Option<u32>)])"],
        ),
        ("checks.rs", "pub fn divides", "fn divides", &["a.toml:3", "must be `pub`"]),
        (
            "checks.rs",
            "u64)]) -> Result<(), String>",
            "u64)]) -> Result<(), Box<str>>",
            &["a.toml:6", "Result<(), String>"],
        ),
        ("a.toml", "checks::divides", "checks::divide", &["no such function"]),
        (
            "a.toml",
            r#""factor(6)""#,
            r#""factor(6)", expect = "None""#,
            &["takes no expected value"],
        ),
        ("a.toml", r#", expect = '"one"'"#, "", &["no `expect`", "grader bless"]),
    ];
    for (file, old, new, words) in rows {
        let course = course("public");
        course.write(
            &format!("tests/work/public/{file}"),
            if file == "a.toml" { TESTS } else { CHECKS }.replace(old, new),
        );
        course.grade(RIGHT).assert_refused(2, words);
    }
}

#[test]
fn a_public_test_cannot_use_secret_code() {
    let course = course("secret");
    std::fs::remove_file(course.path("tests/work/secret/a.toml")).unwrap();
    course.write("tests/work/public/a.toml", TESTS);
    course.grade(RIGHT).assert_refused(2, &["no such function"]);
}

#[test]
fn a_checker_that_fails_on_a_spare_case_costs_no_grade() {
    let course = course("secret");
    course.write("tests/work/assignment.toml", "file = 'work.rs'\ncounterexamples = true\nfunctions = ['fn factor(number: u32) -> Option<u32>']");
    let test = |spare: u32| {
        format!(
            "test = [{{ name = 'a', points = 1, checker = 'divides', cases = [{{ call = 'factor(9)' }}], spare_cases = [{{ call = 'factor({spare})' }}] }}]"
        )
    };
    course.write(
        "tests/work/secret/checks.rs",
        CHECKS.replace("match factor", "assert!(number != 1); match factor"),
    );
    for (spare, is_shown) in [(3, true), (1, false)] {
        course.write("tests/work/secret/a.toml", test(spare));
        let outcome = course.grade("pub fn factor(_: u32) -> Option<u32> { Some(2) }");
        outcome.assert_fails(&[("factor", "failed")]);
        assert_eq!(outcome.stdout.contains("counterexample"), is_shown);
    }
}
