//! Tests generated cases and counterexamples.

use std::collections::BTreeSet;

use serde_json::Value;

use super::read;
use crate::harness::{Course, assert_has, run};

pub const RIGHT: &str = "pub fn largest<T: Ord + Copy>(list: &[T], least: T) -> T { list.iter().copied().fold(least, T::max) }";
/// This solution ignores the fourth element of the list.
const WRONG: &str = "pub fn largest<T: Ord + Copy>(list: &[T], least: T) -> T {
    list.iter().enumerate().filter(|it| it.0 != 3).fold(least, |a, b| a.max(*b.1))
}";
const GENERATOR: &str = "use crate::Random;
pub fn lists(random: &mut Random, size: usize) -> (Vec<u8>, u8) { (random.list(size, |random| random.below(9) as u8), 0) }";

/// Makes a course with one public case, and a secret test that has a generator and the TOML `keys`.
pub fn course(manifest: &str, keys: &str) -> Course {
    let signature = "fn largest<T: Ord + Copy>(list: &[T], least: T) -> T";
    let course = Course::new(
        &[(signature, "largest([1, 2], 0)", "2")],
        &format!("reference = 'model.rs'\ntemplate = 'stub.rs'\n{manifest}"),
    );
    course.write("tests/work/model.rs", RIGHT);
    course.write("tests/work/stub.rs", format!("pub {signature} {{ todo!() }}"));
    course.write("tests/work/secret/make.rs", GENERATOR);
    course.write(
        "tests/work/secret/s.toml",
        format!("[[test]]\nname = 'any'\npoints = 1\nhint = 'hidden'\ngenerator = 'lists'\n{keys}"),
    );
    course
}

/// Makes a bundle, and returns the calls that its secret test lists under `key`.
fn bundled(course: &Course, key: &str) -> BTreeSet<String> {
    let cache = tempfile::tempdir().unwrap();
    let outcome = run(course.grader().env("GRADER_CACHE", cache.path()).args([
        "bundle",
        "prairielearn",
        "-o",
        "kit",
    ]));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let file: Value =
        toml::from_str(&read(course, "kit/tests/assignments/work/secret/s.toml")).unwrap();
    file["test"][0][key]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["call"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn generated_cases_are_judged_by_the_reference_and_stay_secret() {
    let course = course("", "");
    course.grade(RIGHT).assert_fails(&[]);
    let outcome = course.grade(WRONG);
    outcome.assert_fails(&[("largest", "failed")]);
    assert!(!outcome.stdout.contains("largest(") && !outcome.stdout.contains("largest::"));
    // Cached answers must not be used after the reference has changed.
    course.write("tests/work/model.rs", WRONG);
    let changed = course.grade(WRONG);
    changed.assert_fails(&[]);
    assert_ne!(changed.json()["fingerprints"]["tests"], outcome.json()["fingerprints"]["tests"]);
}

#[test]
fn cases_depend_on_the_seed_and_on_nothing_that_varies() {
    let cases = |keys| bundled(&course("", keys), "cases");
    // Courses depend on a seed always giving the same cases.
    insta::assert_debug_snapshot!(cases("count = 6"));
    assert_ne!(cases("count = 6"), cases("count = 6\nseed = 1"));
}

#[test]
fn a_counterexample_is_small_true_and_no_secret_case() {
    let course = course("counterexamples = true", "");
    let (secret, spare) = (bundled(&course, "cases"), bundled(&course, "spare_cases"));
    assert!(spare.len() > 100 && secret.is_disjoint(&spare));
    let test = course.grade(WRONG).tests().remove(1);
    let example = &test["counterexample"];
    let call = example["call"].as_str().unwrap();
    assert!(spare.contains(call));
    let list: Vec<u8> =
        serde_json::from_str(&call[call.find('[').unwrap()..=call.find(']').unwrap()]).unwrap();
    assert_eq!((list.len(), &example["expected"]), (4, &list[3].to_string().into()));
    assert_eq!(
        (&test["verdict"], &test["failure"], &example["hint"]),
        (&"failed".into(), &Value::Null, &Value::Null)
    );
    assert_has(&course.human(WRONG).stdout, &["(a case like the secret ones)", call]);

    // A bundle has no reference solution, but it must give the same counterexample.
    let from_bundle =
        course.run(&["work.rs", "--format", "json", "-a", "kit/tests/assignments/work"]);
    assert_eq!(from_bundle.tests()[1], test);
    // No counterexample is shown if a public test fails, since that test already is one.
    assert!(!course.grade(&RIGHT.replace("T::max", "T::min")).stdout.contains("counterexample"));
}

#[test]
fn a_case_that_is_secret_in_another_test_is_never_shown() {
    let course = course("counterexamples = true", "");
    let shown =
        || course.grade(WRONG).tests()[1]["counterexample"]["call"].as_str().unwrap().to_owned();
    let first = shown();
    course.write(
        "tests/work/secret/t.toml",
        format!(
            "test = [{{ name = 'b', points = 1, cases = [{{ call = '{first}', expect = '0' }}] }}]"
        ),
    );
    assert_ne!(shown(), first);
}

#[test]
fn a_handout_has_public_generated_cases_written_out() {
    let course = course("", "seed = 77");
    std::fs::rename(
        course.path("tests/work/secret/make.rs"),
        course.path("tests/work/public/make.rs"),
    )
    .unwrap();
    course.write(
        "tests/work/public/a.toml",
        "test = [{ name = 'largest', points = 1, generator = 'lists' }]",
    );
    assert_eq!(course.run(&["handout", "-o", "out"]).status, 0);
    assert!(!read(&course, "out/tests/work/public/a.toml").contains("generator"));
    course.write("work.rs", WRONG);
    course
        .run(&["work.rs", "--format", "json", "-a", "out/tests/work"])
        .assert_fails(&[("largest", "wrong_answer")]);

    course.write(
        "tests/work/secret/s.toml",
        "test = [{ name = 'any', points = 1, generator = 'lists' }]",
    );
    course.grade(RIGHT).assert_refused(2, &["needs a `seed`"]);
}

#[test]
fn a_generator_or_reference_that_fails_gives_no_score_and_no_secret() {
    let rows: [(_, _, &[&str]); 4] = [
        (
            "secret/make.rs",
            GENERATOR.replace("below(9)", "below(0)"),
            &["s.toml:5", "this generator panicked"],
        ),
        (
            "secret/make.rs",
            GENERATOR.replace("(Vec<u8>, u8)", "(Vec<u8>, i8)"),
            &["doesn't make arguments for `largest`"],
        ),
        (
            "model.rs",
            RIGHT.replace("fold(least", "fold(list[0]"),
            &["the reference gives no answer", "grader validate"],
        ),
        ("model.rs", RIGHT.replace("fold", "folt"), &["the reference gives no answer"]),
    ];
    for (file, text, words) in rows {
        let course = course("", "");
        course.write(&format!("tests/work/{file}"), text);
        let outcome = course.grade(RIGHT);
        outcome.assert_refused(2, words);
        assert!(
            !outcome.stderr.contains("copied") && !outcome.stderr.contains("(["),
            "{}",
            outcome.stderr
        );
    }
    course("", "count = 0").grade(RIGHT).assert_refused(2, &["1 to 10000"]);
}
