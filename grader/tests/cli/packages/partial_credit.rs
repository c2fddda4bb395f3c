//! Tests that code which doesn't compile costs only the tests that meet it.

use super::Lab;
use crate::harness::assert_has;

const LIB: &str = "pub mod card;\npub mod hand;\npub use card::Card;\npub use hand::Hand;
pub trait Score { fn low(&self) -> u32; fn high(&self) -> u32; fn best(&self) -> u32 { 0 } }\n";
const CARD: &str = "#[derive(Debug, PartialEq)]
pub struct Card(pub u32);
impl Card {
    pub fn rank(&self) -> u32 { self.0 }
    pub fn name(&self) -> String { self.0.to_string() }
}
";
const HAND: &str = "use crate::{Card, Score};
pub struct Hand(pub Vec<Card>);
impl Hand {
    pub fn total(&self) -> u32 { self.0.iter().map(Card::rank).sum() }
    pub fn size(&self) -> usize { self.0.len() }
}
impl Score for Hand {
    fn low(&self) -> u32 { 1 }
    fn high(&self) -> u32 { 11 }
    fn best(&self) -> u32 { 0 }
}
impl Iterator for Hand {
    type Item = Card;
    fn next(&mut self) -> Option<Card> { self.0.pop() }
}
";
const TESTS: &str = "use lab::{Card, Hand, Score};
fn hand() -> Hand { Hand(vec![Card(1), Card(2)]) }
#[test] fn rank() { assert_eq!(Card(3).rank(), 3) }
#[test] fn name() { assert_eq!(Card(3).name(), \"3\") }
#[test] fn total() { assert_eq!(hand().total(), 3) }
#[test] fn size() { assert_eq!(hand().size(), 2) }
#[test] fn low() { assert_eq!(hand().low(), 1) }
#[test] fn high() { assert_eq!(hand().high(), 11) }
#[test] fn best() { assert_eq!(hand().best(), 0) }
#[test] fn next() { assert_eq!(hand().next(), Some(Card(2))) }
macro_rules! cases { ($($name:ident: $value:expr,)*) => { $(#[test] fn $name() { assert!($value) })* } }
cases! {
    made_name: !Card(1).name().is_empty(),
    made_size: hand().size() > 0,
}
";

fn lab(rest_of_manifest: &str) -> Lab {
    let starter =
        [("src/lib.rs", LIB), ("src/card.rs", ""), ("src/hand.rs", ""), ("tests/it.rs", TESTS)];
    Lab::new(&starter, &[("src/card.rs", CARD), ("src/hand.rs", HAND)], rest_of_manifest)
}

fn with(lab: &Lab, right: &str, wrong: &str) -> crate::harness::Outcome {
    assert!(CARD.contains(right) || HAND.contains(right));
    lab.json(&[
        ("src/card.rs", &CARD.replace(right, wrong)),
        ("src/hand.rs", &HAND.replace(right, wrong)),
    ])
}

#[test]
fn a_body_that_does_not_compile_costs_the_tests_that_reach_it_from_any_file() {
    let lab = lab("");
    for wrong in ["{ self.1 }", "{ self.0 + }", "{ (self.0 }"] {
        let outcome = with(&lab, "{ self.0 }", wrong);
        outcome.assert_tests_fail(&[("it::rank", "compile_error"), ("it::total", "compile_error")]);
        assert_has(&outcome.test_message("it::total"), &["work/src/card.rs:4"]);
    }
}

#[test]
fn a_missing_or_private_method_costs_the_tests_that_name_it() {
    let lab = lab("");
    for wrong in ["pub fn label", "fn name"] {
        with(&lab, "pub fn name", wrong)
            .assert_tests_fail(&[("it::name", "missing"), ("it::made_name", "missing")]);
    }
}

#[test]
fn a_wrong_signature_costs_the_tests_that_call_it() {
    let outcome = with(&lab(""), "size(&self)", "size(&self, _: u8)");
    outcome.assert_tests_fail(&[
        ("it::size", "wrong_signature"),
        ("it::made_size", "wrong_signature"),
    ]);
}

#[test]
fn a_traits_other_methods_are_tested_when_one_is_missing_or_does_not_fit() {
    let lab = lab("");
    with(&lab, "fn high(&self) -> u32 { 11 }", "").assert_tests_fail(&[("it::high", "missing")]);
    with(&lab, "high(&self) -> u32", "high(&self) -> u64")
        .assert_tests_fail(&[("it::high", "wrong_signature")]);
    with(&lab, "fn next(&mut self) -> Option<Card> { self.0.pop() }", "")
        .assert_tests_fail(&[("it::next", "missing")]);
}

#[test]
fn a_traits_default_never_runs_in_place_of_a_method_that_was_removed() {
    let failed =
        with(&lab(""), "best(&self) -> u32 { 0 }", "best(&self) -> u64 { 7 }").failed_tests();
    assert!(failed.contains_key("it::best") && !failed.contains_key("it::total"), "{failed:?}");
}

#[test]
fn a_file_that_is_left_empty_costs_only_the_tests_that_need_it() {
    let failed = lab("").json(&[("src/card.rs", CARD)]).failed_tests();
    assert_eq!(
        Vec::from_iter(failed.keys()),
        ["it::best", "it::high", "it::low", "it::made_size", "it::next", "it::size", "it::total"]
    );
    assert!(failed.values().all(|verdict| verdict == "missing"), "{failed:?}");
}

#[test]
fn an_error_that_no_test_meets_is_shown_and_a_lint_fails_nothing() {
    let outcome = with(
        &lab(""),
        "#[derive",
        "#![deny(warnings)]\nfn unused() { let x = 255_u8 + 1; }\nfn broken() { nothing }\n#[derive",
    );
    outcome.assert_tests_fail(&[]);
    assert_has(&outcome.json()["harmless_errors"].to_string(), &["cannot find value `nothing`"]);
}

#[test]
fn without_partial_credit_one_error_costs_every_test() {
    assert_eq!(
        with(&lab("partial_credit = false"), "{ self.0 }", "{ self.1 }").failed_tests().len(),
        10
    );
}

#[test]
fn another_crate_is_an_error_that_names_the_allowed_ones() {
    let outcome = with(&lab(""), "{ self.0.len() }", "{ rand::random() }");
    outcome.assert_tests_fail(&[("it::size", "compile_error"), ("it::made_size", "compile_error")]);
    let message = outcome.test_message("it::size");
    assert!(
        message.contains("allows no crate but `std`") && !message.contains("cargo add"),
        "{message}"
    );
}

#[test]
fn a_macro_that_fails_as_it_expands_costs_only_the_tests_that_reach_it() {
    let with = |body| {
        format!(
            "pub fn one() -> i32 {{ 1 }}
            #[macro_export] macro_rules! sum {{ ($($x:expr),*) => {{ {body} }} }}
            #[macro_export] macro_rules! twice {{ ($x:expr) => {{ $crate::sum!($x, $x) }} }}"
        )
    };
    let tests = "#[test] fn one() { assert_eq!(lab::one(), 1) }
        #[test] fn sum() { assert_eq!(lab::sum!(1, 2), 3) }
        #[test] fn twice() { assert_eq!(lab::twice!(2), 4) }";
    let outcome = Lab::of_library(&with("0 $(+ $x)*"), tests, "").library(&with("0 + $x"));
    outcome.assert_tests_fail(&[("it::sum", "compile_error"), ("it::twice", "compile_error")]);
    assert_has(&outcome.test_message("it::sum"), &["still repeating", "work/src/lib.rs:2"]);
}

#[test]
fn an_unclosed_quote_or_comment_leaves_the_tests_in_the_same_file_whole() {
    let with = |body: &str| {
        format!(
            "pub fn one() -> i32 {{\n    1\n}}\n\npub fn two() -> String {{\n    {body}\n}}\n
#[cfg(test)]\nmod tests {{\n    use super::*;\n
    #[test]\n    fn first() {{\n        assert_eq!(one(), 1, \"one\");\n    }}\n
    #[test]\n    fn second() {{\n        assert_eq!(two(), \"2\");\n    }}\n}}\n"
        )
    };
    let lab = Lab::new(
        &[("src/lib.rs", &with("todo!()"))],
        &[("src/lib.rs", &with("2.to_string()"))],
        "",
    );
    for wrong in ["\"2.into()", "/* 2.to_string()", "(2.to_string()", "{ 2.to_string()"] {
        let outcome = lab.library(&with(wrong));
        outcome.assert_tests_fail(&[("lib::tests::second", "compile_error")]);
        let message = outcome.test_message("lib::tests::second");
        assert!(message.contains("work/src/lib.rs") && !message.contains("include!"), "{message}");
    }
}

#[test]
fn a_doc_comment_at_the_end_of_a_block_costs_nothing() {
    let lab = lab("");
    for last in ["{ self.0.len() }", "u32 { 0 }"] {
        with(&lab, last, &format!("{last}\n    /// More to come.")).assert_tests_fail(&[]);
    }
}

#[test]
fn a_message_quotes_an_assertion_as_the_staff_wrote_it() {
    let message = with(&lab(""), "pub fn rank", "pub fn grade").test_message("it::rank");
    let lines = Vec::from_iter(message.lines().skip_while(|it| !it.contains("assert_eq!")));
    assert!(lines[0].ends_with("fn rank() { assert_eq!(Card(3).rank(), 3) }"), "{message}");
    assert_eq!(lines[1].find("^^^^"), lines[0].rfind("rank"), "{message}");
}

#[test]
fn an_unclosed_quote_ends_before_the_next_item_and_a_closed_string_stays_whole() {
    let lab = Lab::of_checks(&["first", "second"], "");
    let source = "pub fn first() -> bool {\n    let grid = \"\n#[]#\npub \";\n    !grid.is_empty()\n}\n
fn unused() {\n    println!(\"a);\n}\n\nconst YES: bool = true;\n\npub fn second() -> bool {\n    YES\n}\n";
    lab.library(source).assert_tests_fail(&[]);
}
