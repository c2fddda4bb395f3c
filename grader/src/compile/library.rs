//! A compiled submission, and what is made from it only when needed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::calls::Calls;
use super::compiler::{Goal, QUICK, Verdict, Workshop};
use super::{Builder, SUBMISSION, Uses, control, stored};
use crate::assignment::Instance;
use crate::model::error::{Error, Result};
use crate::model::tokens;
use crate::os::cache::Key;

#[derive(Default)]
struct Lazy {
    optimised: OnceLock<Result<PathBuf>>,
    traced: OnceLock<Result<PathBuf>>,
    control: OnceLock<Result<PathBuf>>,
    calls: OnceLock<Result<Calls>>,
    /// One for each of the assignment's functions.
    uses: OnceLock<Result<Vec<Uses>>>,
}

pub struct Library<'a> {
    pub(super) builder: &'a Builder<'a>,
    pub(super) workshop: Workshop<'a>,
    /// Of the build, if that is stored.
    pub(super) key: Option<Key>,
    unoptimised: PathBuf,
    lazy: Lazy,
}

impl<'a> Library<'a> {
    pub(super) fn new(builder: &'a Builder<'a>, workshop: Workshop<'a>) -> Self {
        Self {
            builder,
            unoptimised: workshop.path(QUICK.library()),
            workshop,
            key: None,
            lazy: Lazy::default(),
        }
    }

    pub fn key(&self) -> Option<&Key> {
        self.key.as_ref()
    }

    pub fn workshop(&self) -> &Workshop<'a> {
        &self.workshop
    }

    pub fn number_of(&self, instance: &Instance) -> usize {
        self.builder.shim.number_of(instance)
    }

    pub fn unoptimised(&self) -> &Path {
        &self.unoptimised
    }

    pub fn optimised(&self) -> Result<&Path> {
        Ok(shared(self.lazy.optimised.get_or_init(|| self.variant(Goal::Optimised)))?)
    }

    /// Whether [`Self::optimised`] would cost nothing.
    pub fn has_optimised(&self) -> bool {
        self.lazy.optimised.get().is_some()
    }

    pub fn traced(&self) -> Result<&Path> {
        Ok(shared(self.lazy.traced.get_or_init(|| self.variant(Goal::Traced)))?)
    }

    fn variant(&self, goal: Goal) -> Result<PathBuf> {
        let name = goal.library();
        let stored =
            self.builder.store.zip(self.key.as_ref().map(|key| Key::of(&[key.as_str(), &name])));
        if let Some(library) = stored.as_ref().and_then(|(store, key)| store.get(key)) {
            return self.workshop.write(&name, &library).map(|()| self.workshop.path(&name));
        }
        let path = match self.workshop.compile(goal)? {
            Verdict::Compiled { .. } => self.workshop.path(&name),
            // Code that is too much for the optimiser runs as it is.
            Verdict::OverLimit(_) => {
                return control::build(self.builder).map(|_| self.unoptimised.clone());
            }
            failure => return Err(failed_again(&failure)),
        };
        if let Some((store, key)) = stored {
            store.put(&key, &self.workshop.read(&name)?);
        }
        Ok(path)
    }

    /// One with none of the submission's code, in the same place.
    pub fn control(&self) -> Result<&Path> {
        let copy = || {
            let name = format!("control-{}", QUICK.library());
            self.workshop.write(&name, &control::build(self.builder)?.read(&QUICK.library())?)?;
            Ok(self.workshop.path(&name))
        };
        Ok(shared(self.lazy.control.get_or_init(copy))?)
    }

    /// Whether the submission may be what sent its process a signal. seccomp lets it send none.
    pub fn can_kill_itself(&self) -> Result<bool> {
        let text = String::from_utf8_lossy(&self.workshop.read(SUBMISSION)?).into_owned();
        let has_means = tokens::from(&text, 0)
            .any(|it| ["unsafe", "extern", "Command"].contains(&&text[it.span()]));
        Ok(has_means && !self.builder.machine.sandbox.guards().seccomp)
    }

    /// Only a failure needs this, so it is worked out and stored when first asked for.
    pub(super) fn uses(&self, function: usize) -> Result<Uses> {
        let stored =
            self.builder.store.zip(self.key.as_ref().map(|key| Key::of(&[key.as_str(), "uses"])));
        let work_out = || {
            // A stored build has no IR. It has a folder of its own for that, since tests may be running.
            let again;
            let calls = if self.workshop.has_ir() {
                self.calls()?
            } else {
                again = self.compiled_again()?;
                again.calls()?
            };
            let uses = |function| Uses {
                callees: calls.called_by(function),
                standard_input: calls.reads_input(function),
            };
            let all: Vec<_> = (0..self.builder.assignment.functions.len()).map(uses).collect();
            stored.iter().for_each(|(store, key)| store.put_json(key, &all));
            Ok(all)
        };
        let recall = || {
            stored.as_ref().and_then(|(store, key)| store.get_json(key)).map_or_else(work_out, Ok)
        };
        Ok(shared(self.lazy.uses.get_or_init(recall))?[function].clone())
    }

    fn compiled_again(&self) -> Result<Self> {
        let workshop = self.builder.workshop()?;
        for name in stored::sources(self.builder) {
            workshop.write(&name, &self.workshop.read(&name)?)?;
        }
        match workshop.compile(QUICK)? {
            Verdict::Compiled { .. } => Ok(Self::new(self.builder, workshop)),
            failure => Err(failed_again(&failure)),
        }
    }

    pub(super) fn calls(&self) -> Result<&Calls> {
        let read = || {
            let ir = self.workshop.read_ir()?;
            Ok(Calls::read(&String::from_utf8_lossy(&ir), &self.builder.shim))
        };
        shared(self.lazy.calls.get_or_init(read))
    }

    pub(super) fn is_tested(&self, function: usize) -> bool {
        self.builder.shim.is_tested(function)
    }
}

fn failed_again(failure: &Verdict) -> Error {
    Error::Machine(format!("the compiler failed on a submission that it had compiled: {failure}"))
}

fn shared<T>(result: &Result<T>) -> Result<&T> {
    result.as_ref().map_err(Error::clone)
}
