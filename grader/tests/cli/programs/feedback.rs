//! Tests what a student reads about a program that fails.

use std::path::Path;
use std::process::Command;

use super::{ECHO, by_argument, course, test_file};
use crate::harness::{Course, Outcome, assert_has, run};
use crate::packages::Lab;

#[test]
fn a_failure_shows_the_input_a_diff_and_how_to_repeat_it() {
    let lines = |changed: &str| {
        String::from_iter((1..=30).map(|it| format!("line {it}\n"))).replace("line 20", changed)
    };
    let course = course(
        &[
            ("long", "cases_from = '*.in'\nhint = 'Count again.'"),
            ("spaces", r#"cases = [{ stdin = "a  b\n", args = ["it's"], stdout = "a b\nit's" }]"#),
        ],
        "",
    );
    course.write("tests/work/public/1.in", lines("line 21"));
    course.write("tests/work/public/1.out", lines("line 20"));
    insta::assert_snapshot!(course.human(ECHO).stdout);
}

#[test]
fn a_slight_difference_is_named_and_odd_bytes_are_escaped() {
    let rows = [
        ("spaces", r#"print!("a\tb")"#, "stdout = 'a b'", "only in its spaces"),
        ("breaks", r#"print!("ab")"#, r#"stdout = "a\nb""#, "only in its line ends"),
        ("case", r#"print!("Été")"#, "stdout = 'été'", "only in letter case"),
        ("short", r#"println!("a")"#, r#"stdout = "a\nb""#, "ends too soon"),
        ("alike", r#"print!("a\u{a0}b")"#, "stdout = 'a b'", "(U+00A0) in place of ' '"),
        ("empty", "", "stdout = 'a'", "is empty"),
        (
            "bytes",
            r#"io::Write::write_all(&mut io::stdout(), b"\xff\x1b[2J").unwrap()"#,
            "stdout = 'a'",
            "isn't UTF-8",
        ),
    ];
    let (course, source) = by_argument(&rows.map(|(name, code, keys, _)| (name, code, keys)), "");
    let outcome = course.grade(&source);
    rows.iter().for_each(|(name, .., words)| {
        assert_has(&outcome.test_message(&format!("a/{name}")), &[words])
    });
    let shown = course.run(&["work.rs", "--only", "work"]).stdout;
    assert!(
        shown.contains(r"\xff\u{1b}[2J") && shown.contains("a→b") && !shown.contains('\x1b'),
        "{shown}"
    );
}

#[test]
fn a_panic_inside_std_is_traced_to_the_students_line() {
    let (course, source) = by_argument(
        &[("sums", "println!(\"{}\", std::hint::black_box([200_u8; 2]).iter().sum::<u8>())", "")],
        "",
    );
    assert_eq!(course.grade(&source).test("a/sums")["failure"]["location"]["line"], 2);
}

fn repeated(course: &Course, outcome: &Outcome, test: &str) -> String {
    repeated_in(&course.path(""), outcome, test)
}

fn repeated_in(folder: &Path, outcome: &Outcome, test: &str) -> String {
    let command = outcome.test(test)["failure"]["command"].clone();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", command.as_str().unwrap()])
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR");
    let outcome = run(&mut shell);
    assert_eq!(outcome.status, 0, "{command}: {}", outcome.stderr);
    outcome.stdout
}

#[test]
fn the_command_repeats_the_run_in_a_shell_and_overwrites_nothing() {
    let source = ECHO.replace("\n}", "\nlet _ = std::fs::copy(\"d/work.rs\", \"work.rs\");\n}");
    let tests = [
        (
            "typed",
            r#"cases = [{ stdin = "-100% \\n 'é' $(id)\t\n", args = ["a b", "$HOME", ""], stdout = "" }]"#,
        ),
        ("filed", "cases_from = '*.in'"),
        ("windows", "cases = [{ stdin = { from = 'windows.txt' }, stdout = '' }]"),
        (
            "copied",
            "files = { 'd/work.rs' = { from = 'a b.in' } }\ncases = [{ writes = { 'work.rs' = '' } }]",
        ),
        ("files", "cases = [{ files = { 'd/work.rs' = 'x' }, writes = { 'work.rs' = 'y' } }]"),
    ];
    let (one_file, lab) = (
        course(&tests, ""),
        Lab::new(&[("src/main.rs", "fn main() {}")], &[("src/main.rs", ECHO)], ""),
    );
    lab.write("tests/lab/public/a.toml", test_file("lab", &tests));
    lab.write("lab/src/main.rs", &source);
    for (course, name) in [(&one_file, "work"), (&*lab, "lab")] {
        course.write(&format!("tests/{name}/public/a b.in"), "from a file\n");
        course.write(&format!("tests/{name}/public/a b.out"), "");
        course.write(&format!("tests/{name}/public/windows.txt"), b"\xff\xfea\0\r\0\n\0");
        let outcome =
            if name == "work" { course.grade(&source) } else { course.run(&["--format", "json"]) };
        assert_eq!(repeated(course, &outcome, "a/typed"), "-100% \\n 'é' $(id)\t\na b\n$HOME\n\n");
        assert_eq!(repeated(course, &outcome, "a/filed"), "from a file\n");
        assert_eq!(repeated(course, &outcome, "a/files"), "x");
        assert_eq!(repeated(course, &outcome, "a/windows"), "a\n");
        assert_eq!(repeated(course, &outcome, "a/copied"), "from a file\n");
    }
    assert_eq!(std::fs::read_to_string(one_file.path("work.rs")).unwrap(), source);
}

#[test]
fn every_format_shows_the_failure() {
    let course = course(&[("says", "cases = [{ stdin = 'given', stdout = 'wanted' }]")], "");
    course.write("work.rs", ECHO);
    for format in ["json", "junit", "html", "github", "gradescope", "autolab", "prairielearn"] {
        assert_has(
            &course.run(&["work.rs", "--format", format]).stdout,
            &["a/says", "given", "wanted", "printf given"],
        );
    }
}

#[test]
fn words_that_differ_are_named_whatever_their_lines() {
    let keys = "compare = 'words'\ncases = [{ stdin = \"1 2\\n3.5 x\", stdout = '1 2 3 x' }]";
    assert_has(
        &course(&[("sum", keys)], "").grade(ECHO).test_message("a/sum"),
        &[r#""3.5" in place of "3""#],
    );
}

#[test]
#[cfg(feature = "staff")]
fn the_command_for_handed_in_files_works_in_the_package_of_a_handout() {
    let lab = Lab::new(&[("src/main.rs", "fn main() {}")], &[("src/main.rs", ECHO)], "");
    let long = "long\n".repeat(1000);
    for (name, input) in [("short", "short\n"), ("long", &long)] {
        lab.put(
            "tests/lab/public",
            &[(&format!("{name}.in"), input), (&format!("{name}.out"), input)],
        );
    }
    let tests = [("short", "cases_from = 'short.in'"), ("long", "cases_from = 'long.in'")];
    lab.write("tests/lab/public/a.toml", test_file("lab", &tests));
    assert_eq!(lab.run(&["handout", "-o", "out"]).status, 0);
    let wrong = ECHO.replace("\n}", "\nprint!(\"!\");\n}");
    lab.write("out/lab/src/main.rs", &wrong);
    let outcome = lab.json(&[("src/main.rs", &wrong)]);
    assert_eq!(repeated_in(&lab.path("out/lab"), &outcome, "a/short"), "short\n!");
    assert_eq!(repeated_in(&lab.path("out/lab"), &outcome, "a/long"), long + "!");
}
