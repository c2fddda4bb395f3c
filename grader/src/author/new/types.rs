//! Moves the types that tests pass and receive out of the model answer, into a support module.
//! Students must not be able to change those types.

use std::collections::BTreeSet;

use syn::Item;
use syn::spanned::Spanned;

use crate::author::syntax::{
    self, ParsedFile, edited, is_among, is_public, make_public, methods, name_of, names_in,
    without_gaps,
};
use crate::model::error::Result;

pub struct MovedTypes {
    pub names: BTreeSet<String>,
    pub support: String,
    /// The model answer without the moved types.
    pub reference: String,
    /// The same text with its original line numbers, so that messages point at the right lines.
    pub aligned_reference: String,
}

/// Moves the types out, or returns `None` if no type must move. A trait's `impl` moves with its
/// type if all its methods are `given`.
pub fn move_out(
    model: &ParsedFile,
    functions: &[&syn::ItemFn],
    given: &[String],
    module: &str,
) -> Result<Option<MovedTypes>> {
    let names = passed_types(model, functions);
    if names.is_empty() {
        return Ok(None);
    }
    // A moved `impl` can't use the items and methods that stay behind.
    let mut staying = &model.defined_names() - &names;
    for (_, block) in model.impls().filter(|(_, block)| block.trait_.is_none()) {
        staying.extend(methods(block).map(|it| it.sig.ident.to_string()));
    }
    let moves = |item: &&Item| match item {
        Item::Impl(block) => {
            syntax::implementor(block).is_some_and(|name| names.contains(&name))
                && syntax::trait_of(block).is_some()
                && methods(block).next().is_some()
                && methods(block).all(|it| is_among(&it.sig, given))
                && names_in(model.text_of(block)).is_disjoint(&staying)
        }
        _ => type_name(item).is_some_and(|name| names.contains(&name)),
    };
    let items: Vec<_> = model.items.iter().filter(moves).collect();
    let definitions = Vec::from_iter(items.iter().map(|item| made_public(model, item))).join("\n");
    let used = names_in(&definitions);
    let used_import = |item: &Item| match item {
        Item::Use(import) => syntax::pruned(&import.tree, "", &|name| used.contains(name)),
        _ => None,
    };
    let imports = model.items.iter().filter_map(used_import);
    let imports: String = imports.map(|tree| format!("use {tree};\n")).collect();

    let list = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
    let list = if names.len() == 1 { list } else { format!("{{{list}}}") };
    let export = format!("pub use crate::{module}::{list};\n");
    let replace = |with: &dyn Fn(usize, &str) -> String| {
        let edit =
            |(index, item)| (model.extent(item), with(index, &model.text()[model.extent(item)]));
        edited(model.text(), items.iter().enumerate().map(edit).collect())
    };
    let rest = replace(&|index, _| if index == 0 { export.clone() } else { String::new() });
    let rest = ParsedFile::parse(module.as_ref(), &rest)?;
    let still_used = rest.names_in_code();
    let edits = rest.import_edits(&|name| still_used.contains(name) || !used.contains(name));
    Ok(Some(MovedTypes {
        support: without_gaps(&format!(
            "//! Given types. The grader uses its own copy of this file.\n\n{imports}\n{definitions}"
        )),
        reference: without_gaps(&edited(rest.text(), edits)),
        aligned_reference: replace(&|_, old| "\n".repeat(old.matches('\n').count()))
            + "\n"
            + &export,
        names,
    }))
}

/// Returns the name of `item` if it is a type, or a constant, which may be an array's length.
fn type_name(item: &Item) -> Option<String> {
    let is_type = matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Type(_) | Item::Const(_));
    name_of(item).filter(|_| is_type)
}

/// Returns the types in the signatures of `functions` and of public methods, and the types that
/// they contain. A struct with private fields is left out, unless a function takes or returns it.
fn passed_types(model: &ParsedFile, functions: &[&syn::ItemFn]) -> BTreeSet<String> {
    let item_named =
        |name: &str| model.items.iter().find(|it| type_name(it).as_deref() == Some(name));
    let is_plain_data = |name: &String| match item_named(name) {
        Some(Item::Struct(it)) => {
            !it.fields.is_empty() && it.fields.iter().all(|field| is_public(&field.vis))
        }
        item => item.and_then(syntax::definition).is_some_and(|(_, is_public)| is_public),
    };
    let mut pending: Vec<_> =
        functions.iter().flat_map(|function| names_in(model.text_of(&function.sig))).collect();
    for (owner, block) in model.impls().filter(|(_, block)| block.trait_.is_none()) {
        for method in methods(block).filter(|method| is_public(&method.vis)) {
            let names = names_in(model.text_of(&method.sig)).into_iter().chain([owner.clone()]);
            pending.extend(names.filter(is_plain_data));
        }
    }
    let mut found = BTreeSet::new();
    while let Some(name) = pending.pop() {
        match item_named(&name).filter(|_| found.insert(name.clone())) {
            // Only the fields are searched, since a variant may have the name of an unrelated type.
            Some(Item::Enum(it)) => {
                let fields = it.variants.iter().flat_map(|variant| &variant.fields);
                pending.extend(fields.flat_map(|field| names_in(model.text_of(&field.ty))));
            }
            Some(item) => pending.extend(names_in(model.text_of(item))),
            None => {}
        }
    }
    found
}

/// Returns `item` with itself and its fields made `pub`, for use from the model answer's module.
fn made_public(model: &ParsedFile, item: &Item) -> String {
    let mut edits = Vec::new();
    match item {
        Item::Enum(it) => edits.extend(make_public(&it.vis, it.enum_token.span)),
        Item::Type(it) => edits.extend(make_public(&it.vis, it.type_token.span)),
        Item::Const(it) => edits.extend(make_public(&it.vis, it.const_token.span)),
        Item::Struct(it) => {
            edits.extend(make_public(&it.vis, it.struct_token.span));
            for field in &it.fields {
                let start = field.ident.as_ref().map_or(field.ty.span(), syn::Ident::span);
                edits.extend(make_public(&field.vis, start));
            }
        }
        _ => {}
    }
    let extent = model.extent(item);
    edited(&model.text()[..extent.end], edits)[extent.start..].trim_end().to_owned() + "\n"
}
