//! Tests the groups that have a `check`, and the points that wait for them.

use super::{CARGO_TOML, Lab};
use crate::harness::assert_has;

const TIDY: &str = "pub fn one() -> u8 {\n    1\n}\n";
const RETURNS: &str = "pub fn one() -> u8 {\n    return 1;\n}\n";
const GROUPS: &str = "group = [
    { name = 'work', tests = ['*'], points = 4, after = ['clippy'] },
    { name = 'clippy', check = 'clippy', hint = 'Read its advice.' },
    { name = 'rustfmt', check = 'rustfmt' },
    { name = 'build', check = 'build' },
]";

fn lab() -> Lab {
    Lab::of_library(TIDY, "#[test] fn one() { assert_eq!(lab::one(), 1); return; }", GROUPS)
}

#[test]
fn findings_are_shown_as_the_tools_show_them_and_a_gate_speaks_first() {
    let shown = lab()
        .hand_in(&[("src/lib.rs", "pub fn one()->u8 {\n    return 1;\n}\n")], &["--sandbox", "off"])
        .stdout;
    // The link has the version of clippy in it.
    insta::assert_snapshot!(String::from_iter(
        shown.split_inclusive('\n').filter(|it| !it.contains("https://"))
    ));
}

#[test]
fn a_gate_withholds_points_in_every_format_and_the_tests_still_pass() {
    let lab = lab();
    lab.library_both_ways(TIDY).assert_tests_fail(&[]);
    let outcome = lab.library_both_ways(RETURNS);
    outcome.assert_tests_fail(&[("clippy", "rule_broken")]);
    assert_eq!([&outcome.json()["score"], &outcome.json()["max_score"]], [2, 7]);
    for format in ["junit", "html", "github", "gradescope", "autolab", "prairielearn"] {
        assert_has(
            &lab.run(&["work", "--format", format]).stdout,
            &["Until `clippy` passes", "needless_return"],
        );
    }
}

#[test]
fn what_a_student_adds_to_silence_a_tool_is_ignored() {
    let lab = lab();
    for silencer in [
        "#![allow(clippy::all)]",
        "#[allow(warnings)]",
        "#[expect(clippy::needless_return)]",
        "#[cfg_attr(all(), allow(clippy::style))]",
        "#[cfg_attr(clippy, allow(clippy::style), inline)]",
    ] {
        lab.library(&format!("{silencer}\n{RETURNS}"))
            .assert_tests_fail(&[("clippy", "rule_broken")]);
    }
    lab.library(&format!("#[cfg(not(clippy))]\n{RETURNS}"))
        .assert_tests_fail(&[("clippy", "rule_broken")]);
    for silencer in [
        "#[rustfmt::skip]",
        "#![cfg_attr(rustfmt, rustfmt::skip)]",
        "#[cfg_attr(rustfmt, rustfmt_skip)]",
    ] {
        let failed = lab.library(&format!("{silencer}\npub fn one()->u8{{1}}\n")).failed_tests();
        assert_eq!(failed["rustfmt"], "rule_broken", "{silencer}");
    }
    for harmless in [
        "#[allow(clippy::pedantic)]\n#[rustfmt::skip]",
        "/// One.\n#[allow(dead_code, reason = \"a, b\")]",
        "#[inline]\n#[expect(dead_code)]",
        "#![deny(missing_docs)]",
    ] {
        lab.library(&format!("{harmless}\n{TIDY}")).assert_tests_fail(&[]);
    }
    let outcome = lab.library(&format!("\n#[allow(clippy::all)] {}", RETURNS.replace('\n', "")));
    assert_has(
        &outcome.test_message("clippy"),
        &["#[allow(clippy::all)] pub fn", "ignores the attributes at work/src/lib.rs:2"],
    );
    assert!(!outcome.test_message("rustfmt").contains("attributes"));
}

#[test]
fn a_student_can_neither_raise_nor_lower_a_lint_of_the_build() {
    let (lab, unused) = (lab(), "pub fn one() -> u8 {\n    let unused = 1;\n    1\n}\n");
    lab.library(&format!("#![deny(warnings)]\n#[allow(unused)]\n{unused}"))
        .assert_tests_fail(&[("clippy", "rule_broken")]);
    lab.write("lab/Cargo.toml", format!("{CARGO_TOML}[lints.rust]\nunused_variables = 'deny'"));
    lab.library(&format!("#![warn(unused_variables)]\n{unused}"))
        .assert_tests_fail(&[("clippy", "rule_broken"), ("build", "compile_error")]);
}

#[test]
fn the_starters_allow_outlives_edits_around_it() {
    let (lab, helper) = (lab(), "fn helper() {}\n#[allow(clippy::needless_return)]\n");
    lab.write("lab/src/lib.rs", format!("#![allow(dead_code)]\n{helper}pub fn one() {{}}"));
    let source = format!("#![allow(unused_variables, dead_code)]\n{helper}{RETURNS}");
    lab.library(&source.replace("pub fn", "pub const fn")).assert_tests_fail(&[]);
    let outcome = lab.library(&source.replace("    return", "    let a = 1;\n    return"));
    assert_has(&outcome.test_message("clippy"), &["unused variable", "1 finding"]);
}

#[test]
fn the_starters_attributes_and_settings_count() {
    let (lab, allowed) = (lab(), "#[allow(clippy::needless_return)]\n");
    lab.write(
        "lab/src/lib.rs",
        format!("#![warn(missing_docs)]\n{allowed}pub fn one() -> u8 {{ todo!() }}"),
    );
    lab.write("lab/rustfmt.toml", "tab_spaces = 2");
    let source = format!("//! Numbers.\n\n/// One.\n{allowed}{}", RETURNS.replace("    ", "  "));
    lab.library(&source).assert_tests_fail(&[]);
    lab.library(&source.replace('\n', "\r\n")).assert_tests_fail(&[]);
    assert_has(
        &lab.library(&source.replace("/// One.\n", "")).test_message("clippy"),
        &["missing documentation"],
    );
    assert_has(
        &lab.library(&source.replace("  ", "    ")).test_message("rustfmt"),
        &["+  return 1;"],
    );
}

#[test]
fn only_the_students_files_are_checked() {
    let root = "pub mod work;\n#[cfg(test)] mod absent;\npub fn  untidy() -> u8 { return 1; }";
    let starter = [
        ("src/lib.rs", root),
        ("src/work.rs", ""),
        ("src/work/given.rs", "pub fn  two()->u8 { return 2; }"),
        ("tests/it.rs", "#[test] fn one() { lab::work::one(); }"),
    ];
    let work = format!("pub mod given;\n\n{TIDY}");
    let lab = Lab::new(&starter, &[("src/work.rs", &work)], GROUPS);
    lab.json(&[("src/work.rs", &work)]).assert_tests_fail(&[]);
    let outcome = lab.json(&[("src/work.rs", &work.replace("1\n", "return  1;\n"))]);
    for check in ["clippy", "rustfmt"] {
        assert_eq!(outcome.test(check)["failure"]["file"], "work/src/work.rs");
        assert_eq!(outcome.test(check)["failure"]["line"], 4);
    }
}

#[test]
fn code_that_cargo_would_not_build_earns_nothing_from_a_check() {
    let lab = lab();
    let with =
        |more: &str| lab.library(&format!("{TIDY}\npub fn other() -> u8 {{\n    {more}\n}}\n"));
    with("nothing").assert_tests_fail(&[("clippy", "compile_error"), ("build", "compile_error")]);
    with("(1").assert_tests_fail(&[
        ("clippy", "compile_error"),
        ("rustfmt", "compile_error"),
        ("build", "compile_error"),
    ]);
    with("256").assert_tests_fail(&[("clippy", "rule_broken"), ("build", "compile_error")]);
    with("let unused = 1;\n    2").assert_tests_fail(&[("clippy", "rule_broken")]);
}

#[test]
#[cfg(unix)]
fn a_missing_tool_is_the_machines_fault_and_says_what_to_install() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::{fs, path::Path, process::Command};

    let (lab, real) =
        (lab(), crate::harness::run(Command::new("rustc").args(["--print", "sysroot"])).stdout);
    // This toolchain is the real one without clippy and rustfmt.
    let (real, bare) = (Path::new(real.trim()), lab.path("bare"));
    let script =
        format!("#!/bin/sh\nexec {:?} --sysroot {bare:?} \"$@\"\n", real.join("bin/rustc"));
    fs::set_permissions(lab.write("bare/bin/rustc", script), fs::Permissions::from_mode(0o755))
        .unwrap();
    symlink(real.join("lib"), bare.join("lib")).unwrap();
    for tool in ["clippy", "rustfmt"] {
        let mut grader = lab.grader();
        grader.env("RUSTC", bare.join("bin/rustc")).args(["--sandbox", "off", "--only", tool]);
        crate::harness::run(&mut grader)
            .assert_refused(3, &[&format!("rustup component add {tool}")]);
    }
}

#[test]
fn a_group_has_tests_or_a_check() {
    let lab = lab();
    for keys in ["", "check = 'clippy'\ntests = ['*']"] {
        lab.set_manifest(&format!("files = ['src/lib.rs']\n[[group]]\nname = 'style'\n{keys}"));
        lab.library(TIDY).assert_refused(2, &["assignment.toml:5", "either `tests` or a `check`"]);
    }
}

#[test]
#[cfg(feature = "staff")]
fn a_handout_keeps_its_checks_and_its_gates() {
    let lab = lab();
    assert_eq!(lab.run(&["handout", "-o", "out"]).status, 0);
    lab.write("out/lab/src/lib.rs", RETURNS);
    let outcome =
        crate::harness::run(lab.grader().current_dir(lab.path("out")).args(["--format", "json"]));
    assert_eq!([&outcome.json()["score"], &outcome.json()["max_score"]], [2, 7]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_is_checked_against_its_library_under_landlocks_first_version_too() {
    let main = "fn main() {\n    let _ = lab::one();\n    return;\n}\n";
    let starter = [
        ("src/lib.rs", ""),
        ("src/main.rs", ""),
        ("tests/it.rs", "#[test] fn one() { lab::one(); }"),
    ];
    let files = [("src/lib.rs", TIDY), ("src/main.rs", main)];
    let lab = Lab::new(&starter, &files, GROUPS);
    let check = || lab.json(&files).assert_tests_fail(&[("clippy", "rule_broken")]);
    check();
    if crate::harness::has_sandbox() {
        crate::old_landlock::with_first_version(check);
    }
}

#[test]
fn the_starters_lints_keep_their_conditions_and_their_scopes() {
    let (lab, code) = (lab(), "pub fn one() -> u8 {\n    \"1\".parse().unwrap()\n}\n");
    let [warn, allow] = ["warn", "allow"].map(|level| format!("{level}(clippy::unwrap_used)"));
    lab.write(
        "lab/src/lib.rs",
        format!(
            "#![cfg_attr(not(test), {warn})]\n#![cfg_attr(test, {allow})]\nmod a {{ #![{allow}] }}"
        ),
    );
    for attributes in [
        format!("#![cfg_attr(test, {warn})]"),
        format!("#![{allow}]"),
        format!("mod a {{\n    #![cfg_attr(not(test), {warn})]\n}}"),
    ] {
        lab.library(&format!("{attributes}\n{code}"))
            .assert_tests_fail(&[("clippy", "rule_broken")]);
    }
}
