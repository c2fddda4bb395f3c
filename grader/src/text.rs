//! Reads text files as people's editors save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Blame, Error, Result};
use crate::units::Bytes;

/// The file as UTF-8 with `\n` line ends.
pub fn read(path: &Path, limit: Bytes) -> Result<String> {
    decode(&read_bytes(path, limit)?)
        .ok_or_else(|| Error::Unusable(format!("{} is not a text file", path.display())))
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

/// `None` if it isn't text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
    let bytes = &bytes[mark..];
    let text = if encoding == UTF_8 {
        mend_utf8(bytes)
    } else {
        encoding.decode_without_bom_handling(bytes).0.into_owned()
    };
    // A tool that adds a byte-order mark may add a second one; DOS ends with ^Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\x1a', '\0']);
    (!text.contains('\0')).then(|| unify_line_ends(text))
}

/// As one part of an address.
pub fn percent_encoded(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte);
    let encoded =
        |byte: u8| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") };
    text.bytes().map(encoded).collect()
}

/// Source and TOML are mostly ASCII, so in UTF-16 every other byte is zero.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let sample = &bytes[..bytes.len().min(512)];
    let mostly_zero = |offset: usize| {
        let zeros = sample.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0);
        zeros.count() * 4 > sample.len()
    };
    match (mostly_zero(0), mostly_zero(1)) {
        (true, false) => UTF_16BE,
        (false, true) => UTF_16LE,
        _ => UTF_8,
    }
}

/// Whatever isn't UTF-8 is read as Windows-1252, which also covers a file that mixes the two.
fn mend_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    if let Ok(clean) = std::str::from_utf8(bytes) {
        return text + clean;
    }
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text += &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0;
    }
    text
}

fn unify_line_ends(text: &str) -> String {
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
