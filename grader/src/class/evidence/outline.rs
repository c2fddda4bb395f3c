//! Finds a submission's functions and tests by its tokens, as no parser is safe on untrusted text.

use std::ops::Range;

use crate::compile::items::{self, Item, ItemKind};
use crate::model::tokens;

pub struct Outline<'a> {
    pub text: &'a str,
    pub items: Vec<Item>,
}

pub struct Attribute {
    pub span: Range<usize>,
    /// The text between the brackets, without white space.
    pub words: String,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, items: items::split(text) }
    }

    /// Returns the attributes of `item`, and the offset at which the rest of the item begins.
    pub fn attributes(&self, item: &Item) -> (Vec<Attribute>, usize) {
        let mut rest = tokens::from(&self.text[..item.span.end], item.first.start);
        let mut attributes = Vec::new();
        loop {
            let first = match rest.next() {
                Some(token) if &self.text[token.span()] == "#" => token,
                other => return (attributes, other.map_or(item.span.end, |token| token.start)),
            };
            let (mut words, mut depth, mut end) = (String::new(), 0, first.end);
            for token in rest.by_ref() {
                words += &self.text[token.span()];
                (depth, end) =
                    (depth + i32::from(token.opens()) - i32::from(token.closes()), token.end);
                if token.closes() && depth <= 0 {
                    break;
                }
            }
            let words = words.trim_matches(['[', ']']).to_owned();
            attributes.push(Attribute { span: first.start..end, words });
        }
    }

    pub fn has_attribute(&self, item: &Item, name: &str) -> bool {
        let (attributes, _) = self.attributes(item);
        let mut rests = attributes.iter().filter_map(|it| it.words.strip_prefix(name));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['(', '=']))
    }

    /// Returns the tokens of `item` between its attributes and its opening brace.
    pub fn head(&self, item: &Item) -> Vec<&'a str> {
        let text = self.text;
        tokens::from(&text[..item.span.end], self.attributes(item).1)
            .map(|token| &text[token.span()])
            .take_while(|word| *word != "{")
            .collect()
    }

    /// Yields `item` and then each item that encloses it, from the inside out.
    pub fn ancestry<'b>(&'b self, item: &'b Item) -> impl Iterator<Item = &'b Item> {
        std::iter::successors(Some(item), |item| Some(&self.items[item.parent?]))
    }

    /// Yields the functions and methods that aren't test code.
    pub fn functions(&self) -> impl Iterator<Item = &Item> {
        let is_for_tests =
            |item: &Item| self.has_attribute(item, "test") || self.has_attribute(item, "cfg(test)");
        self.items.iter().filter(move |item| {
            matches!(item.kind, ItemKind::Function { .. }) && !self.ancestry(item).any(is_for_tests)
        })
    }

    pub fn is_stub(&self, item: &Item) -> bool {
        let ItemKind::Function { body, .. } = &item.kind else { return false };
        let first = tokens::from(&self.text[..body.end], body.start).nth(1);
        first.is_some_and(|token| matches!(&self.text[token.span()], "todo" | "unimplemented"))
    }
}

/// Returns the share of the functions that aren't stubs, from 0 to 1.
pub fn share_written(outlines: &[Outline]) -> f64 {
    let stubs =
        Vec::from_iter(outlines.iter().flat_map(|it| it.functions().map(|item| it.is_stub(item))));
    stubs.iter().filter(|is_stub| !**is_stub).count() as f64 / stubs.len().max(1) as f64
}
