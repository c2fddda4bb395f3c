//! Finds the columns of Moodle's grading worksheet. Moodle's import looks for three columns by
//! their translated titles: the identifier, the grade, and when the grade last changed. The
//! feedback column is left out of the upload, because Moodle would store it too.

use super::{Gradebook, maximum, unusable};
use crate::class::download::CoursePlatform;
use crate::class::identity::{PersonRow, Worksheet};
use crate::class::sheet::{Sheet, SheetRow, title_key};
use crate::model::error::Result;
use crate::model::text;

pub const ADVICE: &str = "Moodle skips a grade that has changed there since this worksheet was exported, as all have after one upload. For a second upload, export the worksheet again, or tick \"Allow updating records that have been modified more recently\".";

const MAXIMUM_TITLES: [&str; 5] =
    ["maximumgrade", "bestwertung", "notemaximale", "calificaciónmáxima", "notamáxima"];
const SCALE_TITLES: [&str; 7] =
    ["scale", "skala", "bewertungsskala", "barème", "escala", "scala", "schaal"];

impl Gradebook {
    pub(super) fn moodle(sheet: Sheet, column: Option<&str>) -> Result<Self> {
        let identifier = Worksheet::of(&sheet, true).map(|worksheet| worksheet.identifier);
        if let Some(column) = sheet.column(&["identifier"]).filter(|_| identifier.is_none()) {
            let is_stray =
                |row: &&SheetRow| !row.cells[column].ends_with(|c: char| c.is_ascii_digit());
            if let Some(row) = sheet.rows.iter().find(is_stray) {
                return Err(
                    sheet.mistake(row, "this row has no participant's identifier; delete it")
                );
            }
        }
        let grade_column = sheet.column(&[&title_key(column.unwrap_or("grade"))]);
        let (identifier, grade_column) =
            identifier.zip(grade_column).filter(|(one, other)| one != other).ok_or_else(|| {
                unusable(&sheet, "this is not an assignment's grading worksheet with such a column")
            })?;
        let maximum_column = maximum_column(&sheet, grade_column);
        // If grades use a scale, a column that lists its steps stands where the maximum would.
        let lists_steps =
            |column: usize| sheet.rows.iter().any(|row| row.cells[column].contains('\n'));
        if sheet.column(&SCALE_TITLES).is_some() || maximum_column.is_some_and(lists_steps) {
            return Err(unusable(
                &sheet,
                "this assignment is graded by a Scale, so Moodle would skip every number; set its grade type to Point, and export the worksheet again",
            ));
        }
        let maximum =
            maximum_column.map(|it| maximum(&sheet, &sheet.rows, it)).transpose()?.flatten();
        let mut columns =
            [vec![identifier, grade_column], modified_columns(&sheet, grade_column)].concat();
        columns.sort_unstable();
        let platform = CoursePlatform::Moodle;
        Ok(Self { sheet, platform, columns, grade_column, maximum, out_of: None })
    }

    /// Returns the reasons why Moodle may not take the upload. `graded` are the lines with a grade.
    pub(super) fn moodle_warnings(&self, graded: &[PersonRow]) -> Vec<String> {
        let (sheet, mut warnings) = (&self.sheet, Vec::new());
        if modified_columns(sheet, self.grade_column).is_empty() {
            warnings.push(format!(
                "{} lacks the column \"Last modified (grade)\", without which Moodle refuses an upload",
                sheet.path.display()
            ));
        }
        if let Some(column) = sheet.column(&["gradecanbechanged"]) {
            let locked = graded.iter().filter(|line| title_key(&line.row.cells[column]) == "no");
            let locked: Vec<_> = locked.map(|line| line.identity.label()).collect();
            if !locked.is_empty() {
                let locked = locked.join(", ");
                warnings.push(format!("Moodle will skip these locked grades: {locked}"));
            }
        }
        if sheet.delimiter == b';' {
            warnings.push("upload.csv has semicolons, so choose that separator in Moodle".into());
        }
        warnings
    }
}

/// Finds the column of the maximum grade. In an unknown language it is the one after the grade.
pub fn maximum_column(sheet: &Sheet, grade_column: usize) -> Option<usize> {
    let is_english = sheet.column(&["grade"]).is_some();
    let next = Some(grade_column + 1).filter(|&next| next < sheet.header.len() && !is_english);
    sheet.column(&MAXIMUM_TITLES).or(next)
}

/// Finds the column "Last modified (grade)", whose translations mostly have the grade's title in
/// brackets. Failing that, it returns every column of times, since uploading them does no harm.
fn modified_columns(sheet: &Sheet, grade_column: usize) -> Vec<usize> {
    let columns = || (0..sheet.header.len()).filter(|&column| column != grade_column);
    let is_titled = |&column: &usize| {
        let bracketed = sheet.header[column].split_once(['(', '（']);
        bracketed.is_some_and(|(_, word)| title_key(word) == title_key(&sheet.header[grade_column]))
    };
    let is_time = |cell: &str| {
        let has_year = cell.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
        cell == "-"
            || has_year
                && cell.contains(' ')
                && text::parse_number(cell).is_none()
                && !cell.contains('\n')
    };
    let is_times = |&column: &usize| sheet.rows.iter().all(|row| is_time(&row.cells[column]));
    match columns().find(is_titled) {
        Some(column) => vec![column],
        None if sheet.column(&["grade"]).is_some() => Vec::new(),
        None => columns().filter(is_times).collect(),
    }
}
