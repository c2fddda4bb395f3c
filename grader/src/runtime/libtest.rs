// The root of the crate that test programs get in place of `test`. `#[test]` expands to that
// crate's types and calls its `test_main_static`, so this keeps the types and replaces the function.
// The types are unstable, which is why this file is no module of the grader.

#![feature(test)]

extern crate test as libtest;

pub use libtest::*;
pub use test_process::also_reporting;

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    test_process::serve(tests.iter().copied().filter_map(test_case).collect());
    // A test may start its own program again, with libtest's arguments.
    libtest::test_main_static(tests)
}

fn test_case(test: &TestDescAndFn) -> Option<test_process::TestCase> {
    let TestFn::StaticTestFn(function) = test.testfn else { return None };
    Some(test_process::TestCase {
        name: test.desc.name.to_string(),
        file: test.desc.source_file,
        line: test.desc.start_line,
        is_ignored: test.desc.ignore,
        must_panic_with: match test.desc.should_panic {
            ShouldPanic::No => None,
            ShouldPanic::Yes => Some(""),
            ShouldPanic::YesWithMessage(text) => Some(text),
        },
        run: Box::new(move || function().is_ok()),
    })
}
