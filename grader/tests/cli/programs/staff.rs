//! Tests the staff's commands on tests of programs.

use std::fs;

use super::{ECHO, course, test_file};
use crate::harness::{Course, assert_has, run};
use crate::packages::Lab;

const SECRET: &str = "a secret line, and one that is long enough not to match by chance\n";

fn released() -> Course {
    let course = course(
        &[("open", "cases_from = 'cases/*.in'")],
        "reference = '../../solved.rs'\ntemplate = '../../starter.rs'",
    );
    course.write("solved.rs", ECHO);
    course.write("starter.rs", "fn main() {\n    todo!()\n}\n");
    course
        .write("tests/work/secret/s.toml", test_file("work", &[("hidden", "cases_from = '*.in'")]));
    course.write("tests/work/public/cases/1.in", "open\n");
    course.write("tests/work/secret/1.in", SECRET);
    assert_has(&course.run(&["bless"]).stdout, &["Wrote 2 expected values"]);
    course
}

#[test]
fn bless_writes_what_is_missing_and_updates_only_when_asked() {
    let course = released();
    let read = |name: &str| fs::read_to_string(course.path(name)).unwrap();
    assert_eq!(read("tests/work/secret/1.out"), SECRET);
    let with = |cases: &str| test_file("work", &[("inline", cases)]).replace('\n', "\r\n");
    let cases = "cases = [\n  { args = ['a'] }, # Why.\n  { args = ['b'], stdout = 'old' },\n  { status = 0 },\n]";
    course.write("tests/work/public/b.toml", with(cases));
    assert_eq!(course.run(&["bless"]).status, 0);
    let cases = cases.replace("['a'] }", r#"['a'], stdout = "a\n" }"#);
    assert_eq!(read("tests/work/public/b.toml"), with(&cases));

    course.write("tests/work/secret/1.out", "old");
    assert_has(&course.run(&["bless", "--update"]).stdout, &["Wrote 2 expected values"]);
    assert_eq!(read("tests/work/public/b.toml"), with(&cases.replace("'old'", r#""b\n""#)));
    assert_eq!(read("tests/work/secret/1.out"), SECRET);

    course.write("solved.rs", "fn main() { panic!(\"broken\") }");
    course
        .run(&["bless", "--update"])
        .assert_refused(2, &["the reference gives no answer", "broken"]);
    assert_eq!(read("tests/work/secret/1.out"), SECRET);
}

#[test]
fn a_handout_has_only_the_public_cases_and_a_program_that_cargo_knows() {
    let course = released();
    assert_has(&course.run(&["validate"]).stdout, &["is fit to release"]);
    assert_eq!(course.run(&["handout", "-o", "out"]).status, 0);
    assert!(!course.path("out/tests/work/secret").exists());
    course.write("out/student-template/src/work.rs", ECHO);
    let report =
        run(course.grader().current_dir(course.path("out")).args(["--format", "json"])).json();
    assert_eq!([&report["score"], &report["max_score"], &report["secret_points_not_run"]], [1; 3]);
    let manifest = fs::read_to_string(course.path("out/student-template/Cargo.toml")).unwrap();
    assert_has(&manifest, &["[[bin]]\nname = \"work\""]);
}

#[test]
fn a_class_is_graded_again_when_only_an_out_file_changes() {
    let course = released();
    course.write("in/ada/work.rs", ECHO);
    course.write("in/bob/main.rs", "fn main() { println!(\"open\") }");
    let grades = || {
        assert_eq!(course.run(&["class", "in", "-o", "out"]).status, 0);
        fs::read_to_string(course.path("out/grades.csv")).unwrap()
    };
    assert_has(&grades(), &["ada,,graded,2,2", "bob,,graded,1,2"]);
    course.write("tests/work/public/cases/1.out", "other\n");
    assert_has(&grades(), &["ada,,graded,1,2", "bob,,graded,0,2"]);
    let report = fs::read_to_string(course.path("out/reports/bob.json")).unwrap();
    assert!(
        report.contains(r"printf 'open\\n' | target/work") && !report.contains("secret line"),
        "{report}"
    );
}

fn lab_with_cases() -> Lab {
    let lab =
        Lab::without_assignment(&[("src/main.rs", "fn main() {}\n")], &[("src/main.rs", ECHO)]);
    lab.put("open", &[("2.in", "b\n"), ("2.out", "b\n"), ("10.in", ""), ("10.out", "")]);
    lab.put("lab/hidden", &[("1.in", SECRET), ("1.out", SECRET)]);
    lab
}

const IMPORT: [&str; 10] = [
    "import",
    "lab",
    "--package",
    "lab",
    "--solution",
    "solved",
    "--cases",
    "open",
    "--secret",
    "lab/hidden",
];

#[test]
fn import_makes_a_test_of_each_pair_of_files() {
    let lab = lab_with_cases();
    assert_has(&lab.run(&IMPORT).stdout, &["It has 3 tests, of which 1 is secret"]);
    let outcome = lab.json(&[("src/main.rs", ECHO)]);
    assert_eq!(outcome.test_names(), ["cases/2", "cases/10", "more/1"]);
    assert_eq!([&outcome.json()["score"], &outcome.json()["max_score"]], [2; 2]);
    assert_has(&lab.run(&["validate"]).stdout, &["is fit to release"]);

    lab.write("lab/example.txt", SECRET);
    lab.run(&["handout", "-o", "out"])
        .assert_refused(2, &["example.txt would give students a case of the secret test more/1"]);
}

#[test]
fn import_names_a_file_without_its_partner() {
    let lab = lab_with_cases();
    lab.write("open/3.in", "");
    lab.run(&IMPORT).assert_refused(2, &["open/3.in has no 3.out"]);
}

#[test]
fn a_bundle_has_the_secret_cases_and_installs_the_tools_of_its_checks() {
    let lab = lab_with_cases();
    assert_eq!(lab.run(&IMPORT).status, 0);
    lab.write(
        "tests/lab/assignment.toml",
        lab.read("tests/lab/assignment.toml") + "[[group]]\nname = 'style'\ncheck = 'clippy'\n",
    );
    assert_eq!(lab.run(&["bundle", "prairielearn", "-o", "out"]).status, 0);
    assert_has(&lab.read("out/image/setup.sh"), &["components=(clippy)"]);
    let outcome = lab.run(&["solved", "-a", "out/tests/assignments/lab", "--format", "json"]);
    outcome.assert_tests_fail(&[]);
    assert_eq!(outcome.test_names(), ["cases/2", "cases/10", "style", "more/1"]);
    assert!(!lab.path("out/image/assignments/lab/secret").exists());
}

#[test]
fn import_keeps_secret_cases_inside_the_public_folder_secret_and_knows_other_endings() {
    let lab = lab_with_cases();
    lab.put("open", &[("B.IN", "\u{feff}b\r\n"), ("B.ans", "b\r\n")]);
    lab.put(
        "open/hidden",
        &[("1.in", SECRET), ("1.out", SECRET), ("2.in", "b\n"), ("2.out", "b\n")],
    );
    assert_eq!(lab.run(&[&IMPORT[..9], &["open/hidden"]].concat()).status, 0);
    let names = lab.json(&[("src/main.rs", ECHO)]).test_names();
    assert_eq!(names, ["cases/2", "cases/B", "cases/10", "more/1", "more/2"]);
    assert_eq!(lab.read("tests/lab/public/cases/B.in"), "b\n");
    assert_has(&lab.run(&["validate"]).stdout, &["the secret test more/2 is public too"]);
}

#[test]
fn any_part_of_a_case_may_come_from_a_file() {
    let course = released();
    let keys = "files = { given = { from = 'data/given' } }
        cases = [{ stdin = { from = 'data/given' }, stdout = { from = 'new/said' }, writes = { copy = { from = 'data/copy' } } }]";
    course.write("tests/work/public/a.toml", test_file("work", &[("files", keys)]));
    course.write("tests/work/public/data/given", "text");
    course.write("tests/work/public/data/copy", "old");
    let source = ECHO.replace("\n}", "\nlet _ = std::fs::copy(\"given\", \"copy\");\n}");
    course.write("solved.rs", &source);
    course.grade(&source).assert_refused(2, &["there is no tests/work/public/new/said", "bless"]);
    assert_has(&course.run(&["bless", "--update"]).stdout, &["Wrote 2 expected values"]);
    course.grade(ECHO).assert_tests_fail(&[("a/files", "wrong_answer")]);
    assert_eq!(course.run(&["handout", "-o", "out"]).status, 0);
    course.run(&["solved.rs", "-a", "out/tests/work", "--format", "json"]).assert_tests_fail(&[]);

    let shared =
        "cases = [{ args = ['a'], stdout = { from = 'same' } }, { stdout = { from = 'same' } }]";
    course.write("tests/work/public/a.toml", test_file("work", &[("shared", shared)]));
    course.run(&["bless"]).assert_refused(2, &["public/same would be written", "another use"]);
}
