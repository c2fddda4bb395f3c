//! Shows an expected value beside the actual one, and highlights where they differ.

use anstyle::Style;
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag};
use unicode_width::UnicodeWidthStr;

use super::debug_text;
use super::escaping::escape;
use super::page::{BAD, Colour, DIM, FIELD_WIDTH, GOOD, Line, PLAIN, Page, elide};
use crate::model::judgement::OutputDifference;
use crate::model::text::{count, shorten};
use crate::model::value::{ListDifference, Value};

const CONTEXT_LINES: usize = 2;
const MAX_CHANGED_LINES: usize = 6;
/// Only this many lines after the first difference are compared, so a diff is always quick.
const MAX_LINES_COMPARED: usize = 200;
const MAX_ELEMENTS: usize = 3;
const MAX_VALUE_LINES: usize = 9;

pub fn show(page: &mut Page, expected: &Value, actual: &Value, surplus: Option<&ListDifference>) {
    let (wanted, got) = (expected.to_string(), actual.to_string());
    let fits = wanted.width().max(got.width()) <= FIELD_WIDTH;
    if let Some(surplus) = surplus {
        if fits && wanted.width() + " in any order".len() <= FIELD_WIDTH {
            page.field("expected", [Line::of(PLAIN, wanted).and(DIM, " in any order")]);
            page.field("actual", [Line::of(PLAIN, got)]);
        } else {
            page.field("expected", [Line::of(PLAIN, size(expected)).and(DIM, " in any order")]);
            page.field("actual", [Line::of(PLAIN, size(actual))]);
        }
        elements(page, "missing", GOOD, &surplus.missing);
        elements(page, "extra", BAD, &surplus.extra);
        return;
    }
    if fits || !is_nested(expected) && !is_nested(actual) {
        let [wanted, got] = emphasise(&wanted, &got, FIELD_WIDTH, page.colour);
        page.field("expected", wanted);
        page.field("actual", got);
    } else {
        by_line(
            page,
            "result",
            ["expected", "actual"],
            &lines(expected, true),
            &lines(actual, true),
        );
    }
    if !fits {
        page.field("differs", [Line::of(PLAIN, first_difference(expected, actual))]);
    }
}

/// Shows the two sides of a failed assertion. Nothing says which of them is the expected one.
pub fn show_sides(page: &mut Page, left: &str, right: &str) {
    let fits = left.width().max(right.width()) <= FIELD_WIDTH
        && !left.contains('\n')
        && !right.contains('\n');
    if fits || left == right || !debug_text::is_nested(left) && !debug_text::is_nested(right) {
        let [left, right] = emphasise(left, right, FIELD_WIDTH, page.colour);
        page.field("left", left);
        page.field("right", right);
    } else {
        by_line(
            page,
            "result",
            ["left", "right"],
            &debug_text::lines(left),
            &debug_text::lines(right),
        );
    }
}

pub fn show_output(page: &mut Page, difference: &OutputDifference) {
    let [expected, actual] =
        [&difference.expected, &difference.actual].map(|it| Vec::from_iter(it.lines().map(escape)));
    let label = if difference.name == "stdout" { "output" } else { "written" };
    by_line(page, label, ["expected", "actual"], &expected, &actual);
}

/// Lays out one value that isn't compared with another.
pub fn value(style: Style, value: &Value) -> Vec<Line> {
    let lines = lines(value, false)
        .into_iter()
        .map(|line| Line::of(style, shorten(&line, FIELD_WIDTH - 1)));
    elide(lines.collect(), MAX_VALUE_LINES)
}

fn elements(page: &mut Page, label: &str, style: Style, elements: &[Value]) {
    let mut lines: Vec<_> =
        elements.iter().take(MAX_ELEMENTS).flat_map(|element| value(style, element)).collect();
    if elements.len() > MAX_ELEMENTS {
        lines.push(Line::of(DIM, format!("and {} more", elements.len() - MAX_ELEMENTS)));
    }
    page.field(label, lines);
}

fn parts(value: &Value) -> &[Value] {
    match value {
        Value::List(parts) | Value::Tuple(parts) | Value::Set(parts) | Value::Variant(_, parts) => {
            parts
        }
        Value::Record(record) => &record.fields,
        _ => &[],
    }
}

fn name(value: &Value) -> Option<&str> {
    match value {
        Value::Variant(name, _) => Some(name),
        Value::Record(record) => Some(&record.name),
        _ => None,
    }
}

fn size(value: &Value) -> String {
    count(parts(value).len(), "element")
}

/// Whether `value` reads better with each element on a line of its own.
fn is_nested(value: &Value) -> bool {
    let is_plain = |part: &Value| {
        matches!(part, Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Char(_))
    };
    matches!(value, Value::Map(_)) || !parts(value).iter().all(is_plain)
}

fn first_difference(mut expected: &Value, mut actual: &Value) -> String {
    let mut path = String::new();
    // If the lengths differ, every element after a missing one would seem wrong.
    let is_same_length = |a: &Value, b: &Value| parts(a).len() == parts(b).len();
    while let Some(index) =
        parts(expected).iter().zip(parts(actual)).position(|(wanted, got)| wanted != got)
    {
        if name(expected) != name(actual) {
            break;
        }
        path += &match expected {
            Value::List(_) => format!("[{index}]"),
            Value::Record(record) => format!(".{}", record.names[index]),
            _ => format!(".{index}"),
        };
        if !is_same_length(expected, actual) {
            let got = parts(actual).len();
            return format!("first at {path}; expected {}, got {got}", size(expected));
        }
        (expected, actual) = (&parts(expected)[index], &parts(actual)[index]);
    }
    let place = if path.is_empty() { path } else { format!(" at {path}") };
    match (expected, actual) {
        (Value::List(_), Value::List(got)) => {
            format!("in length{place}: expected {}, got {}", size(expected), got.len())
        }
        (Value::Str(wanted), Value::Str(got)) => {
            format!("first{place} after {}", count(common_prefix(wanted, got), "character"))
        }
        _ if place.is_empty() => "as shown".into(),
        _ => format!("first{place}"),
    }
}

/// Lays out `value` over as many lines as it needs. With `is_expanded`, the outermost elements get
/// lines of their own even if they would fit on one.
fn lines(value: &Value, is_expanded: bool) -> Vec<String> {
    nested_lines("", value, "", 0, is_expanded)
}

fn nested_lines(
    before: &str,
    value: &Value,
    after: &str,
    depth: usize,
    is_expanded: bool,
) -> Vec<String> {
    let indent = "  ".repeat(depth);
    let flat = format!("{indent}{before}{value}{after}");
    let (opening, closing) = match value {
        _ if !is_expanded && (flat.len() <= FIELD_WIDTH - 2 || !is_nested(value)) => {
            return vec![flat];
        }
        Value::List(_) => ("[".into(), ']'),
        Value::Set(_) | Value::Map(_) => ("{".into(), '}'),
        Value::Tuple(_) => ("(".into(), ')'),
        Value::Variant(name, fields) if !fields.is_empty() => (format!("{name}("), ')'),
        Value::Record(record) => (format!("{} {{", record.name), '}'),
        _ => return vec![value.to_string()],
    };
    let mut lines = vec![format!("{indent}{before}{opening}")];
    if let Value::Map(entries) = value {
        for (key, value) in entries {
            lines.extend(nested_lines(&format!("{key}: "), value, ",", depth + 1, false));
        }
    }
    for (index, part) in parts(value).iter().enumerate() {
        let label = match value {
            Value::Record(record) => format!("{}: ", record.names[index]),
            _ => String::new(),
        };
        lines.extend(nested_lines(&label, part, ",", depth + 1, false));
    }
    lines.push(format!("{indent}{closing}{after}"));
    lines
}

/// `similar`'s own function for this would have students compile all its algorithms, for each type.
fn changes(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut capture = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut capture, old, 0..old.len(), new, 0..new.len());
    capture.into_inner().into_inner().into_ops()
}

/// Shows a unified diff of the first place where the two values differ.
fn by_line(page: &mut Page, label: &str, names: [&str; 2], expected: &[String], actual: &[String]) {
    let same = expected.iter().zip(actual).take_while(|(wanted, got)| wanted == got).count();
    let skipped = same.saturating_sub(CONTEXT_LINES);
    let [expected, actual] =
        [expected, actual].map(|lines| &lines[skipped..lines.len().min(same + MAX_LINES_COMPARED)]);
    let [old, new] = [expected, actual].map(|it| Vec::from_iter(it.iter().map(String::as_str)));
    let changes = changes(&old, &new);
    let hunk =
        similar::group_diff_ops(changes, CONTEXT_LINES).into_iter().next().unwrap_or_default();

    let marked = |sign: &str, style: Style, lines: Vec<Line>| -> Vec<Line> {
        let signs = [sign].into_iter().chain(std::iter::repeat("  "));
        lines.into_iter().zip(signs).map(|(line, sign)| Line::of(style, sign).then(line)).collect()
    };
    let whole = |sign: &str, style: Style, lines: &[String]| {
        let lines = lines
            .iter()
            .map(|line| Line::of(style, sign).and(style, shorten(line, FIELD_WIDTH - 3)));
        elide(lines.collect(), MAX_CHANGED_LINES)
    };
    let mut shown = Vec::new();
    for (tag, old, new) in hunk.iter().map(DiffOp::as_tag_tuple) {
        if tag == DiffTag::Equal {
            shown.extend(whole("  ", PLAIN, &expected[old]));
        } else if old.len() == new.len() && old.len() <= MAX_CHANGED_LINES {
            for (wanted, got) in expected[old].iter().zip(&actual[new]) {
                let [wanted, got] = emphasise(wanted, got, FIELD_WIDTH - 2, page.colour);
                shown.extend([marked("- ", GOOD, wanted), marked("+ ", BAD, got)].concat());
            }
        } else {
            shown.extend(whole("- ", GOOD, &expected[old]));
            shown.extend(whole("+ ", BAD, &actual[new]));
        }
    }
    let is_cut = shown.len() > 4 * MAX_CHANGED_LINES
        || hunk.last().is_some_and(|last| last.old_range().end < expected.len());
    shown.truncate(4 * MAX_CHANGED_LINES);

    let cut = |is_cut: bool| is_cut.then(|| Line::of(DIM, "  …"));
    let legend = Line::of(GOOD, format!("- {}", names[0]))
        .and(PLAIN, "   ")
        .and(BAD, format!("+ {}", names[1]));
    let lines = [legend].into_iter().chain(cut(skipped > 0)).chain(shown).chain(cut(is_cut));
    page.field(label, lines);
}

fn common_prefix(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()
}

/// Cuts both texts to `width` around their first difference, and highlights what differs. Without
/// colour, a second line of carets marks the differences.
fn emphasise(expected: &str, actual: &str, width: usize, colour: Colour) -> [Vec<Line>; 2] {
    let is_long = expected.width().max(actual.width()) > width;
    let skipped =
        if is_long { common_prefix(expected, actual).saturating_sub(width / 3) } else { 0 };
    let window = |text: &str| {
        let start = text.char_indices().nth(skipped).map_or(text.len(), |(start, _)| start);
        // The cut moves back to a nearby space, so that it doesn't split a number.
        let start = text[..start]
            .rfind(' ')
            .filter(|space| start - space < 12)
            .map_or(start, |space| space + 1);
        let rest = if start > 0 { format!("…{}", &text[start..]) } else { text.to_owned() };
        // More text is compared than is shown, so that the cut isn't taken for a difference.
        shorten(&rest, 3 * width)
    };
    let (expected, actual) = (window(expected), window(actual));
    let (old, new) = (words(&expected), words(&actual));
    let changes = changes(&old, &new);
    let is_alike = changes.iter().any(|change| change.tag() == DiffTag::Equal);

    let side = |words: &[&str], range: fn(&DiffOp) -> std::ops::Range<usize>, style: Style| {
        let (mut line, mut carets) = (Line::default(), String::new());
        let mut left = if words.concat().width() > width { width - 1 } else { width };
        for change in &changes {
            let (whole, differs) = (words[range(change)].concat(), change.tag() != DiffTag::Equal);
            let text = shorten(&whole, left);
            // A trailing separator isn't highlighted, unless nothing else differs.
            let trimmed = match text.trim_end_matches([',', ' ', '…']) {
                "" => text.trim_end_matches('…'),
                trimmed => trimmed,
            };
            carets += &if differs { "^" } else { " " }.repeat(trimmed.width());
            carets += &" ".repeat(text[trimmed.len()..].width());
            line = line
                .and(if differs { style.bold().underline() } else { PLAIN }, trimmed)
                .and(PLAIN, &text[trimmed.len()..]);
            let Some(rest) = left.checked_sub(whole.chars().count()) else { break };
            left = rest;
        }
        let carets = (colour == Colour::Off && is_alike && carets.contains('^'))
            .then(|| Line::of(PLAIN, carets));
        [line].into_iter().chain(carets).collect()
    };
    [side(&old, DiffOp::old_range, GOOD), side(&new, DiffOp::new_range, BAD)]
}

/// Splits `text` into whole numbers and words, and single other characters.
fn words(text: &str) -> Vec<&str> {
    let is_in_word = |character: char| character.is_alphanumeric() || "-._".contains(character);
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match rest.find(|character| !is_in_word(character)) {
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(rest.len()),
        };
        let (word, after) = rest.split_at(length);
        words.push(word);
        rest = after;
    }
    words
}
