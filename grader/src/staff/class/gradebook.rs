//! Fills in the instructor's own Canvas or Moodle sheet. Whatever isn't being
//! graded is left out, since a blank or stale cell would replace a grade.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::record::{Basis, Row};
use crate::error::{Error, Result, closest};
use crate::staff::download::Platform;
use crate::staff::sheet::{self, Sheet, Source, loose, title};
use crate::units::Points;

/// In the order that Canvas wants them.
const CANVAS_IDENTITY: [&str; 7] =
    ["student", "id", "sisuserid", "sisloginid", "integrationid", "rootaccount", "section"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Gradebook {
    sheet: Sheet,
    platform: Platform,
    /// Those that go back.
    columns: Vec<usize>,
    grade_column: usize,
    /// The sheet's own.
    maximum: Option<Points>,
    out_of: Option<Points>,
}

pub struct Upload {
    pub csv: Vec<u8>,
    pub column: String,
    pub out_of: Points,
    pub filled: usize,
    /// Grades that the sheet already had, and that differ.
    pub replaced: usize,
    /// Graded students that the sheet lacks.
    pub unmatched: Vec<String>,
}

impl Gradebook {
    /// `names` are the assignment's, for finding its column.
    pub fn read(
        source: Source,
        column: Option<&str>,
        out_of: Option<Points>,
        names: [&str; 2],
    ) -> Result<Self> {
        let has = |titles: &[String], wanted: &[&str]| {
            wanted.iter().all(|it| titles.iter().any(|title| title == it))
        };
        let is_canvas = |titles: &[String]| has(titles, &["student", "id", "section"]);
        // A Moodle in another language can be known only by the column that staff name.
        let is_moodle = |titles: &[String]| {
            has(titles, &["identifier", "grade"])
                || titles.len() > 3 && column.is_some_and(|it| has(titles, &[&title(it)]))
        };
        let wanted = "Canvas's Student, ID and Section, or Moodle's Identifier and Grade; for a Moodle in another language, name the grade's --column";
        let sheet = Sheet::read(source, wanted, |titles| is_canvas(titles) || is_moodle(titles))?;
        let book = if is_canvas(&Vec::from_iter(sheet.header.iter().map(|cell| title(cell)))) {
            Self::canvas(sheet, column, names)
        } else {
            Self::moodle(sheet, column)
        }?;
        match book.maximum.zip(out_of) {
            Some((maximum, out_of)) if out_of > maximum => Err(unusable(
                &book.sheet,
                &format!("--out-of {out_of} is more than its maximum of {maximum}"),
            )),
            _ => Ok(Self { out_of, ..book }),
        }
    }

    fn canvas(mut sheet: Sheet, column: Option<&str>, names: [&str; 2]) -> Result<Self> {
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

    fn moodle(sheet: Sheet, column: Option<&str>) -> Result<Self> {
        let is_participant = |row: &sheet::Row| {
            row.cells[identifier(&sheet)].ends_with(|c: char| c.is_ascii_digit())
        };
        let grade_column = sheet
            .column(&[&title(column.unwrap_or("grade"))])
            .filter(|_| sheet.rows.iter().all(is_participant));
        let grade_column = grade_column.ok_or_else(|| {
            unusable(&sheet, "this is not an assignment's grading worksheet with such a column")
        })?;
        let maximum_column = sheet.column(&["maximumgrade"]).or(Some(grade_column + 1)
            .filter(|&next| next < sheet.header.len() && sheet.column(&["grade"]).is_none()));
        let maximum = maximum_column
            .map(|column| maximum(&sheet, &sheet.rows, column))
            .transpose()?
            .flatten();
        // An import can store these, and they would come back changed by our guard against formulas.
        let columns = (0..sheet.header.len())
            .filter(|&it| title(&sheet.header[it]) != "feedbackcomments")
            .collect();
        Ok(Self { sheet, platform: Platform::Moodle, columns, grade_column, maximum, out_of: None })
    }

    pub fn fill(&self, basis: &Basis, rows: &[Row]) -> Result<Upload> {
        let (sheet, grade_column) = (&self.sheet, self.grade_column);
        let out_of = self.out_of.or(self.maximum).unwrap_or(basis.max_score);
        let scaled = |row: &Row| {
            let most = row.out_of(basis.max_score);
            let scale = if most > Points::ZERO { out_of.as_f64() / most.as_f64() } else { 1.0 };
            Some(row.score?.as_f64() * scale)
        };
        // Moodle skips a grade above the maximum.
        let cap = self
            .maximum
            .filter(|_| self.platform == Platform::Moodle)
            .map_or(f64::MAX, Points::as_f64);
        let mut figures = sheet
            .rows
            .iter()
            .flat_map(|row| row.cells[grade_column..].iter().take(2))
            .filter(|cell| sheet::number(cell).is_some());
        let point = if figures.any(|cell| cell.rfind(',') > cell.rfind('.')) { "," } else { "." };
        let show = |points: f64| {
            Points::nearest((points * 100.0).round() / 100.0).to_string().replace('.', point)
        };
        let cut = |cells: &[String], grade: &str| {
            self.columns
                .iter()
                .map(|&it| if it == grade_column { grade.to_owned() } else { cells[it].clone() })
                .collect()
        };

        let column = sheet.header[grade_column].clone();
        let mut lines: Vec<Vec<String>> = vec![cut(&sheet.header, &column)];
        if let Some(row) = points_possible(sheet) {
            lines.push(cut(
                &row.cells,
                &if self.maximum.is_some() {
                    row.cells[grade_column].clone()
                } else {
                    show(out_of.as_f64())
                },
            ));
        }
        let (owners, mut filled, mut replaced) = (self.owners(basis.platform, rows), 0, 0);
        for (index, line) in sheet.rows.iter().enumerate() {
            let old = &line.cells[grade_column];
            // "EX" is an excused student.
            if let Some(score) = owners
                .get(&index)
                .and_then(|&owner| scaled(&rows[owner]))
                .filter(|_| !old.eq_ignore_ascii_case("ex"))
            {
                let new = show(score.min(cap));
                filled += 1;
                replaced +=
                    usize::from(!old.is_empty() && sheet::number(old) != sheet::number(&new));
                lines.push(cut(&line.cells, &new));
            }
        }
        let matched: HashSet<_> = owners.into_values().collect();
        let unmatched = rows
            .iter()
            .enumerate()
            .filter(|(index, row)| row.score.is_some() && !matched.contains(index));
        let unmatched = unmatched.map(|(_, row)| row.student.clone()).collect();
        Ok(Upload {
            csv: sheet::write(sheet.delimiter, lines)?,
            column,
            out_of,
            filled,
            replaced,
            unmatched,
        })
    }

    /// For each line of the sheet, the index of its student's row. A number means
    /// a student only in its own kind of column: in another, it may be somebody else.
    fn owners(&self, download: Option<Platform>, rows: &[Row]) -> HashMap<usize, usize> {
        let sheet = &self.sheet;
        let join = |column: Option<usize>,
                    cell_key: &dyn Fn(&str) -> String,
                    row_keys: &dyn Fn(&Row) -> Vec<String>|
         -> HashMap<usize, usize> {
            let by_key: HashMap<_, _> = rows
                .iter()
                .enumerate()
                .flat_map(|(index, row)| row_keys(row).into_iter().map(move |key| (key, index)))
                .collect();
            let owner = |line: &sheet::Row| {
                by_key
                    .get(&cell_key(Some(&line.cells[column?]).filter(|cell| !cell.is_empty())?))
                    .copied()
            };
            sheet
                .rows
                .iter()
                .enumerate()
                .filter_map(|(index, line)| Some((index, owner(line)?)))
                .collect()
        };
        let own_id = |row: &Row| vec![loose(&row.student)];
        let participant =
            |cell: &str| loose(cell.trim_start_matches(|c: char| !c.is_ascii_digit()));
        let by_id = match (self.platform, download) {
            (Platform::Canvas, Some(Platform::Canvas)) => {
                join(sheet.column(&["id"]), &loose, &own_id)
            }
            (Platform::Moodle, Some(Platform::Moodle)) => {
                // A team's folder has the group's name and number, and no participant's.
                let by_group = (2..self.grade_column)
                    .map(|column| join(Some(column), &title, &|row| vec![title(&row.listed_as)]))
                    .max_by_key(HashMap::len);
                let mut by_number = join(Some(identifier(sheet)), &participant, &own_id);
                by_number.retain(|&line, &mut row| {
                    may_be_same(&rows[row].listed_as, &sheet.rows[line].cells[..2].join(" "))
                });
                by_group.filter(|by_group| by_group.len() > by_number.len()).unwrap_or(by_number)
            }
            (Platform::Canvas, _) => {
                let by_column = [("id", false), ("sisuserid", true)].map(|(column, by_alias)| {
                    join(sheet.column(&[column]), &loose, &|row| {
                        if by_alias {
                            row.aliases.iter().map(|it| loose(it)).collect()
                        } else {
                            own_id(row)
                        }
                    })
                });
                by_column.into_iter().rev().max_by_key(HashMap::len).unwrap_or_default()
            }
            _ => join(Some(identifier(sheet)), &participant, &own_id),
        };
        // A login or an address is unique wherever it stands.
        let words = |row: &Row| {
            row.aliases
                .iter()
                .filter(|alias| sheet::number(alias).is_none())
                .map(|alias| loose(alias))
                .collect()
        };
        let taken: HashSet<_> = by_id.values().copied().collect();
        let by_word = ["sisuserid", "sisloginid", "emailaddress"]
            .into_iter()
            .flat_map(|column| join(sheet.column(&[column]), &loose, &words));
        by_word.filter(|(_, row)| !taken.contains(row)).chain(by_id).collect()
    }
}

fn unusable(sheet: &Sheet, message: &str) -> Error {
    Error::Unusable(format!("{}: {message}", sheet.path.display()))
}

fn identifier(moodle: &Sheet) -> usize {
    moodle.column(&["identifier"]).unwrap_or(0)
}

/// Canvas writes an assignment as `Title (123)`.
fn without_id(cell: &str) -> &str {
    let parts = cell.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    parts.filter(|(_, id)| id.parse::<u64>().is_ok()).map_or(cell, |(name, _)| name)
}

fn points_possible(sheet: &Sheet) -> Option<&sheet::Row> {
    let column = sheet.column(&["student"])?;
    sheet.rows.iter().find(|row| title(&row.cells[column]) == "pointspossible")
}

/// The one number that `rows` have in `column`, if they have any.
fn maximum<'a>(
    sheet: &Sheet,
    rows: impl IntoIterator<Item = &'a sheet::Row>,
    column: usize,
) -> Result<Option<Points>> {
    let mut maximum = None;
    for row in rows.into_iter().filter(|row| !row.cells[column].is_empty()) {
        let number = sheet::number(&row.cells[column])
            .filter(|number| maximum.is_none_or(|maximum| maximum == *number));
        maximum = Some(number.ok_or_else(|| {
            sheet.mistake(
                row,
                &format!("`{}` should hold the one maximum grade", sheet.header[column]),
            )
        })?);
    }
    Ok(maximum.map(Points::nearest).filter(|maximum| *maximum > Points::ZERO))
}

/// Lenient, since a download spells a name more plainly than a sheet does.
fn may_be_same(name: &str, other: &str) -> bool {
    let words = |name: &str| {
        Vec::from_iter(
            name.split(|c: char| !c.is_ascii_alphabetic())
                .filter(|word| word.len() > 1)
                .map(str::to_lowercase),
        )
    };
    words(name).is_empty() || words(name).iter().any(|word| words(other).contains(word))
}
