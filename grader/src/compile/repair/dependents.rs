//! Finds the items that must be removed together with a broken item. They would still compile, but
//! would do something other than what the student wrote, and no compile error would show it.

use std::ops::Range;

use super::item_tokens::{ImplHeader, ItemTokens};
use crate::compile::items::{Item, ItemKind, enclosing_imports};
use crate::model::tokens;

/// Returns the dependents of `items[index]`, which has been removed.
pub fn of_item(
    text: &str,
    items: &[Item],
    index: usize,
    is_removed: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let item = &items[index];
    if tokens::from(&text[..item.span.end], item.span.start).next().is_none() {
        // Nothing depends on a comment.
        return Vec::new();
    }
    let mut dependents = of_lost_drop(text, items, item.span.clone());
    dependents.extend(fallback_impls(text, items, index));
    let keyword = |index: usize| ItemTokens::of(text, &items[index]).keyword();
    let header = item.parent.and_then(|parent| ItemTokens::of(text, &items[parent]).impl_header());
    match item.parent.zip(header) {
        // The whole `impl` goes, or the trait's default would run in the removed member's place.
        // That can't happen if the default was removed too.
        Some((parent, header)) if !header.is_inherent() => {
            let is_in_its_trait = |other: usize| {
                items[other].parent.is_some_and(|home| {
                    keyword(home) == "trait"
                        && items[home].names.iter().any(|name| items[parent].names.contains(name))
                })
            };
            let mut namesakes = (0..items.len()).filter(|&other| items[other].names == item.names);
            if !namesakes.any(|other| is_removed(other) && is_in_its_trait(other)) {
                dependents.push(parent);
            }
        }
        // Nothing says which methods a macro would have defined.
        Some((parent, _)) if is_macro_call(text, item) => {
            dependents.extend(types(text, items, &items[parent].names))
        }
        _ if is_macro_call(text, item) => {
            let writes_impls = |other: &Item| {
                other.kind == ItemKind::Other && other.names.first() == item.names.first() && {
                    let words = ItemTokens::of(text, other);
                    words.keyword() == "macro_rules" && words.has("impl")
                }
            };
            if items.iter().any(writes_impls) {
                dependents.extend(types(text, items, &item.names));
            }
        }
        _ => {}
    }
    dependents
}

/// Returns the `impl` blocks that could take the calls meant for the block at `index`. They are the
/// type's `Deref`, and blocks of the same trait that type inference might choose.
fn fallback_impls(text: &str, items: &[Item], index: usize) -> Vec<usize> {
    let can_stand_in = |lost: &ImplHeader, other: &ImplHeader| {
        other.trait_name() == "Deref" && lost.trait_name() != "Deref"
            || other.self_type != lost.self_type
            || can_be_inferred(text, items, other.trait_arguments(), lost.trait_arguments())
    };
    related_impls(text, items, index, can_stand_in)
}

/// Returns the other `impl` blocks of the same trait for the same type. While any of them remains,
/// the removed block's methods need no placeholder.
pub fn same_trait_impls(text: &str, items: &[Item], index: usize) -> Vec<usize> {
    related_impls(text, items, index, |lost, other| {
        other.trait_name() == lost.trait_name() && other.self_type == lost.self_type
    })
}

/// Finds the `impl` blocks for the same type as the block at `index`, of its trait or of `Deref`,
/// and returns those that `is_wanted` accepts.
fn related_impls(
    text: &str,
    items: &[Item],
    index: usize,
    is_wanted: impl Fn(&ImplHeader, &ImplHeader) -> bool,
) -> Vec<usize> {
    let header = |index: usize| ItemTokens::of(text, &items[index]).impl_header();
    let Some(lost) = header(index).filter(|header| !header.is_inherent()) else {
        return Vec::new();
    };
    let traits = ["Deref", lost.trait_name()];
    let is_candidate = |&other: &usize| {
        other != index && items[other].names.iter().any(|name| traits.contains(&name.as_str()))
    };
    let is_related = |other: ImplHeader| {
        traits.contains(&other.trait_name())
            && other.type_name() == lost.type_name()
            && is_wanted(&lost, &other)
    };
    (0..items.len())
        .filter(is_candidate)
        .filter(|&other| header(other).is_some_and(is_related))
        .collect()
}

/// Whether a value of the type `lost` could pass for one of the type `other`. A reference can be
/// coerced, and a literal takes whichever number type is left, though `i32` and `f64` come first.
fn can_be_inferred(text: &str, items: &[Item], other: &str, lost: &str) -> bool {
    let is_exact = |name: &str| {
        let is_defined = |item: &Item| {
            item.names == [name]
                && ["struct", "enum"].contains(&ItemTokens::of(text, item).keyword())
        };
        ["", "Self", "bool", "char", "String"].contains(&name) || items.iter().any(is_defined)
    };
    let is_number = other
        .strip_prefix(['i', 'u', 'f'])
        .is_some_and(|bits| ["8", "16", "32", "64", "128", "size"].contains(&bits));
    match other {
        _ if other == lost => true,
        "i32" | "f64" => false,
        _ if is_number => !is_exact(lost) && !lost.starts_with('&'),
        _ => !is_exact(other),
    }
}

/// Returns the types whose `Drop` was in `span`. Their values would silently be dropped without it.
pub fn of_lost_drop(text: &str, items: &[Item], span: Range<usize>) -> Vec<usize> {
    let words: Vec<_> =
        tokens::from(&text[..span.end], span.start).map(|it| &text[it.span()]).collect();
    let mut names = Vec::new();
    for block in words.split(|word| *word == "impl").skip(1) {
        let header = block.split(|word| *word == "{").next().unwrap_or_default();
        let is_drop =
            header.contains(&"Drop") || block.windows(2).any(|near| near == ["fn", "drop"]);
        let self_type = header.iter().skip_while(|word| **word != "for").skip(1);
        let path = self_type.take_while(|word| !["<", "where"].contains(word));
        names.extend(path.last().filter(|_| is_drop).map(|name| name.to_string()));
    }
    let mut types = types(text, items, &names);
    // A type defined within `span` is already gone, and another type of that name is unaffected.
    types.retain(|&index| !span.contains(&items[index].first.start));
    types
}

/// Returns the item that defines the type of the inherent `impl` block at `index`. That type must
/// be removed if no placeholder can keep the methods' names.
pub fn of_lost_methods(text: &str, items: &[Item], index: usize) -> Vec<usize> {
    let words = ItemTokens::of(text, &items[index]);
    let is_inherent = words.impl_header().is_some_and(|header| header.is_inherent());
    if is_inherent { types(text, items, &items[index].names) } else { Vec::new() }
}

fn is_macro_call(text: &str, item: &Item) -> bool {
    item.kind == ItemKind::Invocation && ItemTokens::of(text, item).all.get(1) == Some(&"!")
}

/// Returns the structs and enums with these names, or the import of a type that the course gives.
fn types(text: &str, items: &[Item], names: &[String]) -> Vec<usize> {
    let is_wanted = |index: &usize| {
        let item = &items[*index];
        matches!(&item.names[..], [name] if names.contains(name))
            && match item.kind {
                ItemKind::Import => enclosing_imports(items, *index)
                    .any(|import| ItemTokens::of(text, &items[import]).has("crate")),
                _ => ["struct", "enum", "union"].contains(&ItemTokens::of(text, item).keyword()),
            }
    };
    (0..items.len()).filter(is_wanted).collect()
}
