//! Lists the grading platforms, and checks whether an assignment's limits fit within theirs.

use std::time::Duration;

use crate::assignment::Assignment;
use crate::model::units::Bytes;
use crate::render::Format;

/// A platform must allow this long beyond a bundle's time limit, for unpacking and reporting.
pub const SPARE_SECONDS: u64 = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Platform {
    /// A zip to upload as the autograder
    Gradescope,
    /// A folder with autograde.tar and autograde-Makefile
    Autolab,
    /// A folder with a question's tests/
    Prairielearn,
}

impl Platform {
    pub fn format(self) -> Format {
        match self {
            Self::Gradescope => Format::Gradescope,
            Self::Autolab => Format::Autolab,
            Self::Prairielearn => Format::Prairielearn,
        }
    }

    /// Lists the ways in which a submission within the assignment's limits could still lose points.
    pub fn warnings(self, assignment: &Assignment, seconds: u64) -> Vec<String> {
        // These are the platform's limits on a job. On PrairieLearn, the bundle sets the timeout.
        let (name, default_seconds, max_seconds, default_memory) = match self {
            Self::Gradescope => ("Gradescope", Some(600), 2400, Some(Bytes(768_000_000))),
            Self::Autolab => ("Autolab", Some(180), 900, None),
            Self::Prairielearn => ("PrairieLearn", None, 600, Some(Bytes::mib(2048))),
        };
        let mut warnings = Vec::new();

        let whole_seconds = |time: Duration| time.as_secs_f64().ceil() as u64;
        let limits = || assignment.tests().map(|test| test.limits);
        let testing = whole_seconds(limits().map(|limits| limits.cpu_time.0).sum());
        let compiling = whole_seconds(assignment.compile.limits.cpu_time.0);
        if testing + compiling > seconds {
            warnings.push(format!(
                "the limits can't fit in the time limit of {seconds} s: on one core the tests may take \
                 {testing} s, and compiling {compiling} s. A slow submission's unfinished tests would \
                 score 0. Lower `cpu_time`, or raise --time-limit"
            ));
        }

        let needed = seconds + SPARE_SECONDS;
        if needed > max_seconds {
            warnings.push(format!(
                "{name} ends a job after {max_seconds} s at most, and then every result is lost. \
                 Lower --time-limit to {}",
                max_seconds - SPARE_SECONDS
            ));
        } else if let Some(default) = default_seconds.filter(|default| needed > *default) {
            warnings.push(format!(
                "by default {name} ends a job after {default} s, and then every result is lost. \
                 Set its timeout to {needed} s or more"
            ));
        }

        let footprint = limits().map(|limits| limits.footprint()).max();
        if let Some((footprint, memory)) = footprint.zip(default_memory)
            && footprint > memory
        {
            warnings.push(format!(
                "a test may use {footprint} of memory and stack, but by default {name} gives a job \
                 {memory}. Lower `memory`, or have the platform give more"
            ));
        }
        warnings
    }
}
