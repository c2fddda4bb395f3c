//! Makes the template: the model answer's public items, with their docs and without their bodies.

use std::collections::BTreeSet;

use syn::spanned::Spanned;
use syn::{Item, Visibility};

use crate::author::syntax::{
    Edit, ParsedFile, edited, implementor, is_among, is_public, is_test, methods, name_of,
    names_in, trait_of, without_gaps,
};
use crate::model::error::Result;

/// Returns the template's text. The functions and methods that are `given` keep their bodies.
pub fn of(model: &ParsedFile, given: &[String]) -> Result<String> {
    let defined = model.defined_names();
    // A private item is kept only if a kept item names it, so this loops until nothing is added.
    let mut needed = model.public_names();
    needed.extend(given.iter().cloned());
    loop {
        let is_available = |name: &String| needed.contains(name) || !defined.contains(name);
        let stays = |item: &Item| match item {
            _ if is_test(item) => false,
            // A stubbed `drop` would panic, and so end every test.
            Item::Impl(block) => {
                trait_of(block).is_none_or(|name| name != "Drop")
                    && [implementor(block), trait_of(block)].iter().flatten().all(is_available)
            }
            Item::Use(_) => true,
            Item::Mod(_) => false,
            _ => name_of(item).is_some_and(|name| needed.contains(&name)),
        };
        let edits = model.items.iter().flat_map(|item| {
            if stays(item) { stubs(model, item, given) } else { vec![model.deletion(item)] }
        });
        let text = edited(model.text(), edits.collect());
        let stubbed = ParsedFile::parse("the template".as_ref(), &text)?;
        let used = stubbed.names_in_code();
        // A private function is kept only if a given body names it, since a match in a signature
        // may be just a parameter of the same name.
        let given_code: BTreeSet<_> =
            bodies(&stubbed).flat_map(|(_, body)| names_in(stubbed.text_of(body))).collect();
        let before = needed.len();
        for item in &model.items {
            let mentioned = if matches!(item, Item::Fn(_)) { &given_code } else { &used };
            needed.extend(name_of(item).filter(|name| mentioned.contains(name)));
        }
        if needed.len() == before {
            // An import that no code names must be a trait, whose methods a given body may call.
            let named = model.names_in_code();
            let is_wanted =
                |name: &str| used.contains(name) || !given.is_empty() && !named.contains(name);
            let text = edited(stubbed.text(), stubbed.import_edits(&is_wanted));
            return Ok(without_gaps(&text).replace("use reference::", "use student_template::"));
        }
    }
}

/// Returns the names of the functions that keep their bodies in `template`.
pub fn given_functions(template: &str) -> Result<Vec<String>> {
    let template = ParsedFile::parse("the template".as_ref(), template)?;
    let whole = bodies(&template).filter(|(_, body)| !template.text_of(body).contains("todo!()"));
    Ok(whole.map(|(name, _)| name.to_string()).collect())
}

fn bodies(model: &ParsedFile) -> impl Iterator<Item = (&syn::Ident, &syn::Block)> {
    let functions = model.items.iter().filter_map(|item| {
        if let Item::Fn(it) = item { Some((&it.sig.ident, &*it.block)) } else { None }
    });
    let methods = model.impls().flat_map(|(_, block)| methods(block));
    functions.chain(methods.map(|method| (&method.sig.ident, &method.block)))
}

/// Returns the edits that replace the bodies in `item` with `todo!()`, and delete private methods.
fn stubs(model: &ParsedFile, item: &Item, given: &[String]) -> Vec<Edit> {
    let stub = |signature: &syn::Signature, body: &syn::Block, margin: &str| {
        let result = match &signature.output {
            syn::ReturnType::Type(_, ty) => model.text_of(ty),
            syn::ReturnType::Default => "",
        };
        // The compiler has to be told some type for `impl Iterator`.
        let is_iterator = result.starts_with("impl") && result.contains("Iterator");
        let cast = if is_iterator { " as std::iter::Empty<_>" } else { "" };
        (body.span().byte_range(), format!("{{\n{margin}    todo!(){cast}\n{margin}}}"))
    };
    match item {
        Item::Fn(function) if is_public(&function.vis) && !is_among(&function.sig, given) => {
            vec![stub(&function.sig, &function.block, "")]
        }
        Item::Impl(block) => {
            let edit = |method: &syn::ImplItemFn| match method.vis {
                Visibility::Inherited if block.trait_.is_none() => model.deletion(method),
                _ => stub(&method.sig, &method.block, "    "),
            };
            let edits: Vec<_> =
                methods(block).filter(|method| !is_among(&method.sig, given)).map(edit).collect();
            let is_emptied =
                edits.len() == block.items.len() && edits.iter().all(|(_, new)| new.is_empty());
            if is_emptied && block.trait_.is_none() { vec![model.deletion(item)] } else { edits }
        }
        _ => Vec::new(),
    }
}
