//! A roster, against the accounts that there are.

use super::Result;
use crate::staff::class::notes::STRANGER;
use crate::staff::class::people::People;
use crate::staff::identity::Issuer;
use crate::staff::sheet::Source;

#[derive(Clone, Debug)]
pub struct Member {
    pub id: String,
    pub name: String,
    /// Other ids, by which a gradebook may know them.
    pub aliases: Vec<String>,
}

/// Those who are listed. One who is `known` keeps their id, whichever of their ids the roster has.
pub fn read_roster(name: &str, content: &[u8], known: &[Member]) -> Result<Vec<Member>> {
    let mut people = People::default();
    for member in known {
        people.enrol(&member.id, &member.name, &member.aliases, None);
    }
    people.read_roster(Source::Upload { name, content })?;
    let listed = people.into_teams().into_iter().flatten();
    let listed = listed.filter(|person| !person.notes.iter().any(|note| note == STRANGER));
    let members = listed.map(|person| {
        // An alias is matched as the school's id, which a platform's own number is not.
        let ids =
            person.ids.into_iter().filter(|id| id.issuer == Issuer::School || id.text == person.id);
        let mut aliases: Vec<_> = ids.map(|id| id.text).collect();
        aliases.sort();
        aliases.dedup();
        Member { id: person.id, name: person.name, aliases }
    });
    Ok(members.collect())
}
