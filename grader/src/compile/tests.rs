//! Tests the readers of the compiler's output on what the real compiler writes, since none of its
//! formats is stable. `repair` has tests of its own.

use std::fs;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::diagnostic::Diagnostic;
use super::items::{self, ItemEnd, ItemKind};
use super::mir::Mir;
use super::target::{Extras, IR, MIR};
use super::tool::{Limit, ToolResult};
use super::{CompileResult, Target, ir, names, path};
use crate::os::process::Exit;

const SELF_TEST: &str =
    "pub fn __probe(a: &[u8]) -> i8 { a.contains(&0); unsafe { std::mem::transmute(a[0] + 1) } }";
const WITH_EVERYTHING: Target =
    Target::Unoptimised(Extras { has_mir: true, has_lines: true, ..Extras::NONE });

/// Compiles `submission` as the module `s` of a crate whose other code is `root`.
fn compile(target: Target, root: &str, submission: &str) -> (TempDir, CompileResult) {
    let dir = TempDir::new().unwrap();
    let root = format!("#[path = {:?}] pub mod s;\n{root}", names::SUBMISSION);
    fs::write(dir.path().join(names::ROOT), root).unwrap();
    fs::write(dir.path().join(names::SUBMISSION), submission).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.current_dir(&dir).env("RUSTC_BOOTSTRAP", "1").args(target.flags()).arg("--edition=2024");
    let output = rustc.output().unwrap();
    let exit = Exit::Code(output.status.code().unwrap());
    (dir, result(exit, &String::from_utf8(output.stderr).unwrap()))
}

fn result(exit: Exit, output: &str) -> CompileResult {
    ToolResult::Exited { exit, output: output.into(), cpu: Duration::ZERO }.into()
}

fn only_error(submission: &str) -> Diagnostic {
    let (_, result) = compile(Target::Check, "", submission);
    assert_eq!(result.errors().len(), 1, "{result}");
    result.errors()[0].clone()
}

#[test]
fn a_check_writes_no_file() {
    let (dir, result) = compile(Target::Check, "", "pub fn f() {}");
    assert!(result.is_compiled(), "{result}");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
}

#[test]
fn an_error_in_a_macro_is_placed_at_the_outermost_call() {
    let error = only_error("macro_rules! m { () => { absent } }\npub fn f() {\n    m!();\n}");
    assert_eq!(error.place_in(names::SUBMISSION).unwrap().line, 3);
    assert_eq!(error.shown_position().unwrap().line, 1);
    assert!(error.place_in(names::ROOT).is_none());
    assert_eq!(error.names(), ["absent"]);
}

#[test]
fn the_parts_of_a_message_about_one_file_can_be_left_out() {
    let (_, result) = compile(Target::Check, "pub fn g() { s::f(1) }", "pub fn f(hidden: ()) {}");
    let error = &result.errors()[0];
    assert!(error.rendered.contains("hidden"));
    let text = error.without(names::SUBMISSION);
    assert!(text.contains("s::f(1)") && !text.contains("hidden"), "{text}");
}

#[test]
fn a_denied_lint_is_no_error_and_stops_only_the_build_that_heeds_lints() {
    let source = "pub fn f() -> u8 { 256 }";
    let heeding = Target::Unoptimised(Extras { heeds_lints: true, ..Extras::NONE });
    let (_, CompileResult::Denied(lints)) = compile(heeding, "", source) else { panic!() };
    assert_eq!(lints[0].lint(), Some("overflowing_literals"));
    assert!(lints[0].is_on_by_default());
    assert!(compile(Target::PLAIN, "", source).1.is_compiled());
}

#[test]
fn unsafe_is_reported_even_if_the_source_allows_it() {
    let source = "#![allow(unsafe_code)]\npub fn f() { unsafe {} }";
    let (_, CompileResult::Compiled { warnings }) = compile(Target::PLAIN, "", source) else {
        panic!()
    };
    assert_eq!(Vec::from_iter(warnings.iter().map(Diagnostic::lint)), [Some("unsafe_code")]);
}

#[test]
fn a_use_of_a_placeholder_is_an_error_and_comes_first() {
    let source = "pub fn a() -> u8 { true }
        #[deprecated(note = \"`__removed_3`\")] fn b() {} pub fn c() { b() }
        #[deprecated] fn d() {} pub fn e() { d() }";
    let (_, result) = compile(Target::Check, "", source);
    let about = Vec::from_iter(result.errors().iter().map(Diagnostic::is_about_placeholder));
    assert_eq!(about, [true, false]);
}

#[test]
fn only_a_failure_that_the_machine_may_have_caused_is_suspect() {
    let unplaced = |code: &str, message: &str| {
        let code = (!code.is_empty()).then(|| serde_json::json!({ "code": code }));
        let error = serde_json::json!({
            "message": message, "rendered": message, "level": "error", "code": code,
            "spans": [], "children": [],
        });
        result(Exit::Code(1), &error.to_string())
    };
    assert!(unplaced("", "No space left on device").is_suspect());
    assert!(matches!(unplaced("E0463", "can't find `std`"), CompileResult::Unexplained(_)));
    assert!(result(Exit::Code(101), "the compiler panicked").is_suspect());
    assert!(CompileResult::OverLimit(Limit::Stalled).is_suspect());

    assert!(!unplaced("", "undefined symbol: absent").is_suspect());
    assert!(!result(Exit::StackOverflow, "set RUST_MIN_STACK").is_suspect());
    assert!(!compile(Target::Check, "", "extern crate absent;").1.is_suspect());
}

#[test]
fn the_mir_names_a_function_however_it_is_written_but_not_inside_a_macro_of_std() {
    let source = "use std::cmp::max as larger;
        pub fn f(v: &mut Vec<i32>) -> i32 {
            v.push(larger(1, 2));
            let g = i32::abs;
            assert_eq!(g(1), 1);
            N(2, 3)
        }
        const N: fn(i32, u32) -> i32 = i32::pow;";
    let (dir, _) = compile(WITH_EVERYTHING, SELF_TEST, source);
    let mir = Mir::read(&fs::read(dir.path().join(MIR)).unwrap()).unwrap();
    let body = |name| mir.bodies.iter().find(|body| body.name() == name).unwrap();
    let uses = |name| {
        let all = body(name).uses.iter().map(|used| {
            format!("{} {}", used.position.unwrap().line, path::plain(&used.path).join("::"))
        });
        Vec::from_iter(std::collections::BTreeSet::from_iter(all))
    };
    assert_eq!(uses("f"), ["3 std::cmp::max", "3 std::vec::Vec::push", "4 std::i32::abs"]);
    assert!(body("f").constants.contains(&"s::N".to_owned()));
    assert_eq!(uses("N"), ["8 std::i32::pow"]);
}

#[test]
fn mir_without_the_self_test_is_an_error_and_not_a_clean_result() {
    let (dir, _) = compile(WITH_EVERYTHING, "", "pub fn f() {}");
    assert!(Mir::read(&fs::read(dir.path().join(MIR)).unwrap()).is_err());
}

#[test]
fn the_ir_shows_what_a_function_reaches_through_traits_and_drops() {
    let source = "pub struct P;
        impl Drop for P { fn drop(&mut self) { größe() } }
        impl Clone for P { fn clone(&self) -> P { P } }
        fn größe() { std::panic!(\"__removed_7\") }
        pub fn f() { let _p = P; let _ = (std::io::stdin(), \"@clone\"); }";
    let root = "#[unsafe(no_mangle)] pub fn entry() { s::f() }
        #[unsafe(no_mangle)] pub fn other(p: &s::P) -> s::P { p.clone() }";
    let (dir, _) = compile(WITH_EVERYTHING, root, source);
    let symbols = ir::symbols(&fs::read_to_string(dir.path().join(IR)).unwrap(), |_| None);
    let is_entry = |symbol: &ir::Symbol| symbol.site.as_ref().is_some_and(|it| it.name == "entry");
    let mut pending = vec![symbols.iter().position(is_entry).unwrap()];
    let mut seen = std::collections::BTreeSet::new();
    while let Some(index) = pending.pop() {
        pending.extend(symbols[index].mentions.iter().filter(|&&next| seen.insert(next)));
    }
    let reached = || seen.iter().map(|&index| &symbols[index]);
    let mut sites =
        Vec::from_iter(reached().flat_map(|it| &it.site).map(|it| (it.line, &*it.name)));
    sites.sort();
    assert_eq!(sites, [(2, "drop"), (4, "größe"), (5, "f")]);
    assert_eq!(Vec::from_iter(reached().flat_map(|it| &it.marker)), ["__removed_7"]);
    assert!(reached().any(|it| it.is_stdin));
}

#[test]
fn a_path_is_written_as_rules_write_it() {
    for (printed, expected) in [
        ("core::slice::<impl [T]>::contains", "std::slice::contains"),
        ("core::num::<impl i32>::abs", "std::i32::abs"),
        ("alloc::vec::Vec::<fn() -> u8>::push", "std::vec::Vec::push"),
        ("<Iter<'_, T> as std::iter::Iterator>::map::<U, F>", "std::iter::Iterator::map"),
        ("s::r#match", "s::match"),
    ] {
        assert_eq!(path::plain(printed).join("::"), expected);
    }
    assert_eq!(path::implementor("<s::P<T> as Clone>::clone"), Some("s::P"));
    assert_eq!(path::implementor("s::f"), None);
}

/// Lists the named items, each as `parent.name`. A `;` or a `!` marks a bad ending.
fn outline(text: &str) -> String {
    let items = items::split(text);
    let named = items.iter().filter(|item| !item.names.is_empty()).map(|item| {
        let mark = match item.ending {
            ItemEnd::Proper => "",
            ItemEnd::Missing => ";",
            ItemEnd::Unbalanced => "!",
        };
        let parent = item.parent.map(|parent| format!("{}.", items[parent].names.join("+")));
        format!("{}{}{mark}", parent.unwrap_or_default(), item.names.join("+"))
    });
    Vec::from_iter(named).join(" ")
}

#[test]
fn items_are_found_in_source_that_does_not_parse() {
    for (source, expected) in [
        ("#[inline] pub(crate) const unsafe fn a() { let = ; } struct B;", "a B"),
        ("impl P { fn a() {} const B: u8 = 1; }", "P P.a P.B"),
        ("use x::{a, y::b};", "a+b a+b.a a+b.b"),
        ("const A: u8 = 1\nfn b() {}", "A; b"),
        ("fn a() {\n    (\n}\nfn b() {}", "a! b"),
        ("fn a() {\n    \"open\n}\npub fn b() {}", "a! b"),
        ("pub fn a() {\n    {\n}\npub fn b() {\n    }\n}\npub fn c() {}", "a! b! c"),
        ("fn a() ->\n    impl Copy { 1 }", "a"),
    ] {
        assert_eq!(outline(source), expected, "{source}");
    }
}

#[test]
fn a_function_is_divided_into_its_head_and_its_body() {
    let text = "/// Doc.\n#[inline]\npub fn a<const N: usize>() -> P<{ N }> { todo!() }";
    let item = &items::split(text)[0];
    let ItemKind::Function { head, body } = item.kind.clone() else { panic!() };
    assert_eq!(
        (&text[head], &text[body]),
        ("pub fn a<const N: usize>() -> P<{ N }> ", "{ todo!() }")
    );
    assert_eq!(item.span, 0..text.len());
}
