//! Writes the public cases as `#[test]`s of the template's crate, for `cargo test` and debuggers.

mod body;
mod expression;

use std::collections::BTreeSet;

use self::body::BodyWriter;
use self::expression::Expressions;
use crate::assignment::{Assignment, CallTest, DEFAULT_LIMITS};
use crate::author::crate_root::{TEMPLATE, identifier};
use crate::kinds::calls::rust_test;
use crate::model::test::Visibility;
use crate::model::value::Type;

/// A larger case would be slow to compile, and no help in a debugger.
const MAX_TEST_BYTES: usize = 20_000;

/// A checker may use the generator of random numbers, which a handout has here.
pub const RANDOM_SOURCE: &str = "grader/src/runtime/random.rs";

const HEADING: &str = "\
//! The public cases, for `cargo test` and your debugger. The grader doesn't read this file, and
//! only the grader checks limits and rules. A later handout replaces it, so add your tests elsewhere.
#![allow(warnings, clippy::all)]
#![cfg_attr(rustfmt, rustfmt::skip)]

extern crate student_template;

use std::fmt::Debug;
use std::{cmp::*, collections::*, rc::*};
";

/// Returns the file's path in the handout.
pub fn path(assignment: &Assignment) -> String {
    format!("{TEMPLATE}/tests/{}.rs", rust_test::target(assignment))
}

pub fn text(assignment: &Assignment) -> String {
    let (calls, expressions) = (&assignment.calls, &Expressions::new(&assignment.calls));
    let public =
        Vec::from_iter(calls.tests.iter().filter(|it| it.common.visibility == Visibility::Public));
    let mut text = format!("{HEADING}\n{}", imports(assignment, &public));
    for test in public {
        let writer = BodyWriter { calls, expressions, test };
        let bodies = if rust_test::sees_all_cases(test) {
            vec![writer.of_all_cases()]
        } else {
            test.cases.iter().map(|case| writer.of_case(case)).collect()
        };
        for (index, body) in bodies.into_iter().enumerate() {
            let name = rust_test::name(assignment, test, index);
            let function = body
                .map(|lines| function(&name, test, &lines))
                .filter(|it| it.len() <= MAX_TEST_BYTES);
            text += &function.unwrap_or(format!("\n// Only the grader can run {name}.\n"));
        }
    }
    format!("{text}\n{}", include_str!("assertions.rs"))
}

fn function(name: &str, test: &CallTest, lines: &[String]) -> String {
    let indented =
        |margin: &str| String::from_iter(lines.iter().map(|line| format!("{margin}{line}\n")));
    let stack = test.common.limits.stack;
    // A test that asks for more stack than usual is sure to overflow that of a `#[test]`.
    let body = if stack > DEFAULT_LIMITS.stack {
        format!("    with_stack({}, || {{\n{}    }});\n", stack.0, indented("        "))
    } else {
        indented("    ")
    };
    format!("\n#[test]\nfn {name}() {{\n{body}}}\n")
}

/// Gives the file the paths that the course's code has in the grader, such as `crate::public::checks`.
fn imports(assignment: &Assignment, tests: &[&CallTest]) -> String {
    let (calls, folder) = (&assignment.calls, format!("../../tests/{}", assignment.name));
    let own = [&calls.module].into_iter().chain(calls.support.iter().map(|it| &it.name));
    let mut lines =
        Vec::from_iter(own.map(|name| format!("use student_template::{};", identifier(name))));
    let module =
        |path: String, name: &str| format!("#[path = {path:?}] pub mod {};", identifier(name));
    lines.extend(
        calls.driver.iter().map(|it| module(format!("{folder}/support/{}.rs", it.name), &it.name)),
    );

    let instances = tests.iter().flat_map(|test| test.cases.iter().map(|case| &case.instance));
    let types = BTreeSet::from_iter(instances)
        .into_iter()
        .flat_map(|it| calls.functions[it.function].case_types(it));
    let import = |ty: Type| match ty {
        Type::Given(named, _) => {
            Some(format!("use crate::{}::{};", identifier(&named.module), named.name))
        }
        _ => None,
    };
    lines.extend(BTreeSet::from_iter(
        calls.given.within(types).into_iter().flatten().filter_map(import),
    ));

    if tests.iter().any(|test| test.checker.is_some()) {
        lines.push(module(format!("../../{RANDOM_SOURCE}"), "__random"));
        lines.push("use __random::Random;".into());
        lines.push(format!("#[path = {:?}]\nmod public {{", format!("{folder}/public")));
        for code in calls.test_code.iter().filter(|it| it.visibility == Visibility::Public) {
            let file = code.module.path.file_name().unwrap_or_default().display().to_string();
            lines.push(format!("    {}", module(file, &code.module.name)));
        }
        lines.push("}".into());
    }
    lines.join("\n") + "\n"
}
