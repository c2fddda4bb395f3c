//! The course's assignments, in the versions that staff have accepted or are previewing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use grader::hosting::{self, Digest, GradingConfig, HostedAssignment, Snapshot};

use crate::error::Result;
use crate::store::{Store, StoredVersion};

#[derive(Default)]
pub struct Course {
    /// The accepted versions, sorted by name.
    pub assignments: Vec<Arc<HostedAssignment>>,
    pub previews: Vec<Arc<HostedAssignment>>,
    /// The names of the assignments that have no readable version.
    pub left_out: Vec<String>,
    /// Warnings about the course, which only staff see.
    pub problems: Vec<String>,
}

/// Returns the folder where versions are unpacked for grading. It can be rebuilt from the database.
fn unpacked(store: &Store) -> PathBuf {
    store.folder.join("assignments")
}

pub fn open(store: &Store, top: &Path, snapshot: &Snapshot) -> Result<HostedAssignment> {
    crate::store::create_private_folder(&unpacked(store))?;
    Ok(HostedAssignment::load(snapshot, &unpacked(store), &folder_of(top, &snapshot.name))?)
}

/// Finds the folder of the assignment `name`. If a folder is a symbolic link, the name of its
/// target is the assignment's name.
pub fn folder_of(top: &Path, name: &str) -> PathBuf {
    let folders = hosting::find_course(top).map(|course| course.assignments).unwrap_or_default();
    let has_name = |folder: &PathBuf| folder.canonicalize().is_ok_and(|real| real.ends_with(name));
    folders.into_iter().find(has_name).unwrap_or_else(|| top.join("tests").join(name))
}

/// Loads the course from the database, and from the course's folder, which is `top`.
pub struct Loader<'a> {
    pub store: &'a Store,
    pub config: &'a GradingConfig,
    pub top: &'a Path,
}

impl Loader<'_> {
    /// Loads the stored versions. Any that is already in `ready` and can be graded is reused.
    pub fn load(&self, ready: &[&Arc<HostedAssignment>]) -> Result<Course> {
        let Self { store, config, top } = self;
        let (mut course, mut versions, mut opened) = (Course::default(), Vec::new(), Vec::new());
        for version in store.read(|db| db.live_versions())? {
            let reusable =
                ready.iter().find(|it| it.version == version.digest && it.grading_error.is_none());
            if let Some(hosted) = reusable {
                course.add(&version, Arc::clone(hosted));
                continue;
            }
            match store.read(|db| db.snapshot(&version)).and_then(|it| open(store, top, &it)) {
                Ok(hosted) => {
                    versions.push(version);
                    opened.push(hosted);
                }
                Err(why) => course.leave_out(&version.assignment, &why),
            }
        }
        if !opened.is_empty() {
            config.prepare(&mut opened)?;
        }
        for (version, hosted) in versions.iter().zip(opened) {
            course.add(version, Arc::new(hosted));
        }
        course.assignments.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(course)
    }
}

impl Course {
    fn add(&mut self, version: &StoredVersion, hosted: Arc<HostedAssignment>) {
        if version.is_preview {
            return self.previews.push(hosted);
        }
        let problem = |why| format!("{} takes work, but can't grade it: {why}", hosted.name());
        self.problems.extend(hosted.grading_error.iter().map(problem));
        self.assignments.push(hosted);
    }

    pub fn leave_out(&mut self, name: &str, why: &dyn std::fmt::Display) {
        self.problems.push(format!("{name} is left out: {why}"));
        self.left_out.push(name.into());
    }

    pub fn get(&self, name: &str) -> Option<&Arc<HostedAssignment>> {
        self.assignments.iter().find(|hosted| hosted.name() == name)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<HostedAssignment>> {
        self.assignments.iter().chain(&self.previews)
    }

    pub fn version(&self, digest: &Digest) -> Option<&Arc<HostedAssignment>> {
        self.all().find(|hosted| hosted.version == *digest)
    }

    /// Deletes the unpacked versions that are no longer in use. Nothing may be reading them.
    pub fn remove_other_unpacked(&self, store: &Store) {
        for entry in std::fs::read_dir(unpacked(store)).into_iter().flatten().flatten() {
            if self.all().all(|hosted| entry.file_name() != hosted.version.as_str()) {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
    }
}
