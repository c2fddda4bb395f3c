//! Fills in the instructor's own Canvas or Moodle sheet. Whatever isn't being
//! graded is left out, since a blank or stale cell would replace a grade.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::record::{Basis, Row};
use crate::error::{Error, Result, closest};
use crate::staff::sheet::{self, Sheet, loose, title};
use crate::units::Points;

/// In the order that Canvas wants them.
const CANVAS_IDENTITY: [&str; 7] =
    ["student", "id", "sisuserid", "sisloginid", "integrationid", "rootaccount", "section"];
const CANVAS_IDS: [&str; 3] = ["id", "sisuserid", "sisloginid"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Gradebook {
    sheet: Sheet,
    /// Canvas's; Moodle has none.
    identity_columns: Option<Vec<usize>>,
    id_columns: Vec<usize>,
    grade_column: usize,
    /// Moodle's, which each row has.
    maximum_column: Option<usize>,
    out_of: Option<Points>,
}

pub struct Upload {
    pub csv: Vec<u8>,
    pub filled: usize,
    /// Graded students that the sheet lacks.
    pub unmatched: Vec<String>,
}

impl Gradebook {
    pub fn read(
        path: &Path,
        column: Option<&str>,
        out_of: Option<Points>,
        names: [&str; 2],
    ) -> Result<Self> {
        let has = |titles: &[String], wanted: &[&str]| {
            wanted.iter().all(|it| titles.iter().any(|title| title == it))
        };
        let is_header = |titles: &[String]| {
            // A Moodle in another language can be known only by the column that staff name.
            has(titles, &["student", "id", "section"])
                || has(titles, &["identifier", "grade"])
                || titles.len() > 5 && column.is_some_and(|it| has(titles, &[&title(it)]))
        };
        let wanted = "Canvas's Student, ID and Section, or Moodle's Identifier and Grade; for a Moodle in another language, name the grade's --column";
        let mut sheet = Sheet::read(path, wanted, is_header)?;
        let unusable = |message: String| Error::Unusable(format!("{}: {message}", path.display()));
        if ["student", "id", "section"].iter().any(|it| sheet.column(&[it]).is_none()) {
            let grade_column = sheet
                .column(&[&title(column.unwrap_or("grade"))])
                .ok_or_else(|| unusable("it has no such column".into()))?;
            let maximum_column = sheet
                .column(&["maximumgrade"])
                .or(Some(grade_column + 1).filter(|&next| next < sheet.header.len()));
            let id_columns =
                [sheet.column(&["identifier"]).or(Some(0)), sheet.column(&["emailaddress"])]
                    .into_iter()
                    .flatten()
                    .collect();
            return Ok(Self {
                sheet,
                identity_columns: None,
                id_columns,
                grade_column,
                maximum_column,
                out_of,
            });
        }
        let identity: Vec<_> =
            CANVAS_IDENTITY.iter().filter_map(|it| sheet.column(&[it])).collect();

        // An assignment's column is "Title (123)". Totals have no number, or are marked as read only.
        let bare = |cell: &str| {
            cell.strip_suffix(')')
                .and_then(|rest| rest.rsplit_once(" ("))
                .filter(|(_, id)| id.parse::<u64>().is_ok())
                .map(|(name, _)| name.to_owned())
        };
        let is_total = |cell: &str| {
            ["current", "final", "unposted", "override"].iter().any(|word| {
                ["score", "grade", "points"]
                    .iter()
                    .any(|what| title(cell).ends_with(&format!("{word}{what}")))
            })
        };
        let assignments: Vec<_> = (0..sheet.header.len())
            .filter(|&it| {
                !identity.contains(&it)
                    && !is_total(&sheet.header[it])
                    && !sheet.header[it].is_empty()
            })
            .collect();
        let called = |wanted: &str| -> Vec<usize> {
            let is_called = |cell: &str| {
                title(cell) == title(wanted)
                    || bare(cell).is_some_and(|name| title(&name) == title(wanted))
            };
            assignments.iter().copied().filter(|&it| is_called(&sheet.header[it])).collect()
        };
        let choices = || {
            assignments
                .iter()
                .map(|&it| format!("\"{}\"", sheet.header[it]))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let fitting = column.map_or_else(
            || names.into_iter().map(called).find(|it| !it.is_empty()).unwrap_or_default(),
            called,
        );
        let plain_names: Vec<_> = assignments
            .iter()
            .map(|&it| bare(&sheet.header[it]).unwrap_or(sheet.header[it].clone()))
            .collect();
        let grade_column = match (&fitting[..], column) {
            ([only], _) => *only,
            // Canvas offers to make the assignment. A near miss is more likely a slip.
            ([], Some(new)) if closest(new, plain_names.iter().map(String::as_str)).is_none() => {
                sheet.header.push(new.to_owned());
                sheet
                    .rows
                    .iter_mut()
                    .for_each(|row| row.cells.resize(sheet.header.len(), String::new()));
                sheet.header.len() - 1
            }
            ([], None)
                if assignments.len() == 1
                    && sheet.rows.iter().all(|row| {
                        row.cells[identity[1]].is_empty() || row.cells[assignments[0]].is_empty()
                    }) =>
            {
                assignments[0]
            }
            _ => {
                return Err(unusable(format!(
                    "say which --column to fill in; it has {}",
                    choices()
                )));
            }
        };
        if let Some(row) = points_possible(&sheet).filter(|row| {
            out_of.is_none()
                && !row.cells[grade_column].is_empty()
                && sheet::number(&row.cells[grade_column]).is_none()
        }) {
            return Err(sheet.mistake(row, "the points possible aren't a number; give --out-of"));
        }
        let id_columns = CANVAS_IDS.iter().filter_map(|it| sheet.column(&[it])).collect();
        Ok(Self {
            sheet,
            identity_columns: Some(identity),
            id_columns,
            grade_column,
            maximum_column: None,
            out_of,
        })
    }

    pub fn fill(&self, basis: &Basis, rows: &[Row]) -> Result<Upload> {
        let sheet = &self.sheet;
        let kept: Vec<_> = match &self.identity_columns {
            Some(identity) => identity.iter().copied().chain([self.grade_column]).collect(),
            None => (0..sheet.header.len()).collect(),
        };
        let cut = |cells: &[String], grade: &str| {
            kept.iter()
                .map(
                    |&it| {
                        if it == self.grade_column { grade.to_owned() } else { cells[it].clone() }
                    },
                )
                .collect()
        };
        let possible = points_possible(sheet);
        let number = |row: &sheet::Row, column: usize| {
            sheet::number(&row.cells[column]).map(Points::nearest).filter(|it| *it > Points::ZERO)
        };
        let out_of = self.out_of.or(possible.and_then(|row| number(row, self.grade_column)));
        let figures = || {
            sheet.rows.iter().flat_map(|row| {
                [Some(self.grade_column), self.maximum_column]
                    .into_iter()
                    .flatten()
                    .map(|it| &row.cells[it])
            })
        };
        let has_decimal_comma =
            figures().any(|cell| cell.contains(',') && sheet::number(cell).is_some());
        let show = |points: f64| {
            Points::nearest((points * 100.0).round() / 100.0)
                .to_string()
                .replace('.', if has_decimal_comma { "," } else { "." })
        };

        let mut lines: Vec<Vec<String>> =
            vec![cut(&sheet.header, &sheet.header[self.grade_column])];
        if let Some(row) = possible {
            let own = &row.cells[self.grade_column];
            let most = show(out_of.unwrap_or(basis.max_score).as_f64());
            lines.push(cut(
                &row.cells,
                if number(row, self.grade_column) == out_of && out_of.is_some() {
                    own
                } else {
                    &most
                },
            ));
        }
        let heading_lines = lines.len();
        let mut owners = self.owners(rows);
        let unmatched = rows.iter().enumerate().filter(|(index, row)| {
            row.score.is_some() && !owners.values().any(|owner| owner == index)
        });
        let unmatched = unmatched.map(|(_, row)| row.student.clone()).collect();
        for (index, line) in sheet.rows.iter().enumerate() {
            // "EX" is an excused student.
            let Some(score) = owners
                .remove(&index)
                .and_then(|owner| rows[owner].score)
                .filter(|_| !line.cells[self.grade_column].eq_ignore_ascii_case("ex"))
            else {
                continue;
            };
            let maximum = self.maximum_column.and_then(|column| number(line, column));
            let scale = out_of
                .or(maximum)
                .filter(|_| basis.max_score > Points::ZERO)
                .map_or(1.0, |most| most.as_f64() / basis.max_score.as_f64());
            // Moodle skips a grade above the maximum.
            lines.push(cut(
                &line.cells,
                &show((score.as_f64() * scale).min(maximum.map_or(f64::MAX, Points::as_f64))),
            ));
        }
        Ok(Upload {
            filled: lines.len() - heading_lines,
            unmatched,
            csv: sheet::write(sheet.delimiter, lines)?,
        })
    }

    /// For each line of the sheet, the index of its student's row.
    fn owners(&self, rows: &[Row]) -> HashMap<usize, usize> {
        let id = |line: &sheet::Row, column: usize| {
            let cell = &line.cells[column];
            let is_identifier = self.identity_columns.is_none() && column == self.id_columns[0];
            loose(if is_identifier {
                cell.trim_start_matches(|c: char| !c.is_ascii_digit())
            } else {
                cell
            })
        };
        let by_column = |&column: &usize| {
            let lines: HashMap<_, _> = self
                .sheet
                .rows
                .iter()
                .enumerate()
                .filter(|(_, line)| !line.cells[column].is_empty())
                .map(|(index, line)| (id(line, column), index))
                .collect();
            let line_of = |row: &Row, by_alias: bool| {
                row.aliases
                    .iter()
                    .take(if by_alias { usize::MAX } else { 1 })
                    .find_map(|alias| lines.get(&loose(alias)).copied())
            };
            [false, true].map(|by_alias| {
                rows.iter()
                    .enumerate()
                    .filter_map(|(index, row)| Some((line_of(row, by_alias)?, index)))
                    .collect::<HashMap<_, _>>()
            })
        };
        // One kind of id serves for all: a number in another column may be another student's.
        self.id_columns
            .iter()
            .flat_map(by_column)
            .rev()
            .max_by_key(HashMap::len)
            .unwrap_or_default()
    }
}

fn points_possible(sheet: &Sheet) -> Option<&sheet::Row> {
    let column = sheet.column(&["student"])?;
    sheet.rows.iter().find(|row| title(&row.cells[column]) == "pointspossible")
}
