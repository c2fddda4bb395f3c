//! Places in source code.

use std::fmt;

/// A line, and a column that is counted in characters. Both start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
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

    /// Returns the byte offset of this position in `text`, or the nearest offset that exists.
    pub fn offset(self, text: &str) -> usize {
        let lines = text.split_inclusive('\n').take(self.line.saturating_sub(1));
        let start: usize = lines.map(str::len).sum();
        let before = text[start..].chars().take(self.column.saturating_sub(1));
        start + before.take_while(|&c| c != '\n').map(char::len_utf8).sum::<usize>()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct Location {
    pub file: String,
    pub position: Position,
}

impl Location {
    /// Parses `file:line:column` from the compiler or a backtrace, and drops the file's folders.
    pub fn parse(text: &str) -> Option<Self> {
        let whole = Self::parse_whole(text)?;
        Some(Self { file: whole.file.rsplit(['/', '\\', ' ']).next()?.into(), ..whole })
    }

    /// Does the same as [`Self::parse`], but keeps the folders.
    pub fn parse_whole(text: &str) -> Option<Self> {
        let (path, numbers) = text.split_once(".rs:")?;
        let mut numbers = numbers.split([':', ' ']).map(|number| number.parse().ok());
        let (line, column) = (numbers.next()??, numbers.next().flatten().unwrap_or(1));
        Some(Self { file: format!("{path}.rs"), position: Position { line, column } })
    }
}

#[derive(Clone, PartialEq, serde::Serialize)]
pub struct SourceLine {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text of the source line.
    pub code: String,
    /// The name of the function that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
