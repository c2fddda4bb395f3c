//! A file as `bless` changes it.

use std::fs;
use std::path::PathBuf;

use crate::model::error::Result;
use crate::os::files;

pub struct BlessedFile {
    pub path: PathBuf,
    pub values: usize,
    /// The text with `\n` line ends. Of a program's output, these have only the start.
    pub before: String,
    pub after: String,
    /// A program's output is saved byte for byte.
    pub(super) bytes: Option<Vec<u8>>,
}

impl BlessedFile {
    /// A test file keeps its byte-order mark and its kind of line end.
    pub(super) fn save(&self) -> Result<()> {
        if let Some(bytes) = &self.bytes {
            return files::put(&self.path, bytes);
        }
        let saved = fs::read(&self.path).unwrap_or_default();
        let mark = if saved.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
        let line_end = if saved.contains(&b'\r') { "\r\n" } else { "\n" };
        files::replace(&self.path, [mark, &self.after.replace('\n', line_end)].concat())
    }
}
