//! Ties the assertions in the staff's code to `std`, so that no macro of a student's can stand in
//! for them. Each line keeps its number.

use std::collections::BTreeSet;

use crate::model::tokens::{self, Token};

pub const ASSERTIONS: [&str; 9] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "matches",
    "panic",
    "unreachable",
];

pub struct Assertions {
    /// This is `std`, or `core` in a package that has no `std`.
    pub library: &'static str,
    /// The starter or the reference defines macros of these names, so the tests mean those.
    pub own_macros: BTreeSet<String>,
    /// The 2015 edition has no path to the test runner.
    pub reaches_runner: bool,
    /// Whether the rules forbid printing. What the tests print then mustn't count.
    pub diverts_printing: bool,
}

impl Assertions {
    pub fn tie(&self, text: &str, is_test_code: bool) -> String {
        self.rewrite(text, &ASSERTIONS, is_test_code)
    }

    /// Ties more `macros` of `std`, in a text whose assertions are tied already.
    pub fn tie_also(&self, text: &str, macros: &[&str]) -> String {
        self.rewrite(text, macros, false)
    }

    fn rewrite(&self, text: &str, macros: &[&str], is_test_code: bool) -> String {
        let tokens = Vec::from_iter(tokens::from(text, 0));
        let word = |index: usize| tokens.get(index).map_or("", |it| &text[it.span()]);
        let mut insertions = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let (name, before) = (word(index), [2, 1].map(|back| word(index.wrapping_sub(back))));
            let opens = |index: usize| tokens.get(index).is_some_and(Token::opens);
            let is_macro = word(index + 1) == "!"
                && opens(index + 2)
                && before != [":", ":"]
                && before[1] != "$"
                && !self.own_macros.contains(name);
            match name {
                _ if is_macro && macros.contains(&name) => {
                    insertions.push((token.start, format!(" ::{}::", self.library)))
                }
                "print" | "println" if is_macro && is_test_code && self.diverts_printing => {
                    insertions.push((token.start, "e".into()))
                }
                // A test that silences panics must not hide a `todo!()` from the grader.
                "set_hook"
                    if is_test_code
                        && self.reaches_runner
                        && opens(index + 1)
                        && !["fn", "."].contains(&before[1]) =>
                {
                    let end = crate::compile::items::skip(&tokens, index + 1) - 1;
                    insertions.push((tokens[index + 1].end, "::test::also_reporting(".into()));
                    insertions.push((tokens[end].start, ")".into()));
                }
                _ => {}
            }
        }
        insertions.sort_by_key(|(offset, _)| *offset);
        let (mut tied, mut copied) = (String::new(), 0);
        for (offset, insertion) in insertions {
            tied += &text[std::mem::replace(&mut copied, offset)..offset];
            // The space is needed only after a colon, and would otherwise move the column.
            tied += if tied.ends_with(':') { &insertion } else { insertion.trim_start() };
        }
        tied + &text[copied..]
    }
}
