//! Tests the `.in` and `.out` files.

use super::{ECHO, course};

const FROM_FILES: &str = "cases_from = 'cases/*.in'\ncompare = 'exact'";

#[test]
fn files_that_were_saved_on_windows_give_the_same_result() {
    let text = "déjà vu, café crème\nto the end\n";
    let windows = text.replace('\n', "\r\n");
    let utf16 =
        Vec::from_iter(format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes));
    let ansi = Vec::from_iter(windows.chars().map(|it| it as u8));
    let forms = [windows.clone().into_bytes(), format!("\u{feff}{windows}").into(), utf16, ansi];
    let course = course(&[("files", FROM_FILES)], "");
    for (number, form) in forms.iter().enumerate() {
        for (stem, input, output) in
            [("in", &form[..], text.as_bytes()), ("out", text.as_bytes(), form)]
        {
            course.write(&format!("tests/work/public/cases/{stem}{number}.in"), input);
            course.write(&format!("tests/work/public/cases/{stem}{number}.out"), output);
        }
    }
    course.grade(ECHO).assert_tests_fail(&[]);
}

#[test]
fn a_file_without_its_partner_is_named() {
    let course = course(&[("files", FROM_FILES)], "");
    course.write("tests/work/public/cases/1.in", "");
    course.grade(ECHO).assert_refused(2, &["public/cases/1.in has no `.out` file", "grader bless"]);
    course.write("tests/work/public/cases/1.out", "");
    course.write("tests/work/public/cases/2.out", "");
    course.grade(ECHO).assert_refused(2, &["public/cases/2.out has no `.in` file"]);
    course.write("tests/work/public/cases/2.in", "");
    course.write("tests/work/public/cases/3.IN", "");
    course.grade(ECHO).assert_refused(2, &["public/cases/3.IN must end in `.in`"]);
}

#[test]
fn a_binary_test_takes_its_files_byte_for_byte() {
    let with = |keys: &str| {
        let course = course(&[("files", &format!("{FROM_FILES}\n{keys}"))], "");
        course.write("tests/work/public/cases/1.in", b"\xff\0\r\n");
        course.write("tests/work/public/cases/1.out", b"\xff\0\r\n");
        course.grade(ECHO)
    };
    with("").assert_refused(2, &["1.in is not a text file", "`binary = true`"]);
    with("binary = true").assert_tests_fail(&[]);
}

#[test]
fn a_hundred_megabytes_pass_through_and_a_late_difference_is_found() {
    let course = course(
        &[("files", "cases_from = '*.in'")],
        "limits = { output = '128MiB', cpu_time = '20s' }",
    );
    let text = format!("{}\n", "0123456789".repeat(10)).repeat(1_000_000);
    course.write("tests/work/public/big.in", &text);
    course.write("tests/work/public/big.out", &text);
    course.grade(ECHO).assert_tests_fail(&[]);

    course.write("tests/work/public/big.in", text + "more\n");
    let outcome = course.grade(ECHO);
    assert_eq!(
        outcome.test_message("a/files"),
        "The output should have ended, but goes on at line 1000001."
    );
    assert!(outcome.stdout.len() < 10_000);
    course.grade("fn main() {}").assert_tests_fail(&[("a/files", "wrong_answer")]);
}
