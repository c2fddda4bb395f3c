//! Tests how groups choose tests, and give points.

use super::{CARGO_TOML, Lab};
use crate::harness::assert_has;

const NAMES: [&str; 7] = ["a1", "a2", "a3", "a4", "a5", "a6", "b1"];

fn failing(wrong: &[&str]) -> String {
    String::from_iter(
        NAMES.map(|name| format!("pub fn {name}() -> bool {{ {} }}\n", !wrong.contains(&name))),
    )
}

#[test]
fn without_groups_each_test_is_worth_a_point() {
    let report = Lab::of_checks(&NAMES, "").library(&failing(&["a2"])).json();
    assert_eq!((&report["score"], &report["max_score"]), (&6.into(), &7.into()));
    assert_eq!(
        (&report["tests"][0]["group"], &report["tests"][0]["function"]),
        (&"it".into(), &"it".into())
    );
}

#[test]
fn only_the_number_of_passed_tests_decides_a_groups_share() {
    let lab = Lab::of_checks(&NAMES, "[[group]]\nname = 'a'\ntests = ['it::a*']\npoints = 10");
    for wrong in [["a1", "a2", "a3"], ["a1", "a3", "a4"], ["a2", "a5", "a6"]] {
        let outcome = lab.library(&failing(&wrong));
        assert_eq!((&outcome.json()["score"], outcome.test_names().len()), (&5.into(), 6));
    }
}

#[test]
fn a_group_may_need_all_of_its_tests_or_another_group() {
    let groups = "group = [
        { name = 'all', tests = ['*a1', '*a2'], points = 4, scoring = 'all' },
        { name = 'later', tests = ['*::b1'], points = 2, after = ['all'] },
        { name = 'rest', tests = ['*'], points = 1 },
    ]";
    let lab = Lab::of_checks(&NAMES, groups);
    assert_eq!(lab.library(&failing(&[])).json()["score"], 7);
    let outcome = lab.library(&failing(&["a2"]));
    outcome.assert_tests_fail(&[("it::a2", "wrong_answer")]);
    assert_eq!(outcome.json()["score"], 1);
    assert_has(
        &lab.run(&["work"]).stdout,
        &["`later` gets 2 more of its points once every test of `all` passes"],
    );
    assert_eq!(lab.run(&["work", "--only", "later", "--format", "json"]).test_names(), ["it::b1"]);
}

#[test]
fn groups_build_with_their_own_features_and_profile() {
    let tests = "#[test] fn sum() { lab::sum(); }\n#[cfg(feature = \"fancy\")] #[test] fn fancy() { assert!(lab::FANCY) }";
    let groups = "group = [
        { name = 'plain', tests = ['it::*'] },
        { name = 'fast', tests = ['it::*'], release = true, features = ['fancy'] },
    ]";
    let source = |sum| {
        format!(
            "pub const FANCY: bool = cfg!(feature = \"fancy\");\npub fn sum() -> u8 {{ {sum} }}"
        )
    };
    let lab = Lab::of_library(&source("0"), tests, groups);
    lab.write("lab/Cargo.toml", format!("{CARGO_TOML}[features]\nfancy = []"));
    let outcome = lab.library(&source("std::hint::black_box(255) + 1"));
    assert_eq!(outcome.test_names(), ["it::sum", "it::sum (fast)", "it::fancy"]);
    outcome.assert_tests_fail(&[("it::sum", "panicked")]);
}

#[test]
fn every_run_of_a_repeated_test_must_pass() {
    let lab = Lab::of_checks(&["lucky"], "[[group]]\nname = 'a'\ntests = ['*']\nrepeat = 200");
    let random =
        "use std::hash::*;\npub fn lucky() -> bool { RandomState::new().hash_one(0) % 8 > 0 }";
    lab.library(random).assert_tests_fail(&[("it::lucky", "wrong_answer")]);
}

#[test]
fn a_target_that_no_group_needs_may_be_broken() {
    let lab = Lab::of_checks(&["one"], "[[group]]\nname = 'a'\ntests = ['it::*']");
    lab.write("lab/tests/next_week.rs", "#[test] fn later() { lab::later() }");
    lab.library("pub fn one() -> bool { true }").assert_tests_fail(&[]);
    lab.set_manifest("files = ['src/lib.rs']");
    lab.run(&[]).assert_refused(
        2,
        &["`next_week` don't compile with the reference", "tests/next_week.rs:1"],
    );
}

#[test]
fn a_mistake_in_the_manifest_is_shown_at_its_place() {
    let lab = Lab::of_checks(&["one"], "");
    let with_files = |rest| format!("files = ['src/lib.rs']\n{rest}");
    for (manifest, words) in [
        (
            with_files("[[group]]\nname = 'a'\ntests = ['it::onf']"),
            ["assignment.toml:6", "did you mean `it::one`"],
        ),
        (
            with_files("group = [{ name = 'a', tests = ['*'] }, { name = 'b', tests = ['*'] }]"),
            ["assignment.toml:4", "no test that isn't in an earlier"],
        ),
        (
            with_files("group = [{ name = 'a', tests = ['*'], after = ['c'] }]"),
            ["assignment.toml:4", "`c`, which is no group"],
        ),
        (with_files("functions = []"), ["assignment.toml:4", "this one has a `package`"]),
        ("files = ['Cargo.toml']".into(), ["assignment.toml:3", "always the staff's"]),
        (String::new(), ["assignment.toml", "missing key `files`"]),
    ] {
        lab.set_manifest(&manifest);
        lab.run(&[]).assert_refused(2, &words);
    }
}

#[test]
fn a_release_group_is_optimised_as_cargo_would_for_one_who_edits_too() {
    // Only inlining across crates lets the compiler see that this loop does nothing.
    let test = "#[test] fn long() { for n in 0..u64::MAX { assert_eq!(lab::same(n), n) } }";
    let group = "[[group]]\nname = 'fast'\ntests = ['*']\nrelease = true";
    let library = "pub fn same(n: u64) -> u64 { n }";
    Lab::of_library(library, test, group).library(library).assert_tests_fail(&[]);
}
