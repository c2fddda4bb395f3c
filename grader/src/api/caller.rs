//! One call of a submission's function, for a program that shows what it returns.

use std::path::Path;

use super::failure::Failure;
use crate::assignment::{self, Assignment, Case, Limits, View};
use crate::compile::Builder;
use crate::kinds::calls::explain;
use crate::kinds::calls::judge::{Judgement, Mistake};
use crate::model::error::Error;
use crate::model::submission::Submission;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::{render, run};

/// Calls a submission's functions as tests do, under the assignment's rules and in the sandbox
/// that the machine has. The program must begin with [`crate::serve_if_child`].
pub struct Caller {
    assignment: Assignment,
    submission: Submission,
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
            Ok(Self { submission: Submission::read(submission, &assignment.file)?, assignment })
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
        let name = &assignment.functions[case.instance.function].name;
        // Only what a test calls is compiled.
        let tests = assignment
            .tests
            .iter()
            .filter(|test| test.instances().any(|(it, _)| *it == case.instance));
        let limits = tests.map(|test| test.limits).reduce(Limits::widest).ok_or_else(|| {
            Error::Unusable(format!(
                "no test of {} calls `{name}` with these types",
                assignment.name
            ))
        })?;
        let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
        let builder = Builder::new(&machine, assignment, None)?;
        let build = builder.build(&self.submission)?;
        let (verdict, why) = match build.library_for(case.instance.function)? {
            Err(fault) => (Judgement::NotRun(fault).verdict(), fault.messages.join("\n\n")),
            Ok(library) => {
                let run = run::run(&machine, library, run::Request::new(&[case], limits, true))?;
                let Some(stop) = run.stop else {
                    return Ok(Returned::Value(
                        run.results.iter().map(ToString::to_string).collect(),
                    ));
                };
                let why = explain::stop(&stop, limits, &self.submission);
                (Mistake::Stopped(stop).verdict(), why)
            }
        };
        let text = format!("{name}: {}\n{}", render::words(verdict), why.trim_end());
        Ok(Returned::Nothing(render::escape(&text)))
    }
}
