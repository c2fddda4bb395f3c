//! Reads the people on a roster or in a gradebook, and matches them with those who are known.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::github;
use super::matcher::{Id, Identity, Issuer, Matcher};
use super::names::{self, NAME_TITLES, Similarity};
use super::worksheet::{self, Worksheet};
use crate::class::sheet::{self, Sheet, SheetRow, id_key};
use crate::model::error::{Error, Result};

/// The titles of columns that may hold an id. Those likeliest to match the download come first.
pub const ID_TITLES: [&str; 27] = [
    "canvasuserid",
    "id",
    "studentid",
    "userid",
    "student",
    "username",
    "user",
    "login",
    "loginid",
    "sisuserid",
    "sisloginid",
    "sid",
    "netid",
    "idnumber",
    "idnummer",
    "studentnumber",
    "identifier",
    "rosteridentifier",
    "githubusername",
    "githublogin",
    "github",
    "email",
    "emailaddress",
    "studentemail",
    "schoolemail",
    "emailadresse",
    "mail",
];
const GITHUB_TITLES: [&str; 3] = ["githubusername", "githublogin", "github"];
const FIRST_NAME_TITLES: [&str; 6] =
    ["firstname", "first", "givenname", "forename", "vorname", "prénom"];
const LAST_NAME_TITLES: [&str; 6] =
    ["lastname", "surname", "last", "familyname", "nachname", "nom"];
/// Moodle's worksheet has at least this many columns.
const MIN_WORKSHEET_COLUMNS: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Roster,
    CanvasGradebook,
    MoodleWorksheet,
}

pub struct PersonRow<'a> {
    pub row: &'a SheetRow,
    pub identity: Identity,
    /// The index of the known person, or of the known team that they are in.
    pub known: Option<usize>,
    /// This is set if the download has a folder for each Moodle group, and not for each person.
    pub is_in_team: bool,
    /// The full id, such as "Participant 11", for use if the bare number is someone else's.
    pub long_id: String,
}

struct IdColumn {
    index: usize,
    issuer: Issuer,
}

/// Tells whether these normalised titles are the header of Canvas's gradebook.
pub fn is_canvas(titles: &[String]) -> bool {
    let has = |wanted: &str| titles.iter().any(|title| title == wanted);
    has("id") && has("section") && (has("student") || has("lastname") && has("firstname"))
}

pub fn is_roster_header(titles: &[String], known: &[Identity]) -> bool {
    titles.iter().any(|title| ID_TITLES.contains(&title.as_str()))
        || may_be_worksheet(titles, known)
}

fn may_be_worksheet(titles: &[String], known: &[Identity]) -> bool {
    titles.len() >= MIN_WORKSHEET_COLUMNS && known.iter().any(worksheet::is_folder)
}

/// Returns the people on `sheet`, in its order. It is an error if a row might be either of two
/// `known` people, or if two rows that differ are for the same person.
pub fn read<'a>(
    sheet: &'a Sheet,
    purpose: Purpose,
    known: &[Identity],
) -> Result<Vec<PersonRow<'a>>> {
    let worksheet = match purpose {
        Purpose::Roster if !is_canvas(&sheet.titles()) => {
            // Staff may have named the folders `participant1` and so on.
            let ids: HashSet<_> = known.iter().map(|person| id_key(&person.ids[0].text)).collect();
            Worksheet::of(sheet, may_be_worksheet(&sheet.header, known)).filter(|it| {
                sheet.rows.iter().all(|row| !ids.contains(&id_key(&row.cells[it.identifier])))
            })
        }
        Purpose::MoodleWorksheet => Worksheet::of(sheet, true),
        Purpose::Roster | Purpose::CanvasGradebook => None,
    };
    let teams = worksheet.as_ref().map(|it| it.group_folders(known)).transpose()?.flatten();
    let matcher = matcher_for(sheet, worksheet.as_ref(), teams.is_some(), known)?;
    let columns = id_columns(sheet, worksheet.as_ref(), &matcher, known);
    let name_columns = name_columns(sheet, worksheet.as_ref());
    let student_names = student_names(sheet).filter(|_| !is_canvas(&sheet.titles()));

    let mut lines = Vec::new();
    for (index, row) in sheet.rows.iter().enumerate() {
        let mut ids =
            Vec::from_iter(student_names.and_then(|it| name_as_id(sheet, row, it, &matcher)));
        for column in &columns {
            // A gradebook needs only the platform's number, so its other ids may have been rounded.
            if purpose == Purpose::Roster || column.issuer != Issuer::School {
                sheet.id(row, column.index)?;
            }
            ids.extend(column.id(row, worksheet.as_ref()));
        }
        let name = full_name(row, &name_columns);
        let long_id = match (&worksheet, ids.first()) {
            (_, None) => continue,
            (Some(worksheet), _) => row.cells[worksheet.identifier].clone(),
            (None, Some(id)) => format!("{:?} {}", id.issuer, id.text),
        };
        lines.push(PersonRow {
            row,
            identity: Identity { name: name.trim().to_owned(), ids, is_in_download: false },
            known: teams.as_ref().and_then(|teams| teams[index]),
            is_in_team: teams.is_some(),
            long_id,
        });
    }
    let list: Vec<_> = lines.iter().map(|line| without_second_number(&line.identity)).collect();
    let matches = matcher
        .match_list(&list)
        .map_err(|conflict| sheet.mistake(lines[conflict.entry].row, &conflict.message))?;
    for (line, person) in lines.iter_mut().zip(matches) {
        line.known = line.known.or(person);
    }
    Ok(lines)
}

/// Returns the rows that have some text, but in which [`read`] found no id.
pub fn rows_without_id<'a>(sheet: &'a Sheet, lines: &[PersonRow]) -> Vec<&'a SheetRow> {
    let read: HashSet<_> = lines.iter().map(|line| line.row.line).collect();
    let names = name_columns(sheet, None);
    // Canvas has rows about the assignments below its header.
    let is_about_assignments = |row: &SheetRow| {
        let name = String::from_iter(names.iter().map(|&it| sheet::title_key(&row.cells[it])));
        is_canvas(&sheet.titles()) && ["", "pointspossible"].contains(&name.as_str())
    };
    let has_words =
        |row: &SheetRow| row.cells.iter().any(|cell| !sheet::title_key(cell).is_empty());
    let unread = sheet.rows.iter().filter(|row| !read.contains(&row.line));
    unread.filter(|row| has_words(row) && !is_about_assignments(row)).collect()
}

impl PersonRow<'_> {
    /// Canvas lists the account that staff use to see a course as a student does.
    pub fn is_test_student(&self) -> bool {
        ["Student, Test", "Test Student"].contains(&self.identity.name.as_str())
            && self.identity.ids.iter().any(|id| id.issuer == Issuer::Canvas)
    }

    /// Tells whether the row has a different name from `person`, and shares only a school's number.
    pub fn is_doubtful_match(&self, person: &Identity) -> bool {
        let mut shared = self.identity.ids.iter().filter(|id| person.has(id));
        !self.is_in_team
            && shared.all(|id| id.issuer == Issuer::School && id.is_number())
            && names::compare(&self.identity.name, &person.name) == Similarity::Different
    }
}

/// Drops every school number but the first. A sheet may number its students in two ways, and the
/// same number in the other column then belongs to somebody else.
fn without_second_number(identity: &Identity) -> Identity {
    let is_number = |id: &Id| id.issuer == Issuer::School && id.is_number();
    let (first, others) = (&identity.ids[0], &identity.ids[1..]);
    let others = others.iter().filter(|id| !(is_number(first) && is_number(id)));
    Identity { ids: [first].into_iter().chain(others).cloned().collect(), ..identity.clone() }
}

/// Builds a matcher of the known people, with the ids and names that this sheet can use for them.
fn matcher_for(
    sheet: &Sheet,
    worksheet: Option<&Worksheet>,
    has_teams: bool,
    known: &[Identity],
) -> Result<Matcher> {
    let mut people = known.to_vec();
    let folders: Vec<_> = known.iter().filter(|person| worksheet::is_folder(person)).collect();
    let are_alike = folders.len() > 1 && folders.iter().all(|it| it.name == folders[0].name);
    let word = worksheet.map_or("", Worksheet::participant_word);
    for person in people.iter_mut().filter(|person| worksheet::is_folder(person)) {
        if has_teams {
            // A group's number must not be matched with a participant's.
            person.ids.clear();
        } else if are_alike || worksheet::is_blind_name(&person.name, word) {
            person.name.clear();
        }
    }
    if let Some(column) = sheet.column(&GITHUB_TITLES) {
        github::add_user_names(&mut people, sheet.rows.iter().map(|row| &*row.cells[column]))
            .map_err(|why| Error::Unusable(format!("{}: {why}", sheet.path.display())))?;
    }
    Ok(people.into_iter().collect())
}

fn full_name(row: &SheetRow, name_columns: &[usize]) -> String {
    Vec::from_iter(name_columns.iter().map(|&it| &*row.cells[it])).join(" ")
}

/// Finds either the column of full names, or the columns of first and last names.
fn name_columns(sheet: &Sheet, worksheet: Option<&Worksheet>) -> Vec<usize> {
    let whole = match worksheet {
        Some(worksheet) => worksheet.name_column(),
        None => sheet.column(&NAME_TITLES).or_else(|| student_names(sheet)),
    };
    let parts = [sheet.column(&FIRST_NAME_TITLES), sheet.column(&LAST_NAME_TITLES)];
    whole.map_or_else(|| parts.into_iter().flatten().collect(), |column| vec![column])
}

/// Finds the column "Student" if it holds names and another column holds ids, as in Canvas.
fn student_names(sheet: &Sheet) -> Option<usize> {
    let column = sheet.column(&["student"])?;
    let has_other_id = ID_TITLES.iter().any(|&it| it != "student" && sheet.column(&[it]).is_some());
    let cells = sheet.rows.iter().map(|row| &*row.cells[column]).filter(|cell| !cell.is_empty());
    let has_names = is_canvas(&sheet.titles()) || names::are_names(&Vec::from_iter(cells));
    (has_other_id && has_names).then_some(column)
}

/// Staff may have named a folder or an account after a student. The name in `column` is then an id
/// too, unless another row has it.
fn name_as_id(sheet: &Sheet, row: &SheetRow, column: usize, matcher: &Matcher) -> Option<Id> {
    let id = Id::new(Issuer::School, &row.cells[column]);
    let has_it_first =
        |it: &Identity| it.ids[0].is_same(&id) && (it.is_in_download || it.ids.len() == 1);
    let is_namesake = |other: &SheetRow| {
        other.cells != row.cells && id_key(&other.cells[column]) == id_key(&id.text)
    };
    let is_id = matcher.holders(&id.text).any(|person| has_it_first(matcher.person(person)))
        && !sheet.rows.iter().any(is_namesake);
    is_id.then_some(id)
}

/// Finds the columns of ids. The column with the known people's primary ids comes first, so that
/// new people get their primary ids from the same column.
fn id_columns(
    sheet: &Sheet,
    worksheet: Option<&Worksheet>,
    matcher: &Matcher,
    known: &[Identity],
) -> Vec<IdColumn> {
    let titled = ID_TITLES.iter().filter_map(|title| sheet.column(&[title]));
    let found = worksheet.map(|it| it.identifier).into_iter().chain(titled);
    let mut columns: Vec<IdColumn> = Vec::new();
    for index in found.chain(worksheet.and_then(Worksheet::address_column)) {
        let issuer = match &*sheet::title_key(&sheet.header[index]) {
            _ if worksheet.is_some_and(|it| it.identifier == index) => Issuer::Moodle,
            "canvasuserid" => Issuer::Canvas,
            "id" if is_canvas(&sheet.titles()) => Issuer::Canvas,
            _ => Issuer::School,
        };
        if Some(index) != student_names(sheet) && columns.iter().all(|it| it.index != index) {
            columns.push(IdColumn { index, issuer });
        }
    }
    if columns.iter().all(|column| column.issuer == Issuer::School) {
        recognise_platform_numbers(sheet, &mut columns, matcher, known);
    }
    columns.sort_by_cached_key(|column| {
        let (mut held, mut primary) = (0, 0);
        for id in sheet.rows.iter().filter_map(|row| column.id(row, worksheet)) {
            let holders = || matcher.holders(&id.text).map(|person| matcher.person(person));
            held += usize::from(holders().next().is_some());
            primary += usize::from(holders().any(|it| id_key(&it.ids[0].text) == id_key(&id.text)));
        }
        Reverse((held, primary))
    });
    columns
}

/// Finds a column, titled `id` for example, in which staff have listed the platform's numbers. A
/// few equal numbers may be a coincidence, so either most of the names must agree or the column
/// must cover more than half of the download.
fn recognise_platform_numbers(
    sheet: &Sheet,
    columns: &mut [IdColumn],
    matcher: &Matcher,
    known: &[Identity],
) {
    let numbered = known.iter().filter(|it| it.is_in_download).filter_map(|it| it.ids.first());
    let numbered: Vec<_> = numbered.filter(|id| id.issuer != Issuer::School).collect();
    let Some(issuer) = numbered.first().map(|id| id.issuer) else { return };
    let name_columns = name_columns(sheet, None);
    let hits = |column: &IdColumn| {
        let (mut as_platform, mut as_school, mut agreeing) = (0, 0, 0);
        for row in &sheet.rows {
            let text = &row.cells[column.index];
            let holder = |issuer| {
                let mut holders = matcher.holders(text).map(|person| matcher.person(person));
                holders.find(|person| person.has(&Id::new(issuer, text)))
            };
            let name = full_name(row, &name_columns);
            let agrees = |it: &Identity| names::compare(&it.name, &name) != Similarity::Different;
            as_school += usize::from(holder(Issuer::School).is_some());
            as_platform += usize::from(holder(issuer).is_some());
            agreeing += usize::from(holder(issuer).is_some_and(agrees));
        }
        let is_confirmed = 2 * agreeing > as_platform || 2 * as_platform > numbered.len();
        Some((agreeing, as_platform)).filter(|_| as_platform > as_school && is_confirmed)
    };
    let best = columns.iter_mut().filter_map(|it| Some((Reverse(hits(it)?), it)));
    if let Some((_, column)) = best.min_by_key(|(hits, _)| *hits) {
        column.issuer = issuer;
    }
}

impl IdColumn {
    fn id(&self, row: &SheetRow, worksheet: Option<&Worksheet>) -> Option<Id> {
        let worksheet = worksheet.filter(|it| it.identifier == self.index);
        let text = worksheet.map_or(&*row.cells[self.index], |it| it.number(row));
        let id = Id::new(self.issuer, text);
        let issuer = if id.is_number() { self.issuer } else { Issuer::School };
        // `na` may be a login, so it doesn't count as a placeholder for a missing id.
        let is_missing = sheet::title_key(text).is_empty()
            || ["n/a", "#n/a", "none", "null"].contains(&&*text.to_lowercase());
        (!is_missing && !sheet::is_rounded(text)).then_some(Id { issuer, ..id })
    }
}
