//! Tests that an assignment can use any of the supported types with no change to the grader.

use crate::harness::Course;

/// Each row has a type, a value as a test file writes it, and that value as a report shows it.
pub const VALUES: &[(&str, &str, &str)] = &[
    ("i8", "i8::MIN", "-128"),
    ("u128", "u128::MAX", "340282366920938463463374607431768211455"),
    ("i128", "i128::MIN", "-170141183460469231731687303715884105728"),
    ("usize", "0xff_ff", "65535"),
    (
        "[std::cmp::Ordering; 3]",
        "[Less, Equal, Ordering::Greater]",
        "[Ordering::Less, Ordering::Equal, Ordering::Greater]",
    ),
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
        ("", "0.0", "1e-34", "wrong_answer"),
        ("absolute_tolerance = 1e-9", "0.0", "1e-34", "passed"),
        ("absolute_tolerance = 1e-9", "1e-8", "1e-34", "wrong_answer"),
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

const GIVEN: &str = "
use std::collections::BTreeMap;
use std::rc::Rc;
pub struct Point { pub x: i32, y: f64 }
pub struct Unit;
pub struct Pair<A, B>(pub A, pub B);
pub enum Token<'a> { Word(&'a str), Plus, At { r#type: Point } }
pub enum Tree<T: Ord> { Leaf, Node(Box<Self>, T, Box<Tree<T>>) }
pub enum Json { Null, List(Vec<Json>), Object(Fields) }
type Fields = BTreeMap<String, Json>;
pub struct List { head: Option<Rc<Node>> }
struct Node { value: u8, next: Option<Rc<Node>> }
pub type Outcome<T> = Result<T, Unit>;
pub struct Callback(pub fn());
pub enum Nest<T> { One(T), More(Box<Nest<(T, T)>>) }
";

fn with_given_types(rows: &[(&str, &str, &str)]) -> Course {
    let course = Course::new(rows, "support = ['given.rs']\n[rules]");
    course.write("tests/work/given.rs", GIVEN);
    course
}

#[test]
fn a_support_modules_types_cross_to_a_submission_and_back() {
    let values = [
        ("Point", "Point { y: 0.5, x: -1 }", "Point { x: -1, y: 0.5 }"),
        ("Pair<Unit, char>", "Pair(Unit, 'a')", "Pair(Unit, 'a')"),
        (
            "Vec<Token<'static>>",
            r#"[Word("a"), given::Token::Plus, At { r#type: Point { x: 1, y: 2 } }]"#,
            r#"[Token::Word("a"), Token::Plus, Token::At { r#type: Point { x: 1, y: 2.0 } }]"#,
        ),
        ("Tree<u8>", "Node(Box::new(Leaf), 1, Leaf)", "Tree::Node(Tree::Leaf, 1, Tree::Leaf)"),
        (
            "Json",
            r#"Object({"a": List([Null])})"#,
            r#"Json::Object({"a": Json::List([Json::Null])})"#,
        ),
        (
            "List",
            "List { head: Some(Node { value: 1, next: None }) }",
            "List { head: Some(Node { value: 1, next: None }) }",
        ),
        ("Outcome<i32>", "Err(Unit)", "Err(Unit)"),
    ];
    let (mut rows, mut source) = (Vec::new(), String::from("use crate::given::*;"));
    for (number, (ty, written, _)) in values.iter().enumerate() {
        let signature = format!("fn echo{number}(x: {ty}) -> Option<{ty}>");
        source += &format!("pub {signature} {{ Some(x) }}");
        for expected in [format!("Some({written})"), "None".into()] {
            rows.push((signature.clone(), format!("echo{number}({written})"), expected));
        }
    }
    let course = with_given_types(&Vec::from_iter(rows.iter().map(|(a, b, c)| (&**a, &**b, &**c))));
    for ((ty, _, shown), tests) in values.iter().zip(course.grade(&source).tests().chunks(2)) {
        assert_eq!(tests[0]["verdict"], "passed", "{ty}: {}", tests[0]);
        assert_eq!(tests[1]["failure"]["actual"], format!("Some({shown})"), "{ty}");
    }
}

#[test]
fn type_parameters_are_inferred_through_given_types_and_a_look_alike_is_no_given_type() {
    let root = "fn root<T: Ord>(tree: &Tree<T>) -> Option<&T>";
    let course = with_given_types(&[
        (root, r#"root(Node(Leaf, "a", Leaf))"#, r#"Some("a")"#),
        ("fn same<T>(x: T) -> T", "same(Pair(1, 'a'))", "Pair(1, 'a')"),
        ("fn unit() -> Unit", "unit()", "Unit"),
        (
            "fn swap(a: &mut Point, b: &mut i32)",
            "swap(Point { x: 1, y: 0 }, 2)",
            "(Point { x: 2, y: 0 }, 1)",
        ),
    ]);
    let outcome = course.grade(&format!(
        "use crate::given::{{Point, Tree}};
        pub struct Unit;
        pub {root} {{ if let Tree::Node(_, value, _) = tree {{ Some(value) }} else {{ None }} }}
        pub fn same<T>(x: T) -> T {{ x }}
        pub fn unit() -> Unit {{ Unit }}
        pub fn swap(a: &mut Point, b: &mut i32) {{ std::mem::swap(&mut a.x, b) }}"
    ));
    outcome.assert_fails(&[("unit", "wrong_signature")]);
    assert!(outcome.message("unit").contains("`Unit` is given"));
}

#[test]
fn a_mistake_about_a_given_type_is_the_assignments() {
    let rows: [(_, _, &[&str]); 8] = [
        ("fn f(x: Callback)", "f(1)", &["`f` can't be graded", "`Callback` holds `fn()`"]),
        ("fn f(x: Nest<u8>)", "f(One(1))", &["`f` can't be graded", "ever more types"]),
        ("fn f(x: Stranger)", "f(1)", &["`f` can't be graded", "support module"]),
        ("fn f(x: Point)", "f(Point { x: 1 })", &["Point { x: i32, y: f64 }"]),
        ("fn f(x: Json)", "f(Nil)", &["one of Json::Null, Json::List"]),
        ("fn f<T>(x: Tree<T>)", "f(Leaf)", &["assignment.toml:2", "T: Ord"]),
        ("fn f<T: Clone>(x: T)", "f(Unit)", &["types that it doesn't take", "Unit: Clone"]),
        ("fn f<T>(x: T)", "f::<Callback>(1)", &["`Callback` holds `fn()`"]),
    ];
    for (signature, call, words) in rows {
        let source = format!("use crate::given::*; pub {signature} {{}}");
        with_given_types(&[(signature, call, "()")]).grade(&source).assert_refused(2, words);
    }
}

#[test]
fn a_result_and_a_mutable_argument_can_be_judged_together() {
    let rows = [("fn pop(x: &mut Vec<i32>) -> Option<i32>", "pop([1, 2])", "(Some(2), [1])")];
    let course = Course::new(&rows, "judge_mut = ['pop']");
    course.grade("pub fn pop(x: &mut Vec<i32>) -> Option<i32> { x.pop() }").assert_fails(&[]);
    let outcome = course.grade("pub fn pop(x: &mut Vec<i32>) -> Option<i32> { x.last().copied() }");
    assert_eq!(outcome.failure("pop")["actual"], "(Some(2), [1, 2])");
    Course::new(&rows, "judge_mut = ['push']").grade("").assert_refused(2, &["a `&mut` parameter"]);
}
