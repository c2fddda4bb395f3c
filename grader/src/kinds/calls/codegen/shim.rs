//! The shim is the crate root that is generated around a submission. For each function it has a
//! wrapper with the manifest's signature, so the compiler itself decides whether the student's
//! signature fits.

use std::fmt::Write;

use super::glue::{self, PRELUDE};
use crate::assignment::{Assignment, Instance, Module};
use crate::compile::names::{self, SHIM, SUBMISSION, support_file};
use crate::model::value::{Commas, Type};
use crate::runtime::abi::ENTRY;

/// What the shim has for a function.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    Calling,
    /// The wrapper has the signature, but calls nothing.
    Idle,
    Absent,
}

/// Returns the line that makes a given module part of a crate.
pub fn declaration(module: &Module) -> String {
    format!("#[path = \"{}\"] pub mod r#{};\n", support_file(module), module.name)
}

/// Returns the function that a worker calls, which hands each request to `__dispatch`.
pub fn entry() -> String {
    format!(
        "#[unsafe(no_mangle)] extern \"C\" fn {ENTRY}(request: &{0}::Request) {{ {0}::serve(request, \"{SUBMISSION}\", __dispatch) }}",
        names::HARNESS
    )
}

pub struct Shim<'a> {
    assignment: &'a Assignment,
    /// The instances are sorted, and an instance's number is its index here.
    instances: Vec<&'a Instance>,
    head: String,
}

impl<'a> Shim<'a> {
    /// The `modules` stand beside the submission's.
    pub fn new<'m>(assignment: &'a Assignment, modules: impl Iterator<Item = &'m Module>) -> Self {
        let mut head = format!(
            "#![allow(warnings)]\n#[path = \"{SUBMISSION}\"] pub mod r#{};\n",
            assignment.calls.module
        );
        head.extend(modules.map(declaration));
        let _ = writeln!(
            head,
            "mod {SHIM} {{ extern crate {}; extern crate {}; {PRELUDE}",
            names::HARNESS,
            names::GENERICS
        );
        Self { assignment, instances: assignment.calls.instances().into_keys().collect(), head }
    }

    pub fn number_of(&self, instance: &Instance) -> usize {
        self.instances.partition_point(|other| *other < instance)
    }

    /// Returns the function whose wrapper is on `line`.
    pub fn function_at(&self, line: usize) -> Option<usize> {
        line.checked_sub(self.head.lines().count() + 1)
            .filter(|&function| function < self.assignment.calls.functions.len())
    }

    /// Returns the line of the wrapper that is called `name`.
    pub fn line_of(&self, name: &str) -> Option<usize> {
        let function: usize = name.strip_prefix(glue::WRAPPER)?.parse().ok()?;
        Some(self.head.lines().count() + 1 + function)
    }

    pub fn is_submission(&self, module: &str) -> bool {
        module == self.assignment.calls.module
    }

    pub fn is_tested(&self, function: usize) -> bool {
        self.instances.iter().any(|instance| instance.function == function)
    }

    /// Returns the types of the values that cross into or out of the library.
    pub fn types(&self) -> Vec<Type> {
        let types = |instance: &&Instance| {
            self.assignment.calls.functions[instance.function].case_types(instance)
        };
        self.instances.iter().flat_map(types).collect()
    }

    pub fn text(&self, wrapper: impl Fn(usize) -> Wrapper) -> String {
        let (assignment, mut text, runtime) = (self.assignment, self.head.clone(), names::HARNESS);
        for (function, signature) in assignment.calls.functions.iter().enumerate() {
            let arguments: Vec<_> =
                (0..signature.parameters.len()).map(|index| format!("a{index}")).collect();
            let driver = assignment.calls.driver.as_ref().filter(|_| signature.is_driven);
            let module = driver.map_or(&assignment.calls.module, |driver| &driver.name);
            let (declaration, name) = (glue::declaration(assignment, function), &signature.name);
            let _ = match wrapper(function) {
                Wrapper::Calling => writeln!(
                    text,
                    "{declaration} {{ crate::r#{module}::{name}({}) }}",
                    Commas(&arguments)
                ),
                Wrapper::Idle => writeln!(text, "{declaration} {{ loop {{}} }}"),
                Wrapper::Absent => writeln!(text),
            };
        }
        let mut arms = String::new();
        for (number, instance) in self.instances.iter().enumerate() {
            if wrapper(instance.function) == Wrapper::Absent {
                continue;
            }
            let mut home = runtime;
            if glue::has_given_types(assignment, instance) {
                let _ = writeln!(text, "{}", glue::caller(assignment, instance, number));
                home = "self";
            }
            let _ = writeln!(
                arms,
                "{number} => {home}::__call_{number}(__call, {}),",
                glue::name_of(instance)
            );
        }
        let _ = writeln!(
            text,
            "fn __dispatch(__number: usize, __call: &mut {runtime}::Call) {{ match __number {{\n{arms}_ => {{}} }} }}
            {}
            {}
            }}",
            entry(),
            names::self_test()
        );
        text
    }
}
