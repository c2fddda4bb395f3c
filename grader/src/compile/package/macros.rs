//! Finds the definitions and the calls of `macro_rules!` macros by their tokens.

use crate::model::tokens;

/// Returns the name of the last macro whose definition starts before `offset`.
pub fn last_defined(text: &str, offset: usize) -> Option<&str> {
    let before = tokens::from(text, 0).take_while(|token| token.start < offset);
    let words = Vec::from_iter(before.map(|token| &text[token.span()]));
    words.windows(3).rfind(|it| it[..2] == ["macro_rules", "!"]).map(|it| it[2])
}

/// Returns the offset of each call of the macro `name`.
pub fn calls(text: &str, name: &str) -> Vec<usize> {
    let all = Vec::from_iter(tokens::from(text, 0));
    let is_call = |it: &&[tokens::Token]| {
        &text[it[0].span()] == name && &text[it[1].span()] == "!" && it[2].opens()
    };
    all.windows(3).filter(is_call).map(|it| it[0].start).collect()
}
