//! Tests manual marks, and the evidence that markers are given.

use super::{assert_results, class, class_command, grades, read, rows};
use crate::harness::{Course, assert_has, run};

const MARKS: &str = "[[manual]]\nname = 'works'\npoints = 4\nevidence = 'tests'\n[[manual]]\nname = 'tested'\npoints = 4\nevidence = 'style'";
const RIGHT: &str =
    "/// Rounds down.\npub fn half(n: u32) -> u32 {\n    assert!(n < 100);\n    n / 2\n}\n";

fn course(marks: &str) -> Course {
    let half = "fn half(n: u32) -> u32";
    let course = Course::new(
        &[(half, "half(4)", "2"), (half, "half(5)", "2")],
        &format!("reference = 'model.rs'\n{marks}"),
    );
    course.write("tests/work/model.rs", RIGHT);
    let samples = [
        ("up", "n / 2", "n.div_ceil(2)"),
        ("lax", "n < 100", "true"),
        ("endless", "n / 2", "while n == 0 {} n / 2"),
        ("broken", "n / 2", "m"),
    ];
    for (name, old, new) in samples {
        course.write(&format!("tests/work/samples/wrong/{name}.rs"), RIGHT.replace(old, new));
    }
    course
}

fn evidence(course: &Course, source: &str) -> String {
    course.write("work.rs", source);
    let outcome = course.run(&["evidence", "work.rs"]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    Vec::from_iter(outcome.stdout.split_whitespace()).join(" ")
}

#[test]
fn a_students_tests_are_run_on_the_reference_and_the_wrong_samples_and_not_on_their_own_code() {
    let course = course(MARKS);
    let tests = "
        fn helper() -> u32 { 5 }
        #[cfg(test)] mod tests {
            use super::*;
            #[test] fn odd() { assert_eq!(half(helper()), 2) }
            #[test] fn zero() -> Result<(), ()> { (crate::work::half(0) == 0).then_some(()).ok_or(()) }
            #[test] fn mistaken() { assert_eq!(half(3), 2) }
            #[test] fn broken() { half(\"3\"); }
            #[test] fn exits() { std::process::exit(0) }
            #[test] #[ignore] fn ignored() { panic!() }
            // LAST
        }";
    let source = RIGHT.replace("n / 2", "n.div_ceil(2)") + tests;
    assert_has(
        &evidence(&course, &source),
        &[
            "works: 2 of 4",
            "pass on the reference: 2 of 5 (not tests::mistaken, tests::broken, tests::exits)",
            "catch 2 of 3 wrong samples (not lax)",
            "doc comments on 1 of 2 functions; not helper",
        ],
    );
    let source = source.replace("// LAST", "#[test] #[should_panic] fn large() { half(100); }");
    assert_has(&evidence(&course, &source), &["reference: 3 of 6", "catch 3 of 3"]);
    assert_has(
        &evidence(&course, "pub fn half(n: u32) -> u32 { todo!() }"),
        &["works: 0 of 4", "tested: 0 of 4", "no `#[test]`"],
    );
}

#[test]
#[ignore = "needs rustfmt and clippy"]
fn rustfmt_and_clippy_have_their_say() {
    let course = course(MARKS);
    let tests = "\n#[test]\nfn halves() {\n    assert_eq!([0, 5].map(half), [0, 2]);\n    assert!(std::panic::catch_unwind(|| half(100)).is_err());\n}\n";
    assert_has(
        &evidence(&course, &(RIGHT.to_owned() + tests)),
        &["works: 4 of 4", "tested: 4 of 4", "laid out as rustfmt would", "clippy finds nothing"],
    );
    assert_has(
        &evidence(&course, &RIGHT.replace("    n / 2", "return n/2;")),
        &["rustfmt would change 1 of 5 lines", "needless_return at line 4"],
    );
    assert_has(
        &evidence(&course, "pub fn half( {"),
        &["rustfmt can't read it", "clippy can't compile it"],
    );
}

#[test]
fn marks_that_staff_give_are_checked_and_never_lost() {
    let course = course(MARKS);
    for student in ["007", "ann", "bob"] {
        course.write(&format!("in/{student}.rs"), RIGHT);
    }
    assert_has(&class(&course, "in", &[]).stdout, &["6 marks to give"]);
    let ann = &rows(&course, "out/marks.csv")["ann"];
    assert_eq!(
        (&*ann["works"], &*ann["works (suggested)"], &*ann["works (evidence)"]),
        ("", "4", "the tests give 2 of 2")
    );

    // This sheet has semicolons and decimal commas, as some spreadsheets save them.
    let file = &ann["marked_file"];
    let sheet = format!(
        "Student;Works;tested;comment;marked_file\r\n7;4;2,5;;{file}\r\nann;3;;fine, mostly;{file}\r\nbob;1;1;;{file}\r\n"
    );
    course.write("out/marks.csv", sheet.replace("ann;3", "ann;5"));
    class(&course, "in", &[]).assert_refused(2, &["marks.csv:3", "from 0 to 4"]);
    course.write("out/marks.csv", &sheet);
    course.write("in/ann.rs", format!("{RIGHT}// Changed."));
    std::fs::remove_file(course.path("in/bob.rs")).unwrap();
    for _ in 0..2 {
        let grades = grades(&course, "in", &[]);
        assert_eq!(
            ["007", "ann"]
                .map(|it| ["score", "works", "tested", "notes"].map(|column| &*grades[it][column])),
            [
                ["2", "4", "2.5", "graded 007.rs"],
                ["2", "3", "", "graded ann.rs; the file changed after it was marked"]
            ]
        );
        let marks = rows(&course, "out/marks.csv");
        assert_eq!((&*marks["ann"]["comment"], &*marks["bob"]["works"]), ("fine, mostly", "1"));
    }
    assert!(!read(&course, "out/reports/ann.html").contains("wrong sample"));
}

#[test]
fn merging_takes_the_shards_marks() {
    let course = course(MARKS);
    for (student, shard) in [("ann", "1/2"), ("bob", "2/2")] {
        course.write("in/ann.rs", RIGHT);
        course.write("in/bob.rs", RIGHT);
        assert_eq!(run(class_command(&course, "in", student).args(["--shard", shard])).status, 0);
        course
            .write(&format!("{student}/marks.csv"), format!("student,works,tested\n{student},1,2"));
    }
    let merge = || assert_eq!(course.run(&["merge", "ann", "bob", "-o", "out"]).status, 0);
    merge();
    course.write("out/marks.csv", "student,works\nann,3");
    merge();
    let grades = rows(&course, "out/grades.csv");
    assert_eq!(
        ["ann", "bob"].map(|it| [&*grades[it]["works"], &*grades[it]["tested"]]),
        [["3", "2"], ["1", "2"]]
    );
}

const COUNTING: &str = "[[manual]]\nname = 'design'\npoints = 8\ncounts = true\n[[manual]]\nname = 'aside'\npoints = 4";
const CANVAS: &str = "Student,ID,SIS Login ID,Section,work (7)\nPoints Possible,,,,100\nAnn,901,ann,A,\nBob,902,bob,A,55\n";

#[test]
fn a_mark_that_counts_reaches_the_gradebook_and_a_missing_one_is_no_zero() {
    let course = course(COUNTING);
    course.write("in/ann.rs", RIGHT);
    course.write("in/bob.rs", RIGHT.replace("n / 2", "0"));
    course.write("canvas.csv", CANVAS);
    course.write("overrides.csv", "student,adjustment\nbob,-2");
    let arguments = ["--gradebook", "canvas.csv", "--overrides", "overrides.csv"];
    assert_has(
        &class(&course, "in", &arguments).stderr,
        &["(ann, bob), a mark that counts is missing"],
    );
    assert_results(&rows(&course, "out/grades.csv"), &[("ann", "unmarked"), ("bob", "unmarked")]);
    assert!(read(&course, "out/upload.csv").ends_with("Points Possible,,,,100\n"));
    assert_has(&read(&course, "out/reports/ann.html"), &["staff have yet to give a mark"]);

    // A mark of 0 counts as marked, and an adjustment can subtract from manual marks too.
    course.write("out/marks.csv", "student,design,aside\nann,0,4\nbob,6.5,");
    for _ in 0..2 {
        let grades = grades(&course, "in", &arguments);
        assert_results(&grades, &[("ann", "2"), ("bob", "4.5")]);
        assert_eq!(grades["ann"]["max_score"], "10");
    }
    assert!(read(&course, "out/upload.csv").ends_with("Ann,901,ann,A,20\nBob,902,bob,A,45\n"));
    assert_has(
        &read(&course, "out/reports/bob.html"),
        &["4.5 of 10, from 0 in the tests and 6.5 in"],
    );
    assert_has(&read(&course, "out/reports/bob.json"), &["\"score\": 4.5"]);
    assert_has(&read(&course, "out/index.html"), &["<td>design</td><td>yes</td>"]);

    course.write("in/ann.rs", format!("{RIGHT}// Changed."));
    assert_has(&class(&course, "in", &arguments).stderr, &["(ann), the file changed after it was"]);
}

#[test]
fn merging_counts_each_mark_once() {
    let course = course(COUNTING);
    course.write("in/ann.rs", RIGHT);
    course.write("in/bob.rs", RIGHT);
    let shard = |out, part| run(class_command(&course, "in", out).args(["--shard", part])).status;
    assert_eq!([shard("one", "1/2"), shard("two", "2/2")], [0; 2]);
    course.write("one/marks.csv", "student,design\nann,5");
    assert_eq!(shard("one", "1/2"), 0);
    let merge = || assert_eq!(course.run(&["merge", "one", "two", "-o", "out"]).status, 0);
    merge();
    assert_results(&rows(&course, "out/grades.csv"), &[("ann", "7"), ("bob", "unmarked")]);
    course.write("out/marks.csv", "student,design\nann,1\nbob,8");
    merge();
    assert_results(&rows(&course, "out/grades.csv"), &[("ann", "3"), ("bob", "10")]);
    assert_has(&read(&course, "out/reports/bob.html"), &["Your recorded score is 10 of 10"]);
}

#[test]
fn nothing_is_out_of_0() {
    let course = course(COUNTING);
    course.write("in/ann.rs", RIGHT);
    course.write("canvas.csv", CANVAS);
    class(&course, "in", &["--gradebook", "canvas.csv", "--out-of", "0"])
        .assert_refused(2, &["--out-of 0 would make every grade 0"]);
    let manifest = read(&course, "tests/work/assignment.toml");
    course.write("tests/work/assignment.toml", manifest.replace("points = 8", "points = 0"));
    class(&course, "in", &[]).assert_refused(2, &["can't be out of 0"]);
}

#[test]
fn the_sheets_for_people_keep_accents_and_leading_zeros_in_excel() {
    let course = course(COUNTING);
    course.write("in/007.rs", RIGHT);
    course.write("roster.csv", "student,name\n007,Zoë Müller");
    for _ in 0..2 {
        grades(&course, "in", &["--roster", "roster.csv"]);
    }
    assert_has(
        &read(&course, "out/work-grades.csv"),
        &["\u{feff}student,", "\n\"=\"\"007\"\"\",Zoë"],
    );
    assert!(read(&course, "out/marks.csv").starts_with("\u{feff}student,"));
    let plain = read(&course, "out/grades.csv");
    assert!(plain.starts_with("student,") && plain.contains("\n007,Zoë"));
}

#[test]
fn evidence_that_cannot_be_gathered_costs_no_grade() {
    let course = course(MARKS);
    std::fs::remove_file(course.path("tests/work/model.rs")).unwrap();
    course.write("in/ann.rs", RIGHT);
    assert_eq!(grades(&course, "in", &[])["ann"]["score"], "2");
    let ann = &rows(&course, "out/marks.csv")["ann"];
    assert_eq!(ann["tested (suggested)"], "");
    assert_has(&ann["tested (evidence)"], &["its own tests couldn't be run", "model.rs"]);
}

#[test]
fn a_record_from_before_there_were_marks_still_opens() {
    let course = course("");
    course.write("in/ann.rs", RIGHT);
    grades(&course, "in", &[]);
    let mut record: serde_json::Value =
        serde_json::from_str(&read(&course, "out/state/class.json")).unwrap();
    record["basis"].as_object_mut().unwrap().remove("manual").unwrap();
    for key in ["source", "suggestions", "marks"] {
        record["rows"][0].as_object_mut().unwrap().remove(key).unwrap();
    }
    course.write("out/state/class.json", record.to_string());
    course.write("in/ann.rs", RIGHT.replace("n / 2", "0"));
    grades(&course, "in", &[]);
    assert_eq!(rows(&course, "out/changes.csv")["ann"]["old_score"], "2");
}

#[test]
fn methods_of_given_types_and_traits_are_the_solutions_too() {
    let course = Course::new(
        &[("fn area(square: &Square) -> u32", "area(Square(3))", "9")],
        &format!("reference = 'model.rs'\nsupport = ['given.rs']\n{MARKS}"),
    );
    let right = "use crate::given::Square;
        pub trait Shape { fn area(&self) -> u32; }
        impl Shape for Square { fn area(&self) -> u32 { self.side() * self.side() } }
        impl Square { pub fn side(&self) -> u32 { self.0 } }
        pub fn area(square: &Square) -> u32 { square.area() }";
    course.write("tests/work/given.rs", "pub struct Square(pub u32);");
    course.write("tests/work/model.rs", right);
    course.write("tests/work/samples/wrong/sum.rs", right.replace('*', "+"));
    let tests = "#[test] fn right() { assert_eq!(Square(3).area(), 9) } #[test] fn own() { assert_eq!(Square(3).area(), 0) }";
    assert_has(
        &evidence(&course, &(right.replace('*', "-") + tests)),
        &["1 of 2 (not own)", "catch 1 of 1"],
    );
}
