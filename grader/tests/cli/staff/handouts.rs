//! Tests the handout that students receive.

use std::path::{Path, PathBuf};

use super::*;
use crate::harness::{assert_has, grader, repository};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn hand_out(course: &Course, name: &str) -> Outcome {
    run(course.grader().args(["handout", "-o", "theirs", "-a", name]))
}

fn puzzle_handout() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        run(grader().current_dir(repository()).args(["handout", "-o"]).arg(folder.path())).status,
        0
    );
    folder
}

#[test]
fn the_puzzles_handout_grades_the_template_and_has_no_answer() {
    let folder = puzzle_handout();
    assert_has(&run(grader().current_dir(&folder)).stdout, &["Score: 0/40", "60 more points"]);
    for file in files(folder.path()) {
        let (name, text) = (
            file.strip_prefix(&folder).unwrap().to_str().unwrap(),
            fs::read_to_string(&file).unwrap(),
        );
        assert!(
            !["reference", "secret", "samples"].iter().any(|word| name.contains(word)),
            "{name}"
        );
        assert!(
            !["moves_left", "long cycles", "../../reference", "name = \"reference\""]
                .iter()
                .any(|trace| text.contains(trace)),
            "{name}"
        );
    }
    let page = |path: &Path| fs::read_to_string(path).unwrap();
    assert_eq!(
        page(&folder.path().join("README.md")),
        page(&repository().join("docs/students.md"))
    );
}

#[test]
fn neither_a_handout_nor_the_grader_here_builds_the_game_or_the_server() {
    let lock = fs::read_to_string(puzzle_handout().path().join("Cargo.lock")).unwrap();
    let tree = ["tree", "--offline", "--package", "grader", "--edges", "no-dev"];
    let tree = run(Command::new(env!("CARGO")).args(tree).current_dir(repository())).stdout;
    for crates in [lock, tree] {
        assert!(crates.contains("libloading"), "{crates}");
        for heavy in ["game", "egui", "image", "axum", "sqlite", "tokio"] {
            assert!(!crates.contains(heavy), "{heavy}");
        }
    }
}

#[test]
#[ignore = "builds the grader again"]
fn a_student_can_build_the_handout_and_gets_no_warning() {
    let folder = puzzle_handout();
    let cargo = |arguments: &[&str]| {
        run(Command::new(env!("CARGO"))
            .args(arguments)
            .current_dir(&folder)
            .env_remove("CARGO_TARGET_DIR"))
    };
    let outcome = cargo(&["run", "-p", "grader"]);
    assert_has(&outcome.stdout, &["Score: 0/40"]);
    assert!(
        !["warning", "Compiling zip", "Compiling rustls"]
            .iter()
            .any(|it| outcome.stderr.contains(it)),
        "{}",
        outcome.stderr
    );
    fs::copy(
        repository().join("reference/src/puzzle.rs"),
        folder.path().join("student-template/src/puzzle.rs"),
    )
    .unwrap();
    assert_eq!(cargo(&["test", "--workspace"]).status, 0);
    // Only the part that hands in knows that this course has no server.
    cargo(&["run", "-p", "grader", "--", "submit"])
        .assert_refused(2, &["Building the part", "name the --server"]);
    assert_eq!(cargo(&["run", "-p", "grader", "--", "handout", "-o", "x"]).status, 2);
}

#[test]
fn an_answer_or_a_secret_case_that_slipped_in_is_refused() {
    let course = course("reference = 'answer.rs'");
    course.write("tests/work/answer.rs", FULL);
    course.write(
        "tests/work/template.rs",
        TEMPLATE.replacen("{ todo!() }", "{\n    1 // To try it.\n}", 1),
    );
    hand_out(&course, "work")
        .assert_refused(2, &["student-template/src/work.rs", "the reference's `one`"]);
    course.write(
        "tests/work/template.rs",
        format!("{TEMPLATE}// pub fn two() -> i32 {{\n//     2\n// }}"),
    );
    hand_out(&course, "work").assert_refused(2, &["the reference's `two`"]);
    course.write("tests/work/template.rs", TEMPLATE);
    course.write("tests/work/public/copy.toml", read(&course, "tests/work/secret/s.toml"));
    hand_out(&course, "work").assert_refused(2, &["public/copy.toml", "s.toml"]);
    assert!(!course.path("theirs").exists());
    run(course.grader().args(["handout", "-o", "."])).assert_refused(2, &[]);
}

#[test]
fn a_run_says_which_of_a_handouts_tests_were_edited() {
    let course = course("support = ['given.rs']");
    course.write("tests/work/given.rs", "pub const ONE: i32 = 1;\n");
    course.write("tests/work/handout.md", "The task.");
    course.write(
        "tests/work/public/b.toml",
        format!("\u{feff}{}\r\n", read(&course, "tests/work/public/a.toml")),
    );
    assert_eq!(hand_out(&course, "work").status, 0);
    let grade = |format: &str| {
        let mut command = grader();
        command.current_dir(course.path("theirs")).args(["--format", format]);
        run(command.env("GITHUB_STEP_SUMMARY", course.path("summary")))
    };
    let own = |name: &str| format!("theirs/tests/work/{name}");

    // These changes only save a file in another form, or touch files that don't affect the grade.
    let manifest = read(&course, &own("assignment.toml"));
    course.write(&own("assignment.toml"), format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    course.write(&own("public/a.toml"), read(&course, &own("public/a.toml")) + "\n");
    course.write(
        &own("public/b.toml"),
        read(&course, &own("public/b.toml")).trim_start_matches('\u{feff}'),
    );
    let wide = "\u{feff}pub const ONE: i32 = 1;\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    course.write(&own("support/given.rs"), Vec::from_iter(wide));
    course.write(&own("handout.md"), "My notes.");
    course.write(&own("public/a.toml.yours-1"), "");
    course.write("theirs/student-template/src/work.rs", FULL);
    assert_eq!(grade("json").json().get("notices"), None);

    course.write(&own("assignment.toml"), manifest + "[limits]\ncpu_time = '9s'\n");
    course.write(&own("support/given.rs"), "pub const ONE: i32 = 2;\n");
    course.write(&own("public/a.toml"), read(&course, &own("public/a.toml")).replace('5', "6"));
    fs::rename(course.path(&own("public/b.toml")), course.path(&own("public/c.toml"))).unwrap();
    let outcome = grade("json");
    assert_eq!(outcome.status, 0);
    assert_has(
        outcome.json()["notices"][0].as_str().unwrap(),
        &[
            "tests/work/assignment.toml was changed",
            "support/given.rs was changed",
            "a.toml was changed",
            "b.toml was removed",
            "c.toml was added",
        ],
    );
    for format in ["human", "junit", "html", "github", "gradescope", "autolab", "prairielearn"] {
        assert_has(&grade(format).stdout, &["The tests were edited", "b.toml"]);
    }
    assert_has(&read(&course, "summary"), &["The tests were edited"]);

    course.write(&own("public/a.toml"), "test = ");
    grade("human").assert_refused(2, &["a.toml was changed"]);
    fs::remove_file(course.path(&own("public/a.toml"))).unwrap();
    course.write("theirs/tests/handed-out.json", "{");
    assert_has(&grade("human").stdout, &["may have been edited", "handed-out.json"]);
}

#[test]
fn corrections_and_later_assignments_leave_a_students_work_alone() {
    let course = course("");
    course.write("tests/work/public/old.toml", "# Withdrawn later.");
    assert_eq!(hand_out(&course, "work").status, 0);
    course.write("theirs/student-template/src/work.rs", HALF);
    course.write("theirs/tests/work/public/mine.toml", "# My own tests.");
    course.write("theirs/tests/work/public/a.toml", "# Edited.");
    course.write("theirs/student-template/src/lib.rs", "pub mod work;\nmod scratch;\n");

    fs::remove_file(course.path("tests/work/public/old.toml")).unwrap();
    course.write("tests/work/template.rs", format!("// Corrected.\n{TEMPLATE}"));
    course.write(
        "tests/next/assignment.toml",
        "file = 'next.rs'\ntemplate = 'start.rs'\nfunctions = ['fn one() -> i32']",
    );
    course.write("tests/next/start.rs", TEMPLATE);
    course.write("tests/next/public/a.toml", read(&course, "tests/work/public/a.toml"));
    assert_eq!(hand_out(&course, "next").status, 0);
    assert_has(
        &hand_out(&course, "work").stdout,
        &["Kept the student's student-template/src/work.rs", "a.toml.yours-1"],
    );

    assert_eq!(read(&course, "theirs/student-template/src/work.rs"), HALF);
    assert_eq!(read(&course, "theirs/tests/work/public/a.toml.yours-1"), "# Edited.");
    assert!(
        course.path("theirs/tests/work/public/mine.toml").exists()
            && !course.path("theirs/tests/work/public/old.toml").exists()
    );
    assert_has(
        &read(&course, "theirs/student-template/src/lib.rs"),
        &["mod scratch;", "pub mod next;"],
    );
    let grade = |arguments: &[&str]| {
        run(grader().current_dir(course.path("theirs")).args(arguments)).stdout
    };
    assert_has(&grade(&[]), &["next.rs", "0/5"]);
    assert_has(&grade(&["-a", "work"]), &["5/5", "5 more points"]);

    course.write("busy/notes.txt", "");
    run(course.grader().args(["handout", "-o", "busy", "-a", "work"]))
        .assert_refused(2, &["neither empty"]);
}

#[test]
fn the_template_has_the_assignments_edition_and_a_clash_is_told() {
    let course = crate::harness::Course::empty();
    for (name, edition) in [("old", "edition = '2021'"), ("new", "")] {
        let manifest = format!(
            "file = '{name}.rs'\ntemplate = '{name}.rs'\nfunctions = ['fn a()']\n{edition}"
        );
        course.write(&format!("tests/{name}/assignment.toml"), manifest);
        course.write(&format!("tests/{name}/{name}.rs"), "pub fn a() { todo!() }");
        let test = "test = [{ name = 'a', points = 1, cases = [{ call = 'a()', expect = '()' }] }]";
        course.write(&format!("tests/{name}/public/a.toml"), test);
    }
    let first = course.run(&["handout", "-a", "old", "-o", "out"]);
    assert_eq!((first.status, &*first.stderr), (0, ""));
    assert_has(&read(&course, "out/student-template/Cargo.toml"), &["edition = \"2021\""]);
    assert_has(
        &course.run(&["handout", "-a", "new", "-o", "out"]).stderr,
        &["old has another edition"],
    );
}

#[test]
fn a_handout_and_a_bundle_follow_the_courses_server_and_its_pinned_rust() {
    let course = course("");
    let hand_out = || assert_eq!(hand_out(&course, "work").status, 0);
    let bundle = || assert_eq!(course.run(&["bundle", "prairielearn", "-o", "kit"]).status, 0);
    hand_out();
    assert_has(&read(&course, "theirs/grader/Cargo.toml"), &["default = [\"only-calls\"]"]);

    course.write("tests/course.toml", "server = 'submit.example'");
    course.write("rust-toolchain.toml", "\u{feff}[toolchain]\r\nchannel = '1.93.1'\r\n");
    hand_out();
    bundle();
    assert_has(
        &read(&course, "theirs/grader/Cargo.toml"),
        &["default = [\"submit\", \"only-calls\"]"],
    );
    assert_has(&read(&course, "theirs/rust-toolchain.toml"), &["channel = \"1.93.1\""]);
    assert_has(&read(&course, "kit/image/Dockerfile"), &["FROM rust:1.93.1-"]);
    assert_has(
        &read(&course, "kit/image/setup.sh"),
        &["!= 'rustc 1.93.1'*", "--default-toolchain 1.93.1"],
    );

    course.write("rust-toolchain.toml", "[toolchain]\nchannel = 'stable'");
    hand_out();
    assert!(!course.path("theirs/rust-toolchain.toml").exists());
    course.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.80'");
    self::hand_out(&course, "work")
        .assert_refused(2, &["rust-toolchain.toml must pin Rust 1.91 or later"]);
}

#[test]
fn a_handout_with_a_package_keeps_the_grader_for_it() {
    let folder = puzzle_handout();
    for name in ["search", "fifteen"] {
        run(grader()
            .current_dir(repository())
            .args(["handout", "-a", name, "-o"])
            .arg(folder.path()));
        assert_has(
            &fs::read_to_string(folder.path().join("grader/Cargo.toml")).unwrap(),
            &["default = []"],
        );
    }
}
