//! Reads Blackboard's download. It has a receipt for each attempt, and files that are named
//! `<assignment>_<user name>_attempt_<time>_<file name>`.

use std::collections::HashMap;

use jiff::civil::DateTime;
use regex_lite::Captures;

use super::{Claim, Claims, EntryReader, pattern};
use crate::assignment::deadline::Moment;
use crate::handin::FileEntry;

pub(super) fn claims(entries: &[FileEntry], files: &EntryReader) -> Claims {
    let pattern =
        pattern(r"^(?<who>[^/]+?)_attempt_(?<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?<path>.+))$");
    let named: Vec<_> = entries.iter().map(|entry| pattern.captures(&entry.path)).collect();
    let receipt = |(entry, parts): (&FileEntry, _)| {
        let parts = Option::as_ref(parts).filter(|it: &&Captures| it.name("path").is_none())?;
        Some((parts, AttemptReceipt::read(&files.text(entry, 1 << 20)?)))
    };
    let receipts: Vec<_> = entries.iter().zip(&named).filter_map(receipt).collect();

    // The assignment's name and a user's name may both have underscores. A receipt shows where the
    // assignment's name ends. Without a receipt, it is taken to be the prefix that all files share.
    let from_receipt = receipts.iter().find_map(|(parts, receipt)| {
        let prefix = parts["who"].strip_suffix(&receipt.user)?;
        (prefix.ends_with('_') && !receipt.user.is_empty()).then_some(prefix)
    });
    let stems: Vec<_> = named.iter().flatten().map(|parts| &parts["who"]).collect();
    let shared = stems.first().and_then(|first| {
        let mut prefixes = first.rmatch_indices('_').map(|(end, _)| &first[..=end]);
        prefixes.find(|prefix| stems.iter().all(|stem| stem.starts_with(prefix)))
    });
    let prefix = from_receipt.or(shared).unwrap_or_default();
    let claim = |parts: &Captures, path: &str| Claim {
        id: parts["who"].strip_prefix(prefix).unwrap_or(&parts["who"]).to_owned(),
        moment: DateTime::strptime("%Y-%m-%d-%H-%M-%S", &parts["time"]).ok().map(Moment::Local),
        path: path.to_owned(),
        ..Claim::default()
    };

    let mut from_receipts = HashMap::new();
    for (parts, receipt) in &receipts {
        from_receipts.insert(&parts[0], Claim { name: receipt.name.clone(), ..claim(parts, "") });
        for (original, stored) in &receipt.files {
            // A receipt includes the student's comment, which could name another student's file.
            let is_own = |it: Captures| it["who"] == parts["who"] && it["time"] == parts["time"];
            if pattern.captures(stored).is_none_or(is_own) {
                from_receipts.entry(stored).or_insert_with(|| claim(parts, original));
            }
        }
    }
    let claims = entries.iter().zip(&named).map(|(entry, parts)| {
        let by_name = || {
            let parts = parts.as_ref()?;
            Some(claim(parts, parts.name("path").map_or("", |path| path.as_str())))
        };
        Vec::from_iter(from_receipts.get(entry.path.as_str()).cloned().or_else(by_name))
    });
    claims.collect()
}

/// The receipt of one attempt. Its labels are in Blackboard's language, so only its layout is used.
struct AttemptReceipt {
    name: String,
    user: String,
    /// Each file's original name, paired with its name in the download.
    files: Vec<(String, String)>,
}

impl AttemptReceipt {
    fn read(text: &str) -> Self {
        let value = |line: &str| {
            line.split_once(':').map(|(_, value)| value.trim().to_owned()).unwrap_or_default()
        };
        let first = value(text.lines().next().unwrap_or_default());
        let (name, user) =
            first.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).unwrap_or((&first, ""));
        let is_indented = |line: &&str| line.starts_with(['\t', ' ']) && line.contains(':');
        let indented: Vec<_> = text.lines().filter(is_indented).map(value).collect();
        let files =
            indented.rchunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        Self { name: name.trim().to_owned(), user: user.to_owned(), files }
    }
}
