//! Each bundle is unpacked and run as its platform would.

use serde_json::{Value, json};

use super::*;
use crate::harness::has_sandbox;

/// Earns the public points only if it can't read the secret tests at `path`.
fn thief(course: &Course, path: &str) -> String {
    let path = course.path(path);
    format!(
        "pub fn one() -> i32 {{ std::fs::read({path:?}).is_err() as i32 }}\npub fn two() -> i32 {{ include_str!({path:?}).len().min(2) as i32 }}"
    )
}

fn bundle(course: &Course, platform: &str, out: &str, arguments: &[&str]) {
    assert_eq!(
        run(course.grader().args(["bundle", platform, "-o", out]).args(arguments)).status,
        0
    );
}

fn in_folder(course: &Course, folder: &str, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(course.path(folder)).env("GRADER_CACHE", course.path("cache"));
    command
}

fn gradescope(
    course: &Course,
    arguments: &[&str],
    source: &str,
    variables: &[(&str, &str)],
) -> Option<Value> {
    bundle(course, "gradescope", "bundle.zip", arguments);
    ::zip::ZipArchive::new(fs::File::open(course.path("bundle.zip")).unwrap())
        .unwrap()
        .extract(course.path("autograder/source"))
        .unwrap();
    fs::copy(
        course.path("autograder/source/run_autograder"),
        course.path("autograder/run_autograder"),
    )
    .unwrap();
    course.write("autograder/submission/work.rs", source);
    run(in_folder(course, "autograder", "bash")
        .arg("./run_autograder")
        .envs(variables.iter().copied()));
    fs::read(course.path("autograder/results/results.json"))
        .ok()
        .map(|json| serde_json::from_slice(&json).unwrap())
}

#[test]
fn gradescope_keeps_the_secret_tests_from_a_submission() {
    if has_sandbox() {
        let course = course("");
        let thief = thief(&course, "autograder/source/assignments/work/secret/s.toml");
        let scores = |arguments| {
            Vec::from_iter(
                gradescope(&course, arguments, &thief, &[]).unwrap()["tests"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|test| test["score"].clone()),
            )
        };
        assert_eq!(scores(&[]), [5, 0]);
        assert_eq!(scores(&["--sandbox", "off"]), [0, 5]);
        assert_eq!(gradescope(&course, &[], FULL, &[("RUSTC", "no-such-rustc")]), None);
    }
}

#[test]
fn finished_results_survive_the_time_limit() {
    let course = course("[limits]\ncpu_time = '5min'");
    let sleeper =
        FULL.replace("{ 2 }", "{ std::thread::sleep(std::time::Duration::from_secs(100)); 2 }");
    let results =
        gradescope(&course, &["--sandbox", "auto", "--time-limit", "15"], &sleeper, &[]).unwrap();
    assert_eq!(
        (&results["score"], &results["tests"][1]["output"]),
        (&json!(5), &json!("not finished in time"))
    );
}

#[test]
fn autolab_ends_with_the_scores() {
    if has_sandbox() && Command::new("make").arg("--version").output().is_ok() {
        let course = course("");
        bundle(&course, "autolab", "bundle", &[]);
        course.write("job/work.rs", thief(&course, "job/kit/assignments/work/secret/s.toml"));
        for (from, to) in [("autograde.tar", "autograde.tar"), ("autograde-Makefile", "Makefile")] {
            fs::copy(course.path(&format!("bundle/{from}")), course.path(&format!("job/{to}")))
                .unwrap();
        }
        let outcome = run(in_folder(&course, "job", "sh").args(["-c", "make 2>&1"]));
        assert_eq!(
            (outcome.status, outcome.stdout.lines().last()),
            (0, Some(r#"{"scores":{"work":5}}"#)),
            "{}",
            outcome.stdout
        );
    }
}

#[test]
fn prairielearn_costs_no_attempt_for_a_fault_or_a_missing_file() {
    if has_sandbox() {
        let course = course("");
        bundle(&course, "prairielearn", "grade", &[]);
        let results = |rustc: &str| {
            run(in_folder(&course, "", "bash").arg("grade/tests/run.sh").env("RUSTC", rustc));
            serde_json::from_str::<Value>(&read(&course, "grade/results/results.json")).unwrap()
        };
        course.write("grade/student/notes.txt", "");
        assert_eq!(results("rustc")["gradable"], false);
        course.write(
            "grade/student/work.rs",
            thief(&course, "grade/tests/assignments/work/secret/s.toml"),
        );
        assert_eq!(results("rustc")["score"], 0.5);
        assert_eq!(results("no-such-rustc")["gradable"], false);
    }
}
