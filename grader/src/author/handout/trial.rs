//! Checks that a handout's `#[test]`s compile, since one that doesn't would stop all of `cargo test`.

use super::rust_tests::{self, RANDOM_SOURCE};
use crate::assignment::Assignment;
use crate::author::crate_root::{TEMPLATE, identifier};
use crate::compile::target::NO_OUTPUT;
use crate::compile::tool::{Privilege, Surroundings};
use crate::compile::{BuildDir, Compiler};
use crate::model::error::Result;
use crate::model::tree::Tree;
use crate::os::machine::Machine;

/// Compiles them against the template in the `handout`, and returns the compiler's complaint.
pub fn failure(
    machine: &Machine,
    assignment: &Assignment,
    handout: &Tree,
) -> Result<Option<String>> {
    let dir = BuildDir::new(machine)?;
    let is_needed = |path: &str| !path.starts_with("grader/") || path == RANDOM_SOURCE;
    for (path, content) in handout.iter().filter(|(path, _)| is_needed(path)) {
        dir.put(path, content)?;
    }
    let calls = &assignment.calls;
    let modules = [&calls.module].into_iter().chain(calls.support.iter().map(|it| &it.name));
    let root = format!("{TEMPLATE}/src/lib.rs");
    dir.put(&root, String::from_iter(modules.map(|it| format!("pub mod {};", identifier(it)))))?;

    let compile = |file: String, flags: &str, privilege| {
        let common = format!("--edition={} --error-format=json", assignment.compile.edition);
        let flags = flags.split(' ').chain(common.split(' ')).map(String::from).chain([file]);
        let compiler = Compiler::for_assignment(machine, assignment);
        compiler.call(&dir, &Vec::from_iter(flags), privilege, &Surroundings::default())
    };
    let library =
        "--crate-type=lib --crate-name=student_template --emit=metadata --cap-lints=allow";
    let tests = format!("--test --extern=student_template=libstudent_template.rmeta {NO_OUTPUT}");
    let mut result = compile(root, library, Privilege::Archiving)?;
    if result.is_compiled() {
        result = compile(rust_tests::path(assignment), &tests, Privilege::None)?;
    }
    Ok((!result.is_compiled()).then(|| result.to_string()))
}
