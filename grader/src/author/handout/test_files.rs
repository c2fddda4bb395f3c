//! Rewrites test files for a grader that has no reference, and so can't run a generator.

use std::path::Path;

use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use crate::assignment::{Assignment, Case};
use crate::model::error::{Blame, Result};
use crate::model::test::Visibility;

/// Returns the file at `path` with each generator replaced by its cases, if it has any generator.
pub fn with_generated_cases(assignment: &Assignment, path: &Path) -> Result<Option<String>> {
    let path = crate::os::paths::tidy(path);
    let tests: Vec<_> =
        assignment.calls.tests.iter().filter(|test| test.origin.path() == path).collect();
    let Some(first) = tests.iter().find(|test| test.generator.is_some()) else { return Ok(None) };
    let mut file: DocumentMut =
        first.origin.text().parse().or_unusable(format!("can't read {}", path.display()))?;
    let mut tables = std::mem::take(&mut file["test"]).into_array_of_tables().unwrap_or_default();
    let of_calls = tables.iter_mut().filter(|table| !table.contains_key("program"));
    for (table, test) in of_calls.zip(tests).filter(|(_, test)| test.generator.is_some()) {
        table.retain(|key, _| {
            !["generator", "count", "size", "seed", "cases", "spare_cases"].contains(&key)
        });
        table["cases"] = list(assignment, &test.cases);
        // Spare cases are shown to a student who fails a secret test, and students' copies have no
        // such test. Besides, a list of the spare cases would hint at the secret cases.
        if test.common.visibility == Visibility::Secret && !test.spare_cases.is_empty() {
            table["spare_cases"] = list(assignment, &test.spare_cases);
        }
    }
    file["test"] = tables.into();
    Ok(Some(file.to_string()))
}

fn list(assignment: &Assignment, cases: &[Case]) -> Item {
    let mut list = Array::new();
    for case in cases {
        let expected = case.expected.iter().map(|expected| ("expect", expected.to_string()));
        let keys = [("call", assignment.calls.exact_call_text(case))].into_iter().chain(expected);
        list.push_formatted(Value::from(InlineTable::from_iter(keys)).decorated("\n  ", ""));
    }
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    list.into()
}
