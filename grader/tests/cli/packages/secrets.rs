//! Tests that a package's secret tests are run, and that nothing of them gets out.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::Lab;
use crate::harness::{assert_has, run};

pub const MARKER: &str = "marker_7f3a";
pub const RIGHT: &str =
    "pub fn echo(text: &str) -> String { text.into() }\npub fn size() -> usize { 1 }\n";

pub fn lab(rest_of_manifest: &str) -> Lab {
    let tests = "use super::*;\nfn wanted() -> usize { 1 }
        #[test] fn same() { assert_eq!(echo(\"a\"), \"a\") }
        #[test] fn changed() { assert_eq!(echo(\"b\"), \"b\") }
        #[test] fn helped() { assert_eq!(size(), wanted()) }\n";
    let starter = "pub fn echo(_: &str) -> String { todo!() }\npub fn size() -> usize { todo!() }\n#[cfg(test)] mod tests;\n#[cfg(test)] mod more_tests;";
    let lab = Lab::new(
        &[("src/lib.rs", starter), ("src/tests.rs", tests)],
        &[("src/lib.rs", RIGHT)],
        rest_of_manifest,
    );
    let deep = format!(
        "#[test] fn deep() {{ let {MARKER} = \"{MARKER}\"; assert_eq!(lab::echo({MARKER}), include_str!(\"word.txt\")) }}"
    );
    let replaced = tests.replace("\"b\"", &format!("{MARKER:?}")).replace("{ 1 }", "{ 2 - 1 }")
        + "#[test] fn added() { size(); }";
    lab.put(
        "tests/lab/secret",
        &[
            ("tests/deep.rs", &deep),
            ("tests/word.txt", MARKER),
            ("src/tests.rs", &replaced),
            ("src/more_tests.rs", "#[test] fn more() { crate::size(); }"),
        ],
    );
    lab
}

/// Lists the files below `folder` that have the marker in them.
pub fn leaks_in(folder: &Path) -> Vec<String> {
    let files =
        WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
    let has_marker = |file: &walkdir::DirEntry| {
        fs::read(file.path()).unwrap().windows(MARKER.len()).any(|it| it == MARKER.as_bytes())
    };
    files.filter(has_marker).map(|file| file.path().display().to_string()).collect()
}

#[test]
fn what_the_secret_files_add_or_change_is_secret() {
    let outcome = lab("").library(RIGHT);
    outcome.assert_tests_fail(&[]);
    let of = |visibility| {
        Vec::from_iter(
            outcome
                .tests()
                .into_iter()
                .filter(|it| it["visibility"] == visibility)
                .map(|it| it["name"].clone()),
        )
    };
    assert_eq!(of("public"), ["lib::tests::same", "lib::tests::changed", "lib::tests::helped"]);
    assert_eq!(
        of("secret"),
        [
            "lib::more_tests::more",
            "lib::tests::changed (secret)",
            "lib::tests::helped (secret)",
            "lib::tests::added",
            "deep::deep"
        ]
    );
}

#[test]
fn no_report_message_or_cache_has_anything_of_a_secret_test() {
    let lab = lab("");
    let spy = r#"eprintln!("{text} {:?}", ["tests/deep.rs", "src/tests.rs", "tests/word.txt"].map(std::fs::read_to_string));"#;
    for echo in [
        format!("pub fn echo(text: &str) -> String {{ {spy} panic!(\"{{text}}\") }}"),
        format!("pub fn echo(text: &str) -> String {{ {spy} text.into() }}"),
        "pub fn echo(_: u8) -> String { todo!() }".into(),
        "pub fn echo(_: &str) -> String { include_str!(\"tests.rs\").into() }".into(),
        "pub fn echo(_: &str) -> String { compile_error!(include_str!(\"../tests/word.txt\")) }"
            .into(),
    ] {
        lab.put("work", &[("src/lib.rs", &format!("{echo}\npub fn size() -> usize {{ 1 }}"))]);
        let outcome = run(lab
            .grader()
            .env("GRADER_CACHE", lab.path("cache"))
            .args(["work", "--format", "json"]));
        assert!(
            !outcome.stdout.contains(MARKER) && !outcome.stderr.contains(MARKER),
            "{outcome:?}"
        );
        for test in outcome.tests().iter().filter(|test| test["visibility"] == "secret") {
            assert!(
                ["passed", "failed"].contains(&test["verdict"].as_str().unwrap())
                    && test.get("failure").is_none(),
                "{test}"
            );
        }
    }
    assert_eq!(leaks_in(&lab.path("cache")), [""; 0]);
    let revealed = lab
        .hand_in(&[("src/lib.rs", &RIGHT.replace("text.into()", "String::new()"))], &["--reveal"]);
    assert_has(&revealed.stdout, &[MARKER]);
}

#[test]
fn a_mistake_in_a_secret_test_is_quoted_only_to_staff() {
    let lab = lab("");
    lab.write("tests/lab/secret/tests/deep.rs", format!("#[test] fn deep() {{ {MARKER} }}"));
    let outcome = lab.run(&[]);
    outcome.assert_refused(2, &["the secret tests of `deep` don't compile"]);
    assert!(!outcome.stderr.contains(MARKER));
    lab.run(&["--reveal"]).assert_refused(2, &[MARKER]);
}

#[test]
fn a_secret_file_cannot_replace_one_that_students_write() {
    let lab = lab("");
    lab.write("tests/lab/secret/src/lib.rs", "");
    lab.run(&[]).assert_refused(2, &["can't replace src/lib.rs"]);
}

#[test]
fn a_reference_inside_the_starter_is_seen_by_no_build_and_no_test() {
    let lab = Lab::of_checks(&["includes", "reads", "lists_hidden"], "");
    fs::rename(lab.path("solved"), lab.path("lab/answers")).unwrap();
    lab.write("lab/.notes/answer.txt", "");
    lab.write(
        "tests/lab/assignment.toml",
        "package = '../../lab'\nreference = '../../lab/answers'\nfiles = ['src/lib.rs']",
    );
    let source = r#"
        pub fn includes() -> bool { !include_str!("../answers/src/lib.rs").is_empty() }
        pub fn reads() -> bool { std::path::Path::new("answers").exists() }
        pub fn lists_hidden() -> bool { std::path::Path::new(".notes").exists() }"#;
    lab.library(source).assert_tests_fail(&[
        ("it::includes", "compile_error"),
        ("it::reads", "wrong_answer"),
        ("it::lists_hidden", "wrong_answer"),
    ]);
    assert_eq!(lab.run(&["--format", "json"]).json()["score"], 0);
    assert_eq!(lab.run(&["lab/answers"]).status, 0);
}
