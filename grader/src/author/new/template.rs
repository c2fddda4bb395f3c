//! The template: the model answer's public face, with its docs and without its bodies.

use std::collections::BTreeSet;

use syn::spanned::Spanned;
use syn::{Item, Visibility};

use super::model::{
    Edit, Model, closed_up, definition, edited, implementor, is_test, methods, names_in, trait_of,
};
use crate::model::error::Result;

/// The functions and methods that are `given` keep their bodies.
pub fn of(model: &Model, given: &[String]) -> Result<String> {
    let defined: BTreeSet<_> =
        model.items.iter().filter_map(definition).map(|(name, _)| name).collect();
    // What is private stays only if what stays names it.
    let public = model.items.iter().filter_map(definition).filter(|(_, is_public)| *is_public);
    let mut needed: BTreeSet<_> =
        public.map(|(name, _)| name).chain(given.iter().cloned()).collect();
    loop {
        let stays = |item: &Item| match item {
            _ if is_test(item) => false,
            // A `drop` that panics would end every test.
            Item::Impl(block) => {
                trait_of(block).is_none_or(|name| name != "Drop")
                    && [implementor(block), trait_of(block)]
                        .iter()
                        .flatten()
                        .all(|name| needed.contains(name) || !defined.contains(name))
            }
            Item::Use(_) => true,
            Item::Mod(_) => false,
            _ => definition(item).is_some_and(|(name, _)| needed.contains(&name)),
        };
        let edits = model.items.iter().flat_map(|item| {
            if stays(item) {
                stubs(model, item, given)
            } else {
                vec![(model.extent(item), String::new())]
            }
        });
        let stubbed =
            Model::parse("the template".as_ref(), &edited(model.text(), edits.collect()))?;
        let used = stubbed.names_in_code();
        // A parameter may have the name of a helper, so only given code keeps a private function.
        let given_code: BTreeSet<_> =
            bodies(&stubbed).flat_map(|(_, body)| names_in(stubbed.written(body))).collect();
        let is_needed = |item: &&Item| {
            definition(item).is_some_and(|(name, _)| {
                if matches!(item, Item::Fn(_)) { &given_code } else { &used }.contains(&name)
            })
        };
        let before = needed.len();
        needed.extend(
            model.items.iter().filter(is_needed).filter_map(definition).map(|(name, _)| name),
        );
        if needed.len() == before {
            // An import that no code names is a trait, which given code may need.
            let named = model.names_in_code();
            let is_wanted =
                |name: &str| used.contains(name) || !given.is_empty() && !named.contains(name);
            let text = edited(stubbed.text(), stubbed.import_edits(&is_wanted));
            return Ok(closed_up(&text).replace("use reference::", "use student_template::"));
        }
    }
}

/// Those that `template` has whole.
pub fn given_functions(template: &str) -> Result<Vec<String>> {
    let template = Model::parse("the template".as_ref(), template)?;
    let whole = bodies(&template).filter(|(_, body)| !template.written(body).contains("todo!()"));
    Ok(whole.map(|(name, _)| name.to_string()).collect())
}

fn bodies(model: &Model) -> impl Iterator<Item = (&syn::Ident, &syn::Block)> {
    let functions = model.items.iter().filter_map(|item| {
        if let Item::Fn(it) = item { Some((&it.sig.ident, &*it.block)) } else { None }
    });
    functions.chain(
        model
            .impls()
            .flat_map(|(_, block)| methods(block))
            .map(|method| (&method.sig.ident, &method.block)),
    )
}

fn stubs(model: &Model, item: &Item, given: &[String]) -> Vec<Edit> {
    let is_given = |signature: &syn::Signature| given.iter().any(|name| signature.ident == name);
    let stub = |signature: &syn::Signature, body: &syn::Block, margin: &str| {
        let result = if let syn::ReturnType::Type(_, ty) = &signature.output {
            model.written(ty)
        } else {
            ""
        };
        // The compiler has to be told some type for `impl Iterator`.
        let cast = if result.starts_with("impl") && result.contains("Iterator") {
            " as std::iter::Empty<_>"
        } else {
            ""
        };
        (body.span().byte_range(), format!("{{\n{margin}    todo!(){cast}\n{margin}}}"))
    };
    match item {
        Item::Fn(function)
            if matches!(function.vis, Visibility::Public(_)) && !is_given(&function.sig) =>
        {
            vec![stub(&function.sig, &function.block, "")]
        }
        Item::Impl(block) => {
            let edit = |method: &syn::ImplItemFn| match method.vis {
                Visibility::Inherited if block.trait_.is_none() => {
                    (model.extent(method), String::new())
                }
                _ => stub(&method.sig, &method.block, "    "),
            };
            let edits: Vec<_> =
                methods(block).filter(|method| !is_given(&method.sig)).map(edit).collect();
            let is_emptied =
                edits.len() == block.items.len() && edits.iter().all(|(_, new)| new.is_empty());
            if is_emptied && block.trait_.is_none() {
                vec![(model.extent(item), String::new())]
            } else {
                edits
            }
        }
        _ => Vec::new(),
    }
}
