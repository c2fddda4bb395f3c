//! Undoes what a student has done to the attributes that steer clippy and rustfmt. The starter's own
//! attributes keep their effect, and every line keeps its number.

use std::ops::Range;

use crate::compile::items;
use crate::kinds::rust_tests::outline::blanked;
use crate::model::tokens::{self, Token};

const SILENCERS: [&str; 2] = ["allow", "expect"];
const LEVELS: [&str; 3] = ["warn", "deny", "forbid"];
/// This takes the place of `rustfmt` in an attribute. It is as long, so that the layout stays.
pub const NOT_RUSTFMT: &str = "rust_fm";

struct Attribute<'a> {
    tokens: Vec<Token>,
    words: Vec<&'a str>,
    /// The first words of what it stands on, such as `fn parse`. An inner attribute has none.
    subject: Vec<&'a str>,
}

impl<'a> Attribute<'a> {
    fn all_in(text: &'a str) -> Vec<Self> {
        let tokens = Vec::from_iter(tokens::from(text, 0));
        let words =
            Vec::from_iter(tokens.iter().map(|it| text[it.span()].trim_start_matches("r#")));
        let end_of = |start: usize| match words.get(start..)? {
            ["#", "[", ..] => Some(items::skip(&tokens, start + 1)),
            ["#", "!", "[", ..] => Some(items::skip(&tokens, start + 2)),
            _ => None,
        };
        let (mut all, mut start) = (Vec::<Self>::new(), 0);
        while start < tokens.len() {
            let ends = Vec::from_iter(std::iter::successors(end_of(start), |&end| end_of(end)));
            let after = words[ends.last().copied().unwrap_or(start)..].iter().copied();
            let subject = Vec::from_iter(after.filter(|it| !["pub", "mut"].contains(it)).take(2));
            for &end in &ends {
                let own = std::mem::replace(&mut start, end)..end;
                let subject =
                    if words[own.start + 1] == "!" { Vec::new() } else { subject.clone() };
                all.push(Self {
                    tokens: tokens[own.clone()].into(),
                    words: words[own].into(),
                    subject,
                });
            }
            start += 1;
        }
        all
    }

    /// Returns the attributes of `text` that the starter's version of the file doesn't have.
    fn added_to(text: &'a str, starters: &str) -> Vec<Self> {
        let (mut own, mut given) = (Self::all_in(text), Attribute::all_in(starters));
        own.retain(|it| {
            let twin = given
                .iter()
                .position(|other| other.words == it.words && other.subject == it.subject);
            twin.map(|index| given.swap_remove(index)).is_none()
        });
        own
    }

    fn span(&self, words: Range<usize>) -> Range<usize> {
        self.tokens[words.start].start..self.tokens[words.end - 1].end
    }

    /// Returns the spans of each `allow(…)`, or of the whole attribute if it does nothing else.
    fn silencers(&self) -> Vec<Range<usize>> {
        let is_silencer = |&it: &usize| {
            SILENCERS.contains(&self.words[it]) && self.words.get(it + 1) == Some(&"(")
        };
        let with_comma = |start: usize| {
            let end = items::skip(&self.tokens, start + 1);
            start..end + usize::from(self.words.get(end) == Some(&","))
        };
        let parts = Vec::from_iter((0..self.words.len()).filter(is_silencer).map(with_comma));
        let rest = (0..self.words.len()).filter(|it| !parts.iter().any(|part| part.contains(it)));
        let rest = Vec::from_iter(rest.map(|it| self.words[it]).filter(|it| *it != "!"));
        let is_all = match rest[..] {
            ["#", "[", "cfg_attr", "(", ref inside @ .., ",", ")", "]"] => !has_outer_comma(inside),
            _ => rest == ["#", "[", "]"],
        };
        if !parts.is_empty() && is_all || rest.contains(&"automatically_derived") {
            return vec![self.span(0..self.words.len())];
        }
        parts.into_iter().map(|part| self.span(part)).collect()
    }
}

fn has_outer_comma(words: &[&str]) -> bool {
    let mut depth = 0;
    words.iter().any(|&word| {
        depth += i32::from(word == "(") - i32::from(word == ")");
        depth == 0 && word == ","
    })
}

/// Returns `text` with the lints as the starter's version of the file sets them, or stricter.
pub fn with_starters_lints(text: &str, starters: &str) -> String {
    let added = Attribute::added_to(text, starters);
    let mut text_left = blanked(text, added.iter().flat_map(Attribute::silencers));
    // Code could hide behind `cfg(not(clippy))`, so that condition gets its value in a plain build.
    for attribute in added.iter().filter(|it| it.words.iter().any(|it| it.starts_with("cfg"))) {
        let is_condition = |&it: &usize| {
            attribute.words[it] == "clippy" && attribute.words.get(it + 1) != Some(&":")
        };
        for span in
            (0..attribute.words.len()).filter(is_condition).map(|it| attribute.span(it..it + 1))
        {
            if text_left.get(span.clone()) == Some("clippy") {
                text_left.replace_range(span, "any( )");
            }
        }
    }
    // An inner attribute before the first brace is the whole file's.
    let brace = tokens::from(starters, 0).find(|token| &starters[token.span()] == "{");
    let top_end = brace.map_or(starters.len(), |token| token.start);
    let is_lost_level = |it: &Attribute| {
        it.tokens[0].start < top_end
            && matches!(it.words[..], ["#", "!", "[", level, ..] if LEVELS.contains(&level))
    };
    let lost = Attribute::added_to(starters, text).into_iter().filter(is_lost_level);
    String::from_iter(lost.map(|it| it.words.concat())) + &text_left
}

/// Returns `text` with [`NOT_RUSTFMT`] in each attribute for rustfmt that the student has added.
pub fn without_added_skips(text: &str, starters: &str) -> String {
    let mut renamed = text.to_owned();
    for token in Attribute::added_to(text, starters).into_iter().flat_map(|it| it.tokens) {
        let word = &text[token.span()];
        if word.trim_start_matches("r#").starts_with("rustfmt") {
            renamed.replace_range(token.span(), &word.replacen("rustfmt", NOT_RUSTFMT, 1));
        }
    }
    renamed
}
