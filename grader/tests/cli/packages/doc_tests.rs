//! Tests a package's doc tests.

use super::Lab;
use crate::harness::assert_has;

const LIB: &str = r#"#![doc = include_str!("../README.md")]
pub mod stack;
#[cfg(feature = "absent")]
/// ```
/// never compiled
/// ```
pub fn gated() {}
"#;
const STACK: &str = r#"//! ```
//! # use lab::stack::Stack;
//! fn main() { assert_eq!(Stack::<u8>::new().len(), 0); }
//! ```

/// ```compile_fail
/// let stack = lab::stack::Stack::<u8>::new();
/// stack.items;
/// ```
///
/// ```text
/// no test
/// ```
pub struct Stack<T> { items: Vec<T> }

impl<T> Stack<T> {
    pub fn new() -> Self { Self { items: Vec::new() } }

    /// ```
    /// let length: usize = "0".parse()?;
    /// assert_eq!(lab::stack::Stack::<u8>::new().len(), length);
    /// # Ok::<(), std::num::ParseIntError>(())
    /// ```
    ///
    /// ```no_run
    /// loop { lab::stack::Stack::<u8>::new().len(); }
    /// ```
    pub fn len(&self) -> usize { self.items.len() }

    /// ```should_panic
    /// #[macro_use] extern crate lab;
    /// lab::stack::Stack::<u8>::new().top();
    /// ```
    pub fn top(&self) -> &T { &self.items[0] }
}
"#;

fn lab() -> Lab {
    let readme = "# Lab\n\n    lab::stack::Stack::<u8>::new();\n\n- A list\n\n    goes on\n";
    let starter = STACK.replace("{ self.items.len() }", "{ a starter needn't compile }");
    Lab::new(
        &[("src/lib.rs", LIB), ("src/stack.rs", &starter), ("README.md", readme)],
        &[("src/stack.rs", STACK)],
        "",
    )
}

#[test]
fn doc_tests_are_named_by_their_items() {
    let outcome = lab().json(&[("src/stack.rs", STACK)]);
    outcome.assert_tests_fail(&[]);
    let names = [
        "crate#1",
        "stack#1",
        "stack::Stack#1",
        "stack::Stack<T>::len#1",
        "stack::Stack<T>::len#2",
        "stack::Stack<T>::top#1",
    ];
    assert_eq!(outcome.test_names(), names.map(|name| format!("doc::{name}")));
}

#[test]
fn a_failure_shows_the_line_in_the_comment() {
    let outcome = lab().json(&[(
        "src/stack.rs",
        &STACK.replace("self.items.len()", "1").replace("{ items: Vec<T>", "{ pub items: Vec<T>"),
    )]);
    let wrong = ["doc::stack#1", "doc::stack::Stack#1", "doc::stack::Stack<T>::len#1"];
    outcome.assert_tests_fail(&wrong.map(|name| (name, "wrong_answer")));
    let failure = &outcome.test(wrong[2])["failure"];
    assert_eq!((&failure["location"]["line"], &failure["left"]), (&21.into(), &"1".into()));
    assert_has(&outcome.test_message(wrong[1]), &["must not compile"]);
}

#[test]
fn compile_fail_does_not_pass_because_something_is_missing_or_broken() {
    let lab = lab();
    for (right, wrong, verdict) in [
        ("fn new", "fn make", "missing"),
        ("fn new() -> Self", "fn new() -> Slef", "compile_error"),
    ] {
        let failed = lab.json(&[("src/stack.rs", &STACK.replace(right, wrong))]).failed_tests();
        assert_eq!((failed.len(), &*failed["doc::stack::Stack#1"]), (6, verdict), "{failed:?}");
    }
}
