//! Decodes text as people's editors save it, and formats numbers and long texts for messages.

use std::borrow::Cow;
use std::fmt;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// Returns the bytes as text, and the encoding that they were assumed to have.
fn guess_and_decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A byte-order mark overrules the guess.
    let (text, encoding, _) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    (text, encoding)
}

/// Names the encoding in which [`decode`] reads `bytes`, unless that is UTF-8 or UTF-16.
pub fn legacy_encoding(bytes: &[u8]) -> Option<&'static str> {
    Some(guess_and_decode(bytes).1.name()).filter(|name| !name.starts_with("UTF-"))
}

/// Returns the bytes as text with `\n` line ends, or `None` if they aren't text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _) = guess_and_decode(bytes);
    (!text.contains('\0')).then(|| unify_line_ends(&text))
}

/// Does the same as [`decode`], but refuses a word processor's document too.
pub fn plain(bytes: &[u8]) -> Result<String, NotPlain> {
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

/// The reason why a file isn't plain text, worded to follow the file's name.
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

/// Escapes `text` for use as one part of a URL.
#[cfg(feature = "submit")]
pub fn percent_encoded(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'@');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Turns every kind of line end into `\n`, and drops the ^Z with which DOS ends a file.
fn unify_line_ends(text: &str) -> String {
    let text = text.trim_end_matches('\x1a');
    if !text.contains('\r') {
        return text.to_owned();
    }
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

pub fn shorten(text: &str, max: usize) -> String {
    match text.char_indices().nth(max) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Formats a number with its noun, as in "1 test" or "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Reads a number as people write it, with a decimal point or a decimal comma.
#[cfg(feature = "staff")]
pub fn parse_number(cell: &str) -> Option<f64> {
    // If a number has both a comma and a point, the first of them separates thousands.
    let thousands = match cell.find([',', '.']) {
        Some(first) if cell.contains(',') && cell.contains('.') => &cell[first..=first],
        _ => " ",
    };
    let plain = cell.replace(thousands, "").replace(',', ".").replace(['−', '–'], "-");
    plain.replace(' ', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Returns `text` with spaces in place of what is in `spans`. Everything else stays where it is.
pub fn blanked(text: &str, spans: impl IntoIterator<Item = std::ops::Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for span in spans {
        bytes[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
