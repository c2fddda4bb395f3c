//! Tracks which wrappers and parts of the driver still compile while a submission is repaired.

use std::collections::BTreeMap;

use super::codegen::shim::Wrapper;
use super::control;
use super::driver::Driver;
use super::scaffold::Scaffold;
use crate::compile::diagnostic::Diagnostic;
use crate::compile::repair::Repairs;
use crate::compile::rounds::CallingCode;
use crate::compile::{BuildDir, names};
use crate::model::error::Result;
use crate::model::submission::SourceFile;

pub struct Wrappers<'a> {
    pub scaffold: &'a Scaffold<'a>,
    pub submission: &'a SourceFile,
    pub driver: Option<Driver<'a>>,
    /// The error of each function whose wrapper doesn't compile, by the function's index.
    pub errors: BTreeMap<usize, Diagnostic>,
}

impl<'a> Wrappers<'a> {
    pub fn new(scaffold: &'a Scaffold<'a>, submission: &'a SourceFile) -> Self {
        let driver = scaffold.assignment.calls.driver.as_ref().map(Driver::new);
        Self { scaffold, submission, driver, errors: BTreeMap::new() }
    }

    fn is_in_driver(&self, error: &Diagnostic) -> bool {
        self.driver
            .iter()
            .any(|driver| error.place_in(&names::support_file(driver.module)).is_some())
    }

    /// Returns the function whose wrapper `error` is in.
    fn function_of(&self, error: &Diagnostic) -> Option<usize> {
        let place = error.place_in(names::ROOT).filter(|_| !self.is_in_driver(error))?;
        self.scaffold.shim.function_at(place.line)
    }
}

impl CallingCode for Wrappers<'_> {
    fn write(&self, dir: &BuildDir) -> Result<()> {
        let wrapper = |function| {
            if self.errors.contains_key(&function) { Wrapper::Absent } else { Wrapper::Calling }
        };
        dir.write(names::ROOT, self.scaffold.shim.text(wrapper))?;
        self.driver
            .iter()
            .try_for_each(|driver| self.scaffold.write_module(dir, driver.module, &driver.text()))
    }

    fn files(&self) -> Vec<String> {
        self.scaffold.modules().map(names::support_file).collect()
    }

    fn contains(&self, error: &Diagnostic) -> bool {
        self.is_in_driver(error) || self.function_of(error).is_some()
    }

    fn leave_out(&mut self, errors: &[Diagnostic], repairs: &Repairs) -> Result<bool> {
        control::check_assignment(self.scaffold)?;
        if let Some(driver) = &mut self.driver
            && driver.take_out(errors, repairs, self.scaffold.assignment, self.submission)
        {
            return Ok(true);
        }
        let before = self.errors.len();
        for error in errors {
            if let Some(function) = self.function_of(error) {
                self.errors.entry(function).or_insert_with(|| error.clone());
            }
        }
        Ok(self.errors.len() > before)
    }

    fn check_without_submission(&self) -> Result<()> {
        control::build(self.scaffold).map(drop)
    }
}
