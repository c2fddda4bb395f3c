//! Finds and reads the pairs of `.in` and `.out` files that a test's `cases_from` names.

use std::collections::BTreeSet;
use std::path::Path;

use walkdir::WalkDir;

use crate::assignment::Origin;
use crate::model::error::{Blame, Error, Result};
use crate::model::units::Bytes;
use crate::model::{glob, text, tree};
use crate::os::{files, paths};

const MAX_BYTES: Bytes = Bytes::mib(256);

/// Returns the name of the `.out` file for the `.in` file `input`.
pub fn partner(input: &str) -> String {
    format!("{}.out", input.strip_suffix(".in").unwrap_or(input))
}

/// Whether `path` stays below the folder that it starts from.
pub fn is_inside(path: &str) -> bool {
    let tidied = tree::join("", path);
    let climbs = tidied.split('/').next() == Some("..");
    !tidied.is_empty() && !climbs && !path.starts_with(['/', '\\']) && !path.contains([':', '\0'])
}

/// Returns the names of the files below `folder` that `pattern` matches, with `2.in` before `10.in`.
pub fn find(folder: &Path, pattern: &str, origin: &Origin) -> Result<Vec<String>> {
    let tidied = tree::join("", pattern);
    if !tidied.ends_with(".in") || !is_inside(pattern) {
        let help = r#"the files lie in or below the test file's folder, as in "count/*.in""#;
        return Err(origin.help("expected a pattern for `.in` files", help));
    }
    let start = folder.join(tree::parent(tidied.split('*').next().unwrap_or_default()));
    let walk = WalkDir::new(&start).min_depth(1).follow_links(true).into_iter();
    let mut names = BTreeSet::new();
    for entry in walk.filter_entry(|it| !paths::is_hidden(it.path())).filter(|_| start.exists()) {
        let entry = entry.or_unusable(format!("can't read {}", start.display()))?;
        names.insert(paths::below(folder, entry.path()));
    }
    let matching = |pattern: &str| {
        Vec::from_iter(names.iter().filter(|it| glob::matches_path(pattern, it)).cloned())
    };
    let mut inputs = matching(&tidied);
    let partners = BTreeSet::from_iter(inputs.iter().map(|input| partner(input)));
    if let Some(lone) = matching(&partner(&tidied)).into_iter().find(|it| !partners.contains(it)) {
        return Err(origin.mistake(format!("{} has no `.in` file", folder.join(lone).display())));
    } else if let Some(name) = matching(&format!("{}IN", tidied.trim_end_matches("in"))).first() {
        return Err(origin.mistake(format!(
            "{} must end in `.in`, in small letters",
            folder.join(name).display()
        )));
    } else if inputs.is_empty() {
        return Err(origin.mistake(format!("no file in {} matches this", folder.display())));
    }
    inputs.sort_by_key(String::len);
    Ok(inputs)
}

/// Reads a file as UTF-8 with `\n` line ends, unless it `is_binary`.
pub fn read(path: &Path, is_binary: bool) -> Result<Vec<u8>> {
    let bytes = files::read_bytes(path, MAX_BYTES)?;
    // These files may be huge, and most are too plain to need decoding.
    let is_plain = str::from_utf8(&bytes).is_ok_and(|it| !it.starts_with('\u{feff}'))
        && !b"\0\r\x1a".iter().any(|byte| bytes.contains(byte));
    if is_binary || is_plain {
        return Ok(bytes);
    }
    text::plain(&bytes).map(String::into_bytes).map_err(|why| {
        Error::Unusable(format!("{} {why}, or give its test `binary = true`", path.display()))
    })
}
