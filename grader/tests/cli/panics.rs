//! Tests which panic decides a verdict, and tests the cases that are expected to panic.

use crate::harness::{Course, assert_has};

#[test]
fn the_panic_that_ended_the_call_decides() {
    // Each row has a function's body, its verdict, and the message that is shown.
    let rows = [
        (
            "let _ = spawn(|| panic!(\"x\")).join(); todo!()",
            "not_implemented",
            "not yet implemented",
        ),
        (
            "let _ = catch_unwind(|| panic!(\"x\")); unimplemented!()",
            "not_implemented",
            "not implemented",
        ),
        (
            "let _ = catch_unwind(|| panic!(\"x\")); todo!(\"Disconnected\")",
            "not_implemented",
            "not yet implemented",
        ),
        ("let _ = catch_unwind(|| todo!()); panic!(\"y\")", "panicked", "y"),
        (
            "let _ = spawn(|| todo!()).join(); Vec::<bool>::new()[0]",
            "panicked",
            "index out of bounds",
        ),
        ("spawn(|| todo!()).join().unwrap()", "not_implemented", "not yet implemented"),
        (
            "let _ = spawn(|| panic!(\"x\")).join(); spawn(|| panic!(\"z\")).join().expect(\"joined\")",
            "panicked",
            "z",
        ),
        ("scope(|s| { s.spawn(|| panic!(\"z\")); }); true", "panicked", "z"),
        (
            "let (s, r) = std::sync::mpsc::channel(); spawn(move || { let _s = s; todo!() }); r.recv().unwrap()",
            "not_implemented",
            "not yet implemented",
        ),
        (
            "let m = std::sync::Mutex::new(true); let _ = catch_unwind(|| { let _g = m.lock(); panic!(\"z\") }); *m.lock().unwrap()",
            "panicked",
            "z",
        ),
        (
            "resume_unwind(spawn(|| todo!()).join().unwrap_err())",
            "not_implemented",
            "not yet implemented",
        ),
        ("set_hook(Box::new(|_| {})); todo!()", "not_implemented", "not yet implemented"),
    ];
    let names = Vec::from_iter((0..rows.len()).map(|number| format!("f{number}")));
    let functions = names
        .iter()
        .zip(rows)
        .map(|(name, (body, ..))| format!("pub fn {name}() -> bool {{ {body} }}\n"));
    let outcome =
        Course::of_checks(&Vec::from_iter(names.iter().map(String::as_str)), "").grade_both_ways(
            &format!("use std::{{panic::*, thread::*}};\n{}", String::from_iter(functions)),
        );
    for ((test, (body, verdict, message)), line) in outcome.tests().iter().zip(rows).zip(2..) {
        assert_eq!(test["verdict"], verdict, "{body}");
        assert!(test["failure"]["message"].as_str().unwrap().starts_with(message), "{test}");
        assert!(
            test["failure"]["location"]["line"] == line || body.starts_with("set_hook"),
            "{test}"
        );
    }
}

fn halving() -> Course {
    let course =
        Course::new(&[("fn half(n: i32) -> i32", "half(2)", "1")], "reference = 'model.rs'");
    course.write(
        "tests/work/public/a.toml",
        r#"test = [{ name = "half", points = 1, cases = [
            { call = "half(1)", expect = "panic" }, { call = "half(2)", expect = "1" },
            { call = "half(3)", expect = "panic" }, { call = "half(5)", expect = "panic" }] }]"#,
    );
    course
}

fn half(body: &str) -> String {
    format!("pub fn half(n: i32) -> i32 {{ {body} }}")
}

#[test]
fn a_case_can_expect_a_panic_but_not_that_of_todo() {
    let course = halving();
    course.grade_both_ways(&half("assert!(n % 2 == 0); n / 2")).assert_fails(&[]);
    course.grade_both_ways(&half("vec![n / 2][n as usize % 2]")).assert_fails(&[]);
    let rows = [
        ("todo!()", "not_implemented", "half(1)"),
        ("if n == 2 { 1 } else { unimplemented!(\"odd\") }", "not_implemented", "half(1)"),
        ("std::thread::spawn(|| todo!()).join().unwrap()", "not_implemented", "half(1)"),
        ("panic!()", "panicked", "half(2)"),
        ("std::process::exit(101)", "crashed", "half(1)"),
        ("eprint!(\"{n}\"); assert!(n != 1 && n != 3); n / 2", "wrong_answer", "half(5)"),
    ];
    for (body, verdict, call) in rows {
        let outcome = course.grade_both_ways(&half(body));
        outcome.assert_fails(&[("half", verdict)]);
        assert_eq!(outcome.failure("half")["call"], call);
    }
    let shown = course.human(&half(rows[5].0)).stdout;
    assert_has(&shown, &["expected  panic\n", "actual    2\n", "│ 5\n", "must panic"]);
}

#[test]
fn the_text_panic_is_still_a_value() {
    let course = Course::new(&[("fn word() -> String", "word()", "\"panic\"")], "");
    course.grade("pub fn word() -> String { \"panic\".into() }").assert_fails(&[]);
    course.grade("pub fn word() -> String { panic!() }").assert_fails(&[("word", "panicked")]);
}

#[cfg(feature = "staff")]
#[test]
fn bless_keeps_an_expected_panic_and_never_writes_one() {
    let course = halving();
    course.write("tests/work/model.rs", half("assert!(n % 2 == 0); n / 2"));
    let read = || std::fs::read_to_string(course.path("tests/work/public/a.toml")).unwrap();
    let before = read();
    assert_eq!(course.run(&["bless", "-a", "work", "--update"]).status, 0);
    assert_eq!(read(), before);
    course.write("tests/work/public/a.toml", before.replacen(", expect = \"panic\"", "", 1));
    course.run(&["bless", "-a", "work"]).assert_refused(2, &["half(1)", "expect = \"panic\""]);
}
