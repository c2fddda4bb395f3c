//! Turns the examples in a model answer's doc comments into code that can run inside its module.

use std::collections::BTreeSet;

use rustc_lexer::TokenKind;
use syn::Item;

use super::own_tests::OwnTest;
use crate::author::syntax::{Edit, ParsedFile, edited, names_in};
use crate::model::position::Position;
use crate::model::tokens;
use crate::model::value::Type;

/// The tags after an opening fence that still mark a block as Rust. An edition's tag does too.
const RUST_TAGS: [&str; 5] = ["", "rust", "ignore", "no_run", "should_panic"];

/// Returns the examples in `model`. The code of each keeps a line for every line of its block.
pub fn of(model: &ParsedFile) -> Vec<OwnTest> {
    let (mut examples, mut lines) = (Vec::new(), doc_lines(model.text()).into_iter());
    let fence = |text: &str| {
        let text = text.trim();
        (text.starts_with("```") || text.starts_with("~~~"))
            .then(|| text.trim_start_matches(['`', '~']).to_owned())
    };
    while let Some((line, tags)) = lines.find_map(|(line, text)| Some((line, fence(text)?))) {
        let mut code = String::new();
        // A block that isn't closed ends with its comment.
        while let [(number, text), ..] = lines.as_slice()
            && *number == line + 1 + code.matches('\n').count()
        {
            let text = *text;
            lines.next();
            if fence(text).is_some() {
                break;
            }
            // Rustdoc hides a line that begins with `# `, but runs it.
            let hidden = text.trim_start().strip_prefix('#');
            code += hidden.filter(|rest| rest.is_empty() || rest.starts_with(' ')).unwrap_or(text);
            code.push('\n');
        }
        let tags: Vec<_> = tags.split([',', ' ']).collect();
        if tags.iter().all(|tag| RUST_TAGS.contains(tag) || tag.starts_with("edition")) {
            examples.push(OwnTest {
                line,
                code: without_crate_name(&code, model),
                should_panic: tags.contains(&"should_panic").then(String::new),
                is_ignored: tags.contains(&"ignore") || tags.contains(&"no_run"),
                ..OwnTest::default()
            });
        }
    }
    examples
}

/// Returns each line of each doc comment, with its number and without the comment's marks.
fn doc_lines(text: &str) -> Vec<(usize, &str)> {
    let (mut lines, mut end) = (Vec::new(), 0);
    for token in rustc_lexer::tokenize(text) {
        let start = end;
        end += token.len;
        let marks = ["///", "//!", "/**", "/*!"];
        let Some(doc) = marks.iter().find_map(|mark| text[start..end].strip_prefix(mark)) else {
            continue;
        };
        let is_block = token.kind != TokenKind::LineComment;
        let doc = if is_block { doc.trim_end_matches("*/") } else { doc };
        for (number, line) in (Position::of(text, start).line..).zip(doc.split('\n')) {
            let line = line.trim_start().strip_prefix('*').filter(|_| is_block).unwrap_or(line);
            lines.push((number, line.strip_prefix(' ').unwrap_or(line)));
        }
    }
    lines
}

/// An example reaches the model answer's items through a crate whose name isn't known. Inside the
/// module the items need no path, so this removes such prefixes, and any needless imports.
fn without_crate_name(code: &str, model: &ParsedFile) -> String {
    let defined = model.defined_names();
    let imports = model.items.iter().filter(|item| matches!(item, Item::Use(_)));
    let mut known: BTreeSet<_> = imports.flat_map(|item| names_in(model.text_of(item))).collect();
    known.extend(names_in("std core alloc").into_iter().chain(defined.iter().cloned()));
    known.remove("crate");

    let all: Vec<_> = tokens::from(code, 0).collect();
    let word = |index: usize| all.get(index).map_or("", |token| &code[token.span()]);
    let continues = |index: usize| word(index + 1) == ":" && word(index + 2) == ":";
    let (mut edits, mut index) = (Vec::<Edit>::new(), 0);
    let mut remove = |span: std::ops::Range<usize>| {
        edits.push((span.clone(), "\n".repeat(code[span].matches('\n').count())));
    };
    while index < all.len() {
        let is_import = word(index) == "use";
        let root = index + usize::from(is_import);
        let is_foreign = word(root).starts_with(char::is_lowercase)
            && !known.contains(word(root))
            && Type::scalar(word(root)).is_none();
        let mut last = root;
        while continues(last) && !defined.contains(word(last)) {
            last += 3;
        }
        let end = (index..all.len()).find(|&at| word(at) == ";").unwrap_or(all.len() - 1);
        let is_reached = is_foreign && defined.contains(word(last));
        if is_reached && (!is_import || continues(last)) {
            remove(all[root].start..all[last].start);
        } else if is_import && is_foreign || word(index) == "extern" && word(index + 1) == "crate" {
            remove(all[index].start..all[end].end);
            last = end;
        } else if is_import {
            known.extend(names_in(&code[all[index].start..all[end].end]));
        }
        index = last + 1;
    }
    edited(code, edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_lose_the_crates_name_and_nothing_else() {
        let model =
            ParsedFile::parse("m.rs".as_ref(), "pub enum Kind { A } pub fn max() {}").unwrap();
        for (written, runnable) in [
            ("use lab::answers::*; max();", " max();"),
            ("use lab::{\nmax, Kind};", "\n"),
            ("extern crate lab; use lab::max;", " "),
            ("use lab::answers::Kind::*;", "use Kind::*;"),
            ("lab::answers::max(lab::Kind::A)", "max(Kind::A)"),
            ("use std::cmp; cmp::max(1, 2)", "use std::cmp; cmp::max(1, 2)"),
            ("std::cmp::max(i32::max(1, 2), 3)", "std::cmp::max(i32::max(1, 2), 3)"),
            ("other::thing(); a::", "other::thing(); a::"),
        ] {
            assert_eq!(without_crate_name(written, &model), runnable);
        }
    }
}
