//! Tests that repairing a file that doesn't compile never changes its meaning. Code whose meaning
//! would change isn't run.

use crate::harness::{Course, assert_has};

/// Grades a file with `items`, a function `a` with `body`, and a function `b` with the body
/// `bystander`. `b` is meant to pass whatever is wrong in `items`.
fn grade(items: &str, body: &str, bystander: &str) -> crate::harness::Outcome {
    println!("{items}\n{body}");
    Course::of_checks(&["a", "b"], "").grade(&format!(
        "{items}\npub fn a() -> bool {{ {body} }}\npub fn b() -> bool {{ {bystander} }}\n"
    ))
}

const DEREF: &str = "struct P(Vec<u8>); impl std::ops::Deref for P { type Target = Vec<u8>; fn deref(&self) -> &Vec<u8> { &self.0 } }";
const DEFAULT: &str =
    "trait T { const N: i32 = 0; fn k(&self) -> i32 { 0 } } struct P; struct Q; impl T for Q {}";

/// Asserts that only `a` fails. Each row has items with a mistake, a body for `a` that would pass
/// if the broken item were removed, a body for `b` that doesn't need the item, and a word of the
/// expected compile error.
#[track_caller]
fn assert_not_run(rows: &[(&str, &str, &str, &str)]) {
    for (items, body, bystander, word) in rows {
        let outcome = grade(items, body, bystander);
        outcome.assert_fails(&[("a", "compile_error")]);
        let message = outcome.message("a");
        assert_has(&message, &[word, "work.rs:"]);
        assert!(!message.contains("__") && !message.contains("deprecated"), "{message}");
    }
}

#[test]
fn a_default_never_runs_in_place_of_a_broken_override() {
    let with = |items: &str| format!("{DEFAULT}\n{items}");
    let counter = "struct P; impl Iterator for P { type Item = u8; fn next(&mut self) -> Option<u8> { None } fn count(self) -> usiz { 7 } }";
    assert_not_run(&[
        (&with("impl T for P { fn k(&self) -> i23 { 1 } }"), "P.k() == 0", "Q.k() == 0", "i23"),
        (
            &with("impl T for P { fn kk(&self) -> i32 { 1 } }"),
            "fn of(x: impl T) -> i32 { x.k() } of(P) == 0",
            "Q.k() == 0",
            "kk",
        ),
        (&with("impl T for P { const N: i23 = 1; }"), "P::N == 0", "Q::N == 0", "i23"),
        (
            &with(
                "impl T for P { fn k(&self) -> i32 { 0 } }\nimpl T for P { fn k(&self) -> i32 { 1 } }",
            ),
            "P.k() == 0",
            "Q.k() == 0",
            "conflicting",
        ),
        (
            &with("impl T for P {} impl P { fn k(&self) -> i23 { 1 } }"),
            "P.k() == 0",
            "T::k(&P) == 0",
            "i23",
        ),
        (counter, "P.count() == 0", "[1].iter().count() == 1", "usiz"),
        (
            "struct P; impl PartialEq for P { fn eq(&self, _: &P) -> bool { false } fn ne(&self, _: P) -> bool { false } }",
            "P != P",
            "1 != 2",
            "incompatible type",
        ),
    ]);
}

#[test]
fn no_other_method_runs_in_place_of_a_broken_one() {
    let with = |items: &str| format!("{DEREF}\n{items}");
    let (empty, list) = ("P(vec![]).len() == 0", "vec![1].len() == 1");
    assert_not_run(&[
        (
            &with("impl P { fn len(&self) -> usiz { 1 } }"),
            empty,
            "P(vec![]).is_empty() && vec![1].len() == 1",
            "usiz",
        ),
        (
            &with("impl P { fn len(&self) -> usize { 0 } fn len(&self) -> usize { 1 } }"),
            empty,
            list,
            "duplicate",
        ),
        (&with("impl Long for P { fn len(&self) -> usize { 1 } }"), empty, list, "Long"),
        (&with("impl P<u8> { fn len(&self) -> usize { 1 } }"), empty, list, "generic argument"),
        (&with("impl P {\n    fn len(&self) -> usize { (1 }\n}"), empty, list, "delimiter"),
        (
            &with(
                "macro_rules! long { ($t:ty) => { impl $t { fn len(&self) -> usiz { 1 } } } }\nlong!(P);",
            ),
            empty,
            list,
            "usiz",
        ),
        (
            "#[derive(Default)] struct P(u8); impl P { fn default() -> Slf { P(1) } }",
            "P::default().0 == 0",
            "P(0).0 == 0",
            "Slf",
        ),
    ]);
}

#[test]
fn no_other_impl_runs_in_place_of_a_broken_one() {
    let generic = "struct A; trait K<T> { fn k(&self, t: T) -> bool; } impl K<i64> for A { fn k(&self, _: i64) -> bool { true } }";
    let number = "struct W(u8); impl std::ops::Deref for W { type Target = u8; fn deref(&self) -> &u8 { &self.0 } }";
    assert_not_run(&[
        (
            &format!("{generic}\nimpl K<i32> for A {{ fn k(&self, _: i32) -> bol {{ false }} }}"),
            "A.k(1)",
            "let _a = A; true",
            "bol",
        ),
        (
            &format!(
                "{DEREF}\nimpl std::ops::Index<usize> for P {{ type Output = u7; fn index(&self, _: usize) -> &u8 {{ &0 }} }}"
            ),
            "P(vec![1])[0] == 1",
            "P(vec![1]).0[0] == 1",
            "u7",
        ),
        (
            &format!(
                "{number}\nimpl std::fmt::Display for W {{ fn fmt(&self, _: &mut Formatter) -> std::fmt::Result {{ Ok(()) }} }}"
            ),
            "W(1).to_string() == \"1\"",
            "W(1).0 == 1",
            "Formatter",
        ),
        (
            "struct M(u8); impl From<u8> for M { fn from(n: u8) -> Slef { M(n) } }",
            "M::from(1).0 == 1",
            "M(1).0 == 1",
            "Slef",
        ),
        (
            "struct M(u8); impl<T: Into<u8>> From<(T,)> for M { fn from(n: (T,)) -> Slef { todo!() } }",
            "M::from((1u8,)).0 == 1",
            "M(1).0 == 1",
            "Slef",
        ),
        (
            "struct R<T>(T); trait K<A> { fn k(&self, a: A) -> bool; } impl<U> K<u8> for R<U> { fn k(&self, _: u8) -> bool { true } }\nimpl<T> K<i32> for R<T> { fn k(&self, _: i32) -> bol { false } }",
            "K::k(&R(1), 2)",
            "R(1).0 == 1",
            "bol",
        ),
        (
            "struct M; impl From<&str> for M { fn from(_: &str) -> M { M } }\nimpl From<&String> for M { fn from(_: &String) -> Slef { M } }",
            "M::from(&String::new()); true",
            "let _m = M; true",
            "Slef",
        ),
    ]);
}

#[test]
fn a_broken_impl_spares_one_that_cant_be_taken_for_it() {
    let from = |number: &str, other: &str| {
        format!(
            "struct M; impl From<{number}> for M {{ fn from(_: {number}) -> M {{ M }} }}\nimpl From<{other}> for M {{ fn from(_: {other}) -> Slef {{ M }} }}"
        )
    };
    let product = "use std::ops::Mul; struct V; impl Mul<f64> for V { type Output = bool; fn mul(self, _: f64) -> bool { true } }\nimpl Mul<V> for V { type Output = bool; fn mul(self, _: V) -> bol { true } }";
    let rows = [
        (from("usize", "&str"), "M::from(\"\"); true", "M::from(1); true"),
        (from("i32", "Strng"), "M::from(String::new()); true", "let _m: M = 1.into(); true"),
        (product.into(), "V * V", "V * 2.0"),
    ];
    for (items, body, bystander) in rows {
        grade(&items, body, bystander).assert_fails(&[("a", "compile_error")]);
    }
}

#[test]
fn no_other_item_takes_the_name_of_a_broken_one() {
    let is_one = "match 2 { ONE => true, _ => false }";
    assert_not_run(&[
        ("fn drop(x: Nope) {}", "Some(1).map(drop).is_some()", "std::mem::drop(1); true", "Nope"),
        (
            "use std::cmp::*; fn max(a: Nope) {}",
            "max(1, 2) == 2",
            "min(1, 2) == 1 && 1.max(2) == 2",
            "Nope",
        ),
        (
            "fn f() -> bool { true } mod m { use super::*; fn f() -> Nope { false } pub fn g() -> bool { f() } }",
            "m::g()",
            "f()",
            "Nope",
        ),
        (
            "fn drop(x: Nope) {} macro_rules! lose { () => { drop(1) } }",
            "lose!(); true",
            "true",
            "Nope",
        ),
        ("const one: Nope = 1;", "match 2 { one => true, _ => false }", "true", "Nope"),
        ("use numbers::ONE;", is_one, "true", "numbers"),
        ("use numbers::*;", is_one, "let N = 1; N == 1", "numbers"),
        (
            "use std::cmp::Ordring::*;",
            "match 2.cmp(&1) { Less => true, _ => false }",
            "true",
            "Ordring",
        ),
        ("use tools::drop;", "drop(1); true", "true", "tools"),
        (
            "mod x { pub fn f() -> bool { true } } mod y { pub fn f() -> bool { false } } use x::f; use y::f;",
            "f()",
            "x::f()",
            "multiple times",
        ),
        ("struct Box<T>(T, Nope);", "*Box::new(true)", "*std::boxed::Box::new(true)", "Nope"),
        (
            "macro_rules! matches { ($a:nope) => { false } }",
            "matches!(1, 1)",
            "std::matches!(1, 1)",
            "nope",
        ),
    ]);
}

#[test]
fn a_value_is_never_used_without_its_broken_drop() {
    let (body, other) = ("let _p = P(1); true", "let _q = vec![1]; true");
    assert_not_run(&[
        (
            "struct P<T>(T); impl<T> std::ops::Drop for P<T> { fn drop(self) {} }",
            body,
            other,
            "incompatible type",
        ),
        ("struct P(u8); impl Dorp for P { fn drop(&mut self) {} }", body, other, "Dorp"),
        (
            "struct P(u8); fn unused() { impl Drop for P { fn drop(&mut self) {} } oops }",
            body,
            other,
            "oops",
        ),
    ]);
}

#[test]
fn a_broken_item_costs_nothing_where_its_name_means_something_else() {
    let rows = [
        ("fn twice(x: Nope) {}", "let twice = |x: i32| x * 2; twice(1) == 2"),
        ("fn twice(x: Nope) {}", "fn twice(x: i32) -> i32 { x * 2 } twice(1) == 2"),
        (
            "fn twice(x: Nope) {} fn apply(twice: fn(i32) -> i32) -> i32 { twice(1) }",
            "apply(|x| x * 2) == 2",
        ),
        (
            "fn twice(x: Nope) {} mod m { fn twice() -> i32 { 2 } pub fn f() -> i32 { twice() } }",
            "m::f() == 2",
        ),
        (
            "struct Node(Nope); enum Tree { Node(u8) } fn id<Node>(x: Node) -> Node { x }",
            "matches!(id(Tree::Node(1)), Tree::Node(1))",
        ),
        (
            "trait T { fn k(&self) -> bool { true } } impl T for u8 {} impl T for i8 { fn k(&self) -> bool { oops } }",
            "1u8.k()",
        ),
        ("const MAX: Nope = 1;", "u8::MAX == 255"),
        (
            "struct P; impl P { fn len(&self) -> Nope {} fn new() -> Nope {} }",
            "let _p = P; Vec::<u8>::new().len() == 0",
        ),
        (
            "struct P(u8); impl std::fmt::Display for P { fn fmt(self) {} }",
            "P(1).0.to_string() == \"1\"",
        ),
        (
            "impl From<Nope> for String { fn from(_: Nope) -> String { todo!() } }",
            "String::from(\"\").is_empty()",
        ),
        (
            "trait T { fn k(&self) -> Nope; fn m(&self) -> bool; } impl T for u8 { fn k(&self) {} fn m(&self) -> bool { true } }",
            "1u8.m()",
        ),
        ("use std::collections::Vec;", "Vec::<u8>::new().is_empty()"),
        (
            "use std::collections::{HashMap, HashSet}; use std::collections::HashMap;",
            "HashMap::<u8, u8>::new().is_empty()",
        ),
    ];
    for (items, body) in rows {
        let outcome = grade(items, body, "true");
        outcome.assert_fails(&[]);
        assert_has(outcome.json()["harmless_errors"][0].as_str().unwrap(), &["work.rs:1"]);
    }
}
