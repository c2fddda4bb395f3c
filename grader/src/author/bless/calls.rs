//! Puts the reference's results into test files as the expected values of calls.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use toml_edit::{Document, Item};

use super::file::BlessedFile;
use crate::assignment::{Assignment, Case};
use crate::author::syntax::{Edit, edited};
use crate::kinds::calls::Builder;
use crate::kinds::calls::oracle::Oracle;
use crate::model::error::Result;
use crate::model::test::View;
use crate::model::value::Value;
use crate::os::machine::Machine;

pub fn bless(machine: &Machine, assignment: &Assignment, update: bool) -> Result<Vec<BlessedFile>> {
    let builder = Builder::new(machine, assignment, None)?;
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
    Ok(answers.into_iter().map(|(path, answers)| rewrite(path, &answers)).collect())
}

fn rewrite(path: &Path, answers: &[(&Case, Value)]) -> BlessedFile {
    let before = answers[0].0.origin.text();
    let in_tables = calls_in_tables(before);
    let edits = answers.iter().map(|(case, answer)| edit(before, case, answer, &in_tables));
    let after = edited(before, edits.collect());

    BlessedFile {
        path: path.to_owned(),
        values: answers.len(),
        before: before.to_owned(),
        after,
        bytes: None,
    }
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
