//! Reads the sample solutions in `samples/right` and `samples/wrong`, which test the tests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::assignment::{Assignment, AssignmentFile, Version};
use crate::model::error::{Blame, Error, Result};
use crate::model::submission::{MAX_FILE_BYTES, SourceFile, Submission};
use crate::model::tree;
use crate::model::verdict::Verdict;
use crate::os::{files, paths};

pub struct Sample {
    pub path: PathBuf,
    pub submission: Submission,
    pub is_wrong: bool,
    /// This maps each function or group that should fail to the verdict of its first failing test.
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
pub fn all(assignment: &Assignment, reference: &Submission) -> Result<Vec<Result<Sample>>> {
    let mut samples = Vec::new();
    for (kind, is_wrong) in [("right", false), ("wrong", true)] {
        let folder = assignment.folder.join("samples").join(kind);
        let mut files = [paths::list(&folder, "patch")?, paths::list(&folder, "rs")?].concat();
        let entries =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.extend(
            entries
                .filter(|it| assignment.package.is_some() && it.is_dir() && !paths::is_hidden(it)),
        );
        files.sort();
        samples.extend(files.into_iter().map(|path| read(path, is_wrong, assignment, reference)));
    }
    Ok(samples)
}

fn read(
    path: PathBuf,
    is_wrong: bool,
    assignment: &Assignment,
    reference: &Submission,
) -> Result<Sample> {
    let header_file = path.with_extension("toml");
    let (header, submission): (SampleHeader, _) =
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("patch")) {
            let text = files::read_text(&path, MAX_FILE_BYTES)?;
            let is_header =
                |line: &&str| !["--- ", "diff "].iter().any(|start| line.starts_with(start));
            let (header, diff) =
                text.split_at(text.split_inclusive('\n').take_while(is_header).map(str::len).sum());
            let files = patched(&path, diff, assignment, reference)?;
            (AssignmentFile::of(&path, header).parse()?, assignment.submission(path.clone(), files))
        } else if header_file.exists() {
            (AssignmentFile::read(&header_file, true)?.parse()?, super::read(&path, assignment)?)
        } else {
            (SampleHeader::default(), super::read(&path, assignment)?)
        };
    Ok(Sample { path, submission, is_wrong, fails: header.fails })
}

/// Returns the reference's files as the `diff` in the file at `path` changes them.
fn patched(
    path: &Path,
    diff: &str,
    assignment: &Assignment,
    reference: &Submission,
) -> Result<BTreeMap<String, SourceFile>> {
    let (mut files, shown) = (reference.by_name().clone(), path.display());
    for part in by_file(diff) {
        // An editor may have removed the last newline, or added blank lines.
        let part = part.trim_end_matches('\n').to_owned() + "\n";
        let patch =
            diffy::Patch::from_str(&part).or_unusable(format!("{shown} is not a unified diff"))?;
        if patch.hunks().is_empty() {
            return Err(Error::Unusable(format!("{shown} has no unified diff in it")));
        }
        let (name, own_path) = match &assignment.package {
            None => (assignment.exercise.file.clone(), path.to_owned()),
            Some(package) => {
                // The diff may have been made from any folder above the package.
                let written = patch.modified().unwrap_or_default();
                let mut endings =
                    std::iter::successors(Some(written), |it| Some(it.split_once('/')?.1));
                let name = endings
                    .clone()
                    .find(|it| files.contains_key(*it))
                    .or_else(|| endings.find(|it| package.files.covers(it)));
                let name = name.or(package.files.only()).ok_or_else(|| {
                    Error::Unusable(format!(
                        "{shown} changes {written}, which is not one of `files`"
                    ))
                })?;
                (tree::join("", name), name.into())
            }
        };
        let before = files.get(&name).map_or("", |file| &file.text);
        let text = diffy::apply(before, &patch)
            .or_unusable(format!("{shown} doesn't fit the reference"))?;
        files.insert(name, SourceFile::new(own_path, text)?);
    }
    Ok(files)
}

/// Divides a diff into the diffs of its files.
fn by_file(diff: &str) -> Vec<String> {
    let (lines, mut parts) = (Vec::from_iter(diff.split_inclusive('\n')), vec![String::new()]);
    for (index, line) in lines.iter().enumerate() {
        let is_start = line.starts_with("diff ")
            || line.starts_with("--- ")
                && lines.get(index + 1).is_some_and(|it| it.starts_with("+++ "));
        if is_start && parts.last().is_some_and(|part| part.contains("\n@@ ")) {
            parts.push(String::new());
        }
        parts.last_mut().into_iter().for_each(|part| *part += line);
    }
    parts
}
