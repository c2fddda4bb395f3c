//! A new course, with the grader and one small assignment.

use std::fs;
use std::path::Path;

use super::crate_root::{REFERENCE, TEMPLATE};
use super::{handout, own_source};
use crate::model::error::{Error, Result};
use crate::model::test::View;
use crate::os::files;

pub fn init(folder: &Path) -> Result<()> {
    let mut tree = own_source::starter();
    if tree.is_empty() {
        return Err(Error::Unusable(
            "this grader was built from a handout, which has no starter course".into(),
        ));
    }
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    if let Some(entry) = entries.find(|entry| entry.file_name() != ".git") {
        return Err(Error::Unusable(format!(
            "a new course needs an empty folder, and there is {}",
            entry.path().display()
        )));
    }
    tree.extend(own_source::workspace(&[REFERENCE, TEMPLATE], View::Staff)?);
    tree.insert(format!("{TEMPLATE}/Cargo.toml"), handout::TEMPLATE_MANIFEST.into());
    tree.insert(".gitignore".into(), "/target\n".into());
    tree.iter().try_for_each(|(path, content)| files::put(&folder.join(path), content))
}
