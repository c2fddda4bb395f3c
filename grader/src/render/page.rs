//! Styled lines of text. All text is escaped on its way out, so nothing that a
//! submission wrote can move the cursor or pass for the grader's colours.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub const WIDTH: usize = 80;
/// Where the text beside a label starts.
const LABEL_WIDTH: usize = 12;
/// The room beside a label.
pub const ROOM: usize = WIDTH - LABEL_WIDTH;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTE: Style = AnsiColor::Yellow.on_default();
pub const LABEL: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    On,
    Off,
    /// As elements, for a `<pre>`.
    Html,
}

#[derive(Clone, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn of(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.0.push((style, escape(text.as_ref()).replace('\n', "\\n")));
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }
}

pub struct Page {
    pub colour: Colour,
    text: String,
}

impl Page {
    pub fn new(colour: Colour) -> Self {
        Self { colour, text: String::new() }
    }

    pub fn line(&mut self, line: Line) {
        for (style, text) in line.0 {
            let _ = match self.colour {
                Colour::On => write!(self.text, "{style}{text}{style:#}"),
                Colour::Off => write!(self.text, "{text}"),
                Colour::Html => write!(self.text, "{}", super::html::span(style, &text)),
            };
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// One empty line, however often it is asked for.
    pub fn gap(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// `lines` in a column, with `label` beside the first.
    pub fn field(&mut self, label: &str, lines: impl IntoIterator<Item = Line>) {
        for (index, line) in lines.into_iter().enumerate() {
            let label = if index == 0 { label } else { "" };
            self.line(
                Line::of(PLAIN, "  ")
                    .and(LABEL, format!("{label:<0$}", LABEL_WIDTH - 2))
                    .then(line),
            );
        }
    }

    pub fn paragraph(&mut self, style: Style, text: &str) {
        wrap(style, text, WIDTH).into_iter().for_each(|line| self.line(line));
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Breaks at spaces, and keeps the breaks that `text` has.
pub fn wrap(style: Style, text: &str, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_inclusive(' ') {
            if !line.is_empty() && line.width() + word.trim_end().width() > width {
                lines.push(Line::of(style, std::mem::take(&mut line).trim_end()));
            }
            line += word;
        }
        lines.push(Line::of(style, line));
    }
    lines
}

/// At most `most` lines, from both ends.
pub fn elide(mut lines: Vec<Line>, most: usize) -> Vec<Line> {
    if lines.len() > most {
        lines.splice(most / 2..lines.len() - (most - 1) / 2, [Line::of(DIM, "  …")]);
    }
    lines
}

/// Control characters, and those that reverse the direction of text.
pub fn is_dangerous(character: char) -> bool {
    character.is_control() && character != '\n'
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => escaped += "    ",
            _ if is_dangerous(character) => escaped.extend(character.escape_default()),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// "a", "a and b", "a, b and c".
pub fn list(names: &[impl AsRef<str>]) -> String {
    let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
