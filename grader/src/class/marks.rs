//! Reads and writes `marks.csv`, where staff enter manual marks beside the grader's suggestions.
//! The file is always read before it is written, so that whatever staff wrote in it is kept.

use std::collections::BTreeMap;
use std::path::Path;

use super::row::Row;
use super::sheet::{self, Sheet, SheetSource};
use crate::assignment::ManualMark;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::text;
use crate::model::units::Points;

pub const FILE: &str = "marks.csv";
pub const FILE_CHANGED: &str = "the file changed after it was marked";

const STUDENT: &str = "student";
const NAME: &str = "name";
/// This column records which version of a student's file the marks were given for.
const MARKED_FILE: &str = "marked_file";
const SUGGESTED: &str = " (suggested)";
const EVIDENCE: &str = " (evidence)";

/// The contents of `marks.csv`, apart from suggestions and evidence.
#[derive(Default)]
pub struct Marks {
    titles: Vec<String>,
    /// Each line holds one student's cells, keyed by the column's title.
    lines: Vec<BTreeMap<String, String>>,
}

impl Marks {
    /// Adds the cells of the `marks.csv` in `folder`, if there is one. Cells read earlier win.
    pub fn read(&mut self, folder: &Path, manual: &[ManualMark]) -> Result<()> {
        let path = folder.join(FILE);
        if manual.is_empty() || !path.exists() {
            return Ok(());
        }
        let sheet = Sheet::read(SheetSource::Disk(&path), "a `student` column", |titles| {
            titles.iter().any(|title| title == STUDENT)
        })?;
        let known: Vec<_> = [STUDENT, NAME, MARKED_FILE]
            .into_iter()
            .chain(manual.iter().map(|mark| &*mark.name))
            .collect();
        let kept_title = |(column, cell): (usize, &String)| {
            let known =
                known.iter().find(|title| sheet::title_key(title) == sheet::title_key(cell));
            let is_ours = ["suggested", "evidence"]
                .iter()
                .any(|ending| cell.to_lowercase().ends_with(&format!("({ending})")));
            let is_blank =
                cell.is_empty() && sheet.rows.iter().all(|row| row.cells[column].is_empty());
            let own = if cell.is_empty() { format!("column {}", column + 1) } else { cell.clone() };
            (!is_ours && !is_blank).then(|| known.map_or(own, |title| (*title).to_owned()))
        };
        let titles: Vec<_> = sheet.header.iter().enumerate().map(kept_title).collect();
        for title in titles.iter().flatten().filter(|title| !known.contains(&title.as_str())) {
            if !self.titles.contains(title) {
                self.titles.push(title.clone());
            }
        }
        let mut seen = Vec::new();
        for row in &sheet.rows {
            let student = sheet.id(row, sheet.column(&[STUDENT]).unwrap_or_default())?.to_owned();
            if seen.contains(&student) {
                return Err(sheet.mistake(row, &format!("{student} has a row already")));
            }
            let mut cells = BTreeMap::new();
            for (title, cell) in titles.iter().zip(&row.cells).filter(|(_, it)| !it.is_empty()) {
                cells.extend(title.clone().map(|title| (title, cell.clone())));
            }
            for mark in manual.iter().filter(|mark| cells.contains_key(&mark.name)) {
                given(&cells[&mark.name], mark).map_err(|why| sheet.mistake(row, &why))?;
            }
            match self.lines.iter_mut().find(|line| line.get(STUDENT) == Some(&student)) {
                Some(line) => *line = cells.into_iter().chain(std::mem::take(line)).collect(),
                None => self.lines.push(cells),
            }
            seen.push(student);
        }
        Ok(())
    }

    /// Adds a student's marks, keyed by name. `file` is the digest of the source that was marked.
    pub fn add(&mut self, student: &str, marks: &BTreeMap<String, Points>, file: Option<&Digest>) {
        let own = [(STUDENT.into(), student.into()), (MARKED_FILE.into(), file_label(file))];
        let marks = marks.iter().map(|(name, points)| (name.clone(), points.to_string()));
        self.lines.push(marks.chain(own).collect());
    }

    /// Puts the marks into `rows` and their scores, and returns the sheet's lines.
    pub fn apply(mut self, manual: &[ManualMark], rows: &mut [Row]) -> Vec<Vec<String>> {
        let of_mark = |mark: &ManualMark| {
            ["", SUGGESTED, EVIDENCE].map(|ending| format!("{}{ending}", mark.name))
        };
        let mut titles = vec![STUDENT.to_owned(), NAME.to_owned()];
        titles.extend(manual.iter().flat_map(of_mark).chain(self.titles));
        titles.push(MARKED_FILE.to_owned());

        let ids: Vec<_> = rows.iter().map(|row| row.student.clone()).collect();
        let mut lines = Vec::new();
        for row in rows {
            // A spreadsheet may have dropped an id's leading zeros.
            let is_own = |id: &String| {
                *id == row.student
                    || sheet::id_key(id) == sheet::id_key(&row.student) && !ids.contains(id)
            };
            let own = self.lines.iter().position(|line| line.get(STUDENT).is_some_and(is_own));
            let mut line = own.map(|index| self.lines.remove(index)).unwrap_or_default();
            row.marks = manual.iter().map(|mark| given(line.get(&mark.name)?, mark).ok()).collect();
            row.notes.retain(|note| note != FILE_CHANGED);
            row.count_marks(manual);
            let file = file_label(row.source.as_ref());
            if row.marks.iter().all(Option::is_none) || !line.contains_key(MARKED_FILE) {
                line.insert(MARKED_FILE.into(), file);
            } else if line[MARKED_FILE] != file {
                row.notes.push(FILE_CHANGED.into());
            }
            line.extend([(STUDENT.into(), row.student.clone()), (NAME.into(), row.name.clone())]);
            for (mark, suggestion) in manual.iter().zip(&row.suggestions) {
                let [_, suggested, evidence] = of_mark(mark);
                line.extend(suggestion.points.map(|points| (suggested, points.to_string())));
                line.insert(evidence, suggestion.evidence.join(". "));
            }
            lines.push(line);
        }
        // The marks of a student who has left the class are kept, since they may come back.
        lines.extend(self.lines.into_iter().filter(|line| {
            line.keys().any(|title| ![STUDENT, NAME, MARKED_FILE].contains(&title.as_str()))
        }));
        let cells = |mut line: BTreeMap<String, String>| {
            titles.iter().map(|title| line.remove(title).unwrap_or_default()).collect()
        };
        [titles.clone()].into_iter().chain(lines.into_iter().map(cells)).collect()
    }
}

/// Abbreviates a digest. The prefix keeps a spreadsheet from taking it for a number.
fn file_label(source: Option<&Digest>) -> String {
    source.map(|key| format!("file-{}", &key.as_str()[..8])).unwrap_or_default()
}

/// Parses the points that staff have entered for `mark`.
pub fn given(cell: &str, mark: &ManualMark) -> std::result::Result<Points, String> {
    let points = text::parse_number(cell).and_then(|number| Points::try_from(number).ok());
    points
        .filter(|points| *points <= mark.points)
        .ok_or_else(|| format!("\"{}\" is a number from 0 to {}, or blank", mark.name, mark.points))
}
