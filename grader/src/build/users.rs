//! Finds the functions that name an item, by their tokens.

use rustc_lexer::TokenKind::{Colon, Dot, OpenParen};

use super::items::{Item, Kind};
use crate::tokens;

/// Only where a name is unlikely to mean anything else: a free function that is called, and a
/// capitalised constant or type. Where the name is gone for good, the compiler finds the rest.
pub fn of(text: &str, items: &[Item], used: usize) -> Vec<usize> {
    let item = &items[used];
    let name = match (&item.kind, &item.names[..]) {
        (Kind::Function { .. }, [name]) if item.parent.is_none() => name,
        (Kind::Other, [name]) if !text[item.first.start..].starts_with("impl") => name,
        // A value whose `Drop` has gone still compiles.
        (Kind::Other, [first, .., ty]) if first == "Drop" => ty,
        _ => return Vec::new(),
    };
    let is_named_in = |body: &std::ops::Range<usize>| {
        let tokens: Vec<_> = tokens::from(&text[..body.end], body.start).collect();
        tokens.windows(3).any(|near| {
            &text[near[1].span()] == name
                && (name.starts_with(char::is_uppercase) || near[2].kind == OpenParen)
                && !matches!(near[0].kind, Dot | Colon)
        })
    };
    let is_user = |index: &usize| match &items[*index].kind {
        Kind::Function { body, .. } => {
            *index != used && text[body.clone()].contains(name.as_str()) && is_named_in(body)
        }
        _ => false,
    };
    (0..items.len()).filter(is_user).collect()
}
