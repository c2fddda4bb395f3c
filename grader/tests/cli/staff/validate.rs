//! Tests that `grader validate` finds each kind of mistake that it claims to find.

use super::generators::{RIGHT, course};
use super::read;
use crate::harness::{Course, assert_has};

const PATCH: &str = "about = 'Takes the least.'\nfails = { largest = 'wrong_answer' }\n--- a/work.rs\n+++ b/work.rs\n@@ -1 +1 @@\n";

#[test]
fn each_flaw_is_found_and_no_other() {
    let (model, stub) = ("tests/work/model.rs", "tests/work/stub.rs");
    let (manifest, patch) = ("tests/work/assignment.toml", "tests/work/samples/wrong/least.patch");
    let hungry = "{ std::hint::black_box(vec![1_u8; 3 << 20]); list";
    let deep = "{ fn down(n: u32) -> u32 { let a = std::hint::black_box([n; 256]); if n == 0 { 0 } else { down(n - 1) + std::hint::black_box(a)[0] } } down(600); list";
    let rows = [
        (model, "", "", "work is fit to release"),
        (
            manifest,
            "functions = [",
            "secret_points = 2\nfunctions = [",
            "`secret_points` is 2, but the secret tests hold 1",
        ),
        (manifest, "functions = [", "functions = ['fn spare()', ", "`spare` has no test"),
        (
            manifest,
            "[limits]",
            "[rules]\ndeny = ['Iterator::fold']\n[limits]",
            "doesn't allow `Iterator::fold`",
        ),
        (model, "{ list", hungry, "a/0 needs more than a fifth of its `memory` of 10 MiB"),
        (model, "{ list", deep, "a/0 needs more than a fifth of its `stack` of 2 MiB"),
        ("tests/work/public/a.toml", " 2 ", " 1 ", "a/0: wrong answer"),
        (stub, "Ord + Copy", "Ord", "`largest` differs from the manifest's"),
        (stub, "todo!()", "list[list.len() - 1]", "it passes a/0"),
        (stub, "todo!()", "", "a/0: doesn't compile"),
        (stub, "pub fn", &format!("// {RIGHT}\npub fn"), "would give students all of"),
        (patch, "wrong_answer", "panicked", "fails otherwise than it declares"),
        (patch, "T::min", "Ord::max", "least.patch is wrong, but earns full marks"),
        (patch, "-pub fn", "-fn", "least.patch doesn't fit the reference"),
        ("tests/work/samples/right/same.rs", "T::max", "T::min", "same.rs is right, but fails a/0"),
        ("tests/work/given.rs", "ONE", "TWO", "given.rs differs from"),
    ];
    for (file, old, new, finding) in rows {
        let course = course(
            "support = ['support/given.rs']\n[limits]\nmemory = '10MiB'\nstack = '2MiB'",
            "count = 5\nfunction = 'largest'",
        );
        for file in ["tests/work/given.rs", "tests/work/support/given.rs"] {
            course.write(file, "pub const ONE: u8 = 1;");
        }
        course.write(model, format!("{RIGHT}\n"));
        course.write("tests/work/samples/right/same.rs", RIGHT);
        if file != model || old.is_empty() {
            course
                .write(patch, format!("{PATCH}-{RIGHT}\n+{}\n", RIGHT.replace("T::max", "T::min")));
        }
        course.write(file, read(&course, file).replace(old, new));
        let outcome = course.run(&["validate"]);
        assert_has(&(outcome.stdout.clone() + &outcome.stderr), &[finding]);
        assert_eq!(outcome.status, i32::from(!old.is_empty()), "{}", outcome.stdout);
        // A function that no file has is missing from the reference and the template too.
        let expected = if new.contains("spare") { 2 } else { usize::from(!old.is_empty()) };
        assert_eq!(outcome.stdout.matches('✗').count(), expected, "{}", outcome.stdout);
    }
}

fn with_model(signature: &str, call: &str, expect: &str, body: &str, rules: &str) -> Course {
    let manifest = format!("reference = 'model.rs'\ntemplate = 'stub.rs'\n{rules}");
    let course = Course::new(&[(signature, call, expect)], &manifest);
    course.write("tests/work/model.rs", format!("pub {signature} {{ {body} }}"));
    course.write("tests/work/stub.rs", format!("pub {signature} {{ todo!() }}"));
    course
}

#[test]
fn a_pattern_that_can_fit_nothing_is_reported() {
    #[rustfmt::skip]
    let fitting = [
        "std", "std::mem", "core::mem::transmute", "transmute", "drop", "std::io::stdin", "Vec::push", "std::vec::Vec::push",
        "slice::sort", "sort_by_key", "Iterator::map", "i64::abs", "std::f64::sqrt", "str::chars", "String::push", "Entry::or_insert",
        "std::collections::HashMap", "HashMap::new", "hash_map::Entry", "std::sync::mpsc", "Rc", "array::map", "Mutex::lock",
    ];
    let unfitting = [
        ("std::colections", "did you mean `collections`?"),
        ("std::Vec", "did you mean `std::vec::Vec`?"),
        ("std::collections::Vec", "did you mean `std::vec::Vec`?"),
        ("Itertor::map", "did you mean `Iterator`?"),
        ("Iterator::mapp", "no function, type or module `mapp`"),
        ("Vec::contains", "from `slice::contains`"),
        ("String::chars", "from `str::chars`"),
        ("Vec::extend", "as in `Extend::extend`"),
        ("Vec::pusj", "`Vec` has no method `pusj`"),
        ("println", "rules see no macro"),
        ("alphabetise", "no function, type or module `alphabetise`"),
    ];
    let validate = |rules: String| {
        let course =
            with_model("fn a() -> bool", "a()", "true", "true", &format!("[rules]\n{rules}"));
        course.run(&["validate", "-a", "work"])
    };
    let outcome = validate(format!("allow = ['Range::step_by']\ndeny = {fitting:?}"));
    assert_eq!(outcome.status, 0, "{}", outcome.stdout);
    let outcome = validate("allow = ['Rnage::step_by']\ninstead = { 'Vec::psh' = 'No.' }".into());
    assert_has(&outcome.stdout, &["`Rnage::step_by` in `allow`", "`Vec::psh` in `instead`"]);
    let outcome = validate(format!("deny = {:?}", unfitting.map(|(pattern, _)| pattern)));
    assert_eq!(outcome.status, 1);
    for (pattern, why) in unfitting {
        let start = format!("`{pattern}` in `deny` fits nothing");
        assert_has(
            outcome.stdout.lines().find(|line| line.contains(&start)).unwrap_or(pattern),
            &[why],
        );
    }
}

#[test]
fn a_reference_that_depends_on_the_order_of_a_hash_set_is_refused() {
    let body =
        "list.iter().copied().collect::<std::collections::HashSet<_>>().into_iter().collect()";
    // One of the two orders is what the grading seed gives, and even that one must be refused.
    for expect in ["[1, 2]", "[2, 1]"] {
        let course =
            with_model("fn unique(list: &[u8]) -> Vec<u8>", "unique([1, 2, 1])", expect, body, "");
        let outcome = course.run(&["validate", "-a", "work"]);
        assert_eq!(outcome.status, 1, "{outcome:#?}");
        assert_has(&outcome.stdout, &["a/0", "wrong answer"]);
        let tests = read(&course, "tests/work/public/a.toml");
        course.write("tests/work/public/a.toml", tests + "compare = 'unordered'\n");
        assert_eq!(course.run(&["validate", "-a", "work"]).status, 0);
    }
}
