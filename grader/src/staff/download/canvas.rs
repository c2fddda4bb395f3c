//! Canvas: `<name>[_LATE]_<user id>_<attachment id>_<file name>`, all in one folder.

use std::collections::HashMap;

use super::{Claim, Claims, pattern};
use crate::staff::handin::Entry;

pub(super) fn claims(entries: &[Entry]) -> Claims {
    // A group's name may end in a number, and a file's may begin with one. Canvas's ids are longer than either.
    let patterns = [
        r"^(?<late>(?i:late)_)?anon_(?<id>[0-9A-Za-z]+)_(?:\d+_(?<path>.+)|(?:text|link)\.html)$",
        r"^(?<name>[^/]*?)_(?<late>(?i:late)_)(?<id>\d+)_(?:\d+_(?<path>.+)|(?:text|link)\.html)$",
        r"^(?<name>[^/]*?)_(?<id>\d{3,})_(?:\d{3,}_(?<path>.+)|(?:text|link)\.html)$",
        r"^(?<name>[^/]*?)_(?<id>\d+)_(?:\d+_(?<path>.+)|(?:text|link)\.html)$",
    ]
    .map(pattern);
    let claim = |entry: &Entry| {
        let parts = patterns.iter().find_map(|pattern| pattern.captures(&entry.path))?;
        let part = |name| parts.name(name).map_or(String::new(), |part| part.as_str().to_owned());
        Some(Claim {
            id: part("id"),
            name: part("name"),
            is_marked_late: parts.name("late").is_some(),
            path: part("path"),
            ..Claim::default()
        })
    };
    let claims: Claims = entries.iter().map(|entry| Vec::from_iter(claim(entry))).collect();
    // `doe_2026_01_answers.rs` and `roe_2026_01_answers.rs` aren't one student's.
    let mut names = HashMap::new();
    let is_consistent = claims
        .iter()
        .flatten()
        .all(|claim| *names.entry(&claim.id).or_insert(&claim.name) == &claim.name);
    if is_consistent { claims } else { Vec::new() }
}
