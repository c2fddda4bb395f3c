//! Fills in the instructor's own Canvas or Moodle sheet. Whatever isn't being
//! graded is left out, since a blank or stale cell would replace a grade.

mod canvas;
mod moodle;
mod moodle_status;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use self::canvas::points_possible;
use self::moodle_status::{HandInStatus, StatusColumns};
use super::download::CoursePlatform;
use super::identity::{self, Identity, PersonRow, Purpose, is_canvas};
use super::marks::FILE_CHANGED;
use super::people::People;
use super::row::{GradingSetup, Row, Status, warning_about};
use super::sheet::{self, Sheet, SheetRow, SheetSource, title_key};
use crate::model::error::{Error, Result};
use crate::model::text;
use crate::model::units::Points;

#[derive(Clone, Serialize, Deserialize)]
pub struct Gradebook {
    sheet: Sheet,
    platform: CoursePlatform,
    /// The indexes of the columns that the upload includes.
    columns: Vec<usize>,
    grade_column: usize,
    /// The maximum grade that the sheet itself states.
    maximum: Option<Points>,
    out_of: Option<Points>,
}

pub struct FilledGradebook {
    pub csv: Vec<u8>,
    pub column: String,
    pub out_of: Points,
    pub filled: usize,
    /// The number of grades that replace a different grade in the sheet.
    pub replaced: usize,
    /// The ids of the graded students whom the sheet lacks.
    pub unmatched: Vec<String>,
    /// These warn that a grade may not arrive, or may go to the wrong student.
    pub warnings: Vec<String>,
    pub advice: Option<&'static str>,
}

impl Gradebook {
    /// Reads a gradebook. Without `column`, the grade column of a Canvas sheet is found by one of
    /// the assignment's `names`.
    pub fn read(
        source: SheetSource,
        column: Option<&str>,
        out_of: Option<Points>,
        names: [&str; 2],
    ) -> Result<Self> {
        // Grades are written with two decimals, so a smaller maximum would make every grade 0.
        if let Some(out_of) = out_of.filter(|out_of| out_of.as_f64() < 0.01) {
            return Err(Error::Unusable(format!(
                "--out-of {out_of} would make every grade 0; give what full marks are worth"
            )));
        }
        let has = |titles: &[String], wanted: &[&str]| {
            wanted.iter().all(|it| titles.iter().any(|title| title == it))
        };
        // A Moodle worksheet in another language is recognised only by the column that staff name.
        let is_moodle = |titles: &[String]| {
            has(titles, &["identifier", "grade"])
                || titles.len() > 3 && column.is_some_and(|it| has(titles, &[&title_key(it)]))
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

    /// Returns the gradebook's students, each matched with one of the `known` people if possible.
    pub fn lines(&self, known: &[Identity]) -> Result<Vec<PersonRow<'_>>> {
        let purpose = match self.platform {
            CoursePlatform::Moodle => Purpose::MoodleWorksheet,
            _ => Purpose::CanvasGradebook,
        };
        identity::read(&self.sheet, purpose, known)
    }

    /// Returns what the gradebook says about the time of each line's hand-in.
    pub fn statuses(&self, lines: &[PersonRow]) -> Vec<HandInStatus> {
        let columns =
            StatusColumns::of(&self.sheet).filter(|_| self.platform == CoursePlatform::Moodle);
        let status =
            |line: &PersonRow| columns.as_ref().map(|it| it.read(line.row)).unwrap_or_default();
        lines.iter().map(status).collect()
    }

    pub fn tells_who_submitted(&self) -> bool {
        StatusColumns::of(&self.sheet).is_some_and(|columns| columns.tell_who_submitted())
    }

    pub fn fill(&self, basis: &GradingSetup, rows: &[Row]) -> Result<FilledGradebook> {
        let (sheet, grade_column) = (&self.sheet, self.grade_column);
        let out_of = self.out_of.or(self.maximum).unwrap_or(basis.max_score);
        let scaled = |row: &Row| {
            let max = row.out_of(basis.max_score);
            let scale = if max > Points::ZERO { out_of.as_f64() / max.as_f64() } else { 1.0 };
            Some(row.final_score()?.as_f64() * scale)
        };
        let is_moodle = self.platform == CoursePlatform::Moodle;
        // Moodle skips a grade above the maximum.
        let cap = self.maximum.filter(|_| is_moodle).map_or(f64::MAX, Points::as_f64);
        let point = if self.has_decimal_commas() { "," } else { "." };
        let show = |points: f64| {
            Points::nearest((points * 100.0).round() / 100.0).to_string().replace('.', point)
        };
        let upload_row = |cells: &[String], grade: &str| {
            let cell = |&it: &usize| if it == grade_column { grade } else { &cells[it] }.to_owned();
            self.columns.iter().map(cell).collect()
        };

        let column = sheet.header[grade_column].clone();
        let mut lines: Vec<Vec<String>> = vec![upload_row(&sheet.header, &column)];
        let people = People::of_rows(basis.platform, rows).identities();
        let (mut matched, mut graded) = (HashSet::new(), Vec::new());
        let (mut replaced, mut warnings) = (0, warnings_about_marks(basis, rows));
        if let Some(row) = points_possible(sheet) {
            // A maximum of 0 stays too: it makes the assignment extra credit.
            let stated = Some(row.cells[grade_column].clone()).filter(|cell| !cell.is_empty());
            if stated.is_some() && self.maximum.or(self.out_of).is_none() {
                warnings.push(format!("\"{column}\" is worth 0 points, so all {out_of} points are extra credit; say what full marks are worth to scale them"));
            }
            lines.push(upload_row(&row.cells, &stated.unwrap_or_else(|| show(out_of.as_f64()))));
        }
        for line in self.lines(&people)? {
            let Some(owner) = line.known else { continue };
            matched.insert(owner);
            let old = &line.row.cells[grade_column];
            // A grade of "EX" means that the student is excused.
            let Some(score) = scaled(&rows[owner]).filter(|_| !old.eq_ignore_ascii_case("ex"))
            else {
                continue;
            };
            let new = show(score.min(cap));
            replaced +=
                usize::from(!old.is_empty() && text::parse_number(old) != text::parse_number(&new));
            lines.push(upload_row(&line.row.cells, &new));
            if line.is_doubtful_match(&people[owner]) {
                let (own, listed) = (people[owner].label(), &line.identity.name);
                warnings
                    .push(format!("the mark of {own} goes to {listed}, who has the same number"));
            }
            graded.push(line);
        }
        let unmatched =
            (0..rows.len()).filter(|it| rows[*it].score.is_some() && !matched.contains(it));
        if is_moodle {
            warnings.extend(self.moodle_warnings(&graded));
        }
        // Neither platform accepts the tabs that a spreadsheet may have used as delimiters.
        let delimiter = if sheet.delimiter == b';' { b';' } else { b',' };
        Ok(FilledGradebook {
            csv: sheet::write(delimiter, lines)?,
            column,
            out_of,
            filled: graded.len(),
            replaced,
            unmatched: unmatched.map(|index| rows[index].student.clone()).collect(),
            warnings,
            advice: is_moodle.then_some(moodle::ADVICE),
        })
    }

    fn has_decimal_commas(&self) -> bool {
        let maximum_column = moodle::maximum_column(&self.sheet, self.grade_column);
        let columns = [self.grade_column, self.grade_column + 1].into_iter().chain(maximum_column);
        let mut cells =
            columns.flat_map(|it| self.sheet.rows.iter().filter_map(move |row| row.cells.get(it)));
        cells.any(|cell| text::parse_number(cell).is_some() && cell.rfind(',') > cell.rfind('.'))
    }
}

/// Warns of students whose grade is withheld for a missing mark, or who were marked on an old file.
fn warnings_about_marks(basis: &GradingSetup, rows: &[Row]) -> Vec<String> {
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

/// Returns the maximum grade in `column`, and fails unless all `rows` that have one agree on it.
fn maximum<'a>(
    sheet: &Sheet,
    rows: impl IntoIterator<Item = &'a SheetRow>,
    column: usize,
) -> Result<Option<Points>> {
    let mut maximum = None;
    for row in rows.into_iter().filter(|row| !row.cells[column].is_empty()) {
        let number = text::parse_number(&row.cells[column])
            .filter(|number| maximum.is_none_or(|maximum| maximum == *number));
        let message = || format!("`{}` should hold the one maximum grade", sheet.header[column]);
        maximum = Some(number.ok_or_else(|| sheet.mistake(row, &message()))?);
    }
    Ok(maximum.map(Points::nearest).filter(|maximum| *maximum > Points::ZERO))
}
