//! The part of a library that holds none of the student's code: the runtime,
//! and a function for each instance that decodes arguments and encodes a result.
//! It is compiled once, optimised, so that each submission needn't compile it.

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

use super::compiler::{Goal, Verdict, Workshop};
use super::{generics, glue};
use crate::assignment::{Assignment, CompilerLimits, Edition, Origin, Signature};
use crate::model::error::{Blame, Error, Result};
use crate::os::cache::{Cache, Key};
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::runtime;

pub const CRATE: &str = "__harness";
pub const FILE: &str = "__harness.rs";
/// The crate of `generics`.
pub const GENERICS: &str = "__generics";
/// Both, with `std`, as one shared library.
pub const RUNTIME: &str = "lib__runtime.so";

/// The names that a manifest's signatures may use without a path.
pub const PRELUDE: &str = "use std::{borrow::*, cmp::Ordering, collections::*, fmt::{Debug, Display}, hash::Hash, iter::{Product, Sum}, ops::*, rc::Rc, str::FromStr};";

/// The files that a submission is compiled against, in a folder of their own.
pub struct Harness {
    folder: TempDir,
    has_runtime: bool,
}

impl Harness {
    pub fn build(
        machine: &Machine,
        assignment: &Assignment,
        store: Option<&Cache>,
    ) -> Result<Self> {
        let mut harness = Self { folder: machine.scratch.folder()?, has_runtime: false };
        let (cache, source) = (store.unwrap_or(&machine.cache), Source::new(assignment));
        let (libraries, jobs) = (
            [(Goal::Harness, &*source.text), (Goal::Generics, &generics::source(assignment))],
            jobs::that_fit(jobs::cores(), std::iter::empty()),
        );
        let keys = jobs::map(&libraries, jobs, &|_| (), |&(goal, text)| {
            harness.make(machine, cache, goal, text, &[])?.map_err(|failure| source.blame(&failure))
        })?;
        if machine.forks_workers() && machine.toolchain.lld().is_some() {
            // A system that can't link it does without.
            let text = format!("extern crate {CRATE}; extern crate {GENERICS};");
            harness.has_runtime =
                harness.make(machine, cache, Goal::Runtime, &text, &keys)?.is_ok();
        }
        Ok(harness)
    }

    /// Returns a key to what it made. That is compiled against the files that are there if they are its `basis`.
    fn make(
        &self,
        machine: &Machine,
        cache: &Cache,
        goal: Goal,
        text: &str,
        basis: &[Key],
    ) -> Result<std::result::Result<Key, Verdict>> {
        let flags = goal.flags().join(" ");
        let mut parts =
            vec!["harness", &machine.toolchain.version, &machine.toolchain.host, &flags, text];
        parts.extend(basis.iter().map(Key::as_str));
        let key = Key::of(&parts);
        let library = match cache.get(&key) {
            Some(library) => library,
            None => {
                let workshop =
                    Workshop::new(machine, Edition::default(), CompilerLimits::default())?;
                if !basis.is_empty() {
                    self.lend(&workshop)?;
                }
                workshop.write(goal.root(), text.as_bytes())?;
                match workshop.compile(goal)? {
                    Verdict::Compiled { .. } => workshop
                        .read(&goal.library())
                        .inspect(|library| cache.put(&key, library))?,
                    failure => return Ok(Err(failure)),
                }
            }
        };
        let path = self.folder.path().join(goal.library());
        write_for_all(&path, &library).or_machine(format!("can't write {}", path.display()))?;
        Ok(Ok(key))
    }

    /// Whether a library can be linked against [`RUNTIME`], and needn't have `std` in it.
    pub fn has_runtime(&self) -> bool {
        self.has_runtime
    }

    pub fn lend(&self, workshop: &Workshop) -> Result<()> {
        for goal in [Goal::Harness, Goal::Generics]
            .into_iter()
            .chain(self.has_runtime.then_some(Goal::Runtime))
        {
            let (own, lent) =
                (self.folder.path().join(goal.library()), workshop.path(goal.library()));
            // A compiler that runs as the grader's user could write through a link.
            let is_linked =
                workshop.machine.sandbox.guards().other_user && fs::hard_link(&own, &lent).is_ok();
            if is_linked { Ok(0) } else { fs::copy(&own, &lent) }
                .or_machine(format!("can't write {}", lent.display()))?;
        }
        Ok(())
    }
}

/// So that each submission's user can read it through a link, whatever the umask.
fn write_for_all(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::write(path, content)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    Ok(())
}

/// Whether it names nothing of the assignment's, so that compiling the harness shows it to be sound.
pub fn stands_alone(signature: &Signature) -> bool {
    !signature.after_name.contains("crate ::")
}

struct Source<'a> {
    text: String,
    /// What each of the first lines was made from.
    origins: Vec<&'a Origin>,
}

impl<'a> Source<'a> {
    fn new(assignment: &'a Assignment) -> Self {
        let (mut text, mut origins) = (String::new(), Vec::new());
        // A mistake in a signature, or a test's type that misses a bound, must show here
        // as the assignment's. In the shim it would be taken for the student's.
        for (function, signature) in assignment.functions.iter().enumerate() {
            if stands_alone(signature) {
                let _ =
                    writeln!(text, "{} {{ loop {{}} }}", glue::declaration(assignment, function));
                origins.push(&signature.origin);
            }
        }
        for (number, (instance, origin)) in assignment.instances().into_iter().enumerate() {
            if glue::has_given_types(assignment, instance) {
                continue;
            }
            text += &glue::caller(assignment, instance, number);
            if stands_alone(&assignment.functions[instance.function]) {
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
            extern crate self as {CRATE};
            pub use __runtime::{{abi::Request, call::{{Call, serve}}, codec::{{Decode, Encode}}, wire::{{Reader, Writer}}}};
            #[global_allocator] static __ALLOCATOR: __runtime::memory::Counting = __runtime::memory::Counting;
            mod __runtime {{"
        );
        for module in runtime::MODULES {
            let _ = writeln!(text, "pub mod {} {{\n{}}}", module.name, module.text);
        }
        text.push('}');
        Self { text, origins }
    }

    fn blame(&self, failure: &Verdict) -> Error {
        let errors = if let Verdict::Errors(errors) = failure { &errors[..] } else { &[] };
        let origin = |line: usize| self.origins.get(line.checked_sub(1)?);
        match errors.iter().find_map(|error| Some((error, origin(error.place_in(FILE)?.line)?))) {
            Some((error, origin)) => {
                origin.mistake(format!("this doesn't compile: {}", error.message))
            }
            None => {
                Error::Machine(format!("the compiler can't build the grader's own code: {failure}"))
            }
        }
    }
}
