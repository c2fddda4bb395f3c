//! Tests `grader bless`.

use super::read;
use crate::harness::{Course, assert_has};

const FILE: &str = "tests/work/public/a.toml";
/// `«` and `»` enclose the text that `grader bless` should add.
const TESTS: &str = r#"# Kept.
[[test]]
name   = "inline"
points = 1
cases = [
  { call = 'shout("é")'«, expect = '"É"'» },   # kept too
  {call='shout("b")', expect = '"wrong"'},
  { expect = '"C".to_string()', call = 'shout("c")' },
]

[[test]]
name = "tables"
points = 1
  [[test.cases]]
  call = 'shout("d")'  # here,«
  expect = '"D"'»
"#;

fn course(tests: &str) -> Course {
    let course =
        Course::new(&[("fn shout(text: &str) -> String", "", "")], "reference = 'model.rs'");
    course.write(
        "tests/work/model.rs",
        "pub fn shout(text: &str) -> String { assert!(!text.is_empty()); text.to_uppercase() }",
    );
    course.write(FILE, tests);
    course
}

fn unblessed() -> String {
    TESTS.split(['«', '»']).step_by(2).collect()
}

#[test]
fn missing_values_are_written_and_nothing_else_changes() {
    let saves: [fn(String) -> String; 2] =
        [|text| text, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for save in saves {
        let course = course(&save(unblessed()));
        assert_has(
            &course.run(&["bless"]).stdout,
            &["Wrote 2 expected values", r#"+  expect = '"D"'"#],
        );
        assert_eq!(read(&course, FILE), save(TESTS.replace(['«', '»'], "")));
        assert_has(&course.run(&["bless"]).stdout, &["no expected value to write"]);
    }
}

#[test]
fn an_update_replaces_only_the_values_that_differ_even_in_type() {
    for wrong in [r#"'"wrong"'"#, "'[1]'", "'not a value'"] {
        let course = course(&unblessed().replace(r#"'"wrong"'"#, wrong));
        assert_has(
            &course.run(&["bless", "--update"]).stdout,
            &[&format!("-  {{call='shout(\"b\")', expect = {wrong}}}")],
        );
        assert_eq!(read(&course, FILE), TESTS.replace(['«', '»'], "").replace("wrong", "B"));
    }
}

#[test]
fn a_case_that_the_reference_fails_is_named_and_no_file_changes() {
    let tests = unblessed().replace(r#""d""#, r#""""#);
    let course = course(&tests);
    course
        .run(&["bless"])
        .assert_refused(2, &["a.toml:15", r#"shout("")"#, "assertion failed", "model.rs:1"]);
    assert_eq!(read(&course, FILE), tests);
}
