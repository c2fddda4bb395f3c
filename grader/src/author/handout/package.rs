//! Copies a package assignment for a grader that has no reference.

use std::collections::BTreeSet;
use std::path::Path;

use toml_edit::{Array, DocumentMut, Item, Value, value};

use crate::assignment::package::{LOCK_FILE, TEST_LIST};
use crate::assignment::{Assignment, Package};
use crate::author::crate_root::TEMPLATE;
use crate::compile::package::lock_file;
use crate::model::error::Result;
use crate::model::test::Visibility;
use crate::model::tree::{self, Tree};
use crate::os::machine::Machine;
use crate::render;

/// The folder of a copied assignment that has the starter as staff wrote it.
const STARTER: &str = "starter";

/// Returns the assignment's files with the `visible` tests, and points its `manifest` at them.
pub fn copy(package: &Package, visible: &[Visibility], manifest: &mut DocumentMut) -> Result<Tree> {
    let starter = &package.starter;
    let mut files = Tree::from_iter(
        starter.files.iter().map(|(path, it)| (tree::join(STARTER, path), it.clone())),
    );
    manifest["package"] = value(tree::join(STARTER, &starter.package));
    manifest.remove("exclude");
    let mut list = package.list.clone().unwrap_or_default();
    if visible.contains(&Visibility::Secret) {
        files.extend(
            package
                .secret
                .iter()
                .map(|(path, it)| (tree::join("secret", &starter.name_of(path)), it.clone())),
        );
    } else {
        for test in package.tests.iter().filter(|it| it.common.visibility == Visibility::Secret) {
            *list.left_out.entry(test.common.group.clone()).or_default() += 1;
        }
        for build in &mut list.builds {
            build.tests.retain(|test| test.visibility == Visibility::Public);
        }
        keep_public_groups(package, manifest);
    }
    files.insert(TEST_LIST.into(), render::json(&list)?.into());
    Ok(files)
}

/// Returns the path of the package in which students work, and that package's files.
pub fn working_copy(
    assignment: &Assignment,
    package: &Package,
    destination: Option<&Path>,
) -> (String, Tree) {
    let (name, starter) = (&assignment.name, &package.starter);
    // One package may serve a whole term, and then students go on in the copy that they have.
    let earlier = super::earlier_assignments(destination);
    let is_alike = |other: &Assignment| {
        other.name == *name
            || other.package.as_ref().is_some_and(|it| it.starter.files == starter.files)
    };
    let folder_of = |other: Assignment| {
        let top = destination?.canonicalize().ok()?;
        let inside = other.package.and(other.exercise.template?.canonicalize().ok())?;
        Some(inside.strip_prefix(top).ok()?.iter().next()?.to_string_lossy().into_owned())
    };
    let shared = earlier
        .filter_map(|it| Assignment::load_manifest(&it).ok())
        .filter(is_alike)
        .find_map(folder_of);
    let is_taken = ["grader", "tests", "target", TEMPLATE].contains(&name.as_str());
    let folder =
        shared.unwrap_or_else(|| if is_taken { format!("{name}-package") } else { name.clone() });
    (
        tree::join(&folder, &starter.package),
        starter.files.iter().map(|(path, it)| (tree::join(&folder, path), it.clone())).collect(),
    )
}

/// Removes the patterns that match no public test, and the groups that have none.
fn keep_public_groups(package: &Package, manifest: &mut DocumentMut) {
    let public = Vec::from_iter(
        package.tests.iter().filter(|it| it.common.visibility == Visibility::Public),
    );
    let mut kept = BTreeSet::from_iter(public.iter().map(|it| it.common.group.as_str()));
    kept.extend(package.checks.iter().map(|it| it.common.group.as_str()));
    let Some(Ok(mut groups)) = manifest.remove("group").map(Item::into_array_of_tables) else {
        return;
    };
    groups.retain(|group| {
        group.get("name").and_then(Item::as_str).is_some_and(|name| kept.contains(name))
    });
    for group in groups.iter_mut() {
        let name = group.get("name").and_then(Item::as_str).unwrap_or_default().to_owned();
        let matches = |pattern: &str| {
            public.iter().any(|it| it.common.group == name && it.listed.matches(pattern))
        };
        retain_texts(group.get_mut("tests"), matches);
        let is_dropped = |name: &str| {
            !kept.contains(name) && package.groups.iter().any(|it| it.name() == Some(name))
        };
        retain_texts(group.get_mut("after"), |name| !is_dropped(name));
    }
    // Without any group, every test would be run.
    manifest["group"] = if groups.is_empty() { value(Array::new()) } else { groups.into() };
}

fn retain_texts(list: Option<&mut Item>, is_kept: impl Fn(&str) -> bool) {
    if let Some(list) = list.and_then(Item::as_array_mut) {
        list.retain(|it: &Value| it.as_str().is_some_and(&is_kept));
    }
}

/// Fixes the versions of the dependencies, if the starter leaves them open.
pub fn add_lock_file(assignment: &mut Assignment, machine: &Machine) -> Result<()> {
    let Some(package) = &mut assignment.package else { return Ok(()) };
    let lock = lock_file(machine, package, &assignment.folder)?;
    package.starter.files.insert(tree::join(&package.starter.workspace, LOCK_FILE), lock);
    Ok(())
}
