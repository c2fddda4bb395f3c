//! What staff have set for the course, and for each assignment.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Db;
use super::columns::Time;
use crate::problem::Result;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// From students.
    pub is_hidden: bool,
    /// Since when students see their secret results and their marks.
    pub released: Option<Timestamp>,
}

impl Db<'_> {
    pub fn settings(&self, assignment: &str) -> Result<Settings> {
        let sql = "SELECT is_hidden, released_at FROM assignments WHERE name = ?";
        let settings = self.first(sql, [assignment], |row| {
            Ok(Settings {
                is_hidden: row.get(0)?,
                released: row.get::<_, Option<Time>>(1)?.map(|time| time.0),
            })
        });
        Ok(settings?.unwrap_or_default())
    }

    pub fn set_settings(&self, assignment: &str, settings: Settings) -> Result<()> {
        let values = (assignment, settings.is_hidden, settings.released.map(Time));
        self.run("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?)", values).map(drop)
    }

    /// The one that was last served from this database.
    pub fn course_folder(&self) -> Result<Option<PathBuf>> {
        self.first("SELECT value FROM settings WHERE name = 'course'", [], |row| {
            row.get(0).map(String::into)
        })
    }

    pub fn set_course_folder(&self, folder: &Path) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings VALUES ('course', ?)", [folder.to_string_lossy()])
            .map(drop)
    }
}
