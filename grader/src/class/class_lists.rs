//! Adds what a roster or a gradebook knows to the class: ids, names, times and absent students.

use std::collections::{HashMap, HashSet};

use super::download::HandIn;
use super::gradebook::Gradebook;
use super::identity::{self, Certainty, Id, Identity, Issuer, Matcher, PersonRow, Purpose};
use super::notes::STRANGER;
use super::people::People;
use super::sheet::{Sheet, SheetRow, SheetSource, id_key};
use crate::assignment::deadline::Timing;
use crate::model::error::Result;

impl People {
    pub fn read_roster(&mut self, source: SheetSource) -> Result<()> {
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
                self.update_account(&sheet, line, index, &known[index])?;
            } else if line.is_doubtful_match(&known[index]) {
                let (own, listed) = (known[index].label(), &line.identity.name);
                let message =
                    format!("the work of {own} goes to {listed}, who has the same number");
                self.warn(&sheet, line.row, &message);
            }
            if !line.identity.name.is_empty() {
                self.people[index].name.clone_from(&line.identity.name);
            }
        }
        for row in identity::rows_without_id(&sheet, &lines) {
            let cells = row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty());
            let start = Vec::from_iter(cells.take(3)).join(", ");
            self.warn(&sheet, row, &format!("the row `{start}` has no id, so it is left out"));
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

    /// Checks that `line` describes the account's `owner`. If the line has an email address, the
    /// account's old addresses are dropped.
    fn update_account(
        &mut self,
        sheet: &Sheet,
        line: &PersonRow,
        index: usize,
        owner: &Identity,
    ) -> Result<()> {
        let certainty = identity::check_owner(&line.identity, owner)
            .map_err(|why| sheet.mistake(line.row, &why))?;
        let person = &mut self.people[index];
        person.is_doubtful |= certainty == Certainty::Doubtful;
        if line.identity.ids.iter().any(Id::is_address) {
            person.ids.retain(|id| !id.is_address() || id.text == person.id);
        }
        Ok(())
    }

    /// Takes further ids, missing names and the times of hand-ins from `gradebook`.
    pub fn read_gradebook(&mut self, gradebook: &Gradebook) -> Result<()> {
        let lines = gradebook.lines(&self.identities())?;
        self.learn_ids(&lines);
        let mut statuses = HashMap::new();
        for (line, status) in lines.iter().zip(gradebook.statuses(&lines)) {
            let Some(index) = line.known else { continue };
            // A team gets the most lenient status of any of its members.
            let most_lenient = statuses.entry(index).or_insert(status);
            *most_lenient = status.min(*most_lenient);
            if self.people[index].name.is_empty() {
                self.people[index].name.clone_from(&line.identity.name);
            }
        }
        for (&index, status) in &statuses {
            let person = &mut self.people[index];
            // A hand-in from outside Moodle may be unknown to Moodle, which then calls it overdue.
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

    /// Matches a line for a member of a Moodle group with the folder of that group.
    fn find_team_members(&self, sheet: &Sheet, lines: &mut [PersonRow]) -> Result<()> {
        if self.members.is_empty() || lines.iter().any(|line| line.is_in_team) {
            return Ok(());
        }
        let members: Vec<_> = self.members.iter().map(|(member, _)| member.clone()).collect();
        let member_lines = identity::read(sheet, Purpose::Roster, &members)?;
        let is_group = |index: &usize| self.members.iter().any(|(_, group)| group == index);
        for (line, as_member) in lines.iter_mut().zip(member_lines) {
            let group = as_member.known.map(|it| self.members[it].1);
            // A line has a participant's number, so a match with a group's folder is only chance.
            line.known = group.or(line.known.filter(|it| !is_group(it)));
            line.is_in_team = as_member.known.is_some();
        }
        Ok(())
    }

    fn learn_ids(&mut self, lines: &[PersonRow]) {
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

    fn add_absent(&mut self, sheet: &Sheet, lines: &[PersonRow]) -> Result<()> {
        let taken: HashSet<_> = self.people.iter().map(|person| id_key(&person.id)).collect();
        let mut added = Matcher::default();
        for line in lines.iter().filter(|line| line.known.is_none() && !line.is_test_student()) {
            let (identity, first) = (&line.identity, &line.identity.ids[0]);
            let has_first = |earlier: &&Identity| earlier.ids[0].is_same(first);
            let earlier = added.holders(&first.text).map(|it| added.person(it)).find(has_first);
            if let Some(earlier) = earlier {
                if earlier.repeats(identity) {
                    // Two rows whose only id is a name may well be two people.
                    if self.are_enrolled || first.text.contains(' ') {
                        let who = identity.label();
                        let message = format!("{who} is listed again, and taken to be one person");
                        self.warn(sheet, line.row, &message);
                    }
                    continue;
                }
                let message = format!("`{}` is already an id of {}", first.text, earlier.label());
                return Err(sheet.mistake(line.row, &message));
            }
            added.add(identity.clone());
            // A bare number could be mistaken for a group's, or for an id in the download.
            let is_unclear = line.is_in_team || taken.contains(&id_key(&first.text));
            if is_unclear && !line.is_in_team && first.issuer == Issuer::Moodle {
                let (who, id) = (identity.label(), &first.text);
                let message = format!(
                    "{who} was not matched with the download's {id}, which has another name"
                );
                self.warn(sheet, line.row, &message);
            }
            // Students type their account's name to sign in, so an id that they know is preferred.
            let is_known_to_them = |id: &&Id| {
                self.are_enrolled
                    && id.issuer == Issuer::School
                    && !taken.contains(&id_key(&id.text))
            };
            let clear_id = is_unclear.then(|| {
                let own = identity.ids.iter().find(is_known_to_them).cloned();
                own.unwrap_or_else(|| Id::new(Issuer::School, &line.long_id))
            });
            self.add(clear_id.into_iter().chain(identity.ids.clone()).collect(), &identity.name);
        }
        Ok(())
    }

    fn warn(&mut self, sheet: &Sheet, row: &SheetRow, message: &str) {
        self.warnings.push(format!("{}:{}: {message}", sheet.path.display(), row.line));
    }

    fn warn_of_no_match(&mut self, sheet: &Sheet, lines: &[PersonRow]) {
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
