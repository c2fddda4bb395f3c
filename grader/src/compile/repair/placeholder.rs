//! Keeps the name of an item that repair has removed.
//!
//! Without the item, its name may come to mean something else. A constant in a pattern becomes a
//! variable, `drop` becomes the prelude's `drop`, and a method call goes to a trait or to a `Deref`
//! target. So a deprecated placeholder takes the item's place, and the compiler reports exactly the
//! code that uses it.

use super::item_tokens::{ImplHeader, ItemTokens};
use crate::compile::items::{self, Item, ItemKind};

/// Returns the placeholder for `items[index]` on one line, or nothing if the item defined no name.
pub fn of(text: &str, items: &[Item], index: usize, marker: &str) -> String {
    let (item, words) = (&items[index], ItemTokens::of(text, &items[index]));
    let deprecated = format!("#[deprecated(note = \"`{marker}`\")]");
    let parent = item.parent.map(|parent| ItemTokens::of(text, &items[parent]));
    let outermost_import = items::enclosing_imports(items, index)
        .last()
        .map(|index| ItemTokens::of(text, &items[index]));

    let definitions = match (parent.as_ref().map(ItemTokens::keyword), words.keyword()) {
        (Some("trait"), _) => return first(members(&words, &deprecated, "")),
        (Some("impl"), _) => {
            let is_inherent =
                parent.and_then(|it| it.impl_header()).is_some_and(|it| it.is_inherent());
            return first(members(&words, &deprecated, "pub").filter(|_| is_inherent));
        }
        (_, "impl") => {
            let is_defined_here = |name: &str| {
                items.iter().any(|item| {
                    item.kind == ItemKind::Other
                        && item.names == [name]
                        && item.span != items[index].span
                })
            };
            // A placeholder must not hide `std`'s own blocks, such as `impl From<T> for String`.
            let header = words.impl_header().filter(|header| {
                !header.has_trait_arguments()
                    || is_defined_here(header.type_name())
                    || is_defined_here(header.trait_name())
            });
            return header.map_or_else(String::new, |it| of_impl(&words, &it, marker, &deprecated));
        }
        (_, "macro_rules") => {
            let fail =
                format!("{{ ($($all:tt)*) => {{ ::std::compile_error!(\"`{marker}`\") }} }}");
            return first(item.names.iter().map(|name| format!("macro_rules! r#{name} {fail}")));
        }
        _ => match &outermost_import {
            Some(import) => imported(&words, import.is_import_from_std()),
            None => Vec::from_iter(item.names.first().and_then(|name| defined(&words, name))),
        },
    };
    if definitions.is_empty() {
        return String::new();
    }
    // A glob import hides the prelude, but gives way to another definition of the same name.
    let visibility = if outermost_import.unwrap_or(words).is_public { "pub" } else { "" };
    let definitions: String =
        definitions.iter().map(|it| format!("{deprecated} pub {it} ")).collect();
    format!("mod {marker} {{ {definitions}}} {visibility} use self::{marker}::*;")
}

fn first(mut texts: impl Iterator<Item = String>) -> String {
    texts.next().unwrap_or_default()
}

/// Returns an empty item of the same kind and name.
fn defined(words: &ItemTokens, name: &str) -> Option<String> {
    Some(match words.keyword() {
        _ if name == "_" => return None,
        "fn" => format!("fn r#{name}() {{}}"),
        keyword @ ("const" | "static") => format!("{keyword} r#{name}: () = ();"),
        keyword @ ("trait" | "mod") => format!("{keyword} r#{name} {{}}"),
        "struct" if !words.has("{") => format!("struct r#{name};"),
        "struct" | "enum" | "union" | "type" => format!("struct r#{name} {{}}"),
        _ => return None,
    })
}

/// Returns an empty item for each imported name. An import doesn't say what kind of item it names,
/// so the first letter decides.
fn imported(words: &ItemTokens, is_from_std: bool) -> Vec<String> {
    let definition = |entry: &[&str]| {
        let name = entry.iter().rev().find(|word| !["}", ";"].contains(word))?;
        // A wrong path such as `std::collections::Vec` can only have meant the prelude's `Vec`.
        if is_from_std && !entry.contains(&"as") || *name == "self" {
            return None;
        }
        match name.trim_start_matches("r#") {
            name if name.starts_with(char::is_uppercase) => Some(format!("struct r#{name};")),
            name if name.starts_with(char::is_lowercase) => Some(format!("fn r#{name}() {{}}")),
            _ => None,
        }
    };
    words.all.split(|word| *word == ",").filter_map(definition).collect()
}

/// Returns a trait that gives the type the methods and constants of the removed `impl` block.
fn of_impl(words: &ItemTokens, header: &ImplHeader, marker: &str, deprecated: &str) -> String {
    let mut members: Vec<_> = members(words, deprecated, "").collect();
    members.sort();
    members.dedup();
    let ImplHeader { generics, self_type, .. } = header;
    // The block's own generics may have been only for its trait, and would now be unused.
    let generics =
        if self_type.contains(['<', '[', '&', '(']) || generics.contains(self_type.trim()) {
            generics
        } else {
            ""
        };
    format!(
        "trait {marker} {{ {} }} impl {generics} {marker} for {self_type} {{}}",
        members.concat()
    )
}

/// Returns a placeholder for each method and constant in `words`. A method keeps its form of
/// `self`, which decides the calls that resolve to it.
fn members<'a>(
    words: &'a ItemTokens,
    deprecated: &'a str,
    visibility: &'a str,
) -> impl Iterator<Item = String> + 'a {
    words.members().filter_map(move |member| {
        let name = member.get(1)?.trim_start_matches("r#");
        if member[0] == "const" {
            return Some(format!("{deprecated} {visibility} const r#{name}: () = ();"));
        }
        let parameters = member.iter().skip_while(|word| **word != "(").skip(1);
        let first: Vec<_> = parameters.take_while(|word| ![",", ")"].contains(word)).collect();
        let has = |word: &str| first.contains(&&word);
        let parameters = match (has("self"), has("&"), has("mut")) {
            (false, ..) => "()",
            (true, false, _) => "(self) where Self: Sized",
            (true, true, false) => "(&self)",
            (true, true, true) => "(&mut self)",
        };
        Some(format!("{deprecated} {visibility} fn r#{name}{parameters} {{}}"))
    })
}
