//! Who is in the class: the download's students, with the roster, the groups and the overrides.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;

use super::download::{Download, HandIn, Platform};
use super::identity::{ID_TITLES, Id, Identity, Issuer, Matcher};
use super::notes::{ALONE, ONLY_IN_GROUPS, UNATTRIBUTED};
use super::row::Row;
use super::sheet::{Sheet, Source, is_blank, loose, title};
use crate::assignment::deadline::{Deadline, parse_due};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::text;

#[derive(Default)]
pub struct Person {
    pub id: String,
    pub name: String,
    /// In the download.
    pub listed_as: String,
    /// From the download, for those who handed in together.
    pub group: Option<String>,
    /// Every id that they are known by, with `id` first.
    pub ids: Vec<Id>,
    /// Safe as a file's name, and no other person's in any letter case.
    pub file_name: String,
    pub attempts: Vec<HandIn>,
    pub notes: Vec<String>,
    pub exception: Exception,
    /// Whether a roster's row for their account may be for somebody else.
    pub is_doubtful: bool,
}

/// A row of the overrides.
#[derive(Clone, Debug, Default)]
pub struct Exception {
    pub due: Option<ZonedDateTime>,
    pub file: Option<String>,
    /// That file, if it is on disk beside the overrides.
    pub replacement: Option<PathBuf>,
    pub adjustment: Option<f64>,
    pub reason: String,
}

/// Those who share a score: partners, or one student.
pub type Team = Vec<Person>;

#[derive(Default)]
pub struct People {
    pub(super) people: Vec<Person>,
    /// The first so many are from the download.
    pub(super) in_download: usize,
    /// For each person who has partners, the team's number.
    teams: HashMap<usize, usize>,
    /// A Moodle group's folder is one person here. These are its members, each with that index.
    pub(super) members: Vec<(Identity, usize)>,
    /// Whether they have accounts, which a roster must not give to somebody else by a stray cell.
    pub(super) are_enrolled: bool,
    pub warnings: Vec<String>,
}

/// The id under which a download lists a student.
fn download_id(platform: Option<Platform>, id: &str, name: &str) -> Id {
    // Without a name it is Canvas's anonymous id, or a stray file's name.
    let issuer = match platform.filter(|_| !name.is_empty()) {
        Some(Platform::Canvas) => Issuer::Canvas,
        Some(Platform::Moodle) => Issuer::Moodle,
        _ => Issuer::School,
    };
    Id::new(issuer, id)
}

fn with_aliases(id: Id, aliases: &[String]) -> Vec<Id> {
    let others = aliases.iter().filter(|alias| **alias != id.text);
    [id.clone()].into_iter().chain(others.map(|alias| Id::new(Issuer::School, alias))).collect()
}

impl People {
    pub fn of(download: &Download) -> Self {
        let mut people = Self { in_download: download.students.len(), ..Self::default() };
        for (id, student) in &download.students {
            let id = download_id(download.platform, id, &student.name);
            let person = people.add(with_aliases(id, &student.aliases), &student.name);
            person.listed_as.clone_from(&student.name);
            person.attempts.clone_from(&student.attempts);
            person.group.clone_from(&student.group);
            person.notes.extend(student.is_unattributed.then(|| UNATTRIBUTED.into()));
        }
        people
    }

    /// Those who were graded into `rows`, in the same order and without their hand-ins.
    pub fn of_rows(platform: Option<Platform>, rows: &[Row]) -> Self {
        let mut people = Self::default();
        for row in rows {
            let ids = match row.ids[..] {
                [] => {
                    with_aliases(download_id(platform, &row.student, &row.listed_as), &row.aliases)
                }
                _ => row.ids.clone(),
            };
            people.add(ids, &row.name).listed_as.clone_from(&row.listed_as);
        }
        people
    }

    /// Someone who is known beforehand. Those with the same `team` are partners.
    pub fn enrol(
        &mut self,
        id: &str,
        name: &str,
        aliases: &[String],
        team: Option<usize>,
    ) -> &mut Person {
        self.are_enrolled = true;
        self.teams.extend(team.map(|team| (self.people.len(), team)));
        self.add(with_aliases(Id::new(Issuer::School, id), aliases), name)
    }

    /// They go by the first of `ids`.
    pub(super) fn add(&mut self, ids: Vec<Id>, name: &str) -> &mut Person {
        let (id, name) = (ids[0].text.clone(), name.to_owned());
        self.people.push_mut(Person { id, name, ids, ..Person::default() })
    }

    pub(super) fn identities(&self) -> Vec<Identity> {
        let identity = |(index, person): (usize, &Person)| {
            let is_named_by_download = !person.listed_as.is_empty();
            Identity {
                name: if is_named_by_download { &person.listed_as } else { &person.name }.clone(),
                ids: person.ids.clone(),
                is_in_download: index < self.in_download || is_named_by_download,
            }
        };
        self.people.iter().enumerate().map(identity).collect()
    }

    /// Either a row for each student, with their `group`, or a row for each group, with its members.
    pub fn read_groups(&mut self, path: &Path, has_roster: bool) -> Result<()> {
        let is_group = |title: &str| {
            ["group", "team", "pair", "groupname", "groupid", "teamname"].contains(&title)
        };
        let is_member = |title: &str| {
            ID_TITLES.contains(&title)
                || ["student", "partner", "member"]
                    .iter()
                    .any(|word| title.starts_with(word) && !title.ends_with("name"))
        };
        let sheet = Sheet::read(
            Source::Disk(path),
            "`group` and `student`, or `student` and `partner`",
            |titles| {
                titles.iter().any(|it| is_member(it))
                    && titles.iter().filter(|it| is_member(it) || is_group(it)).count() > 1
            },
        )?;
        let mut matcher = Matcher::from_iter(self.identities());
        let group = sheet.header.iter().position(|cell| is_group(&title(cell)));
        let mut members: Vec<_> = (0..sheet.header.len())
            .filter(|&column| is_member(&title(&sheet.header[column])))
            .collect();
        // Beside `group`, several kinds of id are one student's.
        if let Some(only) = sheet.column(&ID_TITLES).filter(|_| {
            group.is_some() && !sheet.header.iter().any(|cell| title(cell).starts_with("partner"))
        }) {
            let hits = |column: &usize| {
                sheet.rows.iter().filter(|row| matcher.find(&row.cells[*column]).is_some()).count()
            };
            members = vec![members.iter().copied().chain([only]).max_by_key(hits).unwrap_or(only)];
        }
        let mut numbers = HashMap::new();
        for (index, row) in sheet.rows.iter().enumerate() {
            let mut persons = Vec::new();
            for id in members
                .iter()
                .map(|&column| sheet.id(row, column))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .filter(|id| !is_blank(id))
            {
                persons.push(match matcher.find(id) {
                    None if matcher.holders(id).next().is_some() => {
                        return Err(sheet.mistake(row, &shared_id(id)));
                    }
                    Some(person) => person,
                    None if has_roster => {
                        return Err(sheet.mistake(row, &format!("`{id}` is not on the roster")));
                    }
                    None => {
                        let ids = vec![Id::new(Issuer::School, id)];
                        matcher.add(Identity { ids: ids.clone(), ..Identity::default() });
                        self.add(ids, "").notes.push(ONLY_IN_GROUPS.into());
                        self.people.len() - 1
                    }
                });
            }
            let team = match group.map(|column| &row.cells[column]) {
                Some(name) if is_blank(name) && persons.len() < 2 => continue,
                Some(name) if !is_blank(name) => {
                    *numbers.entry(loose(name.trim_end_matches('.'))).or_insert(index)
                }
                // Each partner may have a row that names the other.
                _ => persons
                    .first()
                    .and_then(|first| self.teams.get(first))
                    .copied()
                    .filter(|team| persons.iter().all(|it| self.teams.get(it) == Some(team)))
                    .unwrap_or(index),
            };
            for person in persons {
                if *self.teams.entry(person).or_insert(team) != team {
                    return Err(
                        sheet.mistake(row, &format!("{} is in two groups", self.people[person].id))
                    );
                }
            }
        }
        Ok(())
    }

    pub fn read_overrides(&mut self, path: &Path, deadline: &Deadline) -> Result<()> {
        const TITLES: [&str; 5] = ["student", "due", "file", "adjustment", "reason"];
        let is_header = |titles: &[String]| {
            titles.iter().any(|it| it == "student")
                && titles.iter().any(|it| TITLES[1..4].contains(&&**it))
        };
        let sheet = Sheet::read(
            Source::Disk(path),
            "`student`, and `due`, `file` or `adjustment`",
            is_header,
        )?;
        if let Some(unknown) = sheet.header.iter().find(|cell| {
            !cell.is_empty() && !TITLES.contains(&&*title(cell)) && title(cell) != "name"
        }) {
            return Err(Error::Unusable(format!(
                "{}: unknown column `{unknown}`; the columns are {}",
                path.display(),
                TITLES.join(", ")
            )));
        }
        let (matcher, mut seen) = (Matcher::from_iter(self.identities()), HashMap::new());
        for row in &sheet.rows {
            let [id, due, file, adjustment, reason] = TITLES.map(|title| {
                sheet
                    .column(&[title])
                    .map(|column| &*row.cells[column])
                    .filter(|cell| !cell.is_empty())
            });
            let mistake = |message: String| sheet.mistake(row, &message);
            let id = id.unwrap_or_default();
            let person = matcher.find(id).ok_or_else(|| match matcher.holders(id).next() {
                Some(_) => mistake(shared_id(id)),
                None => mistake(format!("`{id}` has handed nothing in, and is on no roster")),
            })?;
            if let Some(line) = seen.insert(person, row.line) {
                return Err(mistake(format!(
                    "{id} already has a row, at line {line}; put both in one"
                )));
            }
            let points = |text: &str| {
                text::parse_number(text).ok_or_else(|| {
                    mistake(format!("`{text}` is not a number of points, such as 5 or -2.5"))
                })
            };
            self.people[person].exception = Exception {
                due: due.map(|due| parse_due(due, deadline.zone()).map_err(mistake)).transpose()?,
                file: file.map(str::to_owned),
                replacement: file
                    .map(|file| path.with_file_name(file))
                    .filter(|file| file.is_file()),
                adjustment: adjustment.map(points).transpose()?,
                reason: reason.unwrap_or_default().to_owned(),
            };
        }
        Ok(())
    }

    /// In the order of their first members' ids.
    pub fn into_teams(mut self) -> Vec<Team> {
        let mut together = HashMap::new();
        for (index, person) in self.people.iter().enumerate() {
            if let Some(group) = &person.group {
                // Numbered from the far end, apart from the teams of the groups' sheet.
                self.teams
                    .entry(index)
                    .or_insert(*together.entry(group).or_insert(usize::MAX - index));
            }
        }
        let mut taken = HashSet::new();
        for person in &mut self.people {
            let safe =
                person.id.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
            let safe: String = safe.trim_matches(['.', ' ']).chars().take(50).collect();
            let is_own = safe == person.id && taken.insert(safe.to_lowercase());
            person.file_name = if is_own {
                safe
            } else {
                format!("{safe}-{}", &Digest::of(&[&person.id]).as_str()[..8])
            };
        }
        let mut teams: BTreeMap<(bool, usize), Team> = BTreeMap::new();
        for (index, person) in self.people.into_iter().enumerate() {
            teams
                .entry(self.teams.get(&index).map_or((false, index), |&team| (true, team)))
                .or_default()
                .push(person);
        }
        // Most likely the group's name is spelt in two ways.
        for ((is_group, _), team) in &mut teams {
            if let (true, [alone]) = (is_group, &mut team[..]) {
                alone.notes.push(ALONE.into());
            }
        }
        let mut teams: Vec<_> = teams.into_values().collect();
        teams.sort_by(|a, b| a[0].id.cmp(&b[0].id));
        teams
    }
}

fn shared_id(id: &str) -> String {
    format!("`{id}` is an id of several people; use the one in the `student` column of grades.csv")
}
