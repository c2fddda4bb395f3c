//! Moves the types that tests pass out of the model answer, into a support module.
//! Students must not be able to change them.

use std::collections::BTreeSet;

use syn::spanned::Spanned;
use syn::{Item, Visibility};

use super::model::{
    Edit, Model, closed_up, definition, edited, methods, names_in, pruned, trait_of,
};
use crate::model::error::Result;

pub struct Moved {
    pub names: BTreeSet<String>,
    pub support: String,
    pub reference: String,
    /// The same, with every line where it was, for messages to point at.
    pub aligned: String,
}

/// `None` if there is nothing to move. A trait's methods go along if they are `given`.
pub fn move_out(
    model: &Model,
    functions: &[&syn::ItemFn],
    given: &[String],
    module: &str,
) -> Result<Option<Moved>> {
    let names = passed(model, functions);
    if names.is_empty() {
        return Ok(None);
    }
    let others: BTreeSet<_> = model
        .items
        .iter()
        .filter_map(definition)
        .map(|(name, _)| name)
        .filter(|name| !names.contains(name))
        .collect();
    let own_methods: BTreeSet<_> = model
        .impls()
        .filter(|(_, block)| block.trait_.is_none())
        .flat_map(|(_, block)| methods(block))
        .map(|it| it.sig.ident.to_string())
        .collect();
    let moves = |item: &&Item| match item {
        Item::Impl(block) => {
            let used = names_in(model.written(block));
            super::model::implementor(block).is_some_and(|name| names.contains(&name))
                && trait_of(block).is_some()
                && methods(block).next().is_some()
                && methods(block).all(|it| given.iter().any(|name| it.sig.ident == name))
                && used.is_disjoint(&others)
                && used.is_disjoint(&own_methods)
        }
        _ => is_type(item) && definition(item).is_some_and(|(name, _)| names.contains(&name)),
    };
    let items: Vec<_> = model.items.iter().filter(moves).collect();
    let definitions = Vec::from_iter(items.iter().map(|item| made_public(model, item))).join("\n");
    let used = names_in(&definitions);
    let import = |item: &Item| match item {
        Item::Use(import) => {
            Some(format!("use {};\n", pruned(&import.tree, "", &|name| used.contains(name))?))
        }
        _ => None,
    };
    let imports: String = model.items.iter().filter_map(import).collect();

    let list = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
    let export = format!(
        "pub use crate::{module}::{};\n",
        if names.len() == 1 { list } else { format!("{{{list}}}") }
    );
    let replace = |with: &dyn Fn(usize, &str) -> String| {
        let edit =
            |(index, item)| (model.extent(item), with(index, &model.text()[model.extent(item)]));
        edited(model.text(), items.iter().enumerate().map(edit).collect())
    };
    let rest = Model::parse(
        module.as_ref(),
        &replace(&|index, _| if index == 0 { export.clone() } else { String::new() }),
    )?;
    let still_used = rest.names_in_code();
    let reference = edited(
        rest.text(),
        rest.import_edits(&|name| still_used.contains(name) || !used.contains(name)),
    );
    Ok(Some(Moved {
        support: closed_up(&format!(
            "//! Given types. The grader uses its own copy of this file.\n\n{imports}\n{definitions}"
        )),
        reference: closed_up(&reference),
        aligned: replace(&|_, old| "\n".repeat(old.matches('\n').count())) + "\n" + &export,
        names,
    }))
}

/// A constant may be the length of an array.
fn is_type(item: &Item) -> bool {
    matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Type(_) | Item::Const(_))
}

/// Those in the signatures of `functions` and of public methods, and all that they hold.
/// A struct that hides its fields stays, unless a function takes or returns it.
fn passed(model: &Model, functions: &[&syn::ItemFn]) -> BTreeSet<String> {
    let item_named = |name: &str| {
        model
            .items
            .iter()
            .find(|item| is_type(item) && definition(item).is_some_and(|(own, _)| own == name))
    };
    let is_plain_data = |name: &String| {
        item_named(name).is_some_and(|item| match item {
            Item::Struct(it) => {
                !it.fields.is_empty()
                    && it.fields.iter().all(|field| matches!(field.vis, Visibility::Public(_)))
            }
            _ => definition(item).is_some_and(|(_, is_public)| is_public),
        })
    };
    let mut pending: Vec<_> =
        functions.iter().flat_map(|function| names_in(model.written(&function.sig))).collect();
    for (owner, block) in model.impls().filter(|(_, block)| block.trait_.is_none()) {
        for method in methods(block).filter(|method| matches!(method.vis, Visibility::Public(_))) {
            pending.extend(
                names_in(model.written(&method.sig))
                    .into_iter()
                    .chain([owner.clone()])
                    .filter(is_plain_data),
            );
        }
    }
    let mut found = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if let Some(item) = item_named(&name).filter(|_| found.insert(name.clone())) {
            // A variant may have the name of a type that it doesn't hold.
            match item {
                Item::Enum(it) => pending.extend(
                    it.variants
                        .iter()
                        .flat_map(|it| &it.fields)
                        .flat_map(|it| names_in(model.written(&it.ty))),
                ),
                _ => pending.extend(names_in(model.written(item))),
            }
        }
    }
    found
}

/// In another module, the model answer could no longer reach what is private.
fn made_public(model: &Model, item: &Item) -> String {
    let extent = model.extent(item);
    let mut edits: Vec<Edit> = Vec::new();
    let mut open = |visibility: &Visibility, next: proc_macro2::Span| {
        if matches!(visibility, Visibility::Inherited) {
            let at = next.byte_range().start - extent.start;
            edits.push((at..at, "pub ".into()));
        }
    };
    match item {
        Item::Enum(it) => open(&it.vis, it.enum_token.span),
        Item::Type(it) => open(&it.vis, it.type_token.span),
        Item::Const(it) => open(&it.vis, it.const_token.span),
        Item::Struct(it) => {
            open(&it.vis, it.struct_token.span);
            it.fields.iter().for_each(|field| {
                open(&field.vis, field.ident.as_ref().map_or(field.ty.span(), syn::Ident::span))
            });
        }
        _ => {}
    }
    edited(&model.text()[extent], edits).trim_end().to_owned() + "\n"
}
