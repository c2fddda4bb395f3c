//! Tests that each platform's download is recognised automatically, and that deadlines apply to it.

use super::*;
use crate::harness::assert_has;

const DUE: &str = "due = '2027-03-01 23:59 America/New_York'\n";

pub fn canvas() -> Vec<u8> {
    zip(&[
        ("doejane_101_9001_work-1.rs", FULL),
        ("doejane_101_9002_report.pdf", "%PDF"),
        ("müllerzoë_LATE_102_9003_work.rs", FULL),
        ("team_7_103_9004_2_work.rs", HALF),
        ("roeric_104_text.html", "<p>Sorry</p>"),
    ])
}

pub fn moodle() -> Vec<u8> {
    zip(&[
        ("Jane Doe_51_assignsubmission_file/src/work.rs", FULL),
        ("Zoë Müller_52_assignsubmission_file_/work.rs", HALF),
        ("Ric Roe_53_assignsubmission_file_work.rs", NONE),
        ("Al Poe_54_assignsubmission_onlinetext/onlinetext.html", ""),
    ])
}

fn blackboard() -> Vec<u8> {
    let receipt = "Name: Jane Doe (s_doe)\nAssignment: Home_work\n\nFiles:\n\tOriginal filename: work.rs\n\tFilename: mangled.x\n";
    zip(&[
        ("Home_work_s_doe_attempt_2027-02-27-10-00-00_work.rs", FULL),
        ("Home_work_s_doe_attempt_2027-03-01-23-59-00.txt", receipt),
        ("mangled.x", HALF),
        ("Home_work_s_roe_attempt_2027-03-01-09-00-00_work.rs", HALF),
        ("Home_work_s_roe_attempt_2027-03-03-00-30-00_work.rs", FULL),
        ("Home_work_s_poe_attempt_2027-03-02-00-00-00_work.rs", FULL),
    ])
}

fn from(download: Vec<u8>, rest_of_manifest: &str) -> (Course, Rows) {
    let course = course(rest_of_manifest);
    course.write("in.zip", download);
    let rows = grades(&course, "in.zip", &[]);
    (course, rows)
}

#[test]
fn canvas_marks_late_work_without_a_time() {
    let (_, rows) = from(canvas(), "");
    assert_results(&rows, &[("101", "10"), ("102", "10"), ("103", "5"), ("104", "no_submission")]);
    assert_eq!(
        [
            &rows["102"]["name"],
            &rows["102"]["late"],
            &rows["101"]["late"],
            &rows["102"]["submitted_at"]
        ],
        ["müllerzoë", "yes", "", ""]
    );
    assert_eq!(from(canvas(), "late = '25%'").1["102"]["score"], "7.5");
    assert_eq!(from(canvas(), "late = 'refused'").1["102"]["status"], "no_submission");
}

#[test]
fn files_that_only_look_like_canvass_are_not_merged() {
    let (_, rows) =
        from(zip(&[("class/doe_2027_01_a.rs", FULL), ("class/roe_2027_01_a.rs", HALF)]), "");
    assert_results(&rows, &[("doe_2027_01_a", "10"), ("roe_2027_01_a", "5")]);
    assert_results(
        &from(zip(&[("doe/src/work.rs", FULL), ("doe/Cargo.toml", "")]), "").1,
        &[("doe", "10")],
    );
}

#[test]
fn every_student_gets_their_own_row_whatever_their_names() {
    let (_, rows) = from(
        zip(&[("all/work_ann.rs", FULL), ("all/readmer.rs", HALF), ("all/cy/.gitignore", "")]),
        "",
    );
    assert_results(&rows, &[("work_ann", "10"), ("readmer", "5"), ("cy", "no_submission")]);
    let files = [
        ("all/workman_101_9001_work.rs", FULL),
        ("all/team_2027_102_9002_work.rs", FULL),
        ("all/cy_13_9003_a_101_202_work.rs", HALF),
    ];
    assert_results(&from(zip(&files), "").1, &[("101", "10"), ("102", "10"), ("13", "5")]);
}

#[test]
fn a_later_attempt_at_something_else_does_not_undo_the_work() {
    let files = [
        ("Lab_doe_attempt_2027-01-01-10-00-00_work.rs", FULL),
        ("Lab_doe_attempt_2027-01-02-10-00-00_main.rs", "fn main() {}"),
    ];
    assert_results(&from(zip(&files), "").1, &[("doe", "10")]);
}

#[test]
fn moodle_in_each_of_its_layouts() {
    let (_, rows) = from(moodle(), "");
    assert_results(&rows, &[("51", "10"), ("52", "5"), ("53", "0"), ("54", "no_submission")]);
    assert_eq!(rows["52"]["name"], "Zoë Müller");
}

#[test]
fn blackboards_attempts_are_chosen_by_the_manifest() {
    let results = |manifest: &str, doe, roe, poe| {
        let (_, rows) = from(blackboard(), &format!("{DUE}{manifest}"));
        assert_results(&rows, &[("s_doe", doe), ("s_roe", roe), ("s_poe", poe)]);
        rows
    };
    let rows = results("", "5", "10", "10");
    assert_eq!(
        [&rows["s_doe"]["name"], &rows["s_doe"]["submitted_at"], &rows["s_doe"]["late"]],
        ["Jane Doe", "2027-03-01T23:59:00-05:00", ""]
    );
    results("attempt = 'best'", "10", "10", "10");
    results("late = 'refused'", "5", "5", "no_submission");
    assert_has(
        &results("late = '30% per day'", "5", "4", "7")["s_roe"]["notes"],
        &["2 days late: -6"],
    );
    results("late = '3 points per day'\nattempt = 'best'", "10", "5", "7");
}

#[test]
fn gradescope_gives_a_groups_work_to_each_member() {
    let metadata = "---
submission_1:
  :submitters:
  - :name: Jane Doe
    :sid: '007'
    :email: jane@example.edu
  - :name: \"Zo\\u00EB\"
    :sid: 8
    :email: zoe@example.edu
  :created_at: 2027-03-02 04:58:59.861687000 Z
  :results:
    output: |
      :submitters:
      - :email: forged@example.edu
  :history:
  - :created_at: 2020-01-01 00:00:00.000000000 Z
submission_2:
  :submitters:
  - :name: Ric Roe
    :sid: 9
  :created_at: 2027-03-01 21:00:00.000000000 -08:00
submission_3:
  :submitters: []
submission_4:
  :submitters:
  - :email: absent@example.edu
";
    let files = [
        ("submission_metadata.yml", metadata),
        ("submission_1/work.rs", FULL),
        ("submission_2/work.rs", FULL),
        ("submission_3/work.rs", HALF),
    ];
    let files = files.map(|(name, content)| (format!("assignment_5_export/{name}"), content));
    let (_, rows) = from(
        zip(&Vec::from_iter(files.iter().map(|(name, content)| (&**name, content)))),
        &format!("{DUE}late = '50%'"),
    );
    assert_results(
        &rows,
        &[
            ("jane@example.edu", "10"),
            ("zoe@example.edu", "10"),
            ("9", "5"),
            ("submission_3", "5"),
            ("absent@example.edu", "no_submission"),
        ],
    );
    assert_eq!(
        [&rows["zoe@example.edu"]["name"], &rows["zoe@example.edu"]["submitted_at"]],
        ["Zoë", "2027-03-01T23:58:59-05:00"]
    );
    assert_has(&rows["zoe@example.edu"]["notes"], &["with jane@example.edu"]);
    assert!(!rows["zoe@example.edu"]["notes"].contains("attempts"));
}

#[test]
fn an_extension_moves_one_students_deadline() {
    let (course, _) = from(blackboard(), &format!("{DUE}late = 'refused'"));
    course.write(
        "overrides.csv",
        "student,due,reason\ns_roe,2027-03-03,was ill\ns_poe,2027-03-02T04:59:00Z,\n",
    );
    let rows = grades(&course, "in.zip", &["--overrides", "overrides.csv"]);
    assert_results(&rows, &[("s_doe", "5"), ("s_roe", "10"), ("s_poe", "no_submission")]);
    assert!(
        rows["s_roe"]["notes"].contains("was ill")
            && !read(&course, "out/reports/s_roe.html").contains("was ill")
    );
    for (due, result) in [
        ("3/3/2027 12:29 AM", "5"),
        ("3 Mar 2027 0:30", "10"),
        ("28/02/2027", "no_submission"),
        ("3/14/2027", "10"),
    ] {
        course.write("overrides.csv", format!("student,due\ns_roe,{due}"));
        let row = &grades(&course, "in.zip", &["--overrides", "overrides.csv"])["s_roe"];
        assert!(row["score"] == result || row["status"] == result, "{due}: {row:?}");
    }
    course.write("overrides.csv", "student,due\n\ns_roe,3/4/2027\n");
    class(&course, "in.zip", &["--overrides", "overrides.csv"])
        .assert_refused(2, &["overrides.csv:3", "3/4/2027"]);
}

#[test]
fn a_deadline_needs_a_zone_and_a_known_policy() {
    for (keys, word) in [
        ("due = 2027-03-01T23:59:00", "time zone"),
        ("due = '2027-03-01 9:00 Mars/Base'", "Mars/Base"),
        ("late = 'some'", "per day"),
    ] {
        course(keys).grade(FULL).assert_refused(2, &["assignment.toml:5:", word]);
    }
    course("due = 2027-03-01T23:59:00+01:00").grade(FULL).assert_fails(&[]);
}
