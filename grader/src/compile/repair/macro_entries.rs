//! Divides a macro's call that makes several tests, so that one test can be removed alone.

use std::collections::BTreeSet;

use crate::compile::items::{self, Item, ItemEnd, ItemKind};
use crate::model::tokens;

/// Returns an item for each test in the call at `index`. An entry runs from one of the `test_names`
/// to the next, so removing it can't take a check out of a test that stays.
pub fn of(text: &str, items: &[Item], index: usize, test_names: &BTreeSet<String>) -> Vec<Item> {
    let call = &items[index];
    let all = Vec::from_iter(tokens::from(&text[..call.span.end], call.first.start));
    let word = |index: usize| all.get(index).map_or("", |token| &text[token.span()]);
    let open = (1..all.len()).find(|&it| word(it - 1) == "!" && all[it].opens());
    let Some(open) = open.filter(|_| call.kind == ItemKind::Invocation) else { return Vec::new() };
    let close = items::skip(&all, open) - 1;
    let (mut starts, mut start, mut next) = (Vec::<(usize, &str)>::new(), open + 1, open + 1);
    while next < close {
        let name = word(next + usize::from(word(next) == "(" && next == start));
        if test_names.contains(name)
            && starts.iter().all(|&(other, it)| other != start && it != name)
        {
            starts.push((start, name));
        }
        next = items::skip(&all, next);
        start = if [",", ";", "}"].contains(&word(next - 1)) { next } else { start };
    }
    let ends = Vec::from_iter(starts.iter().skip(1).map(|(start, _)| *start).chain([close]));
    let entry = |((start, name), end): (&(usize, &str), usize)| Item {
        span: all[*start].start..all[end - 1].end,
        first: all[*start].span(),
        kind: ItemKind::Other,
        names: vec![name.to_string()],
        parent: Some(index),
        ending: ItemEnd::Proper,
    };
    if starts.len() > 1 { starts.iter().zip(ends).map(entry).collect() } else { Vec::new() }
}
