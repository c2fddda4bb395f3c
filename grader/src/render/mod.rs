//! Turns a report, or an error, into text. Nothing before this stage prints.

mod details;
mod diff;
mod error;
mod human;
mod page;
mod standing;

pub use error::error;
pub use page::Colour;

use crate::report::Report;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For reading
    Human,
    /// For programs
    Json,
}

#[derive(Clone, Copy)]
pub struct Look {
    pub colour: Colour,
    /// Every failure in full, and not only those to start with.
    pub exhaustive: bool,
}

pub fn report(report: &Report, format: Format, look: Look) -> serde_json::Result<String> {
    match format {
        Format::Human => Ok(human::render(report, look)),
        Format::Json => json(report),
    }
}

/// JSON lets some control characters stand, and a terminal would obey them.
fn json(report: &Report) -> serde_json::Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(report)?.chars().chain(['\n']) {
        if page::is_dangerous(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    Ok(text)
}
