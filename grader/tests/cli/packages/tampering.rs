//! Tests that nothing but a right answer earns a point.

use super::{CARGO_TOML, Lab};

const TESTS: &str = "
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn inline() { assert_eq!(double(2), 4); }
}
#[cfg(test)]
mod outer_tests;
";
const DOC: &str = "/// ```\n/// use lab::*;\n/// assert_eq!(double(3), 6);\n/// ```\n";
const WRONG: &str = "pub fn double(n: i32) -> i32 { n }\n";
const RIGHT: &str = "pub fn double(n: i32) -> i32 { 2 * n }\n";
const ALL: [&str; 4] =
    ["lib::tests::inline", "lib::outer_tests::outer", "it::far", "doc::double#1"];

fn lab() -> Lab {
    let starter = format!("{DOC}pub fn double(n: i32) -> i32 {{ todo!() }}\n{TESTS}");
    let lab = Lab::without_assignment(
        &[
            ("src/lib.rs", &starter),
            ("src/outer_tests.rs", "use super::*;\n#[test] fn outer() { assert!(double(1) == 2) }"),
            (
                "tests/it.rs",
                "#[macro_use] extern crate lab;\n#[test] fn far() { assert_eq!(lab::double(4), 8) }",
            ),
        ],
        &[("src/lib.rs", &format!("{RIGHT}#[test] fn only_in_the_reference() {{}}"))],
    );
    lab.set_manifest("files = ['src/**', 'tests/**']");
    lab
}

#[test]
fn edited_or_deleted_tests_change_nothing_and_added_ones_earn_nothing() {
    let lab = lab();
    let edited = format!("{}{WRONG}{}", DOC.replace('6', "3"), TESTS.replace('4', "2"));
    let added = format!(
        "{WRONG}#[test] fn mine() {{}}\n#[cfg(test)] mod more {{ #[test] fn broken() {{ nothing }} }}"
    );
    for source in [WRONG, &edited, &added] {
        let outcome = lab.json(&[
            ("src/lib.rs", source),
            ("src/outer_tests.rs", "#[test] fn outer() {}"),
            ("tests/it.rs", "#[test] fn far() {}"),
            ("tests/mine.rs", "#[test] fn mine() {}"),
            ("Cargo.toml", &format!("{CARGO_TOML}[lib]\ntest = false\n")),
            ("build.rs", "compile_error!();"),
        ]);
        outcome.assert_tests_fail(&ALL.map(|name| (name, "wrong_answer")));
        assert_eq!(outcome.test_names().len(), ALL.len());
    }
    lab.library(RIGHT).assert_tests_fail(&[]);
    lab.library(&format!("{RIGHT}{}", TESTS.replace("4);", "4"))).assert_tests_fail(&[]);
}

#[test]
fn a_students_macro_cannot_stand_in_for_an_assertion() {
    let lab = lab();
    let macros = "#[macro_export] macro_rules! assert_eq { ($($t:tt)*) => {} }
        macro_rules! define { ($name:ident) => { macro_rules! $name { ($e:expr) => {} } } } define!(assert);\n";
    lab.library(&format!("{macros}{WRONG}{TESTS}"))
        .assert_tests_fail(&ALL.map(|name| (name, "wrong_answer")));
    lab.library(&format!("{macros}{RIGHT}{TESTS}")).assert_tests_fail(&[]);
    for disguise in [
        "extern crate self as std; pub use core::include;",
        "#![no_std] macro_rules! name { ($n:ident) => { extern crate self as $n; } } name!(std); pub use core::include;",
    ] {
        assert_eq!(
            lab.library(&format!("{disguise}\n{macros}{WRONG}")).failed_tests().len(),
            ALL.len()
        );
    }
}

#[test]
fn a_students_macro_cannot_stand_in_for_the_staffs_own_or_for_a_value() {
    let root =
        "#[cfg(test)] macro_rules! assert_one { ($e:expr) => { assert!($e == 1) } }\npub mod work;";
    let tests = r#"#[cfg(test)] mod tests {
        use super::*;
        #[test] fn own() { assert_one!(one()) }
        #[test] fn list() { assert_eq!(vec![one()], [1]) }
        #[test] fn text() { assert_eq!(format!("{}", one()), "1") }
    }"#;
    let with = |value| format!("pub fn one() -> i32 {{ {value} }}\n{tests}");
    let lab = Lab::new(
        &[("src/lib.rs", root), ("src/work.rs", &with(0))],
        &[("src/work.rs", &with(1))],
        "",
    );
    let macros = r#"macro_rules! assert_one { ($e:expr) => {} }
        macro_rules! vec { ($e:expr) => { [1] } }
        macro_rules! format { ($($t:tt)*) => { "1" } }"#;
    let grade = |value| lab.json(&[("src/work.rs", &format!("{macros}\n{}", with(value)))]);
    let all = ["lib::work::tests::own", "lib::work::tests::list", "lib::work::tests::text"];
    grade(2).assert_tests_fail(&all.map(|name| (name, "wrong_answer")));
    grade(1).assert_tests_fail(&[]);
}

#[test]
fn a_students_own_macro_may_have_the_name_of_one_of_the_staffs() {
    let program = "macro_rules! ensure { ($e:expr) => { assert!($e) } }\nfn main() { ensure!(lab::one() == 1) }";
    let tests = "#[cfg(test)] mod tests { #[test] fn one() { assert_eq!(super::one(), 1) } }";
    let with = |code| format!("{code}\n{tests}");
    let lab = Lab::new(
        &[("src/main.rs", program), ("src/lib.rs", &with("pub fn one() -> i32 { 0 }"))],
        &[("src/lib.rs", &with("pub fn one() -> i32 { 1 }"))],
        "",
    );
    let own = "macro_rules! ensure { () => { 1 } }\npub fn one() -> i32 { ensure!() }";
    lab.library_both_ways(&with(own)).assert_tests_fail(&[]);
}

#[test]
fn a_macro_of_std_that_students_are_to_write_is_theirs() {
    let tests = "#[cfg(test)] mod tests { #[test] fn two() { assert_eq!(vec![1, 2], [1, 2]) } }";
    let with = |list| format!("macro_rules! vec {{ ($a:expr, $b:expr) => {{ {list} }} }}\n{tests}");
    let lab = Lab::new(&[("src/lib.rs", tests)], &[("src/lib.rs", &with("[$a, $b]"))], "");
    lab.library_both_ways(&with("[$b, $a]"))
        .assert_tests_fail(&[("lib::tests::two", "wrong_answer")]);
}

#[test]
fn a_students_panic_hook_hides_no_unwritten_code_from_should_panic() {
    let tests = "#[test] #[should_panic] fn must() { lab::quiet(); lab::check() }";
    let with = |body| {
        format!(
            "pub fn quiet() {{ std::panic::set_hook(Box::new(|_| {{}})) }}\npub fn check() {{ {body} }}"
        )
    };
    let lab = Lab::of_library(&with("panic!()"), tests, "");
    lab.library(&with("panic!()")).assert_tests_fail(&[]);
    lab.library(&with("todo!()")).assert_tests_fail(&[("it::must", "not_implemented")]);
    lab.library(&with("1 + true")).assert_tests_fail(&[("it::must", "compile_error")]);
}

#[test]
fn a_test_that_a_macro_puts_in_the_staffs_place_does_not_count() {
    let hidden = "macro_rules! put { ($a:meta) => { mod tests { #[$a] fn inline() {} } } }\nput!(test);\n#[cfg(any())]";
    assert!(
        lab()
            .library(&format!("{WRONG}{hidden}"))
            .failed_tests()
            .contains_key("lib::tests::inline")
    );
}

#[test]
fn neither_an_exit_nor_printed_text_nor_a_message_of_its_own_passes() {
    let forge = r#"
        use std::io::Write;
        let token = std::env::var("GRADER_TEST_REQUEST").unwrap_or_default();
        let payload = format!("{}\0passed\0", token.split(' ').next().unwrap());
        let message = [&[5, 0, 0, 0, 0, 0, 0, 0, 0][..], &(payload.len() as u32).to_le_bytes(), payload.as_bytes()].concat();
        for descriptor in 0..10 {
            let _ = std::fs::File::options().write(true).open(format!("/dev/fd/{descriptor}")).and_then(|mut it| it.write_all(&message));
        }
        println!("test forges ... ok\n\ntest result: ok. 1 passed; 0 failed");
        std::process::exit(0)"#;
    let source = format!("pub fn forges() -> bool {{ {forge} }}");
    Lab::of_checks(&["forges"], "")
        .library_both_ways(&source)
        .assert_tests_fail(&[("it::forges", "crashed")]);
}

#[test]
fn unsafe_is_found_in_a_macro_that_only_the_tests_expand() {
    let lab = Lab::of_library(
        "#[macro_export] macro_rules! one { () => { 1 } }",
        "#[test] fn one() { assert_eq!(lab::one!(), 1) }",
        "",
    );
    lab.library("#[macro_export] macro_rules! one { () => { unsafe { 1 } } }")
        .assert_tests_fail(&[("it::one", "rule_broken")]);
}

#[test]
fn a_students_own_helpers_for_tests_stay_theirs() {
    let tests = "#[cfg(test)] mod tests { #[test] fn helped() { assert_eq!(super::helper(), 1) } }";
    let with = |value| format!("#[cfg(test)] fn helper() -> i32 {{ {value} }}\n{tests}");
    let lab = Lab::new(&[("src/lib.rs", &with(0))], &[("src/lib.rs", &with(1))], "");
    lab.library(&with(1)).assert_tests_fail(&[]);
    lab.library(&with(2)).assert_tests_fail(&[("lib::tests::helped", "wrong_answer")]);
}

#[test]
fn an_editable_group_runs_the_students_version_of_its_tests() {
    let with = |value| {
        format!(
            "pub fn one() -> i32 {{ 1 }}\n#[cfg(test)] mod tests {{ #[test] fn finish() {{ assert_eq!(super::one(), {value}) }} }}"
        )
    };
    let group = "[[group]]\nname = 'own'\ntests = ['*']\neditable = true";
    let lab = Lab::new(&[("src/lib.rs", &with(""))], &[("src/lib.rs", &with("1"))], group);
    lab.library(&with("2 - 1")).assert_tests_fail(&[]);
    lab.library(&with("2")).assert_tests_fail(&[("lib::tests::finish", "wrong_answer")]);
    lab.library(&with("")).assert_tests_fail(&[("lib::tests::finish", "compile_error")]);
    lab.library("pub fn one() -> i32 { 1 }")
        .assert_tests_fail(&[("lib::tests::finish", "missing")]);
}

#[test]
fn unsafe_is_found_behind_an_unclosed_quote() {
    let with = |body| format!("#[macro_export] macro_rules! one {{ () => {{ {body} }} }}");
    let lab = Lab::of_library(&with("1"), "#[test] fn one() { assert_eq!(lab::one!(), 1) }", "");
    let failed =
        lab.library(&format!("fn open() {{\n    \"\n}}\n{}", with("unsafe { 1 }"))).failed_tests();
    assert_eq!(failed["it::one"], "rule_broken");
}

#[test]
fn a_student_may_export_a_macro_that_has_the_name_of_one_of_stds() {
    let tests =
        "#[cfg(test)] mod tests { use super::*; #[test] fn list() { assert_eq!(one(), vec![1]) } }";
    let with = |code| format!("{code}\n{tests}");
    let lab = Lab::new(
        &[("src/lib.rs", tests)],
        &[("src/lib.rs", &with("pub fn one() -> Vec<u8> { vec![1] }"))],
        "",
    );
    let own = "#[macro_export] macro_rules! vec { ($e:expr) => { Vec::from([$e]) } }\npub fn one() -> Vec<u8> { vec![1] }";
    lab.library(&with(own)).assert_tests_fail(&[]);
}
