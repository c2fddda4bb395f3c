//! Tests what repair makes of a file, given where the errors are. `tests/cli/meaning.rs` shows with
//! the real compiler that the placeholders do their job.

use super::*;

fn cause(message: &str) -> Cause {
    Cause { kind: FaultKind::CompileError, message: message.to_owned().into() }
}

/// Reports an error at the place where `word` first stands in the repaired text.
fn report_error(repairs: &mut Repairs, word: &str) -> bool {
    let offset = repairs.text().find(word).unwrap();
    repairs.take_out(&[PlacedError::at(offset, cause(word))])
}

/// Repairs `source` in one round for each of `errors`.
fn repaired<'a>(source: &'a str, errors: &[&str]) -> Repairs<'a> {
    let mut repairs = Repairs::new(source);
    errors.iter().for_each(|word| assert!(report_error(&mut repairs, word), "{word} in {source}"));
    repairs
}

fn squeezed(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Lists the repairs in the form `removed impl T P, stubbed fn k`.
fn summary(repairs: &Repairs) -> String {
    let line = |(item, repair): (&Item, &Repair)| {
        let keyword = ItemTokens::of(repairs.original, item).keyword();
        let how = if repair.is_removed { "removed" } else { "stubbed" };
        format!("{how} {keyword} {}", item.names.join(" "))
    };
    Vec::from_iter(repairs.repaired().map(line)).join(", ")
}

#[test]
fn an_item_takes_with_it_only_what_would_change_its_meaning() {
    let rows: &[(&str, &[&str], &str)] = &[
        ("fn a() { BAD } fn b() { a() }", &["BAD"], "stubbed fn a"),
        ("fn a(x: BAD) {} fn b() { let a = || 1; a(); }", &["BAD", "BAD"], "removed fn a"),
        ("struct P; impl P { fn a(x: BAD) {} fn b() {} }", &["BAD", "BAD"], "removed fn a"),
        ("impl T for P { fn k(&self) { BAD } }", &["BAD"], "stubbed fn k"),
        (
            "impl T for P { fn k(&self) -> BAD {} }",
            &["BAD", "BAD"],
            "removed impl T for P, removed fn k",
        ),
        ("impl T for P { const N: BAD = 1; }", &["BAD"], "removed impl T for P, removed const N"),
        (
            "trait T { fn k(x: BAD); } impl T for P { fn k(x: WORSE) {} }",
            &["BAD", "WORSE", "WORSE"],
            "removed fn k, removed fn k",
        ),
        (
            "impl K<BAD> for P {} impl K<u8> for P {} impl K<u8> for Q {}",
            &["BAD"],
            "removed impl K BAD for P, removed impl K u8 for P",
        ),
        (
            "impl BAD for P {} impl Deref for P {} impl Clone for P {}",
            &["BAD"],
            "removed impl BAD for P, removed impl Deref for P",
        ),
        ("struct P; impl BAD for P { fn k() {} }", &["BAD"], "removed impl BAD for P"),
        (
            "struct P; impl BAD for P { fn drop(&mut self) {} }",
            &["BAD"],
            "removed struct P, removed impl BAD for P",
        ),
        (
            "struct P<T>(T); impl<T: BAD> std::ops::Drop for P<T> {}",
            &["BAD"],
            "removed struct P, removed impl T BAD std ops Drop for P T",
        ),
        (
            "use crate::given::P; impl BAD::Drop for P {}",
            &["BAD"],
            "removed use P, removed impl BAD Drop for P",
        ),
        ("struct P; fn a() { impl Drop for P {} BAD }", &["BAD"], "removed struct P, stubbed fn a"),
        ("struct P; fn a() { impl Drop for Q {} BAD }", &["BAD"], "stubbed fn a"),
        ("struct P; impl P { make!(BAD); }", &["BAD"], "removed struct P, removed make make BAD"),
        (
            "struct P; macro_rules! m { ($t:ty, $u:ty) => { impl $t {} } } m!(P, BAD);",
            &["BAD"],
            "removed struct P, removed m m P BAD",
        ),
        (
            "struct P; thread_local!(static X: P = BAD);",
            &["BAD"],
            "removed thread_local thread_local static X P BAD",
        ),
        (
            "struct P<T>(T); impl P { fn a() {} }",
            &["impl P", "for  P"],
            "removed struct P, removed impl P",
        ),
    ];
    for (source, errors, expected) in rows {
        assert_eq!(summary(&repaired(source, errors)), *expected, "{source}");
    }
}

#[test]
fn a_removed_item_leaves_a_placeholder_of_its_own_kind() {
    let rows = [
        ("fn twice(x: BAD) {}", "pub fn r#twice() {} } use self::"),
        ("pub(crate) const fn twice(x: BAD) {}", "pub fn r#twice() {} } pub use self::"),
        ("const one: BAD = 1;", "pub const r#one: () = ();"),
        ("static mut N: BAD = 1;", "pub static r#N: () = ();"),
        ("#[derive(BAD)] struct Unit;", "pub struct r#Unit;"),
        ("enum Option { A(BAD) }", "pub struct r#Option {}"),
        ("trait Clone: BAD {}", "pub trait r#Clone {}"),
        ("mod BAD;", "pub mod r#BAD {}"),
        ("macro_rules! vec { BAD }", "macro_rules! r#vec {"),
        (
            "use BAD::{drop, Box, self, all::*};",
            "pub fn r#drop() {} #[deprecated(note = \"`__removed_0`\")] pub struct r#Box; }",
        ),
        ("use a::{b, BAD as drop};", "use a::{b, };mod __removed_2 {"),
        ("impl P { fn len(&mut self, n: BAD) {} }", "pub fn r#len(&mut self) {}"),
        ("impl P { fn len(mut self, n: BAD) {} }", "pub fn r#len(self) where Self: Sized {}"),
        ("impl P { const N: BAD = 1; }", "pub const r#N: () = ();"),
        ("trait T { fn new(n: &BAD); }", "] fn r#new() {}"),
        (
            "impl<F: Fn() -> u8> BAD for P<F>\nwhere F: Copy { fn k(&self) { fn inner() {} } }",
            "fn r#k(&self) {} } impl <F: Fn() -> u8> __removed_0 for P<F> where F: Copy {}",
        ),
    ];
    for (source, expected) in rows {
        let mut repairs = repaired(source, &["BAD"]);
        if repairs.repaired().all(|(_, repair)| !repair.is_removed) {
            report_error(&mut repairs, "BAD");
        }
        let text = repairs.text();
        assert!(squeezed(&text).contains(expected), "{text}");
        assert_eq!(text.lines().count(), source.lines().count());
    }
}

#[test]
fn some_items_need_no_placeholder() {
    for source in [
        "use std::BAD::Vec;",
        "use BAD::*;",
        "const _: BAD = 1;",
        "impl From<BAD> for P { fn from() {} }",
        "let x = BAD;",
    ] {
        assert_eq!(repaired(source, &["BAD"]).text().trim(), "", "{source}");
    }
}

#[test]
fn an_error_after_added_text_is_placed_in_its_own_item() {
    let source = "fn a() { A } const B: B = 1; fn c() { C } fn d() { D }";
    let repairs = repaired(source, &["A", "B =", "D"]);
    assert_eq!(summary(&repairs), "stubbed fn a, removed const B, stubbed fn d");
}

#[test]
fn a_use_of_a_placeholder_is_traced_to_the_students_own_error() {
    let mut repairs = repaired(
        "const A: FIRST = 1; const B: SECOND = 1; fn a() { B + oops }",
        &["FIRST", "SECOND"],
    );
    let at = |word| PlacedError::at(repairs.text().rfind(word).unwrap(), cause("ours"));
    repairs.take_out(&[at("oops"), PlacedError { names: vec!["A", "__removed_1"], ..at("B +") }]);
    let (_, repair) = repairs.repaired().last().unwrap();
    assert!(repair.causes == [cause("SECOND")]);
}

#[test]
fn of_two_definitions_one_stays_only_if_there_is_no_doubt() {
    let rows = [
        ("fn x() {} fn x() {}", "removed fn x, removed fn x"),
        ("use a::x; fn x() {}", "removed use x"),
        ("use a::x; use b::x;", "removed use x, removed use x"),
        ("use a::{x, y}; use a::x;", "removed use x"),
        ("use std::a::x; use std::b::x;", "removed use x"),
        ("use std::a::y as x; use std::a::x;", "removed use x, removed use x"),
    ];
    for (source, expected) in rows {
        let places = vec![source.find('x').unwrap(), source.rfind('x').unwrap()];
        let mut repairs = Repairs::new(source);
        repairs.take_out(&[PlacedError {
            is_defined_twice: true,
            places: places.clone(),
            ..PlacedError::at(places[1], cause(""))
        }]);
        assert_eq!(summary(&repairs), expected, "{source}");
    }
}
