//! CSV files, as spreadsheets save them and as spreadsheets will read them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::model::error::{Blame, Error, Result};
use crate::model::text;
use crate::model::units::Bytes;
use crate::os::files;

const MAX_BYTES: Bytes = Bytes::mib(64);
/// How far down the header may be, below a title.
const MAX_TITLE_ROWS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sheet {
    pub path: PathBuf,
    pub delimiter: u8,
    pub header: Vec<String>,
    /// Without blank ones. Each is at least as long as the header.
    pub rows: Vec<Row>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// Where a sheet comes from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Disk(&'a Path),
    Upload { name: &'a str, content: &'a [u8] },
}

impl<'a> Source<'a> {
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
    /// The header is the first row that `is_header` accepts, given its [`title`]s. `wanted` describes it.
    pub fn read(
        source: Source,
        wanted: &str,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Self> {
        let path = source.path();
        let text = source.text()?;
        let sheet = |delimiter: u8| {
            let mut reader = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let row = |record: csv::StringRecord| Row {
                // The reader counts the blank lines before a row with the row before.
                line: record.position().map_or(0, |at| {
                    at.line()
                        + text[at.byte() as usize..]
                            .bytes()
                            .take_while(|&byte| byte == b'\n')
                            .count() as u64
                }),
                cells: record.iter().map(clean).collect(),
            };
            let rows = reader.records().map_while(|record| record.ok()).map(row);
            let mut rows: Vec<_> = rows
                .filter(|row| {
                    row.cells.iter().any(|cell| !cell.is_empty() && !cell.starts_with("```"))
                })
                .collect();
            let titles = |row: &Row| Vec::from_iter(row.cells.iter().map(|cell| title(cell)));
            // A title of one cell may well be the word "Students", so a wider row is preferred.
            let candidates = rows
                .iter()
                .enumerate()
                .take(MAX_TITLE_ROWS)
                .filter(|(_, row)| is_header(&titles(row)));
            let (start, _) = candidates.min_by_key(|(_, row)| {
                row.cells.iter().filter(|cell| !cell.is_empty()).count() < 2
            })?;
            let header = rows.drain(..=start).next_back()?.cells;
            // Sheets that were pasted together repeat it.
            rows.retain(|row| row.cells != header);
            rows.iter_mut()
                .for_each(|row| row.cells.resize(row.cells.len().max(header.len()), String::new()));
            Some(Self { path: path.to_owned(), delimiter, header, rows })
        };
        let widest = [b'|', b'\t', b';', b',']
            .into_iter()
            .filter_map(sheet)
            .max_by_key(|sheet| sheet.header.len());
        let sheet = widest.ok_or_else(|| {
            Error::Unusable(format!("{} has no header row with {wanted}", path.display()))
        })?;
        sheet.check_shape()?;
        Ok(sheet)
    }

    /// A comma or a quote too many would otherwise move cells, or swallow rows, unseen.
    fn check_shape(&self) -> Result<()> {
        for row in &self.rows {
            if row.cells[self.header.len()..].iter().any(|cell| !cell.is_empty()) {
                return Err(self.mistake(row, "this row has more cells than the header; put quotes round a cell that has the separator in it"));
            }
            let is_row = |line: &str| {
                line.bytes().filter(|&byte| byte == self.delimiter).count() + 1 == self.header.len()
            };
            if row.cells.iter().any(|cell| {
                cell.lines().count() > 1
                    && cell.lines().skip(1).all(is_row)
                    && self.header.len() < 8
            }) {
                return Err(self.mistake(row, "a quote in this row isn't closed"));
            }
        }
        Ok(())
    }

    /// The [`title`] of each column.
    pub fn titles(&self) -> Vec<String> {
        self.header.iter().map(|cell| title(cell)).collect()
    }

    /// The first of `titles` that the header has.
    pub fn column(&self, titles: &[&str]) -> Option<usize> {
        titles.iter().find_map(|wanted| self.header.iter().position(|cell| title(cell) == *wanted))
    }

    pub fn mistake(&self, row: &Row, message: &str) -> Error {
        Error::Unusable(format!("{}:{}: {message}", self.path.display(), row.line))
    }

    /// A cell that names a student.
    pub fn id<'a>(&self, row: &'a Row, column: usize) -> Result<&'a str> {
        let id = &row.cells[column];
        if is_rounded(id) {
            return Err(self.mistake(row, &format!("a spreadsheet has rounded the id `{id}`; format the column as text and save it again")));
        }
        Ok(id)
    }
}

/// A spreadsheet writes a long number as `1.23457E+11`.
pub fn is_rounded(id: &str) -> bool {
    id.to_uppercase().contains("E+") && text::parse_number(id).is_some()
}

/// Whether a cell only says that there is nothing to say.
pub fn is_blank(cell: &str) -> bool {
    ["", "none", "na", "nogroup"].contains(&&*title(cell))
}

fn clean(cell: &str) -> String {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}');
    // Ways to keep leading zeros.
    let inner = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let digits = cell
        .strip_prefix('\'')
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || "=+-@".contains(c)));
    // A quote after a space isn't taken for one by the reader.
    let quoted = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|rest| !rest.contains('"'));
    inner.or(digits).or(quoted).unwrap_or(cell).replace('\u{a0}', " ")
}

/// `SIS User ID`, `sis_user_id` and `SISUserId` are all `sisuserid`.
pub fn title(cell: &str) -> String {
    cell.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The same student, however a spreadsheet or a person has written the id.
pub fn loose(id: &str) -> String {
    let digits =
        [".0", ",0", ".00", ",00"].iter().find_map(|zeros| id.strip_suffix(zeros)).unwrap_or(id);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("0{}", digits.trim_start_matches('0'))
    } else {
        // macOS stores an accent in a file's name apart from its letter.
        id.to_lowercase().nfc().collect()
    }
}

/// For scripts and platforms, which may take a byte-order mark for part of the first title.
pub fn write(delimiter: u8, rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    write_cells(delimiter, rows, as_text)
}

/// For people to open in Excel, which would otherwise garble accents and take ids for numbers.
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

/// A spreadsheet would run a cell that begins like a formula.
fn as_text(cell: String) -> String {
    let cell = crate::render::escape(&cell);
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
        && text::parse_number(&cell).is_none()
        && cell != "-";
    if is_formula { format!("'{cell}") } else { cell }
}
