//! Any assignment over the supported types works with no change to the grader.

use crate::harness::Course;

/// A type, a value as a test writes it, and the same as a report shows it.
const VALUES: &[(&str, &str, &str)] = &[
    ("i8", "i8::MIN", "-128"),
    ("u128", "u128::MAX", "340282366920938463463374607431768211455"),
    ("i128", "i128::MIN", "-170141183460469231731687303715884105728"),
    ("usize", "0xff_ff", "65535"),
    ("f32", "0.1", "0.1"),
    ("f64", "-1e300", "-1e300"),
    ("char", "'\\u{e9}'", "'é'"),
    ("String", r#"String::from("a\n\"b")"#, r#""a\n\"b""#),
    ("&'static str", r##"r#"a"b"#"##, r#""a\"b""#),
    ("[bool; 2]", "[true; 2]", "[true, true]"),
    ("&'static [&'static str]", r#"&["x"]"#, r#"["x"]"#),
    ("Vec<u8>", r#"b"hi""#, "[104, 105]"),
    ("VecDeque<(i32,)>", "vec![(1,)]", "[(1,)]"),
    ("Box<[Option<Box<i64>>]>", "[None, Some(Box::new(-1))]", "[None, Some(-1)]"),
    ("Result<(), (u16, String)>", r#"Err((1, "x".to_string()))"#, r#"Err((1, "x"))"#),
    ("HashMap<String, BTreeSet<i32>>", r#"{"b": {2, -1}, "a": {}}"#, r#"{"a": {}, "b": {-1, 2}}"#),
    ("BTreeMap<u8, HashSet<char>>", "{1: {'z', 'a'}}", "{1: {'a', 'z'}}"),
];

#[test]
fn every_type_crosses_to_a_submission_and_back() {
    let mut rows = Vec::new();
    let mut source = String::from("use std::collections::*;");
    for (number, (ty, written, _)) in VALUES.iter().enumerate() {
        let signature = format!("fn echo{number}(x: {ty}, give: bool) -> Option<{ty}>");
        source += &format!("pub {signature} {{ let _ = give; Some(x) }}");
        rows.push((
            signature.clone(),
            format!("echo{number}({written}, true)"),
            format!("Some({written})"),
        ));
        rows.push((signature, format!("echo{number}({written}, false)"), "None".into()));
    }
    let course =
        Course::new(&rows.iter().map(|(a, b, c)| (&**a, &**b, &**c)).collect::<Vec<_>>(), "");
    let tests = course.grade(&source).tests();
    for ((ty, _, shown), tests) in VALUES.iter().zip(tests.chunks(2)) {
        assert_eq!(tests[0]["verdict"], "passed", "{ty}: {}", tests[0]);
        assert_eq!(tests[1]["failure"]["actual"], format!("Some({shown})"), "{ty}");
    }
}

#[test]
fn type_arguments_are_inferred_or_given() {
    let signature = "fn name<T, U>(x: &[T]) -> (String, Option<U>)";
    let named = |types: &str, second: &str| format!("(\"{types}\", {second})");
    let course = Course::new(
        &[
            (signature, "name([])", &named("i32 i32", "None")),
            (signature, r#"name([[], ["a"]])"#, &named("Vec<String> i32", "None")),
            (signature, "name([(1, 'a'), (2u64, 'b')])", &named("(u64, char) i32", "None")),
            (signature, "name([1, 2.5])", &named("f64 i32", "None")),
            (signature, "name::<String, Vec<u8>>([])", &named("String Vec<u8>", "None")),
            ("fn made<T: Default>() -> Vec<T>", "made()", r#"[""]"#),
        ],
        "",
    );
    let outcome = course.grade(
        r#"use std::any::type_name;
        pub fn name<T, U>(_: &[T]) -> (String, Option<U>) {
            (format!("{} {}", type_name::<T>(), type_name::<U>()).replace("alloc::vec::", "").replace("alloc::string::", ""), None)
        }
        pub fn made<T: Default>() -> Vec<T> { vec![T::default()] }"#,
    );
    outcome.assert_fails(&[]);
}

#[test]
fn a_mutable_argument_stands_for_the_result_and_results_may_borrow() {
    let course = Course::new(
        &[
            ("fn sort<T: Ord>(x: &mut [T])", "sort([3, 1, 2])", "[1, 2, 3]"),
            ("fn append(word: &str, to: &mut String)", r#"append("b", "a")"#, r#""ab""#),
            ("fn pop(x: &mut Vec<i32>) -> Option<i32>", "pop([1, 2])", "Some(2)"),
            (
                "fn words<'a>(text: &'a str, gap: &str) -> Vec<&'a str>",
                r#"words("a-b", "-")"#,
                r#"["a", "b"]"#,
            ),
        ],
        "",
    );
    let outcome = course.grade(
        "pub fn sort<T: Ord>(x: &mut [T]) { x.reverse() }
        pub fn append(word: &str, to: &mut String) { *to += word }
        pub fn pop(x: &mut Vec<i32>) -> Option<i32> { x.pop() }
        pub fn words<'a>(text: &'a str, gap: &str) -> Vec<&'a str> { text.split(gap).collect() }",
    );
    outcome.assert_fails(&[("sort", "wrong_answer")]);
    assert_eq!(outcome.failure("sort")["actual"], "[2, 1, 3]");
}

#[test]
fn floats_are_compared_within_a_tolerance() {
    let course = Course::new(&[("fn same(x: f64) -> f64", "", "")], "");
    let rows = [
        ("", "1.0000000001", "1.0", "passed"),
        ("", "1.00000001", "1.0", "wrong_answer"),
        ("", "2e-12", "1e-12", "wrong_answer"),
        ("", "1e-17", "0.0", "passed"),
        ("tolerance = 0.01", "100.9", "100", "passed"),
        ("tolerance = 0.01", "101.1", "100", "wrong_answer"),
        ("", "f64::NAN", "NaN", "passed"),
        ("", "NaN", "1.0", "wrong_answer"),
        ("", "1e308", "inf", "wrong_answer"),
        ("", "-inf", "f64::NEG_INFINITY", "passed"),
    ];
    let test = |(number, (key, x, expect, _)): (usize, &(&str, &str, &str, &str))| {
        format!(
            "[[test]]\nname = '{number}'\npoints = 1\n{key}\ncases = [{{ call = 'same({x})', expect = '{expect}' }}]\n"
        )
    };
    course.write("tests/work/public/a.toml", rows.iter().enumerate().map(test).collect::<String>());
    let tests = course.grade("pub fn same(x: f64) -> f64 { x }").tests();
    assert_eq!(Vec::from_iter(tests.iter().map(|test| &test["verdict"])), rows.map(|row| row.3));
}
