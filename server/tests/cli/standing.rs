//! Students are told which of their uploads count, and what a late one would cost.

use crate::client::{Client, PASSWORD};
use crate::deadlines::due_hours_ago;
use crate::handing_in::zip;
use crate::harness::*;

/// Moves all uploads so far to before any deadline of these tests.
fn backdate(course: &Course) {
    course.database().execute("UPDATE uploads SET received_at = received_at - 864e6", []).unwrap();
}

fn report(student: &Client, name: &str, content: impl AsRef<[u8]>) -> String {
    student.upload(&format!("{SUMS}/reports"), name, content).place()
}

#[track_caller]
fn is_told(student: &Client, words: &str) {
    for page in ["/", SUMS] {
        student.get(page).is(200, &[words]);
    }
}

#[test]
fn the_pages_name_the_submission_that_counts_or_say_why_none_does() {
    let course = Course::new("");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    student.get(SUMS).is(200, &["No submission is handed in yet", "the last one counts"]);
    let [first, second] = [RIGHT, FAILS_SECRET].map(|source| student.hand_in(source));
    is_told(&student, "Submission no. 2 counts, as the last one.");
    student.get(&first).is(200, &["Not this one.</b> Submission no. 2 counts"]);
    student.get(&second).is(200, &["Submission no. 2 counts"]).lacks(&["Not this one"]);

    staff.post(&format!("/staff{second}/aside"), &[("aside", "yes")]).place();
    is_told(&student, "Submission no. 1 counts. No. 2 doesn't count: staff set it aside.");
    staff.post(&format!("/staff{first}/aside"), &[("aside", "yes")]).place();
    is_told(&student, "No submission counts. No. 2 doesn't count: staff set it aside.");
}

#[test]
fn the_best_submission_is_named_only_after_the_release() {
    let course = Course::new("attempt = 'best'");
    let server = course.serve();
    let student = server.sign_in("s1");
    [RIGHT, FAILS_SECRET].iter().for_each(|source| drop(student.hand_in(source)));
    course.wait_for_graders();
    is_told(&student, "The best of 2 submissions counts");
    server.sign_in("staff").release();
    is_told(&student, "Submission no. 1 counts, as the best one.");
}

#[test]
fn an_upload_that_would_be_refused_is_announced_and_undoes_nothing() {
    let course = Course::new(&format!("report = true\n{}", due_hours_ago(1, "refused")));
    let server = course.serve();
    let [student, idle, staff] = ["s1", "s2", "staff"].map(|account| server.sign_in(account));
    let warnings = ["what you hand in now is refused", "A report that you hand in now is refused"];
    student.get(SUMS).is(200, &warnings).lacks(&["last one counts"]);
    is_told(&idle, "No submission counts, since none was handed in.");

    student.hand_in(FAILS_SECRET);
    report(&student, "first.pdf", "%PDF one");
    is_told(&student, "No submission counts. No. 1 doesn't count: it was late");
    is_told(&student, "No report counts. No. 2 doesn't count: it was late");
    backdate(&course);
    student.hand_in(RIGHT);
    report(&student, "second.pdf", "%PDF two");
    is_told(&student, "Submission no. 1 counts. No. 3 doesn't count: it was late");
    is_told(&student, "Report no. 2 counts. No. 4 doesn't count: it was late");
    assert_eq!(course.scores()[0], "4");

    staff.post(&format!("{CLASS}/students/1/exception"), &[("due", "2999-01-01")]).place();
    student.get(SUMS).is(200, &["no. 3 counts", "Report no. 4 counts"]).lacks(&warnings);
}

#[test]
fn a_penalty_is_a_number_before_the_upload_after_it_and_in_the_score() {
    for (late, penalty, points) in [
        ("10% per day", "20%", "2"),
        ("1.5 points per day", "3 points", "3"),
        ("60% a day", "100%", "10"),
    ] {
        let course = Course::new(&format!("report = true\n{}", due_hours_ago(25, late)));
        let server = course.serve();
        let student = server.sign_in("s1");
        student.hand_in(FAILS_SECRET);
        backdate(&course);
        let warning = format!("is 2 days late, and loses {penalty}. It replaces no. 1, even if");
        student.get(SUMS).is(200, &[&warning]).lacks(&["last one counts"]);

        student.get(&student.hand_in(RIGHT)).is(200, &[&format!("The penalty is {penalty}.")]);
        is_told(&student, &format!("It was 2 days late, and loses {penalty}."));
        student
            .get(&report(&student, "a.pdf", "%PDF"))
            .is(200, &["2 days late."])
            .lacks(&["loses"]);
        course.wait_for_graders();
        student.get(SUMS).lacks(&["Tests 10"]);
        server.sign_in("staff").release();
        student.get(SUMS).is(200, &[&format!("Tests 10 · late penalty −{points}<")]);
    }
}

#[test]
fn source_code_that_is_sent_as_a_report_is_kept_with_a_warning() {
    let course = Course::new("report = true");
    let server = course.serve();
    let student = server.sign_in("s1");
    for (name, content, is_source) in [
        ("sums.rs", RIGHT.into(), true),
        ("sums.txt", "I doubled the number.".into(), false),
        ("other.RS", "fn main() {}".into(), true),
        ("report.md", format!("My code:\n{RIGHT}").into(), false),
        ("report.pdf", format!("//! Sums.\n{RIGHT}").into(), true),
        ("report.md", format!("# Sums\n{RIGHT}").into(), false),
        ("report.txt", format!("struct A;\n{RIGHT}").into(), true),
        ("work.zip", zip(&[("src/sums.rs", RIGHT)]), true),
        ("report.zip", zip(&[("report.pdf", "%PDF")]), false),
    ] {
        let receipt = student.get(&report(&student, name, content)).is(200, &[]).text;
        assert_eq!(receipt.contains("you sent it as your report"), is_source, "{name}");
        assert_eq!(student.get("/").text.contains("It holds source code"), is_source, "{name}");
    }
    is_told(&student, "No submission is handed in yet.");
}

#[test]
fn the_assignments_page_asks_again_soon_only_while_a_visible_result_is_awaited() {
    let course = Course::new("");
    let server = course.serve();
    let student = server.sign_in("s1");
    student.call_api("s1", PASSWORD, "sums", RIGHT).unwrap().is(201, &[]);
    course.wait_for_graders();
    for (stage, seconds) in [(1, 60), (0, 2)] {
        let hold = format!(
            "UPDATE gradings SET stage = {stage}, retry_at = 1e15; DELETE FROM results WHERE {stage} = 0"
        );
        course.database().execute_batch(&hold).unwrap();
        student.get(SUMS).is(200, &[&format!("data-refresh=\"{seconds}\"")]);
    }
}
