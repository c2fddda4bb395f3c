//! Compares what a program wrote with what it should have, in time that is linear in their length.

use serde::Deserialize;

/// Equal stretches are skipped in pieces of this size, which is quick even in a debug build.
const CHUNK_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compare {
    /// Ignores the kind of line end, spaces at the ends of lines, and empty lines at the end.
    #[default]
    Lines,
    Exact,
    /// Ignores all spacing.
    Words,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct OutputComparison {
    pub compare: Compare,
    /// Two words that are numbers may differ by this share of the larger, or by the absolute amount.
    pub tolerance: f64,
    pub absolute_tolerance: f64,
}

/// The offsets at which two outputs first differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    pub expected: usize,
    pub actual: usize,
}

/// A kind of difference that is easy to overlook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slight {
    LineEnds,
    Spaces,
    LetterCase,
}

impl OutputComparison {
    pub fn mismatch(self, expected: &[u8], actual: &[u8]) -> Option<Mismatch> {
        if expected == actual {
            return None;
        }
        let same = common_prefix(expected, actual);
        let start = line_start(expected, same);
        let [wanted, got] = [expected, actual].map(|text| &text[start..]);
        let [wanted, got] = match self.compare {
            Compare::Exact => return Some(Mismatch { expected: same, actual: same }),
            Compare::Lines => first_unlike(lines(wanted), lines(got), |a, b| a == b),
            Compare::Words => first_unlike(words(wanted), words(got), |a, b| self.is_alike(a, b)),
        }?;
        let within = match (self.compare, wanted.zip(got)) {
            (Compare::Lines, Some((wanted, got))) => common_prefix(wanted, got),
            _ => 0,
        };
        let offset = |text: &[u8], part: Option<&[u8]>| {
            part.map_or(text.len(), |part| part.as_ptr().addr() - text.as_ptr().addr() + within)
        };
        Some(Mismatch { expected: offset(expected, wanted), actual: offset(actual, got) })
    }

    fn is_alike(self, expected: &[u8], actual: &[u8]) -> bool {
        let number =
            |word| str::from_utf8(word).ok()?.parse::<f64>().ok().filter(|it| it.is_finite());
        let is_near = |(a, b): (f64, f64)| {
            (a - b).abs() <= self.absolute_tolerance.max(self.tolerance * a.abs().max(b.abs()))
        };
        expected == actual
            || self.tolerance + self.absolute_tolerance > 0.0
                && number(expected).zip(number(actual)).is_some_and(is_near)
    }

    /// Returns the one way in which two outputs that don't match differ, if it is a slight one.
    pub fn slight_difference(self, expected: &[u8], actual: &[u8]) -> Option<Slight> {
        let start = line_start(expected, common_prefix(expected, actual));
        let [expected, actual] = [expected, actual].map(|text| &text[start..]);
        let is_same_without = |ignored: &[u8]| {
            let is_kept = |byte: &&u8| !ignored.contains(byte);
            expected.iter().filter(is_kept).eq(actual.iter().filter(is_kept))
        };
        let lower = |text| String::from_utf8_lossy(text).to_lowercase().into_bytes();
        if is_same_without(b"\r\n") {
            Some(Slight::LineEnds)
        } else if is_same_without(b"\r\n\t ") {
            Some(Slight::Spaces)
        } else {
            let is_text = [expected, actual].iter().all(|it| str::from_utf8(it).is_ok());
            (is_text && self.mismatch(&lower(expected), &lower(actual)).is_none())
                .then_some(Slight::LetterCase)
        }
    }
}

/// Returns the offset of the start of the line that `offset` is in.
pub fn line_start(text: &[u8], offset: usize) -> usize {
    text[..offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1)
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.chunks_exact(CHUNK_BYTES).zip(b.chunks_exact(CHUNK_BYTES));
    let start = CHUNK_BYTES * chunks.take_while(|(a, b)| a == b).count();
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = Some(text.trim_ascii_end()).filter(|text| !text.is_empty());
    text.into_iter().flat_map(|text| text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Returns the first pair of parts that aren't alike. A side that has ended has none.
fn first_unlike<'a>(
    mut expected: impl Iterator<Item = &'a [u8]>,
    mut actual: impl Iterator<Item = &'a [u8]>,
    is_alike: impl Fn(&[u8], &[u8]) -> bool,
) -> Option<[Option<&'a [u8]>; 2]> {
    loop {
        match [expected.next(), actual.next()] {
            [None, None] => return None,
            [Some(a), Some(b)] if is_alike(a, b) => {}
            pair => return Some(pair),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by(compare: Compare) -> OutputComparison {
        OutputComparison { compare, ..OutputComparison::default() }
    }

    #[test]
    fn a_comparison_accepts_just_what_its_plain_definition_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || {
            String::from_iter(
                (0..random.usize(..7))
                    .flat_map(|_| random.choice(['a', 'b', ' ', '\r', '\n', '\n'])),
            )
        };
        let by_line = |text: &str| {
            Vec::from_iter(text.split('\n').map(str::trim_end)).join("\n").trim_end().to_owned()
        };
        for _ in 0..20_000 {
            let (a, b) = (text(), text());
            let accepts = |compare| by(compare).mismatch(a.as_bytes(), b.as_bytes()).is_none();
            assert_eq!(accepts(Compare::Exact), a == b, "{a:?} {b:?}");
            assert_eq!(accepts(Compare::Lines), by_line(&a) == by_line(&b), "{a:?} {b:?}");
            assert_eq!(
                accepts(Compare::Words),
                a.split_whitespace().eq(b.split_whitespace()),
                "{a:?} {b:?}"
            );
        }
    }

    #[test]
    fn a_mismatch_is_found_at_its_place_in_each_text() {
        let mismatch = by(Compare::Lines).mismatch(b"a\nbc\n", b"a  \r\nbd\n");
        assert_eq!(mismatch, Some(Mismatch { expected: 3, actual: 6 }));
    }
}
