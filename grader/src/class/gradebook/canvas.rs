//! Finds the columns of Canvas's gradebook, which has one for each assignment.

use super::{Gradebook, maximum, unusable};
use crate::class::download::CoursePlatform;
use crate::class::sheet::{Sheet, SheetRow, title_key};
use crate::model::error::{Result, closest};

/// Canvas wants these columns in this order. An export has the name in one column or in two.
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
        let is_assignment = |(index, cell): &(usize, String)| {
            !columns.contains(index) && !is_total(cell) && !cell.is_empty()
        };
        let assignments: Vec<_> =
            sheet.header.iter().cloned().enumerate().filter(is_assignment).collect();
        let columns_named = |wanted: &str| -> Vec<usize> {
            let is_wanted = |name: &str| name.to_lowercase() == wanted.trim().to_lowercase();
            let named =
                assignments.iter().filter(|(_, it)| is_wanted(it) || is_wanted(without_id(it)));
            named.map(|(index, _)| *index).collect()
        };
        let fitting = match column {
            Some(column) => columns_named(column),
            None => {
                names.into_iter().map(columns_named).find(|it| !it.is_empty()).unwrap_or_default()
            }
        };
        // Next to `Lab 2`, `Lab 3` is a new assignment, but `Lbs 2` is a typo.
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let is_typo = |new: &str| {
            closest(new, assignments.iter().map(|(_, cell)| without_id(cell)))
                .is_some_and(|near| letters(near) != letters(new))
        };
        let grade_column = match (&fitting[..], column) {
            ([only], _) => *only,
            // Canvas offers to create an assignment for a column that it doesn't know.
            ([], Some(new)) if !is_typo(new) => {
                sheet.header.push(new.to_owned());
                for row in &mut sheet.rows {
                    row.cells.resize(sheet.header.len(), String::new());
                }
                sheet.header.len() - 1
            }
            _ => {
                let choices: Vec<_> =
                    assignments.iter().map(|(_, cell)| format!("\"{cell}\"")).collect();
                let message =
                    format!("say which --column to fill in; it has {}", choices.join(", "));
                return Err(unusable(&sheet, &message));
            }
        };
        columns.push(grade_column);
        let maximum = maximum(&sheet, points_possible(&sheet), grade_column)?;
        let platform = CoursePlatform::Canvas;
        Ok(Self { sheet, platform, columns, grade_column, maximum, out_of: None })
    }
}

/// Tells whether a column is one of Canvas's sums, such as "Final Score".
fn is_total(cell: &str) -> bool {
    let key = title_key(cell);
    let rest = ["score", "grade", "points"].iter().find_map(|word| key.strip_suffix(word));
    let kinds = ["current", "final", "unposted", "override"];
    rest.is_some_and(|rest| kinds.iter().any(|kind| rest.ends_with(kind)))
}

/// Strips the id from a column's title, which Canvas writes as `Title (123)`.
fn without_id(cell: &str) -> &str {
    let parts = cell.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    parts.filter(|(_, id)| id.parse::<u64>().is_ok()).map_or(cell, |(name, _)| name)
}

pub fn points_possible(sheet: &Sheet) -> Option<&SheetRow> {
    let column = sheet.column(&["student", "lastname"])?;
    sheet.rows.iter().find(|row| title_key(&row.cells[column]) == "pointspossible")
}
