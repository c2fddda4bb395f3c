//! Reads text files as people's editors save them.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::error::{Blame, Error, Result};
use super::units::Bytes;

/// The file as UTF-8 with `\n` line ends.
pub fn read(path: &Path, limit: Bytes) -> Result<String> {
    plain(&read_bytes(path, limit)?)
        .map_err(|why| Error::Unusable(format!("{} {why}", path.display())))
}

/// The file as it is.
pub fn read_bytes(path: &Path, limit: Bytes) -> Result<Vec<u8>> {
    let name = path.display();
    let cannot_read = format!("can't read {name}");
    // Opening a named pipe would wait for ever.
    if !path.metadata().or_unusable(&cannot_read)?.is_file() {
        return Err(Error::Unusable(format!("{name} is not a regular file")));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes))
        .or_unusable(&cannot_read)?;
    if bytes.len() as u64 > limit.0 {
        return Err(Error::Unusable(format!("{name} is too large: the limit is {limit}")));
    }
    Ok(bytes)
}

/// The bytes as text, and the encoding that they were taken to have.
fn guess_and_decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A byte-order mark overrules the guess.
    let (text, encoding, _) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    (text, encoding)
}

/// The name of the encoding in which [`decode`] reads `bytes`, unless that is UTF-8 or UTF-16.
pub fn legacy_encoding(bytes: &[u8]) -> Option<&'static str> {
    Some(guess_and_decode(bytes).1.name()).filter(|name| !name.starts_with("UTF-"))
}

/// The bytes as text with `\n` line ends, or `None` if they aren't text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _) = guess_and_decode(bytes);
    (!text.contains('\0')).then(|| unify_line_ends(&text))
}

/// Like [`decode`], but refuses a word processor's document too.
pub fn plain(bytes: &[u8]) -> std::result::Result<String, NotPlain> {
    const SIGNATURES: [(&[u8], &str); 4] = [
        (b"{\\rtf", "an RTF document"),
        (b"%PDF", "a PDF document"),
        (b"PK\x03\x04", "an office document or a zip archive"),
        (b"\xd0\xcf\x11\xe0", "an office document"),
    ];
    match SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        Some((_, kind)) => Err(NotPlain::Document(kind)),
        None => decode(bytes).ok_or(NotPlain::Binary),
    }
}

/// Why a file isn't plain text. It is shown after the file's name.
pub enum NotPlain {
    Document(&'static str),
    Binary,
}

impl fmt::Display for NotPlain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Document(kind) => write!(f, "is not plain text: it is {kind}")?,
            Self::Binary => write!(f, "is not a text file, or is UTF-16 with no byte-order mark")?,
        }
        write!(f, "; save it as plain text in UTF-8")
    }
}

/// As one part of an address.
pub fn percent_encoded(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte);
    let encoded =
        |byte: u8| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") };
    text.bytes().map(encoded).collect()
}

/// DOS also ends the last line with ^Z.
fn unify_line_ends(text: &str) -> String {
    let text = text.trim_end_matches('\x1a');
    if !text.contains('\r') {
        return text.to_owned();
    }
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// A line and a column in characters, both from 1.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        }
    }

    /// The byte offset in `text`, or the nearest that there is.
    pub fn offset(self, text: &str) -> usize {
        let lines = text.split_inclusive('\n').take(self.line.saturating_sub(1));
        let start: usize = lines.map(str::len).sum();
        let before = text[start..].chars().take(self.column.saturating_sub(1));
        start + before.take_while(|&c| c != '\n').map(char::len_utf8).sum::<usize>()
    }
}

/// At most `most` characters of `text`, with a mark if there were more.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
