//! Starts a new course, with the grader and one small assignment.

use std::path::Path;

use super::crate_root::{REFERENCE, TEMPLATE};
use super::own_source::Features;
use super::{any_entry, handout, own_source};
use crate::model::error::{Error, Result};
use crate::os::files;

pub fn init(folder: &Path) -> Result<()> {
    let mut tree = own_source::starter();
    if tree.is_empty() {
        return Err(Error::Unusable(
            "this grader was built from a handout, which has no starter course".into(),
        ));
    }
    if let Some(path) = any_entry(folder).map(|entry| entry.path()) {
        let message =
            format!("a new course needs an empty folder, and there is {}", path.display());
        return Err(Error::Unusable(message));
    }
    tree.extend(own_source::workspace(&[REFERENCE, TEMPLATE], Features::Staff)?);
    tree.insert(format!("{TEMPLATE}/Cargo.toml"), handout::TEMPLATE_MANIFEST.into());
    tree.insert(".gitignore".into(), "/target\n".into());
    tree.iter().try_for_each(|(path, content)| files::put(&folder.join(path), content))
}
