//! Reads CSV files as spreadsheets save them, and writes them so that spreadsheets read them right.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::model::error::{Blame, Error, Result};
use crate::model::text;
use crate::model::units::Bytes;
use crate::os::files;

const MAX_BYTES: Bytes = Bytes::mib(64);
/// The header may come after a title, but it must be within this many rows of the top.
const MAX_TITLE_ROWS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sheet {
    pub path: PathBuf,
    pub delimiter: u8,
    pub header: Vec<String>,
    /// Blank rows are left out, and short rows are padded to the header's length.
    pub rows: Vec<SheetRow>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SheetRow {
    pub line: u64,
    pub cells: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum SheetSource<'a> {
    Disk(&'a Path),
    Upload { name: &'a str, content: &'a [u8] },
}

impl<'a> SheetSource<'a> {
    fn path(self) -> &'a Path {
        match self {
            Self::Disk(path) => path,
            Self::Upload { name, .. } => name.as_ref(),
        }
    }

    fn text(self) -> Result<String> {
        let content = match self {
            Self::Disk(path) => Cow::Owned(files::read_bytes(path, MAX_BYTES)?),
            Self::Upload { content, .. } => Cow::Borrowed(content),
        };
        let name = self.path().display();
        // Giving a workbook the ending `.csv` doesn't convert it.
        let is_office_file = [&b"PK\x03\x04"[..], b"\xd0\xcf\x11\xe0"]
            .iter()
            .any(|signature| content.starts_with(signature));
        if is_workbook(self.path()) || is_office_file {
            return Err(Error::Unusable(format!(
                "{name} is a workbook or an archive; open the sheet and save it as CSV"
            )));
        }
        text::plain(&content).map_err(|why| Error::Unusable(format!("{name} {why}")))
    }
}

pub fn is_workbook(path: &Path) -> bool {
    const ENDINGS: [&str; 7] = ["xlsx", "xlsm", "xlsb", "xls", "ods", "fods", "numbers"];
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)))
}

impl Sheet {
    /// Reads a sheet whose header is the first row that `is_header` accepts, given the
    /// [`title_key`] of each cell. `wanted` describes that header for the error message.
    pub fn read(
        source: SheetSource,
        wanted: &str,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Self> {
        let path = source.path();
        let text = source.text()?;
        let sheet = |delimiter: u8| {
            let mut rows = parse_rows(&text, delimiter);
            let titles =
                |row: &SheetRow| Vec::from_iter(row.cells.iter().map(|cell| title_key(cell)));
            let is_narrow =
                |row: &SheetRow| row.cells.iter().filter(|it| !it.is_empty()).count() < 2;
            let top = 0..rows.len().min(MAX_TITLE_ROWS);
            let candidates = top.filter(|&index| is_header(&titles(&rows[index])));
            // A one-cell title such as "Students" can pass for a header, so wider rows win.
            let start = candidates.min_by_key(|&index| is_narrow(&rows[index]))?;
            let header = rows.drain(..=start).next_back()?.cells;
            // Sheets that were pasted together repeat the header.
            rows.retain(|row| row.cells != header);
            for row in &mut rows {
                row.cells.resize(row.cells.len().max(header.len()), String::new());
            }
            Some(Self { path: path.to_owned(), delimiter, header, rows })
        };
        let sheets = [b'|', b'\t', b';', b','].into_iter().filter_map(sheet);
        let sheet = sheets.max_by_key(|sheet| sheet.header.len()).ok_or_else(|| {
            Error::Unusable(format!("{} has no header row with {wanted}", path.display()))
        })?;
        sheet.check_shape()?;
        Ok(sheet)
    }

    /// Rejects a stray delimiter or quote, which would silently shift cells or swallow rows.
    fn check_shape(&self) -> Result<()> {
        for row in &self.rows {
            if row.cells[self.header.len()..].iter().any(|cell| !cell.is_empty()) {
                return Err(self.mistake(row, "this row has more cells than the header; put quotes round a cell that has the separator in it"));
            }
            let is_row = |line: &str| {
                line.bytes().filter(|&byte| byte == self.delimiter).count() + 1 == self.header.len()
            };
            let has_rows =
                |cell: &String| cell.lines().count() > 1 && cell.lines().skip(1).all(is_row);
            if self.header.len() < 8 && row.cells.iter().any(has_rows) {
                return Err(self.mistake(row, "a quote in this row isn't closed"));
            }
        }
        Ok(())
    }

    pub fn titles(&self) -> Vec<String> {
        self.header.iter().map(|cell| title_key(cell)).collect()
    }

    /// Returns the index of the column with the first of `titles` that the header has.
    pub fn column(&self, titles: &[&str]) -> Option<usize> {
        titles
            .iter()
            .find_map(|wanted| self.header.iter().position(|cell| title_key(cell) == *wanted))
    }

    pub fn mistake(&self, row: &SheetRow, message: &str) -> Error {
        Error::Unusable(format!("{}:{}: {message}", self.path.display(), row.line))
    }

    /// Returns a cell that holds a student's id, and fails if a spreadsheet has rounded it.
    pub fn id<'a>(&self, row: &'a SheetRow, column: usize) -> Result<&'a str> {
        let id = &row.cells[column];
        if is_rounded(id) {
            return Err(self.mistake(row, &format!("a spreadsheet has rounded the id `{id}`; format the column as text and save it again")));
        }
        Ok(id)
    }
}

/// Splits `text` into rows, and drops blank rows and Markdown's code fences.
fn parse_rows(text: &str, delimiter: u8) -> Vec<SheetRow> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    // The CSV reader places a row at the start of any blank lines before it, so they are skipped.
    let line = |at: &csv::Position| {
        let blank_lines = text[at.byte() as usize..].bytes().take_while(|&byte| byte == b'\n');
        at.line() + blank_lines.count() as u64
    };
    let row = |record: csv::StringRecord| SheetRow {
        line: record.position().map_or(0, line),
        cells: record.iter().map(clean).collect(),
    };
    let has_content =
        |row: &SheetRow| row.cells.iter().any(|it| !it.is_empty() && !it.starts_with("```"));
    let records = builder.from_reader(text.as_bytes()).into_records();
    records.map_while(|record| record.ok()).map(row).filter(has_content).collect()
}

/// Tells whether a spreadsheet has turned a long number into something like `1.23457E+11`.
pub fn is_rounded(id: &str) -> bool {
    id.to_uppercase().contains("E+") && text::parse_number(id).is_some()
}

/// Tells whether a cell is empty or has a placeholder such as "N/A".
pub fn is_blank(cell: &str) -> bool {
    ["", "none", "na", "nogroup"].contains(&&*title_key(cell))
}

fn clean(cell: &str) -> String {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}');
    // People write `="007"` or `'007` to make a spreadsheet keep leading zeros.
    let inner = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let digits = cell
        .strip_prefix('\'')
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || "=+-@".contains(c)));
    // The CSV reader leaves the quotes in a cell that begins with a space.
    let quoted = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|rest| !rest.contains('"'));
    inner.or(digits).or(quoted).unwrap_or(cell).replace('\u{a0}', " ")
}

/// Normalises a column's title: `SIS User ID`, `sis_user_id` and `SISUserId` become `sisuserid`.
pub fn title_key(cell: &str) -> String {
    cell.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Normalises an id, so that letter case, leading zeros and a trailing `.0` make no difference.
pub fn id_key(id: &str) -> String {
    let digits =
        [".0", ",0", ".00", ",00"].iter().find_map(|zeros| id.strip_suffix(zeros)).unwrap_or(id);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("0{}", digits.trim_start_matches('0'))
    } else {
        // macOS stores an accent in a file's name apart from its letter.
        id.to_lowercase().nfc().collect()
    }
}

/// Writes CSV with no byte-order mark, which a script or platform may take for part of a title.
pub fn write(delimiter: u8, rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    write_cells(delimiter, rows, as_text)
}

/// Writes CSV for Excel, which would otherwise garble accents and take ids for numbers.
pub fn write_for_excel(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    /// Excel shows a longer number as `1.23457E+11`.
    const MAX_DIGITS: usize = 11;
    let keep_digits = |cell: String| {
        let would_change = cell.len() > MAX_DIGITS || cell.len() > 1 && cell.starts_with('0');
        if would_change && cell.bytes().all(|byte| byte.is_ascii_digit()) {
            format!("=\"{cell}\"")
        } else {
            as_text(cell)
        }
    };
    write_cells(b',', rows, keep_digits).map(with_byte_order_mark)
}

/// Excel reads a CSV file as UTF-8 only if it begins with this mark.
pub fn with_byte_order_mark(csv: Vec<u8>) -> Vec<u8> {
    ["\u{feff}".as_bytes(), &csv].concat()
}

fn write_cells(
    delimiter: u8,
    rows: impl IntoIterator<Item = Vec<String>>,
    escape: impl Fn(String) -> String,
) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.into_iter().map(&escape)).or_machine("can't write CSV")?;
    }
    writer.into_inner().or_machine("can't write CSV")
}

/// Escapes a cell that begins like a formula, since a spreadsheet would run it.
fn as_text(cell: String) -> String {
    let cell = crate::render::escape(&cell);
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
        && text::parse_number(&cell).is_none()
        && cell != "-";
    if is_formula { format!("'{cell}") } else { cell }
}
