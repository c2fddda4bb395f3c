//! Reads the sample solutions in `samples/right` and `samples/wrong`, which test the tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Assignment, AssignmentFile, Version};
use crate::model::error::{Blame, Error, Result};
use crate::model::submission::{MAX_FILE_BYTES, SourceFile};
use crate::model::verdict::Verdict;
use crate::os::{files, paths};

pub struct Sample {
    pub submission: SourceFile,
    pub is_wrong: bool,
    /// This maps each function that should fail to the verdict of its first failing test.
    pub fails: Option<BTreeMap<String, Verdict>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SampleHeader {
    #[serde(default, rename = "version")]
    _version: Version,
    #[serde(rename = "about")]
    _about: Option<String>,
    fails: Option<BTreeMap<String, Verdict>>,
}

/// Reads the right samples and then the wrong samples. An unreadable sample has its own error.
pub fn all(assignment: &Assignment, reference: &str) -> Result<Vec<Result<Sample>>> {
    let mut samples = Vec::new();
    for (kind, is_wrong) in [("right", false), ("wrong", true)] {
        let folder = assignment.folder.join("samples").join(kind);
        let mut files = [paths::list(&folder, "patch")?, paths::list(&folder, "rs")?].concat();
        files.sort();
        samples.extend(files.into_iter().map(|path| read(path, is_wrong, reference)));
    }
    Ok(samples)
}

fn read(path: PathBuf, is_wrong: bool, reference: &str) -> Result<Sample> {
    let (text, header_file) =
        (files::read_text(&path, MAX_FILE_BYTES)?, path.with_extension("toml"));
    let (header, source) =
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("patch")) {
            apply_patch(&path, &text, reference)?
        } else if header_file.exists() {
            (AssignmentFile::read(&header_file, true)?.parse()?, text)
        } else {
            (SampleHeader::default(), text)
        };
    Ok(Sample { submission: SourceFile::new(path, source)?, is_wrong, fails: header.fails })
}

fn apply_patch(path: &Path, text: &str, reference: &str) -> Result<(SampleHeader, String)> {
    let is_header = |line: &&str| !["--- ", "diff "].iter().any(|start| line.starts_with(start));
    let (header, diff) =
        text.split_at(text.split_inclusive('\n').take_while(is_header).map(str::len).sum());
    // An editor may have removed the last newline, or added blank lines.
    let diff = diff.trim_end_matches('\n').to_owned() + "\n";
    let patch = diffy::Patch::from_str(&diff)
        .or_unusable(format!("{} is not a unified diff", path.display()))?;
    if patch.hunks().is_empty() {
        return Err(Error::Unusable(format!("{} has no unified diff in it", path.display())));
    }
    let source = diffy::apply(reference, &patch)
        .or_unusable(format!("{} doesn't fit the reference", path.display()))?;
    Ok((AssignmentFile::of(path, header).parse()?, source))
}
