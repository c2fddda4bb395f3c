//! Marks and exports.

use std::io::Cursor;

use crate::harness::*;
use crate::submit::grader;

#[test]
fn marks_stand_beside_their_evidence_and_reach_the_student_with_the_release() {
    let course = Course::new("partners = true");
    let server = course.serve();
    let (student, staff, page) =
        (server.sign_in("s1"), server.sign_in("staff"), format!("{CLASS}/students/1"));
    student.hand_in(FAILS_PUBLIC);
    server.sign_in("s3").hand_in(RIGHT);
    staff.post(&format!("{page}/partner"), &[("partner", "s2")]).place();
    course.wait_for_graders();
    staff
        .get(&page)
        .is(200, &["The grader suggests <b>3</b>", "the tests give 8 of 10", "pub fn negate"]);

    let mark = |works| {
        let fields = [
            ("receipt", "1"),
            ("mark:works", works),
            ("mark:written", "2,5"),
            ("both", "yes"),
            ("next", "yes"),
        ];
        staff.post(&format!("{page}/marks"), &fields)
    };
    for wrong in ["4.5", "-1", "good"] {
        mark(wrong).is(422, &["\"works\" is a number from 0 to 4"]);
    }
    assert_eq!(mark("3").place(), format!("{CLASS}/students/3?done=Saved"));
    assert!(course.grades()[..2].iter().all(|line| line.ends_with(",2,0,6,3,2.5")));
    student.get(SUMS).lacks(&["2.5<small>"]);
    staff.release();
    student.get(SUMS).is(200, &["3<small>/4</small></p>works", "2.5<small>/4</small></p>written"]);

    student.hand_in(RIGHT);
    assert!(
        course.grades()[0]
            .contains("handed in after the release; the file changed after it was marked")
    );

    staff.get(&page).is(200, &["checked> The same for s2"]);
    staff.post(&format!("{page}/marks"), &[("mark:works", "1")]).place();
    staff.get(&page).is(200, &["in place of the other marks"]).lacks(&["checked>"]);
    assert!(course.grades()[0].ends_with(",1,") && course.grades()[1].ends_with(",3,2.5"));
}

#[test]
fn the_exports_agree_with_grader_class() {
    let course = Course::new("report = true");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    [RIGHT, FAILS_PUBLIC].iter().for_each(|source| drop(student.hand_in(source)));
    student.upload(&format!("{SUMS}/reports"), "../mine.pdf", "%PDF").place();
    server.sign_in("s2").hand_in(FAILS_SECRET);
    staff.hand_in(RIGHT);
    course.wait_for_graders();

    let mut zip =
        zip::ZipArchive::new(Cursor::new(staff.get(&format!("{CLASS}/submissions.zip")).bytes))
            .unwrap();
    zip.extract(course.path("export")).unwrap();
    let read = |name: &str| std::fs::read_to_string(course.path(name)).unwrap();
    assert_eq!(zip.len(), 7);
    assert_eq!(
        [read("export/submissions/s1/1-sums.rs"), read("export/reports/s1/3-mine.pdf")],
        [RIGHT, "%PDF"]
    );
    let receipts = read("export/receipts.csv");
    assert_eq!(
        Vec::from_iter(receipts.lines().map(|line| line.contains(",yes,"))),
        [false, false, true, false, true]
    );

    course.write("roster.csv", "student\ns1\ns2\ns3\n");
    run(
        grader(&course)
            .args("class export/sources -o out --roster roster.csv --sandbox auto".split(' ')),
        "",
    )
    .is(0, &[]);
    let served = String::from_utf8(staff.get(&format!("{CLASS}/grades.csv")).bytes).unwrap();
    assert_eq!(Vec::from_iter(served.lines().skip(1)), course.grades());
    // Only the server knows times and earlier attempts.
    let cells = |sheet: &str| {
        let kept = |line: &str| {
            Vec::from_iter(
                line.split(',').enumerate().filter(|(at, _)| ![5, 7].contains(at)).map(|it| it.1),
            )
            .join(",")
        };
        Vec::from_iter(sheet.lines().map(kept))
    };
    assert_eq!(cells(&served), cells(&read("out/sums-grades.csv")));

    let canvas = "Student,ID,SIS Login ID,Section,Sums (7),Other (8)\nPoints Possible,,,,20,5\nOne,901,s1,A,,4\nThree,903,s3,A,11,4\n";
    let page = staff
        .upload(&format!("{CLASS}/gradebook"), "canvas.csv", canvas)
        .is(200, &["not in your sheet: s2"]);
    assert_eq!(
        page.sheet(),
        "Student,ID,SIS Login ID,Section,Sums (7)\nPoints Possible,,,,20\nOne,901,s1,A,16\n"
    );
}

#[test]
fn a_submission_that_is_set_aside_lets_another_count() {
    let course = Course::new("");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    let [_, last] = [RIGHT, FAILS_SECRET].map(|source| student.hand_in(source));
    assert_eq!(course.scores()[0], "4");
    for (aside, score) in [("no", "4"), ("yes", "10")] {
        staff.post(&format!("/staff{last}/aside"), &[("aside", aside)]).place();
        assert_eq!(course.scores()[0], score);
    }
    student.get(&last).is(200, &["Staff have set this aside"]);
    staff.get("/staff/history").is(200, &["Receipt 2", "set aside", "the command line"]);
}
