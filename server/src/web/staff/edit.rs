//! Saves a form that somebody else may have saved since its page was loaded.
//!
//! The form's hidden `seen` field holds the values that its page showed. A field that the user
//! didn't change keeps its stored value. If two people changed a field to different values, that is
//! a conflict: nothing is saved, and the page is shown again with what the user typed.

use std::collections::BTreeMap;

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, reject};
use crate::store::Recorder;
use crate::web::body::Form;
use crate::web::page::{self, Reply};

/// The text of each field of a form, by the field's name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Values(BTreeMap<String, String>);

/// What a user typed into a form, and any problems that keep it from being saved.
#[derive(Default)]
pub struct Draft {
    /// This holds only the fields that were changed.
    typed: Values,
    pub problems: Vec<String>,
    has_conflict: bool,
}

impl<K: Into<String>> FromIterator<(K, String)> for Values {
    fn from_iter<T: IntoIterator<Item = (K, String)>>(fields: T) -> Self {
        Self(fields.into_iter().map(|(field, text)| (field.into(), text)).collect())
    }
}

impl Values {
    pub fn get(&self, field: &str) -> &str {
        self.0.get(field).map_or("", String::as_str)
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

pub fn seen_field(seen: &impl Serialize) -> String {
    serde_json::to_string(seen).expect("text and numbers can be written as JSON")
}

/// Reads the values that the form's page showed. Returns `None` if a script left them out.
pub fn seen<T: DeserializeOwned>(form: &Form) -> Result<Option<T>> {
    let seen = form.get("seen").map(serde_json::from_str).transpose();
    seen.or_else(|_| reject("the form's `seen` field is damaged. Load its page again"))
}

/// Returns the name under which a field appears in the history of changes.
fn label(field: &str) -> String {
    match field {
        "account" => "Account".into(),
        "name" => "Name".into(),
        "ids" => "Other ids".into(),
        "due" => "Extension".into(),
        "adjustment" => "Points added".into(),
        "reason" => "Reason".into(),
        mark => format!("Mark \"{}\"", mark.strip_prefix("mark:").unwrap_or(mark)),
    }
}

pub fn record(recorder: &Recorder, old: &Values, new: &Values) -> Result<()> {
    new.fields()
        .try_for_each(|field| recorder.change(&label(field), old.get(field), new.get(field)))
}

impl Draft {
    /// Reads from the form each field that `stored` has. `tidy` checks a new value, and formats it
    /// as the page shows it. A field that the form lacks keeps its `seen` value, or is cleared if
    /// there is no `seen`.
    pub fn read(
        &mut self,
        form: &Form,
        seen: Option<&Values>,
        stored: &Values,
        tidy: impl Fn(&str, &str) -> std::result::Result<String, String>,
    ) -> Values {
        let mut read = |field: &str| {
            let text = form.get(field).unwrap_or_default();
            let old = seen.map(|seen| seen.get(field));
            if let Some(old) = old.filter(|old| !form.has(field) || old.trim() == text) {
                return old.to_owned();
            }
            self.typed.0.insert(field.into(), text.into());
            let tidied = if text.is_empty() { Ok(String::new()) } else { tidy(field, text) };
            tidied.unwrap_or_else(|why| {
                self.problems.push(page::sentence(&why));
                text.into()
            })
        };
        stored.fields().map(|field| (field, read(field))).collect()
    }

    /// Returns `stored` with the user's edits, which are the fields where `typed` differs from
    /// `seen`. An edit that conflicts with somebody else's is added to `problems`.
    pub fn merge(
        &mut self,
        recorder: &Recorder,
        seen: &Values,
        stored: &Values,
        typed: &Values,
    ) -> Result<Values> {
        let mut merged = stored.clone();
        for field in stored.fields().filter(|field| typed.get(field) != seen.get(field)) {
            let (theirs, ours) = (stored.get(field), typed.get(field));
            if theirs != seen.get(field) && theirs != ours {
                let what = label(field);
                let author = recorder.last_author(&what)?;
                let quoted =
                    |text: &str| if text.is_empty() { "blank".into() } else { format!("`{text}`") };
                self.add_conflict(format!(
                    "{what} for {}: {} changed it to {} while you had this page open. Save again to make it {}.",
                    recorder.account.label(),
                    author.as_deref().unwrap_or("somebody"),
                    quoted(theirs),
                    quoted(ours)
                ));
            }
            merged.0.insert(field.into(), ours.into());
        }
        Ok(merged)
    }

    pub fn add_conflict(&mut self, message: String) {
        self.problems.push(message);
        self.has_conflict = true;
    }

    /// Adds an [`Error::Unusable`] to `problems`. Any other error is returned.
    pub fn check(&mut self, outcome: Result<()>) -> Result<()> {
        let Err(Error::Unusable(why)) = outcome else { return outcome };
        self.problems.push(page::sentence(&why));
        Ok(())
    }

    pub fn is_refused(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Returns the values to show in the form: what the user typed, and `stored` for the rest.
    pub fn over(&self, stored: &Values) -> Values {
        let shown = |field| self.typed.0.get(field).map_or(stored.get(field), String::as_str);
        stored.fields().map(|field| (field, shown(field).to_owned())).collect()
    }

    pub fn show(&self, template: impl Template) -> Reply {
        let status = match (self.has_conflict, self.is_refused()) {
            (true, _) => StatusCode::CONFLICT,
            (false, true) => StatusCode::UNPROCESSABLE_ENTITY,
            (false, false) => StatusCode::OK,
        };
        Ok((status, page::show(template)?).into_response())
    }
}
