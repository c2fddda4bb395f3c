//! Tests assignments that are cargo packages.

mod building;
mod checks;
#[cfg(target_os = "linux")]
mod containment;
mod doc_tests;
mod feedback;
mod groups;
mod hand_ins;
#[cfg(feature = "staff")]
mod import;
#[cfg(target_os = "linux")]
mod network;
mod partial_credit;
mod secrets;
#[cfg(feature = "staff")]
mod staff;
mod tampering;
mod verdicts;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;

use serde_json::Value;

use crate::harness::{Course, Outcome};

pub const CARGO_TOML: &str = "[package]\nname = 'lab'\nversion = '0.1.0'\nedition = '2021'\n";

/// Each file is a name and a text.
pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A course with a starter in `lab`, a reference in `solved`, and the assignment `tests/lab`.
pub struct Lab(Course);

impl Deref for Lab {
    type Target = Course;

    fn deref(&self) -> &Course {
        &self.0
    }
}

impl Lab {
    /// Students write the files that the `reference` has.
    pub fn new(starter: Files, reference: Files, rest_of_manifest: &str) -> Self {
        let lab = Self::without_assignment(starter, reference);
        let files = Vec::from_iter(reference.iter().map(|(name, _)| name));
        lab.set_manifest(&format!("files = {files:?}\n{rest_of_manifest}"));
        lab
    }

    pub fn without_assignment(starter: Files, reference: Files) -> Self {
        let lab = Self(Course::empty());
        lab.write("lab/Cargo.toml", CARGO_TOML);
        lab.put("lab", starter);
        lab.put("solved", reference);
        lab
    }

    /// Students write `src/lib.rs`, from an empty file, and `tests` is `tests/it.rs`.
    pub fn of_library(reference: &str, tests: &str, rest_of_manifest: &str) -> Self {
        Self::new(
            &[("src/lib.rs", ""), ("tests/it.rs", tests)],
            &[("src/lib.rs", reference)],
            rest_of_manifest,
        )
    }

    /// For each name, a test `it::NAME` asserts that the function of that name returns true.
    pub fn of_checks(names: &[&str], rest_of_manifest: &str) -> Self {
        let reference =
            String::from_iter(names.iter().map(|it| format!("pub fn {it}() -> bool {{ true }}\n")));
        let tests = String::from_iter(
            names.iter().map(|it| format!("#[test] fn {it}() {{ assert!(lab::{it}()) }}\n")),
        );
        Self::of_library(&reference, &tests, rest_of_manifest)
    }

    pub fn set_manifest(&self, rest: &str) {
        self.write(
            "tests/lab/assignment.toml",
            format!("package = '../../lab'\nreference = '../../solved'\n{rest}"),
        );
    }

    pub fn put(&self, folder: &str, files: Files) {
        files.iter().for_each(|(name, text)| drop(self.write(&format!("{folder}/{name}"), text)));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Hands in `files` as the folder `work`.
    pub fn hand_in(&self, files: Files, arguments: &[&str]) -> Outcome {
        let _ = fs::remove_dir_all(self.path("work"));
        self.put("work", files);
        self.run(&[&["work"], arguments].concat())
    }

    pub fn json(&self, files: Files) -> Outcome {
        self.hand_in(files, &["--format", "json"])
    }

    pub fn library(&self, source: &str) -> Outcome {
        self.json(&[("src/lib.rs", source)])
    }

    /// Grades with the sandbox and on the portable path, which must agree.
    #[track_caller]
    pub fn library_both_ways(&self, source: &str) -> Outcome {
        let (confined, portable) =
            (self.library(source), self.run(&["work", "--format", "json", "--sandbox", "off"]));
        assert_eq!(confined.failed_tests(), portable.failed_tests(), "{}", portable.stdout);
        confined
    }
}

impl Outcome {
    #[track_caller]
    pub fn failed_tests(&self) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let failing = self.tests().into_iter().filter(|test| test["verdict"] != "passed");
        failing.map(|test| (text(&test["name"]), text(&test["verdict"]))).collect()
    }

    /// Every test that isn't listed must pass.
    #[track_caller]
    pub fn assert_tests_fail(&self, expected: &[(&str, &str)]) {
        let expected =
            expected.iter().map(|(name, verdict)| (name.to_string(), verdict.to_string()));
        assert_eq!(self.failed_tests(), expected.collect(), "{}", self.stdout);
    }

    #[track_caller]
    pub fn test_names(&self) -> Vec<String> {
        self.tests().iter().map(|test| test["name"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn test(&self, name: &str) -> Value {
        self.tests()
            .into_iter()
            .find(|test| test["name"] == name)
            .unwrap_or_else(|| panic!("no {name}: {}", self.stdout))
    }

    #[track_caller]
    pub fn test_message(&self, name: &str) -> String {
        self.test(name)["failure"]["message"].as_str().unwrap().to_owned()
    }
}
