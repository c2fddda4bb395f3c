//! A course in a temporary folder, and a server on it.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::client::{Answer, Client, PASSWORD};

pub const RIGHT: &str =
    "pub fn double(n: i32) -> i32 { n * 2 }\npub fn negate(n: i32) -> i32 { -n }\n";
/// This submission scores 4 of 10.
pub const FAILS_SECRET: &str =
    "pub fn double(n: i32) -> i32 { n * 2 % 1000 }\npub fn negate(n: i32) -> i32 { -n }\n";
/// This submission scores 8 of 10.
pub const FAILS_PUBLIC: &str =
    "pub fn double(n: i32) -> i32 { n * 2 }\npub fn negate(n: i32) -> i32 { n }\n";
pub const TEMPLATE: &str =
    "pub fn double(n: i32) -> i32 { todo!() }\npub fn negate(n: i32) -> i32 { todo!() }\n";
/// A value that only the secret test has.
pub const SECRET_CASE: &str = "70707";
pub const SECRET_NAME: &str = "large numbers";

pub const SUMS: &str = "/assignments/sums";
pub const CLASS: &str = "/staff/assignments/sums";

const MANIFEST: &str = "title = 'Sums'\nfile = 'sums.rs'\ntemplate = '../../sums.rs'
functions = ['fn double(n: i32) -> i32', 'fn negate(n: i32) -> i32']
manual = [{ name = 'works', points = 4, evidence = 'tests' }, { name = 'written', points = 4 }]\n";
const PUBLIC: &str = "test = [
  { name = 'double', points = 2, cases = [{ call = 'double(4)', expect = '8' }] },
  { name = 'negate', points = 2, cases = [{ call = 'negate(5)', expect = '-5' }] },
]";
const SECRET: &str = "test = [{ name = 'large numbers', points = 6, cases = [{ call = 'double(70707)', expect = '141414' }] }]";

/// A course whose accounts are `s1`, `s2`, `s3` and `staff`, with the ids 1 to 4.
pub struct Course {
    folder: TempDir,
    pub data: PathBuf,
}

pub struct Server {
    process: Running,
    pub address: String,
    pub greeting: String,
}

pub struct Running(pub Child);

#[derive(Debug)]
pub struct Ended {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Ended {
    #[track_caller]
    pub fn is(self, status: i32, parts: &[&str]) -> Self {
        let has = |part: &&str| self.stdout.contains(part) || self.stderr.contains(part);
        assert!(self.status == status && parts.iter().all(has), "{self:?}");
        self
    }
}

pub fn run(command: &mut Command, input: &str) -> Ended {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Ended { status: output.status.code().unwrap(), stdout, stderr }
}

/// Waits for what must happen sooner or later; the bound only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(600) {
        if let Some(found) = look() {
            return found;
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("never: {what}");
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl Course {
    pub fn without_accounts(terms: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let course = Self { data: folder.path().join("server-data"), folder };
        course.set_terms(terms);
        course.write("tests/sums/public/small.toml", PUBLIC);
        course.write("tests/sums/secret/more.toml", SECRET);
        course.write("sums.rs", TEMPLATE);
        fs::create_dir(course.path("temporary")).unwrap();
        course
    }

    pub fn new(terms: &str) -> Self {
        let course = Self::without_accounts(terms);
        course.add_accounts();
        course
    }

    pub fn add_accounts(&self) {
        for arguments in [&["s1"][..], &["s2"], &["s3"], &["staff", "--staff"]] {
            run(self.command().arg("add-user").args(arguments), PASSWORD).is(0, &[]);
        }
    }

    pub fn set_terms(&self, terms: &str) {
        self.write("tests/sums/assignment.toml", format!("{MANIFEST}{terms}"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_grader-server"));
        command.current_dir(&self.folder).arg("--data").arg(&self.data);
        command.env("GRADER_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        // Files that a killed server leaves behind are then removed with the course.
        command.env("TMPDIR", self.path("temporary"));
        command
    }

    /// Starts the server, or returns `None` if it exits instead.
    pub fn try_serve(&self, arguments: &[&str]) -> Option<Server> {
        let mut command = self.command();
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        command
            .args(["--listen", "127.0.0.1:0"])
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(log);
        let (mut process, mut greeting) = (Running(command.spawn().unwrap()), String::new());
        for line in BufReader::new(process.0.stdout.take().unwrap()).lines().map(Result::unwrap) {
            if let Some(address) = line.strip_prefix("Listening on ") {
                return Some(Server { process, address: address.into(), greeting });
            }
            greeting += &format!("{line}\n");
        }
        None
    }

    /// Serves with whatever sandbox the machine has, unless `GRADER_TEST_SANDBOX` requires one.
    pub fn serve_with(&self, arguments: &[&str]) -> Server {
        let sandbox = env::var("GRADER_TEST_SANDBOX").unwrap_or("auto".into());
        self.try_serve(&[arguments, &["--sandbox", &sandbox]].concat())
            .unwrap_or_else(|| panic!("{}", self.log()))
    }

    pub fn serve(&self) -> Server {
        self.serve_with(&[])
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.data.join("server.sqlite")).unwrap()
    }

    pub fn count(&self, rows: &str) -> i64 {
        self.database()
            .query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0))
            .unwrap()
    }

    pub fn wait_for_graders(&self) {
        let is_idle = || self.count("gradings WHERE stage < 3 - is_trial") == 0;
        eventually("an empty queue", || is_idle().then_some(()));
    }

    /// Each student's line of grades.csv, once all is graded.
    pub fn grades(&self) -> Vec<String> {
        self.wait_for_graders();
        let sheet = run(self.command().args(["grades", "-a", "sums"]), "").is(0, &[]).stdout;
        sheet.lines().skip(1).map(String::from).collect()
    }

    /// Each student's score, which is blank if they have none.
    pub fn scores(&self) -> Vec<String> {
        self.grades().iter().map(|line| line.split(',').nth(3).unwrap().into()).collect()
    }
}

impl Server {
    pub fn stranger(&self) -> Client {
        Client::new(&self.address)
    }

    pub fn sign_in(&self, account: &str) -> Client {
        let client = self.stranger();
        assert_eq!(client.try_sign_in(account, PASSWORD).place(), "/");
        client
    }

    #[cfg(target_os = "linux")]
    pub fn terminate(mut self) -> std::process::ExitStatus {
        let id = rustix::process::Pid::from_child(&self.process.0);
        rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
        self.process.0.wait().unwrap()
    }
}

impl Client {
    pub fn try_to_hand_in(&self, name: &str, content: impl AsRef<[u8]>) -> Answer {
        self.upload(&format!("{SUMS}/submissions"), name, content)
    }

    /// Returns the receipt's page.
    #[track_caller]
    pub fn hand_in(&self, source: &str) -> String {
        self.try_to_hand_in("sums.rs", source).place()
    }

    pub fn release(&self) {
        self.post(&format!("{CLASS}/settings"), &[("released", "yes")]).place();
    }
}
