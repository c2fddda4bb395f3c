//! Students who work in pairs.

use crate::client::{Answer, Client};
use crate::deadlines::due_hours_ago;
use crate::harness::*;

fn name(student: &Client, partner: &str) -> Answer {
    student.post(&format!("{SUMS}/partner"), &[("partner", partner)])
}

#[test]
fn partners_who_confirm_share_submissions_score_and_tokens_but_not_reports() {
    let course = Course::new("partners = true\nreport = true\ntokens = 1");
    let server = course.serve();
    let [one, two, three] = ["s1", "s2", "s3"].map(|account| server.sign_in(account));
    let first = one.hand_in(FAILS_SECRET);
    let report = one.upload(&format!("{SUMS}/reports"), "mine.pdf", "%PDF").place();

    name(&two, "s1").place();
    two.get(&first).is(404, &[]);
    assert_eq!(course.scores(), ["4", "", ""]);
    one.get(SUMS).is(200, &["<b>s2</b> asks to be your partner"]);
    name(&one, "s2").place();
    two.get(&first).is(200, &["s1, with s2"]);
    assert_eq!(course.scores(), ["4", "4", ""]);

    let second = two.hand_in(RIGHT);
    assert_eq!(course.scores(), ["10", "10", ""]);
    two.post(&format!("{first}/token"), &[]).place();
    one.post(&format!("{second}/token"), &[]).is(429, &[]);
    one.get(&report).is(200, &["as a report"]);
    two.get(&format!("{report}/file")).is(404, &[]);
    two.get(SUMS).lacks(&["mine.pdf"]);

    name(&three, "s1").is(422, &["has a partner already"]);
    name(&one, "").is(422, &["only staff can change that"]);
    server
        .sign_in("staff")
        .post(&format!("{CLASS}/students/2/partner"), &[("partner", "s3")])
        .place();
    assert_eq!(course.scores(), ["4", "10", "10"]);
    one.get(&second).is(404, &[]);
}

#[test]
fn a_partner_is_another_student_and_is_chosen_in_time() {
    let course = Course::new("");
    let server = course.serve();
    let [one, two, staff] = ["s1", "s2", "staff"].map(|account| server.sign_in(account));
    let set_terms = |terms: &str| {
        course.set_terms(terms);
        staff.post("/staff/reload", &[]).place();
    };
    name(&one, "s2").is(422, &["You work alone"]);
    set_terms("partners = true");
    for other in ["s1", "staff", "nobody"] {
        name(&one, other).is(422, &["No other student has the account"]);
    }
    name(&one, "s2").place();
    set_terms(&format!("partners = true\n{}", due_hours_ago(1, "refused")));
    name(&two, "s1").is(422, &["too late"]);
    // One student's extension doesn't let another student choose a partner late.
    staff.post(&format!("{CLASS}/students/2/exception"), &[("due", "2999-01-01")]).place();
    name(&two, "s1").is(422, &["too late"]);
}

#[test]
fn a_request_is_shown_at_home_and_can_be_declined() {
    let course = Course::new("partners = true");
    let server = course.serve();
    let [one, two, three] = ["s1", "s2", "s3"].map(|account| server.sign_in(account));
    let decline = |student: &Client| student.post(&format!("{SUMS}/partner"), &[("decline", "1")]);
    name(&one, "s2").place();
    decline(&three).place();
    one.get("/").is(200, &["<b>s2</b> has yet to confirm"]);
    two.get("/").is(200, &["<b>s1</b> asks to be your partner", "name=\"decline\" value=\"1\""]);

    decline(&two).place();
    decline(&two).place();
    for page in ["/", SUMS] {
        one.get(page).is(200, &["<b>s2</b> declined"]).lacks(&["yet to confirm"]);
        two.get(page).lacks(&["asks to be"]);
    }
    name(&one, "s3").place();
    one.get(SUMS).lacks(&["declined"]);
    // This is a double click on Confirm.
    name(&three, "s1").place();
    name(&three, "s1").place();
    decline(&three).is(422, &["only staff can change that"]);
    one.get("/").is(200, &["With s3"]);
}

#[test]
fn a_request_says_when_it_can_no_longer_succeed() {
    let course = Course::new("partners = true");
    let server = course.serve();
    let [one, two, three, staff] = ["s1", "s2", "s3", "staff"].map(|it| server.sign_in(it));
    for (student, partner) in [(&one, "s2"), (&two, "s3"), (&three, "s2")] {
        name(student, partner).place();
    }
    let why = "<b>s2</b> can no longer succeed: they have another partner";
    one.get("/").is(200, &[why]);
    one.get(SUMS).is(200, &[why, "<button>Ask</button>"]);

    staff.post(&format!("{CLASS}/students/2/partner"), &[]).place();
    staff.release();
    for (student, page) in [(&one, "/"), (&one, SUMS), (&two, "/"), (&two, SUMS)] {
        let page = student.get(page).is(200, &["can no longer succeed: it is too late"]);
        page.lacks(&["Confirm", "yet to confirm"]);
    }
}
