//! The files that one build of a package is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::submission::SourceFile;

#[derive(Clone, Default)]
pub struct Sources<'a> {
    /// The Rust files by their paths.
    pub code: BTreeMap<String, Arc<Source>>,
    pub data: BTreeMap<String, &'a [u8]>,
    /// The paths of the files that come from the assignment's `secret` folder.
    pub secret: BTreeSet<String>,
    /// The paths of the data files that the student handed in.
    pub students_data: BTreeSet<String>,
    /// Whether the staff's package does without `std`.
    pub is_no_std: bool,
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
