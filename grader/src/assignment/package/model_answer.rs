//! Finds and reads the model's versions of the files that students write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::file_set::{self, FileSet};
use crate::assignment::file::Origin;
use crate::model::error::Result;
use crate::model::submission::Submission;
use crate::model::tree;
use crate::os::paths;

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"expected a path, or a table such as { "src/lib.rs" = "answer.rs" }"#
)]
pub enum ReferenceKey {
    Path(PathBuf),
    Files(BTreeMap<String, PathBuf>),
}

pub struct Reference {
    place: Place,
    origin: Origin,
}

enum Place {
    Folder(PathBuf),
    /// Each file is listed under its name in the package.
    Files(BTreeMap<String, PathBuf>),
}

impl Reference {
    pub(super) fn read(
        folder: &Path,
        origin: Origin,
        key: ReferenceKey,
        files: &FileSet,
    ) -> Result<Self> {
        let beside = |path: PathBuf| paths::tidy(&folder.join(path));
        let place = match (key, files.only()) {
            (ReferenceKey::Path(path), Some(only)) if folder.join(&path).is_file() => {
                Place::Files([(only.to_owned(), beside(path))].into())
            }
            (ReferenceKey::Path(path), _) => Place::Folder(beside(path)),
            (ReferenceKey::Files(map), _) => {
                let map = map.into_iter().map(|(name, path)| (tree::join("", &name), beside(path)));
                let map = BTreeMap::from_iter(map);
                if let Some(name) = map.keys().find(|name| !files.covers(name)) {
                    return Err(origin.mistake(format!("{name} is not one of `files`")));
                }
                Place::Files(map)
            }
        };
        Ok(Self { place, origin })
    }

    /// Returns the reference's folder, or its files.
    pub fn paths(&self) -> Vec<PathBuf> {
        match &self.place {
            Place::Folder(folder) => vec![folder.clone()],
            Place::Files(files) => files.values().cloned().collect(),
        }
    }

    /// Reads the reference, as if a student had handed it in.
    pub fn submission(&self, wanted: &FileSet) -> Result<Submission> {
        let found = match &self.place {
            Place::Files(files) => files.clone(),
            Place::Folder(folder) if !folder.is_dir() => {
                return Err(self.origin.mistake(format!("{} is not a folder", folder.display())));
            }
            Place::Folder(folder) => wanted.find_in(folder, &[])?,
        };
        if found.is_empty() {
            return Err(self.origin.mistake(format!("the reference has none of {wanted}")));
        }
        file_set::read_submission(&self.paths()[0], found)
    }
}
