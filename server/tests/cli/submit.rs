//! `grader submit`, against the real server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use crate::client::PASSWORD;
use crate::deadlines::due_hours_ago;
use crate::harness::*;

pub fn grader(course: &Course) -> Command {
    let server = Path::new(env!("CARGO_BIN_EXE_grader-server"));
    let program = server.with_file_name("grader").with_extension(env::consts::EXE_EXTENSION);
    assert!(program.exists(), "this test needs the grader too: use `cargo test --workspace`");
    let mut command = Command::new(program);
    command.current_dir(course.path("")).env_remove("GRADER_PASSWORD");
    command.env("GRADER_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// A student's own copy of the course, with their work in place of the template.
fn students_copy() -> Course {
    let copy = Course::without_accounts("");
    copy.write("sums.rs", FAILS_PUBLIC);
    copy
}

fn submit(course: &Course, address: &str) -> Command {
    let mut command = grader(course);
    command.args(["submit", "--user", "s1", "--server", address]).env("GRADER_PASSWORD", PASSWORD);
    command
}

#[test]
fn it_asks_once_says_what_it_sends_and_prints_the_receipt() {
    let (hosted, course) = (Course::new(""), students_copy());
    let server = hosted.serve();
    course.write("tests/course.toml", format!("server = '{}/'", server.address));
    course.write("home/.keep", "");
    let mut command = grader(&course);
    command
        .arg("submit")
        .env("HOME", course.path("home"))
        .env("GRADER_CACHE", course.path("home/cache"));
    let ended = run(&mut command, &format!("s1\n{PASSWORD}\n"))
        .is(0, &["Receipt 1: Sums (sums)", "On time."]);
    let sending =
        format!("Sending sums.rs ({} bytes) for sums to {}", FAILS_PUBLIC.len(), server.address);
    assert_eq!(ended.stderr, format!("{sending}\nAccount: \nPassword: \n"));
    assert_eq!(fs::read_dir(course.path("home")).unwrap().count(), 1);
    assert_eq!(hosted.scores()[0], "8");

    course.write("work/src/sums.rs", RIGHT);
    run(submit(&course, &server.address).arg("work"), "").is(0, &["Sending work", "Receipt 2"]);
    let away = tempfile::tempdir().unwrap();
    run(
        submit(&course, &server.address)
            .args(["-a", "sums"])
            .arg(course.path("sums.rs"))
            .current_dir(&away),
        "",
    )
    .is(0, &["Receipt 3"]);
}

#[test]
fn a_refusal_is_explained_and_is_no_success() {
    let (hosted, course) = (Course::new(&due_hours_ago(1, "refused")), students_copy());
    let server = hosted.serve();
    let command = || submit(&course, &server.address);
    course.write("other.rs", "fn main() {}");
    run(command().env("GRADER_PASSWORD", "a guess"), "")
        .is(2, &["the account or the password is wrong", "Nothing was handed in"]);
    run(command().env_remove("GRADER_PASSWORD"), "").is(2, &["GRADER_PASSWORD"]);
    run(command().arg("other.rs"), "").is(2, &["none of its functions is in other.rs"]);
    run(command().arg("absent.rs"), "").is(2, &["can't read absent.rs"]);
    run(grader(&course).arg("submit"), "").is(2, &["name the --server"]);
    run(&mut submit(&course, &format!("{}/elsewhere", server.address)), "")
        .is(2, &["not as a submit server does"]);
    run(&mut submit(&hosted, &server.address), "")
        .is(2, &["sums.rs is the untouched template", "Nothing was handed in"]);
    run(&mut command(), "").is(2, &["Receipt 1", "Late, and refused"]);
}

/// Answers one request.
fn mock(answer: &'static str) -> (String, thread::JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let serve = move || {
        let mut reader = BufReader::new(listener.accept().unwrap().0);
        let mut lines = (&mut reader).lines().map(Result::unwrap);
        lines.find(|line| FAILS_PUBLIC.lines().last() == Some(line));
        reader.get_mut().write_all(answer.as_bytes()).unwrap();
    };
    (address, thread::spawn(serve))
}

#[test]
fn a_server_that_is_down_moved_or_silent_is_explained() {
    let course = students_copy();
    for (answer, status, why) in [
        (
            "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n",
            3,
            "the submit server may be down",
        ),
        (
            "HTTP/1.1 308 Moved\r\nLocation: https://new.invalid/api/x\r\nContent-Length: 0\r\n\r\n",
            2,
            "has moved to https://new.invalid;",
        ),
        ("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nWelcome", 2, "not as a submit server does"),
        ("", 3, "The file may have arrived"),
    ] {
        let (address, server) = mock(answer);
        assert_eq!(run(&mut submit(&course, &address), "").is(status, &[why]).stdout, "");
        server.join().unwrap();
    }
    let address = course.serve().address;
    run(&mut submit(&course, &address), "")
        .is(3, &["can't reach", "nothing is listening there", "You have no receipt"]);
}

#[test]
fn plain_http_to_another_machine_is_warned_of_before_the_password_is_asked_for() {
    let course = Course::without_accounts("");
    // With no password given, nothing is sent.
    let ended =
        run(submit(&course, "http://submit.invalid").env_remove("GRADER_PASSWORD"), "").is(2, &[]);
    assert!(ended.stderr.split_once("in the clear").unwrap().1.contains("Password: "));
}

#[test]
#[cfg(target_os = "linux")]
fn it_speaks_https_and_gives_no_password_to_an_unknown_certificate() {
    use std::io::Read;
    use std::net::TcpStream;

    let (hosted, course) = (Course::new(""), students_copy());
    let server = hosted.serve();
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    #[allow(deprecated, reason = "the provider that the client has")]
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let config = std::sync::Arc::new(
        config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap(),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, behind) =
        (format!("https://{}", listener.local_addr().unwrap()), server.address.clone());
    // This is a TLS proxy for two requests. It returns what each request sent.
    let proxy = thread::spawn(move || {
        [(); 2].map(|()| {
            let session = rustls::ServerConnection::new(config.clone()).unwrap();
            let (mut front, mut request) =
                (rustls::StreamOwned::new(session, listener.accept().unwrap().0), Vec::new());
            let mut byte = [0];
            while !request.ends_with(FAILS_PUBLIC.as_bytes()) {
                if front.read_exact(&mut byte).is_err() {
                    return request.len();
                }
                request.extend(byte);
            }
            let mut back = TcpStream::connect(behind.trim_start_matches("http://")).unwrap();
            let request = String::from_utf8(request).unwrap().replacen(
                "\r\n",
                "\r\nConnection: close\r\n",
                1,
            );
            back.write_all(request.as_bytes()).unwrap();
            std::io::copy(&mut back, &mut front).and_then(|_| front.flush()).unwrap();
            request.len()
        })
    });
    let trusting = |certificate: &rcgen::Certificate| {
        course.write("trusted.pem", certificate.pem());
        run(
            submit(&course, &address)
                .env("SSL_CERT_FILE", course.path("trusted.pem"))
                .env_remove("SSL_CERT_DIR"),
            "",
        )
    };
    trusting(&other.cert).is(3, &["can't be trusted, so the password was not sent"]);
    assert!(!trusting(&own.cert).is(0, &["Receipt 1"]).stderr.contains("warning"));
    assert_eq!(proxy.join().unwrap()[0], 0);
}
