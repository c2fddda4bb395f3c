//! Tests the verdict of each way in which a `#[test]` can end.

use super::Lab;
use crate::harness::assert_has;

#[test]
fn each_way_of_failing_has_its_verdict_and_costs_only_its_own_test() {
    let rows = [
        ("wrong", "false", "wrong_answer"),
        ("unwritten", "todo!(\"later\")", "not_implemented"),
        ("panics", "Vec::<bool>::new()[0]", "panicked"),
        ("in_thread", "std::thread::spawn(|| None.unwrap()).join().unwrap()", "panicked"),
        ("recurses", "std::hint::black_box(recurses()) && recurses()", "stack_overflow"),
        ("exits", "std::process::exit(0)", "crashed"),
        ("aborts", "std::process::abort()", "crashed"),
        ("loops", "loop {}", "timed_out"),
        ("sleeps", "loop { std::thread::park() }", "timed_out"),
        ("grows", "vec![1_u8; 100 << 20].len() > 0", "out_of_memory"),
        ("asks_too_much", "vec![1_u8; 1 << 46].len() > 0", "out_of_memory"),
        ("floods", "loop { println!(\"{:1000}\", 1) }", "output_limit"),
        ("reads_input", "std::io::stdin().lines().next().is_none()", "passed"),
        ("catches", "std::panic::catch_unwind(|| panic!()).is_err()", "passed"),
    ];
    let limits = "[limits]\ncpu_time = '700ms'\nmemory = '32MiB'\nstack = '4MiB'\noutput = '1MiB'";
    let lab = Lab::of_checks(&rows.map(|(name, ..)| name), limits);
    let source = String::from_iter(
        rows.map(|(name, body, _)| format!("pub fn {name}() -> bool {{ {body} }}\n")),
    );
    let names = rows.map(|(name, ..)| format!("it::{name}"));
    let failing = names
        .iter()
        .zip(rows)
        .map(|(name, (.., verdict))| (&**name, verdict))
        .filter(|it| it.1 != "passed");
    let outcome = lab.library_both_ways(&source);
    outcome.assert_tests_fail(&Vec::from_iter(failing));
    let panic = &outcome.test("it::in_thread")["failure"]["location"];
    assert_eq!((&panic["file"], &panic["line"]), (&"work/src/lib.rs".into(), &4.into()));
}

const SHAPES: &str = r#"
    use lab::*;
    #[test] #[should_panic] fn refuses() { check(0); }
    #[test] #[should_panic(expected = "zero")] fn says_why() { check(0); }
    #[test] fn returns() -> Result<(), String> { parse("1").map(drop) }
    #[test] #[ignore] fn ignored() { assert!(parse("2").is_ok()) }
    macro_rules! case { ($name:ident, $text:expr) => { #[test] fn $name() { assert!(parse($text).is_ok()) } } }
    case!(made, "3");
"#;
const RIGHT: &str = r#"
    pub fn check(n: i32) { assert!(n != 0, "zero") }
    pub fn parse(text: &str) -> Result<i32, String> { text.parse().map_err(|_| "no".into()) }
"#;

#[test]
fn tests_of_every_shape_run_as_they_do_under_cargo() {
    let lab = Lab::of_library(RIGHT, SHAPES, "");
    let outcome = lab.library_both_ways(RIGHT);
    assert_eq!((outcome.status, outcome.test_names().len()), (0, 5));

    let wrong = "pub fn check(_: i32) {} pub fn parse(_: &str) -> Result<i32, String> { Err(\"bad\".into()) }";
    let outcome = lab.library(wrong);
    let all = ["it::refuses", "it::says_why", "it::returns", "it::ignored", "it::made"];
    outcome.assert_tests_fail(&all.map(|name| (name, "wrong_answer")));
    assert_has(&outcome.test_message("it::returns"), &["returned an error: \"bad\""]);
    assert_has(&outcome.test_message("it::refuses"), &["must panic"]);

    lab.library(&RIGHT.replace("zero", "nought"))
        .assert_tests_fail(&[("it::says_why", "wrong_answer")]);
}

#[test]
fn ignored_tests_can_be_left_out() {
    let names = Lab::of_library(RIGHT, SHAPES, "ignored = false").library(RIGHT).test_names();
    assert_eq!(names, ["it::refuses", "it::says_why", "it::returns", "it::made"]);
}

#[test]
fn nothing_that_expects_a_panic_passes_through_a_todo_or_a_stub() {
    let tests = r#"
        use std::{panic, thread};
        #[test] #[should_panic] fn plain() { lab::check() }
        #[test] fn caught() { assert!(panic::catch_unwind(lab::check).is_err()) }
        #[test] fn on_a_thread() { assert!(thread::spawn(lab::check).join().is_err()) }
        #[test] fn silenced() { panic::set_hook(Box::new(|_| {})); assert!(panic::catch_unwind(lab::check).is_err()) }
        #[test] fn unhooked() { drop(panic::take_hook()); assert!(panic::catch_unwind(lab::check).is_err()) }
    "#;
    let lab = Lab::of_library("pub fn check() { panic!() }", tests, "");
    let all = ["it::plain", "it::caught", "it::on_a_thread", "it::silenced", "it::unhooked"];
    lab.library("pub fn check() { panic!() }").assert_tests_fail(&[]);
    for (source, verdict) in [
        ("pub fn check() { todo!() }", "not_implemented"),
        ("pub fn check() { unimplemented!(\"soon\") }", "not_implemented"),
        ("pub fn check() { 1 + true }", "compile_error"),
        ("pub fn check() { unsafe { panic!() } }", "rule_broken"),
        ("pub fn other() {}", "missing"),
    ] {
        lab.library(source).assert_tests_fail(&all.map(|name| (name, verdict)));
    }
}

#[test]
fn rules_apply_to_the_students_files_and_not_to_the_tests() {
    let tests = r#"
        #[test] fn sorts() { let mut own = [2, 1]; own.sort(); println!("{own:?}"); assert_eq!(lab::sorted(vec![2, 1]), own) }
        #[test] fn doubles() { assert_eq!(lab::double(2), unsafe { *&raw const FOUR }) }
        static FOUR: i32 = 4;
    "#;
    let right = "pub fn sorted(l: Vec<i32>) -> Vec<i32> { vec![l[1], l[0]] }\npub fn double(n: i32) -> i32 { 2 * n }\n";
    let lab = Lab::of_library(right, tests, "[rules]\ndeny = ['slice::sort']");
    lab.library(&format!("{right}fn unused() {{ println!() }}")).assert_tests_fail(&[]);
    let outcome = lab.library("pub fn sorted(mut l: Vec<i32>) -> Vec<i32> { l.sort(); l }\npub fn double(n: i32) -> i32 { println!(); 2 * n }");
    outcome.assert_tests_fail(&[("it::sorts", "rule_broken"), ("it::doubles", "printed")]);
    assert_has(&outcome.test_message("it::sorts"), &["`slice::sort`", "work/src/lib.rs:1"]);
}

#[test]
fn unsafe_is_refused_unless_the_manifest_allows_it() {
    let source = "pub fn one() -> bool { unsafe { *&raw const ON } }\npub fn two() -> bool { true }\nstatic ON: bool = true;";
    Lab::of_checks(&["one", "two"], "")
        .library(source)
        .assert_tests_fail(&[("it::one", "rule_broken")]);
    Lab::of_checks(&["one", "two"], "[rules]\nunsafe = true")
        .library(source)
        .assert_tests_fail(&[]);
}

#[test]
fn a_test_may_have_its_own_allocator() {
    let tests = r#"
        use std::alloc::*;
        use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
        struct Counting;
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        #[global_allocator] static ALLOCATOR: Counting = Counting;
        unsafe impl GlobalAlloc for Counting {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 { CALLS.fetch_add(1, SeqCst); System.alloc(layout) }
            unsafe fn dealloc(&self, block: *mut u8, layout: Layout) { System.dealloc(block, layout) }
        }
        #[test] fn allocates_nothing() {
            let before = CALLS.load(SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(50));
            lab::work();
            assert_eq!(CALLS.load(SeqCst), before);
        }
    "#;
    let lab = Lab::of_library("pub fn work() {}", tests, "");
    lab.library("pub fn work() {}").assert_tests_fail(&[]);
    lab.library("pub fn work() { vec![1]; }")
        .assert_tests_fail(&[("it::allocates_nothing", "wrong_answer")]);
}
