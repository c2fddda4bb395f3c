//! Turns a report, or an error, into text. Nothing before this stage prints.

mod details;
mod diff;
mod error;
mod github;
pub mod html;
mod human;
mod junit;
pub mod page;
mod platforms;
mod standing;

#[cfg(feature = "staff")]
pub use details::of_test as details_of;
pub use error::error;
pub use github::summary as github_summary;
pub use page::{Colour, escape};
pub use platforms::{refusal, stopped_while_compiling, stopped_while_starting};
pub use standing::words;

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
    /// A platform that ends a grading when its time is up, and takes what there is.
    pub fn is_platform(self) -> bool {
        self.default_seconds().is_some()
    }

    /// How long a grading may take on that platform: a little under the platform's own limit.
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
pub struct Look {
    pub colour: Colour,
    /// Every failure in full, and not only those to start with.
    pub exhaustive: bool,
}

pub fn report(report: &Report, format: Format, look: Look) -> Result<String> {
    match format {
        Format::Human => Ok(human::render(report, look)),
        Format::Json => json(report),
        Format::Junit => Ok(junit::render(report)),
        Format::Html => Ok(html::document(&report.title, &html::body(report))),
        Format::Github => Ok(github::render(report, look)),
        Format::Gradescope => json(&platforms::gradescope(report)),
        Format::Autolab => Ok(platforms::autolab(report, look)),
        Format::Prairielearn => json(&platforms::prairielearn(report)),
    }
}

/// JSON lets some control characters stand, and a terminal would obey them.
pub fn json(value: &impl serde::Serialize) -> Result<String> {
    let mut text = String::new();
    for character in
        serde_json::to_string_pretty(value).or_machine("can't write JSON")?.chars().chain(['\n'])
    {
        if page::is_dangerous(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    Ok(text)
}
