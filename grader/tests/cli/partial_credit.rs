//! Tests that a mistake fails only the function that has it and the functions that call that one.

use crate::harness::{Course, assert_has};

const BROKEN: &str = "compile_error";
const BASE: &str = "pub fn base(n: i32) -> i32 {\n    n + 1\n}\n";
const REST: &str = "/// Calls it.\npub fn caller(n: i32) -> i32 {\n    base(n) * 2\n}\n\npub fn apart(n: i32) -> i32 {\n    -n\n}\n";

fn course(rest_of_manifest: &str) -> Course {
    let rows = [
        ("fn base(n: i32) -> i32", "base(1)", "2"),
        ("fn caller(n: i32) -> i32", "caller(1)", "4"),
        ("fn apart(n: i32) -> i32", "apart(1)", "-1"),
    ];
    Course::new(&rows, rest_of_manifest)
}

#[test]
fn a_function_that_does_not_compile_costs_itself_and_its_callers() {
    let base = |body: &str| format!("pub fn base(n: i32) -> i32 {{\n    {body}\n}}\n");
    let with = |body: &str, items: &str| format!("{items}\n{}", base(body));
    // Each row has a source text and a word of the compiler's message about it.
    let rows = [
        (base("n + \"1\""), "cannot add"),
        (base("n + 1;"), "mismatched types"),
        (base("let m = n + 1\n    m"), "expected `;`"),
        (base("let = ; match => n"), "expected"),
        (base("let v = vec![n]; drop(v); v[0]"), "moved value"),
        (base("if n > 0 { n + 1"), "unclosed delimiter"),
        (base("(n + 1]"), "delimiter"),
        (base("if n > 0 { return n; } }\n    n"), "delimiter"),
        (base("let _ = \"é; n"), "unterminated"),
        (base("/* n + 1"), "unterminated"),
        (base("let _ = “x”; n + 1"), "unknown start of token"),
        ("pub fn base(n: i32 -> i32 {\n    n + 1\n}".into(), "delimiter"),
        ("pub fn base(n: i32) -> i32\n    [n].map(|n| { n + 1 })[0]\n}".into(), "delimiter"),
        (with("match n { ONE => 2, _ => 0 }", "const ONE = 1;"), "missing type"),
        (with("drop(n); 2", "fn drop(n: Int) {}"), "cannot find type"),
        (
            with("let _p = P; n + 1", "struct P; impl Drop for P { fn drop(self) {} }"),
            "incompatible type",
        ),
        (base("nothing!(n)"), "cannot find macro"),
        ("pub fn base(n: i32) -> i32{x}".into(), "cannot find value"),
        ("pub fn base(n: Int) -> i32 { n + 1 }".into(), "cannot find type"),
        ("pub fn base(n i32) -> i32 { n + 1 }".into(), "expected one of"),
        ("pub function base(n: i32) -> i32 { n + 1 }".into(), "function"),
        (base("todo!()") + BASE, "defined multiple times"),
        (with("help(n)", "fn help(n: i32) -> i32 { n.plus(1) }"), "no method named"),
        (with("help(n)", "fn help(n: Int) -> i32 { n + 1 }"), "cannot find type"),
        (
            with(
                "help(n).sum()",
                "fn help(n: i32) -> impl Iterator<Item = i32> { [n, one].into_iter() }",
            ),
            "`one`",
        ),
        (
            with("n + ONE", "const fn one() -> i32 { true }\nconst ONE: i32 = one();"),
            "mismatched types",
        ),
        (with("n + ONE", "const ONE: i32 = 1"), "expected `;`"),
        (with("max(n, 2)", "use std::cpm::max;"), "unresolved import"),
        (with("max(n, 2)", "use std::cmp::max"), "expected"),
        (with("P { n }.n + 1", "struct P { n: Int }"), "cannot find type"),
        (with("next!(n)", "macro_rules! next { ($n:expr) => { $n + one } }"), "`one`"),
        (
            with("inner::help(n)", "mod inner { pub fn help(n: i32) -> i32 { n + true } }"),
            "cannot add",
        ),
        (
            with(
                "help::<u8>(n)",
                "fn help<T>(n: i32) -> i32 { const { assert!(size_of::<T>() > 1) }; n + 1 }",
            ),
            "assertion failed",
        ),
        (
            with(
                "P.to_string().len() as i32 + n",
                "struct P; impl std::fmt::Display for P { fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.put(1) } }",
            ),
            "no method named",
        ),
        (
            with(
                "let _p = P; n + 1",
                "struct P; impl Drop for P { #[inline(always)] fn drop(&mut self) { 1 } }",
            ),
            "mismatched types",
        ),
        (
            with(
                "TABLE[0](n)",
                "static TABLE: [fn(i32) -> i32; 1] = [größer]; fn größer(n: i32) -> i32 { m }",
            ),
            "`m`",
        ),
    ];
    let course = course("[rules]");
    for (source, word) in rows {
        let outcome = course.grade(&format!("{source}\n{REST}"));
        println!("{source}");
        outcome.assert_fails(&[("base", BROKEN), ("caller", BROKEN)]);
        for function in ["base", "caller"] {
            assert_has(&outcome.message(function), &[word, "work.rs:"]);
            assert!(
                !["__s", "__r", "::panic"]
                    .iter()
                    .any(|ours| outcome.message(function).contains(ours)),
                "{}",
                outcome.message(function)
            );
        }
    }
}

#[test]
fn a_mistake_that_nothing_uses_is_shown_and_costs_nothing() {
    let course = course("");
    let rows = [
        "fn unused() -> i32 { true }",
        "use rand::Rng;",
        "use std::{cmp::{max, most}, mem};\nconst _: fn(i32, i32) -> i32 = max;",
        "mod tests;",
        "#[global_allocator] static A: std::alloc::System = std::alloc::System;",
        "#[cfg(test)] mod tests { #[test] fn t() { let = 1 } }",
        "struct P; impl P { fn good() {} fn bad() { 1 } }",
        "let x = 1;",
        "}",
        "fn main( {",
        "use std::mem;\n//! Out of place.",
        "/* A heading",
        "use std::collections::Vec;",
        "use std::cmp::max as base;",
    ];
    for extra in rows {
        println!("{extra}");
        let outcome = course.grade(&format!("{extra}\n{BASE}{REST}"));
        outcome.assert_fails(&[]);
        assert_has(outcome.json()["harmless_errors"][0].as_str().unwrap(), &["work.rs:"]);
    }
    course.grade(&format!("{BASE}{REST}/// Documents nothing.\n")).assert_fails(&[]);
}

#[test]
fn slips_that_cancel_out_or_are_indented_cost_only_their_own_functions() {
    let course = Course::of_checks(&["a", "b", "c", "d"], "");
    let file = |a: &str, c: &str| {
        let function = |(name, body)| format!("pub fn {name}() -> bool {{\n    {body}\n}}\n");
        [("a", a), ("b", "true"), ("c", c), ("d", "true")].map(function).concat()
    };
    let open = "if true { true";
    for source in [
        file(open, "true }"),
        file("\"; true", "\"; true"),
        file(open, open).replace('\n', "\n  ").replacen("pub", "  pub", 1),
        file(open, open).replace("\npub", "\n pub"),
    ] {
        println!("{source}");
        course.grade(&source).assert_fails(&[("a", BROKEN), ("c", BROKEN)]);
    }
    course
        .grade(&(file("true", "true") + "/* The first try:\n" + &file("false", "false")))
        .assert_fails(&[]);
}

#[test]
fn leaving_out_any_one_mark_of_a_function_costs_no_other() {
    let function = "pub fn base(n: i32) -> i32 {\n    let v = [(n, \"\")];\n    if n > 0 { v[0].0 + 1 } else { 0 }\n}\n";
    let course = course("");
    for (offset, mark) in function.match_indices(|c: char| "(){}[]\";:,".contains(c)) {
        let outcome =
            course.grade(&format!("{}{}{REST}", &function[..offset], &function[offset + 1..]));
        assert_eq!(
            Vec::from_iter(outcome.failures().keys()),
            ["base", "caller"],
            "{mark} at {offset}"
        );
    }
}

#[test]
fn one_bad_import_or_method_leaves_its_neighbours() {
    let source = "use std::cmp::{max, most};
        struct P(i32);
        impl P { fn good(&self) -> i32 { self.0 } fn bad(&self) -> i32 { self.1 } }
        impl std::fmt::Debug for P { fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { 1 } }
        pub fn base(n: i32) -> i32 { max(P(n).good(), 2) }
        pub fn caller(n: i32) -> i32 { P(n).bad() }
        pub fn apart(n: i32) -> i32 { most(n) }";
    course("").grade(source).assert_fails(&[("caller", BROKEN), ("apart", BROKEN)]);
}

#[test]
fn several_errors_of_different_kinds_are_each_shown_at_their_own_line() {
    let course =
        Course::of_checks(&["syntax", "name", "types", "borrow", "late", "fine"], "[rules]");
    let outcome = course.grade(
        "pub fn syntax() -> bool { true +* }
        pub fn name() -> bool { tru }
        pub fn types() -> bool { Vec::<u8>::new() }
        pub fn borrow() -> bool { let x = true; x = false; x }
        pub fn late() -> bool { const { 1 / 0 > 0 } }
        pub fn fine() -> bool { true }",
    );
    let broken = ["syntax", "name", "types", "borrow", "late"];
    outcome.assert_fails(&broken.map(|name| (name, BROKEN)));
    for (index, name) in broken.iter().enumerate() {
        assert_has(&outcome.message(name), &[&format!("work.rs:{}:", index + 1)]);
    }
    assert_has(&outcome.message("types"), &["found `Vec<u8>`"]);
}

#[test]
fn absent_private_and_misfitting_functions() {
    let course = course("");
    let grade = |base: &str| course.grade(&format!("{base}\n{REST}"));
    grade("").assert_fails(&[("base", "missing"), ("caller", BROKEN)]);
    grade("#[cfg(test)] pub fn base(n: i32) -> i32 { n + 1 }")
        .assert_fails(&[("base", "missing"), ("caller", BROKEN)]);
    grade("pub fn base(n: i64) -> i64 { n + 1 }")
        .assert_fails(&[("base", "wrong_signature"), ("caller", BROKEN)]);
    grade("pub fn base(n: i32, m: i32) -> i32 { n + m }")
        .assert_fails(&[("base", "wrong_signature"), ("caller", BROKEN)]);
    // A caller that compiles is judged by its answers.
    grade("fn base(n: i32) -> i32 { n + 1 }").assert_fails(&[("base", "missing")]);
    // These verdicts take precedence over the error in the body.
    grade("fn base(n: i32) -> i32 { m }").assert_fails(&[("base", "missing"), ("caller", BROKEN)]);
    grade("pub fn base(n: u8) -> i32 { m }")
        .assert_fails(&[("base", "wrong_signature"), ("caller", BROKEN)]);
    course.grade("").assert_fails(&["base", "caller", "apart"].map(|name| (name, "missing")));
}

#[test]
fn equivalent_signatures_are_accepted_and_stricter_ones_are_not() {
    let course = Course::new(
        &[("fn first<T: Clone + PartialEq>(x: &[T], n: i32) -> Vec<T>", "first([1, 2], 1)", "[1]")],
        "",
    );
    let body = "{ x[..n as usize].to_vec() }";
    let accepted = [
        format!("type List<T> = Vec<T>; type Int = i32; pub fn first<U: Clone>(x: &[U], mut n: Int) -> List<U> {body}"),
        format!("pub fn first<'a, T>(x: &'a [T], n: i32) -> std::vec::Vec<T> where T: Clone + 'a {body}"),
        format!("mod inner {{ pub fn other<T: Clone>(x: &[T], n: i32) -> Vec<T> {body} }} pub use inner::other as first;"),
        format!("#![deny(warnings)]\n#[deprecated] #[must_use] pub fn first<T: Clone>(x: &[T], n: i32) -> Vec<T> {body} pub fn spare() {{}}"),
        "pub fn first<T: Clone>(x: impl AsRef<[T]>, n: impl Into<i64>) -> Vec<T> { x.as_ref()[..n.into() as usize].to_vec() }".into(),
    ];
    accepted.iter().for_each(|source| course.grade(source).assert_fails(&[]));
    for head in [
        "<T: Copy>(x: &[T], n: i32) -> Vec<T>",
        "(x: &[i32], n: i32) -> Vec<i32>",
        "<T: Clone>(x: &Vec<T>, n: i32) -> Vec<T>",
        "<T: Clone + 'static>(x: &[T], n: i32) -> Vec<T>",
    ] {
        course
            .grade(&format!("pub fn first{head} {body}"))
            .assert_fails(&[("first", "wrong_signature")]);
    }
}

#[test]
fn an_assignment_can_choose_all_or_nothing() {
    let course = course("partial_credit = false");
    course.grade(&format!("{BASE}{REST}")).assert_fails(&[]);
    course
        .grade(&format!("{BASE}{REST} fn unused() {{ 1 }}"))
        .assert_fails(&["base", "caller", "apart"].map(|name| (name, BROKEN)));
    course.grade(&format!("{}{REST}", &BASE[4..])).assert_fails(&[
        ("base", "missing"),
        ("caller", BROKEN),
        ("apart", BROKEN),
    ]);
    course
        .grade(&format!("{BASE}{}", REST.replace("-n", "n")))
        .assert_fails(&[("apart", "wrong_answer")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_symbol_that_does_not_exist_is_the_students_fault() {
    let outcome = Course::of_checks(&["a"], "").grade_both_ways("unsafe extern \"C\" { safe fn no_such_thing() -> bool; } pub fn a() -> bool { no_such_thing() }");
    outcome.assert_fails(&[("a", "crashed")]);
    assert_has(&outcome.message("a"), &["no_such_thing"]);
}
