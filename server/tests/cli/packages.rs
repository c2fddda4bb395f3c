//! An assignment that is a cargo package, on the real server.

use crate::client::PASSWORD;
use crate::harness::*;
use crate::submit::grader;

const DOUBLE: &str = "pub fn double(n: i32) -> i32 { n * 2 % 1000 } // <b>\n";
const NEGATE: &str = "pub fn negate(n: i32) -> i32 { -n }\n";

/// Makes a package of the course's assignment.
fn course() -> Course {
    let course = Course::new("");
    std::fs::remove_dir_all(course.path("tests/sums")).unwrap();
    for (name, text) in [
        (
            "tests/sums/assignment.toml",
            "package = '../../lab'\nfiles = ['src/double.rs', 'src/negate.rs']\nreference = '../../solved'",
        ),
        (
            "tests/sums/secret/tests/deep.rs",
            "#[test] fn large() { assert_eq!(lab::double::double(4321), 8642) }",
        ),
        ("lab/Cargo.toml", "[package]\nname = 'lab'\nedition = '2021'"),
        ("lab/src/lib.rs", "pub mod double;\npub mod negate;"),
        ("lab/src/double.rs", "pub fn double(n: i32) -> i32 { todo!() }"),
        ("lab/src/negate.rs", "pub fn negate(n: i32) -> i32 { todo!() }"),
        (
            "lab/tests/it.rs",
            "#[test] fn small() { assert_eq!(lab::negate::negate(lab::double::double(2)), -4) }",
        ),
        ("solved/src/double.rs", &DOUBLE.replace(" % 1000", "")),
        ("solved/src/negate.rs", NEGATE),
    ] {
        course.write(name, text);
    }
    course
}

#[test]
fn submit_lists_the_files_and_the_server_grades_and_shows_each() {
    let course = course();
    let server = course.serve();
    let submit = |arguments: &[&str]| {
        let mut command = grader(&course);
        command.args(["submit", "--user", "s1", "--server", &server.address]).args(arguments);
        run(command.env("GRADER_PASSWORD", PASSWORD), "")
    };
    submit(&[]).is(2, &["untouched template"]);
    course.write("work/src/double.rs", DOUBLE);
    course.write("work/src/negate.rs", NEGATE);
    course.write("work/src/lib.rs", "not sent");
    submit(&["work"]).is(0, &["  work/src/double.rs\n  work/src/negate.rs\n", "Receipt 1"]);
    assert_eq!(course.scores()[0], "1");

    let shown =
        ["<code>src/double.rs</code>", "<code>src/negate.rs</code>", "it::small", "n * 2 % 1000"];
    server.sign_in("s1").get("/receipts/1").is(200, &shown).lacks(&[
        "8642",
        "deep::large",
        "// <b>",
    ]);
}

#[test]
fn a_stored_version_grades_after_the_package_has_gone() {
    let course = course();
    course.serve().terminate();
    ["lab", "solved"].iter().for_each(|it| std::fs::remove_dir_all(course.path(it)).unwrap());
    let server = course.serve();
    server.sign_in("s1").try_to_hand_in("negate.rs", NEGATE);
    assert_eq!(course.scores()[0], "0");
    assert!(course.grades()[0].ends_with(",0,0"), "{:?}", course.grades());
}

#[test]
fn the_server_keeps_and_grades_a_programs_cases_and_a_check() {
    let course = course();
    let test = "test = [{ name = 'run', points = 4, program = 'lab', cases_from = 'cases/*.in', files = { given = { from = 'given.txt' } } }]";
    let main = "fn main() { println!(\"{}\", lab::double::double(std::io::read_to_string(std::io::stdin()).unwrap().parse().unwrap())) }";
    let manifest = std::fs::read_to_string(course.path("tests/sums/assignment.toml")).unwrap();
    for (name, text) in [
        (
            "tests/sums/assignment.toml",
            &*format!("{manifest}\n[[group]]\nname = 'layout'\ncheck = 'rustfmt'"),
        ),
        ("lab/src/main.rs", main),
        ("tests/sums/public/given.txt", "open"),
        ("tests/sums/secret/given.txt", "closed"),
        ("tests/sums/public/open.toml", test),
        ("tests/sums/public/cases/1.in", "500"),
        ("tests/sums/public/cases/1.out", "1000"),
        ("tests/sums/secret/closed.toml", test),
        ("tests/sums/secret/cases/1.in", "321"),
        ("tests/sums/secret/cases/1.out", "642"),
    ] {
        course.write(name, text);
    }
    course.serve().terminate();
    ["lab", "solved"].iter().for_each(|it| std::fs::remove_dir_all(course.path(it)).unwrap());
    let server = course.serve();
    let student = server.sign_in("s1");
    student.try_to_hand_in("double.rs", DOUBLE);
    assert_eq!(course.scores()[0], "4");
    let shown = ["The output differs first on line 1", "printf 500 | cargo run", "cargo fmt"];
    student.get("/receipts/1").is(200, &shown).lacks(&["closed/run", "// <b>"]);
}
