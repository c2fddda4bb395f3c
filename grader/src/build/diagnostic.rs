//! The compiler's messages, as `--error-format=json` gives them.

use serde::Deserialize;

use super::shim;
use crate::assignment::Assignment;
use crate::submission::Submission;
use crate::text::shorten;

#[derive(Clone, Deserialize)]
pub struct Diagnostic {
    pub message: String,
    level: String,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
    #[serde(default, deserialize_with = "or_empty")]
    pub rendered: String,
}

#[derive(Clone, Deserialize)]
struct Code {
    code: String,
}

#[derive(Clone, Deserialize)]
pub struct Span {
    file_name: String,
    #[serde(rename = "byte_start")]
    pub offset: usize,
    #[serde(rename = "line_start")]
    pub line: usize,
    is_primary: bool,

    expansion: Option<Box<Expansion>>,
}

#[derive(Clone, Deserialize)]
struct Expansion {
    span: Span,
}

fn or_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub fn all(messages: &str) -> impl Iterator<Item = Diagnostic> {
    let read = |line: &str| {
        // A recursive macro nests its spans as deep as the compiler lets it.
        let mut deserializer = serde_json::Deserializer::from_str(line);
        deserializer.disable_recursion_limit();
        Diagnostic::deserialize(&mut deserializer).ok()
    };
    messages.lines().filter_map(read)
}

/// The errors, and the uses of `unsafe`.
pub fn parse(messages: &str) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
    let wanted = all(messages).filter(|diagnostic| match diagnostic.level.as_str() {
        "error" => !diagnostic.message.starts_with("aborting due to"),
        _ => diagnostic.has_code(&["unsafe_code"]),
    });
    wanted.partition(|diagnostic| diagnostic.level == "error")
}

impl Span {
    /// The outermost use of a macro in `file` that led here, or else this.
    fn within(&self, file: &str) -> Option<&Self> {
        let chain = std::iter::successors(Some(self), |span| Some(&span.expansion.as_ref()?.span));
        chain.filter(|span| span.file_name == file).last()
    }
}

impl Diagnostic {
    /// Such as `clippy::needless_return`.
    pub fn lint(&self) -> Option<&str> {
        self.code.as_ref().map(|code| code.code.as_str()).filter(|code| !code.starts_with('E'))
    }

    pub fn has_code(&self, codes: &[&str]) -> bool {
        self.code.as_ref().is_some_and(|code| codes.contains(&code.code.as_str()))
    }

    /// Such as the linker's failure, or a full disk.
    pub fn is_nowhere(&self) -> bool {
        self.spans.is_empty() && self.children.iter().all(Self::is_nowhere)
    }

    /// Where in `file` the mistake is.
    pub fn place_in(&self, file: &str) -> Option<&Span> {
        self.spans.iter().filter(|span| span.is_primary).find_map(|span| span.within(file))
    }

    /// Every place in `file` that the message points at, notes last.
    pub fn places_in(&self, file: &str) -> Vec<&Span> {
        let spans = self.spans.iter().chain(self.children.iter().flat_map(|child| &child.spans));
        spans.filter_map(|span| span.within(file)).collect()
    }

    /// The names in backticks. Only the notes say which type lacks a trait.
    pub fn names(&self) -> Vec<&str> {
        let notes = self.children.iter().filter(|_| self.has_code(&["E0277"]));
        let quoted = [self]
            .into_iter()
            .chain(notes)
            .flat_map(|part| part.message.split('`').skip(1).step_by(2));
        quoted.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
    }

    /// The compiler's own text, divided so that each part is about one file.
    fn parts(&self) -> Vec<String> {
        let mut parts = vec![String::new()];
        for line in
            self.rendered.trim_end().lines().filter(|line| !line.contains("-Z macro-backtrace"))
        {
            if line.starts_with(char::is_alphabetic) || line.trim_start().starts_with([':', '=']) {
                parts.push(String::new());
            }
            parts.last_mut().into_iter().for_each(|part| part.extend([line, "\n"]));
        }
        parts
    }

    /// The compiler's own text, without the parts about `file`.
    pub fn without(&self, file: &str) -> String {
        self.parts().into_iter().filter(|part| !part.contains(file)).collect()
    }

    /// The compiler's own text, with the student's paths, and without the parts about the shim.
    pub fn for_student(&self, assignment: &Assignment, submission: &Submission) -> String {
        let mut parts = self.parts();
        // A beginner can do nothing about a place in `std`.
        let is_in_std =
            |part: &String| !part.contains(shim::SUBMISSION) && part.contains("/library/");
        parts.retain(|part| !part.contains(shim::MODULE) && !is_in_std(part));
        let mut text = parts.concat();
        if !text.starts_with(&self.level) {
            text.insert_str(0, &format!("{}: {}\n", self.level, self.message));
        }
        text = text.replace(shim::SUBMISSION, &submission.path.to_string_lossy());
        for support in assignment.modules() {
            text = text.replace(&shim::support_file(support), &support.path.to_string_lossy());
        }
        shorten(text.trim_end().trim_end_matches('|').trim_end(), 4000)
    }
}
