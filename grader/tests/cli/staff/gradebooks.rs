//! Tests reading gradebooks as spreadsheets save them, and writing the sheet that is uploaded.

use super::downloads::{canvas, moodle};
use super::*;
use crate::harness::assert_has;

const CANVAS: &str =
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Homework (8),Current Score
    Points Possible,,,,,5.00,20.00,(read only)
\"Doe, Jane\",101,103,jd,A,4,,80
\"Müller, Zoë\",102,0042,zm,A,,EX,
=cmd(),103,101,t7,B,3,1.00,60
\"Roe, Ric\",104,0044,rr,B,5,17.00,90
";

#[test]
fn canvas_gets_only_the_cells_that_were_graded() {
    let course = course("");
    course.write("in.zip", canvas());
    course.write("book.csv", CANVAS);
    grades(&course, "in.zip", &["--gradebook", "book.csv"]);
    let expected = "Student,ID,SIS User ID,SIS Login ID,Section,Homework (8)\nPoints Possible,,,,,20.00\n\"Doe, Jane\",101,103,jd,A,20\n'=cmd(),103,101,t7,B,10\n";
    assert_eq!(read(&course, "out/upload.csv"), expected);

    grades(&course, "in.zip", &["--gradebook", "book.csv", "--column", "Lab", "--out-of", "3"]);
    assert_has(
        &read(&course, "out/upload.csv"),
        &["Section,Lab\nPoints Possible,,,,,3\n", "0042,zm,A,3\n", "t7,B,1.5\n"],
    );
    class(&course, "in.zip", &["--gradebook", "book.csv", "--column", "Homewrok"])
        .assert_refused(2, &["Homework (8)"]);
    course.write("book.csv", CANVAS.replace("20.00", "#REF!"));
    class(&course, "in.zip", &["--gradebook", "book.csv"])
        .assert_refused(2, &["book.csv:2", "maximum"]);
    grades(&course, "in.zip", &[]);
    assert!(!course.path("out/upload.csv").exists());
}

#[test]
fn moodle_keeps_its_language_separator_and_decimal_comma() {
    let course = course("");
    course.write("in.zip", moodle());
    let header = "ID;Vollständiger Name;E-Mail;Status;Bewertung;Bestwertung;Zuletzt geändert\n";
    course.write("book.csv", format!("\u{feff}{header}Teilnehmer/in51;Jane;;ok;;15,00;-\nTeilnehmer/in52;Zoë;;ok;;15,00;-\nTeilnehmer/in54;Al;;ok;9,00;15,00;-\n"));
    class(&course, "in.zip", &["--gradebook", "book.csv"]).assert_refused(2, &["--column"]);
    let outcome = class(&course, "in.zip", &["--gradebook", "book.csv", "--column", "Bewertung"]);
    assert_eq!(
        read(&course, "out/upload.csv"),
        "ID;Bewertung;Zuletzt geändert\nTeilnehmer/in51;15;-\nTeilnehmer/in52;7,5;-\n"
    );
    assert_has(&outcome.stderr, &["not in the gradebook: 53"]);

    course.write(
        "book.csv",
        "Identifier,Full name,Grade,Maximum Grade\nParticipant 53,Ric,,100.00\n",
    );
    grades(&course, "in.zip", &["--gradebook", "book.csv"]);
    assert_has(&read(&course, "out/upload.csv"), &["Identifier,Grade\nParticipant 53,0\n"]);
}

#[test]
fn a_grade_never_goes_to_a_line_that_only_shares_a_number() {
    let course = course("");
    let upload = |download: Vec<u8>, book: &str| {
        course.write("in.zip", download);
        course.write("book.csv", book);
        grades(&course, "in.zip", &["--gradebook", "book.csv"]);
        read(&course, "out/upload.csv").split_once('\n').unwrap().1.to_owned()
    };
    let teams = || {
        zip(&[
            ("Team A_11_assignsubmission_file/work.rs", FULL),
            ("Team B_12_assignsubmission_file/work.rs", HALF),
        ])
    };
    let book = "Identifier,Full name,Group,Grade,Maximum Grade,Feedback comments\nParticipant 11,Bob,Team B,,10,- ok\nParticipant 12,Ann,Team A,,10,\nParticipant 13,Cy,Team A,,10,\n";
    assert_eq!(upload(teams(), book), "Participant 11,5\nParticipant 12,10\nParticipant 13,10\n");
    assert_eq!(upload(teams(), "Identifier,Full name,Grade\nParticipant 11,Bob,\n"), "");
    assert_eq!(
        upload(canvas(), "Student,ID,SIS User ID,Section,Homework (1)\nZed,900,101,A,7\n"),
        ""
    );
    assert_has(&read(&course, "out/index.html"), &["not in the gradebook"]);
}

#[test]
fn a_column_or_a_scale_is_never_guessed() {
    let course = course("");
    course.write("in.zip", canvas());
    let with = |book: &str, arguments: &[&str]| {
        course.write("book.csv", book);
        class(&course, "in.zip", &[&["--gradebook", "book.csv"], arguments].concat())
    };
    let book = "Student,ID,Section,Lab 11 (5)\nPoints Possible,,,\"1,000.00\"\nJane,101,A,\n";
    with(book, &[]).assert_refused(2, &["--column", "Lab 11 (5)"]);
    with(book, &["--column", "Lab 1.1"]).assert_refused(2, &["Lab 11 (5)"]);
    with(book, &["--column", "Lab 11", "--out-of", "2000"]).assert_refused(2, &["maximum of 1000"]);
    assert_has(
        &with(book, &["--column", "lab 11", "--out-of", "60"]).stdout,
        &["1 grade in \"Lab 11 (5)\", out of 60"],
    );
    assert_has(&read(&course, "out/upload.csv"), &["\"1,000.00\"\nJane,101,A,60\n"]);
    let extra_credit = book.replace("\"1,000.00\"", "0");
    assert_has(&with(&extra_credit, &["--column", "lab 11"]).stderr, &["is worth 0 points"]);
    with(&extra_credit, &["--column", "lab 11", "--out-of", "3"]);
    assert_has(&read(&course, "out/upload.csv"), &["Points Possible,,,0\nJane,101,A,3\n"]);
    with("First name,Surname,ID number,Lab,Quiz\nJane,Doe,101,,3\n", &["--column", "Lab"])
        .assert_refused(2, &["worksheet"]);
}

fn small_class() -> Course {
    let course = course("");
    [
        ("007.rs", FULL),
        ("ann/work.rs", HALF),
        ("ann/work-2.rs", FULL),
        ("bob.rs", HALF),
        ("guest.rs", NONE),
    ]
    .iter()
    .for_each(|(name, text)| drop(course.write(&format!("in/{name}"), text)));
    course
}

#[test]
fn roster_groups_and_overrides_survive_a_spreadsheet() {
    let course = small_class();
    let sheets = [
        ("roster", "student,name\n007,Zoë\nann,Ann\nbob,Bob\ncy,Cy\ndee,Dee\n"),
        ("groups", "group,student\n1,007\n1,cy\n"),
        ("overrides", "student,due,file,adjustment,reason\nann,,work.rs,,\nbob,,,1.5,appeal\n"),
    ];
    let saves: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| {
            format!(
                "\u{feff}sep=;\r\n{}",
                text.replace(',', ";").replace("1.5", "1,5").replace('\n', "\r\n")
            )
            .into()
        },
        |text| {
            format!(
                "Students\n\n{},,\n",
                text.replace("007", "7").replace("student", " Student ").replace("ann,", "ANN,")
            )
            .into()
        },
        |text| encoding_rs::WINDOWS_1252.encode(&text.replace("007", "\"=\"\"007\"\"\"")).0.into(),
        |text| {
            format!("\u{feff}{}", text.replace(',', "\t"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for save in saves {
        sheets
            .iter()
            .for_each(|(name, text)| drop(course.write(&format!("{name}.csv"), save(text))));
        let rows = grades(
            &course,
            "in",
            &["--roster", "roster.csv", "--groups", "groups.csv", "--overrides", "overrides.csv"],
        );
        assert_results(
            &rows,
            &[
                ("007", "10"),
                ("cy", "10"),
                ("ann", "5"),
                ("bob", "6.5"),
                ("dee", "no_submission"),
                ("guest", "0"),
            ],
        );
        assert_eq!(rows["007"]["name"], "Zoë");
        assert_has(&rows["guest"]["notes"], &["not on the roster"]);
        assert_has(&rows["cy"]["notes"], &["handed in by 007"]);
    }
    assert_has(&read(&course, "out/reports/bob.html"), &["recorded score is 6.5"]);
}

#[test]
fn partners_who_both_hand_in_share_the_better_score_and_staff_can_supply_a_file() {
    let course = small_class();
    course.write("groups.csv", "student,partner\nbob,guest\nguest,bob\n");
    course.write("appeals/ann.rs", NONE);
    course.write("overrides.csv", "student,file\nann,appeals/ann.rs\n");
    let rows = grades(&course, "in", &["--groups", "groups.csv", "--overrides", "overrides.csv"]);
    assert_results(&rows, &[("007", "10"), ("ann", "0"), ("bob", "5"), ("guest", "5")]);

    course.write("groups.csv", "group,student,partner1\n-,007,\n-,guest,\ng,bob,bobb\n");
    let rows = grades(&course, "in", &["--groups", "groups.csv"]);
    assert_results(
        &rows,
        &[("007", "10"), ("ann", "ambiguous"), ("bob", "5"), ("bobb", "5"), ("guest", "0")],
    );
    assert_has(&rows["bobb"]["notes"], &["is the id right?"]);
    course.write("roster.csv", "id\nbob\n");
    class(&course, "in", &["--groups", "groups.csv", "--roster", "roster.csv"])
        .assert_refused(2, &["`bobb` is not on the roster"]);
}

#[test]
fn a_sheet_that_might_be_misread_is_refused_before_any_grading() {
    let course = small_class();
    let rows = [
        ("--roster", "who,what\nann,x\n", "no header row"),
        ("--roster", "id,name\n1.23457E+11,Ann\n", "sheet.csv:2: a spreadsheet has rounded"),
        ("--roster", "id,name\nann,\"Ann\nbob,Bob\n", "sheet.csv:2: a quote"),
        ("--overrides", "student,due,adjust\nann,,1\n", "unknown column `adjust`"),
        ("--groups", "group,student\n1,ann\n2,ann\n", "sheet.csv:3: ann is in two groups"),
        ("--overrides", "student,adjustment\nanne,1\n", "sheet.csv:2: `anne`"),
        ("--overrides", "student,adjustment\nann,1,5\n", "sheet.csv:2: this row has more cells"),
        ("--overrides", "student,adjustment\nann,lots\n", "`lots` is not a number"),
    ];
    for (flag, text, words) in rows {
        course.write("sheet.csv", text);
        class(&course, "in", &[flag, "sheet.csv"]).assert_refused(2, &[words]);
        assert!(!course.path("out").exists());
    }
}
