//! Checks that a file declares each function exactly as the manifest does. Compiling isn't enough:
//! a template with other types or bounds would mislead students.

use std::collections::BTreeSet;

use crate::assignment::{Assignment, Signature};
use crate::model::position::Position;
use crate::model::submission::SourceFile;
use crate::model::tokens;
use crate::model::value::{GivenTypes, Type};

/// Returns a message for each function that `file` lacks or declares differently.
pub fn disagreements(assignment: &Assignment, file: &SourceFile) -> Vec<String> {
    let modules = assignment.calls.modules().map(|module| (&*module.name, &*module.text));
    let given = GivenTypes::read(modules.chain([(&*assignment.calls.module, &*file.text)]));
    let disagreement = |wanted: &Signature| {
        if !file.text.contains(&wanted.name) {
            return Some(format!("{} has no `{}`", file.path.display(), wanted.name));
        }
        // A function that comes from a macro or a `pub use` is left for the compiler to check.
        let span = tokens::signature(&file.text, &wanted.name)?;
        let written =
            Signature::parse(&file.text[span.clone()], wanted.origin.clone(), &given).ok();
        written.is_none_or(|it| types_and_bounds(&it) != types_and_bounds(wanted)).then(|| {
            let place = file.quote(Position::of(&file.text, span.start));
            format!("`{}` differs from the manifest's `{}`\n{place}", wanted.name, wanted.text)
        })
    };
    let undriven = assignment.calls.functions.iter().filter(|function| !function.is_driven);
    undriven.filter_map(disagreement).collect()
}

/// Type parameters are replaced by their positions, so that their names make no difference.
fn types_and_bounds(signature: &Signature) -> (Vec<Type>, &[BTreeSet<String>]) {
    let names = &signature.type_parameters;
    let places: Vec<_> = (0..names.len()).map(|place| Type::Param(place.to_string())).collect();
    let types = signature.parameters.iter().chain([&signature.result]);
    (types.map(|ty| ty.with(names, &places)).collect(), &signature.bounds)
}
