//! Splits Rust source into tokens, with a lexer that accepts any text, however broken.

use std::ops::Range;

use rustc_lexer::TokenKind;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn opens(&self) -> bool {
        matches!(self.kind, TokenKind::OpenBrace | TokenKind::OpenBracket | TokenKind::OpenParen)
    }

    pub fn closes(&self) -> bool {
        matches!(self.kind, TokenKind::CloseBrace | TokenKind::CloseBracket | TokenKind::CloseParen)
    }
}

/// Yields the tokens of `text` from byte `start` on, without white space and comments.
pub fn from(text: &str, start: usize) -> impl Iterator<Item = Token> {
    let mut end = start;
    rustc_lexer::tokenize(&text[start..]).filter_map(move |token| {
        let start = end;
        end += token.len;
        match token.kind {
            TokenKind::Whitespace
            | TokenKind::LineComment
            | TokenKind::BlockComment { terminated: true } => None,
            kind => Some(Token { kind, start, end }),
        }
    })
}

/// Finds the signature of the top-level function `name`, from `fn` up to the body. It uses tokens
/// because parsing a whole file is slow in a debug build.
pub fn signature(text: &str, name: &str) -> Option<Range<usize>> {
    let mut depth = 0_usize;
    let mut outermost = from(text, 0).filter(|token| {
        let is_outermost = depth == 0;
        depth = (depth + usize::from(token.opens())).saturating_sub(token.closes().into());
        is_outermost
    });
    let mut before = outermost.next()?;
    while let Some(token) = outermost.next() {
        if &text[before.span()] == "fn" && &text[token.span()] == name {
            let body = outermost.find(|token| token.kind == TokenKind::OpenBrace)?;
            return Some(before.start..body.start);
        }
        before = token;
    }
    None
}
