//! The course's assignments, in the versions that staff have accepted or are previewing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use grader::hosting::{self, Digest, Hosted, Premises, Snapshot};

use crate::problem::Result;
use crate::store::{Store, StoredVersion};

#[derive(Default)]
pub struct Course {
    /// The accepted versions, by name.
    pub assignments: Vec<Arc<Hosted>>,
    pub previews: Vec<Arc<Hosted>>,
    /// The names of those that have no version which can be read.
    pub left_out: Vec<String>,
    /// For staff.
    pub problems: Vec<String>,
}

/// Where versions are unpacked to be graded by. The database has all that is there.
pub fn unpacked(store: &Store) -> PathBuf {
    store.folder.join("assignments")
}

/// `top` is the course's folder.
pub fn open(store: &Store, top: &Path, snapshot: &Snapshot) -> Result<Hosted> {
    crate::store::create_private_folder(&unpacked(store))?;
    Ok(Hosted::load(snapshot, &unpacked(store), &folder_of(top, &snapshot.name))?)
}

/// An assignment that is reached through a link has the name of the folder that the link leads to.
pub fn folder_of(top: &Path, name: &str) -> PathBuf {
    let folders = hosting::find_course(top).map(|course| course.assignments).unwrap_or_default();
    let is_it = |folder: &PathBuf| folder.canonicalize().is_ok_and(|real| real.ends_with(name));
    folders.into_iter().find(is_it).unwrap_or_else(|| top.join("tests").join(name))
}

impl Course {
    /// From the database. A version that is among `ready`, and fit, isn't read again.
    pub fn load(
        store: &Store,
        premises: &Premises,
        top: &Path,
        ready: &[&Arc<Hosted>],
    ) -> Result<Self> {
        let (mut course, mut versions, mut opened) = (Self::default(), Vec::new(), Vec::new());
        for version in store.read(|db| db.live_versions())? {
            match ready.iter().find(|it| it.version == version.digest && it.unfit.is_none()) {
                Some(hosted) => course.add(&version, Arc::clone(hosted)),
                None => match store
                    .read(|db| db.snapshot(&version))
                    .and_then(|it| open(store, top, &it))
                {
                    Ok(hosted) => {
                        versions.push(version);
                        opened.push(hosted);
                    }
                    Err(why) => course.leave_out(&version.assignment, &why),
                },
            }
        }
        if !opened.is_empty() {
            premises.prepare(&mut opened)?;
        }
        versions
            .iter()
            .zip(opened)
            .for_each(|(version, hosted)| course.add(version, Arc::new(hosted)));
        course.assignments.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(course)
    }

    fn add(&mut self, version: &StoredVersion, hosted: Arc<Hosted>) {
        if version.is_preview {
            return self.previews.push(hosted);
        }
        let problem = |why| format!("{} takes work, but can't grade it: {why}", hosted.name());
        self.problems.extend(hosted.unfit.iter().map(problem));
        self.assignments.push(hosted);
    }

    pub fn leave_out(&mut self, name: &str, why: &dyn std::fmt::Display) {
        self.problems.push(format!("{name} is left out: {why}"));
        self.left_out.push(name.into());
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Hosted>> {
        self.assignments.iter().find(|hosted| hosted.name() == name)
    }

    /// The accepted versions and the previewed ones.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Hosted>> {
        self.assignments.iter().chain(&self.previews)
    }

    pub fn version(&self, digest: &Digest) -> Option<&Arc<Hosted>> {
        self.all().find(|hosted| hosted.version == *digest)
    }
}
