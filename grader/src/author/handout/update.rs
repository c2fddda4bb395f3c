//! Puts a handout into a folder in which a student may have worked. A record of what was handed out
//! tells the student's changes apart from the course's.

use std::fs;
use std::path::Path;

use super::rust_tests;
use crate::assignment::handed_out::{HandoutRecord, RECORD, digest};
use crate::assignment::{Assignment, MANIFEST};
use crate::author::crate_root::{ALLOW_UNUSED, CrateRoot, TEMPLATE};
use crate::author::{any_entry, pinned_rust};
use crate::model::error::{Blame, Error, Result};
use crate::model::text::decode;
use crate::model::tree::{self, Tree};
use crate::os::files;

#[derive(Default)]
pub struct Changes {
    pub written: usize,
    /// The student's own files, which were left as they are.
    pub kept: Vec<String>,
    /// The new names of the course's files that the student had changed.
    pub backups: Vec<String>,
    /// The folder's earlier assignments that use another Rust edition. A crate can have only one.
    pub other_editions: Vec<String>,
}

fn read_record(folder: &Path) -> Result<HandoutRecord> {
    match HandoutRecord::read(folder)? {
        Some(record) => Ok(record),
        None if any_entry(folder).is_none() => Ok(HandoutRecord::empty()),
        None => {
            let message = format!("{} is neither empty nor an earlier handout", folder.display());
            Err(Error::Unusable(message))
        }
    }
}

pub fn apply(assignment: &Assignment, tree: Tree, folder: &Path) -> Result<Changes> {
    let (mut record, mut changes) = (read_record(folder)?, Changes::default());
    let save =
        |record: &HandoutRecord| files::put(&folder.join(RECORD), crate::render::json(record)?);
    // The record is saved first, so that an interrupted run can be repeated.
    save(&record)?;
    let own = format!("tests/{}/", assignment.name);
    let is_new = !record.files.keys().any(|path| path.starts_with(&own));
    let is_withdrawn = |path: &&String| {
        (path.starts_with(&own) || path.starts_with("grader/") || *path == pinned_rust::FILE)
            && !tree.contains_key(*path)
    };
    let withdrawn: Vec<_> = record.files.keys().filter(is_withdrawn).cloned().collect();

    let current = tree.iter().map(|(name, content)| (name, Some(content)));
    for (name, content) in current.chain(withdrawn.iter().map(|name| (name, None))) {
        let (path, ours) = (folder.join(name), content.map(|content| digest(content)));
        let theirs = fs::read(&path).ok().map(|content| digest(&content));
        let is_changed =
            theirs.is_some() && theirs != ours && theirs.as_ref() != record.files.get(name);
        let is_courses = name.starts_with("tests/")
            || name.starts_with("grader/")
            || *name == rust_tests::path(assignment);
        // Cargo rewrites the lock file, so a change there is not the student's work.
        if is_changed && !is_courses && tree::file_name(name) != "Cargo.lock" {
            changes.kept.push(name.clone());
            continue;
        }
        if is_changed && is_courses {
            let mut names = (1..).map(|number| format!("{name}.yours-{number}"));
            let backup = names.find(|it| !folder.join(it).exists()).unwrap_or_default();
            files::blame(fs::rename(&path, folder.join(&backup)), &path)?;
            changes.backups.push(backup);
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
    let others = earlier.filter(|it| {
        it.package.is_none()
            && assignment.package.is_none()
            && it.compile.edition != assignment.compile.edition
    });
    changes.other_editions = others.map(|it| it.name).collect();
    if assignment.package.is_none() {
        declare_modules(assignment, folder)?;
        declare_program(assignment, folder)?;
    }
    write_course(assignment, folder, is_new)?;
    save(&record).map(|()| changes)
}

fn declare_modules(assignment: &Assignment, folder: &Path) -> Result<()> {
    let heading = "//! The grader reads each assignment's own file, and no other.\n";
    let mut root = CrateRoot::open(&folder.join(TEMPLATE), heading);
    let (file, module) = (&assignment.exercise.file, &assignment.calls.module);
    let needs_path = *file != format!("{module}.rs");
    let path_attribute = if needs_path { format!("#[path = {file:?}]\n") } else { String::new() };
    if !assignment.calls.functions.is_empty() {
        root.declare(module, &(path_attribute + ALLOW_UNUSED));
    }
    assignment.calls.support.iter().for_each(|support| root.declare(&support.name, ""));
    root.save()
}

/// Lets `cargo run --bin NAME` run the student's file, if that is a program.
fn declare_program(assignment: &Assignment, folder: &Path) -> Result<()> {
    let (path, file) = (folder.join(TEMPLATE).join("Cargo.toml"), &assignment.exercise.file);
    let text = fs::read(&path).ok().and_then(|bytes| decode(&bytes)).unwrap_or_default();
    let target =
        format!("[[bin]]\nname = {:?}\npath = \"src/{file}\"\n", file.trim_end_matches(".rs"));
    // A module of the library reaches the support modules by paths that a program lacks.
    let is_program = assignment.calls.functions.is_empty()
        || !assignment.programs.is_empty() && assignment.calls.support.is_empty();
    if is_program && !text.contains(&target) {
        files::put(&path, format!("{text}\n{target}"))
    } else {
        Ok(())
    }
}

/// Copies the course's settings, such as its server. Only a new assignment becomes the current
/// assignment, so that correcting an earlier handout doesn't switch the student back.
fn write_course(assignment: &Assignment, folder: &Path, is_new: bool) -> Result<()> {
    let read = |path: &Path| {
        let text = fs::read(path).ok().and_then(|bytes| decode(&bytes)).unwrap_or_default();
        text.parse::<toml_edit::DocumentMut>().or_unusable(format!("can't read {}", path.display()))
    };
    let mut course = read(&assignment.folder.join("../course.toml"))?;
    let path = folder.join("tests/course.toml");
    let current = read(&path)?.remove("current").filter(|_| !is_new);
    course["current"] = current.unwrap_or(toml_edit::value(&assignment.name));
    files::put(&path, course.to_string())
}
