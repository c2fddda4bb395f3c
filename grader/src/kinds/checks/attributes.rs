//! Undoes what a student has done to the attributes that steer clippy and rustfmt. The starter's own
//! attributes keep their effect, and every line keeps its number.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::compile::items;
use crate::model::tokens::{self, Token};

const SILENCERS: [&str; 2] = ["allow", "expect"];
const WARNERS: [&str; 3] = ["warn", "deny", "forbid"];
/// These words may come and go before an item's name, and it is still the same item.
const QUALIFIERS: [&str; 9] =
    ["pub", "(", "crate", "super", ")", "mut", "const", "async", "unsafe"];
/// This switches an attribute off. Blanking it would leave an empty line, which clippy dislikes.
const OFF: &str = "cfg_attr(false,";
/// This takes the place of `rustfmt` in an attribute. It is as long, so that the layout stays.
const NOT_RUSTFMT: &str = "rust_fm";

/// A student's file as a tool gets it.
pub struct Unsilenced {
    pub text: String,
    /// The lines of the student's attributes that would have hidden a finding.
    pub ignored_lines: Vec<usize>,
}

struct Attribute<'a> {
    tokens: Vec<Token>,
    words: Vec<&'a str>,
    /// The words that name what it stands on or in, such as `fn parse`. The whole file has none.
    subject: Vec<&'a str>,
}

/// One lint of an attribute such as `#[allow(a, b)]`.
struct Lint<'a> {
    level: &'a str,
    name: String,
    subject: Vec<&'a str>,
    /// The attribute up to its first level, with the condition of any `cfg_attr`.
    start: String,
    /// The span of the level and its bracket, which the lints of one list share.
    opening: Range<usize>,
    /// The span of the name and its comma.
    span: Range<usize>,
}

struct Edit {
    span: Range<usize>,
    text: String,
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
            let subject = Vec::from_iter(after.filter(|it| !QUALIFIERS.contains(it)).take(2));
            let before = words[start.saturating_sub(3)..start].to_vec();
            let around = if before.last() == Some(&"{") { before } else { Vec::new() };
            for &end in &ends {
                let own = std::mem::replace(&mut start, end)..end;
                let subject = if words[own.start + 1] == "!" { &around } else { &subject }.clone();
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
    fn added_to(text: &'a str, starters: &'a str) -> Vec<Self> {
        let is_same = |a: &Self, b: &Self| a.words == b.words && a.subject == b.subject;
        without(Self::all_in(text), Self::all_in(starters), is_same)
    }

    fn span(&self, words: Range<usize>) -> Range<usize> {
        self.tokens[words.start].start..self.tokens[words.end - 1].end
    }

    fn lints(&self) -> Vec<Lint<'a>> {
        let (mut lints, mut first_level) = (Vec::new(), None);
        for (start, pair) in self.words.windows(2).enumerate() {
            let (level, mut next) = (pair[0], start + 2);
            if pair[1] != "(" || !SILENCERS.contains(&level) && !WARNERS.contains(&level) {
                continue;
            }
            let head = self.words[..*first_level.get_or_insert(start)].concat();
            let end = next.max(items::skip(&self.tokens, start + 1) - 1);
            for words in self.words[next..end].split_inclusive(|it| *it == ",") {
                let span = self.span(next..next + words.len());
                next += words.len();
                let name = words.concat().trim_end_matches(',').to_owned();
                let (subject, opening) = (self.subject.clone(), self.span(start..start + 2));
                let is_reason = words.contains(&"=");
                lints.extend((!is_reason).then_some(Lint {
                    level,
                    name,
                    subject,
                    start: head.clone(),
                    opening,
                    span,
                }));
            }
        }
        lints
    }

    /// Undoes the ways of hiding code from clippy that name no lint.
    fn unhide(&self) -> impl Iterator<Item = Edit> {
        let is_conditional = self.words.iter().any(|it| it.starts_with("cfg"));
        self.words.iter().enumerate().filter_map(move |(index, &word)| {
            let is_path = self.words.get(index + 1) == Some(&":");
            let text = match word {
                // The condition gets the value that it has in a plain build.
                "clippy" if is_conditional && !is_path => "false".into(),
                "automatically_derived" => format!("{OFF}{word})"),
                _ => return None,
            };
            Some(Edit { span: self.span(index..index + 1), text })
        })
    }
}

impl<'a> Lint<'a> {
    fn all_in(text: &'a str) -> Vec<Self> {
        Attribute::all_in(text).iter().flat_map(Attribute::lints).collect()
    }

    /// Returns the lints that `text` sets, and `other` doesn't.
    fn only_in(text: &'a str, other: &'a str) -> Vec<Self> {
        let is_same = |a: &Self, b: &Self| {
            (a.level, &a.name, &a.subject, &a.start) == (b.level, &b.name, &b.subject, &b.start)
        };
        without(Self::all_in(text), Self::all_in(other), is_same)
    }

    fn as_attribute(&self) -> String {
        let Self { start, level, name, .. } = self;
        let unclosed = start.matches('(').count().saturating_sub(start.matches(')').count());
        format!("{start}{level}({name}){}]", ")".repeat(unclosed))
    }
}

/// Takes from `own` one twin of each of the `others`.
fn without<T>(mut own: Vec<T>, mut others: Vec<T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    own.retain(|it| {
        let twin = others.iter().position(|other| is_same(it, other));
        twin.map(|index| others.swap_remove(index)).is_none()
    });
    own
}

/// Returns `text` with the lints as the starter's version of the file sets them.
pub fn with_starters_lints(text: &str, starters: &str) -> Unsilenced {
    let added = Lint::only_in(text, starters);
    let mut edits =
        Vec::from_iter(Attribute::added_to(text, starters).iter().flat_map(Attribute::unhide));
    let silencers = added.iter().filter(|it| SILENCERS.contains(&it.level)).map(|it| &it.span);
    let ignored_lines = lines_of(text, edits.iter().map(|it| &it.span).chain(silencers));
    let mut list_lengths = BTreeMap::<usize, usize>::new();
    Lint::all_in(text)
        .iter()
        .for_each(|it| *list_lengths.entry(it.opening.start).or_default() += 1);
    for own in added.chunk_by(|a, b| a.opening == b.opening) {
        let Lint { level, opening, .. } = &own[0];
        let replace = |span: &Range<usize>, new: &str| {
            let line_ends = String::from_iter(text[span.clone()].matches('\n'));
            Edit { span: span.clone(), text: format!("{new}{line_ends}") }
        };
        let is_whole_list = list_lengths[&opening.start] == own.len();
        if is_whole_list {
            edits.push(replace(opening, &format!("{OFF}{level},")));
        } else {
            edits.extend(own.iter().map(|it| replace(&it.span, "")));
        }
    }
    Unsilenced { text: lost_warnings(text, starters) + &edited(text, edits), ignored_lines }
}

/// Returns the attributes for the whole file that the starter has, and `text` no longer.
fn lost_warnings(text: &str, starters: &str) -> String {
    let is_for_file = |it: &Lint| it.start.starts_with("#![") && it.subject.is_empty();
    let lost = Lint::only_in(starters, text).into_iter().filter(is_for_file);
    lost.filter(|it| WARNERS.contains(&it.level)).map(|it| it.as_attribute()).collect()
}

/// Returns `text` with another name in each attribute for rustfmt that the student has added.
pub fn without_added_skips(text: &str, starters: &str) -> Unsilenced {
    let tokens = Attribute::added_to(text, starters).into_iter().flat_map(|it| it.tokens);
    let rename = |token: Token| {
        let word = &text[token.span()];
        let edit = Edit { span: token.span(), text: word.replacen("rustfmt", NOT_RUSTFMT, 1) };
        word.trim_start_matches("r#").starts_with("rustfmt").then_some(edit)
    };
    let edits = Vec::from_iter(tokens.filter_map(rename));
    let ignored_lines = lines_of(text, edits.iter().map(|it| &it.span));
    Unsilenced { text: edited(text, edits), ignored_lines }
}

/// Returns a tool's `message` with the attributes that it quotes as the student wrote them.
pub fn as_written(message: &str) -> String {
    let restore = |message: String, level: &&str| {
        message.replace(&format!("{OFF}{level},"), &format!("{level}("))
    };
    SILENCERS.iter().chain(&WARNERS).fold(message.replace(NOT_RUSTFMT, "rustfmt"), restore)
}

/// An edit that begins inside another is left out.
fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|it| it.span.start);
    let (mut result, mut end) = (String::new(), 0);
    for edit in edits {
        if edit.span.start >= end {
            result.extend([&text[end..edit.span.start], &edit.text]);
            end = edit.span.end;
        }
    }
    result + &text[end..]
}

fn lines_of<'a>(text: &str, spans: impl Iterator<Item = &'a Range<usize>>) -> Vec<usize> {
    let line_ends = Vec::from_iter(text.match_indices('\n').map(|(offset, _)| offset));
    let mut lines =
        Vec::from_iter(spans.map(|it| 1 + line_ends.partition_point(|&end| end < it.start)));
    lines.sort_unstable();
    lines.dedup();
    lines
}
