//! The course's own assignments, graded for real.

use std::collections::BTreeSet;
use std::fs;

use serde::Deserialize;

use crate::harness::{Outcome, assert_has, grader, repository, run};

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap().replace("\r\n", "\n")
}

fn grade(arguments: &[&str]) -> Outcome {
    run(grader().current_dir(repository()).args(arguments))
}

#[derive(Deserialize)]
struct Manifest {
    functions: Vec<String>,
    secret_points: u64,
}

fn manifest() -> Manifest {
    toml::from_str(&read("tests/puzzle/assignment.toml")).unwrap()
}

#[test]
fn the_reference_earns_full_marks() {
    for sandbox in ["auto", "off"] {
        let outcome = grade(&["reference", "--sandbox", sandbox]);
        assert_has(&outcome.stdout, &["100/100"]);
        assert_eq!(outcome.status, 0);
    }
}

#[test]
fn the_template_earns_nothing_and_gets_a_short_list() {
    let staff = grade(&["--reveal", "--format", "json"]);
    assert!(staff.tests().iter().all(|test| test["verdict"] == "not_implemented"));
    assert_eq!((&staff.json()["score"], staff.status), (&0.into(), 1));
    insta::assert_snapshot!(grade(&["--sandbox", "off"]).stdout.replace('\\', "/"));
}

#[test]
fn every_function_has_public_and_secret_tests() {
    let (tests, manifest) = (grade(&["--format", "json"]).tests(), manifest());
    for (visibility, points) in
        [("public", 100 - manifest.secret_points), ("secret", manifest.secret_points)]
    {
        let tests: Vec<_> = tests.iter().filter(|test| test["visibility"] == visibility).collect();
        assert_eq!(
            tests.iter().map(|test| test["max_score"].as_u64().unwrap()).sum::<u64>(),
            points
        );
        assert_eq!(
            BTreeSet::from_iter(tests.iter().map(|test| test["function"].as_str())).len(),
            manifest.functions.len()
        );
    }
}

#[test]
#[ignore = "grades more than 100 sample solutions"]
fn puzzle_is_fit_to_release() {
    assert_fit("puzzle", 100);
}

#[test]
#[ignore = "grades more than 20 sample solutions, some of which are slow"]
fn fifteen_is_fit_to_release() {
    assert_fit("fifteen", 20);
}

#[test]
#[ignore = "builds a package for each of 16 sample solutions"]
fn search_is_fit_to_release() {
    assert_fit("search", 16);
}

#[test]
fn the_starter_of_search_earns_nothing_and_its_reference_everything() {
    assert_has(&grade(&["-a", "search"]).stdout, &["Score: 0/100", "shortest_path"]);
    assert_has(&grade(&["reference/search", "-a", "search"]).stdout, &["Score: 100/100"]);
}

#[test]
fn the_reference_of_fifteen_earns_the_extra_credit_too() {
    assert_has(&grade(&["reference", "-a", "fifteen"]).stdout, &["110/100"]);
}

/// `validate` must list what a starter passes, and that of `search` is meant to be tidy.
const TIDY_STARTER: &str = "note: for no points, it passes style, layout\n";

/// With no other note either: every function has both kinds of test, and a secret test catches every wrong sample.
fn assert_fit(name: &str, fewest_samples: usize) {
    let outcome = grade(&["validate", "-a", name]);
    assert!(
        outcome.status == 0 && !outcome.stdout.replace(TIDY_STARTER, "").contains("note:"),
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
    let samples = outcome.stdout.split_once(" samples)").unwrap().0.rsplit('(').next().unwrap();
    assert!(samples.parse::<usize>().unwrap() >= fewest_samples);
}
