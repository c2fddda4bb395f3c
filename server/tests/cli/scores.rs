//! Marks that count, and the sheets that carry scores to people and platforms.

use std::fs;
use std::io::{Cursor, Read};

use crate::client::PASSWORD;
use crate::deadlines::due_hours_ago;
use crate::harness::*;

const CANVAS: &str = "Student,ID,SIS Login ID,Section,Sums (7)\nPoints Possible,,,,28\nOne,901,s1,A,\nTwo,902,s2,A,5\n";

#[test]
fn a_mark_that_counts_is_in_the_score_and_a_missing_one_holds_the_grade_back() {
    let course = Course::new(&due_hours_ago(1, "50%"));
    let manifest = fs::read_to_string(course.path("tests/sums/assignment.toml")).unwrap();
    course.write(
        "tests/sums/assignment.toml",
        manifest.replace("'written'", "'written', counts = true"),
    );
    let server = course.serve();
    let [one, two, staff] = ["s1", "s2", "staff"].map(|account| server.sign_in(account));
    one.hand_in(RIGHT);
    two.hand_in(RIGHT);
    course.wait_for_graders();
    let marks = [("receipt", "1"), ("mark:works", "1"), ("mark:written", "3")];
    staff.post(&format!("{CLASS}/students/1/marks"), &marks).place();
    staff.post(&format!("{CLASS}/students/1/exception"), &[("adjustment", "-1")]).place();

    let grades = course.grades();
    assert!(grades[0].starts_with("s1,,graded,5.5,14,"), "{grades:?}");
    assert!(grades[1].starts_with("s2,,unmarked,,14,") && grades[1].contains("marked: written"));
    let page = staff.upload(&format!("{CLASS}/gradebook"), "canvas.csv", CANVAS);
    let page = page.is(200, &["(s2), a mark that counts is missing", "\"sums-upload.csv\""]);
    assert!(
        page.sheet().starts_with("Student,") && page.sheet().ends_with(",28\nOne,901,s1,A,11\n")
    );
    staff.get(CLASS).is(
        200,
        &[
            "<td>written</td><td>yes</td><td class=\"number\">1/2</td><td class=\"number\">3.0/4<",
            ">5.5</td><td class=\"number\">1</td><td class=\"number\">3<",
        ],
    );

    one.get(SUMS).lacks(&["/14", "marks +"]);
    staff.release();
    let parts = "Tests 10 · marks +3 · late penalty −6.5 · adjustment −1";
    one.get(SUMS).is(200, &["5.5<small>/14", parts, "not part of the score"]).lacks(&["so far"]);
    two.get(SUMS).is(200, &["your score so far", "still to be marked"]);
}

#[test]
fn sheets_for_people_open_in_excel_and_those_for_scripts_stay_plain() {
    let course = Course::new("");
    run(course.command().args(["add-user", "00105"]), PASSWORD).is(0, &[]);
    let server = course.serve();
    server.sign_in("00105").hand_in(RIGHT);
    course.wait_for_graders();
    let staff = server.sign_in("staff");
    let grades = staff.get(&format!("{CLASS}/grades.csv"));
    assert!(grades.header("content-disposition").ends_with("''sums-grades.csv"));
    grades.is(200, &["\u{feff}student,name,", "\"=\"\"00105\"\"\",,graded,10,10,"]);

    let zip = Cursor::new(staff.get(&format!("{CLASS}/submissions.zip")).bytes);
    let (mut zip, mut receipts) = (zip::ZipArchive::new(zip).unwrap(), String::new());
    zip.by_name("receipts.csv").unwrap().read_to_string(&mut receipts).unwrap();
    assert!(receipts.starts_with("\u{feff}receipt,"));

    let printed = run(course.command().args(["grades", "-a", "sums"]), "").stdout;
    assert!(printed.starts_with("student,name,") && printed.contains("\n00105,,graded,10,10,"));
}

#[test]
fn a_gradebook_is_never_filled_in_out_of_0() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    for out_of in ["0", "0,0", "-0", "0.001"] {
        let part = "--edge\r\nContent-Disposition: form-data; name=";
        let form = format!(
            "{part}\"csrf\"\r\n\r\n{}\r\n{part}\"out_of\"\r\n\r\n{out_of}\r\n\
             {part}\"file\"; filename=\"canvas.csv\"\r\n\r\n{CANVAS}\r\n--edge--\r\n",
            staff.csrf.borrow()
        );
        let kind = ("Content-Type", "multipart/form-data; boundary=edge");
        let answer = staff.try_send("POST", &format!("{CLASS}/gradebook"), kind, form.as_bytes());
        answer.unwrap().is(422, &["Out of 0", "would make every grade 0"]);
    }
}
