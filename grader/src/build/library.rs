//! A compiled submission, and what is made from it only when needed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::calls::Calls;
use super::compile::{Goal, IR, Verdict, Workshop};
use super::{Builder, rounds};
use crate::assignment::Instance;
use crate::error::{Error, Result};
use crate::sandbox::User;

const QUICK: Goal = Goal::Quick { mir: false };

pub struct Library<'a> {
    builder: &'a Builder<'a>,
    workshop: Workshop<'a>,
    unoptimised: PathBuf,
    optimised: OnceLock<Result<PathBuf>>,
    control: OnceLock<Result<PathBuf>>,
    calls: OnceLock<Result<Calls>>,
}

impl<'a> Library<'a> {
    pub(super) fn new(builder: &'a Builder<'a>, workshop: Workshop<'a>) -> Self {
        let unoptimised = workshop.library(QUICK);
        Self {
            builder,
            workshop,
            unoptimised,
            optimised: OnceLock::new(),
            control: OnceLock::new(),
            calls: OnceLock::new(),
        }
    }

    pub fn user(&self) -> User {
        self.workshop.user
    }

    pub fn number_of(&self, instance: &Instance) -> usize {
        self.builder.shim.number_of(instance)
    }

    pub fn unoptimised(&self) -> &Path {
        &self.unoptimised
    }

    pub fn optimised(&self) -> Result<&Path> {
        shared(self.optimised.get_or_init(|| match self.workshop.compile(Goal::Optimised)? {
            Verdict::Compiled { .. } => Ok(self.workshop.library(Goal::Optimised)),
            // Code that is too much for the optimiser runs as it is.
            Verdict::OverLimit(_) => {
                rounds::control(self.builder).map(|_| self.unoptimised.clone())
            }
            failure => Err(Error::Machine(format!(
                "the compiler can't optimise a submission that compiles: {failure}"
            ))),
        }))
        .map(PathBuf::as_path)
    }

    /// One with none of the submission's code, in the same place.
    pub fn control(&self) -> Result<&Path> {
        let copy = || {
            let name = libloading::library_filename("quick").to_string_lossy().into_owned();
            self.workshop
                .write(&format!("control-{name}"), &rounds::control(self.builder)?.read(&name)?)?;
            Ok(self.unoptimised.with_file_name(format!("control-{name}")))
        };
        shared(self.control.get_or_init(copy)).map(PathBuf::as_path)
    }

    pub(super) fn calls(&self) -> Result<&Calls> {
        shared(
            self.calls
                .get_or_init(|| Ok(Calls::read(&self.workshop.read(IR)?, &self.builder.shim))),
        )
    }

    pub(super) fn is_tested(&self, function: usize) -> bool {
        self.builder.shim.is_tested(function)
    }
}

fn shared<T>(result: &Result<T>) -> Result<&T> {
    result.as_ref().map_err(Error::clone)
}
