//! The server grades by the version of an assignment that staff have accepted.

use crate::client::Client;
use crate::harness::*;

const REGRADE: &str = "/staff/assignments/sums/regrade";
const PASSED: &str = "due = '2001-01-01 10:00 UTC'\nlate = '50%'";
const TO_COME: &str = "due = '2999-01-01 10:00 UTC'\nlate = '50%'";

#[test]
fn a_regrade_changes_nothing_until_it_is_applied() {
    let course = Course::new("");
    let server = course.serve();
    let (staff, regrade) = (server.sign_in("staff"), format!("{CLASS}/regrade"));
    let page = server.sign_in("s1").hand_in(FAILS_SECRET);
    server.sign_in("s2").hand_in(RIGHT);
    course.wait_for_graders();
    let set_secret = |call: &str| {
        let test = format!(
            "test = [{{ name = '{SECRET_NAME}', points = 6, cases = [{{ call = '{call}', expect = '14' }}] }}]"
        );
        course.write("tests/sums/secret/more.toml", test);
    };
    let preview = || {
        staff.post(&regrade, &[]).place();
        course.wait_for_graders();
        staff.get(&regrade)
    };
    preview().is(200, &["No score would change"]);

    set_secret("double(7)");
    preview()
        .is(200, &["1 score would change", ">s1 <", ">4<", ">10<", "more/large numbers"])
        .lacks(&[">s2 <"]);
    assert!(
        course.grades()[0].contains("graded,4,10") && course.grades()[0].ends_with(",,2,2,0,,"),
        "{:?}",
        course.grades()
    );
    staff.post(&format!("{regrade}/discard"), &[]).place();
    staff.post(&format!("{regrade}/apply"), &[]).is(422, &[]);

    preview();
    set_secret("negate(-14)");
    staff.post("/staff/reload", &[]).place();
    staff.get("/").is(200, &["sums stays as it was", "Preview a regrade"]);
    assert_eq!(course.scores(), ["4", "10", ""]);

    preview();
    staff.post(&format!("{regrade}/apply"), &[]).place();
    assert_eq!(course.scores(), ["10", "10", ""]);
    staff.get(&page).is(200, &["Score: 10/10"]);
    staff.get(CLASS).lacks(&["earlier tests"]);
}

#[test]
fn until_a_regrade_a_score_is_out_of_what_it_was_earned_under() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    server.sign_in("s1").hand_in(RIGHT);
    course.wait_for_graders();
    let test =
        "test = [{ name = 'new', points = 10, cases = [{ call = 'double(1)', expect = '3' }] }]";
    course.write("tests/sums/secret/new.toml", test);
    staff.post(&format!("{CLASS}/regrade"), &[]).place();
    assert!(
        course.grades()[0].starts_with("s1,,graded,10,10,")
            && course.grades()[0].ends_with(",2,2,6,,")
    );
    staff.get(&format!("{CLASS}/regrade")).is(200, &["now out of 10 would be out of 20"]);
    let canvas =
        "Student,ID,SIS Login ID,Section,Sums (7)\nPoints Possible,,,,100\nOne,901,s1,A,\n";
    let filled = || staff.upload(&format!("{CLASS}/gradebook"), "canvas.csv", canvas).sheet();
    assert!(filled().ends_with("A,100\n"));
    staff.post(&format!("{CLASS}/regrade/apply"), &[]).place();
    assert!(filled().ends_with("A,50\n"));
}

#[test]
fn a_regrade_leaves_the_outcome_of_an_unchanged_test_alone() {
    let course = Course::new("");
    let tests = (100..130).map(|n| {
        format!(
            "{{ name = '{n}', points = 1, cases = [{{ call = 'negate({n})', expect = '-{n}' }}] }},"
        )
    });
    course.write("tests/sums/secret/many.toml", format!("test = [{}]", String::from_iter(tests)));
    let server = course.serve();
    let staff = server.sign_in("staff");
    let coin = "{ -n + (std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() % 2) as i32 }";
    server.sign_in("s1").hand_in(&RIGHT.replace("{ -n }", coin));
    let before = course.grades();
    staff.post(&format!("{CLASS}/regrade"), &[]).place();
    course.wait_for_graders();
    staff.post(&format!("{CLASS}/regrade/apply"), &[]).place();
    assert_eq!(course.grades(), before);
}

/// The value of the hidden field `name` in the preview, once that is finished.
fn field(course: &Course, staff: &Client, name: &str) -> String {
    course.wait_for_graders();
    let page = staff.get(REGRADE).text;
    let (_, rest) = page.split_once(&format!("name=\"{name}\" value=\"")).unwrap();
    rest.split('"').next().unwrap().into()
}

/// What staff see of the class: its overview, its sheet, and the sheet of the command line.
fn view(course: &Course, staff: &Client) -> (String, Vec<u8>, Vec<String>) {
    let grades = course.grades();
    let page = staff.get(CLASS).text;
    let overview = page.split_once("card overview").unwrap().1.to_owned();
    (overview, staff.get(&format!("{CLASS}/grades.csv")).bytes, grades)
}

#[test]
fn a_preview_a_restart_and_a_mistake_on_disk_change_nothing() {
    let course = Course::new(TO_COME);
    let server = course.serve();
    let staff = server.sign_in("staff");
    server.sign_in("s1").hand_in(RIGHT);
    let before = view(&course, &staff);

    course.set_terms(PASSED);
    let renamed = "test = [{ name = 'renamed', points = 16, cases = [{ call = 'double(1)', expect = '2' }] }]";
    course.write("tests/sums/secret/more.toml", renamed);
    staff.post(REGRADE, &[]).place();
    assert_eq!(view(&course, &staff), before);
    #[rustfmt::skip]
    staff.get(REGRADE).is(200, &[
        "<td>due</td>", "2999-01-01 10:00 UTC", "2001-01-01 10:00 UTC",
        "test more/large numbers", "test more/renamed", "secret, 1 case, worth 16", "out of 10 would be out of 20",
    ]);
    staff.post(&format!("{REGRADE}/discard"), &[]).place();
    assert_eq!(view(&course, &staff), before);
    staff.post("/staff/reload", &[]).place();
    assert_eq!(view(&course, &staff), before);
    drop(server);

    for manifest in [None, Some("file = ")] {
        manifest.inspect(|text| course.write("tests/sums/assignment.toml", text));
        std::fs::remove_dir_all(course.data.join("assignments")).unwrap();
        let server = course.serve();
        let staff = server.sign_in("staff");
        assert_eq!(view(&course, &staff), before);
        staff.get("/").is(200, &["sums stays as it was"]);
    }
    let server = course.serve();
    let student = server.sign_in("s2");
    student.get(&student.hand_in(FAILS_SECRET)).is(200, &["On time."]);
    assert!(course.grades()[1].starts_with("s2,,graded,4,10,"));
}

#[test]
fn a_change_of_terms_is_accepted_at_once_only_if_it_alters_no_grade() {
    let course = Course::new(TO_COME);
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    student.hand_in(RIGHT);
    course.set_terms(&TO_COME.replace("2999", "2888"));
    staff.post("/staff/reload", &[]).place();
    student.get(SUMS).is(200, &["2888-01-01"]);

    course.set_terms(PASSED);
    staff.post("/staff/reload", &[]).place();
    assert_eq!(course.scores()[0], "10");
    staff.post(REGRADE, &[]).place();
    assert_eq!(course.count("gradings WHERE is_trial"), 0);
    staff.get(REGRADE).is(200, &["1 score would change", ">10<", ">5<", "the terms on lateness"]);
    student.get(SUMS).is(200, &["2888-01-01"]);
    staff.post(&format!("{REGRADE}/apply"), &[]).place();
    assert_eq!(course.scores()[0], "5");
    staff.get("/").lacks(&["stays as it was"]);
}

#[test]
fn only_the_preview_on_the_screen_is_applied_and_it_outlasts_a_restart() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    server.sign_in("s1").hand_in(RIGHT);
    let preview = |points: u32| {
        let test = format!(
            "test = [{{ name = 'more', points = {points}, cases = [{{ call = 'double(1)', expect = '2' }}] }}]"
        );
        course.write("tests/sums/secret/more.toml", test);
        staff.post(REGRADE, &[]).place();
        field(&course, &staff, "preview")
    };
    let (first, second) = (preview(16), preview(26));
    let last_shown = field(&course, &staff, "last_receipt");
    for action in ["apply", "discard"] {
        staff
            .post(&format!("{REGRADE}/{action}"), &[("preview", &first)])
            .is(422, &["another preview"]);
    }
    // Work that comes meanwhile gets the accepted tests, and joins the preview.
    server.sign_in("s2").hand_in(RIGHT);
    assert_eq!(course.scores(), ["10", "10", ""]);
    staff.get(REGRADE).is(200, &["2 scores would change"]);
    drop(server);

    course.write("tests/sums/secret/more.toml", "a slip of the keyboard");
    let server = course.serve();
    let staff = server.sign_in("staff");
    // The newest work is held in the queue, where the page that staff have read doesn't show it.
    let hold = "CREATE TRIGGER hold AFTER INSERT ON gradings BEGIN UPDATE gradings SET retry_at = 1e15 WHERE id = new.id; END";
    course.database().execute_batch(hold).unwrap();
    server.sign_in("s3").hand_in(RIGHT);
    staff
        .post(&format!("{REGRADE}/apply"), &[("preview", &second), ("last_receipt", &last_shown)])
        .place();
    course.database().execute_batch("UPDATE gradings SET retry_at = 0").unwrap();
    assert_eq!(course.scores(), ["30", "30", "30"]);
}

#[test]
fn a_backup_has_the_assignment_and_the_files_that_it_names() {
    let mut course = Course::new("support = ['../../given.rs']");
    course.write("given.rs", "pub const TWO: i32 = 2;");
    drop(course.serve());
    std::fs::create_dir(course.path("restored")).unwrap();
    run(course.command().args(["backup", "restored/server.sqlite"]), "").is(0, &[]);
    course.data = course.path("restored");
    course.write("given.rs", "pub const TWO: i32 = 3;");
    std::fs::remove_dir_all(course.path("tests/sums/secret")).unwrap();
    let server = course.serve();
    server.sign_in("s1").hand_in(&RIGHT.replace("n * 2", "n * crate::given::TWO"));
    assert!(course.grades()[0].starts_with("s1,,graded,10,10,"));
}

#[test]
fn a_preview_publishes_no_draft_and_no_reading_of_the_course_discards_it() {
    let course = Course::new("");
    let server = course.serve();
    let (staff, student) = (server.sign_in("staff"), server.sign_in("s1"));
    let manifest = std::fs::read(course.path("tests/sums/assignment.toml")).unwrap();
    let test = "test = [{ name = 'one', cases = [{ call = 'double(1)', expect = '2' }] }]";
    course.write("tests/exam/assignment.toml", manifest);
    course.write("tests/exam/public/a.toml", test);
    staff.post(REGRADE, &[]).place();
    student.get("/assignments/exam").is(404, &[]);

    course.write("tests/sums/handout.md", "A corrected handout.");
    staff.post("/staff/reload", &[]).place();
    student.get("/assignments/exam").is(200, &[]);
    staff.get(REGRADE).is(200, &["Apply the regrade"]);

    std::fs::remove_dir_all(course.path("tests/exam")).unwrap();
    staff.post("/staff/reload", &[]).place();
    staff.get("/").is(200, &["exam stays as it was, though its folder is gone"]);
}

#[test]
fn a_preview_warns_of_scores_that_would_wait_for_a_mark() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    server.sign_in("s1").hand_in(RIGHT);
    course.wait_for_graders();
    let manifest = std::fs::read_to_string(course.path("tests/sums/assignment.toml")).unwrap();
    course.write(
        "tests/sums/assignment.toml",
        manifest.replace("'written',", "'written', counts = true,"),
    );
    staff.post(REGRADE, &[]).place();
    course.wait_for_graders();
    staff
        .get(REGRADE)
        .is(200, &["1 student would have no score in the exports", "maximum: s1.", "<td>manual."]);
}
