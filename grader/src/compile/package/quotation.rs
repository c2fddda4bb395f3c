//! Takes the grader's additions out of the code that a compiler's message quotes.

use crate::compile::names::GENERATED;

/// The grader puts one of these before each assertion in the staff's code.
const QUALIFIERS: [&str; 2] = ["::std::", "::core::"];

/// Returns `message` with its lines of code as people wrote them. The marks below a line move with it.
pub fn as_written(message: &str) -> String {
    let (mut text, mut cuts, mut is_ours) = (String::new(), Vec::new(), false);
    for line in message.lines() {
        let gutter = line.split_once('|').map(|(gutter, _)| gutter);
        let is_code = gutter.is_some_and(|it| it.trim().parse::<usize>().is_ok());
        let is_marks = gutter.is_some_and(|it| it.trim().is_empty());
        if !is_marks {
            (cuts, is_ours) = (qualifiers_in(line), is_code && line.contains(GENERATED));
        }
        if is_ours {
            text.extend(
                gutter.filter(|_| is_code).map(|it| format!("{it}| (the end of the file)\n")),
            );
            continue;
        }
        let mut chars = Vec::from_iter(line.chars());
        for cut in cuts.iter().rev() {
            // A label that happens to stand in these columns must stay whole.
            let is_plain = |marks: &[char]| marks.iter().all(|it| " ^-_".contains(*it));
            if is_code || is_marks && chars.get(cut.clone()).is_some_and(is_plain) {
                chars.drain(cut.clone());
            }
        }
        text.extend(chars.into_iter().chain(['\n']));
    }
    text
}

/// Returns the columns of each qualifier that stands before a macro's name in `line`.
fn qualifiers_in(line: &str) -> Vec<std::ops::Range<usize>> {
    let is_before_macro = |&(start, qualifier): &(usize, &str)| {
        let name = &line[start + qualifier.len()..];
        name.trim_start_matches(|it: char| it.is_alphabetic() || it == '_').starts_with('!')
    };
    let found = QUALIFIERS.map(|it| Vec::from_iter(line.match_indices(it).filter(is_before_macro)));
    let columns = |(start, qualifier): (usize, &str)| {
        let column = line[..start].chars().count();
        column..column + qualifier.len()
    };
    // A package has only one of the two.
    found
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_default()
        .into_iter()
        .map(columns)
        .collect()
}
