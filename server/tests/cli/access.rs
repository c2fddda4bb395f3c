//! Who may do what.

use std::collections::BTreeSet;

use crate::client::{Answer, Client, PASSWORD, between};
use crate::harness::*;

/// What a visitor gets.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Gets {
    Page,
    /// The request is carried out, and the visitor is redirected.
    Onward,
    SignIn,
    Forbidden,
    NotFound,
    /// The visitor is let in, but told that what they sent can't be used.
    Unusable,
    WrongPassword,
}
use Gets::*;

const STAFF_PAGE: [Gets; 4] = [SignIn, Forbidden, Forbidden, Page];

const fn staff_form(staff: Gets) -> [Gets; 4] {
    [Forbidden, Forbidden, Forbidden, staff]
}

/// What each route gives a stranger, another student, the owner and staff. A form is sent with its
/// token and nothing else.
#[rustfmt::skip]
const ROUTES: [(&str, &str, [Gets; 4]); 48] = [
    ("GET", "/style.css", [Page; 4]),
    ("GET", "/sort.js", [Page; 4]),
    ("GET", "/live.js", [Page; 4]),
    ("GET", "/sign-in", [Page, Onward, Onward, Onward]),
    ("POST", "/sign-in", [WrongPassword; 4]),
    ("GET", "/setup/{token}", [NotFound; 4]),
    ("POST", "/setup/{token}", [NotFound; 4]),
    ("GET", "/", [SignIn, Page, Page, Page]),
    ("GET", "/password", [SignIn, Page, Page, Page]),
    ("POST", "/password", [WrongPassword; 4]),
    ("GET", "/assignments/{assignment}", [SignIn, Page, Page, Page]),
    ("GET", "/assignments/{assignment}/handout", [SignIn, Page, Page, Page]),
    ("GET", "/assignments/{assignment}/handout/{picture}", [SignIn, Page, Page, Page]),
    ("POST", "/assignments/{assignment}/submissions", [Forbidden, Unusable, Unusable, Unusable]),
    ("POST", "/assignments/{assignment}/reports", [Forbidden, Unusable, Unusable, Unusable]),
    ("POST", "/assignments/{assignment}/partner", [Forbidden, Onward, Onward, Unusable]),
    ("GET", "/receipts/{receipt}", [SignIn, NotFound, Page, Page]),
    ("GET", "/receipts/{receipt}/file", [SignIn, NotFound, Page, Page]),
    ("POST", "/receipts/{receipt}/token", [Forbidden, NotFound, Onward, Unusable]),
    ("POST", "/api/v1/assignments/{assignment}/submissions", [WrongPassword; 4]),
    ("POST", "/staff/reload", staff_form(Onward)),
    ("POST", "/staff/receipts/{receipt}/aside", staff_form(Onward)),
    ("GET", "/staff/accounts", STAFF_PAGE),
    ("POST", "/staff/accounts", staff_form(Unusable)),
    ("POST", "/staff/roster", staff_form(Unusable)),
    ("POST", "/staff/roster/apply", staff_form(Unusable)),
    ("GET", "/staff/history", STAFF_PAGE),
    ("POST", "/staff/accounts/{account}", staff_form(Onward)),
    ("POST", "/staff/accounts/{account}/status", staff_form(Onward)),
    ("POST", "/staff/passwords", staff_form(Page)),
    ("GET", "/staff/accounts/{account}", STAFF_PAGE),
    ("POST", "/staff/accounts/{account}/remove", staff_form(Unusable)),
    ("GET", "/staff/assignments/{assignment}", STAFF_PAGE),
    ("POST", "/staff/assignments/{assignment}/settings", staff_form(Onward)),
    ("GET", "/staff/assignments/{assignment}/grades.csv", STAFF_PAGE),
    ("GET", "/staff/assignments/{assignment}/submissions.zip", STAFF_PAGE),
    ("POST", "/staff/assignments/{assignment}/gradebook", staff_form(Unusable)),
    ("GET", "/staff/assignments/{assignment}/regrade", STAFF_PAGE),
    ("POST", "/staff/assignments/{assignment}/regrade/apply", staff_form(Unusable)),
    ("POST", "/staff/assignments/{assignment}/regrade", staff_form(Onward)),
    ("POST", "/staff/assignments/{assignment}/regrade/discard", staff_form(Onward)),
    ("GET", "/staff/assignments/{assignment}/students/{account}", STAFF_PAGE),
    ("POST", "/staff/assignments/{assignment}/students/{account}/marks", staff_form(Onward)),
    ("POST", "/staff/assignments/{assignment}/students/{account}/exception", staff_form(Onward)),
    ("POST", "/staff/assignments/{assignment}/students/{account}/partner", staff_form(Onward)),
    ("GET", "/staff/assignments/{assignment}/next", [SignIn, Forbidden, Forbidden, Onward]),
    // These two end sessions, so they come last.
    ("POST", "/staff/accounts/{account}/password", staff_form(Page)),
    ("POST", "/sign-out", [Forbidden, SignIn, Forbidden, SignIn]),
];

fn path(route: &str) -> String {
    route
        .replace("{assignment}", "sums")
        .replace("{receipt}", "1")
        .replace("{account}", "1")
        .replace("{picture}", "0")
        .replace("{token}", "x")
}

fn gets(answer: &Answer) -> Gets {
    match answer.status {
        200 => Page,
        303 if answer.header("location").starts_with("/sign-in") => SignIn,
        303 => Onward,
        401 => WrongPassword,
        403 => Forbidden,
        404 => NotFound,
        422 => Unusable,
        other => panic!("{other}: {}", answer.text),
    }
}

fn visitors(course: &Course) -> (Server, [Client; 4]) {
    course.write("tests/sums/handout.md", "# Sums\n![A board](board.png)");
    course.write("tests/sums/board.png", "a picture");
    let server = course.serve();
    let visitors =
        [server.stranger(), server.sign_in("s2"), server.sign_in("s1"), server.sign_in("staff")];
    visitors[0].get("/sign-in");
    visitors[2].hand_in(&format!("// The owner's own words\n{RIGHT}"));
    (server, visitors)
}

#[test]
fn the_table_has_every_route() {
    let routes = include_str!("../../src/web/routes.rs").lines().filter_map(|line| {
        Some((
            if line.contains("(GET, ") { "GET" } else { "POST" },
            format!("/{}", between(line, "\"/", "\"")?),
        ))
    });
    let tried = ROUTES.iter().map(|(method, route, _)| (*method, route.to_string()));
    assert_eq!(BTreeSet::from_iter(routes), BTreeSet::from_iter(tried));
}

#[test]
fn every_route_as_a_stranger_another_student_the_owner_and_staff() {
    let course = Course::new("tokens = 1\npartners = true\nreport = true");
    let (_server, visitors) = visitors(&course);
    course.wait_for_graders();
    for (method, route, expected) in ROUTES {
        let answers = visitors.each_ref().map(|it| {
            if method == "GET" { it.get(&path(route)) } else { it.post(&path(route), &[]) }
        });
        assert_eq!(answers.each_ref().map(gets), expected, "{method} {route}");
        for (index, answer) in answers.into_iter().enumerate() {
            assert!(answer.header("content-security-policy").starts_with("default-src 'none'"));
            answer.lacks(
                [&["own words", SECRET_CASE][..], &["own words", SECRET_CASE], &[SECRET_CASE], &[]]
                    [index],
            );
        }
    }
}

#[test]
fn no_form_is_taken_without_its_own_token_or_from_another_site() {
    let course = Course::new("tokens = 1");
    let (_server, [_, other, _, mut staff]) = visitors(&course);
    let own = staff.csrf.borrow().clone();
    for (token, site) in
        [("", "same-origin"), (&*other.csrf.borrow(), "same-origin"), (&own, "same-site")]
    {
        staff.headers = vec![("Sec-Fetch-Site", site)];
        for (_, route, _) in ROUTES
            .iter()
            .filter(|(method, route, _)| *method == "POST" && !route.starts_with("/api"))
        {
            staff.csrf.replace(token.into());
            staff.post(&path(route), &[]).is(403, &["from another site"]);
        }
    }
}

#[test]
fn a_session_is_guarded_and_ends() {
    let course = Course::new("");
    let server = course.serve();
    let mut client = server.stranger();
    client.get("/sign-in");
    let planted = client.cookie.borrow().clone();
    let line = client.try_sign_in("S1", PASSWORD).header("set-cookie").to_owned();
    assert!(
        line.ends_with("; Path=/; Max-Age=86400; HttpOnly; SameSite=Lax")
            && !line.starts_with(&planted)
    );
    let cookie = client.cookie.borrow().clone();
    assert_eq!(course.count(&format!("sessions WHERE instr('{cookie}', digest)")), 0);

    client.post("/sign-out", &[]).place();
    client.cookie.replace(cookie);
    assert_eq!(client.get(SUMS).place(), "/sign-in?next=%2Fassignments%2Fsums");

    client.headers = vec![("X-Forwarded-Proto", "https")];
    assert!(client.try_sign_in("s1", PASSWORD).header("set-cookie").ends_with("; Secure"));
    course
        .database()
        .execute("UPDATE sessions SET expires_at = expires_at - 86400000", [])
        .unwrap();
    client.try_to_hand_in("sums.rs", RIGHT).is(403, &["Nothing was handed in", "not signed in"]);
}

#[test]
fn signing_in_leads_back_to_this_server_only() {
    let course = Course::new("");
    let server = course.serve();
    for (next, place) in [
        (SUMS, SUMS),
        ("//other.example", "/"),
        ("/\\other.example", "/"),
        ("https://other.example", "/"),
    ] {
        let client = server.stranger();
        client.get("/sign-in");
        assert_eq!(
            client
                .post("/sign-in", &[("account", "s1"), ("password", PASSWORD), ("next", next)])
                .place(),
            place
        );
    }
}

#[test]
fn guessing_is_stopped_at_both_doors_and_only_for_the_guesser() {
    let course = Course::new("");
    let server = course.serve();
    let (guesser, mut elsewhere) = (server.stranger(), server.stranger());
    for _ in 0..5 {
        guesser.try_sign_in("s1", "a guess").is(401, &["The account or the password is wrong"]);
        guesser.call_api("S1", "a guess", "sums", RIGHT).unwrap().is(401, &[]);
    }
    guesser.try_sign_in("s1", PASSWORD).is(429, &["try again in 15 minutes"]);
    guesser.call_api("s1", PASSWORD, "sums", RIGHT).unwrap().is(429, &[]);
    guesser.try_sign_in("nobody", "a guess").is(401, &["The account or the password is wrong"]);
    elsewhere.headers = vec![("X-Forwarded-For", "127.0.0.1, 192.0.2.7")];
    elsewhere.try_sign_in("s1", PASSWORD).place();

    let sheet = server.sign_in("staff").post("/staff/accounts/1/password", &[]).sheet();
    guesser.try_sign_in("s1", sheet.trim().rsplit(',').next().unwrap()).place();
    assert_eq!(elsewhere.get("/").place(), "/sign-in");
}

#[test]
fn a_hidden_assignment_is_not_there_for_students() {
    let course = Course::new("");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    staff.post(&format!("{CLASS}/settings"), &[("hidden", "yes")]).place();
    student.get("/").lacks(&["Sums"]);
    student.get(SUMS).is(404, &[]);
    student.call_api("s1", PASSWORD, "sums", RIGHT).unwrap().is(404, &[]);
    staff.get(SUMS).is(200, &[]);
}

#[test]
fn a_submission_cant_read_the_database() {
    let course = Course::new("");
    let database = course.data.join("server.sqlite");
    let reading =
        |how: &str| format!("pub fn double(_: i32) -> i32 {{ panic!(\"{{:?}}\", {how}) }}");
    let sources = [
        reading(&format!(
            "std::fs::read({database:?}).map(|it| String::from_utf8_lossy(&it[..13]).into_owned())"
        )),
        reading(&format!("String::from_utf8_lossy(&include_bytes!({database:?})[..13])")),
    ];
    let has_read = |server: Server| {
        let student = server.sign_in("s1");
        let pages = sources.each_ref().map(|source| student.hand_in(source));
        course.wait_for_graders();
        pages.map(|page| student.get(&page).is(200, &["Score: 0/4"]).text.contains("SQLite format"))
    };
    assert_eq!(has_read(course.try_serve(&["--sandbox", "off"]).unwrap()), [true; 2]);
    match course.try_serve(&[]) {
        Some(confined) => assert_eq!(has_read(confined), [false; 2]),
        None => {
            assert!(
                course.log().contains("the sandbox is required")
                    && std::env::var_os("GRADER_TEST_SANDBOX").is_none()
            );
        }
    }
}
