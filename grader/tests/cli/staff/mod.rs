//! Tests the commands that only staff have.

mod audit;
mod bless;
mod browser;
#[cfg(target_os = "linux")]
mod bundles;
mod caches;
mod cargo_tests;
mod class;
mod downloads;
mod generated;
mod generators;
mod gradebooks;
mod guide;
mod hand_ins;
mod handouts;
mod installed;
mod lateness;
mod marks;
mod matching;
mod new;
mod validate;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::process::Command;

use crate::harness::{Course, Outcome, run};

pub const FULL: &str = "pub fn one() -> i32 { 1 }\npub fn two() -> i32 { 2 }\n";
pub const HALF: &str = "pub fn one() -> i32 { 1 }\npub fn two() -> i32 { 3 }\n";
pub const NONE: &str = "pub fn one() -> i32 { 0 }\npub fn two() -> i32 { 0 }\n";
pub const TEMPLATE: &str = "pub fn one() -> i32 { todo!() }\npub fn two() -> i32 { todo!() }\n";

pub type Rows = BTreeMap<String, BTreeMap<String, String>>;

/// Makes a course in which `one` earns five points in public tests, and `two` five in secret tests.
pub fn course(rest_of_manifest: &str) -> Course {
    let rows = [("fn one() -> i32", "", ""), ("fn two() -> i32", "", "")];
    let course = Course::new(
        &rows,
        &format!("title = 'Homework'\ntemplate = 'template.rs'\n{rest_of_manifest}"),
    );
    course.write("tests/work/template.rs", TEMPLATE);
    course.write(
        "tests/work/public/a.toml",
        "test = [{ name = 'one', points = 5, cases = [{ call = 'one()', expect = '1' }] }]",
    );
    expect_two(&course, 2);
    course
}

pub fn expect_two(course: &Course, value: i32) {
    course.write("tests/work/secret/s.toml", format!("test = [{{ name = 'two', points = 5, cases = [{{ call = 'two()', expect = '{value}' }}] }}]"));
}

/// Returns a command that grades `source` into `out`, even on a machine without a sandbox.
pub fn class_command(course: &Course, source: &str, out: &str) -> Command {
    let mut command = course.grader();
    command.args(["class", source, "-o", out, "--sandbox", "auto"]);
    command
}

pub fn class(course: &Course, source: &str, arguments: &[&str]) -> Outcome {
    run(class_command(course, source, "out").args(arguments))
}

#[track_caller]
pub fn grades(course: &Course, source: &str, arguments: &[&str]) -> Rows {
    let outcome = class(course, source, arguments);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    rows(course, "out/grades.csv")
}

pub fn read(course: &Course, name: &str) -> String {
    fs::read_to_string(course.path(name)).unwrap()
}

pub fn rows(course: &Course, name: &str) -> Rows {
    let rows =
        csv::Reader::from_path(course.path(name)).unwrap().into_deserialize().map(Result::unwrap);
    rows.map(|row: BTreeMap<String, String>| (row["student"].clone(), row)).collect()
}

/// Asserts each student's score, or the status of a student who has no score.
#[track_caller]
pub fn assert_results(rows: &Rows, expected: &[(&str, &str)]) {
    let result = |row: &BTreeMap<String, String>| {
        assert_eq!(row["status"] == "graded", !row["score"].is_empty());
        row[if row["score"].is_empty() { "status" } else { "score" }].clone()
    };
    let got: BTreeMap<_, _> =
        rows.iter().map(|(student, row)| (student.as_str(), result(row))).collect();
    assert_eq!(
        got,
        expected.iter().map(|&(student, result)| (student, result.to_owned())).collect(),
        "{rows:#?}"
    );
}

pub fn zip<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(content).unwrap();
    gzip.finish().unwrap()
}

pub fn tar(name: &str, content: &[u8]) -> Vec<u8> {
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(content.len() as u64);
    tar.append_data(&mut header, name, content).unwrap();
    tar.into_inner().unwrap()
}
