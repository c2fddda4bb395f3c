//! Reads an item's keyword, members and `impl` header from its tokens, since it may not parse.

use crate::compile::items::{self, Item};
use crate::model::tokens::{self, Token};

/// An item's tokens from its keyword on, without its attributes and its visibility.
pub struct ItemTokens<'a> {
    pub all: Vec<&'a str>,
    pub is_public: bool,
    text: &'a str,
    tokens: Vec<Token>,
}

/// The parts of `impl<T> Trait for Type<T> where T: Copy`, each on one line.
pub struct ImplHeader {
    pub generics: String,
    /// The path is empty in an inherent `impl`.
    pub trait_path: String,
    /// The type is followed by the `where` clause, if there is one.
    pub self_type: String,
}

impl ImplHeader {
    pub fn is_inherent(&self) -> bool {
        self.trait_path.is_empty()
    }

    pub fn has_trait_arguments(&self) -> bool {
        self.trait_path.contains('<')
    }

    /// Returns `usize` for `std::ops::Index<usize>`, and nothing for `Add`.
    pub fn trait_arguments(&self) -> &str {
        let arguments = self.trait_path.trim().split_once('<').map(|(_, rest)| rest);
        arguments.and_then(|it| it.strip_suffix('>')).unwrap_or_default().trim()
    }

    /// Returns `Index` for `std::ops::Index<usize>`.
    pub fn trait_name(&self) -> &str {
        last_name(&self.trait_path)
    }

    /// Returns `Stack` for `&'a crate::Stack<T> where T: Copy`.
    pub fn type_name(&self) -> &str {
        last_name(&self.self_type)
    }
}

fn last_name(path: &str) -> &str {
    let path = path.split('<').next().and_then(|it| it.split(" where").next()).unwrap_or_default();
    path.rsplit([' ', ':', '&']).next().unwrap_or_default()
}

impl<'a> ItemTokens<'a> {
    pub fn of(text: &'a str, item: &Item) -> Self {
        let start = item.first.start.min(item.span.end);
        let mut tokens: Vec<_> = tokens::from(&text[..item.span.end], start).collect();
        let (head, keyword) = items::preamble(text, &tokens);
        let is_public = tokens.get(head).is_some_and(|token| &text[token.span()] == "pub");
        tokens.drain(..keyword.min(tokens.len()));
        let all = tokens.iter().map(|token| &text[token.span()]).collect();
        Self { all, is_public, text, tokens }
    }

    pub fn keyword(&self) -> &'a str {
        self.all.first().copied().unwrap_or_default()
    }

    pub fn has(&self, word: &str) -> bool {
        self.all.contains(&word)
    }

    pub fn is_import_from_std(&self) -> bool {
        let root = self.all.iter().skip(1).find(|word| **word != ":");
        root.is_some_and(|root| ["std", "core", "alloc"].contains(root))
    }

    /// Yields the words from each member's `fn` or `const` on, in an `impl` block or a lone member.
    pub fn members(&self) -> impl Iterator<Item = &[&'a str]> {
        let (level, mut depth) = (usize::from(self.keyword() == "impl"), 0_usize);
        // Where a brace is missing or left over, the depth says nothing.
        let is_balanced = items::is_balanced(&self.tokens);
        self.tokens.iter().enumerate().filter_map(move |(index, token)| {
            depth = (depth + usize::from(token.opens())).saturating_sub(token.closes().into());
            let is_member = match self.all[index..] {
                ["fn", name, ..] => name != "(",
                ["const", _, ":" | "=", ..] => true,
                _ => false,
            };
            (is_member && (depth == level || !is_balanced)).then_some(&self.all[index..])
        })
    }

    /// Returns `None` if the item is no `impl` block, or if its header's brackets don't pair up.
    pub fn impl_header(&self) -> Option<ImplHeader> {
        let end = self.all.iter().position(|word| *word == "{")?;
        if self.keyword() != "impl" || !items::is_balanced(&self.tokens[..end]) {
            return None;
        }
        let mut depth = 0_usize;
        let outside_angles: Vec<usize> = (1..end)
            .filter(|&index| {
                match self.all[index - 1..=index] {
                    [_, "<"] => depth += 1,
                    [before, ">"] if before != "-" => depth = depth.saturating_sub(1),
                    _ => {}
                }
                depth == 0
            })
            .collect();
        let start = if self.all[1] == "<" { outside_angles.first()? + 1 } else { 1 };
        let is_for = |&index: &usize| self.all[index] == "for" && self.all[index + 1] != "<";
        let trait_end = outside_angles.into_iter().find(is_for);
        Some(ImplHeader {
            generics: self.on_one_line(1, start),
            trait_path: self.on_one_line(start, trait_end.unwrap_or(start)),
            self_type: self.on_one_line(trait_end.map_or(start, |index| index + 1), end),
        })
    }

    fn on_one_line(&self, start: usize, end: usize) -> String {
        let word = |index: usize| {
            let token = self.tokens[index];
            let gap = if self.tokens[index - 1].end < token.start { " " } else { "" };
            [gap, &self.text[token.span()].replace('\n', " ")].concat()
        };
        (start..end).map(word).collect()
    }
}
