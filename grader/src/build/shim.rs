//! The crate root that is generated around a submission. A wrapper with the
//! manifest's signature calls each function, so the compiler itself decides
//! whether the student's signature fits.

use std::fmt::Write;

use super::harness::{self, PRELUDE};
use crate::assignment::{Assignment, Instance, Support};
use crate::runtime::abi::ENTRY;
use crate::text::Position;
use crate::value::Commas;

pub const FILE: &str = "__shim.rs";
/// The student's file, under a name that no message has by chance.
pub const SUBMISSION: &str = "__submission.rs";
pub const MODULE: &str = "__shim";
/// Calls [`PROBED`], so that whatever reads the compiler's output can test itself.
pub const PROBE: &str = "__probe";
pub const PROBED: [&str; 3] = ["std", "slice", "contains"];

pub fn support_file(support: &Support) -> String {
    format!("__given_{}.rs", support.module)
}

/// Reads `…__submission.rs:line:column`.
pub fn position_in_submission(place: &str) -> Option<Position> {
    let mut numbers = place
        .split_once(SUBMISSION)?
        .1
        .strip_prefix(':')?
        .split([':', ' '])
        .map(|number| number.parse().ok());
    Some(Position { line: numbers.next()??, column: numbers.next().flatten().unwrap_or(1) })
}

pub struct Shim<'a> {
    assignment: &'a Assignment,
    /// Sorted. An instance's number is its place here.
    instances: Vec<&'a Instance>,
    head: String,
}

impl<'a> Shim<'a> {
    pub fn new(assignment: &'a Assignment) -> Self {
        let mut head = format!(
            "#![allow(warnings)]\n#[path = \"{SUBMISSION}\"] pub mod r#{};\n",
            assignment.module
        );
        for support in &assignment.support {
            let _ = writeln!(
                head,
                "#[path = \"{}\"] pub mod r#{};",
                support_file(support),
                support.module
            );
        }
        let _ = writeln!(head, "mod {MODULE} {{ extern crate {}; {PRELUDE}", harness::CRATE);
        Self { assignment, instances: assignment.instances().into_keys().collect(), head }
    }

    pub fn number_of(&self, instance: &Instance) -> usize {
        self.instances.partition_point(|other| *other < instance)
    }

    /// The function whose wrapper is on `line`.
    pub fn function_at(&self, line: usize) -> Option<usize> {
        line.checked_sub(self.head.lines().count() + 1)
            .filter(|&function| function < self.assignment.functions.len())
    }

    pub fn is_tested(&self, function: usize) -> bool {
        self.instances.iter().any(|instance| instance.function == function)
    }

    /// With wrappers only for the functions that are `present`.
    pub fn text(&self, present: impl Fn(usize) -> bool) -> String {
        let (mut text, runtime) = (self.head.clone(), harness::CRATE);
        for (function, signature) in self.assignment.functions.iter().enumerate() {
            let arguments: Vec<_> =
                (0..signature.parameters.len()).map(|index| format!("a{index}")).collect();
            if present(function) {
                let (module, name) = (&self.assignment.module, &signature.name);
                let _ = write!(
                    text,
                    "{} {{ crate::r#{module}::{name}({}) }}",
                    signature.declaration,
                    Commas(&arguments)
                );
            }
            text.push('\n');
        }
        let _ = writeln!(
            text,
            "fn __dispatch(__number: usize, __call: &mut {runtime}::Call) {{ match __number {{"
        );
        for (number, instance) in
            self.instances.iter().enumerate().filter(|(_, instance)| present(instance.function))
        {
            let _ = writeln!(
                text,
                "{number} => {runtime}::call_{number}(__call, {}),",
                harness::name_of(self.assignment, instance)
            );
        }
        let _ = writeln!(
            text,
            "_ => {{}} }} }}
            #[unsafe(no_mangle)] extern \"C\" fn {ENTRY}(request: &{runtime}::Request) {{
                {runtime}::serve(request, \"{SUBMISSION}\", __dispatch)
            }}
            fn {PROBE}(list: &[u8]) -> bool {{ list.contains(&0) }}
            }}"
        );
        text
    }
}
