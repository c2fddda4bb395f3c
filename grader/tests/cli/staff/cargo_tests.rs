//! Tests the `#[test]`s that a handout has for its public cases.

use std::collections::BTreeSet;
use std::path::Path;

use super::*;
use crate::harness::{assert_has, grader, repository};
use crate::{checkers, drivers, types};

fn cargo(handout: &Path, arguments: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO"));
    run(command
        .arg("--offline")
        .args(arguments.split(' '))
        .current_dir(handout)
        .env_remove("CARGO_TARGET_DIR"))
}

/// Asserts that the same tests fail under cargo as in the grader, and returns how many those are.
#[track_caller]
fn failures_in_both(handout: &Path, name: &str, source: &str) -> usize {
    fs::write(handout.join(format!("student-template/src/{name}.rs")), source).unwrap();
    let graded = run(grader().current_dir(handout).args(["-a", name, "--format", "json"]));
    let plain = |name: &String| name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "_");
    let by_grader = BTreeSet::from_iter(graded.failed_tests().keys().map(plain));
    let tested = cargo(handout, &format!("test -p student-template --test public_{name}"));
    assert!(tested.stdout.contains("test result"), "{}", tested.stderr);
    let failed = tested
        .stdout
        .lines()
        .filter_map(|it| it.strip_prefix("test ")?.strip_suffix(" ... FAILED"));
    let by_cargo = BTreeSet::from_iter(failed.map(|it| it.rsplit_once('_').unwrap().0.to_owned()));
    assert_eq!(by_cargo, by_grader, "{}", tested.stdout);
    by_cargo.len()
}

fn hand_out(course: &Course) -> std::path::PathBuf {
    course.write("tests/work/start.rs", "");
    let manifest = read(course, "tests/work/assignment.toml");
    course.write("tests/work/assignment.toml", format!("template = 'start.rs'\n{manifest}"));
    let outcome = course.run(&["handout", "-o", "out"]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    course.path("out")
}

#[test]
fn the_courses_cases_pass_and_fail_as_in_the_grader_and_a_failure_names_its_own() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["fifteen", "puzzle"] {
        run(grader()
            .current_dir(repository())
            .args(["handout", "-a", name, "-o"])
            .arg(folder.path()));
        let source = |owner| {
            fs::read_to_string(repository().join(format!("{owner}/src/{name}.rs"))).unwrap()
        };
        assert!(failures_in_both(folder.path(), name, &source("student-template")) > 10);
        assert_eq!(failures_in_both(folder.path(), name, &source("reference")), 0);
    }
    let model = fs::read_to_string(repository().join("reference/src/puzzle.rs")).unwrap();
    assert_eq!(
        failures_in_both(
            folder.path(),
            "puzzle",
            &model.replace("first > second", "first >= second")
        ),
        1
    );
    let failure =
        run(grader().current_dir(&folder).args(["--format", "json"])).failure("is_sorted");
    let repeated =
        cargo(folder.path(), failure["command"].as_str().unwrap().strip_prefix("cargo ").unwrap());
    assert_has(&repeated.stdout, &["0 passed; 1 failed"]);
}

#[test]
fn every_type_is_written_as_rust() {
    let more = [
        ("Vec<&'static [String]>", r#"[["a"], []]"#),
        ("Option<&'static mut Vec<i32>>", "Some([1])"),
        ("(Box<str>, Rc<[u8]>)", r#"("a", [1])"#),
        ("Vec<f64>", "[NaN, -inf, 0.5]"),
        ("Vec<Shape<'static>>", r#"[Dot, Named("a"), Box { r#type: Point { x: 1.5 } }]"#),
    ];
    let (mut rows, mut source) =
        (Vec::new(), "use std::{collections::*, rc::Rc}; use crate::given::*;".to_owned());
    let values = types::VALUES.iter().map(|(ty, written, _)| (*ty, *written)).chain(more);
    for (number, (ty, written)) in values.enumerate() {
        let signature = format!("fn echo{number}(actual: {ty}) -> Option<{ty}>");
        source += &format!("pub {signature} {{ Some(actual) }}");
        for expected in [format!("Some({written})"), "None".into()] {
            rows.push((signature.clone(), format!("echo{number}({written})"), expected));
        }
    }
    let course = Course::new(
        &Vec::from_iter(rows.iter().map(|(a, b, c)| (&**a, &**b, &**c))),
        "support = ['given.rs']",
    );
    course.write(
        "tests/work/given.rs",
        "#[derive(Debug, PartialEq)] pub struct Point { pub x: f32 }
        #[derive(Debug, PartialEq)] pub enum Shape<'a> { Dot, Named(&'a str), Box { r#type: Point } }",
    );
    assert_eq!(failures_in_both(&hand_out(&course), "work", &source), rows.len() / 2);
}

#[test]
fn checkers_and_drivers_work_under_cargo() {
    let course = checkers::course("public");
    let handout = hand_out(&course);
    assert_eq!(failures_in_both(&handout, "work", checkers::RIGHT), 0);
    let wrong =
        checkers::RIGHT.replace("rev()", "skip(1)").replace("uno", "eins").replace("5000 - ", "");
    assert_eq!(failures_in_both(&handout, "work", &wrong), 3);

    let course = drivers::course();
    assert_eq!(
        failures_in_both(
            &hand_out(&course),
            "work",
            &drivers::RIGHT.replace(".len() }", ".len() + 1 }")
        ),
        1
    );
}

#[test]
fn each_way_of_judging_is_kept_and_what_only_the_grader_can_judge_is_left_out() {
    let signatures = [
        "fn half(n: i32) -> i32",
        "fn digits(n: u8) -> Vec<u8>",
        "fn third(x: f64) -> f64",
        "fn pop(x: &mut Vec<i32>) -> Option<i32>",
        "fn sealed() -> Sealed",
    ];
    let course = Course::new(
        &signatures.map(|it| (it, "", "")),
        "judge_mut = ['pop']\nsupport = ['given.rs']",
    );
    course.write(
        "tests/work/given.rs",
        "#[cfg_attr(test, derive(Debug, PartialEq))] pub struct Sealed(pub u8);\npub const SEALED: Sealed = Sealed(1);",
    );
    course.write(
        "tests/work/public/a.toml",
        "test = [
          { name = 'half', points = 1, cases = [{ call = 'half(1)', expect = 'panic' }] },
          { name = 'digits', points = 1, compare = 'unordered', cases = [{ call = 'digits(12)', expect = '[1, 2]' }] },
          { name = 'third', points = 1, tolerance = 0.01, cases = [{ call = 'third(1)', expect = '0.333' }] },
          { name = 'pop', points = 1, cases = [{ call = 'pop([1, 2])', expect = '(Some(2), [1])' }] },
          { name = 'sealed', points = 1, cases = [{ call = 'sealed()', expect = 'Sealed(1)' }] },
        ]",
    );
    let handout = hand_out(&course);
    let source = |bodies: [&str; 4]| {
        let functions = signatures.iter().zip(bodies.into_iter().chain(["SEALED"]));
        "use crate::given::*;".to_owned()
            + &String::from_iter(functions.map(|(head, body)| format!("pub {head} {{ {body} }}")))
    };
    assert_eq!(
        failures_in_both(
            &handout,
            "work",
            &source(["panic!()", "vec![2, 1]", "x / 3.0", "x.pop()"])
        ),
        0
    );
    assert_eq!(
        failures_in_both(&handout, "work", &source(["todo!()", "vec![2, 1, 1]", "0.3", "Some(2)"])),
        4
    );

    let file = "out/student-template/tests/public_work.rs";
    assert_has(&read(&course, file), &["// Only the grader can run a_sealed_1."]);
    course.write(file, "edited");
    course.write(
        "tests/work/public/a.toml",
        read(&course, "tests/work/public/a.toml").replace("0.333", "0.334"),
    );
    assert_eq!(course.run(&["handout", "-o", "out"]).status, 0);
    assert_has(&read(&course, file), &["0.334"]);
    assert_eq!(read(&course, &format!("{file}.yours-1")), "edited");
    course.write("in/bob/work.rs", source(["todo!()"; 4]));
    fs::rename(handout.join("student-template"), course.path("in/ada")).unwrap();
    assert_results(&grades(&course, "in", &[]), &[("ada", "1"), ("bob", "1")]);
}

#[test]
fn validate_says_if_they_would_not_compile() {
    let manifest = "reference = 'model.rs'\ntemplate = 'start.rs'\ndriver = 'driver.rs'";
    let course = Course::new(&[("fn one() -> i32", "one()", "1")], manifest);
    course.write("tests/work/model.rs", "pub fn unit() -> i32 { 1 }");
    course.write("tests/work/start.rs", "pub fn unit() -> i32 { todo!() }");
    let with_driver = |rest: &str| {
        let driver = format!("pub fn one() -> i32 {{ crate::work::unit() }}\n{rest}");
        course.write("tests/work/driver.rs", driver);
        let outcome = course.run(&["validate"]);
        assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    };
    assert!(!with_driver("").contains("cargo test"));
    assert_has(
        &with_driver("#[cfg(test)] use absent::Helper;"),
        &["`cargo test` won't", "`absent`"],
    );
}
