//! Tests the command line: what is graded, where the report goes, and the exit status.

use std::fs;
use std::process::Stdio;

use crate::harness::{Course, assert_has, eventually, fixtures, grader, lists, run};

const RIGHT: &str = "pub fn a() -> bool { true }";
const WRONG: &str = "pub fn a() -> bool { false }";

fn names(arguments: &[&str]) -> Vec<String> {
    let tests = lists("passed", &[&["--format", "json"], arguments].concat()).tests();
    tests.iter().map(|test| test["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn tests_come_in_written_order_with_any_number_of_jobs() {
    let all =
        ["first/total", "first/mean", "first/pairs", "first/table", "second/negative numbers"];
    assert_eq!(names(&["-j", "1"]), all);
    assert_eq!(names(&["--jobs", "8"]), all);
    assert_eq!(names(&["--public"]), all[..4]);
}

#[test]
fn only_matches_a_name_or_a_function() {
    assert_eq!(names(&["--only", "total"]), ["first/total", "second/negative numbers"]);
    assert_eq!(names(&["--only", "negative"]), ["second/negative numbers"]);
    lists("passed", &["--only", "totl"]).assert_refused(2, &["totl", "did you mean `total`?"]);
}

#[test]
fn min_score_decides_the_exit_status() {
    assert_eq!(lists("failed", &[]).status, 1);
    assert_eq!(lists("failed", &["--min-score", "6"]).status, 0);
    assert_eq!(lists("failed", &["--min-score", "6.5"]).status, 1);
    assert_eq!(lists("failed", &["--public"]).status, 0);
    lists("failed", &["--min-score", "many"]).assert_refused(2, &["--min-score"]);
    lists("failed", &["-j", "0"]).assert_refused(2, &["--jobs"]);
}

#[test]
fn extra_credit_counts_in_the_score_alone() {
    let course = Course::of_checks(&["a", "b"], "");
    course.write(
        "tests/work/public/a.toml",
        r#"test = [{ name = "a", points = 1, cases = [{ call = "a()", expect = "true" }] },
                   { name = "b", points = 5, extra_credit = true, cases = [{ call = "b()", expect = "true" }] }]"#,
    );
    for (a, b, score, status) in [(true, true, 6, 0), (true, false, 1, 0), (false, true, 5, 1)] {
        let outcome =
            course.grade(&format!("pub fn a() -> bool {{ {a} }} pub fn b() -> bool {{ {b} }}"));
        assert_eq!(
            (&outcome.json()["score"], &outcome.json()["max_score"], outcome.status),
            (&score.into(), &1.into(), status)
        );
    }
}

#[test]
fn run_is_the_default_command_and_the_template_the_default_submission() {
    for command in [&[][..], &["run"]] {
        let outcome = run(grader().current_dir(fixtures()).args(command).args(["-a", "lists"]));
        assert_has(&outcome.stdout, &["not_implemented.rs", "Score: 0/10"]);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (1, ""));
    }
}

#[test]
fn the_report_can_go_to_a_file_but_not_over_source() {
    let course = Course::of_checks(&["a"], "");
    let outcome = run(course.command(RIGHT).args(["-o", "report.json"]));
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""));
    assert_has(&fs::read_to_string(course.path("report.json")).unwrap(), &["\"passed\""]);

    run(course.command(RIGHT).args(["-o", "work.rs"])).assert_refused(2, &["overwrite"]);
    assert_eq!(fs::read_to_string(course.path("work.rs")).unwrap(), RIGHT);
    run(course.command(RIGHT).args(["-o", "no/such/folder"]))
        .assert_refused(2, &["no/such/folder"]);
}

#[test]
fn a_folder_is_searched_for_the_assignments_file() {
    let course = Course::of_checks(&["a"], "");
    course.write("mine/src/Work.rs", RIGHT);
    course.write("mine/target/work.rs", WRONG);
    course.write("mine/Cargo.toml", "never read");
    course.write("mine/build.rs", "never run");
    assert_eq!(run(course.grader().arg("mine")).status, 0);

    course.write("mine/old/work.rs", WRONG);
    run(course.grader().arg("mine")).assert_refused(2, &["Work.rs", "old", "differ"]);
    run(course.grader().arg("tests")).assert_refused(2, &["no work.rs", "tests"]);
    run(course.grader().arg("absent.rs")).assert_refused(2, &["absent.rs"]);
    run(&mut course.grader()).assert_refused(2, &["template"]);
}

#[test]
fn the_assignment_is_chosen_by_flag_then_file_name_then_course() {
    let course = Course::of_checks(&["a"], "");
    course
        .write("tests/other/assignment.toml", "file = 'other.rs'\nfunctions = ['fn a() -> bool']");
    course.write(
        "tests/other/public/a.toml",
        fs::read(course.path("tests/work/public/a.toml")).unwrap(),
    );
    let deep = course.write("deep/down/any.rs", RIGHT);
    course.write("deep/down/work.rs", RIGHT);
    let ask = |arguments: &[&str]| {
        run(grader().current_dir(deep.parent().unwrap()).args(arguments).args(["--format", "json"]))
    };

    ask(&["any.rs"]).assert_refused(2, &["-a", "other, work"]);
    ask(&["any.rs", "-a", "wrok"]).assert_refused(2, &["wrok", "other, work"]);
    course.write("tests/course.toml", "current = 'other'");
    assert_eq!(ask(&["any.rs"]).json()["assignment"], "other");
    assert_eq!(ask(&["work.rs"]).json()["assignment"], "work");
    assert_eq!(ask(&["work.rs", "-a", "other"]).json()["assignment"], "other");
    assert_eq!(ask(&["any.rs", "-a", "../../tests/work"]).json()["assignment"], "work");
    course.write("tests/course.toml", "current = 'gone'");
    ask(&["any.rs"]).assert_refused(2, &["course.toml:1:11"]);
}

#[test]
fn without_a_compiler_it_says_what_to_install() {
    let course = Course::of_checks(&["a"], "");
    run(course.command(RIGHT).env("PATH", "").env_remove("RUSTC"))
        .assert_refused(3, &["rustc", "rustup.rs"]);
    run(course.grader().arg("doctor").env("RUSTC", "no-such-rustc"))
        .assert_refused(3, &["no-such-rustc"]);
}

#[test]
fn a_damaged_or_unusable_cache_changes_nothing() {
    let course = Course::of_checks(&["a"], "");
    let grade = |cache: &str| run(course.command(RIGHT).env("GRADER_CACHE", course.path(cache)));
    let fresh = grade("cache");
    fresh.assert_fails(&[]);
    let entries = walkdir::WalkDir::new(course.path("cache/v1")).into_iter();
    let entries: Vec<_> =
        entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect();
    assert!(!entries.is_empty());
    entries.iter().for_each(|entry| fs::write(entry, [7; 100]).unwrap());
    assert_eq!(grade("cache").stdout, fresh.stdout);
    assert_eq!(grade("work.rs/not a folder").stdout, fresh.stdout);
}

#[test]
fn watch_grades_again_after_each_save_and_outlives_mistakes() {
    let course = Course::of_checks(&["a"], "");
    course.write("work.rs", WRONG);
    let log = fs::File::create(course.path("log")).unwrap();
    let mut command = course.grader();
    command
        .args(["work.rs", "--watch"])
        .stdin(Stdio::null())
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    let mut watcher = command.spawn().unwrap();
    let after = |gradings: usize| {
        let text = eventually("it has graded", || {
            fs::read_to_string(course.path("log"))
                .ok()
                .filter(|text| text.matches("Watching").count() >= gradings)
        });
        text.split("Watching").nth(gradings - 1).unwrap().to_owned()
    };
    let first = after(1);
    course.write("work.rs", RIGHT);
    let second = after(2);
    course.write("tests/work/public/b.toml", "nonsense");
    let third = after(3);
    fs::remove_file(course.path("tests/work/public/b.toml")).unwrap();
    let fourth = after(4);
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    for (text, word) in [(first, "0/1"), (second, "1/1"), (third, "b.toml:1"), (fourth, "1/1")] {
        assert_has(&text, &[word]);
    }
}
