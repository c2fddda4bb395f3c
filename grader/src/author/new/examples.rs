//! The examples in a model answer's doc comments, as code that can run inside its module.

use std::collections::BTreeSet;

use rustc_lexer::TokenKind;
use syn::Item;

use super::model::{Edit, Model, definition, edited, names_in};
use crate::model::position::Position;
use crate::model::tokens;
use crate::model::value::Type;

/// The words after a fence that leave its block Rust, apart from an edition.
const RUST_TAGS: [&str; 5] = ["", "rust", "ignore", "no_run", "should_panic"];

pub struct Example {
    /// The line of its opening fence. Its code has a line for each that follows.
    pub line: usize,
    pub code: String,
    pub should_panic: bool,
    /// Whether rustdoc would not run it.
    pub is_ignored: bool,
}

pub fn of(model: &Model) -> Vec<Example> {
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
            examples.push(Example {
                line,
                code: without_crate_name(&code, model),
                should_panic: tags.contains(&"should_panic"),
                is_ignored: tags.contains(&"ignore") || tags.contains(&"no_run"),
            });
        }
    }
    examples
}

/// Each line of each doc comment, with its number and without the comment's marks.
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
/// module they need no path, so that part of each path goes, and so do imports that are then needless.
fn without_crate_name(code: &str, model: &Model) -> String {
    let defined: BTreeSet<_> =
        model.items.iter().filter_map(definition).map(|(name, _)| name).collect();
    let imports = model.items.iter().filter(|item| matches!(item, Item::Use(_)));
    let mut known: BTreeSet<_> = imports.flat_map(|item| names_in(model.written(item))).collect();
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
        let model = Model::parse("m.rs".as_ref(), "pub enum Kind { A } pub fn max() {}").unwrap();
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
