//! Runs the reference to get expected values.

use super::builder::Builder;
use super::executor::{CompiledSubmission, TestRun};
use super::explain;
use crate::assignment::{Assignment, Case};
use crate::model::error::{Error, Result};
use crate::model::submission::SourceFile;
use crate::model::test::{Limits, View};
use crate::model::text::shorten;
use crate::model::value::Value;
use crate::{handin, run};

pub fn reference(assignment: &Assignment) -> Result<SourceFile> {
    let path = assignment.exercise.reference.as_ref().ok_or_else(|| {
        Error::Unusable(format!(
            "this needs the model answer, and {} has no `reference`",
            assignment.name
        ))
    })?;
    handin::read_file(path, assignment)
}

pub struct Oracle<'a> {
    assignment: &'a Assignment,
    reference: SourceFile,
    executor: CompiledSubmission<'a>,
    /// The view decides whether an error may quote the reference or a case.
    view: View,
}

impl<'a> Oracle<'a> {
    pub fn new(builder: &'a Builder<'a>, view: View) -> Result<Self> {
        let assignment = builder.scaffold.assignment;
        let reference = reference(assignment)?;
        Ok(Self {
            assignment,
            executor: CompiledSubmission::compile(builder, &reference)?,
            reference,
            view,
        })
    }

    pub fn first_error(&self) -> Option<&String> {
        self.executor.first_error()
    }

    /// Returns the reference's result for each of `cases`, which all call one function.
    pub fn answers(&self, cases: &[Case], limits: Limits) -> Result<Vec<Value>> {
        self.answers_with_seed(cases, limits, run::SEED)
    }

    /// Like [`Self::answers`], but `seed` decides the order of the reference's hash maps.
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
        if let Some(fault) = self.executor.fault(first.instance.function) {
            return Err(failure(first, fault.text()));
        }
        let run = self
            .executor
            .run(TestRun { seed, ..TestRun::new(cases, limits, self.view == View::Staff) })?;
        let Some(stop) = run.stop else { return Ok(run.results) };
        let case = &cases[run.results.len()];
        let why = explain::stop(&stop, limits, &self.reference);
        let call = shorten(&self.assignment.calls.call_text(case), 500);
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
