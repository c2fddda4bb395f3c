//! Calls one function of a submission, for a program that shows what the function returns.

use std::path::Path;

use super::failure::Failure;
use crate::assignment::{self, Assignment, Case};
use crate::kinds::calls::{Builder, CompiledSubmission, Reason, TestRun, explain};
use crate::model::submission::SourceFile;
use crate::model::test::{Limits, View};
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::{handin, render};

/// Calls a submission's functions as tests do, under the assignment's rules and in the sandbox
/// that the machine has. The program must begin with [`crate::serve_if_child`].
pub struct Caller {
    assignment: Assignment,
    submission: SourceFile,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Returned {
    /// The function returned this value, which is written as in test files: `Some([1, 2])`.
    Value(String),
    /// The function didn't compile, broke a rule, panicked or exceeded a limit. The text tells the
    /// student which.
    Nothing(String),
}

impl Caller {
    /// Reads the assignment and the submission, but compiles nothing. `assignment` is a name or a
    /// folder, as for `grader -a`.
    pub fn open(assignment: &Path, submission: &Path) -> Result<Self, Failure> {
        let assignment =
            Assignment::load(&assignment::find(Some(assignment), None)?, View::Student)?;
        Ok(Self { submission: handin::read_file(submission, &assignment)?, assignment })
    }

    /// Runs `call`, which is written as in test files, under the most generous limits of the tests
    /// that call the same function.
    pub fn call(&self, call: &str) -> Result<Returned, Failure> {
        let assignment = &self.assignment;
        let case = Case::of_call(assignment, call)?;
        let name = &assignment.calls.functions[case.instance.function].name;
        // A function is compiled only for the types that some test calls it with.
        let tests = assignment.calls.tests.iter();
        let tests = tests.filter(|test| test.instances().any(|(it, _)| *it == case.instance));
        let Some(limits) = tests.map(|test| test.common.limits).reduce(Limits::widest) else {
            let why = format!("no test of {} calls `{name}` with these types", assignment.name);
            return Err(Failure::Unusable(why));
        };
        let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
        let builder = Builder::new(&machine, assignment, None)?;
        let executor = CompiledSubmission::compile(&builder, &self.submission)?;
        let (verdict, why) = match executor.fault(case.instance.function) {
            Some(fault) => (fault.verdict(), fault.text()),
            None => {
                let run = executor.run(TestRun::new(&[case], limits, true))?;
                let Some(stop) = run.stop else {
                    let value = run.results.iter().map(ToString::to_string).collect();
                    return Ok(Returned::Value(value));
                };
                let why = explain::stop(&stop, limits, &self.submission);
                (Reason::Stopped(stop).verdict(), why)
            }
        };
        let text = format!("{name}: {}\n{}", render::words(verdict), why.trim_end());
        Ok(Returned::Nothing(render::escape(&text)))
    }
}
