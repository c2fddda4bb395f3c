//! The crates that every submission's library links, and that hold none of the student's code.
//!
//! The runtime is the same for every assignment. The harness has a function for each instance,
//! which decodes arguments and encodes a result. Both are compiled once, optimised, and cached.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::codegen::generics;
use super::codegen::glue::{self, PRELUDE};
use crate::assignment::{Assignment, CompilerLimits, Edition, Origin, Signature};
use crate::compile::names::{self, HARNESS};
use crate::compile::{BuildDir, CompileResult, Compiler, Target};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::os::cache::Cache;
use crate::os::machine::Machine;
use crate::os::shortcuts::Shortcut;
use crate::os::{jobs, progress};
use crate::runtime;

const RUNTIME_CRATE: Target = Target::Archive { name: names::RUNTIME, is_optimised: true };
const HARNESS_CRATE: Target = Target::Archive { name: HARNESS, is_optimised: true };
const GENERICS_CRATE: Target = Target::Archive { name: names::GENERICS, is_optimised: false };

/// The compiled crates, in a folder of their own.
pub struct Harness {
    folder: TempDir,
}

impl Harness {
    /// Builds the crates. Each is taken from the first of the `caches` that has it, and is copied
    /// into the caches before that one.
    pub fn build(machine: &Machine, assignment: &Assignment, caches: &[&Cache]) -> Result<Self> {
        let (harness, source) =
            (Self { folder: machine.scratch.folder()? }, HarnessSource::new(assignment));
        let add = |target, text: &str, runtime: Option<&Digest>| {
            harness
                .add(machine, caches, target, text, runtime)?
                .map_err(|failure| source.blame(&failure))
        };
        let add_harness = || {
            let runtime = add(RUNTIME_CRATE, &runtime::source(), None)?;
            add(HARNESS_CRATE, &source.text, Some(&Digest::of_file(&runtime)))
        };
        let add_generics = || {
            let is_wanted = machine.uses(Shortcut::Generics);
            let source = if is_wanted { generics::source(assignment) } else { String::new() };
            add(GENERICS_CRATE, &source, None)
        };
        let work: [&(dyn Fn() -> Result<Vec<u8>> + Sync); 2] = [&add_harness, &add_generics];
        jobs::each(&work, jobs::that_fit(jobs::cores(), std::iter::empty()), |_, add| {
            add().map(drop)
        })?;
        Ok(harness)
    }

    pub fn link_into(&self, dir: &BuildDir) -> Result<()> {
        [RUNTIME_CRATE, HARNESS_CRATE, GENERICS_CRATE]
            .into_iter()
            .try_for_each(|target| dir.link(&self.path(target)))
    }

    fn path(&self, target: Target) -> PathBuf {
        self.folder.path().join(target.library())
    }

    /// Compiles a crate into the folder, or takes it from a cache. A crate links only with the
    /// exact `runtime` file that it was compiled against, so its key includes that file's digest.
    fn add(
        &self,
        machine: &Machine,
        caches: &[&Cache],
        target: Target,
        text: &str,
        runtime: Option<&Digest>,
    ) -> Result<Result<Vec<u8>, CompileResult>> {
        let (toolchain, flags) = (&machine.toolchain, target.flags().join(" "));
        let uses = runtime.map_or("", Digest::as_str);
        let key = Digest::of(&["harness", &toolchain.version, &toolchain.host, &flags, text, uses]);
        let cached =
            caches.iter().enumerate().find_map(|(index, cache)| Some((index, cache.get(&key)?)));
        let (lacking, library) = match cached {
            Some(found) => found,
            None => {
                let dir = BuildDir::new(machine)?;
                runtime.map(|_| dir.link(&self.path(RUNTIME_CRATE))).transpose()?;
                dir.write(target.root(), text)?;
                let compiler =
                    Compiler::new(machine, Edition::default(), CompilerLimits::default());
                let result = progress::first_build(|| compiler.compile(&dir, target))?;
                if !result.is_compiled() {
                    return Ok(Err(result));
                }
                (caches.len(), dir.read(&target.library())?)
            }
        };
        caches[..lacking].iter().for_each(|cache| cache.put(&key, &library));
        let path = self.path(target);
        write_for_all(&path, &library).or_machine(format!("can't write {}", path.display()))?;
        Ok(Ok(library))
    }
}

/// Writes a file that all users may read despite the umask, as each submission has its own user.
fn write_for_all(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::write(path, content)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    Ok(())
}

/// Whether `signature` has none of the assignment's types, so that the harness can check it.
pub fn stands_alone(signature: &Signature) -> bool {
    !signature.after_name.contains("crate ::")
}

struct HarnessSource<'a> {
    text: String,
    /// The place in the assignment that each of the source's first lines was made from.
    origins: Vec<&'a Origin>,
}

impl<'a> HarnessSource<'a> {
    fn new(assignment: &'a Assignment) -> Self {
        let (mut text, mut origins) = (String::new(), Vec::new());
        // A mistake in a signature, or a test's type that misses a bound, must fail here, where the
        // assignment is blamed. In the shim, the student would be blamed.
        for (function, signature) in assignment.calls.functions.iter().enumerate() {
            if stands_alone(signature) {
                let _ =
                    writeln!(text, "{} {{ loop {{}} }}", glue::declaration(assignment, function));
                origins.push(&signature.origin);
            }
        }
        for (number, (instance, origin)) in assignment.calls.instances().into_iter().enumerate() {
            if glue::has_given_types(assignment, instance) {
                continue;
            }
            text += &glue::caller(assignment, instance, number);
            if stands_alone(&assignment.calls.functions[instance.function]) {
                let name = glue::name_of(instance);
                let _ = write!(
                    text,
                    "const _: fn(&mut Call) = |__call| __call_{number}(__call, {name});"
                );
            }
            text.push('\n');
            origins.push(origin);
        }
        let _ = writeln!(
            text,
            "{PRELUDE}
            extern crate self as {HARNESS};
            extern crate {0};
            pub use {0}::{{abi::Request, call::{{Call, serve}}, codec::{{Decode, Encode}}, wire::{{Reader, Writer}}}};",
            names::RUNTIME
        );
        Self { text, origins }
    }

    fn blame(&self, failure: &CompileResult) -> Error {
        let errors = failure.errors();
        let origin = |line: usize| self.origins.get(line.checked_sub(1)?);
        match errors
            .iter()
            .find_map(|error| Some((error, origin(error.place_in(&HARNESS_CRATE.root())?.line)?)))
        {
            Some((error, origin)) => {
                origin.mistake(format!("this doesn't compile: {}", error.message))
            }
            None => {
                Error::Machine(format!("the compiler can't build the grader's own code: {failure}"))
            }
        }
    }
}
