//! Rust's tokens, from a lexer that accepts any text, however broken.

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

/// The tokens of `text` from byte `start` on, without white space and comments.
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
