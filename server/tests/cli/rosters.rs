//! A roster is previewed, and never confuses two people.

use crate::client::{Answer, Client};
use crate::harness::*;

fn preview(staff: &Client, roster: &str) -> Answer {
    staff.get("/staff/accounts").form("roster").upload(staff, roster)
}

#[track_caller]
fn import(staff: &Client, roster: &str) -> Answer {
    preview(staff, roster).is(200, &[]).form("import").send(staff, &[]).is(200, &[])
}

/// Each line of passwords.csv: the account, name and address, and then the password.
fn slips(page: &Answer) -> Vec<(String, String)> {
    let split =
        |line: &str| line.rsplit_once(',').map(|(who, password)| (who.into(), password.into()));
    page.sheet().lines().skip(1).filter_map(split).collect()
}

fn holders(page: &Answer) -> Vec<String> {
    slips(page).into_iter().map(|(who, _)| who).collect()
}

fn sign_in(server: &Server, (who, password): &(String, String)) -> Client {
    let client = server.stranger();
    client.try_sign_in(who.split(',').next().unwrap(), password).place();
    client
}

#[test]
fn a_preview_changes_nothing_and_only_what_it_showed_is_imported() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let page = preview(&staff, "id,name,email\ns1,One,one@x\ns4,<Four>,four@x\n,No Id,\n")
        .is(
            200,
            &[
                "<b>1 account</b>, change <b>1</b>",
                "four@x",
                "class.csv:4: the row `No Id` has no id",
                ">s2</a>",
            ],
        )
        .lacks(&["<Four>"]);
    assert_eq!([course.count("accounts"), course.count("accounts WHERE full_name != ''")], [4, 0]);

    staff.post("/staff/accounts", &[("account", "s4")]).is(200, &[]);
    let page = page
        .form("import")
        .send(&staff, &[])
        .is(409, &["changed since your preview", "<b>0 accounts</b>, change <b>2</b>"]);
    page.form("import")
        .send(&staff, &[("drop", "yes")])
        .is(200, &["Marked as dropped: s2, s3.", "`No Id` has no id"]);
    assert_eq!(course.grades().len(), 2);
    preview(&staff, "id\ns2\n").is(200, &["s2 is on this roster, but stays dropped"]);
    preview(&staff, "id\na:b\n").is(422, &["`a:b` can't be an account"]);
}

#[test]
fn a_number_that_is_given_out_again_takes_nobodys_work() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let first = import(&staff, "id,name,email\n1,Ada Lee,ada@x\n2,Bob Lee,bob@x\n3,Cy Roe,cy@x\n");
    sign_in(&server, &slips(&first)[1]).hand_in(RIGHT);
    let before = course.grades();
    for (roster, why) in [
        (
            "id,name,email\n1,Ada Lee,ada@x\n2,Cy Roe,cy@x\n3,Ed Poe,ed@x\n",
            "`cy@x` is an id of Cy Roe (3)",
        ),
        ("id,name\n1,Ada Lee\n2,Cy Roe\n3,Ed Poe\n", "class.csv:3: `2` is an id of Bob Lee (2)"),
        ("id,name\n1,Bob Lee\n2,Ada Lee\n", "has the name of Bob Lee (2)"),
        ("id,name,email\n2,Ed Poe,ed@x\n", "is for Ed Poe, who has another address"),
        ("id,name,email\n2,Ed Lee,ed@x\n", "`2` is already an id of Bob Lee (2)"),
        ("id,name\n02,Ed Poe\n", "`2` is already an id of Bob Lee (2)"),
        ("name,email\nEd Poe,bob@x\n", "`bob@x` is already an id of Bob Lee (2)"),
    ] {
        preview(&staff, roster).is(422, &[why]);
        staff.upload("/staff/roster", "class.csv", roster).is(422, &[why]);
    }
    // These may be corrections, so staff must confirm them. A script can't do that.
    for roster in ["id,name\n2,Robert Lee\n", "id,email\n2,robert@x\n"] {
        let page =
            staff.upload("/staff/roster", "class.csv", roster).is(409, &["the same person?"]);
        page.form("import").send(&staff, &[]).is(409, &["Nothing was imported"]);
    }
    assert_eq!(course.grades(), before);

    let form = preview(&staff, "id,name\n2,Robert Lee\n").form("import");
    form.send(&staff, &[("same_people", "yes")]).is(200, &["Bob Lee (2) to Robert Lee"]);
    import(&staff, "id,name,email\n2,Roberta Doe,bob@x\n");
    assert!(course.grades()[1].starts_with("2,Roberta Doe,graded,10,"));
}

#[test]
fn a_platforms_number_is_not_an_accounts_id() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let accounts = slips(&import(&staff, "id,name,email\n00105,Chen,chen@x\n00106,Dana,dana@x\n"));
    sign_in(&server, &accounts[0]).hand_in(RIGHT);
    sign_in(&server, &accounts[1]).hand_in(FAILS_SECRET);
    course.wait_for_graders();
    let sheet = |rows: &str| {
        format!("Student,ID,SIS Login ID,Section,Sums (7)\nPoints Possible,,,,10\n{rows}")
    };
    let fill = |rows: &str| staff.upload(&format!("{CLASS}/gradebook"), "canvas.csv", sheet(rows));
    let rows = "Dana,105,dana@x,A,\nChen,106,chen@x,A,\n";
    let filled = sheet("Dana,105,dana@x,A,4\nChen,106,chen@x,A,10\n");
    assert!(fill(rows).sheet().ends_with(&filled));
    fill("Dana,105,,A,\nChen,106,,A,\n").is(200, &["not in your sheet: 00105, 00106"]);
    fill("Dana,1,105,A,\nChen,2,106,A,\n")
        .is(422, &["canvas.csv:3", "has the name of Dana (00106)"]);

    // Importing the same sheet as a roster changes nobody.
    import(&staff, &sheet(rows))
        .is(200, &["0 accounts added, and 2 there"])
        .lacks(&["Warning", "Renamed"]);
    assert!(fill(rows).sheet().ends_with(&filled));
    assert_eq!(holders(&import(&staff, &sheet("Ed,105,ed@x,A,\n"))), ["ed@x,Ed,ed@x"]);
}

#[test]
fn namesakes_get_an_account_each_and_names_are_kept() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    for (roster, expected) in [
        (
            "Student,Email\nWei Zhang,w1@x\nWei Zhang,w2@x\n",
            ["w1@x,Wei Zhang,w1@x", "w2@x,Wei Zhang,w2@x"],
        ),
        ("Student,Student Email\n王伟,w3@x\n王伟,w4@x\n", ["w3@x,王伟,w3@x", "w4@x,王伟,w4@x"]),
        ("Student,ID\n\"Lee, Al\",71\n\"Lee, Al\",72\n", ["71,\"Lee, Al\",", "72,\"Lee, Al\","]),
        ("Last,First,NetID\nDoe,Jo,jd1\nDoe,Jo,jd2\n", ["jd1,Jo Doe,", "jd2,Jo Doe,"]),
        ("Student,Email\nann,a@x\nbob,b@x\n", ["ann,,a@x", "bob,,b@x"]),
    ] {
        assert_eq!(holders(&import(&staff, roster)), expected);
        import(&staff, roster).is(200, &["0 accounts added, and 2 there"]);
    }
    preview(&staff, "Student,Section\nLi Na,A\nLi Na,B\n")
        .is(200, &["class.csv:3: Li Na is listed again"]);
    preview(&staff, "Student,Email\nWei Zhang,w9@x\n")
        .is(200, &["w9@x has the name of Wei Zhang (w1@x)"]);
}

#[test]
fn a_corrected_address_replaces_the_old_one() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    import(&staff, "id,name,email\ns1,Ada,ada@exmaple.edu\n");
    import(&staff, "id,name,email\ns1,Ada,lovelace@example.edu\n");
    import(&staff, "id,name,email\ns1,Ada,\n");
    let (who, password) = slips(&staff.post("/staff/passwords", &[])).remove(0);
    assert_eq!(who, "s1,Ada,lovelace@example.edu");
    server.stranger().try_sign_in("ada@exmaple.edu", &password).is(401, &[]);
    server.stranger().try_sign_in("lovelace@example.edu", &password).place();
    staff
        .get("/staff/accounts/1")
        .is(200, &["Other ids: ada@exmaple.edu → <b>lovelace@example.edu"]);
}

#[test]
fn a_form_that_is_sent_twice_issues_its_passwords_once() {
    let course = Course::new("");
    let server = course.serve();
    let staff = server.sign_in("staff");
    let list = staff.get("/staff/accounts");
    let reset = staff.get("/staff/accounts/1").form("reset");
    let mut issued = Vec::new();
    for (form, typed, count) in [
        (preview(&staff, "id\nn1\nn2\nn3\n").form("import"), &[][..], 3),
        (list.form("add"), &[("account", "n4")], 1),
        (list.form("add"), &[("account", "n5")], 1),
        (list.form("unused"), &[], 3),
        (reset.clone(), &[], 1),
    ] {
        let [first, second] = form.send_twice(&staff, typed).map(|page| slips(&page));
        assert_eq!((first.len(), &first), (count, &second));
        let students = Vec::from_iter(first.iter().map(|slip| sign_in(&server, slip)));
        assert_eq!(
            slips(&form.send(&staff, typed).is(200, &["nothing was done a second time"])),
            first
        );
        students.iter().for_each(|student| drop(student.get("/").is(200, &[])));
        issued.extend(first.into_iter().map(|(_, password)| password));
    }
    assert_eq!(std::collections::BTreeSet::from_iter(&issued).len(), 9);
    assert_eq!(
        [course.count("accounts"), course.count("changes WHERE what = 'Password reset'")],
        [9, 4]
    );

    drop(server);
    for file in ["server.sqlite", "server.sqlite-wal"] {
        let content = std::fs::read(course.data.join(file)).unwrap_or_default();
        let content = String::from_utf8_lossy(&content);
        assert!(
            !issued.iter().any(|it| content.contains(it)) && !content.contains(reset.value("once"))
        );
    }
    let server = course.serve();
    let staff = staff.twin(&server.address);
    assert_eq!(slips(&reset.send(&staff, &[]))[0].1, issued[8]);
    assert_ne!(
        slips(&staff.get("/staff/accounts/1").form("reset").send(&staff, &[]))[0].1,
        issued[8]
    );
    reset.send(&staff, &[]).is(200, &["changed since: 1 password"]).lacks(&[&issued[8]]);
}
