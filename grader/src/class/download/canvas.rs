//! Reads Canvas's download, which is one folder of files that are named
//! `<name>[_LATE]_<user id>_<attachment id>_<file name>`.

use std::collections::HashMap;

use super::{Claim, Claims, pattern};
use crate::assignment::deadline::Timing;
use crate::handin::FileEntry;

pub(super) fn claims(entries: &[FileEntry]) -> Claims {
    let anonymous = pattern(r"^((?i:late)_)?anon_([0-9A-Za-z]+)_(?:\d+_(.+)|(?:text|link)\.html)$");
    let usual: Vec<_> = entries.iter().map(|entry| splits(&entry.path)).collect();
    // A group's name may end in a number, and a file's name may begin with one. The names that
    // parse in only one way show how long the ids usually are.
    let mut lengths: Vec<_> = usual
        .iter()
        .filter_map(|splits| if let [only] = &splits[..] { only.digits } else { None })
        .collect();
    lengths.sort_unstable();
    let oddness = |split: &NameSplit| match (split.digits, lengths.get(lengths.len() / 2)) {
        (Some([user, file]), Some([usual_user, usual_file])) => {
            user.abs_diff(*usual_user) + file.abs_diff(*usual_file)
        }
        (Some([user, file]), None) => usize::from(user < 3) + usize::from(file < user),
        (None, _) => 0,
    };
    let claim =
        |(entry, splits): (&FileEntry, Vec<NameSplit>)| match anonymous.captures(&entry.path) {
            Some(parts) => {
                let path = parts.get(3).map_or("", |path| path.as_str()).to_owned();
                let (id, timing) = (parts[2].to_owned(), timing(parts.get(1).is_some()));
                vec![Claim { id, timing, path, ..Claim::default() }]
            }
            None => Vec::from_iter(splits.into_iter().min_by_key(oddness).map(|it| it.claim)),
        };
    let claims: Claims = entries.iter().zip(usual).map(claim).collect();
    // One id with two names means that this isn't Canvas's download: `doe_2026_01_answers.rs` and
    // `roe_2026_01_answers.rs` aren't one student's files.
    let mut names = HashMap::new();
    let is_consistent = claims
        .iter()
        .flatten()
        .all(|claim| *names.entry(&claim.id).or_insert(&claim.name) == &claim.name);
    if is_consistent { claims } else { Vec::new() }
}

fn timing(is_marked_late: bool) -> Timing {
    if is_marked_late { Timing::Late } else { Timing::OnTime }
}

/// One way to split a file's name into its parts.
struct NameSplit {
    claim: Claim,
    digits: Option<[usize; 2]>,
}

/// Returns the ways to split `path`. Only the first run of numbers is considered, because the
/// student chose the rest of the name.
fn splits(path: &str) -> Vec<NameSplit> {
    let parts: Vec<_> = path.split('_').collect();
    let is_number = |index: usize| {
        index + 1 < parts.len()
            && !parts[index].is_empty()
            && parts[index].bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_text = |index: usize| ["text.html", "link.html"].contains(&parts[index]);
    let is_start =
        |&index: &usize| is_number(index) && (is_number(index + 1) || is_text(index + 1));
    let is_late = |index: usize| index > 1 && parts[index - 1].eq_ignore_ascii_case("late");
    let split = |index: usize| NameSplit {
        claim: Claim {
            id: parts[index].to_owned(),
            name: parts[..index - usize::from(is_late(index))].join("_"),
            timing: timing(is_late(index)),
            path: parts[index + 2..].join("_"),
            ..Claim::default()
        },
        digits: is_number(index + 1).then(|| [parts[index].len(), parts[index + 1].len()]),
    };
    let mut splits: Vec<_> = (1..parts.len())
        .skip_while(|index| !is_start(index))
        .take_while(is_start)
        .map(split)
        .collect();
    splits.retain(|split| !split.claim.name.contains('/'));
    // The word `LATE` shows where the student's name ends.
    if splits.first().is_some_and(|first| first.claim.timing == Timing::Late) {
        splits.truncate(1);
    }
    splits
}
