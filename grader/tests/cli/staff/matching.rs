//! Tests that every mark reaches the right student, or else that the run stops and says why.

use super::downloads::canvas;
use super::*;
use crate::harness::assert_has;

const TEAMS: &str = "Identifier,Full name,Email address,Group,Grade,Last modified (grade)\n";

/// Writes a download in which each folder has one file.
pub fn folders(course: &Course, folders: &[(&str, &str)]) {
    let files: Vec<_> =
        folders.iter().map(|(name, text)| (format!("{name}/work.rs"), text)).collect();
    course.write("in.zip", zip(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, text)))));
}

/// Writes a Moodle download. Each hand-in is the start of a folder's name and the file's source.
pub fn moodle(course: &Course, hand_ins: &[(&str, &str)]) {
    let names: Vec<_> =
        hand_ins.iter().map(|(name, _)| format!("{name}_assignsubmission_file")).collect();
    folders(course, &Vec::from_iter(names.iter().zip(hand_ins).map(|(name, it)| (&**name, it.1))));
}

pub fn with_book(course: &Course, book: &str, arguments: &[&str]) -> Outcome {
    course.write("book.csv", book);
    class(course, "in.zip", &[&["--gradebook", "book.csv"], arguments].concat())
}

/// Grades the class with the gradebook `book`, and returns the lines of `upload.csv` below its
/// header.
#[track_caller]
fn upload(course: &Course, book: &str, arguments: &[&str]) -> Vec<String> {
    let outcome = with_book(course, book, arguments);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    read(course, "out/upload.csv").lines().skip(1).map(String::from).collect()
}

#[track_caller]
fn assert_class(course: &Course, expected: &[(&str, &str)]) {
    assert_results(&rows(course, "out/grades.csv"), expected);
}

#[test]
fn a_moodle_group_is_known_by_its_name_as_moodle_cleans_it() {
    let course = course("");
    let members = "Participant 7,Ann,a@x,Group 1.1,,-\nParticipant 8,Bob,b@x,Group 11,,-\nParticipant 9,Cy,c@x,Group 1.1,,-\n";
    let book = format!("{TEAMS}{members}");
    moodle(&course, &[("Group 1.1_8", FULL)]);
    course.write("roster.csv", "name,email\nAnn,a@x\nBob,b@x\nCy,c@x\n");
    let absent = [
        (&[][..], "Participant 8"),
        (&["--roster", "book.csv"], "Participant 8"),
        (&["--roster", "roster.csv"], "b@x"),
    ];
    for (arguments, bob) in absent {
        assert_eq!(upload(&course, &book, arguments), ["Participant 7,10,-", "Participant 9,10,-"]);
        assert_class(&course, &[("8", "10"), (bob, "no_submission")]);
    }

    moodle(
        &course,
        &[
            ("Ramp;D a b_1", FULL),
            ("Anns team_2", HALF),
            ("anns team_3", NONE),
            ("Default group", FULL),
        ],
    );
    let members = "Participant 1,Al,,Ann's team,,-\nParticipant 2,Bo,,R&D: a_b,,-\nParticipant 3,Cy,,Default group,,-\nParticipant 4,Di,,anns team,,-\n";
    let expected =
        ["Participant 1,5,-", "Participant 2,10,-", "Participant 3,10,-", "Participant 4,0,-"];
    assert_eq!(upload(&course, &format!("{TEAMS}{members}"), &[]), expected);
    let finnish = format!(
        "Tunniste,Koko nimi,Posti,Ryhmä,Arvosana,Maksimi,Muokattu (arvosana)\n{}",
        members.replace("Participant", "Osallistuja").replace(",,-", ",,10,-")
    );
    assert_eq!(
        upload(&course, &finnish, &["--column", "Arvosana"]),
        expected.map(|it| it.replace("Participant", "Osallistuja"))
    );
}

#[test]
fn groups_whose_folders_have_one_name_are_refused() {
    let course = course("");
    let book = format!("{TEAMS}Participant 1,Ann,,A/B,,-\nParticipant 2,Bob,,AB,,-\n");
    moodle(&course, &[("AB_5", FULL)]);
    with_book(&course, &book, &[]).assert_refused(2, &["book.csv:3", "`A/B` and `AB`"]);
    moodle(&course, &[("AB_5", FULL), ("AB_6", HALF)]);
    with_book(&course, &book, &[]).assert_refused(2, &["AB (5) and AB (6)"]);
    assert!(!course.path("out").exists());
}

#[test]
fn a_groups_number_is_no_participants_even_without_names() {
    let course = course("");
    moodle(&course, &[("Renamed_11", FULL)]);
    let book = "Identifier,Status,Group,Grade\nParticipant 11,,Team B,\n";
    assert!(upload(&course, book, &[]).is_empty());
}

#[test]
fn moodle_is_matched_whatever_the_accents_and_the_order_of_columns() {
    let course = course("");
    moodle(
        &course,
        &[("Jose\u{301} Garci\u{301}a_602", FULL), ("Sean OBrien_603", HALF), ("王伟_604", NONE)],
    );
    let book = "Last modified (grade),Maximum grade,Email address,Grade,Feedback comments,Full name,Identifier
-,20.00,j@x,,\"Two\nlines\",José García,Participant 602
-,20.00,s@x,,,Seán O'Brien,Participant 603
-,20.00,w@x,,,王 伟,Participant 604
-,20.00,d@x,,,Dee Poe,Participant 605\n";
    let expected = ["-,20,Participant 602", "-,10,Participant 603", "-,0,Participant 604"];
    assert_eq!(upload(&course, book, &[]), expected);
    assert_class(&course, &[("602", "10"), ("603", "5"), ("604", "0"), ("605", "no_submission")]);
    assert_has(
        &with_book(&course, book, &[]).stdout,
        &["second upload", "export the worksheet again"],
    );
}

#[test]
fn a_german_moodle_with_blind_marking_is_filled_in() {
    let course = course("");
    let book = "ID,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar
Teilnehmer/in51,Zur Bewertung abgegeben,,\"15,00\",Ja,\"Montag, 1. März 2027, 10:15\",-,- gut
Teilnehmer/in52,Keine Abgabe,,\"15,00\",Ja,-,-,\n";
    moodle(&course, &[("Teilnehmerin_51", HALF)]);
    for roster in [&[][..], &["--roster", "book.csv"]] {
        upload(&course, book, &[&["--column", "Bewertung"], roster].concat());
        let expected = "ID,Bewertung,Zuletzt geändert (Bewertung)\nTeilnehmer/in51,\"7,5\",-\n";
        assert_eq!(read(&course, "out/upload.csv"), expected);
        assert_class(&course, &[("51", "5"), ("52", "no_submission")]);
    }
}

#[test]
fn what_moodle_would_skip_is_refused_or_told() {
    let course = course("");
    moodle(&course, &[("Ann_1", FULL)]);
    with_book(
        &course,
        "Identifier,Full name,Grade,Scale\nParticipant 1,Ann,,\"Fail\nPass\"\n",
        &[],
    )
    .assert_refused(2, &["Scale", "Point"]);
    with_book(
        &course,
        "Tunniste,Nimi,Arvosana,Asteikko\nOsallistuja 1,Ann,,\"1\n2\"\n",
        &["--column", "Arvosana"],
    )
    .assert_refused(2, &["Scale"]);
    with_book(&course, "Identifier,Full name,Grade\nParticipant 1,Ann,\nTotal,,7\n", &[])
        .assert_refused(2, &["book.csv:3: this row has no participant"]);
    let outcome = with_book(&course, "Identifier,Full name,Grade\nParticipant 1,Bob,\n", &[]);
    assert_has(&outcome.stderr, &["book.csv:2: Bob (1) was not matched", "another name"]);
    let book = "Identifier,Full name,Grade,Grade can be changed\nParticipant 1,Ann,,No\n";
    assert_has(
        &with_book(&course, book, &[]).stderr,
        &["locked grades: Ann (1)", "Last modified (grade)"],
    );
}

#[test]
fn canvas_may_export_a_name_in_two_columns() {
    let course = course("");
    course.write("in.zip", canvas());
    let book = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Homework (8)
    Points Possible,,,,,,20.00
Doe,Jane,101,1.23457E+11,jd,A,
Poe,Al,105,101,ap,A,
Student,Test,106,,f00d,A,\n";
    upload(&course, book, &[]);
    let expected = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Homework (8)\nPoints Possible,,,,,,20.00\nDoe,Jane,101,1.23457E+11,jd,A,20\n";
    assert_eq!(read(&course, "out/upload.csv"), expected);
    let rows = rows(&course, "out/grades.csv");
    assert_eq!([&rows["105"]["name"], &rows["105"]["status"]], ["Al Poe", "no_submission"]);
    assert!(!rows.contains_key("106"));
}

#[test]
fn merging_with_a_gradebook_adds_those_who_handed_nothing_in() {
    let course = course("");
    folders(&course, &[("ann", FULL)]);
    course.write(
        "book.csv",
        "Student,ID,SIS Login ID,Section,Homework\nAnn,1,ann,A,\nBob,2,bob,A,\n",
    );
    assert_eq!(run(class_command(&course, "in.zip", "a").args(["--shard", "1/1"])).status, 0);
    let merge = ["merge", "a", "-o", "out", "--gradebook", "book.csv"];
    assert_eq!(run(course.grader().args(merge)).status, 0);
    assert_class(&course, &[("ann", "10"), ("bob", "no_submission")]);
    assert!(course.path("out/reports/bob.html").exists());
}

#[test]
fn a_platforms_number_is_not_a_student_number() {
    let course = course("");
    let header = "Student,ID,SIS Login ID,Section,Homework\n";
    folders(&course, &[("00105", FULL), ("00106", HALF)]);
    course.write("roster.csv", "id,name,email\n00105,Chen,chen@x\n00106,Dana,dana@x\n");
    let book = format!("{header}Dana,105,dana@x,A,\nChen,106,chen@x,A,\n");
    let roster = ["--roster", "roster.csv"];
    assert_eq!(upload(&course, &book, &roster), ["Dana,105,dana@x,A,5", "Chen,106,chen@x,A,10"]);

    // Folders named after Canvas's numbers match by number, unless a roster's addresses disagree.
    folders(&course, &[("105", FULL), ("106", HALF)]);
    assert_eq!(upload(&course, &book, &[]), ["Dana,105,dana@x,A,10", "Chen,106,chen@x,A,5"]);
    course.write("roster.csv", "id,email\n105,chen@x\n106,dana@x\n");
    with_book(&course, &book, &roster)
        .assert_refused(2, &["book.csv:2", "`dana@x` is an id of 106"]);
    course.write("roster.csv", "id,email\n105,ed@x\n106,flo@x\n");
    with_book(&course, &book, &roster).assert_refused(2, &["book.csv:2", "but another address"]);
}

#[test]
fn a_roster_that_contradicts_itself_is_refused() {
    let course = course("");
    folders(&course, &[("ann", FULL), ("bob", HALF)]);
    for (roster, words) in [
        ("username,netid\nann,bob\n", "`ann` is an id of ann, but `bob` is an id of bob"),
        (
            "username,name\nann,Ann Lee\nann,Ann Roe\n",
            "roster.csv:3: both Ann Lee (ann) and Ann Roe",
        ),
        ("username,email\ncy,c@x\ncy,d@x\n", "roster.csv:3: `cy` is already an id"),
    ] {
        course.write("roster.csv", roster);
        class(&course, "in.zip", &["--roster", "roster.csv"]).assert_refused(2, &[words]);
    }
}

#[test]
fn a_roster_may_list_the_downloads_numbers_under_any_title() {
    let course = course("");
    course.write("in.zip", canvas());
    course.write(
        "roster.csv",
        "id,sid,name\n7,101,Jane Doe\n101,102,Zoë Müller\n8,103,Tom\n9,104,Ric Roe\n10,105,Al\n",
    );
    let rows = grades(&course, "in.zip", &["--roster", "roster.csv"]);
    assert_eq!(
        Vec::from_iter(rows.values().map(|row| &row["name"])),
        ["Jane Doe", "Zoë Müller", "Tom", "Ric Roe", "Al"]
    );
}

#[test]
fn a_roster_may_have_two_numberings_or_ids_that_look_like_moodles() {
    let course = course("");
    for (ids, roster) in [
        (["1", "2"], "id,sid,name\n1,2,Ann\n2,3,Bob\n3,1,Cy\n"),
        (
            ["participant1", "participant2"],
            "id,name\nparticipant1,Ann\nparticipant2,Bob\nparticipant3,Cy\n",
        ),
    ] {
        folders(&course, &ids.map(|id| (id, FULL)));
        course.write("roster.csv", roster);
        let rows = grades(&course, "in.zip", &["--roster", "roster.csv"]);
        assert_eq!(Vec::from_iter(rows.values().map(|row| &row["name"])), ["Ann", "Bob", "Cy"]);
    }
}

#[test]
fn github_classrooms_repositories_are_matched_with_its_roster() {
    let course = course("");
    let roster = "identifier,github_username,github_id,name\na@x,Octo-Ann,2,Ann\nb@x,ann,1,\nc@x,bob,3,Bob\nd@x,,,\n";
    course.write("roster.csv", roster);
    let book =
        "Student,ID,SIS Login ID,Section,Homework\nLee,1,a@x,A,\nRoe,2,b@x,A,\nDoe,3,c@x,A,\n";
    for prefix in ["", "cs1-lab-"] {
        let [ann, bob] = ["octo-ann", "bob"].map(|user| format!("{prefix}{user}"));
        folders(&course, &[(&ann, FULL), (&bob, HALF)]);
        let expected = ["Lee,1,a@x,A,10", "Doe,3,c@x,A,5"];
        assert_eq!(upload(&course, book, &["--roster", "roster.csv"]), expected);
        assert_class(
            &course,
            &[(&ann, "10"), (&bob, "5"), ("ann", "no_submission"), ("d@x", "no_submission")],
        );
    }
    folders(&course, &[("cs1-lab-octo-ann", FULL)]);
    class(&course, "in.zip", &["--roster", "roster.csv"])
        .assert_refused(2, &["after `cs1-lab-` or after `cs1-lab-octo-`"]);

    folders(&course, &[("rita-ann", FULL), ("zed", HALF)]);
    let rows = grades(&course, "in.zip", &["--roster", "roster.csv"]);
    assert_eq!(rows.values().filter(|row| row["status"] == "no_submission").count(), 4);

    folders(&course, &[("stranger", FULL)]);
    let outcome = class(&course, "in.zip", &["--roster", "roster.csv"]);
    assert_has(&outcome.stderr, &["warning: roster.csv matches nobody", "`stranger`"]);
    assert_has(&read(&course, "out/index.html"), &["matches nobody"]);
}

#[test]
fn a_rosters_names_and_ids_keep_their_letters() {
    let course = course("");
    folders(&course, &[("rene\u{301}", FULL)]);
    let rosters = [
        (encoding_rs::WINDOWS_1250, ["Łukasz Wiśniewski", "Małgorzata Dąbrowska"]),
        (encoding_rs::WINDOWS_1252, ["René Müller", "Zoë Ibáñez"]),
    ];
    for (encoding, [one, other]) in rosters {
        let roster = format!("student,name\nrené,{one}\nb,{other}\n");
        course.write("roster.csv", encoding.encode(&roster).0);
        let rows = grades(&course, "in.zip", &["--roster", "roster.csv"]);
        assert_eq!(Vec::from_iter(rows.values().map(|row| &row["name"])), [other, one]);
    }
}

#[test]
fn a_workbook_is_to_be_saved_as_csv() {
    let course = course("");
    folders(&course, &[("ann", FULL)]);
    for name in ["book.xlsx", "book.csv"] {
        course.write(name, zip(&[("xl/workbook.xml", "")]));
        for flag in ["--gradebook", "--roster", "--groups", "--overrides"] {
            class(&course, "in.zip", &[flag, name]).assert_refused(2, &[name, "save it as CSV"]);
        }
    }
    class(&course, "book.xlsx", &[]).assert_refused(2, &["save it as CSV"]);
}

#[test]
fn gradescopes_records_are_all_read_and_a_folder_without_one_is_flagged() {
    let course = course("");
    let metadata = "---
submission_1:
  :submitters:
  - :name: Ann
    :email: a@x
  :created_at: &1 2027-03-01 10:00:00.000000000 Z
...
submission_2:
  :submitters:
  - :name: Bob
    :email: b@x
  :created_at: *1
...
---
submission_3:
  :submitters:
  - :email: c@x
";
    let names = [1, 2, 3, 4].map(|number| format!("submission_{number}/work.rs"));
    let mut files = Vec::from_iter(names.iter().map(|name| (&**name, FULL)));
    files.push(("submission_metadata.yml", metadata));
    course.write("in.zip", zip(&files));
    assert_has(
        &class(&course, "in.zip", &[]).stderr,
        &["(submission_4), the download doesn't say whose"],
    );
    assert_class(&course, &["a@x", "b@x", "c@x", "submission_4"].map(|id| (id, "10")));
    let bob = &rows(&course, "out/grades.csv")["b@x"];
    assert_eq!([&bob["name"], &bob["submitted_at"]], ["Bob", "2027-03-01T10:00:00+00:00"]);
    assert_has(&attention(&course), &["submission_4"]);
}

pub fn attention(course: &Course) -> String {
    let page = read(course, "out/index.html");
    page.split("<h2>").find(|part| part.starts_with("Needs attention")).unwrap().to_owned()
}

#[test]
fn a_compile_error_needs_attention_whatever_the_score() {
    let course = course("");
    let [public, secret] = ["{ 1 }", "{ 2 }"].map(|body| FULL.replace(body, "{ true }"));
    folders(&course, &[("public", &public), ("secret", &secret), ("wrong", HALF)]);
    grades(&course, "in.zip", &[]);
    assert_has(&attention(&course), &[">public<", ">secret<", "scored 5; a function"]);
    assert!(!attention(&course).contains("wrong"));
}

#[test]
fn a_failing_file_whose_encoding_was_guessed_says_so() {
    let course =
        crate::harness::Course::new(&[("fn sign() -> &'static str", "sign()", "\"€\"")], "");
    let file = |body: &str| {
        encoding_rs::WINDOWS_1252
            .encode(&format!("// René Müller\npub fn sign() -> &'static str {{ {body} }}"))
            .0
            .into_owned()
    };
    for (body, is_doubtful) in [("\"é\"", true), ("\"e\"", false)] {
        course.write("in/ann/work.rs", file(body));
        let notes = &grades(&course, "in", &[])["ann"]["notes"];
        assert_eq!(notes.contains("was read as windows-1252"), is_doubtful, "{notes}");
        for path in ["in/ann", "in/ann/work.rs"] {
            assert_eq!(
                course.run(&[path, "-a", "work"]).stdout.contains("windows-1252"),
                is_doubtful
            );
        }
    }
}

#[test]
fn a_roster_whose_numbers_have_shifted_stops_the_run() {
    let course = course("");
    let person = |number, name: &str| {
        format!(
            "submission_{number}:\n  :submitters:\n  - :name: {name}\n    :sid: '{number}'\n    :email: {name}@x\n"
        )
    };
    let metadata = [person(1, "Ada"), person(2, "Bob"), person(3, "Cy")].concat();
    let names = [1, 2, 3].map(|number| format!("submission_{number}/work.rs"));
    let mut files = Vec::from_iter(names.iter().map(|name| (&**name, FULL)));
    files.push(("submission_metadata.yml", &metadata));
    course.write("in.zip", zip(&files));
    for (roster, words) in [
        ("id,name,email\n1,Ada,ada@x\n2,Cy,cy@x\n3,Ed,ed@x\n", "`cy@x` is an id of Cy"),
        ("id,name\n1,Ada\n2,Cy\n3,Ed\n", "this row has the name of Cy"),
        ("id,name,email\n1,Ada,ada@x\n2,Ed,ed@x\n", "is for Ed, who has another address"),
    ] {
        course.write("roster.csv", roster);
        class(&course, "in.zip", &["--roster", "roster.csv"])
            .assert_refused(2, &["roster.csv:3", words]);
    }
    course.write("roster.csv", "id,name\n1,Ada\n2,Robert\n3,Cy\n");
    let outcome = class(&course, "in.zip", &["--roster", "roster.csv"]);
    assert_has(&outcome.stderr, &["roster.csv:3: the work of Bob", "goes to Robert"]);
}

#[test]
fn namesakes_stay_apart_and_a_row_without_an_id_is_named() {
    let course = course("");
    folders(&course, &[("w2@x", FULL), ("Ann Lee", HALF), ("Wei Zhang", NONE)]);
    course.write(
        "roster.csv",
        "Student,Email\nWei Zhang,w1@x\nWei Zhang,w2@x\nAnn Lee,a@x\nNo Body,\n",
    );
    let outcome = class(&course, "in.zip", &["--roster", "roster.csv"]);
    assert_has(&outcome.stderr, &["roster.csv:5: the row `No Body` has no id"]);
    assert_class(
        &course,
        &[("Ann Lee", "5"), ("Wei Zhang", "0"), ("w1@x", "no_submission"), ("w2@x", "10")],
    );
    let rows = rows(&course, "out/grades.csv");
    assert_eq!(rows["w2@x"]["name"], "Wei Zhang");
    assert_has(&rows["Wei Zhang"]["notes"], &["not on the roster"]);
}
