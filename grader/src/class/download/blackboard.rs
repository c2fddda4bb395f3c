//! Blackboard: `<assignment>_<user name>_attempt_<time>_<file name>`, and a receipt for each attempt.

use std::collections::HashMap;

use jiff::civil::DateTime;

use super::{Claim, Claims, Files, pattern};
use crate::assignment::deadline::Moment;
use crate::handin::Entry;

pub(super) fn claims(entries: &[Entry], files: &Files) -> Claims {
    let pattern =
        pattern(r"^(?<who>[^/]+?)_attempt_(?<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?<path>.+))$");
    let named: Vec<_> = entries.iter().map(|entry| pattern.captures(&entry.path)).collect();
    let receipts: Vec<_> = entries
        .iter()
        .zip(&named)
        .filter_map(|(entry, parts)| {
            let parts = parts.as_ref().filter(|parts| parts.name("path").is_none())?;
            Some((parts, Receipt::read(&files.text(entry, 1 << 20)?)))
        })
        .collect();

    // Both the assignment's name and a user's may have underscores. A receipt tells where one ends.
    let told = receipts.iter().find_map(|(parts, receipt)| {
        parts["who"]
            .strip_suffix(&receipt.user)
            .filter(|prefix| prefix.ends_with('_') && !receipt.user.is_empty())
    });
    let whos: Vec<_> = named.iter().flatten().map(|parts| &parts["who"]).collect();
    let shared = whos.first().and_then(|first| {
        first
            .rmatch_indices('_')
            .map(|(end, _)| &first[..=end])
            .find(|prefix| whos.iter().all(|who| who.starts_with(prefix)))
    });
    let prefix = told.or(shared).unwrap_or_default();
    let claim = |parts: &regex_lite::Captures, path: &str| Claim {
        id: parts["who"].strip_prefix(prefix).unwrap_or(&parts["who"]).to_owned(),
        moment: DateTime::strptime("%Y-%m-%d-%H-%M-%S", &parts["time"]).ok().map(Moment::Local),
        path: path.to_owned(),
        ..Claim::default()
    };

    let mut from_receipts = HashMap::new();
    for (parts, receipt) in &receipts {
        from_receipts.insert(&parts[0], Claim { name: receipt.name.clone(), ..claim(parts, "") });
        for (original, stored) in &receipt.files {
            // A student's comment is in the receipt too, and must not lay claim to another's file.
            if pattern
                .captures(stored)
                .is_none_or(|other| other["who"] == parts["who"] && other["time"] == parts["time"])
            {
                from_receipts.entry(stored).or_insert_with(|| claim(parts, original));
            }
        }
    }
    let claims = entries.iter().zip(&named).map(|(entry, parts)| {
        let by_name = || {
            parts
                .as_ref()
                .map(|parts| claim(parts, parts.name("path").map_or("", |path| path.as_str())))
        };
        Vec::from_iter(from_receipts.get(entry.path.as_str()).cloned().or_else(by_name))
    });
    claims.collect()
}

/// Its labels are in the platform's language, so only its shape is used.
struct Receipt {
    name: String,
    user: String,
    /// The name that each file had, and the one that it has in the download.
    files: Vec<(String, String)>,
}

impl Receipt {
    fn read(text: &str) -> Self {
        let value = |line: &str| {
            line.split_once(':').map(|(_, value)| value.trim().to_owned()).unwrap_or_default()
        };
        let first = value(text.lines().next().unwrap_or_default());
        let (name, user) =
            first.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).unwrap_or((&first, ""));
        let indented: Vec<_> = text
            .lines()
            .filter(|line| line.starts_with(['\t', ' ']) && line.contains(':'))
            .map(value)
            .collect();
        let files =
            indented.rchunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        Self { name: name.trim().to_owned(), user: user.to_owned(), files }
    }
}
