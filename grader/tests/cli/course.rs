//! The course's own assignment, graded for real.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use quote::ToTokens;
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
fn manifest_reference_and_template_have_the_same_signatures() {
    let text = |signature: &syn::Signature| signature.to_token_stream().to_string();
    let required: Vec<_> = manifest()
        .functions
        .iter()
        .map(|signature| text(&syn::parse_str(signature).unwrap()))
        .collect();
    assert_eq!(required.len(), 18);
    for file in ["reference/src/puzzle.rs", "student-template/src/puzzle.rs"] {
        let public =
            syn::parse_file(&read(file)).unwrap().items.into_iter().filter_map(|item| match item {
                syn::Item::Fn(function) if matches!(function.vis, syn::Visibility::Public(_)) => {
                    Some(function.sig)
                }
                _ => None,
            });
        let own = public.filter(|signature| {
            !["map", "fold", "prepend"].iter().any(|given| signature.ident == given)
        });
        assert_eq!(Vec::from_iter(own.map(|signature| text(&signature))), required, "{file}");
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    about: String,
    #[serde(default)]
    fails: BTreeMap<String, String>,
}

fn samples(kind: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join("tests/puzzle/samples").join(kind)).unwrap();
    BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path())).into_iter().collect()
}

/// What is amiss with each sample that doesn't get the result that it declares.
fn misjudged(samples: &[PathBuf], are_wrong: bool) -> Vec<String> {
    let (reference, folder) = (read("reference/src/puzzle.rs"), tempfile::tempdir().unwrap());
    let file = folder.path().join("puzzle.rs");
    let check = |path: &PathBuf| {
        let text = read(path.to_str().unwrap());
        let (header, patch) = text.split_at(text.find("--- a/").unwrap());
        let Declared { about, fails } = toml::from_str(header).unwrap();
        fs::write(
            &file,
            diffy::apply(&reference, &diffy::Patch::from_str(patch).unwrap()).unwrap(),
        )
        .unwrap();
        let outcome = grade(&[file.to_str().unwrap(), "--reveal", "--format", "json"]);
        let fails_secret = outcome
            .tests()
            .iter()
            .any(|test| test["visibility"] == "secret" && test["verdict"] != "passed");
        let got = outcome.failures();
        (got != fails || fails_secret != are_wrong)
            .then(|| format!("{} ({about}) got {got:?}, not {fails:?}", path.display()))
    };
    samples.iter().filter_map(check).collect()
}

#[test]
fn unusual_right_solutions_earn_full_marks() {
    let samples = samples("right");
    assert!(samples.len() >= 5);
    assert_eq!(misjudged(&samples, false), [""; 0]);
}

#[test]
fn wrong_solutions_fail_as_they_declare_and_in_a_secret_test() {
    let samples = samples("wrong");
    assert!(samples.len() >= 30);
    let (first, second) = samples.split_at(samples.len() / 2);
    let misjudged = std::thread::scope(|scope| {
        [first, second]
            .map(|half| scope.spawn(|| misjudged(half, true)))
            .map(|half| half.join().unwrap())
    });
    assert_eq!(misjudged.concat(), [""; 0]);
}
