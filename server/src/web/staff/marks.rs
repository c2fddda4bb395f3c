//! Saves a student's marks, and records which submission and written report they were given for.

use grader::hosting::{self, Digest, HostedAssignment};

use super::edit::{self, Draft, Values};
use super::stored::{self, StoredMarks, TeamMarks, mark_field};
use super::{marking, next};
use crate::error::Result;
use crate::standings;
use crate::store::{Account, Db, Recorder};
use crate::web::page::{self, Notice, Reply};
use crate::web::request::SignedInRequest;

/// The change that saving the form makes to one student's marks.
struct MarksUpdate<'a> {
    recorder: Recorder<'a>,
    seen: &'a StoredMarks,
    stored: &'a StoredMarks,
    merged: Values,
}

enum Saved {
    ForPresentWork,
    /// The student handed in again while the page was open.
    ForEarlierWork,
    Refused(Draft),
}

pub fn save(visit: &SignedInRequest) -> Reply {
    let (hosted, student) = (&*visit.hosted()?, visit.student()?);
    let path = match visit.app.store.write(|db| save_team(db, visit, hosted, &student))? {
        Saved::Refused(draft) => {
            return marking::show_draft(visit, &draft, Some(marking::Part::Marks));
        }
        Saved::ForPresentWork if visit.form().get("next").is_some() => {
            next::claim(visit, hosted, Some(&student))?.unwrap_or_else(|| page::class_path(hosted))
        }
        Saved::ForPresentWork | Saved::ForEarlierWork => page::student_path(hosted, student.id),
    };
    page::redirect_with(&path, Notice::Saved)
}

fn save_team(
    db: &Db,
    visit: &SignedInRequest,
    hosted: &HostedAssignment,
    student: &Account,
) -> Result<Saved> {
    let (form, team) = (visit.form(), db.team(hosted.name(), student)?);
    let (sent, stored) = (edit::seen::<TeamMarks>(form)?, stored::marks(db, hosted, &team)?);
    let source_of = |receipt: Option<i64>| -> Result<Option<Digest>> {
        let upload = receipt.map(|receipt| db.upload(receipt)).transpose()?;
        Ok(upload.and_then(|upload| Some(upload.source?.digest)))
    };
    let counting = source_of(standings::of_student(db, hosted, &team)?.receipt)?;
    let shown = match form.number("receipt") {
        None if sent.is_none() => counting.clone(),
        receipt => source_of(receipt)?,
    };

    let mut draft = Draft::default();
    let tidy = |name: &str, text: &str| {
        let mark =
            hosted.manual().iter().find(|mark| mark_field(mark) == name).ok_or("no such mark")?;
        Ok(hosting::given_mark(text, mark)?.to_string())
    };
    let own = sent.as_ref().and_then(|sent| sent.get(&student.id)).map(|it| &it.values);
    let typed = draft.read(form, own, &stored[&student.id].values, tidy);
    let mut updates: Vec<MarksUpdate> = Vec::new();
    for member in team.members().take(if form.get("both").is_some() { 2 } else { 1 }) {
        let Some(seen) = sent.as_ref().unwrap_or(&stored).get(&member.id) else {
            draft.add_conflict(format!("The partner is now {}.", member.label()));
            continue;
        };
        let recorder = db.recorder(&visit.account.name, member).within(hosted.name());
        // A partner gets the marks that the student ends up with.
        let (wanted, stored) =
            (updates.first().map_or(&typed, |it| &it.merged), &stored[&member.id]);
        let merged = draft.merge(&recorder, &seen.values, &stored.values, wanted)?;
        updates.push(MarksUpdate { recorder, seen, stored, merged });
        // The same conflict needn't be reported again for the partner.
        if draft.is_refused() {
            break;
        }
    }

    let is_present = |it: &MarksUpdate| shown == counting && it.seen.report == it.stored.report;
    let is_for_present_work = updates.first().is_none_or(is_present);
    if draft.is_refused() {
        let news =
            "Other work has been handed in since you loaded this page, and is now shown below.";
        draft.problems.extend((!is_for_present_work).then(|| news.into()));
        return Ok(Saved::Refused(draft));
    }
    let has_unseen_marks = updates.first().is_some_and(|it| it.keeps_unseen_marks(&typed));
    for update in &updates {
        // Record the marks as given for the current work only if this marker saw all of them. Marks
        // that another marker saved meanwhile may be for earlier work.
        let is_changed = update.merged != update.stored.values;
        let records_work = if is_present(update) { !has_unseen_marks } else { is_changed };
        update.store_marks(hosted)?;
        if records_work {
            update.store_work(hosted, shown.as_ref())?;
        }
    }
    Ok(if is_for_present_work { Saved::ForPresentWork } else { Saved::ForEarlierWork })
}

impl MarksUpdate<'_> {
    fn keeps_unseen_marks(&self, typed: &Values) -> bool {
        self.merged.fields().any(|field| !["", typed.get(field)].contains(&self.merged.get(field)))
    }

    fn store_marks(&self, hosted: &HostedAssignment) -> Result<()> {
        let Recorder { db, account, .. } = self.recorder;
        db.change_entry(hosted.name(), account.id, |entry| {
            for mark in hosted.manual() {
                match self.merged.get(&mark_field(mark)).parse() {
                    Ok(points) => entry.marks.insert(mark.name.clone(), points),
                    Err(_) => entry.marks.remove(&mark.name),
                };
            }
        })?;
        edit::record(&self.recorder, &self.stored.values, &self.merged)
    }

    /// Records which source file and which written report the marks were given for.
    fn store_work(&self, hosted: &HostedAssignment, source: Option<&Digest>) -> Result<()> {
        let (Recorder { db, account, .. }, name) = (&self.recorder, hosted.name());
        let entry = db.entry(name, account.id)?;
        let is_other_work = entry.marked_source.as_ref() != source
            || !standings::is_report_marked(db, hosted, account)?;
        if is_other_work && !entry.marks.is_empty() && self.merged == self.stored.values {
            self.recorder.event("Marks confirmed for other work")?;
        }
        db.set_marked_report(name, account.id, self.seen.report.as_deref())?;
        db.change_entry(name, account.id, |entry| entry.marked_source = source.cloned())
    }
}
