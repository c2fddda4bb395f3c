//! Tests that a grader installed from its package works without a checkout of the repository.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::harness::{Course, assert_has, repository, run};

#[test]
#[ignore = "builds the grader again"]
fn a_packaged_grader_makes_validates_grades_and_hands_out_a_course() {
    let (desk, target) =
        (Course::empty(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed"));
    let cargo = |folder: &Path, arguments: &[&str]| {
        let outcome = run(Command::new(env!("CARGO"))
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", &target)
            .args(arguments));
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome
    };
    let name = format!("grader-{}", env!("CARGO_PKG_VERSION"));
    cargo(repository(), &["package", "--package", "grader", "--no-verify", "--allow-dirty"]);
    let package = File::open(target.join(format!("package/{name}.crate"))).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(package)).unpack(desk.path("")).unwrap();
    cargo(&desk.path(""), &["install", "--debug", "--locked", "--path", &name, "--root", "."]);
    fs::remove_dir_all(desk.path(&name)).unwrap();

    let grader = |folder: &str, arguments: &[&str]| {
        let mut command = Command::new(desk.path("bin/grader"));
        let outcome = run(command
            .current_dir(desk.path(folder))
            .env("GRADER_CACHE", desk.path("cache"))
            .args(arguments));
        assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    };
    grader("", &["init", "course"]);
    assert_has(&grader("course", &["validate"]), &["words is fit to release"]);
    assert_has(&grader("course", &["reference"]), &["Score: 10/10"]);
    grader("course", &["handout", "-o", "../handout"]);
    assert!(!desk.path("handout/grader/src/author/starter").exists());

    // The course and the handout must both build the copy of the grader's source that they were
    // given.
    let built = cargo(&desk.path("course"), &["run", "--package", "grader", "--", "validate"]);
    fs::copy(
        desk.path("course/reference/src/words.rs"),
        desk.path("handout/student-template/src/words.rs"),
    )
    .unwrap();
    let students = cargo(&desk.path("handout"), &["run", "--package", "grader"]);
    assert_has(&students.stdout, &["Score: 4/4"]);
    let said = built.stderr + &students.stderr;
    assert!(!said.contains("warning"), "{said}");
    cargo(
        &desk.path("course"),
        &["test", "--package", "reference", "--package", "student-template"],
    );
}
