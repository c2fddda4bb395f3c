//! Tests what a program can reach and leave behind. Each attempt aims at a file or a listener that
//! the test made itself, and is shown to succeed with the sandbox off.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::by_argument;
use crate::harness::{assert_has, has_sandbox, run};

#[test]
fn a_program_reaches_no_expected_output_and_nothing_else_of_the_machine() {
    if !has_sandbox() {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "std::net::TcpStream::connect({:?}).unwrap();",
        listener.local_addr().unwrap().to_string()
    );
    let rows = [
        ("expected", r#"fs::read("$COURSE/tests/work/public/a.toml").unwrap();"#, ""),
        ("neighbours", r#"fs::read_dir("../..").unwrap();"#, ""),
        ("outside", r#"fs::write("$COURSE/open/new", "").unwrap();"#, ""),
        ("shell", r#"process::Command::new("/bin/sh").args(["-c", ""]).status().unwrap();"#, ""),
        ("connects", &connect, ""),
    ];
    let (course, source) = by_argument(&rows, "");
    course.write("open/old", "");
    for (name, mode) in [("", 0o755), ("open", 0o777)] {
        fs::set_permissions(course.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    let source = source.replace("$COURSE", course.path("").to_str().unwrap());
    assert_eq!(course.grade(&source).failed_tests().len(), rows.len());
    run(course.command(&source).args(["--sandbox", "off"])).assert_tests_fail(&[]);
}

#[test]
fn a_link_that_a_program_leaves_is_never_followed() {
    let link = |to: &str, name: &str| {
        format!("std::os::unix::fs::symlink(\"$COURSE/{to}\", {name:?}).unwrap()")
    };
    let (course, source) = by_argument(
        &[
            ("file", &link("private/out.txt", "out.txt"), "writes = { 'out.txt' = 'other' }"),
            ("folder", &link("private", "d"), "writes = { 'd/out.txt' = 'marker' }"),
        ],
        "",
    );
    let private = course.write("private/out.txt", "marker");
    let outcome =
        course.grade_both_ways(&source.replace("$COURSE", course.path("").to_str().unwrap()));
    for test in ["a/file", "a/folder"] {
        assert_has(&outcome.test_message(test), &["It left a link"]);
    }
    assert!(private.exists());
}

#[test]
fn what_a_program_writes_is_bounded_in_number_and_size() {
    let (course, source) = by_argument(
        &[
            ("many", r#"(0..12_000).for_each(|it| fs::write(it.to_string(), "").unwrap())"#, ""),
            (
                "large",
                r#"for name in ["a", "b"] { fs::File::create(name).unwrap().set_len(200 << 20).unwrap() }"#,
                "",
            ),
        ],
        "limits = { cpu_time = '20s' }",
    );
    course
        .grade_both_ways(&source)
        .assert_tests_fail(&[("a/many", "output_limit"), ("a/large", "output_limit")]);
}
