//! Builds the tables `grades.csv` and `changes.csv`.

use std::collections::HashMap;

use super::record::Record;
use super::row::{GradingSetup, Row};
use super::sheet;
use crate::model::error::Result;
use crate::model::units::Points;

pub struct Change {
    pub student: String,
    pub name: String,
    pub old_score: Option<Points>,
    pub new_score: Option<Points>,
    pub tests: Vec<String>,
    /// Whether the late policy, or the number of days that it applies to, has changed.
    pub has_other_lateness: bool,
}

pub(super) fn cell(points: Option<Points>) -> String {
    points.map(|points| points.to_string()).unwrap_or_default()
}

/// Returns the name of the copy of `grades.csv` that is written for Excel.
pub fn excel_file(assignment: &str) -> String {
    format!("{assignment}-grades.csv")
}

pub fn grades(basis: &GradingSetup, rows: &[Row]) -> Vec<Vec<String>> {
    let titles =
        ["student", "name", "status", "score", "max_score", "submitted_at", "late", "notes"]
            .map(String::from);
    let header = titles
        .into_iter()
        .chain(basis.tests.iter().map(|test| test.name.clone()))
        .chain(basis.manual.iter().map(|mark| mark.name.clone()))
        .collect();
    let line = |row: &Row| {
        let mut cells = vec![
            row.student.clone(),
            row.name.clone(),
            row.status.name().into(),
            cell(row.final_score()),
            row.out_of(basis.max_score).to_string(),
            row.submitted_at.clone(),
            if row.is_late { "yes" } else { "" }.into(),
            row.notes.join("; "),
        ];
        let tests = basis.tests.iter().enumerate().map(|(index, test)| row.points_in(index, test));
        cells.extend(tests.chain(row.marks.iter().copied()).map(cell));
        cells
    };
    [header].into_iter().chain(rows.iter().map(line)).collect()
}

pub fn changes(earlier: &Record, record: &Record) -> Vec<Change> {
    let mut before: HashMap<_, _> = earlier.rows.iter().map(|row| (&row.student, row)).collect();
    let mut pairs: Vec<_> =
        record.rows.iter().map(|row| (row, before.remove(&row.student), Some(row))).collect();
    let removed = earlier.rows.iter().filter(|row| before.contains_key(&row.student));
    pairs.extend(removed.map(|row| (row, Some(row), None)));

    let mut changes = Vec::new();
    for (row, old, new) in pairs {
        let [old_score, new_score] = [old, new].map(|row| row.and_then(|row| row.score));
        if old_score == new_score {
            continue;
        }
        let mut tests = Vec::new();
        if old_score.is_some() && new_score.is_some() {
            let (old, new) =
                (points_by_test(old, &earlier.basis), points_by_test(new, &record.basis));
            let dropped = earlier.basis.tests.iter().filter(|test| !new.contains_key(&test.name));
            tests.extend(record.basis.tests.iter().chain(dropped).map(|test| test.name.clone()));
            tests.retain(|name| {
                old.get(name).unwrap_or(&Points::ZERO) != new.get(name).unwrap_or(&Points::ZERO)
            });
        }
        let (student, name) = (row.student.clone(), row.name.clone());
        let lateness =
            |row: Option<&Row>| row?.breakdown.and_then(|it| Some((it.late_policy?, it.days_late)));
        let has_other_lateness = lateness(old) != lateness(new);
        changes.push(Change { student, name, old_score, new_score, tests, has_other_lateness });
    }
    changes
}

fn points_by_test<'a>(row: Option<&Row>, basis: &'a GradingSetup) -> HashMap<&'a String, Points> {
    let tests = basis.tests.iter().enumerate();
    tests.filter_map(|(index, test)| Some((&test.name, row?.points_in(index, test)?))).collect()
}

pub fn changes_csv(changes: Vec<Change>) -> Result<Vec<u8>> {
    let header = ["student", "name", "old_score", "new_score", "tests"].map(String::from).to_vec();
    let line = |Change { student, name, old_score, new_score, tests, .. }| {
        vec![student, name, cell(old_score), cell(new_score), tests.join("; ")]
    };
    sheet::write(b',', [header].into_iter().chain(changes.into_iter().map(line)))
}
