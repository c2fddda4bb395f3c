//! Turns a report, or an error, into text. Nothing before this stage prints.

mod debug_text;
mod details;
mod diff;
mod error;
mod escaping;
mod function_results;
mod github;
pub mod html;
mod human;
mod junit;
pub mod page;
mod platforms;
mod so_far;

#[cfg(feature = "staff")]
pub use details::of_test as details_of;
pub use error::error;
pub use escaping::escape;
pub use function_results::words;
pub use github::summary as github_summary;
pub use page::Colour;
pub use platforms::{refusal, stopped_while_compiling, stopped_while_starting};
pub use so_far::{failure_line, interrupted};

use crate::grade::report::Report;
use crate::model::error::{Blame, Result};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For reading
    Human,
    /// For programs
    Json,
    /// JUnit XML, for Jenkins and GitLab
    Junit,
    /// One self-contained page
    Html,
    /// Annotations and a job summary, for GitHub Actions
    Github,
    /// Gradescope's results.json
    Gradescope,
    /// Text whose last line is Autolab's scores
    Autolab,
    /// PrairieLearn's results.json
    Prairielearn,
}

impl Format {
    /// Whether the format is for a platform that stops a grading at a time limit, and takes the
    /// results that exist by then.
    pub fn is_platform(self) -> bool {
        self.default_seconds().is_some()
    }

    /// Returns how long a grading may take, which is a little under the platform's own limit.
    pub fn default_seconds(self) -> Option<u64> {
        match self {
            Self::Gradescope => Some(570),
            Self::Autolab => Some(165),
            Self::Prairielearn => Some(110),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct RenderOptions {
    pub colour: Colour,
    /// Whether to show every failure in full, and not only the ones to fix first.
    pub is_exhaustive: bool,
}

pub fn report(report: &Report, format: Format, options: RenderOptions) -> Result<String> {
    match format {
        Format::Human => Ok(human::render(report, options)),
        Format::Json => json(report),
        Format::Junit => Ok(junit::render(report)),
        Format::Html => Ok(html::document(&report.title, &html::body(report))),
        Format::Github => Ok(github::render(report, options)),
        Format::Gradescope => json(&platforms::gradescope(report)),
        Format::Autolab => Ok(platforms::autolab(report, options)),
        Format::Prairielearn => json(&platforms::prairielearn(report)),
    }
}

/// Writes `value` as JSON, with all control characters escaped, since a terminal would obey them.
pub fn json(value: &impl serde::Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value).or_machine("can't write JSON")?;
    let mut text = String::new();
    for character in json.chars() {
        if escaping::is_dangerous(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    Ok(text + "\n")
}
