//! Lays out styled lines of text. All text is escaped as it is added, so nothing that a submission
//! wrote can move the cursor or imitate the grader's colours.

use std::fmt::Write;

use anstyle::{AnsiColor, Effects, Style};
use unicode_width::UnicodeWidthStr;

use super::escaping::{Text, escape};

pub const WIDTH: usize = 80;
const LABEL_WIDTH: usize = 12;
/// The width that is left for a field's text, to the right of its label.
pub const FIELD_WIDTH: usize = WIDTH - LABEL_WIDTH;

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
    /// Styles become `<span>` elements, for use inside a `<pre>`.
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
                Colour::Html => write!(self.text, "{}", html_span(style, &text)),
            };
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn gap(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Adds `lines` as a column, with `label` beside the first. Without lines, it adds nothing.
    pub fn field(&mut self, label: &str, lines: impl IntoIterator<Item = Line>) {
        for (index, line) in lines.into_iter().enumerate() {
            let label = if index == 0 { label } else { "" };
            let label = format!("{label:<0$}", LABEL_WIDTH - 2);
            self.line(Line::of(PLAIN, "  ").and(LABEL, label).then(line));
        }
    }

    pub fn paragraph(&mut self, style: Style, text: &str) {
        wrap(style, text, WIDTH).into_iter().for_each(|line| self.line(line));
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Breaks `text` into lines at spaces, and keeps the line breaks that it already has.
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

/// Replaces the middle of `lines` with an ellipsis if there are more than `max_lines`.
pub fn elide(mut lines: Vec<Line>, max_lines: usize) -> Vec<Line> {
    if lines.len() > max_lines {
        lines.splice(max_lines / 2..lines.len() - (max_lines - 1) / 2, [Line::of(DIM, "  …")]);
    }
    lines
}

/// Wraps `text` in a `<span>` whose classes stand for the terminal's `style`.
fn html_span(style: Style, text: &str) -> String {
    let colours = [(GOOD, "good"), (BAD, "bad"), (NOTE, "note"), (LABEL, "label")];
    let effects =
        [(Effects::BOLD, "bold"), (Effects::DIMMED, "dim"), (Effects::UNDERLINE, "differs")];
    let colour = colours.iter().filter(|(it, _)| it.get_fg_color() == style.get_fg_color());
    let effects = effects.iter().filter(|(it, _)| style.get_effects().contains(*it));
    let classes: Vec<_> = colour.map(|it| it.1).chain(effects.map(|it| it.1)).collect();
    if classes.is_empty() || text.is_empty() {
        Text(text).to_string()
    } else {
        format!("<span class=\"{}\">{}</span>", classes.join(" "), Text(text))
    }
}

/// Joins `names` as in "a", "a and b" or "a, b and c".
pub fn list(names: &[impl AsRef<str>]) -> String {
    let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
