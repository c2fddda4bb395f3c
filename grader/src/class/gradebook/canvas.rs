//! Canvas's gradebook, which has a column for each assignment.

use super::{Gradebook, maximum, unusable};
use crate::class::download::Platform;
use crate::class::sheet::{Row, Sheet, title};
use crate::model::error::{Result, closest};

/// In the order that Canvas wants them. An export has the name in one column or in two.
const CANVAS_IDENTITY: [&str; 9] = [
    "student",
    "lastname",
    "firstname",
    "id",
    "sisuserid",
    "sisloginid",
    "integrationid",
    "rootaccount",
    "section",
];

impl Gradebook {
    pub(super) fn canvas(mut sheet: Sheet, column: Option<&str>, names: [&str; 2]) -> Result<Self> {
        let mut columns: Vec<_> =
            CANVAS_IDENTITY.iter().filter_map(|it| sheet.column(&[it])).collect();
        let is_total = |cell: &str| {
            ["current", "final", "unposted", "override"].iter().any(|word| {
                ["score", "grade", "points"]
                    .iter()
                    .any(|what| title(cell).ends_with(&format!("{word}{what}")))
            })
        };
        let is_assignment = |(index, cell): &(usize, String)| {
            !columns.contains(index) && !is_total(cell) && !cell.is_empty()
        };
        let assignments: Vec<_> =
            sheet.header.iter().cloned().enumerate().filter(is_assignment).collect();
        let called = |wanted: &str| -> Vec<usize> {
            let is_called = |cell: &str| {
                [cell, without_id(cell)]
                    .iter()
                    .any(|name| name.to_lowercase() == wanted.trim().to_lowercase())
            };
            assignments
                .iter()
                .filter(|(_, cell)| is_called(cell))
                .map(|(index, _)| *index)
                .collect()
        };
        let fitting = column.map_or_else(
            || names.into_iter().map(called).find(|it| !it.is_empty()).unwrap_or_default(),
            called,
        );
        // `Lab 3` beside `Lab 2` is a new assignment, and `Lbs 2` is a slip.
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let is_slip = |new: &str| {
            closest(new, assignments.iter().map(|(_, cell)| without_id(cell)))
                .is_some_and(|near| letters(near) != letters(new))
        };
        let grade_column = match (&fitting[..], column) {
            ([only], _) => *only,
            // Canvas offers to make the assignment.
            ([], Some(new)) if !is_slip(new) => {
                sheet.header.push(new.to_owned());
                sheet
                    .rows
                    .iter_mut()
                    .for_each(|row| row.cells.resize(sheet.header.len(), String::new()));
                sheet.header.len() - 1
            }
            _ => {
                let choices: Vec<_> =
                    assignments.iter().map(|(_, cell)| format!("\"{cell}\"")).collect();
                return Err(unusable(
                    &sheet,
                    &format!("say which --column to fill in; it has {}", choices.join(", ")),
                ));
            }
        };
        columns.push(grade_column);
        let maximum = maximum(&sheet, points_possible(&sheet), grade_column)?;
        Ok(Self { sheet, platform: Platform::Canvas, columns, grade_column, maximum, out_of: None })
    }
}

/// Canvas writes an assignment as `Title (123)`.
fn without_id(cell: &str) -> &str {
    let parts = cell.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    parts.filter(|(_, id)| id.parse::<u64>().is_ok()).map_or(cell, |(name, _)| name)
}

pub fn points_possible(sheet: &Sheet) -> Option<&Row> {
    let column = sheet.column(&["student", "lastname"])?;
    sheet.rows.iter().find(|row| title(&row.cells[column]) == "pointspossible")
}
