//! The first account, rosters and passwords.

use crate::client::{PASSWORD, between};
use crate::harness::*;

#[test]
fn the_first_member_of_staff_comes_by_a_link_that_works_once() {
    let course = Course::without_accounts("");
    let server = course.serve();
    let (link, client) =
        (between(&server.greeting, &server.address, "\n").unwrap(), server.stranger());
    client.get("/setup/another").is(404, &[]);
    client.get(link).is(200, &["Make your staff account"]);
    let form = |account, new, again| {
        client.post(link, &[("account", account), ("new", new), ("again", again)])
    };
    form("staff", "short", "short").is(422, &["8 to 256 characters"]);
    form("staff", PASSWORD, "another password").is(422, &["differ"]);
    form("staff", PASSWORD, PASSWORD).place();
    client.get("/").is(200, &["Import your roster"]);
    form("second", PASSWORD, PASSWORD).is(404, &["used up"]);
    assert_eq!(course.count("accounts WHERE password_hash LIKE '$argon2id$v=19$m=19456,t=2,%'"), 1);
    assert_eq!(std::fs::read_to_string(course.data.join(".gitignore")).unwrap(), "*\n");
    drop(server);
    assert!(!course.serve().greeting.contains("/setup/"));
}

#[test]
fn a_roster_makes_accounts_and_a_second_one_changes_no_password() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let roster = "\u{feff}Student ID;Name;Email\r\n0042;Student <Four>;four@example.edu\r\nS1;Student One;\r\n";
    let page = staff.upload("/staff/roster", "class.csv", roster);
    let page =
        page.is(200, &["1 account added, and 1 there already", "kept: s2, s3."]).lacks(&["<Four>"]);
    let sheet = page.sheet();
    let password = between(&sheet, "0042,Student <Four>,four@example.edu,", "\n").unwrap();

    // By another of their ids, as a spreadsheet would have it.
    staff
        .upload("/staff/roster", "class.csv", "email,name\nFour@example.edu,Student Four\n")
        .is(200, &["0 accounts added"]);
    for name in ["0042", "four@example.edu"] {
        server.stranger().try_sign_in(name, password).place();
    }
    server.sign_in("s1");
    assert!(course.grades()[0].starts_with("0042,Student Four,no_submission,,10"));
    assert!(course.grades()[1].starts_with("s1,Student One,"));
}

#[test]
fn a_roster_with_a_mistake_adds_nobody() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    for (roster, why) in [
        ("student\ns4\na:b\n", "`a:b` can't be an account"),
        ("student,name\ns4,Four\ns5,Five,Extra\n", "class.csv:3"),
        ("colour\nred\n", "class.csv has no header row"),
    ] {
        staff.upload("/staff/roster", "class.csv", roster).is(422, &[why]);
    }
    assert_eq!(course.count("accounts"), 4);
}

#[test]
fn lost_passwords_are_reset_only_for_those_who_never_used_theirs() {
    let course = Course::new("");
    let server = course.serve();
    server.sign_in("s1");
    server.stranger().call_api("s2", PASSWORD, "sums", RIGHT).unwrap().is(201, &[]);
    let staff = server.sign_in("staff");
    let sheet = staff.post("/staff/passwords", &[]).sheet();
    assert!(sheet.lines().count() == 2 && sheet.contains("\ns3,"), "{sheet}");
    server.stranger().try_sign_in("s3", PASSWORD).is(401, &[]);

    staff.post("/staff/accounts/2/remove", &[]).is(422, &["never removed"]);
    staff.post("/staff/accounts/4/remove", &[]).is(422, &["your own"]);
    staff.post("/staff/accounts/3/remove", &[]).place();
    assert_eq!(course.scores(), ["", "10"]);
}

#[test]
fn a_new_password_needs_the_old_one_and_ends_other_sessions() {
    let course = Course::new("");
    let server = course.serve();
    let (here, there) = (server.sign_in("s1"), server.sign_in("s1"));
    let change = |old| {
        here.post(
            "/password",
            &[
                ("account", "s1"),
                ("password", old),
                ("new", "neu und länger"),
                ("again", "neu und länger"),
            ],
        )
    };
    change("a guess").is(401, &[]);
    here.get(&change(PASSWORD).place()).is(200, &["Your password is changed"]);
    assert_eq!(there.get("/").place(), "/sign-in");
    there.call_api("s1", "neu und länger", "sums", RIGHT).unwrap().is(201, &[]);
}

#[test]
fn the_command_line_adds_and_resets_while_the_server_runs() {
    let course = Course::new("");
    let server = course.serve();
    let add =
        |arguments: &[&str], input| run(course.command().arg("add-user").args(arguments), input);
    add(&["S1"], PASSWORD).is(2, &["there is an account `S1` already"]);
    add(&["s4"], "\n").is(2, &["8 to 256"]);
    add(&["s4", "--reset"], PASSWORD).is(2, &["no account `s4`"]);
    add(&["staff", "--reset"], "a new password\r\n").is(0, &[]);
    server.stranger().try_sign_in("staff", "a new password").place();
}

#[test]
fn a_roster_gives_no_account_to_somebody_else() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let import =
        |rows: &str| staff.upload("/staff/roster", "class.csv", format!("id,name,email\n{rows}"));
    import("101,Student One,none\n").is(200, &["1 account added"]);
    import("101,Student 1,\n103,Student Three,none\nstaff,Student Four,\n").is(
        200,
        &[
            "1 account added",
            "Renamed: Student One (101) to Student 1.",
            "staff have that account: staff.",
        ],
    );
    import("104,Student Four,four@example.edu\n").is(200, &[]);
    import("105,Student Five,four@example.edu\n")
        .is(422, &["class.csv:2: `four@example.edu` is already an id of Student Four (104)"]);
    import("007,Student Six,\n7,Student Seven,\n").is(422, &["class.csv:3"]);
    assert_eq!(course.count("accounts WHERE is_staff AND full_name = '' OR name = '103'"), 2);
}
