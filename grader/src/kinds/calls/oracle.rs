//! The model answer, as the source of expected values.

use super::explain;
use crate::assignment::{Assignment, Case, Limits, View};
use crate::compile::{Build, Builder};
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::model::text::shorten;
use crate::model::value::Value;
use crate::os::machine::Machine;
use crate::run;

pub fn reference(assignment: &Assignment) -> Result<Submission> {
    let path = assignment.reference.as_ref().ok_or_else(|| {
        Error::Unusable(format!(
            "this needs the model answer, and {} has no `reference`",
            assignment.name
        ))
    })?;
    Submission::read(path, &assignment.file)
}

pub struct Oracle<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    reference: Submission,
    build: Build<'a>,
    /// Decides whether an error may quote the reference, or a case.
    view: View,
}

impl<'a> Oracle<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        builder: &'a Builder<'a>,
        view: View,
    ) -> Result<Self> {
        let reference = reference(assignment)?;
        Ok(Self { machine, assignment, build: builder.build(&reference)?, reference, view })
    }

    pub fn first_error(&self) -> Option<&String> {
        let findings = &self.build.findings;
        findings
            .faults
            .iter()
            .flatten()
            .flat_map(|fault| &fault.messages)
            .chain(&findings.harmless_errors)
            .next()
    }

    /// A result for each of `cases`, which are of one function.
    pub fn answers(&self, cases: &[Case], limits: Limits) -> Result<Vec<Value>> {
        self.answers_with_seed(cases, limits, run::SEED)
    }

    /// `seed` decides the order of the reference's hash maps.
    pub fn answers_with_seed(
        &self,
        cases: &[Case],
        limits: Limits,
        seed: u64,
    ) -> Result<Vec<Value>> {
        let Some(first) = cases.first() else { return Ok(Vec::new()) };
        let failure = |case: &Case, detail: String| {
            let detail = if self.view == View::Staff {
                detail
            } else {
                "`grader validate` shows why".into()
            };
            Error::Unusable(format!(
                "{}: the reference gives no answer here\n{detail}",
                case.origin.place()
            ))
        };
        let library = self
            .build
            .library_for(first.instance.function)?
            .map_err(|fault| failure(first, fault.messages.join("\n")))?;
        let request =
            run::Request { seed, ..run::Request::new(cases, limits, self.view == View::Staff) };
        let run = run::run(self.machine, library, request)?;
        let Some(stop) = run.stop else { return Ok(run.results) };
        let case = &cases[run.results.len()];
        let why = explain::stop(&stop, limits, &self.reference);
        let call = shorten(&self.assignment.call_text(case), 500);
        let is_deliberate = matches!(stop, run::Stop::Panic { .. })
            && !stop.is_unwritten()
            && case.expected.is_none();
        let help = if is_deliberate {
            "\nIf this call must panic, write it as a case with `expect = \"panic\"`."
        } else {
            ""
        };
        Err(failure(case, format!("{call}: {why}{help}")))
    }
}
