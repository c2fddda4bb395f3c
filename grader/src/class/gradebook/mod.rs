//! Fills in the instructor's own Canvas or Moodle sheet. Whatever isn't being
//! graded is left out, since a blank or stale cell would replace a grade.

mod canvas;
mod moodle;
mod moodle_status;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use self::canvas::points_possible;
use self::moodle_status::{HandInStatus, StatusColumns};
use super::download::Platform;
use super::identity::{self, Identity, Line, Purpose, is_canvas};
use super::marks::FILE_CHANGED;
use super::people::People;
use super::row::{Basis, Row, Status, warning_about};
use super::sheet::{self, Sheet, Source, title};
use crate::model::error::{Error, Result};
use crate::model::text::{self, count, shorten};
use crate::model::units::Points;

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
    /// What may keep a grade from arriving, or from being the right student's.
    pub warnings: Vec<String>,
    /// What to know when uploading it.
    pub advice: Option<&'static str>,
}

impl Gradebook {
    /// `names` are the assignment's, for finding its column.
    pub fn read(
        source: Source,
        column: Option<&str>,
        out_of: Option<Points>,
        names: [&str; 2],
    ) -> Result<Self> {
        // Grades are written with two decimals, so all would be 0.
        if let Some(out_of) = out_of.filter(|out_of| out_of.as_f64() < 0.01) {
            return Err(Error::Unusable(format!(
                "--out-of {out_of} would make every grade 0; give what full marks are worth"
            )));
        }
        let has = |titles: &[String], wanted: &[&str]| {
            wanted.iter().all(|it| titles.iter().any(|title| title == it))
        };
        // A Moodle in another language can be known only by the column that staff name.
        let is_moodle = |titles: &[String]| {
            has(titles, &["identifier", "grade"])
                || titles.len() > 3 && column.is_some_and(|it| has(titles, &[&title(it)]))
        };
        let wanted = "Canvas's Student, ID and Section, or Moodle's Identifier and Grade; for a Moodle in another language, name the grade's --column";
        let sheet = Sheet::read(source, wanted, |titles| is_canvas(titles) || is_moodle(titles))?;
        let book = if is_canvas(&sheet.titles()) {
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

    pub fn sheet(&self) -> &Sheet {
        &self.sheet
    }

    /// Its students, each matched with one of the `known` people if they are among them.
    pub fn lines(&self, known: &[Identity]) -> Result<Vec<Line<'_>>> {
        let purpose = match self.platform {
            Platform::Moodle => Purpose::MoodleWorksheet,
            _ => Purpose::CanvasGradebook,
        };
        identity::read(&self.sheet, purpose, known)
    }

    /// What it says about the time of each line's hand-in.
    pub fn statuses(&self, lines: &[Line]) -> Vec<HandInStatus> {
        let columns = StatusColumns::of(&self.sheet).filter(|_| self.platform == Platform::Moodle);
        let status = |line: &Line| columns.as_ref().map(|it| it.read(line.row)).unwrap_or_default();
        lines.iter().map(status).collect()
    }

    pub fn tells_who_submitted(&self) -> bool {
        StatusColumns::of(&self.sheet).is_some_and(|columns| columns.tell_who_submitted())
    }

    pub fn fill(&self, basis: &Basis, rows: &[Row]) -> Result<Upload> {
        let (sheet, grade_column) = (&self.sheet, self.grade_column);
        let out_of = self.out_of.or(self.maximum).unwrap_or(basis.max_score);
        let scaled = |row: &Row| {
            let most = row.out_of(basis.max_score);
            let scale = if most > Points::ZERO { out_of.as_f64() / most.as_f64() } else { 1.0 };
            Some(row.final_score()?.as_f64() * scale)
        };
        // Moodle skips a grade above the maximum.
        let cap = self
            .maximum
            .filter(|_| self.platform == Platform::Moodle)
            .map_or(f64::MAX, Points::as_f64);
        let figure_columns = [
            Some(grade_column),
            moodle::maximum_column(sheet, grade_column),
            Some(grade_column + 1),
        ];
        let mut figures = sheet
            .rows
            .iter()
            .flat_map(|row| figure_columns.iter().flatten().filter_map(|&it| row.cells.get(it)))
            .filter(|cell| text::parse_number(cell).is_some());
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
        let people = People::of_rows(basis.platform, rows).identities();
        let (mut matched, mut graded) = (HashSet::new(), Vec::new());
        let (mut replaced, mut warnings) = (0, warnings_about_marks(basis, rows));
        for line in self.lines(&people)? {
            let Some(owner) = line.known else { continue };
            matched.insert(owner);
            let old = &line.row.cells[grade_column];
            // "EX" is an excused student.
            let Some(score) = scaled(&rows[owner]).filter(|_| !old.eq_ignore_ascii_case("ex"))
            else {
                continue;
            };
            let new = show(score.min(cap));
            replaced +=
                usize::from(!old.is_empty() && text::parse_number(old) != text::parse_number(&new));
            lines.push(cut(&line.row.cells, &new));
            if line.is_doubtful_match(&people[owner]) {
                let (own, listed) = (people[owner].label(), &line.identity.name);
                warnings
                    .push(format!("the mark of {own} goes to {listed}, who has the same number"));
            }
            graded.push(line);
        }
        let unmatched = rows
            .iter()
            .enumerate()
            .filter(|(index, row)| row.score.is_some() && !matched.contains(index));
        let is_moodle = self.platform == Platform::Moodle;
        if is_moodle {
            warnings.extend(self.moodle_warnings(&graded));
        }
        // Neither platform expects a spreadsheet's tabs.
        let delimiter = if sheet.delimiter == b';' { b';' } else { b',' };
        Ok(Upload {
            csv: sheet::write(delimiter, lines)?,
            column,
            out_of,
            filled: graded.len(),
            replaced,
            unmatched: unmatched.map(|(_, row)| row.student.clone()).collect(),
            warnings,
            advice: is_moodle.then_some(moodle::ADVICE),
        })
    }
}

/// Names the students whose grades are held back for a mark, or rest on a mark for an earlier file.
fn warnings_about_marks(basis: &Basis, rows: &[Row]) -> Vec<String> {
    let is_unmarked = |row: &Row| row.status == Status::Unmarked;
    let has_old_mark = |row: &Row| {
        basis.has_marks_that_count() && row.final_score().is_some() && row.has_note(FILE_CHANGED)
    };
    let unmarked = warning_about(
        rows,
        is_unmarked,
        "a mark that counts is missing, so the sheet has no grade",
    );
    unmarked.into_iter().chain(warning_about(rows, has_old_mark, FILE_CHANGED)).collect()
}

fn unusable(sheet: &Sheet, message: &str) -> Error {
    Error::Unusable(format!("{}: {message}", sheet.path.display()))
}

/// The one number that `rows` have in `column`, if they have any.
fn maximum<'a>(
    sheet: &Sheet,
    rows: impl IntoIterator<Item = &'a sheet::Row>,
    column: usize,
) -> Result<Option<Points>> {
    let mut maximum = None;
    for row in rows.into_iter().filter(|row| !row.cells[column].is_empty()) {
        let number = text::parse_number(&row.cells[column])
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
