//! Generates the code that carries values into and out of a library.

use std::fmt::Write;

use crate::assignment::{Assignment, Instance, Module};
use crate::compile::names::HARNESS;
use crate::model::value::{Commas, GivenTypes, Type, Variant};

/// The names that a manifest's signatures may use without a path.
pub const PRELUDE: &str = "use std::{borrow::*, cmp::Ordering, collections::*, fmt::{Debug, Display}, hash::Hash, iter::{Product, Sum}, ops::*, rc::Rc, str::FromStr};";

/// A wrapper's name is this prefix and its function's index, so no student's name clashes with it.
pub const WRAPPER: &str = "wrapper_";

/// Returns the function's signature under its wrapper's name, on one line.
pub fn declaration(assignment: &Assignment, function: usize) -> String {
    format!("fn {WRAPPER}{function}{}", assignment.calls.functions[function].after_name)
}

/// Returns the path of an instance's wrapper, such as `self::wrapper_3::<String>`.
pub fn name_of(instance: &Instance) -> String {
    let types: Vec<_> = instance.type_arguments.iter().map(Type::code).collect();
    format!("self::{WRAPPER}{}::<{}>", instance.function, Commas(&types))
}

/// Whether `instance` uses the assignment's own types. Its caller must then be compiled with them,
/// and can't be in the harness.
pub fn has_given_types(assignment: &Assignment, instance: &Instance) -> bool {
    let types = assignment.calls.functions[instance.function].case_types(instance);
    types.iter().any(|ty| ty.has(&|part| matches!(part, Type::Given(..))))
}

/// Returns `pub fn __call_N(call, function)` on one line. That function decodes the arguments,
/// makes the call and encodes the result.
pub fn caller(assignment: &Assignment, instance: &Instance, number: usize) -> String {
    let signature = &assignment.calls.functions[instance.function];
    let written = |ty: &Type| signature.concrete(ty, instance).code();
    let (mut types, mut decode, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (index, parameter) in signature.parameters.iter().enumerate() {
        match parameter {
            Type::Mut(target) if signature.judged_parameters.contains(&index) => {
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
    let mut judged = Vec::from_iter(
        (signature.has_result() || signature.judged_parameters.is_empty())
            .then(|| "result".to_owned()),
    );
    judged.extend(signature.judged_parameters.iter().map(|index| format!("a{index}")));
    format!(
        "#[inline(never)] pub fn __call_{number}(call: &mut {HARNESS}::Call, function: fn({}) -> {}) \
         {{ {decode}let result = function({}); call.result(&({})) }}",
        Commas(&types),
        written(&signature.result),
        Commas(&arguments),
        Commas(&judged),
    )
}

/// Returns the encoders and decoders for the `types` that `module` defines. They are appended to
/// the module, where they can reach private fields.
pub fn codecs(given: &GivenTypes, types: &[Type], module: &Module) -> String {
    let mut text = String::new();
    for ty in given.within(types.to_vec()).unwrap_or_default() {
        if matches!(&ty, Type::Given(named, _) if named.module == module.name) {
            text += &codec(&ty, &given.variants(&ty));
        }
    }
    if text.is_empty() {
        return text;
    }
    format!(
        "\nmod __codec {{ extern crate {HARNESS}; use self::{HARNESS}::{{Decode, Encode, Reader, Writer}}; {}\n{text}}}",
        PRELUDE
    )
}

fn codec(ty: &Type, variants: &[Variant]) -> String {
    let (mut decode, mut encode) = (String::new(), String::new());
    for Variant { name, names, fields } in variants {
        // Braces work for tuple variants too, as in `Token::Num { 0: x }`.
        let labels =
            names.clone().unwrap_or_else(|| (0..fields.len()).map(|it| it.to_string()).collect());
        let with = |value: &dyn Fn(usize) -> String| {
            let fields = labels
                .iter()
                .enumerate()
                .map(|(index, label)| format!("{label}: {}", value(index)));
            format!("super::{name} {{ {} }}", Commas(&Vec::from_iter(fields)))
        };
        let header = match names {
            Some(names) => format!("out.record({name:?}, &{names:?})"),
            None => format!("out.variant({name:?}, {})", fields.len()),
        };
        let parts: String =
            (0..fields.len()).map(|index| format!("Encode::encode(f{index}, out); ")).collect();
        let _ =
            writeln!(decode, "{name:?} => Some({}),", with(&|_| "Decode::decode(input)?".into()));
        let _ = writeln!(
            encode,
            "{} => {{ {header}; {parts}}}",
            with(&|index| format!("ref f{index}"))
        );
    }
    format!(
        "impl Decode for {0} {{ fn decode(input: &mut Reader) -> Option<Self> {{ match input.variant()? {{\n{decode}_ => None }} }} }}
        impl Encode for {0} {{ fn encode(&self, out: &mut Writer) {{ if !out.is_over_limit() {{ match *self {{\n{encode}}} }} }} }}\n",
        ty.code()
    )
}
