//! Tests `grader import`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::secrets::{MARKER, leaks_in};
use super::{CARGO_TOML, Lab};
use crate::harness::{Outcome, assert_has};

const TESTS: &str = "#[test] fn given() { assert_eq!(lab::GIVEN, 1) }\n#[test] fn two() { assert_eq!(lab::part::two(), 2) }";
const LIB: &str = "pub mod part;\npub const GIVEN: i32 = 1;\n";
const SOLVED: &str = "pub fn two() -> i32 { 2 }";

fn lab() -> Lab {
    let starter = [
        ("src/lib.rs", LIB),
        ("src/part.rs", "pub fn two() -> i32 { todo!() }"),
        ("tests/it.rs", TESTS),
    ];
    let with_own_test =
        format!("// A comment.\n{LIB}#[cfg(test)] mod tests {{ #[test] fn own() {{}} }}");
    Lab::without_assignment(
        &starter,
        &[
            ("Cargo.toml", CARGO_TOML),
            ("src/lib.rs", &with_own_test),
            ("src/part.rs", SOLVED),
            ("tests/it.rs", ""),
        ],
    )
}

fn import(lab: &Lab, arguments: &[&str]) -> Outcome {
    lab.run(&[&["import", "one", "--package", "lab", "--solution"], arguments].concat())
}

#[track_caller]
fn imported(lab: &Lab, arguments: &[&str]) -> toml::Table {
    for outcome in [import(lab, arguments), lab.run(&["validate"])] {
        assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
    }
    lab.read("tests/one/assignment.toml").parse().unwrap()
}

fn contents(lab: &Lab) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = ["lab", "solved"].into_iter().flat_map(|it| walkdir::WalkDir::new(lab.path(it)));
    entries
        .map(|it| it.unwrap().into_path())
        .map(|path| (path.clone(), fs::read(path).unwrap_or_default()))
        .collect()
}

#[test]
fn it_finds_the_students_files_and_gives_no_points_for_the_starter() {
    let lab = lab();
    let before = contents(&lab);
    assert_eq!(imported(&lab, &["solved"])["files"], vec!["src/part.rs"].into());
    assert_eq!(contents(&lab), before);
    assert!(lab.path("tests/one/Cargo.lock").exists());
    let [starter, solved] =
        [&[][..], &["solved"]].map(|it| lab.run(&[it, &["--format", "json"]].concat()).json());
    assert_eq!([&starter["score"], &solved["score"], &solved["max_score"]], [0, 1, 1]);
    import(&lab, &["solved"]).assert_refused(2, &["tests/one is there already"]);
}

#[test]
fn the_solution_may_be_one_file_with_crates_of_its_own() {
    let lab = lab();
    lab.put(
        "lab/.meta",
        &[("part.rs", "pub fn two() -> i32 { itoa::Buffer::new().format(10).len() as i32 }")],
    );
    lab.write("lab/.meta/Cargo-solved.toml", format!("{CARGO_TOML}[dependencies]\nitoa = '1'"));
    assert_eq!(imported(&lab, &["lab/.meta/part.rs"])["dependencies"]["itoa"], "1".into());
    assert_has(&lab.read("tests/one/Cargo.lock"), &["itoa"]);
}

#[test]
fn secret_tests_are_taken_from_anywhere_and_stay_out_of_the_handout() {
    let lab = lab();
    let test = format!("#[test] fn two() {{ assert_eq!(lab::part::two(), 2, {MARKER:?}) }}");
    lab.put(
        ".",
        &[
            ("lab/tests/inside.rs", &test),
            ("solved/tests/solved.rs", &test),
            ("loose.rs", &test),
            ("more/tests/laid.rs", &test),
        ],
    );
    imported(
        &lab,
        &[
            "solved",
            "--secret",
            "lab/tests/inside.rs",
            "--secret",
            "solved/tests/solved.rs",
            "--secret",
            "loose.rs",
            "--secret",
            "more",
        ],
    );
    let secret = lab
        .run(&["solved", "--format", "json"])
        .tests()
        .into_iter()
        .filter(|it| it["visibility"] == "secret");
    assert_eq!(
        Vec::from_iter(secret.map(|it| it["name"].clone())),
        ["inside::two", "laid::two", "loose::two", "solved::two"]
    );
    assert_eq!(lab.run(&["handout", "-o", "out"]).status, 0);
    assert_eq!(leaks_in(&lab.path("out")), [""; 0]);
}

#[test]
fn it_allows_what_the_solution_needs() {
    let lab = lab();
    lab.write(
        "solved/src/part.rs",
        "pub fn two() -> i32 { std::hint::black_box(vec![1_u8; 100 << 20]); unsafe { 2 } }",
    );
    let manifest = imported(&lab, &["solved"]);
    assert_eq!(
        (&manifest["rules"]["unsafe"], &manifest["limits"]["memory"]),
        (&true.into(), &"1024MiB".into())
    );
}

#[test]
fn where_only_the_tests_differ_they_are_the_exercise() {
    let with = |value| format!("#[test] fn finish() {{ assert_eq!(1 + 1, {value}) }}");
    let lab = Lab::without_assignment(&[("src/lib.rs", &with(""))], &[("src/lib.rs", &with("2"))]);
    assert_eq!(imported(&lab, &["solved"])["group"][0]["editable"], true.into());
}

#[test]
fn a_failure_names_its_cause_and_leaves_nothing_behind() {
    let lab = lab();
    lab.write("solved/src/part.rs", "pub fn two() -> i32 { \"2\" }");
    import(&lab, &["solved"])
        .assert_refused(2, &["don't compile with the reference", "solved/src/part.rs:1"]);
    import(&lab, &["lab/src/part.rs"]).assert_refused(2, &[]);
    import(&lab, &["absent"]).assert_refused(2, &["can't read absent"]);
    lab.write("solved/src/part.rs", SOLVED);
    fs::remove_file(lab.path("lab/tests/it.rs")).unwrap();
    fs::remove_file(lab.path("solved/tests/it.rs")).unwrap();
    import(&lab, &["solved"]).assert_refused(2, &["has no test for src/part.rs"]);
    assert!(!lab.path("tests").exists());
}

#[test]
fn it_says_which_tests_only_the_solution_has() {
    let lab = lab();
    lab.write("solved/src/part.rs", format!("{SOLVED}\n#[test] fn mine() {{}}"));
    let said = import(&lab, &["solved"]).stdout;
    assert!(said.contains("src/part.rs has these tests, so they are left out: mine."), "{said}");
}
