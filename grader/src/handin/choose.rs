//! Which of a hand-in's source files to grade. It never guesses between two.

use super::{Search, Source, names};
use crate::model::submission::{MAX_FILE_BYTES, definition};
use crate::model::{text, tokens};
use crate::os::files;

#[cfg_attr(not(feature = "staff"), expect(dead_code))]
pub struct Found {
    pub path: String,
    pub text: String,
    pub encoding_note: Option<String>,
    /// What was done to find it, if anything was.
    pub notes: Vec<String>,
    /// Whether any required function seems to be in it.
    pub has_functions: bool,
    /// Whether its code is the template's, whatever the layout and the comments.
    pub is_template: bool,
}

#[cfg_attr(not(feature = "staff"), expect(dead_code))]
pub struct Unfound {
    pub absence: Absence,
    pub why: String,
}

/// Why a hand-in has no file to grade.
#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    NoSubmission,
    Unreadable,
    Ambiguous,
    WrongAssignment,
}

impl Search<'_> {
    /// `chosen` is the end of the path of the file that staff have picked.
    pub fn finish(self, chosen: Option<&str>) -> Result<Found, Unfound> {
        let (assignment, wanted) = (self.assignment, &self.assignment.exercise.file);
        let unfound = |absence, why| Err(Unfound { absence, why });
        if let Some(excess) = self.excess {
            return unfound(Absence::Unreadable, format!("the hand-in is over a limit: {excess}"));
        }
        let required = assignment.calls.required_names();
        let functions = |source: &Source| {
            required.iter().filter(|name| definition(&source.text, name).is_some()).count()
        };
        let has_functions = |source: &Source| functions(source) > 0;
        let is_named = |source: &Source| names::is_like(&source.path, wanted);
        let mut candidates: Vec<_> = self
            .sources
            .iter()
            .filter(|source| is_named(source) || has_functions(source))
            .collect();
        if let Some(chosen) = chosen {
            let chosen = chosen.replace('\\', "/");
            candidates = self.sources.iter().filter(|source| source.path == chosen).collect();
            if candidates.is_empty() {
                candidates = self
                    .sources
                    .iter()
                    .filter(|source| source.path.ends_with(&format!("/{chosen}")))
                    .collect();
            }
            if candidates.is_empty() {
                return unfound(
                    Absence::Ambiguous,
                    format!(
                        "the overrides name {chosen}, but the hand-in has {}",
                        paths(self.sources.iter())
                    ),
                );
            }
        }

        // The template that came with the course is no second answer.
        let template = assignment
            .exercise
            .template
            .as_ref()
            .and_then(|path| files::read_text(path, MAX_FILE_BYTES).ok());
        let is_work = |source: &Source| {
            template.as_ref().is_none_or(|template| template.trim() != source.text.trim())
        };
        let template_code = template.as_deref().map(code);
        let has_own_code =
            |source: &Source| template_code.as_ref().is_none_or(|it| *it != code(&source.text));
        let all = candidates.clone();
        // A file of another name is a rival only if it has as much of the assignment in it.
        let most = candidates
            .iter()
            .filter(|source| is_named(source) && has_own_code(source))
            .map(|source| functions(source))
            .max();
        let is_rival = |source: &Source| is_named(source) || Some(functions(source)) >= most;
        for is_better in
            [&has_functions as &dyn Fn(&Source) -> bool, &is_work, &has_own_code, &is_rival]
        {
            if candidates.iter().any(|source| is_better(source)) {
                candidates.retain(|source| is_better(source));
            }
        }
        candidates.sort_by_key(|source| (!is_named(source), source.path.len(), &source.path));

        let Some(&first) = candidates.first() else {
            return match (&self.problems[..], &self.sources[..], &self.others[..]) {
                ([_, ..], ..) => unfound(
                    Absence::Unreadable,
                    self.problems[..self.problems.len().min(3)].join("; "),
                ),
                (_, [_, ..], _) => unfound(
                    Absence::WrongAssignment,
                    format!(
                        "there is no {wanted}, and none of its functions is in {}",
                        paths(self.sources.iter())
                    ),
                ),
                (.., [_, ..]) => unfound(
                    Absence::NoSubmission,
                    format!("there is no {wanted}, only such files as {}", self.others.join(", ")),
                ),
                _ => unfound(Absence::NoSubmission, format!("there is no {wanted}")),
            };
        };
        if candidates.iter().any(|source| source.text.trim_end() != first.text.trim_end()) {
            return unfound(
                Absence::Ambiguous,
                format!("these differ, and any might be meant: {}", paths(candidates.into_iter())),
            );
        }
        // With the real one out of reach, the template would earn an undeserved 0.
        if let Some(problem) =
            self.problems.first().filter(|_| !(has_own_code(first) && has_functions(first)))
        {
            return unfound(Absence::Unreadable, problem.clone());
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
            notes.push(format!("passed over {}", paths(passed_over.into_iter())));
        }
        notes.extend(self.problems.iter().take(3).cloned());
        Ok(Found {
            path: first.path.clone(),
            text: first.text.clone(),
            encoding_note: first.encoding_note.clone(),
            notes,
            has_functions: has_functions(first),
            is_template: !has_own_code(first),
        })
    }
}

/// The tokens of `text`, without the trailing commas that a formatter adds and removes.
fn code(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for token in tokens::from(text, 0) {
        if token.closes() && words.last() == Some(&",") {
            words.pop();
        }
        words.push(&text[token.span()]);
    }
    words
}

fn paths<'a>(sources: impl Iterator<Item = &'a Source>) -> String {
    let paths: Vec<_> = sources.map(|source| source.path.as_str()).collect();
    if paths.is_empty() { "no source file".into() } else { text::shorten(&paths.join(", "), 300) }
}
