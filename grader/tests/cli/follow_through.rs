//! Tests the marks for a function that fails only through another.

use serde_json::{Value, json};

use crate::harness::{Course, Outcome, assert_has};

const MODEL: &str = "fn unseen_helper() -> i32 { 2 }
pub fn double(n: i32) -> i32 { eprintln!(\"unseen words\"); n * unseen_helper() }
pub fn times_four(n: i32) -> i32 { n * 4 }
pub fn times_eight(n: i32) -> i32 { n * 8 }";
const DOUBLE: &str = "pub fn double(n: i32) -> i32 { n * 2 }\n";
const WRONG_DOUBLE: &str = "/// Doubles.\n#[inline]\npub fn double(n: i32) -> i32 { n * 3 }\n";
const CALLERS: &str = "fn again(n: i32) -> i32 { double(n) }
pub fn times_four(n: i32) -> i32 { again(again(n)) }
pub fn times_eight(n: i32) -> i32 { double(times_four(n)) }\n";

fn course(rest_of_manifest: &str) -> Course {
    let course = Course::new(
        &[
            ("fn double(n: i32) -> i32", "double(1)", "2"),
            ("fn times_four(n: i32) -> i32", "times_four(1)", "4"),
            ("fn times_eight(n: i32) -> i32", "times_eight(1)", "8"),
        ],
        &format!(
            "reference = 'model.rs'\ntemplate = 'start.rs'\nfollow_through = '25%'\n{rest_of_manifest}"
        ),
    );
    course.write("tests/work/model.rs", MODEL);
    course.write("tests/work/start.rs", "");
    course.write(
        "tests/work/secret/s.toml",
        "test = [{ name = 'far', points = 4, cases = [{ call = 'times_four(707)', expect = '2828' }] }]",
    );
    course
}

fn scores(outcome: &Outcome) -> Value {
    outcome.tests().iter().map(|test| test["score"].clone()).collect()
}

#[test]
fn a_test_that_passes_with_the_references_callee_earns_its_share_and_shows_nothing_of_it() {
    let course = course("[rules]\ndeny = ['i32::abs']");
    let outcome = course.grade_both_ways(&[WRONG_DOUBLE, CALLERS].concat());
    assert_eq!(scores(&outcome), json!([0, 0.25, 0.25, 1]));
    assert_eq!(outcome.json()["score"], 1.5);
    let helpers = Value::from_iter(outcome.tests().iter().map(|test| test["helped_by"].clone()));
    assert_eq!(helpers, json!([null, ["double"], ["double"], ["double"]]));
    let two_slips =
        course.grade(&[WRONG_DOUBLE, &CALLERS.replace("again(again(n))", "again(n)")].concat());
    assert_eq!(scores(&two_slips), json!([0, 0, 0.25, 0]));
    assert_eq!(two_slips.tests()[2]["helped_by"], json!(["double", "times_four"]));
    assert_eq!(outcome.failure("times_four")["actual"], "9");
    course.write("work.rs", [WRONG_DOUBLE, CALLERS].concat());
    for format in
        ["human", "json", "html", "junit", "gradescope", "autolab", "prairielearn", "github"]
    {
        let shown = course.run(&["work.rs", "--format", format]).stdout;
        assert!(!shown.contains("unseen") && !shown.contains("2828"), "{shown}");
        assert!(format == "json" || shown.contains("ollow-through marks"), "{format}: {shown}");
    }
}

#[test]
fn a_callee_may_fail_in_any_way() {
    let course = course("[limits]\ncpu_time = '200ms'");
    for body in ["todo!()", "panic!()", "loop {}", "n *"] {
        let source = format!("pub fn double(n: i32) -> i32 {{ {body} }}\n{CALLERS}");
        assert_eq!(scores(&course.grade(&source)), json!([0, 0.25, 0.25, 1]), "{body}");
    }
    let broken = format!("pub fn double(n: i32) -> i32 {{ n * }}\n{CALLERS}");
    assert_eq!(self::course("partial_credit = false").grade(&broken).json()["score"], 0);
}

#[test]
fn nothing_is_given_for_what_is_unwritten_wrong_in_itself_or_borrowed_from_a_later_function() {
    let course = course("[rules]\ndeny = ['i32::abs']");
    let with = |double: &str, four: &str| {
        let eight = "pub fn times_eight(n: i32) -> i32 { todo!() }";
        scores(
            &course
                .grade(&format!("{double}pub fn times_four(n: i32) -> i32 {{ {four} }}\n{eight}")),
        )
    };
    for four in [
        "todo!()",
        "double(n); todo!()",
        "double(n)",
        "double(double(n)).abs()",
        "times_eight(n) / 2",
    ] {
        assert_eq!(with(WRONG_DOUBLE, four), json!([0, 0, 0, 0]), "{four}");
    }
    assert_eq!(with(DOUBLE, "double(n) + 1"), json!([1, 0, 0, 0]));
}

#[test]
fn a_broken_reference_is_an_error_that_quotes_nothing() {
    let course = course("");
    course.write("tests/work/model.rs", MODEL.replace("{ 2 }", "{ unseen_mistake }"));
    let outcome = course.grade(&[WRONG_DOUBLE, CALLERS].concat());
    outcome.assert_refused(3, &["follow-through"]);
    assert!(!outcome.stderr.contains("unseen"));
    assert_has(&course.run(&["work.rs", "--reveal"]).stderr, &["unseen_mistake"]);
}

#[test]
fn the_share_is_a_percentage() {
    for share in ["'half'", "'101%'", "0.5"] {
        let course = Course::of_checks(&["a"], &format!("follow_through = {share}"));
        course.grade("").assert_refused(2, &["assignment.toml:3"]);
    }
}

#[test]
#[cfg(feature = "staff")]
fn a_class_and_a_bundle_give_the_marks_and_a_handout_says_that_they_may() {
    use crate::staff::{assert_results, grades, read};

    let (course, source) = (course(""), [WRONG_DOUBLE, CALLERS].concat());
    course.write("in/ada/work.rs", &source);
    // The second run takes the student's build and results from the first.
    for _ in 0..2 {
        assert_results(&grades(&course, "in", &[]), &[("ada", "1.5")]);
        assert_has(&read(&course, "out/grades.csv"), &["0,0.25,0.25,1"]);
    }
    assert_eq!(course.run(&["bundle", "prairielearn", "-o", "kit"]).status, 0);
    let outcome = course.run(&["in/ada", "-a", "kit/tests/assignments/work", "--format", "json"]);
    assert_eq!(outcome.json()["score"], 1.5);

    assert_eq!(course.run(&["handout", "-o", "theirs"]).status, 0);
    let shown = course.run(&["in/ada", "-a", "theirs/tests/work"]).stdout;
    assert_has(&shown, &["Score: 0/3", "Staff grading may give more", "25%"]);
    for folder in ["theirs/tests", "theirs/student-template", "kit/image/assignments", "out"] {
        for file in walkdir::WalkDir::new(course.path(folder)).into_iter().flatten() {
            let content = std::fs::read(file.path()).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&content).contains("unseen words"), "{file:?}");
        }
    }
}

#[test]
fn only_a_written_function_earns_marks_by_the_references_panic() {
    let course = course("[limits]\ncpu_time = '100ms'");
    course.write("tests/work/model.rs", MODEL.replace("n * unseen", "assert!(n > 0); n * unseen"));
    course.write("tests/work/secret/s.toml", "test = [{ name = 'refuses', points = 4, cases = [{ call = 'times_four(0)', expect = 'panic' }] }]");
    let marks = |double: &str, four: &str| {
        let source = format!(
            "pub fn double(n: i32) -> i32 {{ {double} }}
            pub fn times_four(n: i32) -> i32 {{ {four} }}
            fn later() -> i32 {{ unimplemented!() }}
            fn generic<T>() -> T {{ todo!() }}"
        );
        course.grade(&source).tests()[3]["score"].clone()
    };
    for double in ["n * 3", "todo!()", "n *", "loop {}"] {
        assert_eq!(marks(double, "double(double(n))"), 1, "{double}");
        assert_eq!(marks(double, "double(n); todo!()"), 0, "{double}");
    }
    for rest in [
        "later()",
        "generic::<i32>()",
        "None.unwrap_or_else(later)",
        "todo!(\"soon\")",
        "unimplemented!(\"{n}\")",
        "todo!(\"{n} is still to be doubled once more\")",
        &format!("todo!(\"{} {{n}}\")", "long ".repeat(40)),
        // These make the length of the format string a backslash, a letter, and one of each.
        &format!("todo!(\"{}{{n}}\")", "a".repeat(71)),
        &format!("todo!(\"{}{{n}}\")", "a".repeat(76)),
        &format!("todo!(\"{}{{n}}\")", "a".repeat(0x615C - 21)),
        "fn inner() {} todo!()",
        "let _: fn(i32) -> i32 = double; todo!()",
        "macro_rules! soon { () => { todo!() } } soon!()",
    ] {
        assert_eq!(marks("n * 3", &format!("double(n); {rest}")), 0, "{rest}");
    }
    for words in ["overflow not implemented", " not implemented", "9 not implemented: {n}"] {
        let four = format!("assert!(n < 999, \"{words}\"); double(double(n))");
        assert_eq!(marks("n * 3", &four), 1, "{words}");
    }
    let unused = "struct Unused; impl Unused { fn double() { todo!() } fn max() { todo!() } }";
    assert_eq!(marks("n * 3", &format!("{unused} double(double(n)).max(0)")), 1);
}

#[test]
fn a_reference_that_would_clash_with_a_submission_is_refused() {
    let course = course("support = ['given.rs']");
    course.write("tests/work/given.rs", "pub struct Shape;");
    course.write(
        "tests/work/model.rs",
        format!("{MODEL}\nimpl crate::given::Shape {{ fn side() {{}} }}"),
    );
    course.grade(&[WRONG_DOUBLE, CALLERS].concat()).assert_refused(2, &["`Shape` would clash"]);
    if cfg!(feature = "staff") {
        assert_has(&course.run(&["validate"]).stdout, &["`Shape` would clash", "`unsafe = false`"]);
    }
}

#[test]
fn the_report_names_the_cause_of_each_tests_marks() {
    let course = course("");
    // This is right for the second test's argument, so only the first test needs the reference's.
    let four = "pub fn times_four(n: i32) -> i32 { if n == 2 { double(double(n)) } else { 0 } }
        pub fn times_eight(n: i32) -> i32 { double(times_four(n)) }";
    course.write(
        "tests/work/secret/s.toml",
        "test = [{ name = 'two', points = 4, cases = [{ call = 'times_eight(2)', expect = '16' }] }]",
    );
    let shown = course.human(&[WRONG_DOUBLE, four].concat()).stdout.replace('\n', " ");
    assert_has(
        &shown,
        &[
            "with a right `double`: 1 for `times_eight`",
            "with a right `double` and `times_four`: 0.25 for `times_eight`",
        ],
    );
}
