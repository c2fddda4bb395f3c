//! Divides a source file into items by its tokens alone: a parser would refuse
//! the whole file for one mistake.

use std::ops::Range;

use rustc_lexer::TokenKind::{
    self, CloseBrace, CloseBracket, CloseParen, Comma, Ident, OpenBrace, OpenBracket, OpenParen,
    Semi,
};

use crate::model::tokens::{self, Token};

const MAX_DEPTH: usize = 16;
/// Each unbalanced item may cost a pass over the rest of the file, so their number is limited.
const MAX_UNBALANCED: usize = 64;

const KEYWORDS: [&str; 12] = [
    "fn",
    "struct",
    "enum",
    "union",
    "trait",
    "impl",
    "mod",
    "use",
    "const",
    "static",
    "type",
    "macro_rules",
];

/// An unclosed string or comment is taken to end before a line that begins with one of these. A
/// closed string may well have such a line, so only the first two count until an item is unbalanced.
const ITEM_STARTS: [&str; 14] = [
    "pub fn ", "fn ", "pub ", "impl ", "impl<", "struct ", "enum ", "trait ", "mod ", "use ",
    "const ", "static ", "type ", "#[",
];

pub struct Item {
    /// The span includes the comments and attributes before the item.
    pub span: Range<usize>,
    pub first: Range<usize>,
    pub kind: ItemKind,
    /// The names by which other code might refer to the item.
    pub names: Vec<String>,
    pub parent: Option<usize>,
    pub ending: ItemEnd,
}

impl Item {
    /// Makes an item for text that has only comments.
    fn of_comments(span: Range<usize>, first: Range<usize>, parent: Option<usize>) -> Self {
        Self {
            span,
            first,
            kind: ItemKind::Other,
            names: Vec::new(),
            parent,
            ending: ItemEnd::Proper,
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum ItemKind {
    /// `head` runs from `pub` or `fn` up to the body, and `body` includes the braces.
    Function {
        head: Range<usize>,
        body: Range<usize>,
    },
    /// A `use`, or one entry in its braces.
    Import,
    /// A call of a macro, which may define any name that it mentions.
    Invocation,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ItemEnd {
    Proper,
    /// The next item begins where a semicolon was due.
    Missing,
    /// The item's brackets or quotes don't pair up, so its end is guessed from the indentation.
    Unbalanced,
}

/// Returns the items in the order of the text. An item comes before the items inside it.
pub fn split(text: &str) -> Vec<Item> {
    let mut splitter = Splitter { text, items: Vec::new() };
    let all: Vec<_> = tokens::from(text, 0).collect();
    if is_balanced(&all) {
        splitter.items(&all, 0, None, 0);
    }
    if splitter.items.is_empty() || splitter.has_swallowed_a_function(&all) {
        splitter.items.clear();
        splitter.by_indentation(0, None);
    }
    // A doc comment that documents nothing is an error too.
    let end = splitter.items.iter().map(|item| item.span.end).max().unwrap_or(0);
    splitter.push(Item::of_comments(end..text.len(), end..end, None));
    splitter.items
}

/// Returns `index`, then the index of the item that contains it, and so on outward.
pub fn ancestors(items: &[Item], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(index), |&index| items[index].parent)
}

/// Returns `index` if that item is an import, and then the imports in whose braces it stands.
pub fn enclosing_imports(items: &[Item], index: usize) -> impl Iterator<Item = usize> {
    ancestors(items, index).take_while(|&outer| items[outer].kind == ItemKind::Import)
}

/// Returns the index of the first token after an item's attributes, and the index of its keyword.
pub fn preamble(text: &str, tokens: &[Token]) -> (usize, usize) {
    Splitter { text, items: Vec::new() }.preamble(tokens)
}

pub fn is_balanced(tokens: &[Token]) -> bool {
    use rustc_lexer::LiteralKind::{ByteStr, RawStr, Str};
    let mut open = Vec::new();
    let is_fitting = |token: &Token| match token.kind {
        OpenBrace | OpenBracket | OpenParen => {
            open.push(token.kind);
            true
        }
        CloseBrace => open.pop() == Some(OpenBrace),
        CloseBracket => open.pop() == Some(OpenBracket),
        CloseParen => open.pop() == Some(OpenParen),
        TokenKind::Literal {
            kind: Str { terminated } | ByteStr { terminated } | RawStr { terminated, .. },
            ..
        } => terminated,
        TokenKind::BlockComment { terminated } => terminated,
        _ => true,
    };
    tokens.iter().all(is_fitting) && open.is_empty()
}

/// Returns the index after the token at `index`, or after the whole bracketed group that it opens.
pub fn skip(tokens: &[Token], index: usize) -> usize {
    let mut depth = 0_usize;
    let closing = tokens[index..].iter().position(|token| {
        depth = (depth + usize::from(token.opens())).saturating_sub(token.closes().into());
        depth == 0
    });
    closing.map_or(tokens.len(), |closing| index + closing + 1)
}

struct Splitter<'a> {
    text: &'a str,
    items: Vec<Item>,
}

impl<'a> Splitter<'a> {
    fn word(&self, token: Option<&Token>) -> &'a str {
        token.map_or("", |token| &self.text[token.span()])
    }

    fn names(&self, tokens: &[Token]) -> Vec<String> {
        let names = tokens.iter().filter(|token| matches!(token.kind, Ident | TokenKind::RawIdent));
        names.map(|token| self.word(Some(token)).trim_start_matches("r#").to_owned()).collect()
    }

    fn push(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    /// Adds the items in `tokens`. The first item's span begins at the offset `start`.
    fn items(
        &mut self,
        mut tokens: &[Token],
        mut start: usize,
        parent: Option<usize>,
        depth: usize,
    ) {
        while !tokens.is_empty() {
            let (head, keyword) = self.preamble(tokens);
            let (length, ending) = self.extent(tokens, keyword);
            let (own, rest) = tokens.split_at(length);
            let span = start..own[length - 1].end;
            (tokens, start) = (rest, span.end);

            let after = own.get(keyword + 1..).unwrap_or_default();
            let name = self.names(after).into_iter().find(|name| name != "mut");
            let block = self.block(own, keyword);
            let (kind, names) = match (self.word(own.get(keyword)), &block) {
                ("fn", Some(block)) => {
                    let body = own[block.start - 1].start..span.end;
                    let head = own[head].start..body.start;
                    (ItemKind::Function { head, body }, Vec::from_iter(name))
                }
                ("use", _) => (ItemKind::Import, self.imported(after)),
                ("impl", Some(block)) => {
                    (ItemKind::Other, self.names(&own[keyword + 1..block.start]))
                }
                (word, _) if KEYWORDS.contains(&word) => (ItemKind::Other, Vec::from_iter(name)),
                _ => (ItemKind::Invocation, self.names(own)),
            };
            let before = span.start..own[0].start;
            let index = self.push(Item { span, first: own[0].span(), kind, names, parent, ending });
            // A misplaced `//!` comment gets its own item, so that the item below it isn't blamed.
            if ["//!", "/*!"].iter().any(|mark| self.text[before.clone()].contains(mark)) {
                self.push(Item::of_comments(before.clone(), before, Some(index)));
            }
            match (self.word(own.get(keyword)), block) {
                _ if depth == MAX_DEPTH => {}
                ("impl" | "trait" | "mod", Some(block)) => {
                    let start = own[block.start - 1].end;
                    let after = own[block.end - 1].end..own[length - 1].start;
                    self.items(&own[block], start, Some(index), depth + 1);
                    // So does a doc comment after the last member, so that the block isn't blamed.
                    let comments = self.text.get(after.clone()).unwrap_or_default();
                    if ["///", "/**", "//!", "/*!"].iter().any(|mark| comments.contains(mark)) {
                        self.push(Item::of_comments(after.clone(), after, Some(index)));
                    }
                }
                ("use", _) => self.imports(after, index, depth + 1),
                _ => {}
            }
        }
    }

    fn preamble(&self, tokens: &[Token]) -> (usize, usize) {
        let kind = |index: usize| tokens.get(index).map(|token| token.kind);
        let mut index = 0;
        while kind(index) == Some(TokenKind::Pound) && kind(index + 1) == Some(OpenBracket) {
            index = skip(tokens, index + 1);
        }
        let head = index;
        loop {
            index = match (self.word(tokens.get(index)), self.word(tokens.get(index + 1))) {
                ("pub", "(") => skip(tokens, index + 1),
                ("extern", abi) if abi.starts_with('"') => index + 2,
                ("pub" | "unsafe" | "async" | "extern", _)
                | ("const", "fn" | "unsafe" | "extern") => index + 1,
                _ => return (head, index),
            };
        }
    }

    /// Returns the number of tokens in the first item, and how that item ends.
    fn extent(&self, tokens: &[Token], keyword: usize) -> (usize, ItemEnd) {
        if keyword == 0 && [0, 1, 2].map(|index| self.word(tokens.get(index))) == ["#", "!", "["] {
            return (skip(tokens, 2), ItemEnd::Proper);
        }
        let ends_with_block =
            !["use", "const", "static", "type", "let"].contains(&self.word(tokens.get(keyword)));
        let mut index = keyword;
        while let Some(token) = tokens.get(index) {
            if index > keyword && self.begins_item(&tokens[index - 1], token) {
                return (index, ItemEnd::Missing);
            }
            index = skip(tokens, index);
            // Braces may also hold a const argument.
            let is_block =
                token.kind == OpenBrace && ![">", ","].contains(&self.word(tokens.get(index)));
            if token.kind == Semi || is_block && ends_with_block {
                return (index, ItemEnd::Proper);
            }
        }
        (tokens.len(), ItemEnd::Missing)
    }

    fn begins_item(&self, before: &Token, token: &Token) -> bool {
        let word = self.word(Some(token));
        let may_be_in_type = ["impl", "const", "fn", "use"].contains(&word)
            && (self.text[..before.end].ends_with("->")
                || ["<", ",", ":", "&", "=", "+", "*"].contains(&self.word(Some(before))));
        (KEYWORDS.contains(&word) || word == "pub" || word == "#")
            && !may_be_in_type
            && self.text[before.end..token.start].contains('\n')
    }

    /// Returns the range of the tokens inside the braces with which `own` ends.
    fn block(&self, own: &[Token], keyword: usize) -> Option<Range<usize>> {
        let mut starts = std::iter::successors(Some(keyword), |&index| {
            (index < own.len()).then(|| skip(own, index))
        });
        let open = starts.find(|&index| {
            index < own.len() && own[index].kind == OpenBrace && skip(own, index) == own.len()
        })?;
        Some(open + 1..(own.len() - 1).max(open + 1))
    }

    /// Returns the last name of each entry of a `use`.
    fn imported(&self, tokens: &[Token]) -> Vec<String> {
        let entries = tokens.split(|token| token.kind == Comma);
        entries.filter_map(|entry| self.names(entry).pop()).collect()
    }

    /// Adds an item for each entry in the braces, so that a bad import can be removed alone.
    fn imports(&mut self, tokens: &[Token], parent: usize, depth: usize) {
        let Some(open) =
            tokens.iter().position(|token| token.kind == OpenBrace).filter(|_| depth < MAX_DEPTH)
        else {
            return;
        };
        let inside = tokens.get(open + 1..skip(tokens, open) - 1).unwrap_or_default();
        let (mut first, mut index) = (0, 0);
        while index < inside.len() {
            index = skip(inside, index);
            if inside[index - 1].kind == Comma || index == inside.len() {
                let entry = &inside[std::mem::replace(&mut first, index)..index];
                let span = entry[0].start..inside[index - 1].end;
                let (first, names) = (entry[0].span(), self.imported(entry));
                let (kind, ending) = (ItemKind::Import, ItemEnd::Proper);
                let item =
                    self.push(Item { span, first, kind, names, parent: Some(parent), ending });
                self.imports(entry, item, depth + 1);
            }
        }
    }

    /// Whether one function seems to contain the next, as when a missing and an extra brace cancel.
    fn has_swallowed_a_function(&self, tokens: &[Token]) -> bool {
        self.items.iter().any(|item| {
            let ItemKind::Function { head, body } = &item.kind else { return false };
            let Some(margin) = self.indentation(head.start) else { return false };
            let inside = &tokens[tokens.partition_point(|token| token.start < body.start)..];
            inside.iter().take_while(|token| token.end <= body.end).any(|token| {
                let is_public_function = self.text[token.start..].starts_with("pub fn ");
                is_public_function && self.is_at(margin, token.start)
                    || self.function_in(token, margin, "pub fn ").is_some()
            })
        })
    }

    /// Returns the width of the blanks before `offset` on its line, if nothing else is before it.
    fn indentation(&self, offset: usize) -> Option<usize> {
        let before = self.text[..offset].trim_end_matches([' ', '\t']);
        let width = |blank| if blank == b'\t' { 4 } else { 1 };
        (before.is_empty() || before.ends_with('\n'))
            .then(|| self.text[before.len()..offset].bytes().map(width).sum())
    }

    /// Whether `offset` begins a line that is indented by at most `margin` plus one stray space.
    fn is_at(&self, margin: usize, offset: usize) -> bool {
        self.indentation(offset).is_some_and(|indentation| indentation <= margin + 1)
    }

    /// Finds a line inside `token` that begins with `start`. A string or comment that isn't closed
    /// becomes one token that swallows the functions after it.
    fn function_in(&self, token: &Token, margin: usize, start: &str) -> Option<usize> {
        let mut found = self.word(Some(token)).match_indices(start).map(|(at, _)| token.start + at);
        found.find(|&offset| offset > token.start && self.is_at(margin, offset))
    }

    /// Splits a file whose brackets don't pair up. An item ends where another begins at the same
    /// indentation.
    fn by_indentation(&mut self, mut start: usize, parent: Option<usize>) {
        let mut unbalanced = 0;
        loop {
            let stretch = |starts| self.stretch(start, unbalanced < MAX_UNBALANCED, starts);
            let is_whole = |(tokens, end): &(Vec<Token>, usize)| {
                tokens.last().is_none_or(|last| last.end <= *end) && is_balanced(tokens)
            };
            let (tokens, mut end) = Some(stretch(&ITEM_STARTS[..2]))
                .filter(is_whole)
                .unwrap_or_else(|| stretch(&ITEM_STARTS));
            let Some(last) = tokens.last() else { return };
            if last.end <= end && is_balanced(&tokens) {
                self.items(&tokens, start, parent, usize::from(parent.is_some()));
                start = end;
                continue;
            }
            unbalanced += 1;
            if let Some(end) = parent.is_none().then(|| self.by_members(&tokens, start)).flatten() {
                start = end;
                continue;
            }
            let (head, keyword) = self.preamble(&tokens);
            let open =
                tokens.iter().position(|token| token.kind == OpenBrace && token.start + 2 <= end);
            let is_function = self.word(tokens.get(keyword)) == "fn";
            let opens_body =
                |&open: &usize| is_function && open > keyword && is_balanced(&tokens[..open]);
            let kind = match open.filter(opens_body) {
                Some(open) => ItemKind::Function {
                    head: tokens[head].start..tokens[open].start,
                    body: tokens[open].start..end,
                },
                None => ItemKind::Other,
            };
            if matches!(tokens[0].kind, TokenKind::BlockComment { .. })
                && self.is_defined_again_at(end)
            {
                // The unclosed comment was meant to hide an earlier version of a function.
                end = self.text.len();
            }
            let mut names = self.names(tokens.get(keyword + 1..).unwrap_or_default());
            names.truncate(1);
            let (first, ending) = (tokens[0].span(), ItemEnd::Unbalanced);
            self.push(Item { span: start..end, first, kind, names, parent, ending });
            start = end;
        }
    }

    /// Adds an `impl`, `trait` or `mod` block whose brackets don't pair up, if its indentation shows
    /// which members are to blame. Returns the offset of its end.
    fn by_members(&mut self, tokens: &[Token], start: usize) -> Option<usize> {
        let (_, keyword) = self.preamble(tokens);
        let word = self.word(tokens.get(keyword));
        let open = tokens
            .iter()
            .position(|token| token.kind == OpenBrace)
            .filter(|&it| it > keyword && is_balanced(&tokens[..it]))?;
        let margin = self
            .indentation(tokens[0].start)
            .filter(|_| ["impl", "trait", "mod"].contains(&word))?;
        let inside = tokens[open].end;
        let line_starts = self.text[inside..].match_indices('\n').map(|(at, _)| inside + at + 1);
        let mut firsts = line_starts
            .map(|at| self.text.len() - self.text[at..].trim_start_matches([' ', '\t']).len());
        let is_outside =
            |&at: &usize| self.is_at(margin, at) && !self.text[at..].starts_with(['\n', '/']);
        let close = firsts.find(is_outside).filter(|&at| self.text[at..].starts_with('}'))?;

        let mut names = self.names(&tokens[keyword + 1..open]);
        names.truncate(if word == "impl" { usize::MAX } else { 1 });
        let (span, first) = (start..close + 1, tokens[0].span());
        let block = self.push(Item {
            span,
            first,
            kind: ItemKind::Other,
            names,
            parent: None,
            ending: ItemEnd::Proper,
        });
        let mut inner =
            Splitter { text: &self.text[..close], items: std::mem::take(&mut self.items) };
        inner.by_indentation(inside, Some(block));
        self.items = inner.items;
        let is_explained =
            self.items[block..].iter().any(|item| item.ending == ItemEnd::Unbalanced);
        self.items.truncate(if is_explained { usize::MAX } else { block });
        is_explained.then_some(close + 1)
    }

    fn is_defined_again_at(&self, offset: usize) -> bool {
        let head: Vec<_> = tokens::from(self.text, offset).take(3).collect();
        let name = self.names(&head).into_iter().find(|name| name != "pub" && name != "fn");
        name.is_some_and(|name| {
            self.items.iter().any(|item| item.parent.is_none() && item.names.contains(&name))
        })
    }

    /// Returns the tokens and the end offset of the item at `start`, going by indentation.
    fn stretch(&self, start: usize, may_stop: bool, starts: &[&str]) -> (Vec<Token>, usize) {
        let (mut own, mut margin, mut has_begun) = (Vec::<Token>::new(), 0, false);
        for token in tokens::from(self.text, start) {
            let is_open_comment = matches!(token.kind, TokenKind::BlockComment { .. });
            match own.last().copied() {
                None => margin = self.indentation(token.start).unwrap_or(0),
                Some(before) => {
                    let is_next = is_open_comment || self.begins_item(&before, &token);
                    if may_stop && has_begun && is_next && self.is_at(margin, token.start) {
                        return (own, before.end);
                    }
                }
            }
            own.push(token);
            // Attributes alone are no item.
            has_begun |= token.kind == CloseBrace || KEYWORDS.contains(&self.word(Some(&token)));
            let next =
                starts.iter().filter_map(|start| self.function_in(&token, margin, start)).min();
            if let Some(next) = next.filter(|_| may_stop) {
                return (own, self.text[..next].trim_end().len());
            }
        }
        let end = own.last().map_or(start, |last| last.end);
        (own, end)
    }
}
