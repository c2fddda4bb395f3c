//! The course's assignments, as they were last read.

use std::path::Path;
use std::sync::Arc;

use grader::hosting::{self, Hosted, Premises};

use crate::problem::{Result, log};

#[derive(Default)]
pub struct Course {
    /// By name.
    pub assignments: Vec<Arc<Hosted>>,
    /// The names of those whose manifest has a mistake.
    pub left_out: Vec<String>,
    /// For staff.
    pub problems: Vec<String>,
}

impl Course {
    /// A mistake in one assignment stops no other, and leaves its `earlier` self in place.
    pub fn read(folder: &Path, premises: &Premises, earlier: &Self) -> Result<Self> {
        let (mut course, mut loaded) = (Self::default(), Vec::new());
        for folder in hosting::find_course(folder)?.assignments {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            match (Hosted::load(&folder), earlier.get(&name)) {
                (Ok(hosted), _) => loaded.push(hosted),
                (Err(why), Some(earlier)) => course.keep(earlier, &why),
                (Err(why), None) => {
                    course.problems.push(format!("{name} is left out: {why}"));
                    course.left_out.push(name.into());
                }
            }
        }
        premises.prepare(&mut loaded)?;
        for hosted in loaded {
            match (&hosted.unfit, earlier.get(hosted.name())) {
                (Some(why), Some(earlier)) if earlier.unfit.is_none() => course.keep(earlier, why),
                (unfit, _) => {
                    let name = hosted.name();
                    let problem = |why| format!("{name} takes work, but can't grade it: {why}");
                    course.problems.extend(unfit.iter().map(problem));
                    course.assignments.push(Arc::new(hosted));
                }
            }
        }
        course.assignments.sort_by(|a, b| a.name().cmp(b.name()));
        course.problems.iter().for_each(|problem| log(format!("warning: {problem}")));
        Ok(course)
    }

    fn keep(&mut self, earlier: &Arc<Hosted>, why: &grader::Failure) {
        self.problems.push(format!("{} stays as it was: {why}", earlier.name()));
        self.assignments.push(Arc::clone(earlier));
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Hosted>> {
        self.assignments.iter().find(|hosted| hosted.name() == name)
    }
}
