//! Uploads, and their receipts.

use std::io::{Cursor, Write};

use crate::client::PASSWORD;
use crate::harness::*;

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_file_or_an_archive_gets_a_receipt_and_is_kept_as_it_was_sent() {
    let course = Course::new("");
    let server = course.serve();
    let student = server.sign_in("s1");
    let wide =
        Vec::from_iter(format!("\u{feff}{FAILS_PUBLIC}").encode_utf16().flat_map(u16::to_le_bytes));
    let archive = zip(&[("work/src/sums.rs", RIGHT), ("work/src/main.rs", "fn main() {}")]);
    for (number, (name, content, graded)) in (1..).zip([
        ("C:\\\\work\\\\mine.rs", wide, ">mine.rs<"),
        ("work.zip", archive, "work.zip/work/src/sums.rs"),
    ]) {
        let page = student.try_to_hand_in(name, &content).place();
        student
            .get(&page)
            .is(200, &[&format!("Receipt {number}"), "Sums (sums)", "On time.", graded]);
        let file = student.get(&format!("{page}/file"));
        assert!(
            file.bytes == content && file.header("content-disposition").starts_with("attachment")
        );
    }
    assert_eq!(course.scores(), ["10", "", ""]);
    student.get(SUMS).is(200, &["2</a> <span class=\"tag good\">counts", ">4/4 ✓<", ">2/4 ✗<"]);
}

#[test]
fn what_cant_be_graded_is_refused_at_once_and_replaces_nothing() {
    let course = Course::new("");
    let server = course.serve();
    let student = server.sign_in("s1");
    student.hand_in(RIGHT);
    for (name, content, status, why) in [
        ("", vec![], 422, "No file was chosen"),
        ("sums.rs", vec![], 422, "sums.rs is empty"),
        (
            "sums.rs",
            b"pub fn other() {}".into(),
            422,
            "None of the functions of sums is in sums.rs",
        ),
        ("report.pdf", b"%PDF-1.7".into(), 422, "There is no sums.rs"),
        (
            "two.zip",
            zip(&[("a/sums.rs", RIGHT), ("b/sums.rs", FAILS_SECRET)]),
            422,
            "any might be meant",
        ),
        ("sums.rs", format!("{RIGHT}{}", " ".repeat(1 << 20)).into(), 422, "the limit is 1 MiB"),
        ("big.zip", vec![0; (10 << 20) + 1], 413, "the limit is 10 MiB"),
        ("bigger.zip", vec![0; 30 << 20], 413, "the limit is 10 MiB"),
    ] {
        student.try_to_hand_in(name, content).is(status, &["Nothing was handed in", why]);
    }
    student.call_api("s1", PASSWORD, "sums", vec![0; 11 << 20]).unwrap().is(413, &["10 MiB"]);
    student.upload(&format!("{SUMS}/reports"), "a.pdf", "%PDF").is(422, &["takes no report"]);
    assert_eq!((course.count("uploads"), course.scores().remove(0)), (1, "10".into()));
}

#[test]
fn the_untouched_template_is_refused_however_it_was_saved_or_sent() {
    let course = Course::new("");
    let server = course.serve();
    let student = server.sign_in("s1");
    student.hand_in(RIGHT);
    let formatted = TEMPLATE.replace("{ ", "{\n\t").replace("i32)", "i32,\n)");
    let wide = format!("\u{feff}{TEMPLATE}");
    for (name, content) in [
        ("sums.rs", TEMPLATE.into()),
        ("sums (1).rs", wide.replace('\n', "  \r\n").into()),
        ("sums.rs.txt", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes))),
        ("sums.rs", formatted.clone().into()),
        ("mine.rs", format!("// By Ada\n{}", TEMPLATE.trim()).into()),
        ("work.zip", zip(&[("src/sums.rs", TEMPLATE), ("src/main.rs", "fn main() {}")])),
    ] {
        student.try_to_hand_in(name, &content).is(422, &["is the untouched template"]);
    }
    student.call_api("s1", PASSWORD, "sums", TEMPLATE).unwrap().is(422, &["untouched template"]);
    assert_eq!((course.count("uploads"), course.scores().remove(0)), (1, "10".into()));

    // The smallest change to the code counts as work, and a template beside the work is ignored.
    student.hand_in(&TEMPLATE.replacen("todo!()", "n", 1));
    let both = zip(&[("a/sums.rs", &formatted), ("b/sums.rs", FAILS_SECRET)]);
    student.get(&student.try_to_hand_in("both.zip", both).place()).is(200, &["b/sums.rs"]);
}

#[test]
fn a_double_click_makes_one_receipt_but_an_older_file_counts_again() {
    let course = Course::new("report = true\npartners = true");
    let server = course.serve();
    let clicks = [(); 2].map(|()| server.sign_in("s1"));
    let pages = std::thread::scope(|scope| {
        clicks.map(|client| scope.spawn(move || client.hand_in(RIGHT))).map(|it| it.join().unwrap())
    });
    assert_eq!(pages, ["/receipts/1"; 2]);
    let [student, partner] = ["s1", "s2"].map(|account| server.sign_in(account));
    let report = || student.upload(&format!("{SUMS}/reports"), "a.pdf", "%PDF").place();
    assert_eq!([report(), report()], ["/receipts/2"; 2]);

    student.hand_in(FAILS_SECRET);
    assert_eq!(student.hand_in(RIGHT), "/receipts/4");
    student.post(&format!("{SUMS}/partner"), &[("partner", "s2")]).place();
    partner.post(&format!("{SUMS}/partner"), &[("partner", "s1")]).place();
    partner.hand_in(FAILS_SECRET);
    assert_eq!(student.hand_in(RIGHT), "/receipts/6");
    course.database().execute("UPDATE uploads SET received_at = received_at - 31000", []).unwrap();
    assert_eq!(student.hand_in(RIGHT), "/receipts/7");
    assert_eq!(course.scores(), ["10", "10", ""]);
}

#[test]
fn a_students_share_of_the_disk_is_bounded() {
    let course = Course::new("");
    let server = course.serve();
    server.sign_in("s1").hand_in(RIGHT);
    course.database().execute("UPDATE uploads SET bytes = 200 << 20", []).unwrap();
    server
        .sign_in("s1")
        .try_to_hand_in("sums.rs", FAILS_SECRET)
        .is(429, &["200 MiB", "Your earlier ones stand"]);
    server.sign_in("s2").hand_in(RIGHT);
}

#[test]
fn a_students_words_are_never_markup() {
    let course = Course::new("");
    course.write(
        "tests/sums/handout.md",
        "# Sums\n\n*Read* <script>x</script> [this](javascript:x), [that](https://example.org).",
    );
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    let source = "pub fn double(_: i32) -> i32 { println!(\"</pre><script>\"); panic!(\"<script>\") }\n<script>";
    let page = student.try_to_hand_in("a.zip", zip(&[("<script>/sums.rs", source)])).place();
    staff.post(&format!("{CLASS}/students/1/exception"), &[("reason", "\"><script>")]).place();
    course.wait_for_graders();
    for path in [&page, CLASS, &format!("{CLASS}/students/1")] {
        staff.get(path).is(200, &["&#60;script&#62;"]).lacks(&["<script>"]);
    }
    let handout = student.get(&format!("{SUMS}/handout")).lacks(&["<script>", "javascript"]);
    handout.is(200, &["<em>Read</em>", "<a href=\"https://example.org\">that</a>"]);
}

#[test]
fn an_assignment_with_a_mistake_stops_no_other_and_keeps_taking_work() {
    let course = Course::new("");
    course.write("tests/next/assignment.toml", "file = ");
    let server = course.serve();
    let (student, staff) = (server.sign_in("s1"), server.sign_in("staff"));
    course.write("tests/sums/secret/more.toml", format!("test = {SECRET_CASE}"));
    staff.post(&format!("{CLASS}/regrade"), &[]).is(422, &["sums stays as it was"]);
    staff.get("/").is(200, &["next is left out", "sums stays as it was"]);
    student.get("/assignments/next").is(404, &["takes no work until the staff mend it"]);
    student.get("/").lacks(&["left out", "stays"]);
    student.hand_in(RIGHT);
    course.wait_for_graders();
    staff.get(&format!("{CLASS}/grades.csv")).is(200, &["s1,,graded,10,10"]);

    // An assignment that has always been broken still takes work, and grades it once it is fixed.
    drop(server);
    let course = Course::new("");
    course.write("tests/sums/secret/more.toml", format!("test = {SECRET_CASE}"));
    let server = course.serve();
    let staff = server.sign_in("staff");
    server.sign_in("s2").hand_in(RIGHT);
    staff.get("/").is(200, &["sums takes work, but can't grade it"]);
    staff.get(CLASS).is(200, &[]);
    staff.get(&format!("{CLASS}/grades.csv")).is(422, &[" tests/sums/secret/more.toml"]);
    std::fs::remove_file(course.path("tests/sums/secret/more.toml")).unwrap();
    staff.post("/staff/reload", &[]).place();
    assert_eq!(course.scores(), ["", "4", ""]);
}
