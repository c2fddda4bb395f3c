//! `grades.csv` and `changes.csv`.

use std::collections::HashMap;

use super::record::{Basis, Record, Row};
use super::sheet;
use crate::model::error::Result;
use crate::model::units::Points;

/// Of one student's score, from one grading to the next.
pub struct Change {
    pub student: String,
    pub name: String,
    pub old_score: Option<Points>,
    pub new_score: Option<Points>,
    pub tests: Vec<String>,
}

fn cell(points: Option<Points>) -> String {
    points.map(|points| points.to_string()).unwrap_or_default()
}

/// The name of the copy of `grades.csv` that is written for Excel.
pub fn excel_file(assignment: &str) -> String {
    format!("{assignment}-grades.csv")
}

/// The lines of `grades.csv`, with its header.
pub fn grades(basis: &Basis, rows: &[Row]) -> Vec<Vec<String>> {
    let titles =
        ["student", "name", "status", "score", "max_score", "submitted_at", "late", "notes"]
            .map(String::from);
    let header = titles
        .into_iter()
        .chain(basis.tests.iter().map(|test| test.name.clone()))
        .chain(basis.manual.iter().map(|mark| mark.name.clone()))
        .collect();
    let line = |row: &Row| {
        let (status, late) =
            (row.status.name().into(), if row.is_late { "yes" } else { "" }.into());
        let own = [
            row.student.clone(),
            row.name.clone(),
            status,
            cell(row.final_score()),
            row.out_of(basis.max_score).to_string(),
            row.submitted_at.clone(),
            late,
            row.notes.join("; "),
        ];
        own.into_iter()
            .chain(
                basis
                    .tests
                    .iter()
                    .enumerate()
                    .map(|(index, test)| cell(row.points_in(index, test))),
            )
            .chain(row.marks.iter().copied().map(cell))
            .collect()
    };
    [header].into_iter().chain(rows.iter().map(line)).collect()
}

pub fn changes(earlier: &Record, record: &Record) -> Vec<Change> {
    fn points<'a>(row: Option<&Row>, basis: &'a Basis) -> HashMap<&'a str, Points> {
        basis
            .tests
            .iter()
            .enumerate()
            .filter_map(|(index, test)| Some((test.name.as_str(), row?.points_in(index, test)?)))
            .collect()
    }
    let mut before: HashMap<_, _> = earlier.rows.iter().map(|row| (&row.student, row)).collect();
    let mut pairs: Vec<_> =
        record.rows.iter().map(|row| (row, before.remove(&row.student), Some(row))).collect();
    pairs.extend(
        earlier
            .rows
            .iter()
            .filter(|row| before.contains_key(&row.student))
            .map(|row| (row, Some(row), None)),
    );

    let mut changes = Vec::new();
    for (row, old, new) in pairs {
        let [old_score, new_score] = [old, new].map(|row| row.and_then(|row| row.score));
        if old_score != new_score {
            let (old, new) = (points(old, &earlier.basis), points(new, &record.basis));
            let mut names: Vec<_> =
                record.basis.tests.iter().map(|test| test.name.as_str()).collect();
            names.extend(
                earlier
                    .basis
                    .tests
                    .iter()
                    .map(|test| test.name.as_str())
                    .filter(|name| !new.contains_key(name)),
            );
            let earned = |points: &HashMap<&str, Points>, name: &str| {
                points.get(name).copied().unwrap_or_default()
            };
            names.retain(|name| {
                earned(&old, name) != earned(&new, name) && old_score.and(new_score).is_some()
            });
            changes.push(Change {
                student: row.student.clone(),
                name: row.name.clone(),
                old_score,
                new_score,
                tests: names.into_iter().map(String::from).collect(),
            });
        }
    }
    changes
}

pub fn changes_csv(changes: Vec<Change>) -> Result<Vec<u8>> {
    let header = ["student", "name", "old_score", "new_score", "tests"].map(String::from).to_vec();
    let line = |Change { student, name, old_score, new_score, tests }| {
        vec![student, name, cell(old_score), cell(new_score), tests.join("; ")]
    };
    sheet::write(b',', [header].into_iter().chain(changes.into_iter().map(line)))
}
