//! Puts a handout into a folder in which a student may have worked. A record of
//! what was handed out tells their changes from ours.

use std::fs;
use std::path::Path;

use super::TEMPLATE;
use crate::assignment::handed_out::{HandoutRecord, RECORD, digest};
use crate::assignment::{Assignment, MANIFEST};
use crate::author::crate_root::{CrateRoot, STUBBED};
use crate::author::own_source::Tree;
use crate::model::error::{Blame, Error, Result};
use crate::os::files;

#[derive(Default)]
pub struct Changes {
    pub written: usize,
    /// The student's own, left as they are.
    pub kept: Vec<String>,
    /// The course's files that the student had changed, under the names that their versions now have.
    pub set_aside: Vec<String>,
    /// The earlier assignments in the folder that have another edition. One crate can have only one.
    pub other_editions: Vec<String>,
}

fn read_record(folder: &Path) -> Result<HandoutRecord> {
    let is_empty = || {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .all(|entry| entry.file_name() == ".git")
    };
    match HandoutRecord::read(folder)? {
        Some(record) => Ok(record),
        None if is_empty() => Ok(HandoutRecord::empty()),
        None => Err(Error::Unusable(format!(
            "{} is neither empty nor an earlier handout",
            folder.display()
        ))),
    }
}

pub fn apply(assignment: &Assignment, tree: Tree, folder: &Path) -> Result<Changes> {
    let (mut record, mut changes) = (read_record(folder)?, Changes::default());
    let save =
        |record: &HandoutRecord| files::put(&folder.join(RECORD), crate::render::json(record)?);
    // First, so that a run that is cut short can be run again.
    save(&record)?;
    let own = format!("tests/{}/", assignment.name);
    let is_new = !record.files.keys().any(|path| path.starts_with(&own));
    let is_withdrawn = |path: &&String| {
        (path.starts_with(&own) || path.starts_with("grader/")) && !tree.contains_key(*path)
    };
    let withdrawn: Vec<_> = record.files.keys().filter(is_withdrawn).cloned().collect();

    for (name, content) in tree
        .iter()
        .map(|(name, content)| (name, Some(content)))
        .chain(withdrawn.iter().map(|name| (name, None)))
    {
        let (path, ours) = (folder.join(name), content.map(|content| digest(content)));
        let theirs = fs::read(&path).ok().map(|content| digest(&content));
        let is_changed =
            theirs.is_some() && theirs != ours && theirs.as_ref() != record.files.get(name);
        let is_courses = name.starts_with("tests/") || name.starts_with("grader/");
        // Cargo rewrites the lock file, so a change to that is nobody's work.
        if is_changed && !is_courses && name != "Cargo.lock" {
            changes.kept.push(name.clone());
            continue;
        }
        if is_changed && is_courses {
            let aside = (1..)
                .map(|number| format!("{name}.yours-{number}"))
                .find(|aside| !folder.join(aside).exists())
                .unwrap_or_default();
            files::blame(fs::rename(&path, folder.join(&aside)), &path)?;
            changes.set_aside.push(aside);
        }
        match content {
            Some(content) if theirs != ours => {
                files::put(&path, content).map(|()| changes.written += 1)?
            }
            None if path.exists() => files::blame(fs::remove_file(&path), &path)?,
            _ => {}
        }
        record.files.remove(name);
        record.files.extend(ours.map(|ours| (name.clone(), ours)));
    }
    let earlier = record.files.keys().filter_map(|path| path.strip_suffix(MANIFEST));
    let earlier = earlier.filter_map(|path| Assignment::load_manifest(&folder.join(path)).ok());
    changes.other_editions = earlier
        .filter(|it| it.compile.edition != assignment.compile.edition)
        .map(|it| it.name)
        .collect();
    declare_modules(assignment, folder)?;
    write_course(assignment, folder, is_new)?;
    save(&record).map(|()| changes)
}

fn declare_modules(assignment: &Assignment, folder: &Path) -> Result<()> {
    let mut root = CrateRoot::of(
        &folder.join(TEMPLATE),
        "//! The grader reads each assignment's own file, and no other.\n",
    );
    let moved = if assignment.exercise.file == format!("{}.rs", assignment.exercise.module) {
        String::new()
    } else {
        format!("#[path = {:?}]\n", assignment.exercise.file)
    };
    root.declare(&assignment.exercise.module, &(moved + STUBBED));
    assignment.calls.support.iter().for_each(|support| root.declare(&support.name, ""));
    root.save()
}

/// The course's settings, such as its server. A correction doesn't change which assignment is current.
fn write_course(assignment: &Assignment, folder: &Path, is_new: bool) -> Result<()> {
    let read = |path: &Path| {
        let text = fs::read(path)
            .ok()
            .and_then(|bytes| crate::model::text::decode(&bytes))
            .unwrap_or_default();
        text.parse::<toml_edit::DocumentMut>().or_unusable(format!("can't read {}", path.display()))
    };
    let (mut course, path) =
        (read(&assignment.folder.join("../course.toml"))?, folder.join("tests/course.toml"));
    course["current"] = read(&path)?
        .remove("current")
        .filter(|_| !is_new)
        .unwrap_or(toml_edit::value(&assignment.name));
    files::put(&path, course.to_string())
}
