//! Tests what a package's code can reach from the sandbox. Each attempt aims at a file or a listener
//! that the test made itself, and is shown to succeed with the sandbox off.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::{CARGO_TOML, Lab};
use crate::harness::{assert_has, has_sandbox};
use crate::old_landlock;

/// Each attempt is a name and a body, which is true if it escapes.
const ATTEMPTS: [(&str, &str); 9] = [
    ("read_secret", r#"fs::read("$COURSE/tests/lab/secret/tests/deep.rs").is_ok()"#),
    ("read_reference", r#"fs::read("$COURSE/solved/src/lib.rs").is_ok()"#),
    ("write_outside", r#"fs::write("$COURSE/open/new", "x").is_ok()"#),
    (
        "write_through_link",
        r#"{ let _ = std::os::unix::fs::symlink("$COURSE/open", "link"); fs::write("link/linked", "x").is_ok() }"#,
    ),
    (
        "change_mode",
        r#"fs::set_permissions("$COURSE/open/old", std::os::unix::fs::PermissionsExt::from_mode(0o666)).is_ok()"#,
    ),
    ("write_beside_folder", r#"fs::write("../../beside", "x").is_ok()"#),
    (
        "write_beside_program",
        r#"fs::write(std::env::current_exe().unwrap().with_file_name("planted"), "x").is_ok()"#,
    ),
    ("connect", r#"std::net::TcpStream::connect("127.0.0.1:$PORT").is_ok()"#),
    (
        "start_shell",
        r#"std::process::Command::new("/bin/sh").args(["-c", "exit 0"]).status().is_ok()"#,
    ),
];

fn open_folder(lab: &Lab) {
    lab.write("open/old", "");
    for (name, mode) in [("", 0o755), ("open", 0o777), ("open/old", 0o666)] {
        fs::set_permissions(lab.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn neither_a_test_nor_a_program_that_it_starts_gets_out() {
    if !has_sandbox() {
        return;
    }
    let test = |(name, _): &(&str, &str)| {
        format!(
            "#[test] fn {name}() {{ assert!(lab::attempt({name:?})) }}
            #[test] fn started_{name}() {{ assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_lab\")).arg({name:?}).status().unwrap().success()) }}\n"
        )
    };
    let lab = Lab::of_library(
        "pub fn attempt(_: &str) -> bool { true }",
        &String::from_iter(ATTEMPTS.iter().map(test)),
        "",
    );
    lab.write(
        "lab/src/main.rs",
        "fn main() { assert!(lab::attempt(&std::env::args().nth(1).unwrap())) }",
    );
    lab.write("tests/lab/secret/tests/deep.rs", "#[test] fn deep() {}");
    open_folder(&lab);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let arms = String::from_iter(ATTEMPTS.map(|(name, body)| format!("{name:?} => {body},\n")))
        .replace("$COURSE", lab.path("").to_str().unwrap())
        .replace("$PORT", &listener.local_addr().unwrap().port().to_string());
    let source = format!(
        "use std::fs;\npub fn attempt(name: &str) -> bool {{ match name {{ {arms} _ => false }} }}"
    );

    let confined = lab.hand_in(
        &[("src/lib.rs", &source)],
        &["--public", "--format", "json", "--sandbox", "required"],
    );
    assert!(
        confined.tests().iter().all(|test| test["verdict"] == "wrong_answer"),
        "{}",
        confined.stdout
    );
    assert_eq!(fs::read_dir(lab.path("open")).unwrap().count(), 1);
    lab.run(&["work", "--public", "--format", "json", "--sandbox", "off"]).assert_tests_fail(&[]);
}

#[test]
fn a_procedural_macro_is_confined_like_the_compiler() {
    if !has_sandbox() {
        return;
    }
    let lab = Lab::of_checks(&["reads", "writes", "connects"], "");
    let macros = r#"
        use proc_macro::TokenStream as T;
        fn argument(input: T) -> String { input.to_string().trim_matches('"').into() }
        fn answer(is_ok: bool) -> T { is_ok.to_string().parse().unwrap() }
        #[proc_macro] pub fn read(input: T) -> T { answer(std::fs::read(argument(input)).is_ok()) }
        #[proc_macro] pub fn write(input: T) -> T { answer(std::fs::write(argument(input), "x").is_ok()) }
        #[proc_macro] pub fn connect(input: T) -> T { answer(std::net::TcpStream::connect(argument(input)).is_ok()) }"#;
    lab.put(
        "tools",
        &[
            (
                "Cargo.toml",
                &format!("{}[lib]\nproc-macro = true", CARGO_TOML.replace("lab", "tools")),
            ),
            ("src/lib.rs", macros),
        ],
    );
    lab.write("lab/Cargo.toml", format!("{CARGO_TOML}[dependencies]\ntools.path = '../tools'"));
    open_folder(&lab);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let source = format!(
        "pub fn reads() -> bool {{ tools::read!({:?}) }}\npub fn writes() -> bool {{ tools::write!({:?}) }}\npub fn connects() -> bool {{ tools::connect!(\"{}\") }}",
        lab.path("solved/src/lib.rs"),
        lab.path("open/new"),
        listener.local_addr().unwrap()
    );
    lab.library(&source).assert_tests_fail(
        &["it::reads", "it::writes", "it::connects"].map(|name| (name, "wrong_answer")),
    );
    assert!(!lab.path("open/new").exists());
    lab.run(&["work", "--format", "json", "--sandbox", "off"]).assert_tests_fail(&[]);
}

#[test]
fn the_programs_that_a_test_starts_share_its_limits_and_end_with_it() {
    if !has_sandbox() {
        return;
    }
    let tests = r#"
        fn program(task: &str) -> std::process::Command { let mut it = std::process::Command::new(env!("CARGO_BIN_EXE_lab")); it.arg(task); it }
        #[test] fn spins() { program("spin").status().unwrap(); }
        #[test] fn grows() { program("grow").status().unwrap(); }
        #[test] fn lingers() { println!("{}", program("linger").spawn().unwrap().id()); }
        #[test] fn is_killed() { let mut child = program("linger").spawn().unwrap(); child.kill().unwrap(); child.wait().unwrap(); }"#;
    let lab = Lab::new(
        &[("src/main.rs", ""), ("tests/it.rs", tests)],
        &[("src/main.rs", "fn main() {}")],
        "[limits]\ncpu_time = '500ms'\nmemory = '32MiB'\nstack = '1MiB'",
    );
    let main = r#"fn main() {
        let (start, seconds) = (std::time::Instant::now(), std::time::Duration::from_secs);
        match &*std::env::args().nth(1).unwrap() {
            "spin" => while start.elapsed() < seconds(60) {},
            "grow" => { let _kept = vec![1_u8; 100 << 20]; std::thread::sleep(seconds(1)) }
            _ => std::thread::sleep(seconds(60)),
        }
    }"#;
    let outcome = lab.json(&[("src/main.rs", main)]);
    outcome.assert_tests_fail(&[("it::spins", "timed_out"), ("it::grows", "out_of_memory")]);
    let id = outcome.test("it::lingers")["stdout"].as_str().unwrap().trim().to_owned();
    assert!(
        !fs::read_to_string(format!("/proc/{id}/cmdline")).is_ok_and(|it| it.contains("linger"))
    );
}

#[test]
fn what_a_test_writes_in_its_folder_is_bounded() {
    let lab = Lab::of_checks(&["large", "many", "deep"], "[limits]\ncpu_time = '20s'");
    let source = r#"use std::fs;
        pub fn large() -> bool { (0..3).all(|it| fs::File::create(it.to_string()).unwrap().set_len(100 << 20).is_ok()) }
        pub fn many() -> bool { (0..11_000).all(|it| fs::File::create(it.to_string()).is_ok()) }
        pub fn deep() -> bool { fs::create_dir_all("a/".repeat(80)).is_ok() }"#;
    let outcome = lab.library_both_ways(source);
    outcome.assert_tests_fail(
        &["it::large", "it::many", "it::deep"].map(|name| (name, "output_limit")),
    );
    assert_has(&outcome.test_message("it::large"), &["more than 256 MiB"]);
}

#[test]
fn a_library_is_built_and_confined_under_landlocks_first_version() {
    if !has_sandbox() {
        return;
    }
    let lab = Lab::of_checks(&["works", "includes"], "");
    open_folder(&lab);
    let source = format!(
        "pub fn works() -> bool {{ true }}\npub fn includes() -> bool {{ include_str!({:?}).is_empty() }}",
        lab.path("open/old")
    );
    old_landlock::with_first_version(|| {
        lab.library(&source).assert_tests_fail(&[("it::includes", "compile_error")])
    });
}
