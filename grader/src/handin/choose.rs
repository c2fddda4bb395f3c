//! Chooses which of a hand-in's source files to grade. It never guesses between differing files.

use std::collections::BTreeMap;

use super::{Candidate, Search, names};
use crate::model::submission::{MAX_FILE_BYTES, definition};
use crate::model::{text, tokens};
use crate::os::files;
#[cfg(feature = "staff")]
use crate::{assignment::Assignment, model::error, model::submission::Submission};

#[cfg_attr(not(feature = "staff"), expect(dead_code))]
pub struct Chosen {
    /// The path in the hand-in, or a list of the paths.
    pub path: String,
    /// Each file is listed under its name in the assignment.
    pub(super) files: BTreeMap<String, Candidate>,
    /// Notes that tell staff how the file was chosen, if the choice wasn't obvious.
    pub notes: Vec<String>,
    /// Those of the notes that the student should read too.
    pub(super) remarks: Vec<String>,
    /// This is set if the file seems to define at least one of the required functions.
    pub has_functions: bool,
    /// This is set if the file differs from the template only in layout and comments.
    pub is_template: bool,
}

#[cfg_attr(not(feature = "staff"), expect(dead_code))]
pub struct NoFile {
    pub absence: Absence,
    pub why: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    NoSubmission,
    Unreadable,
    Ambiguous,
    WrongAssignment,
}

#[cfg(feature = "staff")]
impl Chosen {
    /// Each file is called by its name, so that equal submissions are graded once, and no report
    /// shows a path on the staff's machine.
    pub fn submission(&self, assignment: &Assignment) -> error::Result<Submission> {
        let mut submission = assignment.submission_of(
            self.files.iter().map(|(name, file)| (name.clone(), file.text.clone())),
        )?;
        submission.notes.clone_from(&self.remarks);
        Ok(submission)
    }

    pub fn encoding_notes(&self) -> impl Iterator<Item = String> {
        self.files.values().filter_map(|file| file.encoding_note.clone())
    }
}

impl Search<'_> {
    /// Chooses the file to grade. If staff have picked one, `chosen` is the end of its path.
    pub fn finish(self, chosen: Option<&str>) -> Result<Chosen, NoFile> {
        let (assignment, wanted) = (self.assignment, &self.assignment.exercise.file);
        let no_file = |absence, why| Err(NoFile { absence, why });
        if let Some(limit) = self.exceeded_limit {
            return no_file(Absence::Unreadable, format!("the hand-in is over a limit: {limit}"));
        }
        #[cfg(not(only_calls))]
        if let Some(package) = &assignment.package {
            return self.choose_in_package(package, chosen);
        }
        let required = assignment.calls.required_names();
        let functions = |source: &Candidate| {
            required.iter().filter(|name| definition(&source.text, name).is_some()).count()
        };
        let has_functions = |source: &Candidate| functions(source) > 0;
        let is_named = |source: &Candidate| names::is_variant_of(&source.path, wanted);
        let mut candidates = match chosen {
            Some(chosen) => self.sources_at(&chosen.replace('\\', "/"))?,
            None => self.sources.iter().filter(|it| is_named(it) || has_functions(it)).collect(),
        };

        // A copy of the template that came with the course doesn't compete with the student's work.
        let template = assignment.exercise.template.as_ref();
        let template = template.and_then(|path| files::read_text(path, MAX_FILE_BYTES).ok());
        let is_work = |source: &Candidate| {
            template.as_ref().is_none_or(|template| template.trim() != source.text.trim())
        };
        let template_code = template.as_deref().map(code);
        let has_own_code =
            |source: &Candidate| template_code.as_ref().is_none_or(|it| *it != code(&source.text));
        let all = candidates.clone();
        // A file with another name competes only if it defines at least as many required functions.
        let named = candidates.iter().filter(|source| is_named(source) && has_own_code(source));
        let most = named.map(|source| functions(source)).max();
        let is_rival = |source: &Candidate| is_named(source) || Some(functions(source)) >= most;
        let preferences: [&dyn Fn(&Candidate) -> bool; 4] =
            [&has_functions, &is_work, &has_own_code, &is_rival];
        for is_better in preferences {
            if candidates.iter().any(|source| is_better(source)) {
                candidates.retain(|source| is_better(source));
            }
        }
        candidates.sort_by_key(|source| (!is_named(source), source.path.len(), &source.path));

        let &first = candidates.first().ok_or_else(|| self.why_no_candidate())?;
        if candidates.iter().any(|source| source.text.trim_end() != first.text.trim_end()) {
            let why = format!("these differ, and any might be meant: {}", paths(candidates));
            return no_file(Absence::Ambiguous, why);
        }
        // The work may be in the unreadable part, so grading the template could give an unfair 0.
        if let Some(problem) =
            self.problems.first().filter(|_| !(has_own_code(first) && has_functions(first)))
        {
            return no_file(Absence::Unreadable, problem.message.clone());
        }

        let mut notes = Vec::new();
        if first.path != *wanted && !first.path.ends_with(&format!("src/{wanted}"))
            || first.path.contains(".zip/")
        {
            notes.push(format!("graded {}", first.path));
        }
        let passed_over: Vec<_> =
            all.into_iter().filter(|source| source.text != first.text).collect();
        if !passed_over.is_empty() {
            notes.push(format!("passed over {}", paths(passed_over)));
        }
        notes.extend(self.problems.iter().take(3).map(|it| it.message.clone()));
        Ok(Chosen {
            path: first.path.clone(),
            files: [(wanted.clone(), first.clone())].into(),
            notes,
            remarks: Vec::new(),
            has_functions: has_functions(first),
            is_template: !has_own_code(first),
        })
    }

    /// Returns the sources whose path is `chosen`, or else the sources whose path ends with it.
    fn sources_at(&self, chosen: &str) -> Result<Vec<&Candidate>, NoFile> {
        let mut sources: Vec<_> = self.sources.iter().filter(|it| it.path == chosen).collect();
        if sources.is_empty() {
            sources
                .extend(self.sources.iter().filter(|it| it.path.ends_with(&format!("/{chosen}"))));
        }
        if sources.is_empty() {
            let why = format!(
                "the overrides name {chosen}, but the hand-in has {}",
                paths(&self.sources)
            );
            return Err(NoFile { absence: Absence::Ambiguous, why });
        }
        Ok(sources)
    }

    pub(super) fn why_no_candidate(&self) -> NoFile {
        let (file, is_package) =
            (&self.assignment.exercise.file, self.assignment.package.is_some());
        let missing = if file.contains([',', '*']) {
            format!("there is none of {file}")
        } else {
            format!("there is no {file}")
        };
        let (absence, why) = if !self.problems.is_empty() {
            (
                Absence::Unreadable,
                Vec::from_iter(self.problems.iter().take(3).map(|it| &*it.message)).join("; "),
            )
        } else if self.sources.iter().any(|it| !is_package || names::is_rust(&it.path)) {
            let paths = paths(&self.sources);
            (
                Absence::WrongAssignment,
                if is_package {
                    format!("{missing}, only {paths}")
                } else {
                    format!("{missing}, and none of its functions is in {paths}")
                },
            )
        } else if !self.other_files.is_empty() || !self.sources.is_empty() {
            let others = self.other_files.iter().chain(self.sources.iter().map(|it| &it.path));
            let other_files = Vec::from_iter(others.take(3).cloned()).join(", ");
            (Absence::NoSubmission, format!("{missing}, only such files as {other_files}"))
        } else {
            (Absence::NoSubmission, missing)
        };
        NoFile { absence, why }
    }
}

/// Returns the tokens of `text`, without the trailing commas that a formatter adds and removes.
pub(super) fn code(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for token in tokens::from(text, 0) {
        if token.closes() && words.last() == Some(&",") {
            words.pop();
        }
        words.push(&text[token.span()]);
    }
    words
}

pub(super) fn paths<'a>(sources: impl IntoIterator<Item = &'a Candidate>) -> String {
    let paths: Vec<_> = sources.into_iter().map(|source| source.path.as_str()).collect();
    if paths.is_empty() { "no source file".into() } else { text::shorten(&paths.join(", "), 300) }
}
