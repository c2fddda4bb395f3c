//! Tests `network = "loopback"`, only against listeners that the tests make themselves.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::Lab;
use crate::harness::{assert_has, has_sandbox, run, unless_skipped};
use crate::programs::test_file;

const LOOPBACK: &str = "network = 'loopback'";
/// Serves on the port for long enough that two tests on one network would meet.
const SERVES: &str = r#"use std::{io::{Read, Write}, net::{TcpListener, TcpStream}};
pub fn talk(port: u16) -> bool {
    let server = TcpListener::bind(("127.0.0.1", port)).unwrap();
    TcpStream::connect(("localhost", port)).unwrap().write_all(b"hi").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    server.accept().unwrap().0.bytes().count() == 2
}"#;

fn has_loopback(lab: &Lab) -> bool {
    let can = has_sandbox() && lab.run(&["doctor"]).stdout.contains("loopback    yes");
    assert!(can || std::env::var_os("GRADER_TEST_SANDBOX").is_none());
    unless_skipped(can, "this machine can't give a test its own network")
}

/// Two `#[test]`s and a program all serve on the port of the returned listener.
fn lab(rest_of_manifest: &str) -> (Lab, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let talk = format!("assert!(lab::talk({}))", listener.local_addr().unwrap().port());
    let lab = Lab::of_library(
        SERVES,
        &format!("#[test] fn a() {{ {talk} }}\n#[test] fn b() {{ {talk} }}"),
        rest_of_manifest,
    );
    lab.write("lab/src/main.rs", format!("fn main() {{ {talk} }}"));
    lab.write("tests/lab/public/c.toml", test_file("lab", &[("talks", "cases = [{}]")]));
    (lab, listener)
}

#[test]
fn tests_serve_side_by_side_on_a_port_that_the_machine_has_in_use() {
    let (lab, _listener) = lab(LOOPBACK);
    if has_loopback(&lab) {
        let arguments = ["--format", "json", "--sandbox", "required", "-j", "3"];
        lab.hand_in(&[("src/lib.rs", SERVES)], &arguments).assert_tests_fail(&[]);
        lab.set_manifest("files = ['src/lib.rs']");
        assert_eq!(lab.library(SERVES).failed_tests().len(), 3);
    }
}

#[test]
fn a_test_reaches_no_listener_of_the_machine() {
    let (lab, _listener) = lab(LOOPBACK);
    if !has_loopback(&lab) {
        return;
    }
    let _local = UnixListener::bind(lab.path("socket")).unwrap();
    for (name, mode) in [("", 0o755), ("socket", 0o777)] {
        std::fs::set_permissions(
            lab.path(name),
            std::os::unix::fs::PermissionsExt::from_mode(mode),
        )
        .unwrap();
    }
    let local = format!("os::unix::net::UnixStream::connect({:?})", lab.path("socket"));
    for connect in ["net::TcpStream::connect((\"127.0.0.1\", port))", &local] {
        let source = format!("pub fn talk(port: u16) -> bool {{ std::{connect}.is_ok() }}");
        assert_eq!(lab.library(&source).failed_tests().len(), 3);
        lab.run(&["work", "--format", "json", "--sandbox", "off"]).assert_tests_fail(&[]);
    }
}

/// Makes the kernel refuse `unshare`, as a container's does.
fn without_namespaces(mut command: Command) -> Command {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let (rules, refusal) =
        ([(libc::SYS_unshare, Vec::new())].into(), SeccompAction::Errno(libc::EPERM as u32));
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    // SAFETY: installing a filter allocates nothing and takes no lock.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(move || {
            seccompiler::apply_filter(&program).map_err(|_| std::io::ErrorKind::Other.into())
        })
    };
    command
}

#[test]
fn without_namespaces_a_required_sandbox_refuses_and_otherwise_tests_take_turns() {
    if !has_sandbox() {
        return;
    }
    let (lab, listener) = lab(LOOPBACK);
    drop(listener);
    let run = |arguments: &[&str]| run(without_namespaces(lab.grader()).args(arguments));
    assert_has(&run(&["doctor"]).stdout, &["loopback    no"]);
    run(&["solved", "--sandbox", "required"]).assert_refused(3, &["a network of its own"]);
    for sandbox in ["auto", "off"] {
        let outcome = run(&["solved", "--format", "json", "--sandbox", sandbox, "-j", "3"]);
        outcome.assert_tests_fail(&[]);
        assert_eq!(outcome.json()["sandbox"]["confined"], false);
    }
}
