//! Canvas: `<name>[_LATE]_<user id>_<attachment id>_<file name>`, all in one folder.

use std::collections::HashMap;

use super::{Claim, Claims, pattern};
use crate::assignment::deadline::Timing;
use crate::handin::Entry;

pub(super) fn claims(entries: &[Entry]) -> Claims {
    let anonymous = pattern(r"^((?i:late)_)?anon_([0-9A-Za-z]+)_(?:\d+_(.+)|(?:text|link)\.html)$");
    let usual: Vec<_> = entries.iter().map(|entry| readings(&entry.path)).collect();
    // A group's name may end in a number, and a file's may begin with one. The other names show how long ids are.
    let mut lengths: Vec<_> = usual
        .iter()
        .filter_map(|readings| if let [only] = &readings[..] { only.digits } else { None })
        .collect();
    lengths.sort_unstable();
    let oddness = |reading: &Reading| match (reading.digits, lengths.get(lengths.len() / 2)) {
        (Some([user, file]), Some([usual_user, usual_file])) => {
            user.abs_diff(*usual_user) + file.abs_diff(*usual_file)
        }
        (Some([user, file]), None) => usize::from(user < 3) + usize::from(file < user),
        (None, _) => 0,
    };
    let claim = |(entry, readings): (&Entry, Vec<Reading>)| match anonymous.captures(&entry.path) {
        Some(parts) => {
            let path = parts.get(3).map_or("", |path| path.as_str()).to_owned();
            vec![Claim {
                id: parts[2].to_owned(),
                timing: timing(parts.get(1).is_some()),
                path,
                ..Claim::default()
            }]
        }
        None => {
            Vec::from_iter(readings.into_iter().min_by_key(oddness).map(|reading| reading.claim))
        }
    };
    let claims: Claims = entries.iter().zip(usual).map(claim).collect();
    // `doe_2026_01_answers.rs` and `roe_2026_01_answers.rs` aren't one student's.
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

struct Reading {
    claim: Claim,
    /// Of the user's id and the attachment's.
    digits: Option<[usize; 2]>,
}

/// Only the first run of numbers is looked at: what follows is the student's to choose.
fn readings(path: &str) -> Vec<Reading> {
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
    let reading = |index: usize| Reading {
        claim: Claim {
            id: parts[index].to_owned(),
            name: parts[..index - usize::from(is_late(index))].join("_"),
            timing: timing(is_late(index)),
            path: parts[index + 2..].join("_"),
            ..Claim::default()
        },
        digits: is_number(index + 1).then(|| [parts[index].len(), parts[index + 1].len()]),
    };
    let mut readings: Vec<_> = (1..parts.len())
        .skip_while(|index| !is_start(index))
        .take_while(is_start)
        .map(reading)
        .collect();
    readings.retain(|reading| !reading.claim.name.contains('/'));
    // The mark shows where the name ends.
    if readings.first().is_some_and(|first| first.claim.timing == Timing::Late) {
        readings.truncate(1);
    }
    readings
}
