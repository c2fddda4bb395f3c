//! Joins the shards of one grading.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Summary;
use super::folder::{OutputFolder, read_record};
use super::people::People;
use super::record::{Record, Shard};
use super::row::{GradingSetup, Status};
use super::team_scorer::{AttemptResult, TeamScorer};
use crate::assignment::AttemptPolicy;
use crate::assignment::deadline::Deadline;
use crate::model::error::{Blame, Error, Result};

pub fn merge(
    folders: &[PathBuf],
    output: &Path,
    gradebook: &super::GradebookChoice,
) -> Result<Summary> {
    let mut shards: Vec<(Shard, &PathBuf, Record)> = Vec::new();
    for folder in folders {
        let unusable = |what: &str| Error::Unusable(format!("{} {what}", folder.display()));
        if folder.canonicalize().is_ok_and(|real| output.canonicalize().ok() == Some(real)) {
            return Err(unusable("can't be both a shard and the output"));
        }
        let record = read_record(folder)?.ok_or_else(|| unusable("is not a finished shard"))?;
        let shard = record.shard.ok_or_else(|| unusable("is a whole class, not a shard"))?;
        for (other, other_folder, other_record) in &shards {
            let mismatch = difference(&record.basis, &other_record.basis)
                .or((other.of != shard.of).then_some("is one of another number of shards than"));
            if let Some(how) = mismatch.or((*other == shard).then_some("is the same shard as")) {
                return Err(unusable(&format!("{how} {}", other_folder.display())));
            }
        }
        shards.push((shard, folder, record));
    }
    let Some((Shard { of, .. }, _, first)) = shards.first() else {
        return Err(Error::Unusable("name the shards' folders".into()));
    };
    let missing: Vec<_> = (1..=*of)
        .filter(|number| shards.iter().all(|(shard, ..)| shard.number != *number))
        .take(20)
        .map(|it| format!("{it}/{of}"))
        .collect();
    if !missing.is_empty() {
        return Err(Error::Unusable(format!("shards are missing: {}", missing.join(", "))));
    }

    let mut basis = first.basis.clone();
    basis.is_confined = shards.iter().all(|(.., record)| record.basis.is_confined);
    let given = gradebook.read(&basis.assignment, &basis.title)?;
    let gradebook =
        given.or_else(|| shards.iter().find_map(|(.., record)| record.gradebook.clone()));
    let (version, warnings) = (first.version, first.warnings.clone());
    let mut merged = Record { version, basis, shard: None, gradebook, rows: Vec::new(), warnings };
    let output = OutputFolder::open(output, &merged.basis.assignment)?;
    for (_, folder, record) in shards {
        for name in record.rows.iter().flat_map(|row| OutputFolder::files_of(row, &record.basis)) {
            let path = folder.join(&name);
            let is_needed = name.starts_with("reports/") || path.exists();
            let content = is_needed
                .then(|| fs::read(&path).or_unusable(format!("can't read {}", path.display())))
                .transpose()?;
            output.put(&name, content.as_deref())?;
        }
        merged.rows.extend(record.rows);
    }
    add_absent(&output, &mut merged)?;
    Summary::finish(&output, merged, folders)
}

/// Adds a row for each student in the gradebook who handed nothing in. The shards lack those rows
/// if they were graded without the gradebook.
fn add_absent(output: &OutputFolder, record: &mut Record) -> Result<()> {
    let Some(gradebook) = record.gradebook.as_ref().filter(|_| !record.basis.has_roster) else {
        return Ok(());
    };
    let mut people = People::of_rows(record.basis.platform, &record.rows);
    people.add_absent_from(gradebook)?;
    let present: HashSet<_> = record.rows.iter().map(|row| row.student.clone()).collect();
    let marker = TeamScorer { deadline: &Deadline::default(), attempt: AttemptPolicy::default() };
    for team in people.into_teams().iter().filter(|team| !present.contains(&team[0].id)) {
        let marked =
            marker.mark(team, |_, _| Ok(AttemptResult::without_score(Status::NoSubmission, "")))?;
        output.write_students(&record.basis, &marked)?;
        record.rows.extend(marked.rows);
    }
    Ok(())
}

fn difference(a: &GradingSetup, b: &GradingSetup) -> Option<&'static str> {
    let differences = [
        (a.assignment != b.assignment, "is of another assignment than"),
        (a.tests_fingerprint != b.tests_fingerprint, "was graded with other tests than"),
        (a.compiler != b.compiler, "was graded with another compiler than"),
        (
            a.class_fingerprint != b.class_fingerprint,
            "was graded from other submissions, roster, gradebook, groups or overrides than",
        ),
    ];
    differences.into_iter().find(|(differs, _)| *differs).map(|(_, how)| how)
}
