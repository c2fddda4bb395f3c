//! The errors that stop a grading. A student's failure is never an error, but a verdict.

use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum Error {
    /// The call, the assignment or the submission can't be used.
    Unusable(String),
    /// One of the assignment's files has a mistake at a known place.
    Mistake(Box<Mistake>),
    /// The grader or the machine has failed.
    Machine(String),
    /// The grader got Ctrl-C or another signal to stop.
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Mistake {
    pub message: String,
    pub help: Option<String>,
    pub path: PathBuf,
    pub line: usize,
    pub column: usize,
    /// There is no excerpt if the text is secret.
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub span: Range<usize>,
}

/// A mistake in part of a text, before it is known which file that text is in.
#[derive(Clone, Debug)]
pub struct Problem {
    pub span: Range<usize>,
    /// The message never quotes a value, since the text may be secret.
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// Turns a failure into an [`Error`] that says who caused it and what was being done.
pub trait Blame<T> {
    fn or_machine(self, what: impl Display) -> Result<T>;
    fn or_unusable(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Blame<T> for Result<T, E> {
    fn or_machine(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Machine(format!("{what}: {cause}")))
    }

    fn or_unusable(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Unusable(format!("{what}: {cause}")))
    }
}

/// Returns the known name that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|(distance, name)| *distance <= (name.len() / 4).max(1))
        .min()
        .map(|(_, name)| name)
}
