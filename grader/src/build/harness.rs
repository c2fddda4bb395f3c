//! The part of a library that holds none of the student's code: the runtime,
//! and a function for each instance that decodes arguments and encodes a result.
//! It is compiled once, optimised, so that each submission needn't compile it.

use std::fmt::Write;

use super::compile::{Goal, Verdict, Workshop};
use super::glue;
use crate::assignment::{Assignment, CompilerLimits, Origin, Signature};
use crate::cache::{Cache, Key};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::runtime;

pub const CRATE: &str = "__harness";
pub const FILE: &str = "__harness.rs";
pub const LIBRARY: &str = "lib__harness.rlib";

/// The names that a manifest's signatures may use without a path.
pub const PRELUDE: &str = "use std::{borrow::*, cmp::Ordering, collections::*, fmt::{Debug, Display}, hash::Hash, iter::{Product, Sum}, ops::*, rc::Rc, str::FromStr};";

pub fn build(machine: &Machine, assignment: &Assignment, store: Option<&Cache>) -> Result<Vec<u8>> {
    let cache = store.unwrap_or(&machine.cache);
    let source = Source::new(assignment);
    let key = Key::of(&[
        "harness",
        &machine.toolchain.version,
        &machine.toolchain.host,
        &Goal::Harness.flags().join(" "),
        &source.text,
    ]);
    if let Some(library) = cache.get(&key) {
        return Ok(library);
    }
    let workshop = Workshop::new(machine, CompilerLimits::default())?;
    workshop.write(FILE, source.text.as_bytes())?;
    let failure = match workshop.compile(Goal::Harness)? {
        Verdict::Compiled { .. } => {
            let library = workshop.read(LIBRARY)?;
            cache.put(&key, &library);
            return Ok(library);
        }
        failure => failure,
    };
    if let Verdict::Errors(errors) = &failure
        && let Some((error, origin)) = errors
            .iter()
            .find_map(|error| Some((error, source.origin(error.place_in(FILE)?.line)?)))
    {
        return Err(origin.mistake(format!("this doesn't compile: {}", error.message)));
    }
    Err(Error::Machine(format!("the compiler can't build the grader's own code: {failure}")))
}

/// Whether it names nothing of the assignment's, so that compiling the harness shows it to be sound.
pub fn stands_alone(signature: &Signature) -> bool {
    !signature.declaration.contains("crate ::")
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
        for signature in assignment.functions.iter().filter(|it| stands_alone(it)) {
            let _ = writeln!(text, "{} {{ loop {{}} }}", signature.declaration);
            origins.push(&signature.origin);
        }
        for (number, (instance, origin)) in assignment.instances().into_iter().enumerate() {
            if glue::has_given_types(assignment, instance) {
                continue;
            }
            text += &glue::caller(assignment, instance, number);
            if stands_alone(&assignment.functions[instance.function]) {
                let name = glue::name_of(assignment, instance);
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

    fn origin(&self, line: usize) -> Option<&'a Origin> {
        self.origins.get(line.checked_sub(1)?).copied()
    }
}
