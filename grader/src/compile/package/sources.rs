//! The files that one build of a package is made from.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::plan::Unit;
use crate::model::submission::{MAX_FILE_BYTES, SourceFile};
use crate::model::tree;
use crate::os::files;

#[derive(Clone, Default)]
pub struct Sources<'a> {
    /// The Rust files by their paths.
    pub code: BTreeMap<String, Arc<Source>>,
    pub data: BTreeMap<String, &'a [u8]>,
    /// The paths of the files that come from the assignment's `secret` folder.
    pub secret: BTreeSet<String>,
    /// The paths of the data files that the student handed in.
    pub students_data: BTreeSet<String>,
    /// The last part of each test's name.
    pub test_names: BTreeSet<String>,
    /// Whether the staff's package does without `std`.
    pub is_no_std: bool,
    /// The folder in which the reader has their own copy of the package, if they have one.
    pub readers_copy: Option<PathBuf>,
}

impl Sources<'_> {
    /// Returns the path and the source of the file that a panic or a backtrace in `unit` calls `name`.
    pub fn named(&self, unit: &Unit, name: &str) -> Option<(&String, &Source)> {
        let name = name.replace('\\', "/");
        let in_copy = name.split_once("/units/").and_then(|(_, rest)| rest.split_once("/source/"));
        let path = in_copy.map(|(_, path)| tree::join("", path)).or_else(|| unit.path_of(&name))?;
        self.code.get_key_value(&path).map(|(path, source)| (path, &**source))
    }

    /// Returns `source` as messages show it. The reader's own copy of a staff file is named if it is
    /// the same, so that they can open it.
    pub fn shown<'b>(&self, source: &'b Source) -> Cow<'b, SourceFile> {
        let file = &source.original;
        let copy = self
            .readers_copy
            .as_ref()
            .filter(|_| source.author == Author::Staff)
            .map(|it| it.join(&file.path));
        match copy.filter(|path| {
            files::read_text(path, MAX_FILE_BYTES).is_ok_and(|text| text == file.text)
        }) {
            Some(path) => Cow::Owned(SourceFile { path, ..file.clone() }),
            None => Cow::Borrowed(file),
        }
    }
}

pub struct Source {
    /// The compiler reads this. Each line has the number that it has in `original`.
    pub text: String,
    /// Messages name and quote this.
    pub original: SourceFile,
    pub author: Author,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Student,
    Staff,
}
