//! Writes the reference's results into test files as expected values, and changes nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml_edit::{Document, Item};

use super::syntax::{Edit, edited};
use crate::assignment::{Assignment, Case, OnInvalid};
use crate::kinds::calls::Builder;
use crate::kinds::calls::oracle::Oracle;
use crate::model::error::{Blame, Result};
use crate::model::test::View;
use crate::model::value::Value;
use crate::os::files;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

pub struct BlessedFile {
    pub path: PathBuf,
    pub values: usize,
    pub before: String,
    pub after: String,
}

/// Writes the missing values. With `update`, it also replaces any that the reference contradicts.
pub fn bless(folder: &Path, update: bool) -> Result<Vec<BlessedFile>> {
    let on_invalid = if update { OnInvalid::Drop } else { OnInvalid::Refuse };
    let assignment = Assignment::load_unblessed(folder, View::Staff, on_invalid)?;
    let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
    let builder = Builder::new(&machine, &assignment, None)?;
    let oracle = Oracle::new(&builder, View::Staff)?;

    let mut answers: BTreeMap<&Path, Vec<(&Case, Value)>> = BTreeMap::new();
    for test in assignment.calls.tests.iter().filter(|test| test.has_expected_values()) {
        for cases in [&test.cases, &test.spare_cases] {
            if !update && cases.iter().all(|case| case.expected.is_some()) {
                continue;
            }
            for (case, answer) in cases.iter().zip(oracle.answers(cases, test.common.limits)?) {
                let is_outdated = |old| update && !test.comparison.accepts(old, &answer);
                if case.expected.as_ref().is_none_or(is_outdated) {
                    answers.entry(case.origin.path()).or_default().push((case, answer));
                }
            }
        }
    }
    // Writing comes last, so that no file changes if the reference fails a case.
    answers.into_iter().map(|(path, answers)| rewrite(path, &answers)).collect()
}

fn rewrite(path: &Path, answers: &[(&Case, Value)]) -> Result<BlessedFile> {
    let before = answers[0].0.origin.text();
    let in_tables = calls_in_tables(before);
    let edits = answers.iter().map(|(case, answer)| edit(before, case, answer, &in_tables));
    let after = edited(before, edits.collect());

    let saved = fs::read(path).or_unusable(format!("can't read {}", path.display()))?;
    let mark = if saved.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let line_end = if saved.contains(&b'\r') { "\r\n" } else { "\n" };
    files::replace(path, [mark, &after.replace('\n', line_end)].concat())?;
    Ok(BlessedFile {
        path: path.to_owned(),
        values: answers.len(),
        before: before.to_owned(),
        after,
    })
}

/// Returns the edit of `text` that makes `case` expect `answer`.
fn edit(text: &str, case: &Case, answer: &Value, in_tables: &[Range<usize>]) -> Edit {
    let (value, call) = (toml_edit::Value::from(answer.to_string()), case.origin.span());
    match &case.expect_span {
        Some(span) => (span.clone(), value.to_string()),
        None if in_tables.contains(&call) => {
            let line = text[..call.start].rsplit('\n').next().unwrap_or_default();
            let margin = &line[..line.len() - line.trim_start().len()];
            let end = text[call.end..].find('\n').map_or(text.len(), |newline| call.end + newline);
            (end..end, format!("\n{margin}expect = {value}"))
        }
        None => (call.end..call.end, format!(", expect = {value}")),
    }
}

/// Returns the spans of the calls that are written under `[[test.cases]]`, and not in braces.
fn calls_in_tables(text: &str) -> Vec<Range<usize>> {
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    fn tables(item: Option<&Item>) -> impl Iterator<Item = &toml_edit::Table> {
        item.and_then(Item::as_array_of_tables).into_iter().flatten()
    }
    let cases = tables(document.get("test"))
        .flat_map(|test| tables(test.get("cases")).chain(tables(test.get("spare_cases"))));
    cases.filter_map(|case| case.get("call")?.span()).collect()
}
