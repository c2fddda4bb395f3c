//! Finds the definitions and the calls of `macro_rules!` macros by their tokens.

use std::collections::BTreeSet;

use crate::model::tokens;

/// A chain of macros that call each other is followed this far.
const MAX_DEPTH: usize = 8;

/// Returns the name of the last macro whose definition starts before `offset`.
pub fn last_defined(text: &str, offset: usize) -> Option<&str> {
    let before = tokens::from(text, 0).take_while(|token| token.start < offset);
    let words = Vec::from_iter(before.map(|token| &text[token.span()]));
    words.windows(3).rfind(|it| it[..2] == ["macro_rules", "!"]).map(|it| it[2])
}

/// Returns the offset of each call of a macro that has one of the `names`.
pub fn calls(text: &str, names: &BTreeSet<&str>) -> Vec<usize> {
    let all = Vec::from_iter(tokens::from(text, 0));
    let is_call = |it: &&[tokens::Token]| {
        names.contains(&text[it[0].span()]) && &text[it[1].span()] == "!" && it[2].opens()
    };
    all.windows(3).filter(is_call).map(|it| it[0].start).collect()
}

/// Returns `name`, and the names of the macros in `texts` that lead to a call of it.
pub fn with_callers<'a>(name: &'a str, texts: &[&'a str]) -> BTreeSet<&'a str> {
    let mut uses = Vec::new();
    for text in texts {
        let words = Vec::from_iter(tokens::from(text, 0).map(|token| &text[token.span()]));
        let mut current = None;
        for it in words.windows(3).filter(|it| it[1] == "!") {
            match it[0] {
                "macro_rules" => current = Some(it[2]),
                called => uses.extend(current.map(|caller| (caller, called))),
            }
        }
    }
    let mut names = BTreeSet::from([name]);
    for _ in 0..MAX_DEPTH {
        let callers = uses.iter().filter(|(_, called)| names.contains(called));
        names.extend(Vec::from_iter(callers.map(|(caller, _)| *caller)));
    }
    names
}
