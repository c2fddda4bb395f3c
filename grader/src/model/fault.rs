//! What keeps a test from running. It is known from the source alone, so it gives no secret away.

use serde::{Deserialize, Serialize};

use super::position::{Location, Position};
use super::submission::SourceFile;
use super::verdict::Verdict;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub messages: Vec<Message>,
    /// The function that has the mistake, if that isn't the one being tested.
    pub through: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    Missing,
    WrongSignature,
    CompileError,
    RuleBroken,
}

/// Words for the student, and the place in the submission that they point at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub text: String,
    pub location: Option<Location>,
}

impl Fault {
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

    /// All of its messages, with an empty line between them.
    pub fn text(&self) -> String {
        Vec::from_iter(self.messages.iter().map(|message| message.text.as_str())).join("\n\n")
    }

    /// The first place that a message points at.
    pub fn location(&self) -> Option<&Location> {
        self.messages.iter().find_map(|message| message.location.as_ref())
    }
}

impl Message {
    /// `text`, followed by the line at `position` if there is one.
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
