//! The text that the server stores for a submission. For one file that is the file's own text, and
//! for a package it is JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::assignment::{Assignment, Version};
use crate::model::error::{Blame, Result};
use crate::model::submission::Submission;

#[derive(Serialize, Deserialize)]
struct StoredPackage {
    version: Version,
    files: BTreeMap<String, String>,
}

pub fn of(submission: &Submission, assignment: &Assignment) -> Result<String> {
    if assignment.package.is_none() {
        return Ok(submission.file(&assignment.exercise.file)?.text.clone());
    }
    let files = submission.by_name().iter().map(|(name, file)| (name.clone(), file.text.clone()));
    serde_json::to_string(&StoredPackage { version: Version, files: files.collect() })
        .or_machine("can't write JSON")
}

/// Returns each file's name and text. Staff may have made a package of a one-file assignment since
/// the text was stored, and then it stands for the first of the package's files.
pub fn files(source: &str, assignment: &Assignment) -> Vec<(String, String)> {
    let Some(package) = &assignment.package else {
        return vec![(assignment.exercise.file.clone(), source.into())];
    };
    match serde_json::from_str(source) {
        Ok(StoredPackage { files, .. }) => files.into_iter().collect(),
        Err(_) => package.files.named().take(1).map(|name| (name.into(), source.into())).collect(),
    }
}
