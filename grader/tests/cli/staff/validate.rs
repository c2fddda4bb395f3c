//! `grader validate` finds each thing that it claims to.

use super::generators::{RIGHT, course};
use super::read;
use crate::harness::assert_has;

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
