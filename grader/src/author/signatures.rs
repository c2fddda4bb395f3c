//! Whether a file has a function just as the manifest has it. That the compiler accepts it
//! isn't enough: a template with other types or bounds would mislead students.

use std::collections::BTreeSet;

use crate::assignment::{Assignment, Signature};
use crate::model::position::Position;
use crate::model::submission::SourceFile;
use crate::model::tokens;
use crate::model::value::{Given, Type};

/// For each function that `file` has in another form, where and how.
pub fn disagreements(assignment: &Assignment, file: &SourceFile) -> Vec<String> {
    let modules = assignment.calls.modules().map(|module| (&*module.name, &*module.text));
    let given = Given::read(modules.chain([(&*assignment.exercise.module, &*file.text)]));
    let disagreement = |wanted: &Signature| {
        if !file.text.contains(&wanted.name) {
            return Some(format!("{} has no `{}`", file.path.display(), wanted.name));
        }
        // One that a macro or a `pub use` makes is left to the compiler.
        let span = tokens::signature(&file.text, &wanted.name)?;
        let written =
            Signature::parse(&file.text[span.clone()], wanted.origin.clone(), &given).ok();
        written.is_none_or(|written| essence(&written) != essence(wanted)).then(|| {
            let place = file.quote(Position::of(&file.text, span.start));
            format!("`{}` differs from the manifest's `{}`\n{place}", wanted.name, wanted.text)
        })
    };
    assignment
        .calls
        .functions
        .iter()
        .filter(|function| !function.is_driven)
        .filter_map(disagreement)
        .collect()
}

/// Its types and bounds, whatever its parameters are called.
fn essence(signature: &Signature) -> (Vec<Type>, &[BTreeSet<String>]) {
    let names = &signature.type_parameters;
    let places: Vec<_> = (0..names.len()).map(|place| Type::Param(place.to_string())).collect();
    let types =
        signature.parameters.iter().chain([&signature.result]).map(|ty| ty.with(names, &places));
    (types.collect(), &signature.bounds)
}
