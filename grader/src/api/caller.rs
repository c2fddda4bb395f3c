//! One call of a submission's function, for a program that shows what it returns.

use std::path::Path;

use super::failure::Failure;
use crate::assignment::{self, Assignment, Case};
use crate::kinds::calls::{Builder, Executor, Reason, Task, explain};
use crate::model::error::Error;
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
    /// Written as in test files: `Some([1, 2])`.
    Value(String),
    /// It didn't compile, broke a rule, panicked or ran past a limit. This says which, for the student.
    Nothing(String),
}

impl Caller {
    /// Reads both, and compiles nothing. `assignment` is a name or a folder, as for `grader -a`.
    pub fn open(assignment: &Path, submission: &Path) -> Result<Self, Failure> {
        let open = || -> Result<Self, Error> {
            let assignment =
                Assignment::load(&assignment::find(Some(assignment), None)?, View::Student)?;
            Ok(Self { submission: handin::read_file(submission, &assignment)?, assignment })
        };
        open().map_err(Failure::from)
    }

    /// `call` is written as in test files. It gets the most generous limits of its function's tests.
    pub fn call(&self, call: &str) -> Result<Returned, Failure> {
        self.try_call(call).map_err(Failure::from)
    }

    fn try_call(&self, call: &str) -> Result<Returned, Error> {
        let assignment = &self.assignment;
        let case = Case::of_call(assignment, call)?;
        let name = &assignment.calls.functions[case.instance.function].name;
        // Only what a test calls is compiled.
        let tests = assignment
            .calls
            .tests
            .iter()
            .filter(|test| test.instances().any(|(it, _)| *it == case.instance));
        let limits =
            tests.map(|test| test.common.limits).reduce(Limits::widest).ok_or_else(|| {
                Error::Unusable(format!(
                    "no test of {} calls `{name}` with these types",
                    assignment.name
                ))
            })?;
        let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
        let builder = Builder::new(&machine, assignment, None)?;
        let executor = Executor::compile(&builder, &self.submission)?;
        let (verdict, why) = match executor.fault(case.instance.function) {
            Some(fault) => (fault.verdict(), fault.text()),
            None => {
                let run = executor.run(Task::new(&[case], limits, true))?;
                let Some(stop) = run.stop else {
                    return Ok(Returned::Value(
                        run.results.iter().map(ToString::to_string).collect(),
                    ));
                };
                let why = explain::stop(&stop, limits, &self.submission);
                (Reason::Stopped(stop).verdict(), why)
            }
        };
        let text = format!("{name}: {}\n{}", render::words(verdict), why.trim_end());
        Ok(Returned::Nothing(render::escape(&text)))
    }
}
