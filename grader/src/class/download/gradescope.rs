//! Reads Gradescope's download, where `submission_metadata.yml` names the owners of each folder.

use std::collections::HashMap;

use yaml_rust2::{Yaml, YamlLoader};

use super::{Claim, Claims, EntryReader, split};
use crate::assignment::deadline::{Moment, parse_time};
use crate::handin::{EntryKind, EntryLocation, FileEntry};
use crate::model::error::{Blame, Error, Result};

const METADATA: &str = "submission_metadata.yml";

/// Finds each entry's owners. It adds an entry for every listed submission, so that a submission
/// with no folder still gets a row.
pub(super) fn claims(entries: &mut Vec<FileEntry>, files: &EntryReader) -> Result<Claims> {
    let Some(metadata) = entries.iter().find(|entry| entry.path == METADATA) else {
        return Ok(Vec::new());
    };
    let text = files
        .text(metadata, 1 << 30)
        .ok_or_else(|| Error::Unusable(format!("can't read {METADATA}")))?;
    let documents = YamlLoader::load_from_str(&without_results(&as_one_document(&text)))
        .or_unusable(format!("can't read {METADATA}"))?;
    let records = documents.iter().filter_map(Yaml::as_hash).flatten();
    let mut by_folder = HashMap::new();
    for (folder, record) in records.filter_map(|(folder, record)| Some((folder.as_str()?, record)))
    {
        by_folder.insert(folder, submitters(folder, record)?);
        entries.push(FileEntry::new(folder.to_owned(), EntryKind::Folder, EntryLocation::Zip(0)));
    }

    let claims = |entry: &FileEntry| {
        let (folder, path) = split(entry);
        let owners = by_folder.get(folder).filter(|owners| !owners.is_empty()).cloned();
        let unowned = || {
            let claim = Claim { is_unattributed: true, ..Claim::default() };
            Vec::from_iter((entry.path != METADATA).then_some(claim))
        };
        let with_path = |claim: Claim| Claim {
            path: path.to_owned(),
            id: if claim.id.is_empty() { folder.to_owned() } else { claim.id.clone() },
            ..claim
        };
        owners.unwrap_or_else(unowned).into_iter().map(with_path).collect()
    };
    Ok(entries.iter().map(claims).collect())
}

pub(super) fn is_folder(name: &str) -> bool {
    name.strip_prefix("submission_").is_some_and(|number| number.parse::<u64>().is_ok())
}

/// Removes YAML's document markers, since a record after a `...` line may refer to earlier values.
fn as_one_document(text: &str) -> String {
    let is_marker = |line: &str| ["...", "---"].contains(&line) || line.starts_with("%YAML");
    text.split_inclusive('\n').filter(|line| !is_marker(line.trim_end())).collect()
}

/// Drops Gradescope's results, which are most of the file and hold whatever submissions printed.
fn without_results(text: &str) -> String {
    let mut is_skipping = false;
    let is_kept = |line: &&str| {
        if line.starts_with("  :")
            || line.starts_with(|c: char| !c.is_whitespace() && c != '\'' && c != '"')
        {
            is_skipping = line.starts_with("  :results:") || line.starts_with("  :history:");
        }
        !is_skipping
    };
    let kept: String = text.split_inclusive('\n').filter(is_kept).collect();
    // Ruby writes a repeated value as a reference to its first use. That may be in the dropped
    // results, so a file with references is kept whole.
    if kept.contains(": *") { text.to_owned() } else { kept }
}

fn submitters(folder: &str, record: &Yaml) -> Result<Vec<Claim>> {
    let text = |value: &Yaml| match value {
        Yaml::String(text) | Yaml::Real(text) => text.trim().to_owned(),
        Yaml::Integer(number) => number.to_string(),
        _ => String::new(),
    };
    let time = text(&record[":created_at"]);
    let time = (!time.is_empty()).then(|| parse_time(&time, Some(&jiff::tz::TimeZone::UTC)));
    let time = time.transpose().or_unusable(format!("{METADATA}, at {folder}"))?;
    let moment = time.map(|time| Moment::Exact(time.timestamp()));
    let all = record[":submitters"].as_vec().map_or(&[][..], Vec::as_slice);
    let claim = |submitter: &Yaml| {
        let ids = [":email", ":sid"].map(|key| text(&submitter[key]));
        let mut ids = ids.into_iter().filter(|id| !id.is_empty());
        let id = ids.next();
        Claim {
            is_unattributed: id.is_none(),
            id: id.unwrap_or_default(),
            aliases: ids.collect(),
            name: text(&submitter[":name"]),
            moment,
            group: (all.len() > 1).then(|| folder.to_owned()),
            ..Claim::default()
        }
    };
    Ok(all.iter().map(claim).collect())
}
