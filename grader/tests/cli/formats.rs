//! Tests the report formats that other programs read.

use std::fs;

use serde_json::json;

use crate::harness::{Course, Outcome, assert_has, lists, run};

const FORMATS: [&str; 8] =
    ["human", "json", "junit", "html", "github", "gradescope", "autolab", "prairielearn"];

fn report(format: &str) -> Outcome {
    lists("wrong_answer", &["--format", format, "--sandbox", "off"])
}

#[test]
fn no_format_shows_a_secret_case_or_changes_the_exit_status() {
    for format in FORMATS {
        let outcome = lists("failed", &["--format", format]);
        assert_eq!(outcome.status, 1, "{format}");
        assert!(
            !["73105", "73104", "73106", "staff alone"]
                .iter()
                .any(|secret| outcome.stdout.contains(secret)),
            "{format}"
        );
        assert_has(&lists("failed", &["--format", format, "--reveal"]).stdout, &["73105"]);
    }
}

#[test]
fn junit() {
    insta::assert_snapshot!(lists("panicked", &["--format", "junit"]).stdout.replace('\\', "/"));
}

#[test]
fn github_annotates_lines_and_writes_a_summary() {
    let course = Course::of_checks(&["fine", "wrong", "panics", "broken"], "");
    course.write("a,b.rs", "pub fn fine() -> bool { true }\npub fn wrong() -> bool { false }\npub fn panics() -> bool {\n panic!(\"50%\") }\npub fn broken() -> bool {\n 1 }");
    let text = run(course
        .grader()
        .args(["a,b.rs", "--format", "github"])
        .env("GITHUB_STEP_SUMMARY", course.path("summary")))
    .stdout;
    let annotation =
        |line: u8, title: &str| format!("\n::error file=a%2Cb.rs,line={line},title={title}");
    assert_has(
        &text,
        &[
            &annotation(2, "wrong%3A wrong answer::"),
            &annotation(4, "panics"),
            &annotation(6, "broken"),
            "50%25%0A",
        ],
    );
    assert_has(&fs::read_to_string(course.path("summary")).unwrap(), &["1/4", "| `wrong` | 0/1 |"]);
}

#[test]
fn gradescope_keeps_secret_tests_until_publication() {
    let results = report("gradescope").json();
    assert_eq!((&results["score"], &results["output_format"]), (&json!(0), &json!("text")));
    let tests = results["tests"].as_array().unwrap();
    assert_eq!([&tests[0]["visibility"], &tests[4]["visibility"]], ["visible", "after_published"]);
    assert_eq!((&tests[2]["max_score"], &tests[2]["status"]), (&json!(1.5), &json!("failed")));
    assert_has(tests[0]["output"].as_str().unwrap(), &["total([5, 6])"]);
}

#[test]
fn prairielearn_scores_from_zero_to_one_and_autolab_on_the_last_line() {
    assert_eq!(lists("failed", &["--format", "prairielearn"]).json()["score"], 0.6);
    assert_eq!(
        lists("failed", &["--format", "autolab"]).stdout.lines().last(),
        Some(r#"{"scores":{"lists":6}}"#)
    );
}

#[test]
fn a_submission_that_cannot_be_used_is_explained_on_the_platform() {
    let outcome = lists("absent", &["--format", "prairielearn"]);
    assert_eq!((outcome.status, &outcome.json()["gradable"]), (2, &json!(false)));
    assert_has(
        lists("absent", &["--format", "gradescope"]).json()["output"].as_str().unwrap(),
        &["absent.rs"],
    );
}

#[test]
fn a_students_text_stays_text() {
    let course = Course::of_checks(&["a"], "");
    course.write("work.rs", r#"pub fn a() -> bool { panic!("</pre><script>alert(1)</script>]]>\u{1}\u{ffff}\n::error::forged\n##[error]forged") }"#);
    let report = |format| run(course.grader().args(["work.rs", "--format", format])).stdout;
    for text in [report("html"), report("junit")] {
        assert_has(&text, &["&#60;script&#62;alert"]);
        assert!(!["<script", "]]>", "\u{1}", "\u{ffff}"].iter().any(|raw| text.contains(raw)));
    }
    let github = report("github");
    let token = github.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let obeyed: Vec<_> =
        github.split_once(&format!("\n::{token}::\n")).unwrap().1.lines().collect();
    assert!(
        obeyed.len() == 2
            && obeyed[0].starts_with("::error file=work.rs")
            && obeyed[1].starts_with("::notice"),
        "{obeyed:?}"
    );
}
