//! Tests that the late rule follows the calendar, and that the run says when it can't be applied.

use super::downloads::canvas;
use super::matching::{attention, folders, moodle, with_book};
use super::*;
use crate::harness::assert_has;

const DAILY: &str = "late = '1 point per day'\n";

/// Each hand-in is a time in Blackboard's format and the score that it should get.
#[track_caller]
fn assert_scores(due: &str, extension: &str, hand_ins: &[(&str, &str)]) {
    let course = course(&format!("due = '{due}'\n{DAILY}"));
    let ids: Vec<_> = (0..hand_ins.len()).map(|number| format!("s{number}")).collect();
    let name =
        |(id, (time, _)): (&String, &(&str, &str))| format!("Lab_{id}_attempt_{time}_work.rs");
    let names: Vec<_> = ids.iter().zip(hand_ins).map(name).collect();
    course.write("in.zip", zip(&Vec::from_iter(names.iter().map(|name| (&**name, FULL)))));
    let overrides = String::from_iter(ids.iter().map(|id| format!("{id},{extension}\n")));
    course.write("overrides.csv", format!("student,due\n{overrides}"));
    let expected: Vec<_> =
        ids.iter().zip(hand_ins).map(|(id, (_, score))| (&**id, *score)).collect();
    assert_results(&grades(&course, "in.zip", &["--overrides", "overrides.csv"]), &expected);
}

#[test]
fn days_are_those_of_the_zones_calendar() {
    let autumn =
        [("2027-11-07-19-30-00", "9"), ("2027-11-07-20-00-59", "9"), ("2027-11-07-20-01-00", "8")];
    assert_scores("2027-11-06 20:00 America/New_York", "", &autumn);
    assert_scores("2027-11-01 20:00 America/New_York", "2027-11-06T20:00-04:00", &autumn);
    let spring = [("2027-03-14-20-00-00", "9"), ("2027-03-14-20-30-00", "8")];
    assert_scores("2027-03-13 20:00 America/New_York", "", &spring);
}

#[test]
fn a_time_without_seconds_lasts_through_its_minute() {
    let hand_ins =
        [("2027-03-01-23-59-30", "10"), ("2027-03-02-00-00-00", "9"), ("2027-03-02-23-59-30", "9")];
    assert_scores("2027-03-01 23:59 UTC", "", &hand_ins);
    assert_scores("2027-02-01 12:00 UTC", "2027-03-01 11:59 PM", &hand_ins);
    assert_scores(
        "2027-03-01 23:59:00 UTC",
        "",
        &[("2027-03-01-23-59-00", "10"), ("2027-03-01-23-59-30", "9")],
    );
}

/// Grades one participant for each status and time, and returns the rows in that order.
fn by_worksheet(
    course: &Course,
    lines: &[(&str, &str)],
    arguments: &[&str],
) -> Vec<BTreeMap<String, String>> {
    let names: Vec<_> = (0..lines.len()).map(|number| format!("Participant_{number}")).collect();
    moodle(course, &Vec::from_iter(names.iter().map(|name| (&**name, FULL))));
    let mut book =
        "Identifier,Status,Grade,Last modified (submission),Last modified (grade)\n".to_owned();
    for (number, (status, time)) in lines.iter().enumerate() {
        book += &format!("Participant {number},\"{status}\",,\"{time}\",-\n");
    }
    assert_eq!(with_book(course, &book, arguments).status, 0);
    rows(course, "out/grades.csv").into_values().collect()
}

fn scores(rows: &[BTreeMap<String, String>]) -> Vec<&str> {
    rows.iter().map(|row| row["score"].as_str()).collect()
}

#[test]
fn moodles_worksheet_says_how_late_work_is() {
    let lines = [
        ("Submitted for grading - Graded", "Monday, 1 March 2027, 9:00 AM"),
        ("Submitted for grading - 2 days 3 hours late", "Thursday, 4 March 2027, 3:10 AM"),
        ("Submitted for grading - 30 secs late - Released -  - ", "Monday, 1 March 2027, 11:59 PM"),
        ("Submitted for grading - 1 day late", "Wednesday, 3 March 2027, 12:20 AM"),
        (
            "Submitted for grading - Extension granted until: Friday, 5 March 2027, 5:00 PM",
            "Thursday, 4 March 2027, 1:00 PM",
        ),
    ];
    let due = "due = '2027-03-01 23:59 Europe/Paris'\n";
    let daily = course(&format!("{due}{DAILY}"));
    let rows = by_worksheet(&daily, &lines, &[]);
    assert_eq!(scores(&rows), ["10", "7", "10", "8", "10"]);
    assert_eq!([&rows[1]["late"], &rows[1]["submitted_at"]], ["yes", "2027-03-04T03:10:00+01:00"]);
    assert_has(&attention(&daily), &["None."]);
    daily.write("overrides.csv", "student,due\n1,2027-03-03\n3,2027-03-03\n");
    let rows = by_worksheet(&daily, &lines, &["--overrides", "overrides.csv"]);
    assert_eq!(scores(&rows), ["10", "9", "10", "10", "10"]);

    // Without a `due`, Moodle's deadline is the only one.
    let refused = course("late = 'refused'");
    assert_eq!(scores(&by_worksheet(&refused, &lines, &[])), ["10", "", "", "", "10"]);
    assert_eq!(read(&refused, "out/upload.csv").lines().count(), 3);
}

#[test]
fn the_worksheet_counts_for_folders_that_staff_have_renamed() {
    let course = course(DAILY);
    folders(&course, &[("a@x", FULL)]);
    let book = "Identifier,Email address,Status,Grade\nParticipant 1,a@x,Submitted for grading - 1 hour late,\n";
    with_book(&course, book, &[]);
    assert_results(&rows(&course, "out/grades.csv"), &[("a@x", "9")]);
}

#[test]
fn a_worksheet_that_leaves_lateness_in_doubt_is_flagged() {
    let course = course(&format!("due = '2027-03-01 23:59 Europe/Paris'\n{DAILY}"));
    let lines = [
        ("No submission - Assignment is overdue by: 2 hours", "-"),
        ("Submitted for grading", "Friday, 5 March 2027, 1:00 PM"),
        ("Submitted for grading - 2 days late", ""),
    ];
    assert_eq!(scores(&by_worksheet(&course, &lines, &[])), ["10", "10", "8"]);
    assert_has(&attention(&course), &["was not applied", "disagree", "another day may have begun"]);
}

#[test]
fn a_worksheet_in_another_language_says_it_too() {
    let course = course(DAILY);
    moodle(&course, &[("Ann_1", FULL), ("Bob_2", FULL), ("Cy_3", FULL), ("Di_4", FULL)]);
    let book = "ID,Vollständiger Name,Status,Bewertung,Bestwertung
Teilnehmer/in1,Ann,Zur Bewertung abgegeben - 2 Tage 3 Stunden zu spät,,10
Teilnehmer/in2,Bob,\"Zur Bewertung abgegeben - Verlängert bis: Montag, 8. März 2027, 23:59\",,10
Teilnehmer/in3,Cy,Remis pour évaluation - En retard de 3 min 31 s,,10
Teilnehmer/in4,Di,Przesłane do oceny - 2 dni 3 godz. po terminie,,10\n";
    let outcome = with_book(&course, book, &["--column", "Bewertung"]);
    assert_results(
        &rows(&course, "out/grades.csv"),
        &[("1", "7"), ("2", "10"), ("3", "9"), ("4", "9")],
    );
    assert_has(&outcome.stderr, &["for 1 student (4), marked late, counted as 1 day"]);
}

#[test]
fn a_late_rule_that_cannot_be_applied_is_told() {
    let course = course(DAILY);
    let warnings = || class(&course, "in.zip", &[]).stderr;
    folders(&course, &[("ann", FULL), ("bob", FULL)]);
    assert_has(&warnings(), &["warning: for 2 students (ann, bob), `late` was not applied"]);
    assert_has(&read(&course, "out/index.html"), &["was not applied"]);
    assert_has(&attention(&course), &["None."]);
    moodle(&course, &[("Ann_1", FULL)]);
    assert_has(&warnings(), &["was not applied", "--gradebook"]);
    course.write("in.zip", zip(&[("Lab_ann_attempt_2027-03-01-10-00-00_work.rs", FULL)]));
    assert_has(&warnings(), &["the assignment has no `due`"]);
    course.write("in.zip", canvas());
    assert_has(&warnings(), &["for 1 student (102), marked late, counted as 1 day"]);
}
