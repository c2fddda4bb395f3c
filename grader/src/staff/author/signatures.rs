//! Whether a file has a function just as the manifest has it. That the compiler accepts it
//! isn't enough: a template with other types or bounds would mislead students.

use std::collections::BTreeSet;

use quote::ToTokens;

use crate::assignment::{Assignment, Signature};
use crate::submission::Submission;
use crate::tokens;
use crate::value::{Given, Type};

/// For each function that `file` has in another form, where and how.
pub fn disagreements(assignment: &Assignment, file: &Submission) -> Vec<String> {
    let modules = assignment.modules().map(|module| (&*module.name, &*module.text));
    let given = Given::read(modules.chain([(&*assignment.module, &*file.text)]));
    let disagreement = |wanted: &Signature| {
        if !file.text.contains(&wanted.name) {
            return Some(format!("{} has no `{}`", file.path.display(), wanted.name));
        }
        // One that a macro or a `pub use` makes is left to the compiler.
        let span = tokens::signature(&file.text, &wanted.name)?;
        let written =
            Signature::parse(&file.text[span.clone()], wanted.origin.clone(), &given).ok();
        written.is_none_or(|written| essence(&written) != essence(wanted)).then(|| {
            let place = file.quote(crate::text::Position::of(&file.text, span.start));
            format!("`{}` differs from the manifest's `{}`\n{place}", wanted.name, wanted.text)
        })
    };
    assignment
        .functions
        .iter()
        .filter(|function| !function.is_driven)
        .filter_map(disagreement)
        .collect()
}

/// Its types, and the traits that bound each type parameter, whatever its parameters are called.
fn essence(signature: &Signature) -> (Vec<Type>, Vec<BTreeSet<String>>) {
    let names = &signature.type_parameters;
    let places: Vec<_> = (0..names.len()).map(|place| Type::Param(place.to_string())).collect();
    let types =
        signature.parameters.iter().chain([&signature.result]).map(|ty| ty.with(names, &places));
    let generics = syn::parse_str::<syn::Signature>(&signature.declaration)
        .map(|it| it.generics)
        .unwrap_or_default();
    let traits = |name: &String| {
        let own = generics.type_params().filter(|it| it.ident == name).flat_map(|it| &it.bounds);
        let later = generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(
            |predicate| match predicate {
                syn::WherePredicate::Type(it)
                    if it.bounded_ty.to_token_stream().to_string() == *name =>
                {
                    Some(&it.bounds)
                }
                _ => None,
            },
        );
        let last_segment = |bound: &syn::TypeParamBound| match bound {
            syn::TypeParamBound::Trait(bound) => {
                Some(bound.path.segments.last()?.ident.to_string())
            }
            _ => None,
        };
        own.chain(later.flatten()).filter_map(last_segment).collect()
    };
    (types.collect(), names.iter().map(traits).collect())
}
