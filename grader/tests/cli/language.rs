//! Tests that any valid Rust is graded by what it does, and that messages name causes that a
//! student can act on.

use crate::harness::{Course, assert_has};

fn double(manifest: &str) -> Course {
    Course::new(&[("fn double(n: i32) -> i32", "double(2)", "4")], manifest)
}

const RIGHT: &str = "pub fn double(n: i32) -> i32 { n * 2 }";

#[test]
fn a_lint_is_shown_and_costs_nothing() {
    let unused = "pub fn double(n: i32) -> i32 { let spare = 1; n * 2 }";
    let rows = [
        (format!("#![deny(warnings)]\n{unused}"), "unused variable"),
        (format!("#![forbid(unused)]\n#[allow(unused_mut)] {unused}"), "forbid"),
        (format!("#![cfg_attr(not(test), deny(missing_docs))]\n{RIGHT}"), "missing documentation"),
        (format!("// \u{202b}שלום\n{RIGHT}"), "direction"),
        ("pub fn double(n: i32) -> i32 { if n < 0 { return [1][1]; } n * 2 }".into(), "will panic"),
    ];
    for manifest in ["", "[rules]\ndeny = ['std::fs']", "partial_credit = false"] {
        for (source, word) in &rows {
            let outcome = double(manifest).grade(source);
            outcome.assert_fails(&[]);
            assert_has(
                &outcome.json()["harmless_errors"].to_string(),
                &[word, "work.rs:", "cargo build"],
            );
        }
    }
    let numbered =
        format!("#![deny(warnings)] {RIGHT} pub unsafe fn f(p: *const u8) -> u8 {{ *p + *p }}");
    double("")
        .grade(&numbered.replace("n * 2", "unsafe { f(&2).into() }").replace("n: i32", "_n: i32"))
        .assert_fails(&[]);
    // Repair leaves parameters unused, and the optimised and the traced build are compiled apart.
    let course = Course::of_checks(&["broken", "slow", "panics"], "[limits]\ncpu_time = '200ms'");
    course
        .grade_both_ways(
            "#![deny(warnings)] fn help(n: u8) -> bool { oops } pub fn broken() -> bool { help(1) }
            pub fn slow() -> bool { let spare = 1; for _ in 0..2_000_000_000u64 {} true }
            pub fn panics() -> bool { vec![true].remove(1) }",
        )
        .assert_fails(&[("broken", "compile_error"), ("panics", "panicked")]);
}

#[test]
fn a_long_constant_that_is_allowed_compiles() {
    let constant = "#[allow(long_running_const_eval)] const N: i32 = { let mut n = 0; while n < 2_100_000 { n += 1 } 2 };";
    double("[compiler]\ncpu_time = '120s'")
        .grade(&format!("{constant} pub fn double(n: i32) -> i32 {{ n * N }}"))
        .assert_fails(&[]);
}

#[test]
fn a_required_function_may_have_any_name() {
    let names = [
        "serve",
        "main",
        "drop",
        "call",
        "std",
        "grader_entry",
        "__dispatch",
        "__probe",
        "wrapper_1",
        "Call",
        "Some",
        "r#match",
        "größe",
    ];
    let source = |body: &str| {
        String::from_iter(names.map(|name| format!("pub fn {name}() -> bool {{ {body} }}\n")))
    };
    let course = Course::of_checks(&names, "[rules]\ndeny = ['slice::contains']");
    course.grade_both_ways(&source("true")).assert_fails(&[]);
    course
        .grade(&source("[1].contains(&1)"))
        .assert_fails(&names.map(|name| (name, "rule_broken")));
    course.grade(&source("oops")).assert_fails(&names.map(|name| (name, "compile_error")));
}

#[test]
fn the_manifest_chooses_the_edition() {
    let source = "use crate::given::Pair; static mut CALLS: Vec<i32> = Vec::new();
        extern \"C\" { fn abs(n: i32) -> i32; }
        pub fn gen(pair: Pair) -> i32 { let gen = pair.0; unsafe { CALLS.push(gen); abs(gen) } }
        fn unused(x: Nope) {}";
    let course = |edition: &str| {
        let course = Course::new(
            &[("fn gen(pair: Pair) -> i32", "gen(Pair(-2, 1))", "2")],
            &format!("{edition}\nsupport = ['given.rs']"),
        );
        course.write("tests/work/given.rs", "pub struct Pair(pub i32, pub i32);");
        course
    };
    for edition in ["2015", "2018", "2021"] {
        course(&format!("edition = '{edition}'")).grade_both_ways(source).assert_fails(&[]);
    }
    course("edition = 2021")
        .grade(source)
        .assert_refused(2, &["assignment.toml:3", "\"2021\"", "in quotes"]);
    let uses_gen = "pub fn double(n: i32) -> i32 { let gen = n; gen * 2 }";
    double("").grade(uses_gen).assert_fails(&[("double", "compile_error")]);
    let chain =
        "pub fn double(n: i32) -> i32 { if let Some(m) = Some(n) && m > 0 { m * 2 } else { 0 } }";
    double("edition = '2021'").grade(chain).assert_fails(&[("double", "compile_error")]);
}

#[test]
fn a_large_table_is_graded() {
    let source = "static T: [u8; 50_000_000] = [1; 50_000_000];
        pub fn a() -> bool { std::hint::black_box(&T)[49_999_999] == 1 }
        pub fn b() -> bool { T.contains(&1) }";
    Course::of_checks(&["a", "b"], "").grade(source).assert_fails(&[]);
    Course::of_checks(&["a", "b"], "[rules]\ndeny = ['slice::contains']")
        .grade(source)
        .assert_fails(&[("b", "rule_broken")]);
}

#[cfg(target_os = "linux")]
#[test]
fn hash_maps_have_the_same_order_in_every_grading() {
    let course = Course::new(&[("fn order() -> Vec<u8>", "order()", "[]")], "");
    let order = "Vec::from_iter(std::collections::HashSet::<u8>::from_iter(0..50))";
    let mut orders = std::collections::BTreeSet::new();
    // A file that contains `unsafe` is linked in a different way, so both ways are tested.
    for body in [
        order.into(),
        format!("unsafe {{ {order} }}"),
        format!("std::thread::spawn(|| {order}).join().unwrap()"),
    ] {
        for sandbox in ["auto", "auto", "off"] {
            let source = format!("pub fn order() -> Vec<u8> {{ {body} }}");
            let outcome = crate::harness::run(course.command(&source).args(["--sandbox", sandbox]));
            orders.insert(outcome.failure("order")["actual"].as_str().unwrap().to_owned());
        }
    }
    assert_eq!(orders.len(), 1, "{orders:#?}");
}

#[test]
fn advice_that_needs_a_cargo_package_is_replaced() {
    let rows = [
        ("use rand::random;", "random()", "No crate can be added"),
        ("", "rand::random()", "No crate can be added"),
        ("extern crate rand;", "rand::random()", "No crate can be added"),
        ("mod helper;", "helper::double(n)", "Move the module's code into it"),
        ("", "include!(\"four.txt\")", "no other file"),
    ];
    for (items, body, advice) in rows {
        let outcome =
            double("").grade(&format!("{items}\npub fn double(n: i32) -> i32 {{ {body} }}"));
        let message = outcome.message("double");
        assert_has(&message, &["Only work.rs is graded", advice]);
        assert!(
            !["cargo", "Cargo", "create file"].iter().any(|it| message.contains(it)),
            "{message}"
        );
    }
}

#[test]
fn a_call_that_passes_alone_says_that_earlier_calls_matter() {
    let course = double("");
    let cases = "{ call = 'double(1)', expect = '2' }, { call = 'double(2)', expect = '4' }";
    course.write(
        "tests/work/public/a.toml",
        format!("test = [{{ name = 'a', points = 1, cases = [{cases}] }}]"),
    );
    let notes = |body: &str| {
        let sum = "thread_local!(static SUM: std::cell::Cell<i32> = 0.into());";
        course.grade(&format!("{sum} pub fn double(n: i32) -> i32 {{ {body} }}")).failure("double")
            ["notes"]
            .to_string()
    };
    for body in ["SUM.set(SUM.get() + n); SUM.get() * 2", "assert!(SUM.replace(n) == 0); n * 2"] {
        assert_has(&notes(body), &["passes alone", "earlier calls: double(1).", "`static`"]);
    }
    assert_eq!(notes("SUM.set(n); 2"), "null");
}

#[test]
fn code_that_reads_standard_input_is_told_that_there_is_none() {
    let read = "let mut line = String::new(); std::io::stdin().read_line(&mut line).unwrap(); line.trim().parse().unwrap()";
    let shown = |body: &str| {
        double("")
            .human(&format!(
                "fn ask() -> i32 {{ {read} }} pub fn double(n: i32) -> i32 {{ {body} }}"
            ))
            .stdout
    };
    assert_has(&shown("ask() * 2"), &["no standard input"]);
    assert!(!shown("n").contains("standard input"));
}

#[test]
fn a_difference_of_spaces_alone_is_marked() {
    let course = Course::new(&[("fn text() -> &'static str", "text()", "\"a b\"")], "");
    let rows = [
        ("a b ", "  actual    \"a b \"\n                ^\n"),
        ("ab", "  expected  \"a b\"\n             ^^^\n"),
        (" a b", "  actual    \" a b\"\n             ^\n"),
    ];
    for (text, marked) in rows {
        assert_has(
            &course.human(&format!("pub fn text() -> &'static str {{ {text:?} }}")).stdout,
            &[marked],
        );
    }
}
