//! The faults that keep a test from running. They are known from the source alone, so they give no
//! secret away.

use super::position::{Location, Position};
use super::submission::SourceFile;
use super::verdict::Verdict;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct Fault {
    pub kind: FaultKind,
    pub messages: Vec<Message>,
    /// The function that has the mistake, if that isn't the function under test.
    pub through: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub enum FaultKind {
    Missing,
    WrongSignature,
    CompileError,
    RuleBroken,
}

/// A text for the student, and the place in the submission that it points at.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct Message {
    pub text: String,
    pub location: Option<Location>,
}

impl Fault {
    /// Makes the fault of a source that repair has given up on, after its `first` error.
    pub fn of_too_many_errors(first: Option<Message>) -> Self {
        let message =
            first.unwrap_or_default().followed_by("\nThere are too many errors to work around.");
        Self::new(FaultKind::CompileError, message)
    }

    pub fn new(kind: FaultKind, message: impl Into<Message>) -> Self {
        Self { kind, messages: vec![message.into()], through: None }
    }

    pub fn verdict(&self) -> Verdict {
        match self.kind {
            FaultKind::Missing => Verdict::Missing,
            FaultKind::WrongSignature => Verdict::WrongSignature,
            FaultKind::CompileError => Verdict::CompileError,
            FaultKind::RuleBroken => Verdict::RuleBroken,
        }
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.messages.iter().map(|message| message.text.as_str())).join("\n\n")
    }

    /// Returns the first place that any of the messages points at.
    pub fn location(&self) -> Option<&Location> {
        self.messages.iter().find_map(|message| message.location.as_ref())
    }
}

impl Message {
    /// Makes a message of `text`, followed by the source line at `position` if that is given.
    pub fn quoting(text: String, file: &SourceFile, position: Option<Position>) -> Self {
        let Some(position) = position else { return text.into() };
        let text = format!("{text}\n{}", file.quote(position));
        Self { text, location: Some(file.locate(position)) }
    }

    pub fn followed_by(self, more: &str) -> Self {
        Self { text: self.text + more, ..self }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, location: None }
    }
}
