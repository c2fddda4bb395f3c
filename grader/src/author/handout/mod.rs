//! Makes what students receive: a workspace with the grader, the template and the public tests.

mod leaks;
mod package;
mod rust_tests;
mod test_files;
mod trial;
mod update;

use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, value};

pub use package::add_lock_file;
pub use update::Changes;

use super::crate_root::TEMPLATE;
use super::own_source::{self, Features};
use super::pinned_rust;
use crate::assignment::{Assignment, Course, Edition, MANIFEST, Module};
use crate::model::error::{Blame, Error, Result};
use crate::model::test::{View, Visibility};
use crate::model::text::decode;
use crate::model::tree::Tree;
use crate::model::units::Points;
use crate::os::machine::Machine;
use crate::os::paths;

pub const TEMPLATE_MANIFEST: &str = include_str!("template.toml");

/// Writes the handout to a new folder, or brings an earlier handout up to date.
pub fn write(assignment: &Assignment, folder: &Path) -> Result<Changes> {
    let tree = tree(assignment, Some(folder))?;
    if let Some(leak) = leaks::find(assignment, &tree)? {
        return Err(Error::Unusable(format!("nothing was written: {leak}")));
    }
    let changes = update::apply(assignment, tree, folder)?;
    Assignment::load(&folder.join("tests").join(&assignment.name), View::Student)?;
    Ok(changes)
}

/// Describes the first answer or secret case that a handout would give away, if there is any.
pub fn leak(assignment: &Assignment) -> Result<Option<String>> {
    leaks::find(assignment, &tree(assignment, None)?)
}

/// Says why the `#[test]`s that a handout has for the public cases don't compile, if they don't.
pub fn failure_of_rust_tests(machine: &Machine, assignment: &Assignment) -> Result<Option<String>> {
    trial::failure(machine, assignment, &tree(assignment, None)?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).or_unusable(format!("can't read {}", path.display()))
}

/// Returns the handout's files. `destination` may have an earlier handout that they must fit.
fn tree(assignment: &Assignment, destination: Option<&Path>) -> Result<Tree> {
    let name = &assignment.name;
    let (template, work) = match &assignment.package {
        Some(package) => package::working_copy(assignment, package, destination),
        None => {
            (format!("{TEMPLATE}/src/{}", assignment.exercise.file), template_crate(assignment)?)
        }
    };
    let has_template = assignment.package.is_none()
        || destination.is_some_and(|it| it.join(TEMPLATE).join("Cargo.toml").exists());
    let features = features(assignment, destination)?;
    let mut tree = own_source::workspace(if has_template { &[TEMPLATE] } else { &[] }, features)?;
    if let Some(release) = pinned_rust::of_course(assignment)? {
        tree.insert(
            pinned_rust::FILE.into(),
            format!("[toolchain]\nchannel = {release:?}\n").into(),
        );
    }
    tree.extend(work);
    let copy =
        copy_assignment(assignment, &[Visibility::Public], Some(&format!("../../{template}")))?;
    tree.extend(copy.into_iter().map(|(path, content)| (format!("tests/{name}/{path}"), content)));
    let handout = assignment.folder.join("handout.md");
    if handout.exists() {
        tree.insert(format!("tests/{name}/handout.md"), read(&handout)?);
    }
    tree.insert("README.md".into(), include_str!("students.md").into());
    tree.insert(
        ".gitignore".into(),
        if assignment.package.is_some() { "target/\n" } else { "/target\n" }.into(),
    );
    Ok(tree)
}

/// Lists the folders of the assignments that were handed out to `destination` before.
fn earlier_assignments(destination: Option<&Path>) -> impl Iterator<Item = PathBuf> {
    let course = destination.and_then(Course::around).filter(|it| it.tests.parent() == destination);
    course.into_iter().flat_map(|it| it.assignments)
}

fn features(assignment: &Assignment, destination: Option<&Path>) -> Result<Features> {
    let course = Course::around(&assignment.folder.canonicalize().unwrap_or_default());
    let has_server = course.map(|it| it.server()).transpose()?.flatten().is_some();
    // The grader must still serve the assignments that were handed out before.
    let mut earlier = earlier_assignments(destination);
    let is_of_calls = |it: &Assignment| it.package.is_none() && it.programs.is_empty();
    let has_only_calls = is_of_calls(assignment)
        && earlier.all(|it| Assignment::load(&it, View::Student).is_ok_and(|it| is_of_calls(&it)));
    Ok(Features::Student { has_server, has_only_calls })
}

/// Returns the crate in which students write a one-file assignment.
fn template_crate(assignment: &Assignment) -> Result<Tree> {
    let (name, file, mut tree) = (&assignment.name, &assignment.exercise.file, Tree::new());
    let Some(template) = &assignment.exercise.template else {
        return Err(Error::Unusable(format!("{name} has no `template` to hand out")));
    };
    tree.insert(format!("{TEMPLATE}/src/{file}"), read(template)?);
    for support in &assignment.calls.support {
        tree.insert(format!("{TEMPLATE}/src/{}.rs", support.name), support.text.clone().into());
    }
    if !assignment.calls.functions.is_empty() {
        tree.insert(rust_tests::path(assignment), rust_tests::text(assignment).into());
    }
    // Cargo and the student's editor must read the template as the grader does.
    let package = match assignment.compile.edition {
        edition if edition == Edition::default() => TEMPLATE_MANIFEST.to_owned(),
        edition => TEMPLATE_MANIFEST
            .replace("edition.workspace = true", &format!("edition = \"{edition}\"")),
    };
    tree.insert("student-template/Cargo.toml".into(), package.into());
    Ok(tree)
}

/// Returns a self-contained copy of the assignment, with the `visible` tests. It has the reference
/// only beside the secret tests, for follow-through marks. The copy's manifest gives `template` as
/// the path of its template.
pub fn copy_assignment(
    assignment: &Assignment,
    visible: &[Visibility],
    template: Option<&str>,
) -> Result<Tree> {
    let text = decode(&read(&assignment.folder.join(MANIFEST))?).unwrap_or_default();
    let mut manifest: DocumentMut = text.parse().or_unusable(format!("can't read {MANIFEST}"))?;
    manifest.remove("reference");
    match template {
        Some(template) => manifest["template"] = value(template),
        None => drop(manifest.remove("template")),
    }
    let mut tree = match &assignment.package {
        Some(package) => package::copy(package, visible, &mut manifest)?,
        None => copy_calls(assignment, visible, &mut manifest)?,
    };
    for &visibility in visible {
        for path in assignment.files_of_programs(visibility)? {
            tree.entry(paths::below(&assignment.folder, &path)).or_insert(read(&path)?);
        }
    }
    let secret = assignment.points(Visibility::Secret);
    if secret > Points::ZERO {
        manifest["secret_points"] =
            secret.to_string().parse().or_machine("can't write a number")?;
    }
    tree.insert(MANIFEST.into(), manifest.to_string().into());
    Ok(tree)
}

fn copy_calls(
    assignment: &Assignment,
    visible: &[Visibility],
    manifest: &mut DocumentMut,
) -> Result<Tree> {
    let mut tree = Tree::new();
    for &visibility in visible {
        for path in assignment.test_files(visibility)? {
            let name = path.file_name().unwrap_or_default().display();
            let rewritten = test_files::with_generated_cases(assignment, &path)?;
            let content = rewritten.map_or_else(|| read(&path), |text| Ok(text.into()))?;
            tree.insert(format!("{}/{name}", visibility.folder()), content);
        }
    }
    let needs_reference =
        assignment.calls.follow_through.is_some() && visible.contains(&Visibility::Secret);
    if needs_reference {
        let missing = || Error::Unusable("`follow_through` needs a `reference`".into());
        let name = format!("reference/{}", assignment.exercise.file);
        tree.insert(
            name.clone(),
            read(assignment.exercise.reference.as_ref().ok_or_else(missing)?)?,
        );
        manifest["reference"] = value(name);
    }
    let place = |module: &Module| format!("support/{}.rs", module.name);
    tree.extend(assignment.calls.modules().map(|it| (place(it), it.text.clone().into())));
    manifest["support"] = value(Array::from_iter(assignment.calls.support.iter().map(place)));
    if let Some(driver) = &assignment.calls.driver {
        manifest["driver"] = value(place(driver));
    }
    Ok(tree)
}
