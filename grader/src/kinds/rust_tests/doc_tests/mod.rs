//! Finds the doc tests of a source file. Rustdoc can't do that here, because their text must be the
//! starter's, and a starter needn't compile.

pub mod code;
mod condition;
mod markdown;

use std::collections::BTreeMap;

use rustc_lexer::TokenKind;

pub use condition::holds;

use self::markdown::{CodeBlock, NumberedLine};
use crate::compile::items::{self, ItemKind};
use crate::compile::repair;
use crate::kinds::given::outline::Outline;
use crate::model::submission::SourceFile;
use crate::model::tree;

pub struct DocTest {
    /// The path of the documented item from the top of its file. It is empty for the file itself.
    pub item: String,
    /// This tells the test from the others of its file, wherever it stands there.
    pub key: String,
    /// The path and the text of the file that has the code, which may be an included README.
    pub path: String,
    pub file: SourceFile,
    pub block: CodeBlock,
}

/// Where a piece of documentation is.
enum Piece<'a> {
    Lines(Vec<NumberedLine<'a>>),
    /// The text is in the file of this name.
    Included(&'a str),
}

/// Returns the doc tests of the `file` at `path`, under these `features`. `read` gets other files.
pub fn find(
    path: &str,
    file: &SourceFile,
    features: &[&str],
    read: &dyn Fn(&str) -> Option<SourceFile>,
) -> Vec<DocTest> {
    let outline = Outline::of(&file.text);
    let mut by_item: Vec<(String, Piece)> = Vec::new();
    for (offset, is_inner, piece) in pieces(&outline) {
        let Some(item) = owner(&outline, offset, is_inner, features) else { continue };
        match (by_item.last_mut(), piece) {
            (Some((last, Piece::Lines(lines))), Piece::Lines(more)) if *last == item => {
                lines.extend(more)
            }
            (_, piece) => by_item.push((item, piece)),
        }
    }
    let (mut tests, mut counts) = (Vec::new(), BTreeMap::new());
    for (item, piece) in by_item {
        let (path, file, blocks) = match piece {
            Piece::Lines(lines) => (path.to_owned(), file.clone(), markdown::rust_blocks(&lines)),
            Piece::Included(name) => {
                let path = tree::join(tree::parent(path), name);
                let Some(file) = read(&path) else { continue };
                let blocks = markdown::rust_blocks(&Vec::from_iter((1..).zip(file.text.lines())));
                (path, file, blocks)
            }
        };
        for block in blocks {
            let count = counts.entry(item.clone()).and_modify(|it| *it += 1).or_insert(1);
            tests.push(DocTest {
                key: format!("{item}#{count}"),
                item: item.clone(),
                path: path.clone(),
                file: file.clone(),
                block,
            });
        }
    }
    tests
}

/// Returns each piece of documentation with its offset, and whether it is about what is around it.
fn pieces<'a>(outline: &Outline<'a>) -> Vec<(usize, bool, Piece<'a>)> {
    let (mut found, mut offset, mut line) = (Vec::new(), 0, 1);
    for token in rustc_lexer::tokenize(outline.text) {
        let text = &outline.text[offset..offset + token.len];
        match (token.kind, text.get(..3).unwrap_or_default()) {
            (TokenKind::LineComment, mark @ ("///" | "//!")) if !text.starts_with("////") => {
                found.push((offset, mark == "//!", Piece::Lines(vec![(line, &text[3..])])))
            }
            (TokenKind::BlockComment { terminated: true }, mark @ ("/**" | "/*!"))
                if text.len() > 4 && !text.starts_with("/***") =>
            {
                let lines = text[3..text.len() - 2]
                    .lines()
                    .map(|it| it.trim_start().strip_prefix('*').unwrap_or(it));
                found.push((offset, mark == "/*!", Piece::Lines((line..).zip(lines).collect())))
            }
            (TokenKind::Pound, _) => {
                let words = &outline.words_from(offset)[1..];
                let (is_inner, words) =
                    words.strip_prefix(&["!"]).map_or((false, words), |rest| (true, rest));
                if let ["[", "doc", "=", "include_str", "!", "(", name, ..] = words {
                    found.push((offset, is_inner, Piece::Included(name.trim_matches('"'))));
                }
            }
            _ => {}
        }
        (offset, line) = (offset + token.len, line + text.matches('\n').count());
    }
    found
}

/// Returns the path of what the documentation at `offset` is about, unless that isn't compiled.
fn owner(outline: &Outline, offset: usize, is_inner: bool, features: &[&str]) -> Option<String> {
    let all = &outline.items;
    // A function's head and a block's opening brace come after the item's own documentation.
    let is_inside = |index: usize| {
        let passed =
            outline.words_from(all[index].span.start).len() - outline.words_from(offset).len();
        outline.words_from(all[index].span.start)[..passed]
            .iter()
            .any(|word| ["{", "struct", "enum", "macro_rules"].contains(word))
    };
    let is_owner = |&index: &usize| {
        all[index].span.contains(&offset)
            && !all[index].first.is_empty()
            && (!is_inner || is_inside(index))
    };
    let is_item =
        |&index: &usize| all[index].first != all[index].span || !all[index].names.is_empty();
    let Some(index) = (0..all.len()).filter(is_item).rfind(is_owner) else {
        return is_inner.then(String::new);
    };
    let mut names = Vec::new();
    if !is_inner && is_inside(index) {
        if all[index].kind == ItemKind::Invocation
            || outline.words(&all[index]).rest.first() == Some(&"macro_rules")
        {
            return None;
        }
        names.push(member_name(outline.words_from(offset))?.to_owned());
    }
    for index in items::ancestors(all, index) {
        let words = outline.words(&all[index]);
        if !words.attributes.iter().all(|it| holds(it, features)) {
            return None;
        }
        names.push(
            repair::self_type(outline.text, &all[index])
                .or_else(|| all[index].names.first().cloned())?,
        );
    }
    names.reverse();
    Some(names.join("::"))
}

/// Returns the name of the field, variant or inner item that `words` begin with.
fn member_name<'a>(mut words: &[&'a str]) -> Option<&'a str> {
    loop {
        words = match words {
            ["#", "[", ..] => {
                &words[crate::kinds::given::outline::attributes(words).next()?.len() + 3..]
            }
            ["pub", "(", _, ")", rest @ ..] | ["pub" | "fn" | "struct" | "const", rest @ ..] => {
                rest
            }
            _ => return words.first().copied(),
        };
    }
}
