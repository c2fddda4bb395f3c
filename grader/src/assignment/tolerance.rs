//! Checks the two keys that let a test's numbers differ a little.

use toml::Spanned;

use super::file::AssignmentFile;
use crate::model::error::{Problem, Result};

pub(super) struct Tolerances {
    pub relative: Option<f64>,
    pub absolute: Option<f64>,
}

pub(super) fn read(
    toml: &AssignmentFile,
    relative: Option<&Spanned<f64>>,
    absolute: Option<&Spanned<f64>>,
) -> Result<Tolerances> {
    let up_to = |key: Option<&Spanned<f64>>, max: f64, message: &str| match key {
        Some(key) if !(0.0..=max).contains(key.get_ref()) => {
            Err(toml.mistake(Problem::new(key.span(), message)))
        }
        _ => Ok(key.map(|key| *key.get_ref())),
    };
    Ok(Tolerances {
        relative: up_to(relative, 1.0, "a tolerance is relative, so it is between 0 and 1")?,
        absolute: up_to(absolute, f64::MAX, "expected a difference, of 0 or more")?,
    })
}
