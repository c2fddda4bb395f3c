//! The folder that `class` and `merge` write. Each file is replaced whole, and the
//! record goes last, so a run that is killed at any moment can simply be run again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::gradebook::FilledGradebook;
use super::record::{Record, VERSION};
use super::row::{GradingSetup, Row, Status};
use super::team_grader::SubmittedFile;
use super::team_scorer::TeamRows;
use super::{overview, sheet, tables};
use crate::model::error::{Blame, Error, Result};
use crate::model::units::Points;
use crate::os::cache::Cache;
use crate::os::files;
use crate::render;
use crate::render::html::{self, Text};

/// The name has no leading dot, because tools that copy a shard between machines skip hidden files.
const STATE: &str = "state";
const RECORD: &str = "state/class.json";
const OUTPUTS: [&str; 7] =
    ["grades.csv", "upload.csv", "changes.csv", "marks.csv", "index.html", "reports", "sources"];
/// This text begins the line of a student's page that gives their recorded score.
const SCORE_NOTICE: &str = "<p class=\"notice\" id=\"score\">";

pub struct OutputFolder {
    pub path: PathBuf,
    pub earlier: Option<Record>,
    _lock: File,
}

pub fn read_record(folder: &Path) -> Result<Option<Record>> {
    let path = folder.join(RECORD);
    if !path.exists() {
        return Ok(None);
    }
    let cannot_read = format!("can't read {}", path.display());
    let json = fs::read(&path).or_unusable(&cannot_read)?;
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    if serde_json::from_slice::<Versioned>(&json).or_unusable(&cannot_read)?.version != VERSION {
        return Err(Error::Unusable(format!("{} was written by a newer grader", path.display())));
    }
    serde_json::from_slice(&json).or_unusable(&cannot_read)
}

impl OutputFolder {
    pub fn open(path: &Path, assignment: &str) -> Result<Self> {
        let (state, shown) = (path.join(STATE), path.display());
        let lock_path = state.join("lock");
        let is_ours = lock_path.exists() || path.join(RECORD).exists();
        let for_excel = tables::excel_file(assignment);
        let mut outputs = [for_excel.as_str()].into_iter().chain(OUTPUTS);
        if !is_ours && let Some(name) = outputs.find(|name| path.join(name).exists()) {
            return Err(Error::Unusable(format!(
                "{shown} has a {name} that the grader didn't write; choose another folder"
            )));
        }
        let lock = fs::create_dir_all(&state).and_then(|()| File::create(&lock_path));
        let lock = files::blame(lock, &lock_path)?;
        // Some network file systems have no locks, and that is no reason to stop.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Unusable(format!("another grader is writing to {shown}")));
        }
        let earlier = read_record(path)?;
        let earlier_assignment = earlier.as_ref().map(|record| &record.basis.assignment);
        if let Some(other) = earlier_assignment.filter(|other| *other != assignment) {
            return Err(Error::Unusable(format!(
                "{shown} holds the results of {other}; choose another folder"
            )));
        }
        Ok(Self { path: path.to_owned(), earlier, _lock: lock })
    }

    /// Returns the cache of builds and gradings, which saves a second run from repeating them.
    pub fn store(&self) -> Cache {
        Cache::unbounded(self.path.join(STATE).join("cache"))
    }

    /// Returns the relative paths of a student's reports and source files.
    pub fn files_of(row: &Row, basis: &GradingSetup) -> Vec<String> {
        let names =
            if row.files.is_empty() { std::slice::from_ref(&basis.file) } else { &row.files };
        Self::reports_of(row)
            .into_iter()
            .chain(names.iter().map(|name| source_path(row, name)))
            .collect()
    }

    /// Returns the relative paths of a student's JSON report and HTML report.
    fn reports_of(row: &Row) -> [String; 2] {
        ["json", "html"].map(|ending| format!("reports/{}.{ending}", row.file_name))
    }

    /// Writes the file `name`, or deletes it if `content` is `None`.
    pub fn put(&self, name: &str, content: Option<&[u8]>) -> Result<()> {
        let path = self.path.join(name);
        match content {
            Some(content) => files::put(&path, content),
            None if path.exists() => {
                files::blame(fs::remove_file(&path), &path)?;
                // Removing a folder fails unless it is empty.
                let folders =
                    path.ancestors().skip(1).take(name.matches('/').count().saturating_sub(1));
                folders.for_each(|folder| drop(fs::remove_dir(folder)));
                Ok(())
            }
            None => Ok(()),
        }
    }

    pub fn write_students(
        &self,
        basis: &GradingSetup,
        marked: &TeamRows<SubmittedFile>,
    ) -> Result<()> {
        let graded = marked.work.as_ref().and_then(|work| work.graded.as_ref());
        for row in &marked.rows {
            let mut json = match graded {
                Some(graded) => {
                    serde_json::from_str(&graded.json).or_machine("can't read a stored report")?
                }
                None => serde_json::json!({ "version": 1, "assignment": basis.assignment }),
            };
            json["class"] = class_json(row);
            let page = format!(
                "<p class=\"dim\">{} {}</p>\n{}{}",
                Text(&row.student),
                Text(&row.name),
                score_notice(basis, row),
                graded.map_or("", |graded| &graded.html),
            );
            let [json_file, html_file] = Self::reports_of(row);
            self.put(&json_file, Some(render::json(&json)?.as_bytes()))?;
            let page = html::document(&format!("{}: {}", basis.title, row.student), &page);
            self.put(&html_file, Some(page.as_bytes()))?;
            match &marked.work {
                Some(work) => work.source.by_name().iter().try_for_each(|(name, file)| {
                    self.put(&source_path(row, name), Some(file.text.as_bytes()))
                })?,
                None => self.put(&source_path(row, &basis.file), None)?,
            }
        }
        Ok(())
    }

    /// Puts the score into a student's reports again, now that it includes their marks.
    pub fn update_score(&self, basis: &GradingSetup, row: &Row) -> Result<()> {
        let [json_file, html_file] = Self::reports_of(row);
        let read = |name: &str| {
            let path = self.path.join(name);
            fs::read_to_string(&path).or_unusable(format!("can't read {}", path.display()))
        };
        let mut json: serde_json::Map<_, _> = serde_json::from_str(&read(&json_file)?)
            .or_unusable(format!("can't read {json_file}"))?;
        json.insert("class".into(), class_json(row));
        self.put(&json_file, Some(render::json(&json)?.as_bytes()))?;

        let (page, notice) = (read(&html_file)?, score_notice(basis, row));
        let lines = page.split_inclusive('\n');
        let page: String =
            lines.map(|line| if line.starts_with(SCORE_NOTICE) { &notice } else { line }).collect();
        self.put(&html_file, Some(page.as_bytes()))
    }

    pub fn finish(&self, record: &Record, upload: Option<&FilledGradebook>) -> Result<()> {
        let Record { basis, rows, .. } = record;
        if let Some(earlier) = &self.earlier {
            self.put("changes.csv", Some(&tables::changes_csv(tables::changes(earlier, record))?))?;
            let present: HashSet<_> =
                rows.iter().flat_map(|row| Self::files_of(row, basis)).collect();
            let earlier_files =
                earlier.rows.iter().flat_map(|row| Self::files_of(row, &earlier.basis));
            earlier_files
                .filter(|name| !present.contains(name))
                .try_for_each(|name| self.put(&name, None))?;
        }
        self.put("grades.csv", Some(&sheet::write(b',', tables::grades(basis, rows))?))?;
        let for_excel = sheet::write_for_excel(tables::grades(basis, rows))?;
        self.put(&tables::excel_file(&basis.assignment), Some(&for_excel))?;
        // Without a gradebook any earlier file is deleted, so that nobody uploads its old scores.
        self.put("upload.csv", upload.map(|upload| &upload.csv[..]))?;
        self.put("index.html", Some(overview::page(record).as_bytes()))?;
        self.put(RECORD, Some(&serde_json::to_vec(record).or_machine("can't write JSON")?))
    }
}

/// Returns where the student's file `name` is kept. A package may have files above its own folder.
pub fn source_path(row: &Row, name: &str) -> String {
    format!("sources/{}/{}", row.file_name, name.trim_start_matches("../"))
}

/// Returns the class details for a student's JSON report. The row's notes are left out, since they
/// are for staff and may give the reason for an extension.
fn class_json(row: &Row) -> serde_json::Value {
    serde_json::json!({ "student": row.student, "status": row.status, "score": row.final_score(), "late": row.is_late })
}

/// Returns a line of HTML about the recorded score, or nothing if that is just the tests' score.
fn score_notice(basis: &GradingSetup, row: &Row) -> String {
    let notice = match row.final_score().zip(row.breakdown) {
        None => format!("There is no score: {}.", why_no_score(row)),
        Some((score, parts)) if basis.has_marks_that_count() => {
            let is_changed = parts.penalty() > Points::ZERO || parts.adjustment.is_some();
            format!(
                "Your recorded score is {score} of {}, from {} in the tests and {} in marks{}.",
                basis.max_score,
                parts.tests,
                parts.marks,
                if is_changed { ", after a late penalty or an adjustment" } else { "" },
            )
        }
        Some((score, parts)) if parts.tests != score => {
            format!("Your recorded score is {score}, after a late penalty or an adjustment.")
        }
        Some(_) => return String::new(),
    };
    format!("{SCORE_NOTICE}{notice}</p>\n")
}

fn why_no_score(row: &Row) -> &'static str {
    match row.status {
        Status::NoSubmission if row.is_late => "the work was late",
        Status::NoSubmission | Status::Graded => "no source file was found",
        Status::Unmarked => "staff have yet to give a mark that is part of it",
        Status::Unreadable => "the files couldn't be read",
        Status::Ambiguous => "several different files were handed in, and staff have to choose",
        Status::WrongAssignment => "the file has none of this assignment's functions",
        Status::GraderError => "the grader failed, through no fault of yours",
        Status::Waiting => "it hasn't been graded yet",
    }
}
