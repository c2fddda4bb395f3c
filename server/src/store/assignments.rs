//! What staff have set for the course, and for each assignment.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Db;
use super::columns::Time;
use crate::error::Result;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub is_hidden: bool,
    /// When staff released the secret results and the marks to students.
    pub released: Option<Timestamp>,
}

impl Db<'_> {
    pub fn settings(&self, assignment: &str) -> Result<Settings> {
        let sql = "SELECT is_hidden, released_at FROM assignments WHERE name = ?";
        let settings = self.first(sql, [assignment], |row| {
            let released: Option<Time> = row.get(1)?;
            Ok(Settings { is_hidden: row.get(0)?, released: released.map(|time| time.0) })
        });
        Ok(settings?.unwrap_or_default())
    }

    pub fn set_settings(&self, assignment: &str, settings: Settings) -> Result<()> {
        let values = (assignment, settings.is_hidden, settings.released.map(Time));
        self.run("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?)", values)
    }

    /// The folder of the course that was last served from this database.
    pub fn course_folder(&self) -> Result<Option<PathBuf>> {
        let sql = "SELECT value FROM settings WHERE name = 'course'";
        Ok(self.optional::<String>(sql, [])?.map(PathBuf::from))
    }

    pub fn set_course_folder(&self, folder: &Path) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings VALUES ('course', ?)", [folder.to_string_lossy()])
    }
}
