//! Saves an extension, or an adjustment after an appeal.

use grader::hosting::{self, HostedAssignment};

use super::edit::{self, Draft, Values};
use super::{marking, stored};
use crate::web::page::{self, Notice, Reply};
use crate::web::request::SignedInRequest;

const MAX_ADJUSTMENT: f64 = 1e6;

fn tidy(hosted: &HostedAssignment, field: &str, text: &str) -> Result<String, String> {
    match field {
        "due" => {
            let time = hosted.parse_due(text).map_err(|why| why.to_string())?;
            let too_early = || {
                format!("{} is no later than the assignment's deadline", hosted.format_time(time))
            };
            hosted
                .extension(Some(time))
                .map(|time| stored::local_time(hosted, time))
                .ok_or_else(too_early)
        }
        "adjustment" => hosting::parse_number(text)
            .filter(|points| points.abs() <= MAX_ADJUSTMENT)
            .map(|points| points.to_string())
            .ok_or_else(|| format!("`{text}` is not a number of points, such as 5 or -2.5")),
        _ => Ok(text.into()),
    }
}

pub fn save(visit: &SignedInRequest) -> Reply {
    let (hosted, student, form) = (&*visit.hosted()?, visit.student()?, visit.form());
    let (seen, mut draft) = (edit::seen::<Values>(form)?, Draft::default());
    visit.app.store.write(|db| {
        let stored = stored::exceptions(db, hosted, student.id)?;
        let recorder = db.recorder(&visit.account.name, &student).within(hosted.name());
        let typed =
            draft.read(form, seen.as_ref(), &stored, |field, text| tidy(hosted, field, text));
        let merged = draft.merge(&recorder, seen.as_ref().unwrap_or(&stored), &stored, &typed)?;
        if draft.is_refused() {
            return Ok(());
        }
        // The page omits seconds, so parse the deadline from the form, and only if it was edited.
        let is_extended = seen.is_none() || merged.get("due") != stored.get("due");
        let due =
            form.get("due").filter(|_| is_extended).map(|it| hosted.parse_due(it)).transpose()?;
        db.change_entry(hosted.name(), student.id, |entry| {
            entry.extension = if is_extended { due } else { entry.extension };
            entry.adjustment = merged.get("adjustment").parse().ok();
            entry.reason = merged.get("reason").into();
        })?;
        edit::record(&recorder, &stored, &merged)
    })?;
    if draft.is_refused() {
        return marking::show_draft(visit, &draft, Some(marking::Part::Exceptions));
    }
    page::redirect_with(&page::student_path(hosted, student.id), Notice::Saved)
}
