//! Says in words how an output differs from the expected one.

use crate::model::output::{Compare, Mismatch, Slight};
use crate::model::text::shorten;

const MAX_WORD_CHARS: usize = 40;

/// Returns sentences about `subject`, such as "The output". The expected text comes first.
pub fn describe(
    subject: &str,
    [expected, actual]: [&[u8]; 2],
    mismatch: Mismatch,
    compare: Compare,
    slight: Option<Slight>,
) -> String {
    let line = 1 + actual[..mismatch.actual].iter().filter(|&&byte| byte == b'\n').count();
    let how = match slight {
        _ if actual.is_empty() => "is empty".into(),
        Some(Slight::LineEnds) => format!("differs only in its line ends, first on line {line}"),
        Some(Slight::Spaces) => format!("differs only in its spaces, first on line {line}"),
        Some(Slight::LetterCase) => format!("differs only in letter case, first on line {line}"),
        None if mismatch.actual == actual.len() => "ends too soon".into(),
        None if mismatch.expected == expected.len() => {
            format!("should have ended, but goes on at line {line}")
        }
        None => format!("differs first on line {line}"),
    };
    let detail = match (str::from_utf8(expected), str::from_utf8(actual)) {
        (Ok(_), Err(_)) => Some(r" It isn't UTF-8, so some bytes are shown as `\xNN`.".into()),
        _ if slight == Some(Slight::LineEnds) && compare == Compare::Lines => {
            Some(" A line break is missing there, or shouldn't be there.".into())
        }
        (Ok(expected), Ok(actual)) => unlike_parts(expected, actual, mismatch, compare),
        (Err(_), _) => None,
    };
    format!("{subject} {how}.{}", detail.unwrap_or_default())
}

/// Names what differs where a diff may not show it: words, which may stand on different lines, and
/// characters that may look alike.
fn unlike_parts(
    expected: &str,
    actual: &str,
    mismatch: Mismatch,
    compare: Compare,
) -> Option<String> {
    let [wanted, got] = [(expected, mismatch.expected), (actual, mismatch.actual)]
        .map(|(text, offset)| &text[text.floor_char_boundary(offset)..]);
    if compare == Compare::Words {
        let word =
            |text: &str| Some(shorten(text.split_ascii_whitespace().next()?, MAX_WORD_CHARS));
        return Some(format!(" It has {:?} in place of {:?}.", word(got)?, word(wanted)?));
    }
    let (wanted, got) = (wanted.chars().next()?, got.chars().next()?);
    let name = |it: char| format!("{it:?} (U+{:04X})", u32::from(it));
    (!wanted.is_ascii() || !got.is_ascii())
        .then(|| format!(" It has {} in place of {}.", name(got), name(wanted)))
}
