//! Reads a roster, and matches its rows with the existing accounts.

use super::Result;
use crate::class::identity::Issuer;
use crate::class::notes::STRANGER;
use crate::class::people::{People, Person};
use crate::class::sheet::SheetSource;

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub id: String,
    pub name: String,
    /// Other ids, by which a gradebook may know the person.
    pub aliases: Vec<String>,
}

pub struct Roster {
    pub listed: Vec<RosterRow>,
    /// Warnings that name the rows which were left out.
    pub warnings: Vec<String>,
}

pub struct RosterRow {
    pub member: Member,
    /// Whether the row may be for someone other than the known member who has its id.
    pub is_doubtful: bool,
}

/// Reads a roster. A `known` member keeps their id, whichever of their ids the roster has.
pub fn read_roster(name: &str, content: &[u8], known: &[Member]) -> Result<Roster> {
    let mut people = People::default();
    for member in known {
        people.enrol(&member.id, &member.name, &member.aliases, None);
    }
    people.read_roster(SheetSource::Upload { name, content })?;
    let warnings = std::mem::take(&mut people.warnings);
    let everyone = people.into_teams().into_iter().flatten();
    let listed = everyone.filter(|person| !person.notes.iter().any(|note| note == STRANGER));
    Ok(Roster { listed: listed.map(RosterRow::of).collect(), warnings })
}

impl Member {
    pub fn new(id: &str, name: &str) -> Self {
        Self { id: id.into(), name: name.into(), aliases: Vec::new() }
    }
}

impl RosterRow {
    fn of(Person { id, name, ids, is_doubtful, .. }: Person) -> Self {
        // Aliases are matched as the school's ids, so a platform's own number must not become one.
        let ids = ids.into_iter().filter(|it| it.issuer == Issuer::School || it.text == id);
        let mut aliases: Vec<_> = ids.map(|it| it.text).collect();
        aliases.sort();
        aliases.dedup();
        Self { member: Member { id, name, aliases }, is_doubtful }
    }
}
