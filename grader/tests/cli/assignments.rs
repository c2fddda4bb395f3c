//! Tests that a mistake in an assignment gives exit status 2, and that the message points to it.

use crate::harness::{Course, run};

const MANIFEST: &str = "tests/work/assignment.toml";
const TESTS: &str = "tests/work/public/a.toml";
const FUNCTIONS: &str = r#"functions = [
  "fn sum(x: &[u8]) -> i32",
  "fn most<T: Ord>(x: Vec<T>) -> Option<T>",
]"#;

fn errors(file: &str, contents: &[String]) -> String {
    let course = Course::new(&[("", "sum([1])", "1")], "");
    course.write(MANIFEST, format!("file = \"work.rs\"\n{FUNCTIONS}"));
    let error = |content: &String| {
        course.write(file, content);
        let outcome = course.grade("");
        outcome.assert_refused(2, &["^"]);
        outcome.stderr.replace("tests\\work\\", "tests/work/").replace("public\\", "public/")
    };
    contents.iter().map(error).collect::<Vec<_>>().join("\n")
}

#[test]
fn mistakes_in_a_manifest() {
    let after_functions = [
        "titel = \"x\"",
        "[limits]\ncpu_time = \"3 parsecs\"",
        "[limits]\nmemory = 512",
        "version = 2",
        "support = [\"gone.rs\"]",
        "[rules]\nallow = [\"Vec.push\"]",
        "title = “Work”",
        "title\u{a0}= 'Work'",
    ];
    let functions = [
        "\"fn sum(x: &[u8] -> i32\"",
        "\"fn sum(x: std::cell::Cell<u8>)\"",
        "\"fn sum()\", \"fn sum()\"",
        "\"fn sum(x: &[u8]) -> i32\", \"fn f<T: Sorted>(x: T)\"",
    ];
    let mut manifests =
        after_functions.map(|rest| format!("file = \"work.rs\"\n{FUNCTIONS}\n{rest}")).to_vec();
    manifests.extend(
        functions.map(|functions| format!("file = \"work.rs\"\nfunctions = [{functions}]")),
    );
    manifests.push(format!("file = \"../work.rs\"\n{FUNCTIONS}"));
    insta::assert_snapshot!(errors(MANIFEST, &manifests));
}

#[test]
fn mistakes_in_a_test_file() {
    let test =
        |case: &str| format!("[[test]]\nname = \"t\"\npoints = 1\ncases = [\n  {case},\n]\n");
    let good = test(r#"{ call = "sum([1])", expect = "1" }"#);
    let mut files = [
        r#"{ call = "sum([1])", expects = "1" }"#,
        r#"{ call = "smu([1])", expect = "1" }"#,
        r#"{ call = "sum([1, \"two\"])", expect = "1" }"#,
        r#"{ call = "sum([1, 256])", expect = "1" }"#,
        r#"{ call = "sum([1])", expect = "[1]" }"#,
        r#"{ call = "sum([1], 2)", expect = "1" }"#,
        r#"{ call = "sum([1 2])", expect = "1" }"#,
        r#"{ call = "most([1, 2])", expect = "Some('a')" }"#,
        r#"{ call = "most([1.5])", expect = "Some(1.5)" }"#,
        r#"{ call = "sum([])", expect = "0" }, { call = "most([])", expect = "None" }"#,
    ]
    .map(test)
    .to_vec();
    files.extend([
        good.repeat(2),
        good.replace("points = 1", "points = -1"),
        good.replace("points = 1", "points = 1\ncompare = \"unordered\""),
    ]);
    files.push("[[test]]\nname = \"t\"\npoints = 1\ncases = []".into());
    insta::assert_snapshot!(errors(TESTS, &files));
}

#[test]
fn a_name_is_unique_across_public_and_secret_tests() {
    let course = Course::of_checks(&["a"], "");
    course.write("tests/work/secret/a.toml", std::fs::read(course.path(TESTS)).unwrap());
    course.grade("").assert_refused(2, &["duplicate test name `a/0`", "a.toml:2"]);
}

#[test]
fn an_assignment_without_tests_is_not_full_marks() {
    let course = Course::of_checks(&["a"], "");
    course.write(TESTS, "");
    course.grade("").assert_refused(2, &["a.toml is empty"]);
    course.write(TESTS, "# To do.");
    course.grade("").assert_refused(2, &["no tests"]);
}

#[test]
fn a_support_module_that_does_not_compile_is_not_the_students_fault() {
    let course = Course::of_checks(&["a"], "support = ['given.rs']");
    course.write("tests/work/given.rs", "pub fn one() -> i32 { true }");
    course
        .grade("pub fn a() -> bool { true }")
        .assert_refused(2, &["given.rs:1", "mismatched types"]);
}

#[test]
fn the_assignments_own_support_module_is_the_one_that_counts() {
    let course = Course::of_checks(&["a"], "support = ['given.rs']");
    course.write("tests/work/given.rs", "pub(crate) fn answer() -> bool { true }");
    course.write("mine/given.rs", "pub fn answer() -> bool { false }");
    course.write("mine/work.rs", "pub fn a() -> bool { crate::given::answer() && super::given::answer() && crate::work::b() } fn b() -> bool { true }");
    assert_eq!(run(course.grader().arg("mine")).status, 0);
}
