//! Cuts a program's input or output to the part that is worth showing, as text that is safe to show.

use crate::model::judgement::OutputDifference;
use crate::model::output::{Compare, Mismatch, Slight, line_start};

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 8;
const MAX_LINE_BYTES: usize = 400;
/// A line that is cut at its start keeps this much of what stands before the difference.
const LEAD_BYTES: usize = 40;
const MAX_INPUT_LINES: usize = 8;

/// Returns the start of `input`.
pub fn start_of(input: &[u8]) -> String {
    let head = &input[..input.len().min(MAX_INPUT_LINES * MAX_LINE_BYTES)];
    let length =
        head.split_inclusive(|&it| it == b'\n').take(MAX_INPUT_LINES).map(<[u8]>::len).sum();
    as_text(&input[..length]) + if length < input.len() { "…" } else { "" }
}

/// Returns the lines around `mismatch`. If the difference is `slight`, blanks are made visible.
pub fn difference(
    name: &str,
    texts: [&[u8]; 2],
    mismatch: Mismatch,
    compare: Compare,
    slight: Option<Slight>,
) -> OutputDifference {
    let shows_blanks = matches!(slight, Some(Slight::Spaces | Slight::LineEnds));
    let around = |text: &[u8], offset: usize| {
        let (mut start, own) = (line_start(text, offset), line_start(text, offset));
        // Words may differ within the tolerance on the lines before, and that would mislead.
        for _ in (0..LINES_BEFORE).filter(|_| compare != Compare::Words) {
            start = line_start(text, start.saturating_sub(1));
        }
        let mut shown = String::new();
        for line in
            text[start..].split_inclusive(|&it| it == b'\n').take(LINES_BEFORE + LINES_AFTER)
        {
            let is_far = start == own && offset - own > MAX_LINE_BYTES / 2;
            start += line.len();
            let rest = if is_far { &line[offset - own - LEAD_BYTES..] } else { line };
            let kept = as_text(&rest[..rest.len().min(MAX_LINE_BYTES)]);
            let kept = match compare {
                Compare::Exact if shows_blanks => visible(&kept.replace('\n', "␊")),
                Compare::Exact => kept.trim_end_matches('\n').into(),
                _ if shows_blanks => visible(kept.trim_end()),
                _ => kept.trim_end().into(),
            };
            let cut = |is_cut: bool| if is_cut { "…" } else { "" };
            shown.extend([cut(is_far), &kept, cut(rest.len() > MAX_LINE_BYTES), "\n"]);
        }
        shown
    };
    OutputDifference {
        name: name.into(),
        expected: around(texts[0], mismatch.expected),
        actual: around(texts[1], mismatch.actual),
    }
}

fn visible(text: &str) -> String {
    text.replace(' ', "·").replace('\t', "→").replace('\r', "␍")
}

/// Writes each byte that isn't UTF-8 as an escape, such as `\xff`.
fn as_text(bytes: &[u8]) -> String {
    let chunk = |it: std::str::Utf8Chunk| format!("{}{}", it.valid(), it.invalid().escape_ascii());
    bytes.utf8_chunks().map(chunk).collect()
}
