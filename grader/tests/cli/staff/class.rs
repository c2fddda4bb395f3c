//! Tests what `grader class` writes, and that it can be stopped, repeated and split.

use super::*;
use crate::harness::{assert_has, eventually};

fn with_students(count: usize) -> Course {
    let course = course("");
    (0..count).for_each(|number| {
        drop(course.write(
            &format!("in/s{number:02}.rs"),
            format!("{}// {number}", [FULL, HALF, NONE][number % 3]),
        ))
    });
    course
}

#[test]
fn the_folder_has_the_documented_files_and_no_secret() {
    let course = with_students(2);
    expect_two(&course, 86_420);
    grades(&course, "in", &[]);
    let expected = "student,name,status,score,max_score,submitted_at,late,notes,a/one,s/two\ns00,,graded,5,10,,,graded s00.rs,5,0\ns01,,graded,5,10,,,graded s01.rs,5,0\n";
    assert_eq!(read(&course, "out/grades.csv"), expected);
    let report: serde_json::Value =
        serde_json::from_str(&read(&course, "out/reports/s01.json")).unwrap();
    assert_eq!(
        (&report["tests"][1]["verdict"], &report["class"]["score"]),
        (&"failed".into(), &5.into())
    );
    assert!(
        ["source", "tests", "compiler"].iter().all(|part| report["fingerprints"][part].is_string())
    );
    for name in ["index.html", "reports/s01.json", "reports/s01.html"] {
        assert!(!read(&course, &format!("out/{name}")).contains("86420"));
    }
    assert!(!course.path("out/changes.csv").exists());
}

#[test]
fn a_students_text_stays_text_and_names_no_path() {
    let course = course("");
    let names = ["=HYPERLINK(1)", "<img src=x onerror=alert(1)>", "Ann", "ann", "a#b?c"];
    let files: Vec<_> = names.iter().map(|name| format!("{name}/work.rs")).collect();
    course.write("in.zip", zip(&Vec::from_iter(files.iter().map(|file| (&**file, NONE)))));
    assert!(grades(&course, "in.zip", &[]).contains_key("'=HYPERLINK(1)"));
    let index = read(&course, "out/index.html");
    assert!(!index.contains("<img"));
    assert_has(&index, &["href=\"reports/a%23b_c-"]);
    let reports = fs::read_dir(course.path("out/reports"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().to_ascii_lowercase());
    assert_eq!(std::collections::BTreeSet::from_iter(reports).len(), 10);
}

#[test]
fn a_folder_with_other_results_is_not_overwritten() {
    let course = with_students(1);
    course.write("out/grades.csv", "mine");
    course.write("out/state/notes", "");
    class(&course, "in", &[]).assert_refused(2, &["didn't write"]);
    assert_eq!(read(&course, "out/grades.csv"), "mine");
    run(&mut class_command(&course, "in", "in/out")).assert_refused(2, &["inside"]);
}

#[test]
fn a_run_that_is_killed_at_any_moment_is_finished_by_the_next() {
    let course = with_students(12);
    assert_eq!(run(&mut class_command(&course, "in", "whole")).status, 0);
    let temporary = course.write("tmp/keep", "");
    for reports in [0, 1, 7, 14, 24] {
        let mut command = class_command(&course, "in", "out");
        let mut grader = command
            .env("TMPDIR", temporary.parent().unwrap())
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let written = || fs::read_dir(course.path("out/reports")).map_or(0, Iterator::count);
        eventually("it has got that far", || {
            (course.path("out/state").exists() && written() >= reports).then_some(())
        });
        grader.kill().and_then(|()| grader.wait()).unwrap();
    }
    grades(&course, "in", &[]);
    assert_eq!(read(&course, "out/grades.csv"), read(&course, "whole/grades.csv"));
}

#[test]
fn shards_merge_into_what_one_run_gives() {
    let course = with_students(7);
    course.write("groups.csv", "group,student\ng,s00\ng,s02\n");
    let shard = |out: &str, shard: &str| {
        assert_eq!(
            run(class_command(&course, "in", out).args([
                "--groups",
                "groups.csv",
                "--shard",
                shard
            ]))
            .status,
            0
        )
    };
    let merge =
        |shards: &[&str]| run(course.grader().arg("merge").args(shards).args(["-o", "merged"]));
    grades(&course, "in", &["--groups", "groups.csv"]);
    [("a", "1/3"), ("b", "2/3"), ("c", "3/3"), ("half", "1/2")]
        .iter()
        .for_each(|(out, part)| shard(out, part));

    merge(&["a", "c"]).assert_refused(2, &["missing: 2/3"]);
    merge(&["a", "a", "b", "c"]).assert_refused(2, &["same shard"]);
    merge(&["half", "b", "c"]).assert_refused(2, &["number of shards"]);
    merge(&["a", "b", "in"]).assert_refused(2, &["not a finished shard"]);
    assert_eq!(merge(&["c", "a", "b"]).status, 0);
    for name in
        ["grades.csv", "index.html", "reports/s02.json", "reports/s04.html", "sources/s06/work.rs"]
    {
        assert_eq!(
            read(&course, &format!("merged/{name}")),
            read(&course, &format!("out/{name}")),
            "{name}"
        );
    }

    course.write("in/s01.rs", format!("{FULL}// 1"));
    shard("c", "3/3");
    merge(&["a", "b", "c"]).assert_refused(2, &["other submissions"]);
    expect_two(&course, 3);
    shard("c", "3/3");
    merge(&["a", "b", "c"]).assert_refused(2, &["other tests"]);
    class(&course, "in", &["--shard", "0/2"]).assert_refused(2, &["K/N"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_deadlock_gets_no_second_try_for_which_the_class_would_wait() {
    let course = course("[limits]\ncpu_time = '100ms'");
    let log = course.write("runs", "");
    // Outside the sandbox, the submission can leave a mark each time that it is run.
    let deadlock = format!(
        "{{ use std::io::Write;
        std::fs::File::options().append(true).open({log:?}).unwrap().write_all(b\"run\\n\").unwrap();
        let lock = std::sync::Mutex::new(1); let _first = lock.lock(); *lock.lock().unwrap() }}"
    );
    course.write("in/ann.rs", FULL.replace("{ 1 }", &deadlock));
    course.write("in/bob.rs", FULL);
    assert_eq!(course.run(&["class", "in", "-o", "out", "--sandbox", "off"]).status, 0);
    assert_results(&rows(&course, "out/grades.csv"), &[("ann", "5"), ("bob", "10")]);
    assert_has(&read(&course, "out/reports/ann.json"), &["timed_out"]);
    assert_eq!(read(&course, "runs"), "run\n");
}

#[cfg(target_os = "linux")]
mod with_a_watched_compiler {
    use super::*;
    use crate::machine_faults::faulty_compiler;

    fn grade(course: &Course, fault: &str) -> Outcome {
        run(course
            .grader()
            .args(["class", "in", "-o", "out", "--sandbox", "off"])
            .env("RUSTC", faulty_compiler(course, fault)))
    }

    #[test]
    fn after_a_test_is_corrected_nothing_is_compiled_and_changes_are_listed() {
        let course = with_students(3);
        course.write("in/broken.rs", HALF.replace("{ 1 }", "{ true }"));
        course.write(
            "in/deep.rs",
            format!(
                "{} fn down(n: u32) -> i32 {{ if n == 0 {{ 1 }} else {{ down(n - 1) }} }}",
                HALF.replace("{ 1 }", "{ down(9_000_000) }")
            ),
        );
        assert_eq!(grade(&course, ":").status, 0);
        expect_two(&course, 3);
        assert_eq!(grade(&course, "exit 1").status, 0);
        let expected = "student,name,old_score,new_score,tests\nbroken,,0,5,s/two\ndeep,,5,10,s/two\ns00,,10,5,s/two\ns01,,5,10,s/two\n";
        assert_eq!(read(&course, "out/changes.csv"), expected);

        assert_eq!(
            run(course.grader().args(["class", "in", "-o", "fresh", "--sandbox", "off"])).status,
            0
        );
        for name in ["grades.csv", "reports/broken.json", "reports/s02.html"] {
            assert_eq!(
                read(&course, &format!("fresh/{name}")),
                read(&course, &format!("out/{name}"))
            );
        }
    }

    #[test]
    fn a_fault_of_ours_is_no_zero_and_stops_nobody_else() {
        let course = with_students(3);
        let outcome = grade(&course, "if grep -q '// 1' __submission.rs; then kill -9 $$; fi");
        assert_eq!(outcome.status, 3);
        assert_results(
            &rows(&course, "out/grades.csv"),
            &[("s00", "10"), ("s01", "grader_error"), ("s02", "0")],
        );
        assert_eq!(grade(&course, ":").status, 0);
        assert_results(
            &rows(&course, "out/grades.csv"),
            &[("s00", "10"), ("s01", "5"), ("s02", "0")],
        );
    }
}
