//! Who is in the class: the download's students, with the roster, the groups and the overrides.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;

use crate::cache::Key;
use crate::error::{Error, Result};
use crate::staff::deadline::{Deadline, parse_due};
use crate::staff::download::{Download, HandIn};
use crate::staff::sheet::{self, Row, Sheet, Source, loose, title};

/// Columns that may hold a student's id, the likeliest to be the download's first.
pub const ID_TITLES: [&str; 18] = [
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
    "studentnumber",
    "identifier",
    "email",
    "emailaddress",
];

/// Notes that staff should look at.
pub const STRANGER: &str = "not on the roster";
pub const ALONE: &str = "alone in their group";
pub const ONLY_IN_GROUPS: &str = "known only from the groups; is the id right?";
pub const NOT_IN_GRADEBOOK: &str = "not in the gradebook";
pub const DOUBTS: [&str; 4] = [STRANGER, ALONE, ONLY_IN_GROUPS, NOT_IN_GRADEBOOK];

pub struct Person {
    pub id: String,
    pub name: String,
    /// In the download.
    pub listed_as: String,
    /// From the download, for those who handed in together.
    pub group: Option<String>,
    pub aliases: Vec<String>,
    /// Safe as a file's name, and no other person's in any letter case.
    pub file_name: String,
    pub attempts: Vec<HandIn>,
    pub notes: Vec<String>,
    pub exception: Exception,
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
    people: Vec<Person>,
    /// Every id and alias, as written and [`loose`]. `None` where two people share one.
    index: HashMap<String, Option<usize>>,
    /// For each person who has partners, the team's number.
    teams: HashMap<usize, usize>,
    /// Whether they have accounts, which a roster must not give to somebody else by a stray cell.
    are_enrolled: bool,
}

impl People {
    pub fn of(download: &Download) -> Self {
        let mut people = Self::default();
        for (id, student) in &download.students {
            let person = people.add(id, &student.name);
            people.people[person].attempts.clone_from(&student.attempts);
            people.people[person].group.clone_from(&student.group);
            student.aliases.iter().for_each(|alias| people.alias(person, alias));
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
        let person = self.add(id, name);
        aliases.iter().for_each(|alias| self.alias(person, alias));
        self.teams.extend(team.map(|team| (person, team)));
        &mut self.people[person]
    }

    fn add(&mut self, id: &str, name: &str) -> usize {
        let (aliases, file_name, attempts, notes, exception) = Default::default();
        self.people.push(Person {
            id: id.to_owned(),
            name: name.to_owned(),
            listed_as: name.to_owned(),
            group: None,
            aliases,
            file_name,
            attempts,
            notes,
            exception,
        });
        let person = self.people.len() - 1;
        self.index.insert(format!("={id}"), Some(person));
        self.alias(person, id);
        person
    }

    fn alias(&mut self, person: usize, alias: &str) {
        self.people[person].aliases.push(alias.to_owned());
        let known = self.index.entry(loose(alias)).or_insert(Some(person));
        *known = known.filter(|&other| other == person);
    }

    fn find(&self, id: &str) -> Option<usize> {
        *self
            .index
            .get(&format!("={id}"))
            .or_else(|| self.index.get(&loose(id)))
            .filter(|_| !id.is_empty())?
    }

    pub fn read_roster(&mut self, source: Source) -> Result<()> {
        let sheet = Sheet::read(source, "a column such as `student`, `id` or `email`", |titles| {
            titles.iter().any(|it| ID_TITLES.contains(&&**it))
        })?;
        let mut columns: Vec<_> =
            ID_TITLES.iter().filter_map(|title| sheet.column(&[title])).collect();
        // Canvas calls the name "Student".
        let canvas_name = sheet
            .column(&["student"])
            .filter(|_| sheet.column(&["section"]).and(sheet.column(&["id"])).is_some());
        columns.retain(|&column| Some(column) != canvas_name);
        let name_of = |row: &Row| match (
            sheet.column(&["name", "fullname", "studentname"]).or(canvas_name),
            sheet.column(&["firstname"]),
        ) {
            (Some(name), _) => row.cells[name].clone(),
            (None, first) => [first, sheet.column(&["lastname", "surname"])]
                .into_iter()
                .flatten()
                .map(|it| &*row.cells[it])
                .collect::<Vec<_>>()
                .join(" "),
        };
        let likeliest = columns.first().copied();
        // One column is the download's kind of id. Others may hold the same numbers for other people.
        let hits = |column: usize| {
            sheet.rows.iter().filter(|row| self.find(bare(&row.cells[column])).is_some()).count()
        };
        columns.sort_by_cached_key(|&column| std::cmp::Reverse(hits(column)));

        let (handed_in, mut listed) = (self.people.len(), HashSet::new());
        let mut aliases = Vec::new();
        for row in &sheet.rows {
            let ids = columns
                .iter()
                .map(|&column| sheet.id(row, column).map(bare))
                .collect::<Result<Vec<_>>>()?;
            let Some(&id) = ids.iter().find(|id| !id.is_empty()) else { continue };
            let by_word =
                || ids.iter().filter(|id| sheet::number(id).is_none()).find_map(|id| self.find(id));
            let known = self.find(id).or_else(|| by_word().filter(|_| !self.are_enrolled));
            let person = known.unwrap_or_else(|| self.add(id, ""));
            let Person { id: own, name, .. } = &self.people[person];
            let is_by_own_id =
                likeliest.is_some_and(|column| loose(bare(&row.cells[column])) == loose(own));
            if self.are_enrolled
                && are_different(name, &name_of(row))
                && (!is_by_own_id || listed.contains(&person))
            {
                return Err(
                    sheet.mistake(row, &format!("`{id}` is already an id of {name} ({own})"))
                );
            }
            if !name_of(row).is_empty() {
                self.people[person].name = name_of(row);
            }
            listed.insert(person);
            aliases.extend(ids.into_iter().filter(|id| !id.is_empty()).map(|id| (person, id)));
        }
        aliases.into_iter().for_each(|(person, alias)| self.alias(person, alias));
        for person in (0..handed_in).filter(|person| !listed.contains(person)) {
            self.people[person].notes.push(STRANGER.into());
        }
        Ok(())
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
        let group = sheet.header.iter().position(|cell| is_group(&title(cell)));
        let mut members: Vec<_> = (0..sheet.header.len())
            .filter(|&column| is_member(&title(&sheet.header[column])))
            .collect();
        // Beside `group`, several kinds of id are one student's.
        if let Some(only) = sheet.column(&ID_TITLES).filter(|_| {
            group.is_some() && !sheet.header.iter().any(|cell| title(cell).starts_with("partner"))
        }) {
            let hits = |column: &usize| {
                sheet.rows.iter().filter(|row| self.find(&row.cells[*column]).is_some()).count()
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
                persons.push(match self.find(id) {
                    Some(person) => person,
                    None if has_roster => {
                        return Err(sheet.mistake(row, &format!("`{id}` is not on the roster")));
                    }
                    None => {
                        let person = self.add(id, "");
                        self.people[person].notes.push(ONLY_IN_GROUPS.into());
                        person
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
        let mut seen = HashMap::new();
        for row in &sheet.rows {
            let [id, due, file, adjustment, reason] = TITLES.map(|title| {
                sheet
                    .column(&[title])
                    .map(|column| &*row.cells[column])
                    .filter(|cell| !cell.is_empty())
            });
            let mistake = |message: String| sheet.mistake(row, &message);
            let id = id.unwrap_or_default();
            let person = self.find(id).ok_or_else(|| {
                mistake(format!("`{id}` has handed nothing in, and is on no roster"))
            })?;
            if let Some(line) = seen.insert(person, row.line) {
                return Err(mistake(format!(
                    "{id} already has a row, at line {line}; put both in one"
                )));
            }
            let points = |text: &str| {
                sheet::number(text).ok_or_else(|| {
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
                format!("{safe}-{}", &Key::of(&[&person.id]).as_str()[..8])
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

/// Whether two names are both there, and not the same words in any order.
fn are_different(one: &str, other: &str) -> bool {
    let [one, other] =
        [one, other].map(|name| HashSet::<String>::from_iter(name.split_whitespace().map(title)));
    !one.is_empty() && !other.is_empty() && one != other
}

fn is_blank(cell: &str) -> bool {
    ["", "none", "na", "nogroup"].contains(&&*title(cell))
}

/// Moodle's worksheet writes an id as "Participant 123", in the site's language.
pub fn bare(id: &str) -> &str {
    match id.rsplit_once(' ') {
        Some((word, digits))
            if !word.contains(' ')
                && digits.bytes().all(|byte| byte.is_ascii_digit())
                && word.len() > 9 =>
        {
            digits
        }
        _ => id,
    }
}
