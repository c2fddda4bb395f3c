//! Records the files of a handout, so that a student's changes can be told from the course's.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::file::MAX_BYTES;
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::model::test::Visibility;
use crate::os::{files, paths};

/// The record's path, relative to the top of the handout.
pub const RECORD: &str = "tests/handed-out.json";
const VERSION: u32 = 1;
const MAX_EDITS_NAMED: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct HandoutRecord {
    version: u32,
    /// The digest of each file, by its path from the top of the handout.
    pub files: BTreeMap<String, Digest>,
}

/// Hashes `content` regardless of its line ends, because Git on Windows changes them.
pub fn digest(content: &[u8]) -> Digest {
    Digest::of(&[&String::from_utf8_lossy(content).replace("\r\n", "\n")])
}

impl HandoutRecord {
    #[cfg(feature = "staff")]
    pub fn empty() -> Self {
        Self { version: VERSION, files: BTreeMap::new() }
    }

    /// Returns `None` if `handout` has no record.
    pub fn read(handout: &Path) -> Result<Option<Self>> {
        let path = handout.join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let record: Self = serde_json::from_str(&files::read_text(&path, MAX_BYTES)?)
            .or_unusable(format!("can't read {RECORD}"))?;
        if record.version != VERSION {
            return Err(Error::Unusable(format!("{RECORD} was written by a newer grader")));
        }
        Ok(Some(record))
    }

    /// Describes each change to the files that the assignment `name` is graded by.
    fn edits(&self, handout: &Path, name: &str) -> Result<Vec<String>> {
        let folder = format!("tests/{name}/");
        let given: Vec<_> =
            self.files.iter().filter(|(file, _)| file.starts_with(&folder)).collect();
        let mut edits = Vec::new();
        // An assignment that the student made has nothing to be compared with.
        if given.is_empty() {
            return Ok(edits);
        }
        for (file, recorded) in given.iter().filter(|(file, _)| !file.ends_with("/handout.md")) {
            let path = handout.join(file);
            if !path.exists() {
                edits.push(format!("{file} was removed"));
            } else if !is_unchanged(&path, recorded) {
                edits.push(format!("{file} was changed"));
            }
        }
        for visibility in [Visibility::Public, Visibility::Secret] {
            let folder = format!("{folder}{}", visibility.folder());
            for extension in ["toml", "rs"] {
                for path in paths::list(&handout.join(&folder), extension)? {
                    let file =
                        format!("{folder}/{}", path.file_name().unwrap_or_default().display());
                    if !self.files.contains_key(&file) {
                        edits.push(format!("{file} was added"));
                    }
                }
            }
        }
        Ok(edits)
    }
}

/// Merely saving a file can change its line ends, its encoding, its byte-order mark and its last
/// newline. Only a digest was recorded, so each form that the file may have had is tried.
fn is_unchanged(path: &Path, recorded: &Digest) -> bool {
    let fits = |content: &[u8]| digest(content) == *recorded;
    let is_resaved = |text: String| {
        let endings = [&text[text.trim_end().len()..], "", "\n"];
        let with = |mark, ending| [mark, text.trim_end(), ending].concat();
        ["", "\u{feff}"]
            .iter()
            .any(|mark| endings.iter().any(|it| fits(with(*mark, *it).as_bytes())))
    };
    files::read_bytes(path, MAX_BYTES).is_ok_and(|bytes| fits(&bytes))
        || files::read_text(path, MAX_BYTES).is_ok_and(is_resaved)
}

/// Returns a notice for the student if `folder` is a handed-out assignment that has been edited.
pub fn notice_of_edits(folder: &Path) -> Option<String> {
    let folder = folder.canonicalize().ok()?;
    let (name, tests) = (folder.file_name()?.to_string_lossy(), folder.parent()?);
    let handout = tests.parent().filter(|_| tests.ends_with("tests"))?;
    let edits =
        HandoutRecord::read(handout).transpose()?.and_then(|record| record.edits(handout, &name));
    let mut edits = match edits {
        Ok(edits) if edits.is_empty() => return None,
        Ok(edits) => edits,
        Err(Error::Unusable(why)) => {
            let doubt = "The tests may have been edited since they were handed out";
            return Some(format!("{doubt}: {why}."));
        }
        Err(_) => return None,
    };
    if edits.len() > MAX_EDITS_NAMED {
        let more = edits.split_off(MAX_EDITS_NAMED).len();
        edits.push(format!("and {more} more"));
    }
    Some(format!(
        "The tests were edited since they were handed out: {}. \
         The course grades with its own copy, so your real score may differ.",
        edits.join("; ")
    ))
}
