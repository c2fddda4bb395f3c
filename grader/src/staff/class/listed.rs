//! What a roster or a gradebook adds to the class: further ids, names, times, and absent students.

use std::collections::{HashMap, HashSet};

use super::gradebook::Gradebook;
use super::notes::STRANGER;
use super::people::People;
use crate::error::Result;
use crate::staff::deadline::Timing;
use crate::staff::download::HandIn;
use crate::staff::identity::{self, Id, Identity, Issuer, Line, Matcher, Purpose};
use crate::staff::sheet::{Sheet, Source, loose, title};

impl People {
    pub fn read_roster(&mut self, source: Source) -> Result<()> {
        let known = self.identities();
        let wanted = "a column such as `student`, `id` or `email`";
        let sheet =
            Sheet::read(source, wanted, |titles| identity::is_roster_header(titles, &known))?;
        let mut lines = identity::read(&sheet, Purpose::Roster, &known)?;
        self.find_team_members(&sheet, &mut lines)?;
        let listed: HashSet<_> = lines.iter().filter_map(|line| line.known).collect();
        for line in &lines {
            let Some(index) = line.known.filter(|_| !line.is_in_team) else { continue };
            if self.are_enrolled {
                refuse_other_owner(&sheet, line, &known[index])?;
            }
            if !line.identity.name.is_empty() {
                self.people[index].name.clone_from(&line.identity.name);
            }
        }
        self.learn_ids(&lines);
        self.add_absent(&sheet, &lines)?;
        for stranger in (0..known.len()).filter(|person| !listed.contains(person)) {
            self.people[stranger].notes.push(STRANGER.into());
        }
        if listed.is_empty() {
            self.warn_of_no_match(&sheet, &lines);
        }
        Ok(())
    }

    /// Takes further ids and the times of hand-ins from it.
    pub fn consult(&mut self, gradebook: &Gradebook) -> Result<()> {
        let lines = gradebook.lines(&self.identities())?;
        self.learn_ids(&lines);
        let mut statuses = HashMap::new();
        for (line, status) in lines.iter().zip(gradebook.statuses(&lines)) {
            let Some(index) = line.known else { continue };
            // A team has its members' longest extension.
            let mildest = statuses.entry(index).or_insert(status);
            *mildest = status.min(*mildest);
            if self.people[index].name.is_empty() {
                self.people[index].name.clone_from(&line.identity.name);
            }
        }
        for (&index, status) in &statuses {
            let person = &mut self.people[index];
            // Work from elsewhere may never have been in Moodle, which would then call it overdue.
            let is_described =
                person.ids[0].issuer == Issuer::Moodle || gradebook.tells_who_submitted();
            if let [hand_in @ HandIn { timing: Timing::Unknown, moment: None, .. }] =
                &mut person.attempts[..]
                && is_described
            {
                (hand_in.timing, hand_in.moment) = (status.timing, status.moment);
            }
        }
        Ok(())
    }

    /// Adds everyone in `gradebook` who isn't known yet.
    pub fn add_absent_from(&mut self, gradebook: &Gradebook) -> Result<()> {
        let lines = gradebook.lines(&self.identities())?;
        if lines.iter().all(|line| line.known.is_none()) {
            self.warn_of_no_match(gradebook.sheet(), &lines);
        }
        self.add_absent(gradebook.sheet(), &lines)
    }

    /// Lets another sheet's line for a member of a Moodle group stand for that group.
    fn find_team_members(&self, sheet: &Sheet, lines: &mut [Line]) -> Result<()> {
        if self.members.is_empty() || lines.iter().any(|line| line.is_in_team) {
            return Ok(());
        }
        let members: Vec<_> = self.members.iter().map(|(member, _)| member.clone()).collect();
        for (line, as_member) in
            lines.iter_mut().zip(identity::read(sheet, Purpose::Roster, &members)?)
        {
            // A number that seemed to be a group's is a participant's.
            let is_group = |index: &usize| self.members.iter().any(|(_, group)| group == index);
            line.known = as_member
                .known
                .map(|it| self.members[it].1)
                .or(line.known.filter(|it| !is_group(it)));
            line.is_in_team = as_member.known.is_some();
        }
        Ok(())
    }

    fn learn_ids(&mut self, lines: &[Line]) {
        let has_members = !self.members.is_empty();
        for line in lines {
            let Some(index) = line.known else { continue };
            if line.is_in_team {
                self.members.extend((!has_members).then(|| (line.identity.clone(), index)));
                continue;
            }
            let ids = &mut self.people[index].ids;
            for id in &line.identity.ids {
                if !ids.contains(id) {
                    ids.push(id.clone());
                }
            }
        }
    }

    fn add_absent(&mut self, sheet: &Sheet, lines: &[Line]) -> Result<()> {
        let taken: HashSet<_> = self.people.iter().map(|person| loose(&person.id)).collect();
        let mut added = Matcher::default();
        for line in lines.iter().filter(|line| line.known.is_none() && !line.is_test_student()) {
            let (identity, first) = (&line.identity, &line.identity.ids[0]);
            let has_first = |earlier: &&Identity| earlier.ids[0].is_same(first);
            let earlier = added.holders(&first.text).map(|it| added.person(it)).find(has_first);
            if let Some(earlier) = earlier {
                if earlier.repeats(identity) {
                    continue;
                }
                let message = format!("`{}` is already an id of {}", first.text, earlier.label());
                return Err(sheet.mistake(line.row, &message));
            }
            added.add(identity.clone());
            // A bare number would be mistaken for a group's, or for that of someone in the download.
            let is_unclear = line.is_in_team || taken.contains(&loose(&first.text));
            if is_unclear && !line.is_in_team && first.issuer == Issuer::Moodle {
                self.warnings.push(format!(
                    "{}:{}: {} was not matched with the download's {}, which has another name",
                    sheet.path.display(),
                    line.row.line,
                    identity.label(),
                    first.text
                ));
            }
            let long_id = is_unclear.then(|| Id::new(Issuer::School, &line.long_id));
            self.add(long_id.into_iter().chain(identity.ids.clone()).collect(), &identity.name);
        }
        Ok(())
    }

    fn warn_of_no_match(&mut self, sheet: &Sheet, lines: &[Line]) {
        let Some(person) = self.people[..self.in_download].first() else { return };
        let example = lines.first().map(|line| &line.identity.ids[0].text);
        self.warnings.push(format!(
            "{} matches nobody who handed in, so students may have two rows: the download has ids such as `{}`, and the sheet {}",
            sheet.path.display(),
            person.id,
            example.map_or("has none".into(), |id| format!("has `{id}`")),
        ));
    }
}

/// An account may be renamed only by a row that has its own id.
fn refuse_other_owner(sheet: &Sheet, line: &Line, owner: &Identity) -> Result<()> {
    let words = |name: &str| HashSet::<String>::from_iter(name.split_whitespace().map(title));
    let (old, new) = (words(&owner.name), words(&line.identity.name));
    let is_renamed = !old.is_empty() && !new.is_empty() && old != new;
    let has_own_id =
        line.identity.ids.iter().any(|id| loose(&id.text) == loose(&owner.ids[0].text));
    let Some(id) = line.identity.ids.iter().find(|id| owner.has(id)) else { return Ok(()) };
    // Its first id, being of the kind that accounts go by, would otherwise make a new account.
    let has_new_id = !owner.has(&line.identity.ids[0]);
    if !has_own_id && (is_renamed || has_new_id) {
        let message = format!("`{}` is already an id of {}", id.text, owner.label());
        return Err(sheet.mistake(line.row, &message));
    }
    Ok(())
}
