//! What a student sees, and when.

use crate::harness::*;

#[test]
fn public_results_have_their_diffs_and_secret_ones_wait_for_the_release() {
    let course = Course::new("");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    let [public, secret] = [FAILS_PUBLIC, FAILS_SECRET].map(|source| student.hand_in(source));
    course.wait_for_graders();
    student.get(&public).is(200, &["negate(5)", "expected", "Score: 2/4", "hold 6 more points"]);
    student.get(&secret).is(200, &["Score: 4/4"]).lacks(&[SECRET_NAME, "fail", "Spend a token"]);
    student.post(&format!("{secret}/token"), &[]).is(422, &["no tokens"]);
    student.get(SUMS).lacks(&["/10"]);

    staff.get(&secret).is(200, &[&format!("double({SECRET_CASE})")]);
    staff.release();
    student.get(&secret).is(200, &[SECRET_NAME, "Score: 4/10"]).lacks(&[SECRET_CASE]);
    student.get(SUMS).is(200, &["4<small>/10</small>", ">8/10 ✗<"]);
}

#[test]
fn no_page_of_a_students_depends_on_the_secret_tests_before_the_release() {
    let course = Course::new("attempt = 'best'\ntokens = 1");
    let server = course.serve();
    let student = server.sign_in("s1");
    let [first, _] = [RIGHT, FAILS_SECRET].map(|source| student.hand_in(source));
    let pages = || {
        course.wait_for_graders();
        // The digest of all tests is the same for every student.
        ["/", SUMS, &first]
            .map(|path| student.get(path).text.split("<footer>").next().unwrap().to_owned())
    };
    let before = pages();
    assert_eq!(course.scores()[0], "10");

    let secret = std::fs::read_to_string(course.path("tests/sums/secret/more.toml")).unwrap();
    course.write("tests/sums/secret/more.toml", secret.replace("141414", "414"));
    let staff = server.sign_in("staff");
    staff.post(&format!("{CLASS}/regrade"), &[]).place();
    course.wait_for_graders();
    staff.post(&format!("{CLASS}/regrade/apply"), &[]).place();
    assert_eq!(pages(), before);
    staff.get(&first).is(200, &["Score: 4/10"]);
}

#[test]
fn a_token_shows_one_submission_and_comes_back_after_a_day() {
    let course = Course::new("tokens = 2");
    let server = course.serve();
    let student = server.sign_in("s1");
    let pages = [1, 2, 3].map(|number| student.hand_in(&format!("// {number}\n{FAILS_SECRET}")));
    let spend = |index: usize| student.post(&format!("{}/token", pages[index]), &[]);
    let pass = |hours: f64| {
        let sql = "UPDATE uploads SET token_spent_at = token_spent_at - ?";
        course.database().execute(sql, [(hours * 3.6e6) as i64]).unwrap();
    };
    course.wait_for_graders();
    spend(0).place();
    spend(0).place();
    student.get(&pages[0]).is(200, &[SECRET_NAME, "failed"]).lacks(&[SECRET_CASE]);
    student.get(&pages[1]).is(200, &["1 of 2 left"]).lacks(&[SECRET_NAME]);
    pass(10.0);
    spend(1).place();
    pass(13.9);
    spend(2).is(429, &["no token left until"]);
    student.get(&pages[2]).lacks(&[SECRET_NAME]);
    pass(0.2);
    student.get(SUMS).is(200, &["1 of 2 left"]);
    spend(2).place();
    student.get(&pages[2]).is(200, &[SECRET_NAME]);
}

#[test]
fn a_fault_of_ours_is_no_score_and_is_tried_again() {
    let course = Course::new("");
    let test = "test = [{ name = 'checked', points = 6, checker = 'check::doubles', cases = [{ call = 'double(70707)' }] }]";
    course.write("tests/sums/secret/more.toml", test);
    let checker = |body: &str| {
        format!("pub fn doubles(n: i32, answer: i32) -> Result<(), String> {{ {body} }}")
    };
    course.write("tests/sums/secret/check.rs", checker("panic!(\"{n} {answer}\")"));
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    let page = student.hand_in(RIGHT);
    eventually("a fault", || (course.count("gradings WHERE error NOTNULL") > 0).then_some(()));
    run(course.command().args(["grades", "-a", "sums"]), "").is(3, &["s1,,grader_error,,10"]);
    staff.get(CLASS).is(200, &["because the grader failed: 1 student"]);
    student.get(&page).is(200, &["Score: 4/4"]).lacks(&["failed"]);
    staff.release();
    student.get(&page).is(200, &["through no fault of yours"]).lacks(&[SECRET_CASE]);

    course.write(
        "tests/sums/secret/check.rs",
        checker("if answer == 2 * n { Ok(()) } else { Err(String::new()) }"),
    );
    staff.post("/staff/reload", &[]).place();
    assert_eq!(course.scores()[0], "10");
}

#[test]
fn follow_through_marks_come_from_the_stored_reference() {
    let course = Course::new("reference = '../../model.rs'\nfollow_through = '50%'");
    course.write("model.rs", RIGHT);
    course.serve().terminate();
    std::fs::remove_file(course.path("model.rs")).unwrap();
    let server = course.serve();
    let student = server.sign_in("s1");
    let receipt = student.hand_in(
        "pub fn double(n: i32) -> i32 { n }\npub fn negate(n: i32) -> i32 { n - double(n) }",
    );
    assert_eq!(course.scores()[0], "1");
    student.get(&receipt).is(200, &["Score: 1/4", "Follow-through marks"]).lacks(&["n * 2"]);
}
