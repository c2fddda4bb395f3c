//! Works out whom each row of Moodle's grading worksheet is for.
//!
//! The worksheet's titles are in the teacher's language, and its columns depend on the assignment's
//! settings. A column is therefore found by its title in a few languages, or else by what it holds.

use std::collections::{BTreeSet, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::matcher::{Identity, Issuer};
use super::names::{self, NAME_TITLES, Similarity};
use crate::class::sheet::{Sheet, SheetRow, id_key};
use crate::model::error::Result;

/// Moodle's word for a participant begins with one of these in the languages that we know.
const PARTICIPANT: [&str; 7] =
    ["participa", "partecipa", "teilnehmer", "deelnemer", "deltag", "uczestnik", "участник"];
const GROUP_TITLES: [&str; 8] =
    ["group", "gruppe", "groupe", "grupo", "gruppo", "groep", "grupp", "grup"];

pub struct Worksheet<'a> {
    sheet: &'a Sheet,
    /// The index of the column with cells such as "Participant 123".
    pub identifier: usize,
}

impl<'a> Worksheet<'a> {
    /// Recognises a worksheet. If one `is_expected`, it may be in a language that we don't know.
    pub fn of(sheet: &'a Sheet, is_expected: bool) -> Option<Self> {
        let is_identifier = |column: usize, words: &[&str]| {
            sheet.rows.iter().map(|row| split(&row.cells[column])).all(|(word, number)| {
                !number.is_empty() && words.iter().any(|it| word.to_lowercase().starts_with(it))
            })
        };
        let by_word = (0..sheet.header.len())
            .find(|&column| !sheet.rows.is_empty() && is_identifier(column, &PARTICIPANT));
        let by_place = Some(sheet.column(&["identifier"]).unwrap_or(0))
            .filter(|&column| is_expected && is_identifier(column, &[""]));
        Some(Self { sheet, identifier: by_word.or(by_place)? })
    }

    /// Returns the word in the identifiers, which is also every folder's name under blind marking.
    pub(super) fn participant_word(&self) -> &str {
        self.sheet.rows.first().map_or("", |row| split(&row.cells[self.identifier]).0)
    }

    pub(super) fn number<'r>(&self, row: &'r SheetRow) -> &'r str {
        split(&row.cells[self.identifier]).1
    }

    /// Finds the column of names. It follows the identifier, but blind marking leaves it out.
    pub(super) fn name_column(&self) -> Option<usize> {
        let is_names = |&column: &usize| {
            let cells: HashSet<_> = self.cells(column).collect();
            2 * cells.len() > self.sheet.rows.len()
                && cells.iter().all(|cell| !cell.contains(|c: char| c.is_ascii_digit() || c == '@'))
        };
        let is_english = self.sheet.column(&["identifier"]).is_some();
        let next = Some(self.identifier + 1).filter(|&it| it < self.sheet.header.len());
        self.sheet.column(&NAME_TITLES).or(next.filter(|_| !is_english).filter(is_names))
    }

    pub(super) fn address_column(&self) -> Option<usize> {
        (0..self.sheet.header.len()).find(|&column| {
            self.cells(column).all(|cell| cell.contains('@') && !cell.contains(char::is_whitespace))
        })
    }

    /// Returns, for each row, the index in `known` of its group's folder. The result is `None` if
    /// the download's folders belong to individuals. A group's folder has the group's name and
    /// number, while a row has the group's name and the participant's number.
    pub(super) fn group_folders(&self, known: &[Identity]) -> Result<Option<Vec<Option<usize>>>> {
        let mut folders: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, person) in known.iter().enumerate().filter(|(_, it)| is_folder(it)) {
            folders.entry(as_folder_name(&person.name)).or_default().push(index);
        }
        let (titled, name) = (self.sheet.column(&GROUP_TITLES), self.name_column());
        let hits = |column: usize| {
            let names: HashSet<_> = self.cells(column).map(as_folder_name).collect();
            names.iter().filter_map(|name| folders.get(name)).map(Vec::len).sum::<usize>()
        };
        let others = (0..self.sheet.header.len()).filter(|&it| Some(it) != name && hits(it) > 0);
        let Some(column) = titled.or(others.max_by_key(|&column| hits(column))) else {
            return Ok(None);
        };
        let rows: HashMap<_, _> =
            self.sheet.rows.iter().map(|row| (id_key(self.number(row)), row)).collect();
        let is_participants = |folder: &&Identity| {
            rows.get(&id_key(&folder.ids[0].text)).is_some_and(|row| {
                // If the group column wasn't found by its title, it may really hold the names.
                let own = name.or(Some(column).filter(|_| titled.is_none()));
                let is_named = |it: usize| {
                    names::compare(&folder.name, &row.cells[it]) == Similarity::Compatible
                };
                own.is_some_and(is_named) || is_blind_name(&folder.name, self.participant_word())
            })
        };
        let participants = known.iter().filter(|it| is_folder(it)).filter(is_participants).count();
        if folders.is_empty()
            || participants > 0 && participants >= hits(column) + usize::from(titled.is_some())
        {
            return Ok(None);
        }

        let mut spellings: HashMap<String, BTreeSet<String>> = HashMap::new();
        let folder_of = |row: &SheetRow| {
            let (group, key) = (&row.cells[column], as_folder_name(&row.cells[column]));
            let Some(found) = folders.get(&key).filter(|_| !group.is_empty()) else {
                return Ok(None);
            };
            let spellings = spellings.entry(key.clone()).or_default();
            spellings.insert(group.nfc().collect());
            let rivals = match (&found[..], spellings.len()) {
                ([only], 1) => return Ok(Some(*only)),
                ([_], _) => Vec::from_iter(spellings.iter().map(|name| format!("`{name}`"))),
                _ => Vec::from_iter(found.iter().map(|&folder| known[folder].label())),
            };
            let message = format!(
                "the groups {} are all called `{key}` in Moodle's download, so their work can't be told apart; rename one in Moodle, and download both again",
                rivals.join(" and ")
            );
            Err(self.sheet.mistake(row, &message))
        };
        self.sheet.rows.iter().map(folder_of).collect::<Result<_>>().map(Some)
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sheet.rows.iter().map(move |row| &*row.cells[column])
    }
}

/// Tells whether `person` stands for a folder in Moodle's download.
pub fn is_folder(person: &Identity) -> bool {
    person.is_in_download && person.ids.first().is_some_and(|id| id.issuer == Issuer::Moodle)
}

/// Tells whether a folder's name is only the word for a participant, as under blind marking. `word`
/// is the worksheet's word, which is translated separately and may end differently.
pub fn is_blind_name(name: &str, word: &str) -> bool {
    let [name, word] = [name, word].map(|it| as_folder_name(it).to_lowercase());
    !name.is_empty() && name == word
        || !name.contains(' ') && PARTICIPANT.iter().any(|start| name.starts_with(start))
}

/// Splits "Participant 123" into "Participant " and "123".
fn split(identifier: &str) -> (&str, &str) {
    identifier.split_at(identifier.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// Returns `name` as it appears in a folder's name. Moodle escapes it as HTML, turns underscores
/// into spaces, and drops some characters in `clean_filename`. Unpacking may replace `*` and `?`.
fn as_folder_name(name: &str) -> String {
    let is_kept = |&c: &char| !c.is_control() && !r#"&<>"`|':\/"#.contains(c);
    let kept: String = name.nfc().filter(is_kept).collect();
    let unescaped = ["amp;", "lt;", "gt;"].iter().fold(kept, |it, entity| it.replace(entity, ""));
    unescaped.replace(['_', '*', '?', '\u{a0}'], " ").trim().to_owned()
}
