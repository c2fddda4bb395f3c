//! Reads Moodle's download, where a folder's name or the start of a file's name is
//! `<Full Name>_<participant id>_assignsubmission_file`.

use super::{Claim, Claims, pattern};
use crate::handin::FileEntry;

pub(super) fn claims(entries: &[FileEntry]) -> Claims {
    let pattern = pattern(
        r"^(?<name>[^/]*?)(?:_(?<id>\d+))?_+assignsubmission_(?<plugin>[a-z]+)_?/?(?<path>.*)$",
    );
    let claim = |entry: &FileEntry| {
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
