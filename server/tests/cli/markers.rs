//! Several markers work at once, and work that changes goes back to them.

use crate::client::{Client, PASSWORD, between};
use crate::harness::*;

/// Signs in two markers, `staff` and `ta`.
fn markers(course: &Course, server: &Server) -> [Client; 2] {
    run(course.command().args(["add-user", "ta", "--staff"]), PASSWORD).is(0, &[]);
    ["staff", "ta"].map(|account| server.sign_in(account))
}

fn student(id: u32) -> String {
    format!("{CLASS}/students/{id}")
}

/// The student's two marks in grades.csv.
fn marks(course: &Course, row: usize) -> String {
    let line = course.grades().remove(row);
    let cells = Vec::from_iter(line.split(','));
    cells[cells.len() - 2..].join(",")
}

#[test]
fn a_save_changes_only_what_was_typed_and_a_conflict_keeps_it() {
    let course = Course::new("");
    let server = course.serve();
    let [one, other] = markers(&course, &server);
    let [first, second] = [&one, &other].map(|marker| marker.get(&student(1)).form("marks"));
    first.send(&one, &[("mark:works", "3")]).place();
    second.send(&other, &[("mark:written", "2")]).place();
    assert_eq!(marks(&course, 0), "3,2");
    second.send(&other, &[("mark:works", "3.0")]).place();

    let refused = second.send(&other, &[("mark:works", "1")]);
    let form = refused.is(409, &["Nothing was saved", "staff changed it to `3`"]).form("marks");
    assert_eq!([form.value("mark:works"), form.value("mark:written")], ["1", "2"]);
    assert_eq!(marks(&course, 0), "3,2");
    let form = form.send(&other, &[("mark:written", "9")]).is(422, &["from 0 to 4"]).form("marks");
    assert_eq!([form.value("mark:works"), form.value("mark:written")], ["1", "9"]);
    let stale = one.get(&student(1)).form("marks");
    form.send(&other, &[("mark:written", "")]).place();
    assert_eq!(marks(&course, 0), "1,");
    stale.send(&one, &[("mark:works", "")]).is(409, &["ta changed it to `1`"]);

    for page in [student(1).as_str(), "/staff/accounts/1", "/staff/history"] {
        one.get(page)
            .is(200, &["<td>ta</td>", "Mark \"works\": 3 → <b>1", "Mark \"written\": 2 → <b>none"]);
    }
    assert_eq!(course.count("changes WHERE assignment = 'sums'"), 4);
}

#[test]
fn an_extension_survives_another_markers_adjustment() {
    let course = Course::new("due = '2001-01-01 10:00 UTC'\nlate = 'refused'");
    let server = course.serve();
    let [one, other] = markers(&course, &server);
    server.sign_in("s1").hand_in(FAILS_SECRET);
    let [first, second] = [&one, &other].map(|marker| marker.get(&student(1)).form("exception"));
    first.send(&one, &[("due", "2999-01-01T10:00"), ("reason", "ill")]).place();
    second.send(&other, &[("adjustment", "1")]).place();
    assert_eq!(course.scores()[0], "5");

    let page = second.send(&other, &[("due", "2002-01-01T10:00"), ("reason", "an appeal")]);
    let page = page.is(
        409,
        &[
            "staff changed it to `2999-01-01T10:00`",
            "staff changed it to `ill`",
            "id=\"exceptions\" open",
        ],
    );
    let form = page.form("exception");
    assert_eq!(
        ["due", "adjustment", "reason"].map(|it| form.value(it)),
        ["2002-01-01T10:00", "1", "an appeal"]
    );
    assert_eq!(course.scores()[0], "5");
    other
        .get(&form.send(&other, &[]).place())
        .is(200, &["Extension: 2999-01-01T10:00 → <b>2002-01-01T10:00"]);
    assert_eq!(course.scores()[0], "");
}

#[test]
fn markers_on_two_partners_pages_erase_nothing() {
    let course = Course::new("partners = true");
    let server = course.serve();
    let [one, other] = markers(&course, &server);
    one.post(&format!("{}/partner", student(1)), &[("partner", "s2")]).place();
    let first = one.get(&student(1)).form("marks");
    let second = other.get(&student(2)).is(200, &["staff opened this work"]).form("marks");
    second.send(&other, &[("mark:works", "1"), ("both", "")]).place();
    first.send(&one, &[("mark:written", "2")]).place();
    assert_eq!([marks(&course, 0), marks(&course, 1)], [",2", "1,2"]);
    first.send(&one, &[("mark:works", "4")]).is(409, &["for s2: ta changed it to `1`"]);

    one.post(&format!("{}/partner", student(1)), &[("partner", "s3")]).place();
    first.send(&one, &[("mark:works", "4")]).is(409, &["The partner is now s3"]);
    assert_eq!([marks(&course, 0), marks(&course, 2)], [",2", ","]);
}

#[test]
fn markers_are_sent_to_different_students() {
    let course = Course::new("partners = true");
    let server = course.serve();
    let [one, other] = markers(&course, &server);
    one.post(&format!("{}/partner", student(1)), &[("partner", "s2")]).place();
    ["s1", "s3"].iter().for_each(|account| drop(server.sign_in(account).hand_in(RIGHT)));
    course.wait_for_graders();
    let link = between(&one.get(CLASS).text, "id=\"mark\" href=\"", "\"").unwrap().to_owned();
    assert_eq!(
        [&one, &other, &one].map(|marker| marker.get(&link).place()),
        [1, 3, 1].map(student)
    );

    let typed = [("mark:works", "4"), ("mark:written", "4"), ("next", "yes")];
    assert_eq!(
        one.get(&student(1)).form("marks").send(&one, &typed).place(),
        format!("{CLASS}?done=Saved")
    );
    one.get(&link).is(200, &["Nobody is left", "s3</a></td><td>ta"]);
    course.database().execute("UPDATE claims SET opened_at = opened_at - 1800000", []).unwrap();
    assert_eq!(one.get(&link).place(), student(3));
}

#[test]
fn work_that_is_handed_in_after_marking_goes_back_to_be_marked() {
    let course = Course::new("report = true");
    let server = course.serve();
    let ([one, other], owner) = (markers(&course, &server), server.sign_in("s1"));
    let is_open = || {
        course.wait_for_graders();
        one.get(CLASS).text.contains("Still to be marked: 1 student")
    };
    let form = |marker: &Client| marker.get(&student(1)).form("marks");
    owner.hand_in(FAILS_PUBLIC);
    assert!(is_open());
    form(&one).send(&one, &[("mark:works", "2"), ("mark:written", "2")]).place();
    owner.try_to_hand_in("again.rs", FAILS_PUBLIC).place();
    assert!(!is_open());

    let stale = form(&one);
    owner.hand_in(RIGHT);
    assert!(is_open());
    assert_eq!(one.get(&format!("{CLASS}/next")).place(), student(1));
    // A page from before the new work can't confirm marks for it.
    let page = one.get(&stale.send(&one, &[("mark:works", "3"), ("next", "yes")]).place());
    let page = page.is(200, &["To be marked again", ">receipt 2</a>"]);
    assert!(is_open());
    // Nor can a page that didn't show a mark which was given for the old work.
    stale.send(&one, &[("mark:written", "1")]).place();
    page.form("marks").send(&one, &[]).place();
    assert!(is_open());
    other.get(&form(&other).send(&other, &[]).place()).is(200, &["Marks confirmed"]);
    assert!(!is_open() && marks(&course, 0) == "3,1");

    owner.upload(&format!("{SUMS}/reports"), "mine.pdf", "%PDF").place();
    assert!(is_open());
    one.get(&student(1)).is(200, &["A report has been handed in since"]);
    // A script names no receipt, and so marks the work that counts.
    one.post(&format!("{}/marks", student(1)), &[("mark:works", "4"), ("mark:written", "4")])
        .place();
    assert!(!is_open());
}

#[test]
fn a_refused_report_sends_marks_back_only_once_it_counts() {
    let course = Course::new("report = true\ndue = '2001-01-01 10:00 UTC'\nlate = 'refused'");
    let server = course.serve();
    let (staff, owner) = (server.sign_in("staff"), server.sign_in("s1"));
    owner.hand_in(RIGHT);
    course.wait_for_graders();
    course.database().execute("UPDATE uploads SET received_at = 0", []).unwrap();
    let page = || staff.get(&student(1));
    page().form("marks").send(&staff, &[("mark:works", "2"), ("mark:written", "2")]).place();
    owner.upload(&format!("{SUMS}/reports"), "mine.pdf", "%PDF").place();
    page().lacks(&["A report has been handed in since"]);
    page()
        .form("exception")
        .send(&staff, &[("due", "2999-01-01T10:00"), ("reason", "ill")])
        .place();
    page().is(200, &["A report has been handed in since"]);
}

#[test]
fn marks_from_the_first_release_dont_go_back_for_a_report_that_was_there() {
    let course = Course::without_accounts("tokens = 1\npartners = true\nreport = true");
    std::fs::create_dir(&course.data).unwrap();
    course.database().execute_batch(include_str!("version_1.sql")).unwrap();
    let server = course.serve();
    server
        .sign_in("staff")
        .get(&student(1))
        .is(200, &["value=\"2.5\""])
        .lacks(&["To be marked again"]);
    assert_eq!(course.count("marked_reports"), 1);
}
