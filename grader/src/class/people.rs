//! Works out who is in the class, from the download, the groups and the overrides.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;

use super::download::{CoursePlatform, Download, HandIn};
use super::identity::{ID_TITLES, Id, Identity, Issuer, Matcher};
use super::notes::{ALONE_IN_GROUP, ONLY_IN_GROUPS, UNATTRIBUTED};
use super::row::Row;
use super::sheet::{Sheet, SheetSource, id_key, is_blank, title_key};
use crate::assignment::deadline::{Deadline, parse_due};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::text;

#[derive(Default)]
pub struct Person {
    pub id: String,
    pub name: String,
    /// The person's name in the download.
    pub listed_as: String,
    /// People have the same group if the download says that they handed in together.
    pub group: Option<String>,
    /// Every id that the person is known by, with `id` first.
    pub ids: Vec<Id>,
    /// A name that is safe for a file, and that is unique even if letter case is ignored.
    pub file_name: String,
    pub attempts: Vec<HandIn>,
    pub notes: Vec<String>,
    pub exception: Exception,
    /// This is set if the roster's row for the person's account may describe somebody else.
    pub is_doubtful: bool,
}

/// One student's row in the overrides file.
#[derive(Clone, Debug, Default)]
pub struct Exception {
    pub due: Option<ZonedDateTime>,
    pub file: Option<String>,
    /// The path of `file`, if it exists on disk beside the overrides file.
    pub replacement: Option<PathBuf>,
    pub adjustment: Option<f64>,
    pub reason: String,
}

/// The people who share a score: either partners or a single student.
pub type Team = Vec<Person>;

#[derive(Default)]
pub struct People {
    pub(super) people: Vec<Person>,
    /// This many people at the start of `people` come from the download.
    pub(super) in_download: usize,
    /// This maps the index of each person who has partners to the number of their team.
    teams: HashMap<usize, usize>,
    /// The members of Moodle groups. A group's folder counts as one entry of `people`, and each
    /// member is paired with the index of that entry.
    pub(super) members: Vec<(Identity, usize)>,
    /// This is set if the people have accounts, which a wrong cell in a roster must not reassign.
    pub(super) are_enrolled: bool,
    pub warnings: Vec<String>,
}

/// Returns the id under which a download lists a student.
fn download_id(platform: Option<CoursePlatform>, id: &str, name: &str) -> Id {
    // An id without a name is Canvas's anonymous id, or the name of a stray file.
    let issuer = match platform.filter(|_| !name.is_empty()) {
        Some(CoursePlatform::Canvas) => Issuer::Canvas,
        Some(CoursePlatform::Moodle) => Issuer::Moodle,
        Some(CoursePlatform::Blackboard | CoursePlatform::Gradescope) | None => Issuer::School,
    };
    Id::new(issuer, id)
}

fn with_aliases(id: Id, aliases: &[String]) -> Vec<Id> {
    let others = aliases.iter().filter(|alias| **alias != id.text);
    [id.clone()].into_iter().chain(others.map(|alias| Id::new(Issuer::School, alias))).collect()
}

impl People {
    pub fn of(download: &Download) -> Self {
        let mut people = Self { in_download: download.students_by_id.len(), ..Self::default() };
        for (id, student) in &download.students_by_id {
            let id = download_id(download.platform, id, &student.name);
            let person = people.add(with_aliases(id, &student.aliases), &student.name);
            person.listed_as.clone_from(&student.name);
            person.attempts.clone_from(&student.attempts);
            person.group.clone_from(&student.group);
            person.notes.extend(student.is_unattributed.then(|| UNATTRIBUTED.into()));
        }
        people
    }

    /// Recovers the people of `rows`, in the same order and without their hand-ins.
    pub fn of_rows(platform: Option<CoursePlatform>, rows: &[Row]) -> Self {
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

    /// Adds a person who has an account on the server. People with the same `team` are partners.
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

    /// Adds a person whose primary id is the first of `ids`.
    pub(super) fn add(&mut self, ids: Vec<Id>, name: &str) -> &mut Person {
        let (id, name) = (ids[0].text.clone(), name.to_owned());
        let index = self.people.len();
        self.people.push(Person { id, name, ids, ..Person::default() });
        &mut self.people[index]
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

    /// Reads the groups file. It has either a row for each student, with a `group` column, or a row
    /// for each group, with a column for each member.
    pub fn read_groups(&mut self, path: &Path, has_roster: bool) -> Result<()> {
        let is_group = |title: &str| {
            ["group", "team", "pair", "groupname", "groupid", "teamname"].contains(&title)
        };
        let is_member = |title: &str| {
            let is_role = ["student", "partner", "member"].iter().any(|it| title.starts_with(it));
            ID_TITLES.contains(&title) || is_role && !title.ends_with("name")
        };
        let is_header = |titles: &[String]| {
            titles.iter().any(|it| is_member(it))
                && titles.iter().filter(|it| is_member(it) || is_group(it)).count() > 1
        };
        let wanted = "`group` and `student`, or `student` and `partner`";
        let sheet = Sheet::read(SheetSource::Disk(path), wanted, is_header)?;
        let titles = sheet.titles();
        let mut matcher = Matcher::from_iter(self.identities());
        let group = titles.iter().position(|title| is_group(title));
        let mut members: Vec<_> = (0..titles.len()).filter(|&it| is_member(&titles[it])).collect();
        // With a row for each student, all id columns mean the same person, so only the column that
        // matches the most people is read.
        let is_row_per_student =
            group.is_some() && !titles.iter().any(|title| title.starts_with("partner"));
        if let Some(only) = sheet.column(&ID_TITLES).filter(|_| is_row_per_student) {
            let hits = |column: &usize| {
                sheet.rows.iter().filter(|row| matcher.find(&row.cells[*column]).is_some()).count()
            };
            members = vec![members.iter().copied().chain([only]).max_by_key(hits).unwrap_or(only)];
        }
        let mut numbers = HashMap::new();
        for (index, row) in sheet.rows.iter().enumerate() {
            let mut persons = Vec::new();
            let ids: Result<Vec<_>> = members.iter().map(|&column| sheet.id(row, column)).collect();
            for id in ids?.into_iter().filter(|id| !is_blank(id)) {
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
                    *numbers.entry(id_key(name.trim_end_matches('.'))).or_insert(index)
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
                    let id = &self.people[person].id;
                    return Err(sheet.mistake(row, &format!("{id} is in two groups")));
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
        let wanted = "`student`, and `due`, `file` or `adjustment`";
        let sheet = Sheet::read(SheetSource::Disk(path), wanted, is_header)?;
        let is_known =
            |cell: &str| TITLES.contains(&&*title_key(cell)) || title_key(cell) == "name";
        if let Some(unknown) = sheet.header.iter().find(|it| !it.is_empty() && !is_known(it)) {
            return Err(Error::Unusable(format!(
                "{}: unknown column `{unknown}`; the columns are {}",
                path.display(),
                TITLES.join(", ")
            )));
        }
        let (matcher, mut seen) = (Matcher::from_iter(self.identities()), HashMap::new());
        for row in &sheet.rows {
            let cell =
                |title| Some(&*row.cells[sheet.column(&[title])?]).filter(|it| !it.is_empty());
            let [id, due, file, adjustment, reason] = TITLES.map(cell);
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
                replacement: file.map(|it| path.with_file_name(it)).filter(|it| it.is_file()),
                adjustment: adjustment.map(points).transpose()?,
                reason: reason.unwrap_or_default().to_owned(),
            };
        }
        Ok(())
    }

    /// Groups the people into teams, sorted by the id of each team's first member.
    pub fn into_teams(mut self) -> Vec<Team> {
        let mut together = HashMap::new();
        for (index, person) in self.people.iter().enumerate() {
            if let Some(group) = &person.group {
                // These numbers count down, so that they can't clash with those of the groups file.
                let team = *together.entry(group).or_insert(usize::MAX - index);
                self.teams.entry(index).or_insert(team);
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
            let key = self.teams.get(&index).map_or((false, index), |&team| (true, team));
            teams.entry(key).or_default().push(person);
        }
        // A group of one is flagged, because its name has most likely been spelt in two ways.
        for ((is_group, _), team) in &mut teams {
            if let (true, [alone]) = (is_group, &mut team[..]) {
                alone.notes.push(ALONE_IN_GROUP.into());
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
