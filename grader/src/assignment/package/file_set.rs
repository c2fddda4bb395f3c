//! The manifest's `files`, which say what students write.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use toml::Spanned;

use super::starter;
use crate::assignment::file::AssignmentFile;
use crate::model::error::{Problem, Result};
use crate::model::submission::{MAX_FILE_BYTES, SourceFile, Submission};
use crate::model::{glob, tree};
use crate::os::{files, paths};

/// Names and patterns of files, which are relative to the package's folder.
#[derive(Clone)]
pub struct FileSet(pub Vec<String>);

impl FileSet {
    pub(super) fn read(
        written: &Spanned<Vec<Spanned<String>>>,
        manifest: &AssignmentFile,
    ) -> Result<Self> {
        let read = |pattern: &Spanned<String>| {
            let (text, tidied) = (pattern.get_ref(), tree::join("", pattern.get_ref()));
            let why = if tidied.is_empty() || text.starts_with('/') || text.contains(':') {
                r#"expected a path from the package's folder, such as "src/lib.rs" or "src/**""#
            } else if is_cargos(&tidied) {
                "this file is always the staff's; `[dependencies]` in this manifest approves more crates"
            } else if text.ends_with('/') {
                return Ok(tidied + "/**");
            } else {
                return Ok(tidied);
            };
            Err(manifest.mistake(Problem::new(pattern.span(), why)))
        };
        if written.get_ref().is_empty() {
            let problem =
                Problem::new(written.span(), "name at least one file that students write");
            return Err(manifest.mistake(problem));
        }
        written.get_ref().iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn covers(&self, name: &str) -> bool {
        !is_cargos(name) && self.0.iter().any(|pattern| glob::matches_path(pattern, name))
    }

    /// Yields the names that are written out, with no `*`.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|pattern| !pattern.contains('*'))
    }

    /// Returns the file's name if students write only one.
    pub fn only(&self) -> Option<&str> {
        self.named().next().filter(|_| self.0.len() == 1)
    }

    /// Returns the path of each of these files that `folder` has and that isn't `hidden`, by its name.
    pub fn find_in(&self, folder: &Path, hidden: &[PathBuf]) -> Result<BTreeMap<String, PathBuf>> {
        let inside = starter::list_folder(folder, hidden)?
            .into_iter()
            .map(|path| paths::below(folder, &path));
        let names = inside
            .filter(|name| !paths::is_hidden(name.as_ref()))
            .chain(self.named().map(String::from));
        let names = names.filter(|name| self.covers(name) && folder.join(name).is_file());
        Ok(names.map(|name| (name.clone(), paths::tidy(&folder.join(name)))).collect())
    }
}

/// Reads the files that were `found` at `path`.
pub fn read_submission(path: &Path, found: BTreeMap<String, PathBuf>) -> Result<Submission> {
    let mut read = BTreeMap::new();
    for (name, path) in found {
        match files::read_bytes(&path, MAX_FILE_BYTES)
            .and_then(|bytes| SourceFile::decode(path, &bytes))
        {
            // A pattern may cover a picture too, and that stays the starter's.
            Err(_) if !tree::is_rust(&name) => {}
            file => drop(read.insert(name, file?)),
        }
    }
    Ok(Submission::of_package(path.to_owned(), read))
}

/// Whether the file `name` decides how the package is built.
pub fn is_cargos(name: &str) -> bool {
    name == "build.rs" || ["Cargo.toml", "Cargo.lock"].contains(&tree::file_name(name))
}

impl fmt::Display for FileSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join(", "))
    }
}
