//! Whom the rows of Moodle's grading worksheet are for.
//!
//! Its titles are in the teacher's language, and its columns depend on the assignment's settings.
//! A column is therefore found by its title in a few languages, or else by what it holds.

use std::collections::{BTreeSet, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::matcher::{Identity, Issuer};
use super::names::{self, Likeness, NAME_TITLES};
use crate::class::sheet::{Row, Sheet, loose};
use crate::model::error::Result;

/// How Moodle's word for a participant begins, in some languages.
const PARTICIPANT: [&str; 7] =
    ["participa", "partecipa", "teilnehmer", "deelnemer", "deltag", "uczestnik", "участник"];
const GROUP_TITLES: [&str; 8] =
    ["group", "gruppe", "groupe", "grupo", "gruppo", "groep", "grupp", "grup"];

pub struct Worksheet<'a> {
    sheet: &'a Sheet,
    /// The column that has "Participant 123".
    pub identifier: usize,
}

/// Which folder of a team assignment each row gets its mark from.
pub struct Teams {
    /// By the row's index, the index of the folder among the known people.
    pub folders: Vec<Option<usize>>,
}

impl<'a> Worksheet<'a> {
    /// If the sheet `is_expected` to be a worksheet, its language needn't be a known one.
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

    /// The word in the identifiers, which is also every folder's name under blind marking.
    pub(super) fn participant_word(&self) -> &str {
        self.sheet.rows.first().map_or("", |row| split(&row.cells[self.identifier]).0)
    }

    pub(super) fn number<'r>(&self, row: &'r Row) -> &'r str {
        split(&row.cells[self.identifier]).1
    }

    /// The name follows the identifier, except under blind marking, where the status does.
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

    /// `None` unless the download's folders are groups'. Those have the group's name and number,
    /// while a row has the group's name and the participant's number.
    pub(super) fn teams(&self, known: &[Identity]) -> Result<Option<Teams>> {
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
            self.sheet.rows.iter().map(|row| (loose(self.number(row)), row)).collect();
        let is_participants = |folder: &&Identity| {
            rows.get(&loose(&folder.ids[0].text)).is_some_and(|row| {
                // Without a title, the column that we found may be that of the names.
                let own = name.or(Some(column).filter(|_| titled.is_none()));
                let is_named = |it: usize| {
                    names::compare(&folder.name, &row.cells[it]) == Likeness::Compatible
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
        let mut folder_of = |row: &Row| {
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
        let folders = self.sheet.rows.iter().map(&mut folder_of).collect::<Result<_>>()?;
        Ok(Some(Teams { folders }))
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sheet.rows.iter().map(move |row| &*row.cells[column])
    }
}

/// Whether it stands for a folder in Moodle's download.
pub fn is_folder(person: &Identity) -> bool {
    person.is_in_download && person.ids.first().is_some_and(|id| id.issuer == Issuer::Moodle)
}

/// Whether a folder's name is only the word for a participant. `word` is the worksheet's, which
/// is a separate translation and may end differently.
pub fn is_blind_name(name: &str, word: &str) -> bool {
    let [name, word] = [name, word].map(|it| as_folder_name(it).to_lowercase());
    !name.is_empty() && name == word
        || !name.contains(' ') && PARTICIPANT.iter().any(|start| name.starts_with(start))
}

/// "Participant " and "123".
fn split(identifier: &str) -> (&str, &str) {
    identifier.split_at(identifier.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// What is left of a name in a folder's name. Moodle escapes it as HTML, turns underscores into
/// spaces, and drops some characters in `clean_filename`. Unpacking may replace `*` and `?`.
fn as_folder_name(name: &str) -> String {
    let is_kept = |&c: &char| !c.is_control() && !r#"&<>"`|':\/"#.contains(c);
    let kept: String = name.nfc().filter(is_kept).collect();
    let unescaped = ["amp;", "lt;", "gt;"].iter().fold(kept, |it, entity| it.replace(entity, ""));
    unescaped.replace(['_', '*', '?', '\u{a0}'], " ").trim().to_owned()
}
