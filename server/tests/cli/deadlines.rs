//! Late work, and extensions.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;

use crate::client::PASSWORD;
use crate::harness::*;

pub fn due_hours_ago(hours: u64, late: &str) -> String {
    format!(
        "due = '{:.0}'\nlate = '{late}'\n",
        Timestamp::now() - Duration::from_secs(hours * 3600)
    )
}

#[test]
fn refused_work_is_kept_and_counts_once_there_is_an_extension() {
    let course = Course::new("");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    student.hand_in(FAILS_SECRET);
    course
        .database()
        .execute("UPDATE uploads SET received_at = received_at - 7200000", [])
        .unwrap();
    course.set_terms(&due_hours_ago(1, "refused"));
    staff.post("/staff/reload", &[]).place();

    let page = student.hand_in(RIGHT);
    student.get(&page).is(200, &["Late, and refused"]);
    server.sign_in("s2").hand_in(RIGHT);
    let grades = course.grades();
    assert!(
        grades[0].starts_with("s1,,graded,4,10,") && !grades[0].contains("earlier tests"),
        "{grades:?}"
    );
    assert!(
        grades[1].starts_with("s2,,no_submission,,10,")
            && grades[1].contains(",yes,late work is refused")
    );

    let extend = |due| {
        staff.post(
            &format!("{CLASS}/students/1/exception"),
            &[("due", due), ("reason", "a private matter")],
        )
    };
    extend("2001-01-01T10:00").is(422, &["no later than the assignment's deadline"]);
    extend("soon").is(422, &["`soon` is not a time"]);
    extend("2999-01-01T10:00").place();
    assert_eq!(course.scores(), ["10", "", ""]);

    // Until the extension ends, the student could hand in again using what a release shows.
    staff.release();
    student.get(&page).is(200, &["On time."]).lacks(&[SECRET_NAME]);
    student.get(SUMS).is(200, &["2999-01-01 10:00:59"]).lacks(&["private matter", "your score"]);
}

#[test]
fn a_penalty_is_on_the_receipt_and_in_the_score() {
    let course = Course::new(&due_hours_ago(25, "10% per day"));
    let server = course.serve();
    let receipt = server.stranger().call_api("s1", PASSWORD, "sums", RIGHT).unwrap().json();
    assert_eq!(receipt["standing"], "late");
    assert_eq!(receipt["message"], "2 days late. Late work loses 10% per day. The penalty is 20%.");
    let staff = server.sign_in("staff");
    assert_eq!(course.scores()[0], "8");
    staff.post(&format!("{CLASS}/students/1/exception"), &[("adjustment", "0,5")]).place();
    staff.release();
    server.sign_in("s1").get(SUMS).is(200, &["8.5<small>/10", "after a late penalty"]);
}

#[test]
fn the_time_of_receipt_is_that_of_the_last_byte() {
    let course = Course::new("");
    let server = course.serve();
    let mut connection = TcpStream::connect(server.address.trim_start_matches("http://")).unwrap();
    let head = format!(
        "POST /api/v1/assignments/sums/submissions HTTP/1.1\r\nHost: x\r\nConnection: close\r\nExpect: 100-continue\r\n\
         Authorization: Basic {}\r\nContent-Length: {}\r\n\r\n",
        BASE64_STANDARD.encode(format!("s1:{PASSWORD}")),
        RIGHT.len()
    );
    let begun = Timestamp::now();
    connection.write_all(head.as_bytes()).unwrap();
    connection.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    connection.write_all(RIGHT.as_bytes()).unwrap();
    connection.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(
        course.count(&format!("uploads WHERE received_at >= {}", begun.as_millisecond() + 990)),
        1
    );
}

#[test]
fn an_extension_never_ends_before_the_deadline() {
    let course = Course::new("due = '2001-01-01 10:00 UTC'\nlate = 'refused'");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    staff.post(&format!("{CLASS}/students/1/exception"), &[("due", "2002-01-01")]).place();
    course.set_terms("due = '2999-01-01 10:00 UTC'\nlate = 'refused'");
    staff.post("/staff/reload", &[]).place();
    student.get(&student.hand_in(RIGHT)).is(200, &["On time."]);
    student.get(SUMS).is(200, &["2999-01-01"]).lacks(&["extended"]);
    assert_eq!(course.scores()[0], "10");
}

#[test]
fn refused_work_is_no_way_to_try_the_secret_tests() {
    let course = Course::new(&due_hours_ago(1, "refused"));
    let server = course.serve();
    server.sign_in("staff").release();
    let student = server.sign_in("s1");
    let page = student.hand_in(FAILS_SECRET);
    course.wait_for_graders();
    student.get(&page).is(200, &["Score: 4/4"]).lacks(&[SECRET_NAME]);
    student.get(SUMS).lacks(&["/10"]);
}

#[test]
fn a_deadline_lasts_through_its_minute_and_days_follow_the_calendar() {
    // New York's clocks went back on the next day.
    let course = Course::new("due = '2021-11-06 20:00 America/New_York'\nlate = '1 point per day'");
    let server = course.serve();
    let student = server.sign_in("s1");
    let page = student.hand_in(RIGHT);
    for (received, words, score) in [
        ("2021-11-06T20:00:30-04:00", "On time.", "10"),
        ("2021-11-07T19:30:00-05:00", "1 day late.", "9"),
        ("2021-11-07T20:01:00-05:00", "2 days late.", "8"),
    ] {
        let received = received.parse::<Timestamp>().unwrap().as_millisecond();
        course.database().execute("UPDATE uploads SET received_at = ?", [received]).unwrap();
        student.get(&page).is(200, &[words]);
        assert_eq!(course.scores()[0], score);
    }
}
