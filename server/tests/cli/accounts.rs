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

    // This roster has another of the student's ids, as a spreadsheet would.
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

#[test]
fn a_closed_account_lets_nobody_in_and_keeps_its_grade() {
    let course = Course::new("");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    student.hand_in(RIGHT);
    staff.post("/staff/accounts/1/status", &[("closed", "yes")]).place();
    assert_eq!(student.get("/").place(), "/sign-in");
    student.try_sign_in("s1", "a guess").is(401, &[]).lacks(&["closed"]);
    student.try_sign_in("s1", PASSWORD).is(403, &["This account is closed"]);
    student.call_api("s1", PASSWORD, "sums", RIGHT).unwrap().is(403, &["closed"]);
    assert_eq!(course.scores(), ["10", "", ""]);

    staff.post("/staff/accounts/1/status", &[("closed", "no")]).place();
    server.sign_in("s1").get("/receipts/1").is(200, &[]);
    staff.get("/staff/accounts/1").is(200, &["Account closed", "Account reopened"]);
}

#[test]
fn a_former_assistant_loses_the_staffs_pages_and_enters_no_export() {
    let course = Course::new("");
    let server = course.serve();
    let (assistant, staff) = (server.sign_in("s3"), server.sign_in("staff"));
    staff.post("/staff/accounts/3/status", &[("staff", "yes")]).place();
    assistant.get(CLASS).is(200, &[]);
    assistant.hand_in(RIGHT);
    staff.post("/staff/accounts/3/status", &[("staff", "no")]).place();
    assistant.get(CLASS).is(403, &[]);
    assert_eq!(course.scores(), ["", ""]);
    for field in [("staff", "no"), ("closed", "yes")] {
        staff.post("/staff/accounts/4/status", &[field]).is(422, &["your own"]);
    }
    staff.post("/staff/accounts/2/remove", &[]).place();
    staff
        .get("/staff/history")
        .is(200, &["Staff rights taken away", "<td>s2</td>", "Account removed"]);
    staff.get("/staff/history?before=6").is(200, &["Made staff"]).lacks(&["taken away"]);
}

#[test]
fn a_dropped_student_leaves_the_exports_and_their_partner_keeps_the_score() {
    let course = Course::new("partners = true");
    let server = course.serve();
    let staff = server.sign_in("staff");
    staff.post(&format!("{CLASS}/students/1/partner"), &[("partner", "s2")]).place();
    server.sign_in("s1").hand_in(RIGHT);
    server.sign_in("s3").hand_in(FAILS_SECRET);
    let before = course.grades();
    let set_dropped = |word| {
        for id in [1, 3] {
            staff.post(&format!("/staff/accounts/{id}/status"), &[("dropped", word)]).place();
        }
    };
    set_dropped("yes");
    assert_eq!(course.grades(), before[1..2]);
    staff
        .get(CLASS)
        .is(200, &["Still to be marked: 1 student"])
        .lacks(&["students/1\"", "students/3\""]);
    let canvas =
        "Student,ID,SIS Login ID,Section,Sums (7)\nOne,1,s1,A,\nTwo,2,s2,A,\nThree,3,s3,A,\n";
    assert!(
        staff
            .upload(&format!("{CLASS}/gradebook"), "canvas.csv", canvas)
            .sheet()
            .ends_with("(7)\nTwo,2,s2,A,10\n")
    );
    let zip = staff.get(&format!("{CLASS}/submissions.zip")).bytes;
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    assert!(zip.by_name("sources/s2/sums.rs").is_ok() && zip.len() == 3);
    assert!(zip.by_name("submissions/s2/1-sums.rs").is_ok());
    staff.get(&format!("{CLASS}/students/3")).is(200, &["marked as dropped", "% 1000"]);
    set_dropped("no");
    assert_eq!(course.grades(), before);
}

#[test]
fn staff_correct_an_account_but_give_it_nobody_elses_id() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let form = staff.get("/staff/accounts/1").form("details");
    form.send(&staff, &[("name", "Ada"), ("ids", "ada@x, 0042")]).place();
    form.send(&staff, &[("account", "ada")]).place();
    server.sign_in("ada@x");
    assert!(course.grades()[0].starts_with("ada,Ada,"));
    let page = form.send(&staff, &[("name", "Eve")]).is(409, &["staff changed it to `Ada`"]);
    assert_eq!(page.form("details").value("name"), "Eve");

    let other = staff.get("/staff/accounts/2").form("details");
    for field in ["account", "ids"] {
        other.send(&staff, &[(field, "ADA@x")]).is(422, &["already an id of Ada (ada)"]);
    }
    staff.post("/staff/accounts", &[("account", "0042")]).is(422, &["already an id of Ada (ada)"]);
    assert_eq!(course.count("accounts"), 4);
}
