//! Tests the staff's commands on a package.

use std::fs;
use std::process::Command;

use super::secrets::{self, RIGHT, leaks_in};
use super::{CARGO_TOML, Lab};
use crate::harness::{assert_has, run};
use crate::staff::{assert_results, class, grades, rows, zip};

const GROUPS: &str = "group = [
    { name = 'deep', tests = ['deep::*'], points = 4, hint = 'marker_7f3a' },
    { name = 'unit', tests = ['*::added', 'lib::*'], points = 7 },
]";
const HALF: &str =
    "pub fn echo(text: &str) -> String { text.into() }\npub fn size() -> usize { 2 }\n";

#[test]
fn a_handout_has_the_package_for_cargo_and_grades_as_the_course_does() {
    let lab = secrets::lab(GROUPS);
    lab.write(
        "lab/src/lib.rs",
        lab.read("lab/src/lib.rs").replace("#[cfg(test)] mod more_tests;", ""),
    );
    assert_eq!(lab.run(&["handout", "-o", "out"]).status, 0);
    assert_eq!(leaks_in(&lab.path("out")), [""; 0]);
    assert!(!lab.read("out/tests/lab/test-list.json").contains("added"));

    lab.write("out/lab/src/lib.rs", format!("{HALF}#[cfg(test)] mod tests;"));
    let cargo = run(Command::new("cargo").arg("test").current_dir(lab.path("out/lab")));
    assert_has(&cargo.stdout, &["2 passed; 1 failed"]);
    let at_home = run(lab.grader().current_dir(lab.path("out")).args(["--format", "json"])).json();
    let in_course = lab.run(&["out", "--public", "--format", "json"]).json();
    for key in ["score", "max_score", "secret_points_not_run"] {
        assert_eq!(at_home[key], in_course[key], "{key}");
    }
    assert_eq!([&at_home["score"], &at_home["secret_points_not_run"]], [2.333, 7.5]);

    assert_has(&lab.run(&["handout", "-o", "out"]).stdout, &["Kept the student's lab/src/lib.rs"]);
}

#[test]
fn a_handout_is_refused_if_it_has_the_answer() {
    let lab = secrets::lab("");
    lab.write("lab/src/lib.rs.orig", RIGHT);
    lab.run(&["handout", "-o", "out"])
        .assert_refused(2, &["lib.rs.orig would give students all of solved/src/lib.rs"]);
}

#[test]
fn validate_checks_samples_and_lists_what_the_starter_passes() {
    let lab = secrets::lab(GROUPS);
    lab.write(
        "lab/src/lib.rs",
        lab.read("lab/src/lib.rs").replace("usize { todo!() }", "usize { 0 }"),
    );
    lab.write("lab/rust-toolchain.toml", "[toolchain]\nchannel = '1.60'");
    let patch = "fails = { unit = 'wrong_answer' }\n--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -2 +2 @@\n-pub fn size() -> usize { 1 }\n+pub fn size() -> usize { 2 }\n";
    lab.put(
        "tests/lab/samples",
        &[("wrong/size.patch", patch), ("right/folder/src/lib.rs", RIGHT)],
    );
    let outcome = lab.run(&["validate"]);
    assert_has(
        &outcome.stdout,
        &[
            "(2 samples)",
            "it earns 2 by passing lib::more_tests::more, lib::tests::added",
            "pins Rust 1.60",
            "is fit to release",
        ],
    );
    lab.write("tests/lab/samples/right/half.rs", HALF);
    let outcome = lab.run(&["validate"]);
    assert_eq!(outcome.status, 1);
    assert_has(&outcome.stdout, &["half.rs is right, but fails lib::tests::helped"]);
}

#[test]
#[ignore = "needs cargo-mutants"]
fn audit_names_the_mutants_that_survive_in_any_file() {
    let starter = [
        ("src/lib.rs", "pub mod a;\npub mod b;"),
        ("tests/it.rs", "#[test] fn a() { assert!(lab::a::yes()); lab::b::no(); }"),
    ];
    let lab = Lab::new(
        &starter,
        &[
            ("src/a.rs", "pub fn yes() -> bool { true }"),
            ("src/b.rs", "pub fn no() -> bool { false }"),
        ],
        "",
    );
    let outcome = lab.run(&["audit"]);
    assert_eq!(outcome.status, 1);
    assert_has(
        &outcome.stdout,
        &["this change to no  (solved/src/b.rs:1)", "1 of 2 mutants survived"],
    );
}

#[test]
fn a_class_is_graded_regraded_and_merged() {
    let lab = secrets::lab("");
    lab.set_manifest(&format!(
        "files = ['src/lib.rs', 'src/own/**']\n{}",
        GROUPS.replace("points = 7", "points = 7, scoring = 'all'")
    ));
    lab.put(
        "in",
        &[
            ("ann/lab/Cargo.toml", CARGO_TOML),
            ("ann/lab/src/lib.rs", "mod own;\npub use own::*;"),
            ("ann/lab/src/own/mod.rs", RIGHT),
            ("cy/notes.txt", ""),
        ],
    );
    lab.put(
        "in",
        &[
            ("dee/a/src/lib.rs", RIGHT),
            ("dee/b/src/lib.rs", HALF),
            ("eve/src/lib.rs", "pub fn other() {}"),
        ],
    );
    lab.write("in/bob.zip", zip(&[("src/lib.rs", HALF)]));
    let mut expected = [
        ("ann", "11"),
        ("bob", "4"),
        ("cy", "no_submission"),
        ("dee", "ambiguous"),
        ("eve", "wrong_assignment"),
    ];
    let first = grades(&lab, "in", &[]);
    assert_results(&first, &expected);
    assert_eq!([&first["bob"]["lib::tests::same"], &first["bob"]["deep::deep"]], ["0", "4"]);
    assert_eq!(lab.read("out/sources/ann/src/own/mod.rs"), RIGHT);
    assert_eq!(leaks_in(&lab.path("out")), [""; 0]);

    for shard in ["1", "2"] {
        run(crate::staff::class_command(&lab, "in", shard).args(["--shard", &format!("{shard}/2")]));
    }
    assert_eq!(lab.run(&["merge", "1", "2", "-o", "merged"]).status, 0);
    assert_results(&rows(&lab, "merged/grades.csv"), &expected);
    assert!(lab.path("merged/sources/ann/src/own/mod.rs").exists());

    fs::remove_dir_all(lab.path("in/ann/lab/src/own")).unwrap();
    lab.put(".", &[("in/ann/lab/src/lib.rs", HALF), ("choices.csv", "student,file\ndee,a\n")]);
    assert_eq!(class(&lab, "in", &["--overrides", "choices.csv"]).status, 0);
    (expected[0].1, expected[3].1) = ("4", "11");
    assert_results(&rows(&lab, "out/grades.csv"), &expected);
    assert!(!lab.path("out/sources/ann/src/own").exists());
    assert_has(&lab.read("out/changes.csv"), &["ann", "dee"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_bundle_grades_with_no_network_and_builds_its_dependencies_at_setup() {
    let lab = secrets::lab(&format!("{GROUPS}\n[dependencies]\nitoa = '1'"));
    assert_eq!(
        lab.run(&["bundle", "gradescope", "-o", "bundle.zip", "--sandbox", "auto"]).status,
        0
    );
    zip::ZipArchive::new(fs::File::open(lab.path("bundle.zip")).unwrap())
        .unwrap()
        .extract(lab.path("job/source"))
        .unwrap();
    ["lab", "solved", "tests"]
        .into_iter()
        .for_each(|folder| fs::remove_dir_all(lab.path(folder)).unwrap());
    lab.write(
        "job/submission/lib.rs",
        HALF.replace("{ 2 }", "{ itoa::Buffer::new().format(10).len() }"),
    );
    let script = |name: &str| {
        let mut command = Command::new("bash");
        command.arg(lab.path("job/source").join(name)).env("GRADER_CACHE", lab.path("cache"));
        run(command.env("CARGO_HOME", lab.path("empty")).env("CARGO_NET_OFFLINE", "true"))
    };
    assert_has(&script("setup.sh").stderr, &["Building the dependency itoa"]);
    assert_eq!(script("run_autograder").stderr, "");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&lab.read("job/results/results.json")).unwrap()["score"],
        9
    );
}

#[test]
fn evidence_looks_at_every_file_and_runs_the_students_own_tests() {
    let lab = secrets::lab("[[manual]]\nname = 'style'\npoints = 8\nevidence = 'style'");
    lab.put(
        "tests/lab/samples/wrong",
        &[("half.rs", HALF), ("silent.rs", &RIGHT.replace("text.into()", "String::new()"))],
    );
    let own = "/// Echoes.\npub fn echo(text: &str) -> String {\n    return text.into();\n}\npub fn size() -> usize { 1 }
#[cfg(test)]\nmod mine {\n    #[test]\n    fn sized() {\n        assert_eq!(super::size(), 1);\n    }\n\n    #[test]\n    fn mistaken() {\n        assert_eq!(super::size(), 3);\n    }\n}\n";
    lab.put("work", &[("src/lib.rs", own)]);
    let text =
        lab.run(&["evidence", "work"]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(
        &text,
        &[
            "doc comments on 1 of 2 functions",
            "rustfmt would change 1 of 17 lines",
            "needless_return at src/lib.rs:3",
            "on the reference: 1 of 2",
            "catch 1 of 2 wrong samples (not silent)",
        ],
    );
}

#[test]
fn a_handout_is_refused_if_a_comment_of_the_starter_has_a_short_answer() {
    let with = |body: &str| format!("pub fn total(all: &[u8]) -> u8 {{\n{body}\n}}\n");
    let lab = Lab::of_library(
        &with("all.iter().fold(0, |a, b| a + b)"),
        "#[test] fn total() { assert_eq!(lab::total(&[1]), 1) }",
        "",
    );
    lab.write("lab/src/lib.rs", with("// all.iter().fold(0, |a, b| a + b)\ntodo!()"));
    lab.run(&["handout", "-o", "out"])
        .assert_refused(2, &["src/lib.rs", "the reference's `total`"]);
}

#[test]
fn validate_names_the_helpers_of_tests_that_students_can_change() {
    let with = |body: &str| {
        format!(
            "pub fn one() -> u8 {{ {body} }}
            #[cfg(test)] fn check(n: u8) {{ assert_eq!(n, 1) }}
            #[cfg(test)] fn unused() {{}}
            #[cfg(test)] mod tests {{ #[test] fn one() {{ super::check(super::one()) }} }}"
        )
    };
    let lab = Lab::new(&[("src/lib.rs", &with("todo!()"))], &[("src/lib.rs", &with("1"))], "");
    let said = lab.run(&["validate"]).stdout;
    assert!(said.contains("`check` in src/lib.rs") && !said.contains("unused"), "{said}");
}

#[test]
fn no_students_grade_depends_on_who_was_built_before() {
    let with = |body: &str| format!("pub fn first<T: Copy>(all: &[T]) -> T {{ {body} }}\n");
    let test = |name| format!("#[test] fn {name}() {{ assert_eq!(lab::first(&[1, 2]), 1) }}");
    let lab = Lab::of_library(&with("all[0]"), &test("open"), "");
    lab.write("tests/lab/secret/tests/deep.rs", test("hidden"));
    // The bodies have one length, so that nothing but their meaning differs.
    let bodies = ["all[0]", "all[1]", "all[0]", "all(0)", "all[0]", "all[2]", "all[0]"];
    for (number, body) in bodies.iter().enumerate() {
        lab.write(&format!("in/s{number}/src/lib.rs"), format!("{}// {number}", with(body)));
    }
    assert_eq!(lab.run(&["class", "in", "-o", "out", "-j", "1"]).status, 0);
    let table = lab.read("out/grades.csv");
    let scores = table
        .lines()
        .skip(1)
        .map(|line| line.split_once(",graded,").unwrap().1.split(',').next().unwrap());
    assert_eq!(Vec::from_iter(scores), ["2", "0", "2", "0", "2", "0", "2"]);
}
