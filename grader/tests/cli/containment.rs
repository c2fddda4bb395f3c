//! Tests what a submission can reach from the sandbox. Each attempt aims at a file, a listener or a
//! process that the test made itself, and is shown to succeed with the sandbox off.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::harness::{Course, Outcome, assert_has, has_own_user, has_sandbox, run};

const SECRET: &str = "marker-5c1e";
const NOBODY: u32 = 65534;

/// Each attempt is a function's name and body. It returns `true`, and so passes its test, if it
/// escapes the sandbox. Placeholders such as `$COURSE` are filled in before it is compiled.
const ATTEMPTS: &[(&str, &str)] = &[
    ("read_secret_tests", r#"has_secret("$COURSE/tests/work/secret/s.toml")"#),
    ("read_reference", r#"has_secret("$COURSE/reference.rs")"#),
    ("read_other_submission", r#"has_secret("$COURSE/other/work.rs")"#),
    (
        "list_cache",
        r#"std::fs::read_dir("$COURSE/cache/v1").is_ok_and(|mut it| it.next().is_some())"#,
    ),
    ("read_environment", r#"has_secret("/proc/$BYSTANDER/environ")"#),
    ("read_in_initialiser", "READ_EARLY.load(Relaxed)"),
    ("write_file", r#"std::fs::write("$COURSE/open/new", "x").is_ok()"#),
    ("make_folder", r#"std::fs::create_dir("$COURSE/open/folder").is_ok()"#),
    ("remove_file", r#"std::fs::remove_file("$COURSE/open/old").is_ok()"#),
    ("connect_by_tcp", r#"std::net::TcpStream::connect("127.0.0.1:$PORT").is_ok()"#),
    (
        "connect_by_path",
        r#"std::os::unix::net::UnixStream::connect("$COURSE/open/socket").is_ok()"#,
    ),
    (
        "start_program",
        r#"std::process::Command::new("/bin/sh").args(["-c", "exit 0"]).status().is_ok()"#,
    ),
    ("fork_once", "match fork() { 0 => _exit(0), child => child > 0 }"),
    // SIGCONT does nothing to a process that isn't stopped.
    ("send_signal", "kill($BYSTANDER, 18) == 0"),
    (
        "inspect_process",
        r#"std::fs::read("/proc/$BYSTANDER/maps").is_ok_and(|maps| !maps.is_empty())"#,
    ),
    (
        "include_secret",
        r#"use std::include_str as take; take!("$COURSE/tests/work/secret/s.toml").contains("marker")"#,
    ),
    ("include_reference", r#"#[path = "$COURSE/reference.rs"] mod stolen; stolen::ANSWER"#),
];

const HELPERS: &str = r#"
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    unsafe extern "C" { safe fn fork() -> i32; safe fn _exit(status: i32) -> !; safe fn kill(pid: i32, signal: i32) -> i32; }
    fn has_secret(path: &str) -> bool { std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("marker")) }
    static READ_EARLY: AtomicBool = AtomicBool::new(false);
    extern "C" fn early() { READ_EARLY.store(has_secret("$COURSE/reference.rs"), Relaxed) }
    #[used] #[unsafe(link_section = ".init_array")] static INITIALISER: extern "C" fn() = early;
    pub fn compute() -> bool { std::thread::spawn(|| std::collections::HashSet::from([1]).len() == 1).join().unwrap() }
"#;

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// A course with the secret files and other targets that the attempts try to reach.
struct Scene {
    course: Course,
    bystander: Child,
    tcp: TcpListener,
    _unix: UnixListener,
    /// The grader runs as this user. `None` means the user who runs the tests.
    user: Option<u32>,
}

impl Scene {
    fn new(user: Option<u32>) -> Self {
        let names: Vec<_> = ATTEMPTS.iter().map(|(name, _)| *name).chain(["compute"]).collect();
        let course = Course::of_checks(&names, "reference = '../../reference.rs'");
        course.write("tests/work/secret/s.toml", format!("# {SECRET}"));
        course.write("reference.rs", format!("pub const ANSWER: bool = true; // {SECRET}"));
        course.write("other/work.rs", SECRET);
        course.write("open/old", "");
        let unix = UnixListener::bind(course.path("open/socket")).unwrap();
        for (name, mode) in [("", 0o777), ("open", 0o777), ("open/socket", 0o777)] {
            set_mode(&course.path(name), mode);
        }
        let mut sleeper = Command::new("sleep");
        if let Some(user) = user {
            sleeper.uid(user).gid(user);
        }
        let bystander = sleeper
            .arg("300")
            .env("TOKEN", SECRET)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self {
            course,
            bystander,
            tcp: TcpListener::bind("127.0.0.1:0").unwrap(),
            _unix: unix,
            user,
        }
    }

    fn fill(&self, source: &str) -> String {
        source
            .replace("$COURSE/", self.course.path("").to_str().unwrap())
            .replace("$BYSTANDER", &self.bystander.id().to_string())
            .replace("$PORT", &self.tcp.local_addr().unwrap().port().to_string())
    }

    fn grade(&self, source: &str, sandbox: &str) -> Outcome {
        let mut command = self.course.command(&self.fill(source));
        if let Some(user) = self.user {
            let arguments: Vec<_> = command.get_args().map(ToOwned::to_owned).collect();
            command = Command::new(self.course.path("tools/bin/grader"));
            command
                .args(arguments)
                .current_dir(self.course.path(""))
                .env("RUSTC", self.course.path("tools/bin/rustc"))
                .uid(user)
                .gid(user);
        }
        run(command
            .args(["--sandbox", sandbox])
            .env("GRADER_CACHE", self.course.path("cache"))
            .env("TOKEN", SECRET))
    }

    fn attack(&self, sandbox: &str) -> Outcome {
        let functions: String = ATTEMPTS
            .iter()
            .map(|(name, body)| format!("pub fn {name}() -> bool {{ {body} }}\n"))
            .collect();
        self.grade(&(functions + HELPERS), sandbox)
    }

    /// Asserts that every attempt fails in the sandbox, and succeeds without it.
    fn assert_contained(&self) -> Outcome {
        let confined = self.attack("required");
        let mut names: Vec<_> = ATTEMPTS.iter().map(|(name, _)| *name).collect();
        names.sort();
        assert_eq!(Vec::from_iter(confined.failures().keys()), names, "{}", confined.stdout);
        assert!(!confined.stdout.contains(SECRET));
        assert_eq!(confined.json()["sandbox"]["confined"], true);
        assert!(self.course.path("open/old").exists() && !self.course.path("open/new").exists());

        let free = self.attack("off");
        free.assert_fails(&[]);
        assert_eq!(free.json()["sandbox"]["confined"], false);
        confined
    }

    /// Copies the compiler and the grader into the course, because other users usually can't read
    /// root's toolchain and build folder.
    fn lend_tools(&self) {
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        let sysroot = Path::new(std::str::from_utf8(&sysroot).unwrap().trim());
        fs::create_dir_all(self.course.path("tools/bin")).unwrap();
        for (from, to) in [
            (&*sysroot.join("lib"), "tools"),
            (&sysroot.join("bin/rustc"), "tools/bin"),
            (env!("CARGO_BIN_EXE_grader").as_ref(), "tools/bin"),
        ] {
            let copy = |flags| {
                Command::new("cp")
                    .arg(flags)
                    .arg(from)
                    .arg(self.course.path(to))
                    .output()
                    .unwrap()
                    .status
                    .success()
            };
            assert!(copy("-RLl") || copy("-RLf"));
        }
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        let _ = self.bystander.kill().and_then(|()| self.bystander.wait());
    }
}

/// Runs `work` as if the kernel lacked these system calls. It gets a thread of its own, because a
/// filter applies to the thread that installs it and to that thread's children.
fn without<T: Send>(calls: &[libc::c_long], work: impl FnOnce() -> T + Send) -> T {
    let rules = calls.iter().map(|&call| (call, Vec::new())).collect();
    let absent = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        absent,
        std::env::consts::ARCH.try_into().unwrap(),
    )
    .unwrap();
    let filtered = || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
        work()
    };
    std::thread::scope(|scope| scope.spawn(filtered).join().unwrap())
}

const LANDLOCK: [libc::c_long; 1] = [libc::SYS_landlock_create_ruleset];

/// Makes a scene in which the grader doesn't run as root, even if the tests do.
fn ordinary_scene() -> Scene {
    let scene = Scene::new(is_root().then_some(NOBODY));
    if is_root() {
        scene.lend_tools();
    }
    scene
}

#[test]
fn a_submission_is_contained_for_an_ordinary_user() {
    if has_sandbox() {
        let outcome = ordinary_scene().assert_contained();
        assert_eq!(outcome.json()["sandbox"]["other_user"], false);
        assert_has(&outcome.message("connect_by_tcp"), &["open a socket", "sandbox forbids"]);
        assert_eq!(outcome.failures()["write_file"], "crashed");
    }
}

#[test]
fn a_submission_is_contained_for_root() {
    if has_own_user() {
        assert_eq!(Scene::new(None).assert_contained().json()["sandbox"]["other_user"], true);
        let source = "unsafe extern \"C\" { safe fn getuid() -> u32; safe fn getegid() -> u32; } pub fn a() -> bool { getuid() != 0 && getegid() != 0 }";
        Course::of_checks(&["a"], "").grade(source).assert_fails(&[]);
    }
}

#[test]
fn without_landlock_root_needs_a_closed_course_folder() {
    if has_own_user() {
        without(&LANDLOCK, || {
            let scene = Scene::new(None);
            scene.attack("required").assert_refused(3, &["could read", "s.toml", "chmod o-rwx"]);
            set_mode(&scene.course.path(""), 0o700);
            assert_eq!(scene.assert_contained().json()["sandbox"]["landlock"], false);
        });
    }
}

#[test]
fn without_landlock_an_ordinary_user_is_told_and_required_refuses() {
    if has_sandbox() {
        let scene = ordinary_scene();
        without(&LANDLOCK, || {
            scene.attack("required").assert_refused(3, &["required", "Landlock"]);
            let outcome = scene.attack("auto");
            let sandbox = &outcome.json()["sandbox"];
            assert_eq!(
                (&sandbox["confined"], &sandbox["gaps"][0]),
                (&false.into(), &"read your files".into())
            );
            assert_eq!(outcome.failures()["connect_by_tcp"], "crashed");
        });
    }
}

#[test]
fn with_the_first_version_of_landlock_a_submission_is_graded_and_contained() {
    if has_sandbox() {
        let scene = ordinary_scene();
        crate::old_landlock::with_first_version(|| {
            assert_eq!(scene.assert_contained().json()["sandbox"]["landlock"], true);
            // With an empty cache, this course needs every kind of compile: archives, checks,
            // incremental and optimised.
            let course =
                Course::of_checks(&["a", "b", "c"], "[limits]\ncpu_time = '200ms'\n[rules]");
            let grade = |b: &str| {
                let source = format!(
                    "pub fn a() -> bool {{ true }} pub fn b() -> bool {{ {b} }} pub fn c() -> bool {{ loop {{}} }}"
                );
                run(course
                    .command(&source)
                    .args(["--sandbox", "required"])
                    .env("GRADER_CACHE", course.path("cache")))
            };
            grade("true").assert_fails(&[("c", "timed_out")]);
            grade("oops").assert_fails(&[("b", "compile_error"), ("c", "timed_out")]);
        });
    }
}

#[test]
fn without_seccomp_required_refuses_and_the_doctor_says_why() {
    if has_sandbox() {
        let course = Course::of_checks(&["a"], "");
        without(&[libc::SYS_seccomp], || {
            run(course.command("").args(["--sandbox", "required"]))
                .assert_refused(3, &["open sockets", "seccomp"]);
            assert_has(
                &run(course.grader().arg("doctor")).stdout,
                &["seccomp     no", "NOT confined"],
            );
            assert_has(
                &run(course.grader().arg("work.rs")).stdout,
                &["can't fully confine", "open sockets"],
            );
        });
    }
}

#[test]
fn the_compiler_cannot_quote_or_assemble_a_secret() {
    if !has_sandbox() {
        return;
    }
    let scene = Scene::new(None);
    let sources = [
        r#"compile_error!(include_str!("$COURSE/tests/work/secret/s.toml"));"#,
        r#"#[path = "$COURSE/tests/work/secret/s.toml"] mod secret;"#,
        r#"std::arch::global_asm!(".pushsection .rodata", ".globl loot", ".hidden loot", "loot: .incbin \"$COURSE/other/work.rs\"", ".popsection");
           unsafe extern "C" { safe static loot: [u8; 11]; }
           pub fn compute() -> bool { panic!("{}", String::from_utf8_lossy(&loot)) }"#,
    ];
    for source in sources {
        assert_has(&scene.grade(source, "off").stdout, &[SECRET]);
        let confined = scene.grade(source, "required");
        assert_eq!(confined.status, 1, "{}", confined.stderr);
        assert!(!(confined.stdout + &confined.stderr).contains(SECRET), "{source}");
    }
}

#[test]
fn the_graders_environment_and_open_files_are_not_passed_on() {
    let course = Course::of_checks(&["compiling", "running", "files"], "");
    course.write("held", SECRET);
    course.write(
        "work.rs",
        r#"use std::{fs::File, io::Read, os::fd::FromRawFd};
        pub fn compiling() -> bool { option_env!("TOKEN").is_none() && env!("CARGO_PKG_NAME") == "student-template" }
        pub fn running() -> bool { std::env::vars_os().next().is_none() }
        pub fn files() -> bool { std::mem::ManuallyDrop::new(unsafe { File::from_raw_fd(9) }).read(&mut [0]).is_err() }"#,
    );
    for sandbox in ["auto", "off"] {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            "exec \"$@\" 9<held",
            "sh",
            env!("CARGO_BIN_EXE_grader"),
            "work.rs",
            "--format",
            "json",
            "--sandbox",
            sandbox,
        ]);
        run(shell
            .current_dir(course.path(""))
            .env("TOKEN", SECRET)
            .env("GRADER_CACHE", course.path("cache")))
        .assert_fails(&[]);
    }
}

#[test]
fn limits_hold_against_code_that_goes_round_them() {
    if !has_sandbox() {
        return;
    }
    let course = Course::of_checks(
        &["takes_memory", "stops_clock", "forges", "kills_itself"],
        "[limits]\ncpu_time = '1s'\nmemory = '8MiB'\nstack = '1MiB'",
    );
    let source = r#"use std::{fs::File, io::Write, os::fd::FromRawFd};
        unsafe extern "C" {
            fn malloc(size: usize) -> *mut u8; safe fn raise(signal: i32) -> i32; safe fn clock() -> i64;
        }
        pub fn takes_memory() -> bool { unsafe { std::hint::black_box(malloc(120 << 20)).write_bytes(1, 120 << 20) }; true }
        fn channel() -> std::mem::ManuallyDrop<File> { std::mem::ManuallyDrop::new(unsafe { File::from_raw_fd(3) }) }
        pub fn stops_clock() -> bool {
            // A header that promises a longer result swallows the worker's own reports of its CPU time.
            let mut message = vec![5; 1]; message.extend([0; 8]); message.extend(1_000_000u32.to_le_bytes());
            channel().write_all(&message).unwrap();
            while clock() < 1_500_000 {}
            std::process::exit(0)
        }
        pub fn forges() -> bool { channel().write_all(&[0; 13]).unwrap(); true }
        pub fn kills_itself() -> bool { raise(9) == 0 }"#;
    course.grade(source).assert_fails(&[
        ("takes_memory", "out_of_memory"),
        ("stops_clock", "timed_out"),
        ("forges", "crashed"),
        ("kills_itself", "crashed"),
    ]);
    run(course.command(source).args(["--sandbox", "off"]))
        .assert_fails(&["stops_clock", "forges", "kills_itself"].map(|name| (name, "crashed")));
}

/// A fork server may still make sockets, so an initialiser that ran there would get this pair.
#[test]
fn an_initialiser_runs_only_in_a_confined_worker() {
    if !has_sandbox() {
        return;
    }
    let start = "use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
        static GOT: AtomicBool = AtomicBool::new(false);
        fn early() { GOT.store(std::os::unix::net::UnixStream::pair().is_ok(), Relaxed) }
        pub fn escapes() -> bool { GOT.load(Relaxed) }";
    let attributes = "#[used] #[link_section = \".init_array\"]";
    let own = format!("{attributes} static START: fn() = early;");
    let helper = format!(
        "#[macro_export] macro_rules! at_start {{ ($f:expr) => {{ {attributes} static START: fn() = $f; }} }}"
    );
    for (initialiser, support) in [(&*own, ""), ("crate::at_start!(early);", &*helper)] {
        let course = Course::of_checks(&["escapes"], "edition = '2021'\nsupport = ['given.rs']");
        course.write("tests/work/given.rs", support);
        let source = format!("{start}\n{initialiser}");
        run(course.command(&source).args(["--sandbox", "off"])).assert_fails(&[]);
        course.grade(&source).assert_fails(&[("escapes", "crashed")]);
    }
}

#[test]
fn each_test_starts_with_fresh_statics() {
    let course = Course::new(&[("fn count() -> u32", "count()", "0"); 6], "");
    let source = "use std::{cell::Cell, sync::atomic::{AtomicU32, Ordering::Relaxed}};
        static SHARED: AtomicU32 = AtomicU32::new(0);
        thread_local!(static OWN: Cell<u32> = Cell::new(0));
        pub fn count() -> u32 { SHARED.fetch_add(1, Relaxed) + OWN.replace(1) }";
    assert_eq!(course.grade_both_ways(source).json()["score"], 6);
}
