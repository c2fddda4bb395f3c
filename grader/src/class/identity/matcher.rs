//! Matches the people on a list with those who are known already.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::names::{self, Similarity};
use crate::class::sheet::id_key;

/// The body that assigned an id. Equal numbers from two issuers may belong to two people.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Issuer {
    /// A student number, a login, an address, or any other id that staff use.
    School,
    Canvas,
    /// The number in a folder's name, which is a participant's or a group's.
    Moodle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Id {
    pub issuer: Issuer,
    pub text: String,
}

/// What one source knows about one person.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub name: String,
    /// The first id is the person's primary id, under which their results are listed.
    pub ids: Vec<Id>,
    /// This is set if the name and the first id come from a download.
    pub is_in_download: bool,
}

/// The reason why an entry of a list can't be matched with exactly one person.
pub struct Conflict {
    pub entry: usize,
    pub message: String,
}

#[derive(Default)]
pub struct Matcher {
    people: Vec<Identity>,
    /// This maps each [`id_key`] to the indexes of the people who have that id, from any issuer.
    index: HashMap<String, BTreeSet<usize>>,
}

/// One id of an entry, and the people whom it may mean.
struct IdMatch<'a> {
    id: &'a Id,
    people: BTreeSet<usize>,
}

impl Id {
    pub fn new(issuer: Issuer, text: &str) -> Self {
        Self { issuer, text: text.to_owned() }
    }

    pub fn is_number(&self) -> bool {
        id_key(&self.text).bytes().all(|byte| byte.is_ascii_digit())
    }

    pub fn is_address(&self) -> bool {
        self.text.contains('@')
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.issuer == other.issuer && id_key(&self.text) == id_key(&other.text)
    }
}

impl Identity {
    pub fn has(&self, id: &Id) -> bool {
        self.ids.iter().any(|own| own.is_same(id))
    }

    /// Tells whether both have email addresses, but share none.
    pub fn has_other_address(&self, other: &Self) -> bool {
        [self, other].iter().all(|it| it.ids.iter().any(Id::is_address))
            && !self.ids.iter().any(|id| id.is_address() && other.has(id))
    }

    /// Tells whether two entries of one list are the same person, listed for two sections perhaps.
    pub fn repeats(&self, other: &Self) -> bool {
        let covers = |one: &Self, other: &Self| other.ids.iter().all(|id| one.has(id));
        (covers(self, other) || covers(other, self))
            && names::compare(&self.name, &other.name) == Similarity::Compatible
    }

    /// Returns the name and the primary id, for use in messages.
    pub fn label(&self) -> String {
        let id = self.ids.first().map_or("", |id| &id.text);
        if self.name.is_empty() { id.to_owned() } else { format!("{} ({id})", self.name) }
    }

    fn platform_numbers(&self) -> impl Iterator<Item = &Id> {
        self.ids.iter().filter(|id| id.issuer != Issuer::School)
    }
}

impl FromIterator<Identity> for Matcher {
    fn from_iter<T: IntoIterator<Item = Identity>>(people: T) -> Self {
        let mut matcher = Self::default();
        people.into_iter().for_each(|person| matcher.add(person));
        matcher
    }
}

impl Matcher {
    /// Adds `person`. People are numbered from 0, in the order in which they were added.
    pub fn add(&mut self, person: Identity) {
        for id in &person.ids {
            self.index.entry(id_key(&id.text)).or_default().insert(self.people.len());
        }
        self.people.push(person);
    }

    pub fn person(&self, index: usize) -> &Identity {
        &self.people[index]
    }

    /// Returns everyone who has `text` as an id, from any issuer.
    pub fn holders(&self, text: &str) -> impl Iterator<Item = usize> {
        self.index.get(&id_key(text)).filter(|_| !text.is_empty()).into_iter().flatten().copied()
    }

    /// Finds the one person whom staff mean by a typed id. A primary id wins over an alias.
    pub fn find(&self, text: &str) -> Option<usize> {
        let mut people: BTreeSet<_> = self.holders(text).collect();
        let own_id = |person: usize| &self.people[person].ids[0].text;
        prefer(&mut people, |person| id_key(own_id(person)) == id_key(text));
        prefer(&mut people, |person| own_id(person) == text);
        people.first().copied().filter(|_| people.len() == 1)
    }

    /// Returns, for each entry of `list`, the known person whom it matches.
    pub fn match_list(&self, list: &[Identity]) -> Result<Vec<Option<usize>>, Conflict> {
        let may_be_named_after = self.may_go_by_platform_numbers(list);
        let (mut matches, mut first_entries) = (Vec::new(), HashMap::new());
        for (entry, identity) in list.iter().enumerate() {
            let conflict = |message| Conflict { entry, message };
            let person = self.match_one(identity, may_be_named_after).map_err(conflict)?;
            if let Some(person) = person {
                let first = *first_entries.entry(person).or_insert(identity);
                if !first.repeats(identity) {
                    return Err(conflict(format!(
                        "both {} and {} on this sheet seem to be {}; correct one of them",
                        first.label(),
                        identity.label(),
                        self.people[person].label()
                    )));
                }
            }
            matches.push(person);
        }
        Ok(matches)
    }

    fn match_one(
        &self,
        entry: &Identity,
        may_be_named_after: bool,
    ) -> Result<Option<usize>, String> {
        let evidence = entry.ids.iter().map(|id| {
            let mut people = self.owners(entry, id);
            people.extend(self.named_after(entry, id).filter(|_| may_be_named_after));
            IdMatch { id, people }
        });
        let evidence: Vec<_> = evidence.filter(|it| !it.people.is_empty()).collect();
        let Some(first) = evidence.first() else { return Ok(None) };
        let mut people = first.people.clone();
        for other in &evidence[1..] {
            if people.is_disjoint(&other.people) {
                return Err(format!(
                    "`{}` is an id of {}, but `{}` is an id of {}; correct the one that is wrong, or delete a column that only numbers the rows",
                    first.id.text,
                    self.labels(&people),
                    other.id.text,
                    self.labels(&other.people)
                ));
            }
            people.retain(|person| other.people.contains(person));
        }
        // Ids that differ only in letter case or in leading zeros may be two people's.
        prefer(&mut people, |person| {
            entry.ids.iter().any(|id| self.people[person].ids.contains(id))
        });
        if people.len() > 1 {
            return Err(format!("`{}` may mean {}", first.id.text, self.labels(&people)));
        }
        let person = people.first().copied();
        if let Some(person) = person {
            self.refuse_contradiction(entry, &self.people[person])?;
        }
        Ok(person)
    }

    /// Fails if `entry` shares an id with `person`, but otherwise describes somebody else. A number
    /// or a login may have been given out again, or typed in the wrong row.
    fn refuse_contradiction(&self, entry: &Identity, person: &Identity) -> Result<(), String> {
        let mut shared = entry.ids.iter().filter(|id| person.has(id));
        let Some(id) = shared.next() else {
            // Only a platform's number links the two, so their addresses are compared unless both
            // have names to confirm the match.
            let are_named = !person.name.is_empty() && !entry.name.is_empty();
            if are_named || !entry.has_other_address(person) {
                return Ok(());
            }
            return Err(format!(
                "{} has the number of {}, but another address; correct the one that is wrong",
                entry.label(),
                person.label()
            ));
        };
        let similarity = names::compare(&entry.name, &person.name);
        let is_only_tie = shared.all(|other| other.is_same(id));
        if similarity == Similarity::Compatible
            || !is_only_tie
            || id.issuer != Issuer::School
            || id.is_address()
        {
            return Ok(());
        }
        let rest = match self.people.iter().find(|it| names::are_equal(&it.name, &entry.name)) {
            Some(namesake) => format!("has the name of {}", namesake.label()),
            None if similarity == Similarity::Different && entry.has_other_address(person) => {
                format!("is for {}, who has another address", entry.name)
            }
            None => return Ok(()),
        };
        Err(format!(
            "`{}` is an id of {}, but this row {rest}; correct the one that is wrong",
            id.text,
            person.label()
        ))
    }

    /// Returns the people with `id` from the same issuer, except any who clearly aren't `entry`.
    fn owners(&self, entry: &Identity, id: &Id) -> BTreeSet<usize> {
        let is_owner = |&index: &usize| {
            let person = &self.people[index];
            // Moodle names a group's folder just like a participant's, with the group's number.
            let is_group = id.issuer == Issuer::Moodle
                && person.is_in_download
                && names::compare(&person.name, &entry.name) == Similarity::Different;
            person.has(id) && !is_group && !has_other_number(person, entry)
        };
        self.holders(&id.text).filter(is_owner).collect()
    }

    /// Returns the people whose school id equals the platform's number `id`, as when staff name
    /// folders after it. To rule out chance, the id must be exact and the names must agree.
    fn named_after(&self, entry: &Identity, id: &Id) -> impl Iterator<Item = usize> {
        self.holders(&id.text).filter(move |&index| {
            let person = &self.people[index];
            id.issuer != Issuer::School
                && person.ids[0] == Id::new(Issuer::School, &id.text)
                && !has_other_number(person, entry)
                && names::compare(&person.name, &entry.name) == Similarity::Compatible
        })
    }

    /// Tells whether school ids may be matched with the platform's numbers. They may if at least as
    /// many entries of `list` match in that way as show that the school has its own numbers.
    fn may_go_by_platform_numbers(&self, list: &[Identity]) -> bool {
        let is_named_after = |entry: &&Identity| {
            entry.platform_numbers().any(|id| self.named_after(entry, id).next().is_some())
        };
        let has_own_number = |entry: &&Identity| {
            self.match_one(entry, false).ok().flatten().is_some_and(|person| {
                let own = &self.people[person].ids[0];
                own.is_number() && entry.platform_numbers().all(|id| id.text != own.text)
            })
        };
        list.iter().filter(is_named_after).count() >= list.iter().filter(has_own_number).count()
    }

    fn labels(&self, people: &BTreeSet<usize>) -> String {
        Vec::from_iter(people.iter().map(|&person| self.people[person].label())).join(" or ")
    }
}

/// Whether the two have different numbers from one platform, and so must be different people.
fn has_other_number(person: &Identity, entry: &Identity) -> bool {
    let has_issuer = |id: &Id| person.platform_numbers().any(|own| own.issuer == id.issuer);
    entry.platform_numbers().any(|id| !person.has(id) && has_issuer(id))
}

/// Keeps only the people for whom `passes` is true, unless it is true for nobody.
fn prefer(people: &mut BTreeSet<usize>, passes: impl Fn(usize) -> bool) {
    if people.iter().any(|&person| passes(person)) {
        people.retain(|&person| passes(person));
    }
}
