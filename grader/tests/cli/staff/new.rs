//! `grader init` and `grader new`.

use super::read;
use crate::harness::{Course, assert_has, fixtures, run};

fn started() -> Course {
    let course = Course::empty();
    assert_eq!(course.run(&["init", "."]).status, 0);
    course
}

#[test]
fn a_new_course_is_fit_to_release_and_is_not_written_over() {
    let course = started();
    assert_eq!(course.run(&["validate"]).status, 0);
    course.write("README.md", "Mine.");
    course.run(&["init", "."]).assert_refused(2, &["needs an empty folder"]);
    assert_eq!(read(&course, "README.md"), "Mine.");
}

#[test]
fn a_model_answer_with_types_and_methods_becomes_an_assignment_that_is_fit_to_release() {
    let course = started();
    let outcome = run(course
        .grader()
        .args(["new", "many-kinds", "--given", "show", "--skip", "apply", "--from"])
        .arg(fixtures().join("model/answer.rs")));
    assert_has(&outcome.stdout, &["calls them itself: Stack::iter."]);
    let files = [
        "tests/many-kinds/assignment.toml",
        "student-template/src/many_kinds.rs",
        "tests/many-kinds/support/many_kinds_types.rs",
        "tests/many-kinds/support/driver.rs",
        "tests/many-kinds/public/examples.toml",
        "reference/src/lib.rs",
    ];
    insta::assert_snapshot!(
        files.map(|file| format!("==> {file}\n{}", read(&course, file))).join("\n")
    );
    let outcome = course.run(&["validate", "-a", "many-kinds"]);
    assert_eq!(
        (outcome.status, outcome.stdout.matches("no secret test").count()),
        (0, 0),
        "{}",
        outcome.stdout
    );
    for root in ["reference/src/lib.rs", "student-template/src/lib.rs"] {
        let compiled = run(std::process::Command::new("rustc")
            .current_dir(course.path(""))
            .args([root, "--edition=2024", "--test", "--emit=metadata"]));
        assert_eq!(compiled.status, 0, "{}", compiled.stderr);
    }

    // The starter tests tell a stack from a queue, and a class's hand-in is known by its methods.
    let reference = read(&course, "reference/src/many_kinds.rs");
    course.write(
        "in/ann.rs",
        reference
            .replace("self.items.pop()", "(!self.items.is_empty()).then(|| self.items.remove(0))"),
    );
    let failures = course.run(&["in/ann.rs", "-a", "many-kinds", "--format", "json"]).failures();
    assert_eq!(Vec::from_iter(failures.keys()), ["use_stack"]);
    course.write("in/bob.rs", "pub struct Stack; impl Stack { pub fn push(&self) {} }");
    course.write("in/cy.rs", "pub fn other() {}");
    let rows = super::grades(&course, "in", &["-a", "many-kinds"]);
    assert_eq!(
        ["ann", "bob", "cy"].map(|name| &*rows[name]["status"]),
        ["graded", "graded", "wrong_assignment"]
    );

    // One solved method among the stubs is a leak, even one that no test calls.
    let template = read(&course, "student-template/src/many_kinds.rs");
    course.write(
        "student-template/src/many_kinds.rs",
        template.replace("todo!() as std::iter::Empty<_>", "self.items.iter().rev()"),
    );
    course
        .run(&["handout", "-a", "many-kinds", "-o", "handout"])
        .assert_refused(2, &["the reference's `iter`"]);
}

#[test]
fn what_cannot_be_graded_is_refused_by_name_and_nothing_is_written() {
    let course = started();
    let rows: [(_, _, &[&str]); 10] = [
        (
            "x",
            "pub fn fine() -> u8 { 1 }\npub fn apply(f: impl Fn()) {}",
            &["`apply` can't be graded", "model.rs:2:17", "--given apply"],
        ),
        (
            "x",
            "pub struct S(std::fs::File);\npub fn open(s: S) {}",
            &["`open` can't be graded", "`S` holds `std::fs::File`"],
        ),
        (
            "x",
            "pub enum E { A }\n\npub fn f(e: E) -> u8 {\n    true\n}",
            &["doesn't compile", "model.rs:4:5"],
        ),
        ("x", "pub fn greet() { println!() }", &["`greet` can't be graded", "returns nothing"]),
        (
            "x",
            "#[derive(Eq)] pub struct S(u8); impl PartialEq for S { fn eq(&self, _: &S) -> bool { true } } pub fn f(s: S) -> S { s }",
            &["can't compare", "`--given`"],
        ),
        ("x", "pub fn f( {}", &["doesn't compile", "model.rs:1"]),
        ("x", "fn private() {}", &["nothing to grade"]),
        ("x", "pub fn f() { crate::gone::g() }", &["no gone.rs", "--support"]),
        ("words", "pub fn f() {}", &["there is already", "words"]),
        ("../x", "pub fn f() {}", &["can't be a module's name"]),
    ];
    for (name, model, words) in rows {
        course.write("model.rs", model);
        course.run(&["new", name, "--from", "model.rs"]).assert_refused(2, words);
        assert!(!course.path("tests/x").exists() && !course.path("reference/src/x.rs").exists());
    }
    course.write("model.rs", "pub fn f() -> u8 { 1 }");
    course.write("student-template/src/x.rs", "// Mine.");
    course
        .run(&["new", "x", "--from", "model.rs"])
        .assert_refused(2, &["there is already", "x.rs"]);
    assert_eq!(read(&course, "student-template/src/x.rs"), "// Mine.");
}

#[test]
fn calls_that_the_model_answer_fails_are_dropped() {
    let course = Course::empty();
    course.write(
        "reference/src/x.rs",
        "pub fn first(list: &[u8]) -> u8 { list[0] }\npub fn never(_: u8) -> u8 { panic!() }",
    );
    assert_has(
        &course.run(&["new", "x", "--from", "reference/src/x.rs"]).stdout,
        &["`never` has few cases or none"],
    );
    course.run(&["reference", "--format", "json"]).assert_fails(&[]);
}
