//! Makes the other forms of a build's library, and its call graph, when a test first needs them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::build::{self, Build};
use super::builder::Builder;
use super::call_graph::{CallGraph, Uses};
use super::control;
use crate::compile::{BuildDir, CompileResult, Target, ir};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::os::cache::Cache;

pub struct Variants<'a> {
    builder: &'a Builder<'a>,
    pub build: Build,
    optimised: OnceLock<Result<PathBuf>>,
    traced: OnceLock<Result<PathBuf>>,
    control: OnceLock<Result<PathBuf>>,
    uses: OnceLock<Result<Vec<Uses>>>,
}

impl<'a> Variants<'a> {
    pub fn new(builder: &'a Builder<'a>, build: Build) -> Self {
        let (optimised, traced, control, uses) = Default::default();
        Self { builder, build, optimised, traced, control, uses }
    }

    pub fn dir(&self) -> Result<&BuildDir> {
        let absent = || Error::Machine("a function has neither a library nor a fault".into());
        self.build.dir.as_ref().ok_or_else(absent)
    }

    pub fn optimised(&self) -> Result<&Path> {
        Ok(shared(self.optimised.get_or_init(|| self.compile(Target::Optimised)))?)
    }

    pub fn has_optimised(&self) -> bool {
        self.optimised.get().is_some()
    }

    pub fn traced(&self) -> Result<&Path> {
        Ok(shared(self.traced.get_or_init(|| self.compile(Target::Traced)))?)
    }

    /// Returns a library with none of the submission's code, in the same folder as the others.
    pub fn control(&self) -> Result<&Path> {
        let copy = || {
            let (dir, library) = (self.dir()?, Target::PLAIN.library());
            let name = format!("control-{library}");
            dir.write(&name, control::build(&self.builder.scaffold)?.read(&library)?)?;
            Ok(dir.path(name))
        };
        Ok(shared(self.control.get_or_init(copy))?)
    }

    pub fn uses(&self, function: usize) -> Result<Uses> {
        let Some(dir) = &self.build.dir else { return Ok(Uses::default()) };
        let read = || {
            let scaffold = &self.builder.scaffold;
            let ir =
                if ir::exists(dir) { ir::read(dir)? } else { ir::read(&self.compile_again()?)? };
            let graph = CallGraph::read(&ir, &scaffold.shim);
            Ok((0..scaffold.assignment.calls.functions.len()).map(|it| graph.uses(it)).collect())
        };
        let recall = || {
            #[cfg(feature = "staff")]
            if let Some((store, key)) = self.stored_as("uses") {
                let read_and_store = || read().inspect(|uses| store.put_json(&key, uses));
                return store.get_json(&key).map_or_else(read_and_store, Ok);
            }
            read()
        };
        Ok(shared(self.uses.get_or_init(recall))?[function].clone())
    }

    /// Returns the store and the key for `part` of this build, if builds are stored.
    fn stored_as(&self, part: &str) -> Option<(&Cache, Digest)> {
        self.builder.store.zip(self.build.key.as_ref().map(|key| Digest::of(&[key.as_str(), part])))
    }

    fn compile(&self, target: Target) -> Result<PathBuf> {
        let (scaffold, dir, name) = (&self.builder.scaffold, self.dir()?, target.library());
        let stored = self.stored_as(&name);
        if let Some(library) = stored.as_ref().and_then(|(store, key)| store.get(key)) {
            return dir.write(&name, library).map(|()| dir.path(&name));
        }
        match scaffold.compiler().compile(dir, target)? {
            CompileResult::Compiled { .. } => {}
            // Code that is too much for the optimiser runs as it is.
            CompileResult::OverLimit(_) => {
                return control::build(scaffold).map(|_| dir.path(Target::PLAIN.library()));
            }
            failure => return Err(failed_again(&failure)),
        }
        if let Some((store, key)) = stored {
            store.put(&key, &dir.read(&name)?);
        }
        Ok(dir.path(name))
    }

    /// Compiles a stored build again to get its IR. That happens in a new folder, since tests may
    /// be running in the old one.
    fn compile_again(&self) -> Result<BuildDir> {
        let scaffold = &self.builder.scaffold;
        let dir = scaffold.dir()?;
        for name in build::sources(scaffold) {
            dir.write(&name, self.dir()?.read(&name)?)?;
        }
        let result = scaffold.compiler().compile(&dir, Target::PLAIN)?;
        if result.is_compiled() { Ok(dir) } else { Err(failed_again(&result)) }
    }
}

fn failed_again(failure: &CompileResult) -> Error {
    Error::Machine(format!("the compiler failed on a submission that it had compiled: {failure}"))
}

fn shared<T>(result: &Result<T>) -> Result<&T> {
    result.as_ref().map_err(Error::clone)
}
