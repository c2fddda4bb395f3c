//! Tests drivers, the staff's functions through which a test uses the student's types.

use crate::harness::{Course, assert_has};

const DRIVER: &str = "
use crate::work::{Queue, Stack};
pub enum Op { Push(i32), Pop }
fn filled(count: i32) -> Stack { let mut stack = Stack::new(); (0..count).for_each(|it| stack.push(it)); stack }
pub fn play(ops: &[Op]) -> Vec<Option<i32>> {
    let mut stack = filled(0);
    ops.iter().map(|op| match op { Op::Push(it) => { stack.push(*it); None } Op::Pop => stack.pop() }).collect()
}
pub fn size(count: i32) -> usize { filled(count).len() }
pub fn queue() -> bool { Queue.is_empty() }
";

pub const RIGHT: &str = "
pub struct Stack { items: Vec<i32> }
impl Stack {
    pub fn new() -> Self { Self { items: Vec::new() } }
    pub fn push(&mut self, item: i32) { self.items.push(item) }
    pub fn pop(&mut self) -> Option<i32> { self.items.pop() }
    pub fn len(&self) -> usize { self.items.len() }
}
pub struct Queue;
impl Queue { pub fn is_empty(&self) -> bool { true } }
pub fn free() -> bool { true }
";

pub fn course() -> Course {
    let rows = [
        (
            "fn play(ops: &[Op]) -> Vec<Option<i32>>",
            "play([Push(1), Push(2), Pop])",
            "[None, None, Some(2)]",
        ),
        ("fn size(count: i32) -> usize", "size(3)", "3"),
        ("fn queue() -> bool", "queue()", "true"),
        ("fn free() -> bool", "free()", "true"),
    ];
    let course = Course::new(
        &rows,
        "driver = 'driver.rs'\nreference = 'model.rs'\n[rules]\ndeny = ['Iterator', 'Vec::remove']",
    );
    course.write("tests/work/driver.rs", DRIVER);
    course.write("tests/work/model.rs", RIGHT.replace("Stack {\n", "Stack { // The model.\n"));
    course
}

#[test]
fn a_mistake_costs_only_the_drivers_functions_that_need_it() {
    let course = course();
    let both = |verdict| vec![("play", verdict), ("size", verdict)];
    let rows = [
        ("", "", vec![]),
        ("self.items.pop()", "self.items.first().copied()", vec![("play", "wrong_answer")]),
        ("self.items.pop()", "todo!()", vec![("play", "not_implemented")]),
        ("self.items.pop()", "Some(self.items.remove(1))", vec![("play", "rule_broken")]),
        ("self.items.len()", "self.items.length()", vec![("size", "compile_error")]),
        ("fn len", "fn length", vec![("size", "missing")]),
        ("pub fn len", "fn len", vec![("size", "missing")]),
        ("usize { self.items.len() }", "u8 { 3 }", vec![("size", "wrong_signature")]),
        ("fn push", "fn add", both("missing")),
        ("items: Vec<i32>", "items: List<i32>", both("compile_error")),
        ("Queue", "Line", vec![("queue", "missing")]),
    ];
    for (old, new, failures) in rows {
        let outcome = course.grade(&RIGHT.replace(old, new));
        outcome.assert_fails(&failures);
        assert_eq!(outcome.json()["harmless_errors"], serde_json::json!([]));
    }
    let outcome = course.grade(&RIGHT.replace("fn push", "fn add"));
    assert_has(&outcome.message("size"), &["no method named `push`", "driver.rs:4"]);
}

#[test]
fn a_driver_that_does_not_fit_the_reference_blames_no_student_and_quotes_no_answer() {
    let course = course();
    for (old, new) in [
        ("stack.pop()", "stack.pop(1)"),
        ("-> usize {", "-> usize { ]"),
        ("count: i32) -> usize", "count: i32, _: u8) -> usize"),
    ] {
        course.write("tests/work/driver.rs", DRIVER.replace(old, new));
        let outcome = course.grade(RIGHT);
        outcome.assert_refused(2, &["doesn't compile"]);
        assert!(!outcome.stderr.contains("items"), "{}", outcome.stderr);
    }
}
