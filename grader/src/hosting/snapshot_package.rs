//! The part of a snapshot that only a package has: its starter, its reference and its list of tests.

use std::path::Path;

use toml_edit::{DocumentMut, value};

use super::NAMED;
use crate::assignment::package::TEST_LIST;
use crate::assignment::{Assignment, Package};
use crate::kinds;
use crate::model::error::{Error, Result};
use crate::model::test::{Selection, View};
use crate::model::tree::{self, Tree};
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::render;

/// This file has the path of the package's own folder among the starter's files.
const PLACE: &str = "package-path";

pub fn read(folder: &Path, package: &Package) -> Result<Tree> {
    let named = |part: &str, path: &str| tree::join(&format!("{NAMED}/{part}"), path);
    let starter = &package.starter;
    let mut files = Tree::from_iter(
        starter.files.iter().map(|(path, it)| (named("package", path), it.clone())),
    );
    files.insert(named(PLACE, ""), starter.package.clone().into());
    // A course may name a reference that this machine lacks.
    if let Some(Ok(reference)) = package.reference.as_ref().map(|it| it.submission(&package.files))
    {
        files.extend(reference.by_name().iter().map(|(name, file)| {
            (named("reference", &starter.path_of(name)), file.text.clone().into())
        }));
    }
    // With its list, a stored version has its tests even where nothing is compiled. A mistake in the
    // tests shows later, since work can still be handed in.
    match with_tests(folder) {
        Ok(assignment) => {
            let list = assignment.package.and_then(|it| it.list);
            files.extend(
                list.map(|list| render::json(&list))
                    .transpose()?
                    .map(|it| (TEST_LIST.into(), it.into())),
            );
        }
        Err(Error::Unusable(_) | Error::Mistake(_)) => {}
        Err(error) => return Err(error),
    }
    Ok(files)
}

fn with_tests(folder: &Path) -> Result<Assignment> {
    let mut assignment = Assignment::load(folder, View::Student)?;
    let machine = Machine::open(Mode::Auto, &[])?;
    kinds::prepare(&mut assignment, &machine, &Selection::default(), View::Student)?;
    Ok(assignment)
}

/// Points `manifest` at the snapshot's `files`. Returns false if they aren't a package's.
pub fn redirect(manifest: &mut DocumentMut, files: &Tree) -> bool {
    let Some(place) = files.get(&format!("{NAMED}/{PLACE}")) else { return false };
    for key in ["package", "reference"] {
        if manifest.contains_key(key) {
            manifest[key] =
                value(tree::join(&format!("{NAMED}/{key}"), &String::from_utf8_lossy(place)));
        }
    }
    manifest.remove("template");
    manifest.remove("exclude");
    true
}
