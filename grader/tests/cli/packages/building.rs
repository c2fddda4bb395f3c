//! Tests that packages of many shapes are built as cargo builds them.

use super::{CARGO_TOML, Lab};
use crate::harness::{assert_has, run};

const ONE: &str = "pub fn one() -> bool { true }\n";

#[test]
fn a_member_of_a_workspace_gets_its_root_its_path_dependencies_and_its_macros() {
    let lab = Lab::of_library("", "#[test] fn one() { assert!(checks::ask() && lab::one()) }", "");
    let manifest = |name: &str, rest: &str| {
        format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition.workspace = true\n{rest}")
    };
    lab.put(
        ".",
        &[
            ("Cargo.toml", "[workspace]\nmembers = ['lab', 'truth', 'checks', 'other-*']\nresolver = '2'\npackage.edition = '2021'\ndependencies.truth.path = 'truth'"),
            ("other-lab/Cargo.toml", "not even TOML"),
            ("lab/Cargo.toml", &manifest("lab", "[dependencies]\ntruth.workspace = true\n[dev-dependencies]\nchecks.path = '../checks'")),
            ("truth/Cargo.toml", &manifest("truth", "[lib]\nproc-macro = true")),
            ("truth/src/lib.rs", "use proc_macro::TokenStream as T;\n#[proc_macro] pub fn yes(_: T) -> T { \"true\".parse().unwrap() }"),
            ("checks/Cargo.toml", &manifest("checks", "[dependencies]\nlab.path = '../lab'")),
            ("checks/src/lib.rs", "pub fn ask() -> bool { lab::one() }"),
            ("solved/src/lib.rs", ONE),
        ],
    );
    lab.library_both_ways("pub fn one() -> bool { truth::yes!() }").assert_tests_fail(&[]);
    lab.library("pub fn one() -> bool { !truth::yes!() }")
        .assert_tests_fail(&[("it::one", "wrong_answer")]);
    assert_has(
        &lab.library("pub fn one() -> bool { rand::random() }").test_message("it::one"),
        &["only these crates: `std`, `truth`"],
    );
}

#[test]
fn the_build_script_runs_once_on_the_starter() {
    let tests = r#"
        include!(concat!(env!("OUT_DIR"), "/made.rs"));
        #[test] fn one() { assert!(lab::one() && MADE && cfg!(scripted) && env!("WORD") == "set" && include!("beside.in")) }"#;
    let lab = Lab::of_library(ONE, tests, "");
    let script = r#"fn main() {
        use std::{fs, io::Write};
        fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "const MADE: bool = true;").unwrap();
        fs::write("tests/beside.in", "true").unwrap();
        write!(fs::File::options().create(true).append(true).open(LOG).unwrap(), "ran ").unwrap();
        println!("cargo::rustc-cfg=scripted\ncargo::rustc-env=WORD=set");
    }"#;
    lab.write("lab/build.rs", script.replace("LOG", &format!("{:?}", lab.path("log"))));
    lab.write("lab/Cargo.toml", format!("{CARGO_TOML}description = 'scripted'"));
    lab.library(ONE).assert_tests_fail(&[]);
    lab.library(&ONE.replace("true", "false")).assert_tests_fail(&[("it::one", "wrong_answer")]);
    assert_eq!(lab.read("log"), "ran ");
    assert!(
        !lab.path("lab/tests/beside.in").exists()
            && !lab.path("lab/target").exists()
            && !lab.path("lab/Cargo.lock").exists()
    );
}

#[test]
fn each_test_has_a_fresh_copy_of_the_package_and_may_start_its_programs() {
    let tests = r#"
        use std::{env, fs, process::Command};
        fn fresh(data: &str) { assert_eq!(fs::read_to_string(data).unwrap(), "given"); fs::write(data, "changed").unwrap() }
        #[test] fn first() { fresh(DATA) }
        #[test] fn second() { fresh(DATA) }
        #[test] fn temporary() { fs::File::create_new(env::temp_dir().join("mine")).unwrap(); }
        fn greets(program: impl AsRef<std::ffi::OsStr>) { assert_eq!(Command::new(program).arg("you").output().unwrap().stdout, b"hi you") }
        #[test] fn by_variable() { greets(env!("CARGO_BIN_EXE_lab")) }
        #[test] fn by_folder() { greets("target/debug/lab") }
        #[test] fn beside_the_test() { greets(env::current_exe().unwrap().parent().unwrap().with_file_name("lab")) }"#;
    let main = |word: &str| {
        format!(
            "fn main() {{ print!(\"{word} {{}}\", std::env::args().nth(1).unwrap()) }}\n#[test] fn own() {{}}"
        )
    };
    for data in [r#""data/in.txt""#, r#"concat!(env!("CARGO_MANIFEST_DIR"), "/data/in.txt")"#] {
        let starter = [
            ("src/main.rs", &*main("")),
            ("data/in.txt", "given"),
            ("tests/it.rs", &tests.replace("DATA", data)),
        ];
        let lab = Lab::new(&starter, &[("src/main.rs", &main("hi"))], "");
        let outcome = lab.json(&[("src/main.rs", &main("hi"))]);
        outcome.assert_tests_fail(&[]);
        assert!(outcome.test_names().contains(&"bin-lab::own".into()));
        let programs = ["it::by_variable", "it::by_folder", "it::beside_the_test"];
        lab.json(&[("src/main.rs", &main("ho"))])
            .assert_tests_fail(&programs.map(|name| (name, "wrong_answer")));
    }
}

#[test]
fn the_reference_decides_which_modules_are_reached() {
    let part = |body| {
        format!(
            "pub fn two() -> i32 {{ {body} }}\n#[cfg(test)] mod tests {{ #[test] fn two() {{ assert_eq!(super::two(), 2) }} }}"
        )
    };
    let starter = [
        ("src/lib.rs", "// mod part;\n// #[cfg(test)] mod checks;"),
        ("src/part.rs", &part("todo!()")),
        ("src/checks.rs", "#[test] fn one() { assert!(crate::one()) }"),
    ];
    let lab = Lab::new(
        &starter,
        &[
            ("src/lib.rs", &format!("mod part;\n#[cfg(test)] mod checks;\n{ONE}")),
            ("src/part.rs", &part("2")),
        ],
        "",
    );
    let outcome = lab.json(&[("src/lib.rs", ONE), ("src/part.rs", &part("2"))]);
    outcome.assert_tests_fail(&[("lib::part::tests::two", "missing")]);
    assert_has(&outcome.test_message("lib::part::tests::two"), &["src/part.rs", "`mod` line"]);
    let outcome =
        lab.json(&[("src/lib.rs", &format!("mod part;\n{ONE}")), ("src/part.rs", &part("2"))]);
    assert_eq!((outcome.status, outcome.test_names().len()), (0, 2));
}

#[test]
fn every_edition_and_a_library_without_std_are_built() {
    let tests = "/// ```\n/// assert!(lab::one());\n/// ```\nbody\n#[cfg(test)] mod tests { #[test] fn one() { assert!(super::one()) } }";
    for (edition, heading) in [("2015", ""), ("2018", "#![no_std]\n"), ("2024", "")] {
        let with = |body: &str| {
            format!(
                "{heading}{}",
                tests.replace("body", &format!("pub fn one() -> bool {{ {body} }}"))
            )
        };
        let lab = Lab::new(&[("src/lib.rs", &with("false"))], &[("src/lib.rs", &with("true"))], "");
        lab.write("lab/Cargo.toml", CARGO_TOML.replace("2021", edition));
        lab.library(&with("true")).assert_tests_fail(&[]);
        lab.library(&with("1")).assert_tests_fail(&[
            ("lib::tests::one", "compile_error"),
            ("doc::one#1", "compile_error"),
        ]);
    }
}

#[test]
fn a_target_may_lie_outside_the_package() {
    let exercise = |body| {
        format!(
            "fn main() {{}}\nfn one() -> i32 {{ {body} }}\n#[test] fn works() {{ assert_eq!(one(), 1) }}"
        )
    };
    let lab =
        Lab::without_assignment(&[], &[("one.rs", &exercise("1")), ("two.rs", "fn main() {}")]);
    let targets = "bin = [{ name = 'one', path = '../exercises/one.rs' }, { name = 'one_sol', path = '../solved/one.rs' }, { name = 'two_sol', path = '../solved/two.rs' }]";
    lab.write("lab/Cargo.toml", format!("{targets}\n{CARGO_TOML}[profile.dev]\npanic = 'abort'"));
    lab.write("exercises/one.rs", exercise("todo!()"));
    lab.write(
        "tests/lab/assignment.toml",
        "package = '../../lab'\nfiles = ['../exercises/one.rs']\nreference = '../../solved/one.rs'",
    );
    lab.run(&["--format", "json"]).assert_tests_fail(&[("bin-one::works", "not_implemented")]);
    let outcome = lab.run(&["solved/one.rs", "--format", "json"]);
    assert_eq!((outcome.status, outcome.test_names()), (0, vec!["bin-one::works".into()]));
}

#[test]
fn dependencies_that_cannot_be_fetched_are_the_machines_fault() {
    let lab = Lab::of_checks(&["one"], "[dependencies]\nitoa = '1'");
    let outcome = run(lab
        .grader()
        .env("CARGO_HOME", lab.path("empty"))
        .env("CARGO_NET_OFFLINE", "true")
        .env("GRADER_CACHE", lab.path("cache")));
    outcome.assert_refused(3, &["dependencies of lab can't be fetched"]);
}

#[test]
fn a_damaged_cache_is_made_again() {
    let lab = Lab::of_checks(&["one"], "");
    lab.put("helper", &[("Cargo.toml", &CARGO_TOML.replace("lab", "helper")), ("src/lib.rs", ONE)]);
    lab.write("lab/Cargo.toml", format!("{CARGO_TOML}[dependencies]\nhelper.path = '../helper'"));
    lab.put("work", &[("src/lib.rs", "pub use helper::one;")]);
    let grade = || run(lab.grader().env("GRADER_CACHE", lab.path("cache")).arg("work"));
    assert_eq!(grade().status, 0);
    for file in walkdir::WalkDir::new(lab.path("cache")).into_iter().map(Result::unwrap) {
        if file.file_name().to_string_lossy().starts_with("libhelper") {
            std::fs::write(file.path(), "damaged").unwrap();
        }
    }
    assert_eq!(grade().status, 0);
}
