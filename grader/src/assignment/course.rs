//! Finds the assignment that a command is about, in the course's `tests` folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use serde::Deserialize;
use toml::Spanned;

use super::MANIFEST;
use super::file::{AssignmentFile, Version};
use crate::model::error::{Blame, Error, Result};
use crate::os::paths;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CourseKeys {
    #[serde(default, rename = "version")]
    _version: Version,
    current: Option<Spanned<String>>,
    #[cfg_attr(not(feature = "submit"), expect(dead_code))]
    server: Option<String>,
}

/// Returns the folder of the assignment that is `named`. Without a name, it takes the assignment
/// that asks for the file `submission`, or else the course's current assignment.
pub fn find(named: Option<&Path>, submission: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = named {
        if path.join(MANIFEST).exists() {
            return Ok(path.to_owned());
        }
        if path.ends_with(MANIFEST) && path.is_file() {
            let folder = path.parent().filter(|folder| *folder != "");
            return Ok(folder.unwrap_or(".".as_ref()).to_owned());
        }
    }
    match (named, Course::nearest()?) {
        (Some(name), Some(course)) => course.named(name).ok_or_else(|| {
            Error::Unusable(format!("there is no assignment `{}`; {}", name.display(), course.choices()))
        }),
        (Some(name), None) => Err(Error::Unusable(format!(
            "there is no assignment `{}`: that is no folder with an {MANIFEST}, and no course was found from here upward",
            name.display()
        ))),
        (None, Some(course)) => course.default_for(submission),
        (None, None) if Path::new(MANIFEST).exists() => Ok(".".into()),
        (None, None) => Err(Error::Unusable(
            "no course was found from here upward: run this in the course's folder, or name an assignment's folder with -a".into(),
        )),
    }
}

/// Finds the folder that holds the course's `tests`, searching from the current folder upward.
#[cfg(feature = "staff")]
pub fn course_folder() -> Result<Option<PathBuf>> {
    Ok(Course::nearest()?.and_then(|course| Some(paths::tidy(course.tests.parent()?))))
}

pub struct Course {
    pub tests: PathBuf,
    pub assignments: Vec<PathBuf>,
}

impl Course {
    pub fn nearest() -> Result<Option<Self>> {
        Ok(Self::around(&env::current_dir().or_unusable("can't tell the current folder")?))
    }

    /// Looks for a course in `place` and in each folder above it.
    pub fn around(place: &Path) -> Option<Self> {
        place.ancestors().find_map(|folder| {
            let tests = folder.join("tests");
            let entries = fs::read_dir(&tests).ok()?.flatten().map(|entry| entry.path());
            let mut assignments: Vec<_> =
                entries.filter(|entry| entry.join(MANIFEST).exists()).collect();
            assignments.sort();
            (!assignments.is_empty()).then_some(Self { tests, assignments })
        })
    }

    fn settings(&self) -> Result<Option<Arc<AssignmentFile>>> {
        let path = self.tests.join("course.toml");
        path.exists().then(|| AssignmentFile::read(&path, true)).transpose()
    }

    #[cfg(feature = "submit")]
    pub fn server(&self) -> Result<Option<String>> {
        let keys = self.settings()?.map(|toml| toml.parse::<CourseKeys>()).transpose()?;
        Ok(keys.and_then(|keys| keys.server))
    }

    fn named(&self, name: &Path) -> Option<PathBuf> {
        let folder = self.assignments.iter().find(|folder| **folder == self.tests.join(name))?;
        Some(paths::tidy(folder))
    }

    fn default_for(&self, submission: Option<&Path>) -> Result<PathBuf> {
        let file = submission.and_then(Path::file_name).and_then(|name| name.to_str());
        let fits = |folder: &&PathBuf| file.is_some_and(|file| asks_for(folder, file));
        let fitting = Vec::from_iter(self.assignments.iter().filter(fits));
        if let [only] = fitting[..] {
            return Ok(paths::tidy(only));
        }
        match (self.current()?, &self.assignments[..]) {
            (Some(current), _) => Ok(current),
            (None, [only]) => Ok(paths::tidy(only)),
            (None, _) => {
                Err(Error::Unusable(format!("say which assignment with -a; {}", self.choices())))
            }
        }
    }

    fn current(&self) -> Result<Option<PathBuf>> {
        let Some(toml) = self.settings()? else { return Ok(None) };
        let Some(current) = toml.parse::<CourseKeys>()?.current else { return Ok(None) };
        let unknown =
            || toml.origin(current.span()).help("there is no such assignment", self.choices());
        self.named(current.get_ref().as_ref()).map(Some).ok_or_else(unknown)
    }

    fn choices(&self) -> String {
        let names = self.assignments.iter().filter_map(|folder| folder.file_name());
        let names = Vec::from_iter(names.map(|name| name.to_string_lossy()));
        format!("the course has {}", names.join(", "))
    }
}

/// Tells whether the assignment in `folder` asks for `file`. Only the manifest's `file` key is
/// read, so that a mistake in one assignment doesn't stop work on another.
fn asks_for(folder: &Path, file: &str) -> bool {
    #[derive(Deserialize)]
    struct FileKey {
        file: String,
    }
    let key =
        AssignmentFile::read(&folder.join(MANIFEST), true).and_then(|toml| toml.parse::<FileKey>());
    key.is_ok_and(|key| key.file.eq_ignore_ascii_case(file))
}
