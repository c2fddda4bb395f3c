//! Tests `grader audit`.

use crate::harness::{Course, assert_has, run};

fn course() -> Course {
    let course = Course::new(
        &[("fn clamp(x: i32) -> i32", "clamp(3)", "3")],
        "reference = 'model.rs'\n[rules]\nallow = []",
    );
    course.write(
        "tests/work/model.rs",
        "pub fn clamp(x: i32) -> i32 {\n    /* é */ if x > 9 { 9 } else { x }\n}\n",
    );
    course
}

#[test]
#[ignore = "needs cargo-mutants"]
fn survivors_are_shown_until_they_are_caught_or_explained() {
    let course = course();
    let outcome = course.run(&["audit"]);
    assert_has(
        &outcome.stdout,
        &["-    /* é */ if x > 9 {", "+    /* é */ if x == 9 {", "2 of 6 mutants survived"],
    );
    assert_eq!(outcome.status, 1);

    course.write(
        "tests/work/secret/s.toml",
        "test = [{ name = 'high', points = 1, cases = [{ call = 'clamp(10)', expect = '9' }] }]",
    );
    let stdout = course.run(&["audit"]).stdout;
    let entry = stdout[stdout.find("[[mutant]]").unwrap()..].split("\n\n").next().unwrap();
    assert_has(entry, &["x >= 9"]);
    course.write("tests/work/equivalent.toml", entry);
    course.run(&["audit"]).assert_refused(2, &["equivalent.toml:5", "say why"]);
    let entry = entry.replace(r#"why = """#, "why = 'At 9 both branches give 9.'");
    course.write("tests/work/equivalent.toml", &entry);
    let outcome = course.run(&["audit"]);
    assert_eq!(
        (outcome.status, &*outcome.stdout),
        (0, "0 of 6 mutants survived. Caught: 5. Equivalent: 1. Didn't compile: 0.\n")
    );

    course.write("tests/work/equivalent.toml", format!("{entry}\n{}", entry.replace(">=", "==")));
    let outcome = course.run(&["audit"]);
    assert_has(&outcome.stdout, &["equivalent.toml:10: no such mutant survives"]);
    assert_eq!(outcome.status, 1);

    course.write("tests/work/model.rs", "pub fn clamp(x: i32) -> i32 { x }");
    course.run(&["audit"]).assert_refused(2, &["the reference itself doesn't pass"]);
}

#[test]
fn without_cargo_mutants_it_says_how_to_get_it() {
    let (course, tools) = (course(), std::path::Path::new(env!("CARGO")).parent().unwrap());
    // The toolchain's own folder has cargo and rustc, and no installed command.
    let outcome =
        run(course.grader().arg("audit").env("PATH", tools).env("CARGO_HOME", course.path("home")));
    if !tools.join(format!("cargo-mutants{}", std::env::consts::EXE_SUFFIX)).exists() {
        outcome.assert_refused(3, &["cargo install --locked cargo-mutants"]);
    }
}
