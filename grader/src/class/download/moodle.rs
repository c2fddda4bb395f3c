//! Moodle: `<Full Name>_<participant id>_assignsubmission_file`, as a folder or as a prefix.

use super::{Claim, Claims, pattern};
use crate::handin::Entry;

pub(super) fn claims(entries: &[Entry]) -> Claims {
    let pattern = pattern(
        r"^(?<name>[^/]*?)(?:_(?<id>\d+))?_+assignsubmission_(?<plugin>[a-z]+)_?/?(?<path>.*)$",
    );
    let claim = |entry: &Entry| {
        let parts = pattern.captures(&entry.path)?;
        Some(Claim {
            // The default team has no id.
            id: parts.name("id").map_or(&parts["name"], |id| id.as_str()).to_owned(),
            name: parts["name"].to_owned(),
            path: parts["path"].to_owned(),
            ..Claim::default()
        })
    };
    entries.iter().map(|entry| Vec::from_iter(claim(entry))).collect()
}
