//! The part of a library that holds none of the student's code: the runtime,
//! and a function for each instance that decodes arguments and encodes a result.
//! It is compiled once, optimised, so that each submission needn't compile it.

use std::fmt::Write;

use super::compile::{Goal, Verdict, Workshop};
use crate::assignment::{Assignment, CompilerLimits, Instance, Origin};
use crate::cache::{Cache, Key};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::runtime;
use crate::value::{Commas, Type};

pub const CRATE: &str = "__harness";
pub const FILE: &str = "__harness.rs";
pub const LIBRARY: &str = "lib__harness.rlib";

/// The names that a manifest's signatures may use without a path.
pub const PRELUDE: &str = "use std::{borrow::*, collections::*, fmt::{Debug, Display}, hash::Hash, iter::{Product, Sum}, ops::*, str::FromStr};";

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

/// As in `distinct::<String>`.
pub fn name_of(assignment: &Assignment, instance: &Instance) -> String {
    format!(
        "self::{}::<{}>",
        assignment.functions[instance.function].name,
        Commas(&instance.type_arguments)
    )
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
        for signature in &assignment.functions {
            let _ = writeln!(text, "{} {{ loop {{}} }}", signature.declaration);
            origins.push(&signature.origin);
        }
        for (number, (instance, origin)) in assignment.instances().into_iter().enumerate() {
            let check = format!(
                "const _: fn(&mut Call) = |__call| call_{number}(__call, {});",
                name_of(assignment, instance)
            );
            let _ = writeln!(text, "{} {check}", caller(assignment, instance, number));
            origins.push(origin);
        }
        let _ = writeln!(
            text,
            "{PRELUDE}
            pub use __runtime::{{abi::Request, call::{{Call, serve}}}};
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

/// `pub fn call_N(call, function)`, on one line.
fn caller(assignment: &Assignment, instance: &Instance, number: usize) -> String {
    let signature = &assignment.functions[instance.function];
    let written =
        |ty: &Type| signature.concrete(ty, instance).to_string().replace('&', "&'static ");
    let (mut types, mut decode, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (index, parameter) in signature.parameters.iter().enumerate() {
        match parameter {
            Type::Mut(target) if signature.judged_parameter == Some(index) => {
                types.push(format!("&mut {}", written(target)));
                let _ = write!(
                    decode,
                    "let mut a{index}: Box<{}> = call.argument(); ",
                    written(target)
                );
                arguments.push(format!("&mut a{index}"));
            }
            _ => {
                types.push(written(parameter));
                let _ = write!(decode, "let a{index} = call.argument(); ");
                arguments.push(format!("a{index}"));
            }
        }
    }
    let judged = signature.judged_parameter.map_or("result".into(), |index| format!("a{index}"));
    format!(
        "#[inline(never)] pub fn call_{number}(call: &mut Call, function: fn({}) -> {}) \
         {{ {decode}let result = function({}); call.result(&{judged}) }}",
        Commas(&types),
        written(&signature.result),
        Commas(&arguments),
    )
}
