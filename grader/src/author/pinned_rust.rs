//! Reads the version of Rust that a `rust-toolchain.toml` asks rustup for.

use crate::assignment::Assignment;
use crate::model::error::{Blame, Error, Result};
use crate::model::units::Bytes;
use crate::os::toolchain::{self, OLDEST_RUST};
use crate::os::{files, paths};

pub const FILE: &str = "rust-toolchain.toml";

pub fn channel(text: &str) -> Option<String> {
    // The older form of the file has only the channel's name.
    let Ok(table) = text.parse::<toml::Table>() else { return Some(text.trim().into()) };
    channel_in(&table)
}

fn channel_in(table: &toml::Table) -> Option<String> {
    Some(table.get("toolchain")?.get("channel")?.as_str()?.into())
}

/// Returns the release that the course pins, such as `1.95.0`. A channel such as `stable` pins none.
pub fn of_course(assignment: &Assignment) -> Result<Option<String>> {
    let path = paths::tidy(&assignment.folder.join("../..").join(FILE));
    if !path.exists() {
        return Ok(None);
    }
    let (text, shown) = (files::read_text(&path, Bytes::kib(64))?, path.display());
    let table = text.parse().or_unusable(format!("can't read {shown}"))?;
    let release =
        channel_in(&table).filter(|it| it.chars().all(|it| it.is_ascii_digit() || it == '.'));
    if release.as_deref().is_some_and(|it| toolchain::is_new_enough(it) != Some(true)) {
        return Err(Error::Unusable(format!("{shown} must pin Rust {OLDEST_RUST} or later")));
    }
    Ok(release)
}
