//! Finds the tests and modules of a source file by its tokens, since the file may not parse.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::compile::items::{self, Item, ItemEnd, ItemKind};
use crate::model::tokens::{self, Token};
use crate::model::tree;

/// An attribute whose path ends with one of these makes a test of its function.
const TEST_ATTRIBUTES: [&str; 6] =
    ["test", "rstest", "test_case", "test_matrix", "quickcheck", "proptest"];

pub struct Outline<'a> {
    pub text: &'a str,
    pub items: Vec<Item>,
    tokens: Vec<Token>,
    words: Vec<&'a str>,
}

/// One item's words.
pub struct Words<'a> {
    pub attributes: Vec<&'a [&'a str]>,
    /// These are the words from the keyword on.
    pub rest: &'a [&'a str],
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let items = items::split(text);
        // An unclosed quote or comment would swallow the items after its own, or turn them inside out.
        let unbalanced = items.iter().filter(|item| item.ending == ItemEnd::Unbalanced);
        let (mut tokens, mut start) = (Vec::new(), 0);
        for end in BTreeSet::from_iter(unbalanced.map(|item| item.span.end).chain([text.len()])) {
            tokens.extend(tokens::from(&text[..end], std::mem::replace(&mut start, end)));
        }
        Self { text, items, words: tokens.iter().map(|it| &text[it.span()]).collect(), tokens }
    }

    pub fn all_words(&self) -> &[&'a str] {
        &self.words
    }

    /// Returns the words from `offset` on.
    pub fn words_from(&self, offset: usize) -> &[&'a str] {
        &self.words[self.tokens.partition_point(|token| token.start < offset)..]
    }

    pub fn words(&self, item: &Item) -> Words<'_> {
        let [start, end] = [item.span.start, item.span.end]
            .map(|it| self.tokens.partition_point(|token| token.start < it));
        let (head, keyword) = items::preamble(self.text, &self.tokens[start..end]);
        let words = &self.words[start..end];
        Words {
            attributes: attributes(&words[..head.min(words.len())]).collect(),
            rest: words.get(keyword..).unwrap_or_default(),
        }
    }

    /// Returns the names of the inline modules around the item at `index`, outermost first. Returns
    /// `None` if the item is inside something else.
    pub fn modules_around(&self, index: usize) -> Option<Vec<&str>> {
        let outer = items::ancestors(&self.items, index)
            .skip(1)
            .map(|it| self.words(&self.items[it]).module());
        let mut names = outer.collect::<Option<Vec<_>>>()?;
        names.reverse();
        Some(names)
    }

    /// Returns the indices of the outermost items that are tests, or inline modules of tests.
    /// `test_macros` are the names of the macros that make tests.
    pub fn tests(&self, test_macros: &BTreeSet<String>) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            if found.last().is_some_and(|&last| self.items[last].span.end >= item.span.end) {
                continue;
            }
            let words = self.words(item);
            let has_tests = || makes_tests(words.rest, test_macros);
            let is_test = match (&item.kind, words.rest) {
                (ItemKind::Invocation, _) | (_, ["macro_rules", ..]) => has_tests(),
                (_, ["mod", _, "{", inside @ ..]) => {
                    let is_for_tests = words.is_for_tests()
                        || inside.starts_with(&["#", "!", "[", "cfg", "(", "test"]);
                    is_for_tests
                        && (has_tests()
                            || inside
                                .windows(3)
                                .any(|it| matches!(it, ["mod", _, ";"] | ["include", "!", _])))
                }
                _ => words.is_test(),
            };
            found.extend((is_test && self.modules_around(index).is_some()).then_some(index));
        }
        found
    }

    /// Yields the names of the macros that this file defines, each with its rules.
    pub fn macros(&self) -> impl Iterator<Item = (&str, &[&str])> {
        self.items.iter().filter_map(|item| match self.words(item).rest {
            ["macro_rules", "!", name, rules @ ..] => Some((*name, rules)),
            _ => None,
        })
    }

    /// Yields the name and the text of each macro that is inside no other item, without its attributes.
    pub fn outermost_macros(&self) -> impl Iterator<Item = (&str, &str)> {
        self.items.iter().filter(|item| item.parent.is_none()).filter_map(|item| {
            let words @ ["macro_rules", "!", name, ..] = self.words(item).rest else { return None };
            let end = self.tokens.partition_point(|token| token.start < item.span.end);
            Some((*name, &self.text[self.tokens[end - words.len()].start..item.span.end]))
        })
    }

    /// Yields each `mod NAME;` with its index, and the paths at which its file may be. `path` is
    /// this file's. A crate's root `is_root`, and has its modules beside it.
    pub fn module_files(
        &self,
        path: &str,
        is_root: bool,
    ) -> impl Iterator<Item = (usize, Vec<String>)> {
        let has_own_folder = !is_root && tree::file_name(path) != "mod.rs";
        let folder = if has_own_folder { path.trim_end_matches(".rs") } else { tree::parent(path) };
        self.items.iter().enumerate().filter_map(move |(index, item)| {
            let words = self.words(item);
            let ["mod", name, ";"] = words.rest else { return None };
            let (around, name) = (self.modules_around(index)?, name.trim_start_matches("r#"));
            let inner = tree::join(folder, &around.join("/"));
            let paths = match words
                .attributes
                .iter()
                .find(|it| it.starts_with(&["path", "="]))
                .and_then(|it| it.get(2))
            {
                Some(chosen) => vec![tree::join(
                    if around.is_empty() { tree::parent(path) } else { &inner },
                    chosen.trim_matches('"'),
                )],
                None => [".rs", "/mod.rs"]
                    .map(|ending| tree::join(&inner, &format!("{name}{ending}")))
                    .into(),
            };
            Some((index, paths))
        })
    }

    /// Returns the item's text without the comments before it.
    pub fn code_of(&self, index: usize) -> Range<usize> {
        self.items[index].first.start..self.items[index].span.end
    }
}

impl<'a> Words<'a> {
    pub fn module(&self) -> Option<&'a str> {
        if let ["mod", name, ..] = self.rest { Some(name.trim_start_matches("r#")) } else { None }
    }

    pub fn is_test(&self) -> bool {
        self.attributes.iter().any(|it| is_test_attribute(it))
    }

    /// Whether the item has `#[cfg(test)]`, or a condition that needs `test`.
    pub fn is_for_tests(&self) -> bool {
        let needs_test =
            |words: &[&str]| words.windows(3).any(|it| it[2] == "test" && it[..2] != ["not", "("]);
        self.attributes.iter().any(|it| it.first() == Some(&"cfg") && needs_test(it))
    }
}

/// Yields the words inside the brackets of each attribute among `words`.
pub fn attributes<'a>(words: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    let starts = (0..words.len()).filter(|&it| words[it..].starts_with(&["#", "["]));
    starts.map(|start| {
        let mut depth = 0;
        let is_inside = |word: &&&str| {
            depth += i32::from(**word == "[") - i32::from(**word == "]");
            depth >= 0
        };
        &words[start + 2..][..words[start + 2..].iter().take_while(is_inside).count()]
    })
}

fn is_test_attribute(attribute: &[&str]) -> bool {
    let path = attribute.iter().take_while(|word| !["(", "="].contains(word));
    path.last().is_some_and(|name| TEST_ATTRIBUTES.contains(name))
}

pub fn makes_tests(words: &[&str], test_macros: &BTreeSet<String>) -> bool {
    attributes(words).any(is_test_attribute)
        || words.windows(2).any(|it| it[1] == "!" && test_macros.contains(it[0]))
}
